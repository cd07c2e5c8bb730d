"""The foreground's holes, and how deep inside it each pixel lies."""

import numpy as np

from ...runtime.arrays import Array
from ...runtime.jit import compiled
from ...runtime.jit.lanes import f32, unsigned
from ..classical import labelling
from ..classical.labelling import ABOVE, LEFT, PRESENT


def without_holes(inside: Array, largest: float) -> Array:
    """Within each slice, gaps of up to that many pixels are filled."""
    gaps = (~inside).view(np.uint8)
    links = gaps * np.uint8(PRESENT)
    links[..., 1:] |= (gaps[..., 1:] & gaps[..., :-1]) * np.uint8(LEFT)
    links[:, 1:] |= (gaps[:, 1:] & gaps[:, :-1]) * np.uint8(ABOVE)
    labels = np.empty(inside.shape, np.int32)
    sizes = np.zeros(labelling.label(links, labels, np.empty(inside.size + 2, np.int32)), np.int64)
    filled = np.empty_like(inside)
    _fill(labels.reshape(-1), sizes, largest, filled.reshape(-1))
    return filled


@compiled
def _fill(labels: Array, sizes: Array, largest: float, filled: Array) -> None:
    first = 0
    for i in range(len(labels)):
        if i + 1 == len(labels) or labels[i + 1] != labels[i]:
            sizes[unsigned(labels[i])] += i + 1 - first
            first = i + 1
    sizes[0] = 0
    for i in range(len(labels)):
        filled[i] = sizes[unsigned(labels[i])] <= largest


def depths(inside: Array, steps: Array, deepest: float) -> Array:
    """The distance to the outside, up to `deepest`. `steps` are the samples' sides."""
    squares = inside * np.float32(deepest**2)
    for axis, length in enumerate(inside.shape):
        if length > 1:
            lines = squares.reshape(-1, length, int(np.prod(inside.shape[axis + 1 :])))
            squares = np.empty_like(lines)
            _nearest_along(lines, float(steps[axis]), squares)
    return np.asarray(np.sqrt(squares).reshape(inside.shape))


@compiled
def _nearest_along(squares: Array, step: float, out: Array) -> None:
    """Along the middle axis, the least of a squared distance and the squared way to it."""
    count, length, width = squares.shape
    for line in range(count):
        for i in range(length):
            for j in range(width):
                best, offset = squares[line, i, j], 1
                while (f32(offset) * step) ** 2 < best:
                    before = squares[line, unsigned(max(i - offset, 0)), j]
                    after = squares[line, unsigned(min(i + offset, length - 1)), j]
                    best = min(best, min(before, after) + (f32(offset) * step) ** 2)
                    offset += 1
                out[line, i, j] = best
