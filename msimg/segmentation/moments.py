"""Measurements of the regions in one tile. All are integers, or maxima, so tiles add exactly."""

import math

from ..runtime.arrays import Array, Extent
from ..runtime.jit import compiled
from ..runtime.jit.lanes import unsigned

# The columns of `add_geometry`. All but the first are three, for z, y and x.
AREA, PLACE, FACES, LOWEST, HIGHEST, COLUMNS = 0, 1, 4, 7, 10, 13


@compiled
def add_values(rows: Array, pixels: Array, sums: Array, channels: int) -> None:
    """The area, then the sum of each band of integers."""
    for z in range(pixels.shape[0]):
        for y in range(pixels.shape[1]):
            for x in range(pixels.shape[2]):
                row = unsigned(rows[z, y, x])
                sums[row, 0] += 1
                for c in range(channels):
                    sums[row, 1 + c] += pixels[z, y, x, c]


@compiled
def count_samples(rows: Array, pixels: Array, counts: Array) -> None:
    """In each band, those that are not NaN. The next two loops pass over NaN too."""
    for z in range(pixels.shape[0]):
        for y in range(pixels.shape[1]):
            for x in range(pixels.shape[2]):
                for c in range(pixels.shape[3]):
                    counts[unsigned(rows[z, y, x]), c] += not math.isnan(pixels[z, y, x, c])


@compiled
def find_peaks(rows: Array, pixels: Array, centres: Array, peaks: Array) -> None:
    """The largest distance of each band from its centre."""
    for z in range(pixels.shape[0]):
        for y in range(pixels.shape[1]):
            for x in range(pixels.shape[2]):
                row = unsigned(rows[z, y, x])
                for c in range(pixels.shape[3] if row else 0):
                    distance = abs(pixels[z, y, x, c] - centres[row, c])
                    peaks[row, c] = distance if distance > peaks[row, c] else peaks[row, c]


@compiled
def add_powers(
    rows: Array, pixels: Array, centres: Array, peaks: Array, gains: Array, sums: Array, square: int
) -> None:
    """Distances from the centre, or their squares, in units of the peak and times the gain."""
    for z in range(pixels.shape[0]):
        for y in range(pixels.shape[1]):
            for x in range(pixels.shape[2]):
                row = unsigned(rows[z, y, x])
                for c in range(pixels.shape[3] if row else 0):
                    part = (pixels[z, y, x, c] - centres[row, c]) / peaks[row, c]
                    if not math.isnan(part):
                        sums[row, c] += int((part * part if square else part) * gains[row])


@compiled
def add_geometry(rows: Array, labels: Array, extent: Extent, table: Array) -> None:
    """Area, summed coordinates, exposed faces and extent. LOWEST is negated, so all are maxima."""
    origin, core, image_shape = extent
    for z in range(core[0]):
        for y in range(core[1]):
            for x in range(core[2]):
                row = unsigned(rows[z, y, x])
                table[row, AREA] += 1
                for axis in range(3):
                    place = origin[axis] + (z, y, x)[axis]
                    table[row, PLACE + axis] += place
                    table[row, LOWEST + axis] = max(table[row, LOWEST + axis], -place)
                    table[row, HIGHEST + axis] = max(table[row, HIGHEST + axis], place)
                    table[row, FACES + axis] += (place == 0) + (place == image_shape[axis] - 1)
                    if place < image_shape[axis] - 1:
                        other = unsigned(rows[z + (axis == 0), y + (axis == 1), x + (axis == 2)])
                        if other != row and labels[other] != labels[row]:
                            table[row, FACES + axis] += 1
                            table[other, FACES + axis] += 1
