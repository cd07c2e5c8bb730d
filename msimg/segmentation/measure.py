"""Each segment's mean, deviation and geometry, over the original pixels. Row 0 is unused."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..image.masked import MaskedImage, missing_samples
from ..image.spaces import unrolled
from ..runtime.arrays import Array, Extent
from . import moments
from .moments import AREA, COLUMNS, FACES, HIGHEST, LOWEST, PLACE
from .partition import Partition, Tile


def means(partition: Partition, image: MaskedImage) -> Array:
    """Missing samples are left out. Where a segment has no others in a band, its mean is NaN."""
    dtype = image.pixels.dtype
    if dtype.kind == "f" or dtype.itemsize > 4 or image.may_lack_samples:
        return _moment(partition, image, np.zeros((partition.count + 1, image.bands)), square=False)

    def add_values(tile: Tile) -> Array:
        sums = np.zeros((len(tile.labels), 1 + image.bands), np.int64)
        moments.add_values(tile.rows.get(), _pixels(image, tile), sums, unrolled(image.bands))
        return sums

    sums = _reduce(partition, np.add, add_values)
    result: Array = sums[:, 1:] / np.maximum(sums[:, :1], 1)
    return result


def areas(partition: Partition) -> Array:
    def count(tile: Tile) -> Array:
        return np.bincount(tile.core(tile.rows.get()).ravel(), minlength=len(tile.labels))[:, None]

    return _reduce(partition, np.add, count)[:, 0]


def table(partition: Partition, image: MaskedImage, volume: bool) -> dict[str, Array]:
    """Columns with a row for each segment, in pixels and in the file's units."""

    def add_geometry(tile: Tile) -> Array:
        sums = np.zeros((len(tile.labels), COLUMNS), np.int64)
        sums[:, LOWEST:] = -(1 << 62)
        extent = Extent.of(tile.box, image.shape)
        moments.add_geometry(tile.rows.get(), tile.labels, extent, sums)
        return sums

    sums = _reduce(partition, [np.add] * LOWEST + [np.maximum] * (COLUMNS - LOWEST), add_geometry)
    centres = means(partition, image)
    deviations = _moment(partition, image, centres, square=True)
    sums, axes = sums[1:], list(enumerate("zyx"))[0 if volume else 1 :]
    columns = {"label": np.arange(1, partition.count + 1), "area": sums[:, AREA]}
    columns |= {f"centroid_{name}": sums[:, PLACE + i] / sums[:, AREA] for i, name in axes}
    columns |= {f"min_{name}": -sums[:, LOWEST + i] for i, name in axes}
    columns |= {f"max_{name}": sums[:, HIGHEST + i] for i, name in axes}
    columns["perimeter"] = np.sum([sums[:, FACES + i] for i, _ in axes], axis=0)
    if image.calibrated:
        cell = np.prod([image.spacing[i] for i, _ in axes])
        columns["physical_area"] = sums[:, AREA] * cell
        faces = [sums[:, FACES + i] * cell / image.spacing[i] for i, _ in axes]
        columns["physical_perimeter"] = np.sum(faces, axis=0)
    numbers = image.band_numbers or range(1, image.bands + 1)
    columns |= {f"mean_{number}": values for number, values in zip(numbers, centres[1:].T)}
    return columns | {f"std_{number}": values for number, values in zip(numbers, deviations[1:].T)}


def _moment(partition: Partition, image: MaskedImage, centres: Array, square: bool) -> Array:
    """The mean distance from the centres, or its root mean square.

    A sum of floats depends on its order, and so on the tiles. These are summed in a fixed point
    chosen for each segment, so that an outlier elsewhere costs no precision.
    """

    def count_samples(tile: Tile) -> Array:
        counts = np.zeros((len(tile.labels), image.bands), np.int64)
        moments.count_samples(tile.rows.get(), _pixels(image, tile), counts)
        return counts

    def find_peaks(tile: Tile, centres: Array) -> Array:
        peaks = np.zeros_like(centres)
        moments.find_peaks(tile.rows.get(), _pixels(image, tile), centres, peaks)
        return peaks

    def add_powers(tile: Tile, *columns: Array) -> Array:
        sums = np.zeros(columns[0].shape, np.int64)
        centres, peaks, gains = columns
        moments.add_powers(
            tile.rows.get(), _pixels(image, tile), centres, peaks, gains, sums, square
        )
        return sums

    counts = _reduce(partition, np.add, count_samples)
    peaks = _reduce(partition, np.maximum, find_peaks, centres)
    peaks[peaks <= 0] = 1
    gains = 2.0 ** (62 - np.frexp(counts.max(axis=1))[1])
    sums = _reduce(partition, np.add, add_powers, centres, peaks, gains)
    mean = sums / np.where(counts, counts, np.nan) / gains[:, None]
    result: Array = peaks * (np.sqrt(mean) if square else mean)
    return result


def _pixels(image: MaskedImage, tile: Tile) -> Array:
    """In a type that compiled code takes, with NaN for missing samples."""
    pixels = image.pixels[tile.box.slices]
    if image.may_lack_samples and (missing := missing_samples(pixels, image.nodata)).any():
        return np.where(missing, np.nan, np.ascontiguousarray(pixels, np.float64))
    wide = pixels.dtype == np.float16 or pixels.dtype.itemsize > 4
    return np.ascontiguousarray(pixels, np.float64 if wide else None)


def _reduce(
    partition: Partition, how: Any, part_of: Callable[..., Array], *columns: Array
) -> Array:
    """Tiles' tables as one, by a ufunc for all columns or a list with one for each."""
    keep = partition.workspace.keep
    parts = partition.map(lambda *arguments: keep(part_of(*arguments)), *columns)
    total = np.empty(0)
    for tile, handle in zip(partition.tiles, parts):
        part = handle.get()
        handle.drop()
        ways = how if isinstance(how, list) else [how] * part.shape[1]
        if not total.size:
            starts = [0 if way is np.add else -(1 << 62) for way in ways]
            total = np.tile(np.array(starts, part.dtype)[:, None], partition.count + 1)
        for way, column, values in zip(ways, total, part.T):
            way.at(column, tile.labels, values)
    return np.ascontiguousarray(total.T)
