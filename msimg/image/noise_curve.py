"""One band's noise as a function of its value, and the map that makes that noise 1 everywhere.

The map is the integral of 1 / noise. It undoes gain and offset, and evens out photon noise and
speckle. Away from the values at which noise was measured, the noise is taken to grow with the
distance, so a fill value or a hot pixel ends up far from the data but not absurdly far.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array
from .projection import project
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
LEAST_EVEN = 0.35  # of a level's cells, for it to count in a fine curve
HIGH_FREQUENCY = 4  # a wave's number of half periods in a cell, down plus across
QUIET_SHARE, FEWEST_QUIET = 0.15, 20  # cells
ROUNDING_NOISE = 0.4  # the least noise, in steps between distinct values
CLEAN_NOISE = 0.01  # the same for data without noise, in their smallest step


class NoiseCurve(NamedTuple):
    values: Array  # knots, in the band's own numbers
    mapped: Array  # the same in deviations of noise
    noisy: bool

    def forward(self, values: Array) -> Array:
        if values.dtype == np.uint8:
            return self.forward(np.arange(256.0)).take(values)
        return np.asarray(np.interp(values, self.values, self.mapped))

    def backward(self, mapped: Array) -> Array:
        return np.asarray(np.interp(mapped, self.mapped, self.values))

    @property
    def usual_noise(self) -> float:
        """In the band's own numbers, at its middle level."""
        return float(np.ptp(self.backward(np.array([-0.5, 0.5]))))

    def less(self, offset: float) -> "NoiseCurve":
        return self._replace(mapped=self.mapped - offset)


def noise_free_curve(values: Array) -> NoiseCurve:
    """On which every step between these values is large."""
    levels = np.unique(values)
    step = np.diff(levels).min() if len(levels) > 1 else (abs(levels[0]) or 1.0) * 1e-3
    levels = spread(levels, MOST_LEVELS)
    return _integrate(levels, np.full(len(levels), CLEAN_NOISE * step), noisy=False)


def noisy_curve(cells: Array, fine: bool = False) -> NoiseCurve:
    """From small cells of (cell, y, x), not all of which are constant.

    Fine texture counts as noise, unless the curve is to be `fine`.
    """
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
    groups = [np.flatnonzero(even)[group] for group in _groups(levels[even], deviations[even])]
    found = np.array([np.sort(deviations[group])[len(group) // 2] for group in groups]).clip(least)
    middles = np.array([levels[group[len(group) // 2]] for group in groups])
    curve = _integrate(middles, found, noisy=True)
    if not fine:
        return curve
    # From all cells of each level, since the even ones are those with the most noise.
    mapped = curve.forward(cells[varying])[..., None]
    nearest = np.searchsorted(middles[:-1] / 2 + middles[1:] / 2, levels)
    shares = np.bincount(nearest, even, len(groups)) / np.bincount(nearest, None, len(groups)).clip(
        1
    )
    kept = np.flatnonzero(shares >= min(LEAST_EVEN, shares.max()))  # the rest are edges' levels
    factors = np.minimum([_fine_deviation(mapped[nearest == level]) for level in kept], 1)
    return _integrate(middles[kept], (found[kept] * factors).clip(least), noisy=True)


def fine_noise(cells: Array) -> Array:
    """Samples of the noise alone in (cell, y, x, band), as (cell, sample, band).

    They are the high frequencies of the cells that have the least in low ones. Texture has both,
    and that choice does not bias white noise.
    """
    _, height, width, bands = cells.shape
    waves, order = _waves(height, width)
    planes = cells.transpose(1, 2, 3, 0).reshape(height * width, -1)
    spectra = project(waves, planes).reshape(-1, bands, len(cells))
    high = order >= min(HIGH_FREQUENCY, order.max())
    low_energies = np.square(spectra[(order > 0) & ~high]).sum(axis=(0, 1))
    count = max(int(QUIET_SHARE * len(cells)), FEWEST_QUIET)
    return spectra[high][..., np.argsort(low_energies)[:count]].transpose(2, 0, 1).astype(float)


def _fine_deviation(cells: Array) -> float:
    samples = fine_noise(cells)
    freedom = samples.shape[1]
    usual = np.median(np.square(samples).mean(axis=(1, 2)))
    return float(np.sqrt(usual / (1 - 2 / (9 * freedom)) ** 3))  # chi-squared's median


@functools.cache
def _waves(height: int, width: int) -> tuple[Array, Array]:
    """The orthonormal matrix of a cell's cosine transform, and each row's frequency."""
    down, across = (
        np.cos(np.outer(range(n), np.arange(n) + 0.5) * np.pi / n) for n in (height, width)
    )
    waves = np.kron(down, across)
    order = np.add.outer(np.arange(height), np.arange(width)).ravel()
    return waves / np.linalg.norm(waves, axis=1, keepdims=True), order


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
    cells = np.asfortranarray(cells)  # NumPy is slow along short axes that lie innermost
    steps = [np.diff(cells, axis=axis) for axis in (1, 2) if cells.shape[axis] > 1]
    noise = np.average(
        [step.var(axis=(1, 2)).mean(axis=1) / 2 for step in steps], 0, [s.size for s in steps]
    )
    return noise, cells.var(axis=(1, 2)).mean(axis=1) / np.maximum(noise, 1e-30)


def _least_noise(cells: Array) -> float:
    return ROUNDING_NOISE * float(np.median(np.diff(np.unique(cells))))


def _groups(values: Array, deviations: Array) -> list[Array]:
    """The numbers of cells of like value, in its order."""
    order = np.argsort(values, kind="stable")
    values, deviations = values[order], deviations[order]
    gaps = np.diff(values) > LEVEL_GAP * np.minimum(deviations[1:], deviations[:-1])
    quantiles = np.searchsorted(values, values[(QUANTILES * len(values)).astype(int)])
    cuts = np.union1d(np.flatnonzero(gaps) + 1, [0, *quantiles, len(values)])
    groups = [(a, b) for a, b in itertools.pairwise(cuts) if b - a >= FEWEST_CELLS]
    groups = spread(np.array(groups or [(0, len(values))]), MOST_LEVELS).tolist()
    return [order[a:b] for a, b in groups]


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
