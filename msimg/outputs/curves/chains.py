"""The borders of a flat label image as chains of pixel sides, from one junction to the next."""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Array
from ..outlines import rings_of


class Chains(NamedTuple):
    """Each border once, as the higher label's ring walks it, with that label on its right."""

    starts: Array  # of each side, as (x, y)
    steps: Array  # along it
    bounds: Array  # chain i has the sides from `bounds[i]` up to `bounds[i + 1]`
    pairs: Array  # each chain's labels: on its right, and on its left
    loops: Array  # whether it meets no junction
    # Each ring's label, and its chains. The complement of a number walks that chain backwards.
    rings: list[tuple[int, list[int]]]


def beside(starts: Array, steps: Array) -> tuple[Array, Array]:
    """The pixels on the right and on the left of sides, as (x, y)."""
    right = np.stack([-steps[:, 1], steps[:, 0]], axis=1)
    return (2 * starts + steps + right) // 2, (2 * starts + steps - right) // 2


def chains_of(labels: Array) -> Chains:
    known = np.pad(labels, 1)
    names, owners, ends, corners = rings_of(known)
    ring_of_corner = np.arange(len(ends)).repeat(np.diff(ends, prepend=0))
    following = np.arange(len(corners)) + 1
    following[ends - 1] = np.r_[0, ends[:-1]][: len(ends)]
    moves = corners[following] - corners
    lengths = np.abs(moves).sum(axis=1)
    steps = np.sign(moves).repeat(lengths, axis=0)
    walked = np.arange(len(steps)) - (lengths.cumsum() - lengths).repeat(lengths)
    starts = corners.repeat(lengths, axis=0) + steps * walked[:, None]
    ring_bounds = np.searchsorted(ring_of_corner.repeat(lengths), np.arange(len(ends) + 1))

    x, y = beside(starts, steps)[1].T + 1
    others, junctions = known[y, x].tolist(), _are_junctions(labels, starts)
    vertices = starts[:, 1].astype(np.int64) * known.shape[1] + starts[:, 0]
    numbers: dict[
        tuple[int, int], int
    ] = {}  # by a chain's first two vertices, from its owner's end
    parts: list[Array] = []
    pairs, loops, walks = [], [], []
    for label, first, stop in zip(names[owners].tolist(), ring_bounds, ring_bounds[1:]):
        cuts = np.flatnonzero(junctions[first:stop]).tolist()
        loop = not cuts
        cuts = cuts or [int(vertices[first:stop].argmin())]
        ring, walk = np.tile(np.arange(first, stop), 3), []
        for a, b in zip(cuts, [*cuts[1:], cuts[0] + stop - first]):
            owned = label > others[ring[a]]
            key = tuple(vertices[ring[[a, a + 1] if owned else [b, b - 1]]].tolist())
            walk.append((key, owned))
            if owned:
                numbers[key] = len(parts)
                parts.append(ring[a:b])
                pairs.append((label, others[ring[a]]))
                loops.append(loop)
        walks.append((label, walk))
    sides = np.concatenate(parts or [np.empty(0, int)])
    return Chains(
        starts[sides],
        steps[sides],
        np.cumsum([0, *map(len, parts)]),
        np.array(pairs, int).reshape(-1, 2),
        np.array(loops, bool),
        [(label, [numbers[k] if own else ~numbers[k] for k, own in walk]) for label, walk in walks],
    )


def _are_junctions(labels: Array, vertices: Array) -> Array:
    """Where three or four sides meet, and at the image's corners."""
    known = np.pad(labels, 1, constant_values=labels.max() + 1)  # the frame is no part of a mask
    x, y = vertices.T
    around = known[y, x], known[y, x + 1], known[y + 1, x + 1], known[y + 1, x]
    sides = sum((around[i] != around[i - 1]).astype(int) for i in range(4))
    at_corner = np.isin(x, [0, known.shape[1] - 2]) & np.isin(y, [0, known.shape[0] - 2])
    return np.asarray((sides > 2) | at_corner)
