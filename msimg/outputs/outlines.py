"""The rings that bound each face-connected piece of a flat label image."""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array
from ..runtime.jit import compiled
from ..segmentation.classical import labelling
from ..segmentation.classical.labelling import ABOVE, LEFT, PRESENT


class Rings(NamedTuple):
    names: Array  # each piece's label, from piece 1 on
    owners: Array  # each ring's piece
    ends: Array  # of each ring's corners
    corners: Array  # (x, y)


def rings_of(known: Array) -> Rings:
    """Of a label image with a border of one pixel, which holds its true neighbours."""
    inner = known[1:-1, 1:-1]
    left, above = inner == known[1:-1, :-2], inner == known[:-2, 1:-1]
    links = (left * np.uint8(LEFT) | above * np.uint8(ABOVE) | PRESENT) * (inner > 0)
    pieces = np.empty((1, *inner.shape), np.int32)
    count = labelling.label(links[None], pieces, np.empty(inner.size + 2, np.int32))
    names = np.zeros(count, np.uint32)
    names[pieces[0]] = inner
    points, rings = np.empty((4 * inner.size, 2), np.int32), np.empty((2 * inner.size, 2), np.int32)
    found = trace(np.pad(pieces[0], 1), known, np.zeros(known.shape, np.uint8), points, rings)
    owners, ends = rings[:found].T
    return Rings(names, owners, ends, points[: ends[-1] if found else 0])


@compiled
def trace(pieces: Array, labels: Array, visited: Array, points: Array, rings: Array) -> int:
    """List rings as corners (x, y), and as (piece, end in `points`). Returns how many rings.

    Both images have a border of one pixel: 0 in `pieces`, and the true neighbours in `labels`.
    A ring has a corner wherever it turns or its neighbour changes, so that two rings describe
    their common border by the same points. A piece's first ring is its outer one. Where a piece
    touches itself at a corner the ring crosses over, which keeps every ring simple.
    """
    count = length = 0
    for top in range(1, pieces.shape[0] - 1):
        for left in range(1, pieces.shape[1] - 1):
            piece = pieces[top, left]
            if not piece or pieces[top - 1, left] == piece or visited[top, left]:
                continue
            # Walk with the piece on the right hand, starting east along this pixel's top.
            y, x, dy, dx = top, left, 0, 1
            while True:
                visited[y, x] |= dx == 1
                beside = labels[y - dx, x + dy]
                corner = x + ((dx + dy + 1) >> 1) - 1, y + ((dy - dx + 1) >> 1) - 1
                turned = True
                if pieces[y + dy - dx, x + dx + dy] == piece:
                    y, x, dy, dx = y + dy - dx, x + dx + dy, -dx, dy
                elif pieces[y + dy, x + dx] == piece:
                    y, x, turned = y + dy, x + dx, False
                else:
                    dy, dx = dx, -dy
                if turned or labels[y - dx, x + dy] != beside:
                    points[length, 0], points[length, 1] = corner
                    length += 1
                if y == top and x == left and dx == 1:
                    break
            rings[count, 0], rings[count, 1] = piece, length
            count += 1
    return count
