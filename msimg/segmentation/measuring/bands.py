"""Each segment's values, over the original pixels. Row 0 is unused."""

import numpy as np

from ...image.masked import MaskedImage, missing_samples
from ...image.spaces import RangeSpace, as_samples, unrolled
from ...image.statistics import ImageStatistics
from ...runtime.arrays import Array
from ..partition import Partition, Tile
from . import band_loops


def means(partition: Partition, image: MaskedImage) -> Array:
    """Missing samples are left out. Where a segment has no others in a band, its mean is NaN."""
    dtype = image.pixels.dtype
    if dtype.kind == "f" or dtype.itemsize > 4 or image.may_lack_samples:
        return _moment(partition, image, np.zeros((partition.count + 1, image.bands)), square=False)

    def add_values(tile: Tile) -> Array:
        sums = np.zeros((len(tile.labels), 1 + image.bands), np.int64)
        band_loops.add_values(tile.rows.get(), _pixels(image, tile), sums, unrolled(image.bands))
        return sums

    sums = partition.reduce(np.add, add_values)
    result: Array = sums[:, 1:] / np.maximum(sums[:, :1], 1)
    return result


def features(means: Array, space: RangeSpace, statistics: ImageStatistics) -> Array:
    """Means in their segments' space; a picture's in L*a*b*, where errors are as they look."""
    if space.name == "noise":
        return statistics.noise_space.features(means[None, None])[0, 0].astype(float)
    if space.perceptual:
        samples = as_samples(np.nan_to_num(means), statistics.image.pixels.dtype)
        return statistics.space("lab").rows(samples)
    return statistics.space(space.name).rows(np.where(np.isnan(means), statistics.range[0], means))


def columns(partition: Partition, image: MaskedImage) -> dict[str, Array]:
    """Each band's mean, deviation, minimum and maximum, with a row for each segment."""

    def find_extremes(tile: Tile) -> Array:
        extremes = np.full((len(tile.labels), 2 * image.bands), -np.inf)
        band_loops.find_extremes(tile.rows.get(), _pixels(image, tile), extremes)
        return extremes

    centres, extremes = means(partition, image), partition.reduce(np.maximum, find_extremes)
    extremes[np.isinf(extremes)] = np.nan
    tables = {
        "mean": centres,
        "std": _moment(partition, image, centres, square=True),
        "min": 0 - extremes[:, : image.bands],
        "max": extremes[:, image.bands :],
    }
    numbers = image.band_numbers or range(1, image.bands + 1)
    return {
        f"{name}_{number}": values
        for name, table in tables.items()
        for number, values in zip(numbers, table[1:].T)
    }


def _moment(partition: Partition, image: MaskedImage, centres: Array, square: bool) -> Array:
    """The mean distance from the centres, or its root mean square.

    A sum of floats depends on its order, and so on the tiles. These are summed in a fixed point
    chosen for each segment, so that an outlier elsewhere costs no precision.
    """

    def count_samples(tile: Tile) -> Array:
        counts = np.zeros((len(tile.labels), image.bands), np.int64)
        band_loops.count_samples(tile.rows.get(), _pixels(image, tile), counts)
        return counts

    def find_peaks(tile: Tile, centres: Array) -> Array:
        peaks = np.zeros_like(centres)
        band_loops.find_peaks(tile.rows.get(), _pixels(image, tile), centres, peaks)
        return peaks

    def add_powers(tile: Tile, *columns: Array) -> Array:
        sums = np.zeros(columns[0].shape, np.int64)
        centres, peaks, gains = columns
        band_loops.add_powers(
            tile.rows.get(), _pixels(image, tile), centres, peaks, gains, sums, square
        )
        return sums

    counts = partition.reduce(np.add, count_samples)
    peaks = partition.reduce(np.maximum, find_peaks, centres)
    peaks[peaks <= 0] = 1
    gains = 2.0 ** (62 - np.frexp(counts.max(axis=1))[1])
    sums = partition.reduce(np.add, add_powers, centres, peaks, gains)
    mean = sums / np.where(counts, counts, np.nan) / gains[:, None]
    result: Array = peaks * (np.sqrt(mean) if square else mean)
    return result


def _pixels(image: MaskedImage, tile: Tile) -> Array:
    """In a type that compiled code takes, with NaN for missing samples."""
    pixels, valid = image.read(tile.box)
    if image.may_lack_samples:
        missing = missing_samples(pixels, image.nodata)
        if valid is not None:
            missing |= ~valid[..., None]
        if missing.any():
            return np.where(missing, np.nan, np.ascontiguousarray(pixels, np.float64))
    wide = pixels.dtype == np.float16 or pixels.dtype.itemsize > 4
    return np.ascontiguousarray(pixels, np.float64 if wide else None)
