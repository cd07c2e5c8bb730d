"""Sums over the regions in one tile. All are integers, or maxima, so tiles add exactly."""

import math

from ...runtime.arrays import Array
from ...runtime.jit import compiled
from ...runtime.jit.lanes import unsigned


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
    """In each band, those that are not NaN. The next loops pass over NaN too."""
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
def find_extremes(rows: Array, pixels: Array, extremes: Array) -> None:
    """Each band's lowest value, negated, and then each band's highest."""
    bands = pixels.shape[3]
    for z in range(pixels.shape[0]):
        for y in range(pixels.shape[1]):
            for x in range(pixels.shape[2]):
                row = extremes[unsigned(rows[z, y, x])]
                for c in range(bands):
                    value = pixels[z, y, x, c] * 1.0
                    row[c] = -value if -value > row[c] else row[c]
                    row[bands + c] = value if value > row[bands + c] else row[bands + c]
