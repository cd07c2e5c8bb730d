"""Sums over each region, in which the pixels of plateaus count and those of slopes hardly do.

A blurred rim or a hot pixel would otherwise shift a region's mean and swell its variance.
"""

import math
from typing import NamedTuple

from ....image.spaces import ABSENT
from ....runtime.arrays import Array, Ints
from ....runtime.jit import compiled, inlined
from ....runtime.jit.lanes import f32, unsigned
from ..border_sums import DIRECTED, ONE
from ..evidence import SIZE

# A region's columns, after SIZE and PERIMETER. ROUGH counts the pixels that differ from both their
# neighbours along some axis. SQUARES and each channel's VALUES are weighted.
ROUGH, SLOPE, WEIGHT, SQUARES, VALUES = 2, 3, 4, 5, 6
CALM = 4  # chosen: a pixel whose roughness is this many variances of noise has a quarter weight
STEPS = 16  # of a value's unit. Values are rounded to these, so that variances come out exact
LARGEST = 2000  # value, in units; a region's sums hold ten million pixels of it
# A border's columns, after LENGTH: each channel's rise from the first region to the second,
# between the pixels that lie this many further from it than those which touch it.
RISE, RISE_MARGIN = DIRECTED, 2


class TileValues(NamedTuple):
    planes: Array  # (channel, z, y, x and padding), of a tile with margins
    shape: Ints  # of those, without the padding
    corner: Ints  # where the tile begins in them
    channels: int


@inlined
def add_face(border: Array, pixel: Ints, axis: int, sign: int, values: TileValues) -> None:
    planes, corner = values.planes, values.corner
    z, y, x = corner[0] + pixel[0], corner[1] + pixel[1], corner[2] + pixel[2]
    dz, dy, dx = int(axis == 0), int(axis == 1), int(axis == 2)
    place = (z, y, x)[axis]
    back, onward = min(RISE_MARGIN, place), min(1 + RISE_MARGIN, values.shape[axis] - 1 - place)
    while planes[0, z - back * dz, y - back * dy, x - back * dx] >= f32(ABSENT):
        back -= 1
    while planes[0, z + onward * dz, y + onward * dy, x + onward * dx] >= f32(ABSENT):
        onward -= 1
    for c in range(values.channels):
        before = _limited(planes[c, z - back * dz, y - back * dy, x - back * dx])
        after = _limited(planes[c, z + onward * dz, y + onward * dy, x + onward * dx])
        border[RISE + c] += sign * int((after - before) * f32(ONE))


@inlined
def _limited(value: float) -> float:
    return min(max(value, f32(-LARGEST)), f32(LARGEST))


@compiled
def sum_regions(rows: Array, values: TileValues, core: Ints, noise: float, table: Array) -> None:
    """Add up a tile's core. `noise` is a variance."""
    planes, _, corner, channels = values
    for z in range(core[0]):
        for y in range(core[1]):
            for x in range(core[2]):
                if not rows[z, y, x]:
                    continue
                region = table[unsigned(rows[z, y, x])]
                k, j, i = unsigned(corner[0] + z), unsigned(corner[1] + y), unsigned(corner[2] + x)
                roughness, slope = _steps(planes, k, j, i, channels)
                calm = f32(CALM) * noise / (f32(CALM) * noise + roughness)
                weight = int(calm * calm * f32(ONE - 1)) + 1
                region[SIZE] += ONE
                region[ROUGH] += ONE * (roughness > 0)
                region[WEIGHT] += weight
                region[SLOPE] += int(min(math.sqrt(slope), f32(LARGEST)) * f32(ONE))
                for c in range(channels):
                    value = int(_limited(planes[c, k, j, i]) * f32(STEPS))
                    region[VALUES + c] += weight * value
                    region[SQUARES] += weight * value * value


@inlined
def _steps(planes: Array, z: int, y: int, x: int, channels: int) -> tuple[float, float]:
    """A pixel's roughness and its slope, both squared, along the axes where they are largest.

    Roughness is the step to the nearer of two neighbours. It is a slope if the pixel is between.
    """
    _, depth, height, _ = planes.shape
    roughness = slope = f32(0)
    for axis in range(3):
        dz, dy, dx = axis == 0, axis == 1, axis == 2
        if (dz and not 0 < z < depth - 1) or (dy and not 0 < y < height - 1) or (dx and not x):
            continue
        before = after = along = f32(0)
        for c in range(channels):
            value = planes[c, z, y, x]
            back = planes[c, unsigned(z - dz), unsigned(y - dy), unsigned(x - dx)] - value
            onward = planes[c, z + dz, y + dy, x + dx] - value
            before, after = before + back * back, after + onward * onward
            along -= back * onward
        if before + after < f32(ABSENT):
            roughness = max(roughness, min(before, after))
            slope = max(slope, min(before, after, along))
    return roughness, slope
