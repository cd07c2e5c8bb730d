"""Where a border truly lies: a blended pixel says how much of it each side covers."""

from collections.abc import Callable

import numpy as np

from ...runtime.arrays import Array
from .chains import Chains, beside

FAINT = 100.0  # chosen: squared 8-bit levels; a step not well above this says little

Colours = Callable[[Array, Array], Array]  # of the pixels at y and x, premultiplied, with alpha


def shifts_of(chains: Chains, colours: Array, at: Colours, shape: tuple[int, int]) -> Array:
    """How far the border lies from each side, as (x, y). `colours` has a row for each label."""
    right, left = colours[chains.pairs.repeat(np.diff(chains.bounds), axis=0).T]
    inner, outer = beside(chains.starts, chains.steps)
    within = ((outer >= 0) & (outer < shape[::-1])).all(axis=1)
    step = right - left
    squares = np.square(step).sum(axis=1)

    def covered(pixels: Array) -> Array:
        x, y = pixels.clip(0, np.subtract(shape[::-1], 1)).T
        return np.asarray((((at(y, x) - left) * step).sum(axis=1) / squares.clip(1)).clip(0, 1))

    distances = (covered(inner) + covered(outer) - 1) * squares / (squares + FAINT) * within
    return np.asarray((outer - inner) * distances[:, None])


def points_of(chains: Chains, shifts: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """A point for each side, between each chain's two junctions; and the chains' bounds."""
    first, last = chains.bounds[:-1], chains.bounds[1:] - 1
    ends = np.concatenate([chains.starts[first], chains.starts[last] + chains.steps[last]])
    sides = np.concatenate([first, last])
    _, which = np.unique(ends.astype(np.int64) @ [1, 1 << 32], return_inverse=True)
    junctions = ends.astype(float)
    for axis, length in enumerate(shape[::-1]):  # each moves with the sides that lie across an axis
        across = chains.steps[sides, axis] == 0
        moved = np.bincount(which, shifts[sides, axis]) / np.bincount(which, across).clip(1)
        junctions[:, axis] += moved[which] * (ends[:, axis] % length > 0)
    bounds = chains.bounds + 2 * np.arange(len(chains.bounds))
    points, middle = np.empty((bounds[-1], 2)), np.ones(bounds[-1], bool)
    places = np.concatenate([bounds[:-1], bounds[1:] - 1])
    middle[places] = False
    points[places], points[middle] = junctions, chains.starts + chains.steps / 2 + shifts
    return points, bounds
