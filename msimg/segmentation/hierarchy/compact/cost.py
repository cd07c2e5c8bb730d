"""The cost that keeps segments compact and of similar size.

With n = n_a n_b / (n_a + n_b) and d the distance between two regions' means, in value and position
together, it is n^(3/2) d²: Ward's criterion, leaning towards merging the small first. It falls with
a power of the share of the shorter outline that the two have in common, which keeps shapes round.
"""

import math
from typing import NamedTuple

import numpy as np

from ....image.masked import MaskedImage
from ....image.spaces import RangeSpace, unrolled
from ....runtime.arrays import Array, Extent
from ....runtime.jit import compiled, inlined
from ....runtime.jit.lanes import f32, unsigned
from ...partition import Partition, Tile
from ..border_sums import LENGTH, LENGTHS_ALONE, ONE
from ..evidence import PERIMETER, SIZE, Evidence, TileSums, gather

# A region's columns, after SIZE and PERIMETER: its summed z, y and x, then each channel's values.
PLACE, VALUES = 2, 5
LARGEST = 1e5  # value
CONTACT = 0.7  # chosen on the training photos
# Heights are logarithms. Adding one of these puts a group of merges before or after the rest.
FIRST, LAST = -300.0, 300.0
UNDERSIZED = FIRST / 2  # the height below which every merge takes in a region that is too small


class Model(NamedTuple):
    place_weights: tuple[float, ...]  # of the squared distance along z, y and x
    value_weight: float
    min_size: float  # a region with fewer pixels merges first
    large_size: float  # and a pair with more merges last, in order of size
    channels: int


def evidence_of(
    regions: Partition, image: MaskedImage | None = None, space: RangeSpace | None = None
) -> Evidence:
    """Without an image, only the regions' places count."""
    channels = image.bands if image else 0

    def sum_regions(tile: Tile, rows: Array) -> Array:
        planes = np.empty((0, 0, 0, 0), np.float32)
        if image and space:
            planes = space.planes(*image.read(tile.box))
        table = np.zeros((len(tile.labels), VALUES + channels), np.int64)
        _sum_regions(rows, planes, Extent.of(tile.box, regions.shape), table, unrolled(channels))
        return table

    def sum_tile(tile: Tile, rows: Array) -> TileSums:
        return TileSums(lambda: sum_regions(tile, rows), LENGTHS_ALONE)

    return gather(regions, sum_tile, np.float64, directed=0)


@compiled
def _sum_regions(rows: Array, planes: Array, extent: Extent, table: Array, channels: int) -> None:
    origin, core, _ = extent
    for z in range(core[0]):
        for y in range(core[1]):
            for x in range(core[2]):
                region = table[unsigned(rows[z, y, x])]
                region[SIZE] += ONE
                for axis in range(3):
                    region[PLACE + axis] += ONE * (origin[axis] + (z, y, x)[axis])
                for c in range(channels):
                    value = min(max(planes[c, z, y, x], f32(-LARGEST)), f32(LARGEST))
                    region[VALUES + c] += int(value * f32(ONE))


@inlined
def merge_cost(regions: Array, a: int, b: int, border: Array, model: Model) -> float:
    first, second = regions[a], regions[b]
    per_first, per_second = 1 / first[SIZE], 1 / second[SIZE]
    apart = step = 0.0
    for axis in range(3):
        gap = first[PLACE + axis] * per_first - second[PLACE + axis] * per_second
        apart += model.place_weights[axis] * gap * gap
    for c in range(model.channels):
        step += (first[VALUES + c] * per_first - second[VALUES + c] * per_second) ** 2
    size = 1 / (per_first + per_second)
    height = math.log(size * math.sqrt(size) * (apart + model.value_weight * step) + 1e-30)
    height -= CONTACT * math.log(border[LENGTH] / min(first[PERIMETER], second[PERIMETER]))
    if min(first[SIZE], second[SIZE]) < model.min_size:
        return FIRST + height
    together = first[SIZE] + second[SIZE]
    return LAST + math.log(together) if together > model.large_size else height
