"""One band's noise as a function of its value, and the map that makes that noise 1 everywhere.

The map is the integral of 1 / noise. It undoes gain and offset, and evens out photon noise and
speckle. Away from the values at which noise was measured, the noise is taken to grow with the
distance, so a fill value or a hot pixel ends up far from the data but not absurdly far.
"""

import itertools
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array
from .sampling import spread

LARGEST = np.finfo(float).max / 4  # value, so that no difference overflows
# All chosen.
FAR = 30  # at this many deviations from a level, the noise is taken to have doubled
OFFSETS = FAR * (2 ** (np.arange(81) / 2) - 1)  # of the knots from a level, in its deviations
QUANTILES = np.array([1, 8, 16, 24, 32, 40, 48, 56, 63]) / 64  # where cells are cut into levels
LEVEL_GAP = 3  # deviations; cells are also cut wherever their values leave this wide a gap
FEWEST_CELLS = 3  # that make a level
MOST_LEVELS = 64
EVEN = 1.6  # a cell is even if its variance is at most this many times that of its noise,
EVEN_SHARE = 0.4  # or if it is among this share of the evenest, as where noise is correlated
ROUNDING_NOISE = 0.4  # the least noise, in steps between distinct values
CLEAN_NOISE = 0.01  # the same for data without noise, in their smallest step


class NoiseCurve(NamedTuple):
    values: Array  # knots, in the band's own numbers
    mapped: Array  # the same in deviations of noise
    noisy: bool

    def forward(self, values: Array) -> Array:
        return np.asarray(np.interp(values, self.values, self.mapped))

    def backward(self, mapped: Array) -> Array:
        return np.asarray(np.interp(mapped, self.mapped, self.values))

    def less(self, offset: float) -> "NoiseCurve":
        return self._replace(mapped=self.mapped - offset)


def noise_free_curve(values: Array) -> NoiseCurve:
    """On which every step between these values is large."""
    levels = np.unique(values)
    step = np.diff(levels).min() if len(levels) > 1 else (abs(levels[0]) or 1.0) * 1e-3
    levels = spread(levels, MOST_LEVELS)
    return _integrate(levels, np.full(len(levels), CLEAN_NOISE * step), noisy=False)


def noisy_curve(cells: Array) -> NoiseCurve:
    """From small cells of (cell, y, x), not all of which are constant."""
    least = _least_noise(cells)
    values = np.sort(cells.reshape(len(cells), -1), axis=1)
    levels, spans = values[:, values.shape[1] // 2], values[:, -1] - values[:, 0]
    varying = spans > 0  # the rest are fill or saturation
    levels, spans = levels[varying], spans[varying]
    centred = cells[varying] - levels[:, None, None]
    scaled = centred / spans[:, None, None]  # so that squares are finite
    noise, evenness = cell_noise(scaled[..., None])
    even = evenness <= max(EVEN, np.quantile(evenness, EVEN_SHARE, method="higher"))
    deviations = np.maximum(np.sqrt(noise) * spans, least)
    return _integrate(*_levels(levels[even], deviations[even]), noisy=True)


def differences(cells: Array) -> Array:
    """Between neighbours in (cell, y, x, band), less each cell's slope, as (cell, pair, band).

    They are scaled to have the variance of the noise.
    """
    parts = [np.diff(cells, axis=axis) for axis in (1, 2) if cells.shape[axis] > 1]
    parts = [part.reshape(len(cells), -1, cells.shape[3]) for part in parts]
    levelled = [part - part.mean(axis=1, keepdims=True) for part in parts]
    return np.concatenate(levelled, axis=1) * 0.5**0.5


def cell_noise(cells: Array) -> tuple[Array, Array]:
    """Each cell's variance of noise, and its whole variance over that: near 1 without an edge."""
    noise = np.square(differences(cells)).mean(axis=(1, 2))
    return noise, cells.var(axis=(1, 2)).mean(axis=1) / np.maximum(noise, 1e-30)


def _least_noise(cells: Array) -> float:
    return ROUNDING_NOISE * float(np.median(np.diff(np.unique(cells))))


def _levels(values: Array, deviations: Array) -> tuple[Array, Array]:
    """Cells' values and deviations, as the medians of groups of like value."""
    order = np.argsort(values, kind="stable")
    values, deviations = values[order], deviations[order]
    gaps = np.diff(values) > LEVEL_GAP * np.minimum(deviations[1:], deviations[:-1])
    quantiles = np.searchsorted(values, values[(QUANTILES * len(values)).astype(int)])
    cuts = np.union1d(np.flatnonzero(gaps) + 1, [0, *quantiles, len(values)])
    groups = [(a, b) for a, b in itertools.pairwise(cuts) if b - a >= FEWEST_CELLS]
    groups = spread(np.array(groups or [(0, len(values))]), MOST_LEVELS).tolist()
    levels = [values[(a + b) // 2] for a, b in groups]
    return np.array(levels), np.array([np.sort(deviations[a:b])[(b - a) // 2] for a, b in groups])


def _integrate(levels: Array, deviations: Array, noisy: bool) -> NoiseCurve:
    with np.errstate(over="ignore"):
        middles = levels[:-1] / 2 + levels[1:] / 2
        around = levels[:, None] + deviations[:, None] * np.concatenate([-OFFSETS, OFFSETS])
    # Each level's knots go half-way to the next.
    lowest, highest = np.r_[-LARGEST, middles], np.r_[middles, LARGEST]
    knots = np.unique(around.clip(lowest[:, None], highest[:, None]))
    centres = knots[:-1] / 2 + knots[1:] / 2
    distances = np.abs(centres - levels[np.searchsorted(middles, centres)])
    noise = np.interp(centres, levels, deviations) + distances / FAR
    mapped = np.r_[0, np.cumsum(np.diff(knots) / noise)]
    return NoiseCurve(knots, mapped - np.interp(levels[len(levels) // 2], knots, mapped), noisy)
