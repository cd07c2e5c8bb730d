"""Sums of the cues over each region and along each border, as integers."""

from typing import NamedTuple

from ...runtime.arrays import Array, Extent, Ints
from ...runtime.jit import compiled, inlined
from ...runtime.jit.lanes import f32, unsigned

# The planes of cues. The first ALONG are summed along borders, and head `cost.TERMS`. The next
# INSIDE are summed over regions: texture energy, the fine chroma gradient and two for direction.
# The rest are positions in histograms: texture energy, then each channel.
ALONG, INSIDE = 9, 4
BINNED = ALONG + INSIDE
BINS = 16

# A region's columns. FRAME is its length of the image's edge, PLACE its offset from the centre in
# y and x, and VALUES one for each channel. The histograms follow.
SIZE, PERIMETER, FRAME, PLACE, LIGHT_SQUARES, CHROMA_SQUARES = 0, 1, 2, 3, 5, 6
ENERGY, CHROMA_ENERGY, TURN, VALUES = 7, 8, 9, 11
# A border's columns: its length, the ALONG cues, and its normal from the first region, in z, y, x.
LENGTH, NORMAL = 0, 1 + ALONG
ONE = 256  # all columns are in this fixed point


class Evidence(NamedTuple):
    regions: Array  # a row for each label
    pairs: Array  # the labels on either side of each border
    borders: Array


class TileCues(NamedTuple):
    planes: Array  # (cue, z, y, x), perhaps of a reduced copy
    cells_y: Array  # the planes' row for each row of the tile and its rim
    cells_x: Array


class PairTable(NamedTuple):
    """Rows of sums, found by their pair of labels."""

    slots: Array  # a hash table of row numbers from 1, zeroed at first
    keys: Array
    sums: Array


@compiled
def sum_regions(
    rows: Array,
    values: Array,
    tile_cues: TileCues,
    extent: Extent,
    table: Array,
    lightness_channels: int,
    channels: int,
) -> None:
    """Add up a tile, whose core `values` covers."""
    cues, cells_y, cells_x = tile_cues
    origin, (_, _, width), image_shape = extent
    _, depth, height, _ = values.shape
    for z in range(depth):
        for y in range(height):
            j, count = unsigned(cells_y[y]), 0
            down, at_edge = (
                _offset(origin[1] + y, image_shape[1]),
                (origin[1] + y) % max(image_shape[1] - 1, 1) == 0,
            )
            for x in range(width):
                region, i = table[unsigned(rows[z, y, x])], unsigned(cells_x[x])
                squares = chroma_squares = f32(0)
                for c in range(channels):
                    value = min(max(values[c, z, y, x], f32(-1000)), f32(1000))
                    region[VALUES + c] += int(value * f32(ONE))
                    squares += value * value if c < lightness_channels else f32(0)
                    chroma_squares += f32(0) if c < lightness_channels else value * value
                region[LIGHT_SQUARES] += int(squares * f32(ONE))
                region[CHROMA_SQUARES] += int(chroma_squares * f32(ONE))
                region[PLACE + 1] += _offset(origin[2] + x, image_shape[2])
                if at_edge or origin[2] + x == 0 or origin[2] + x == image_shape[2] - 1:
                    region[FRAME] += ONE
                count += 1
                if x + 1 < width and cells_x[x + 1] == i and rows[z, y, x + 1] == rows[z, y, x]:
                    continue  # add the cell's cues once for the whole run
                region[SIZE] += count * ONE
                region[PLACE] += count * down
                for cue in range(INSIDE):
                    region[ENERGY + cue] += count * int(cues[ALONG + cue, z, j, i] * f32(ONE))
                for h in range(channels + 1):
                    place = int(
                        min(max(cues[BINNED + h, z, j, i], f32(0)), f32(BINS - 1.01)) * f32(ONE)
                    )
                    lower = unsigned(VALUES + channels + h * BINS + (place >> 8))
                    region[lower] += count * (ONE - (place & 255))
                    region[lower + 1] += count * (place & 255)
                count = 0


@compiled
def sum_borders(
    rows: Array, labels: Array, core: Ints, tile_cues: TileCues, pairs: PairTable
) -> int:
    """Add up the faces between a tile's core and the pixels after it, by their pair of labels.

    Returns how many pairs there are, or -1 if their table is too short.
    """
    cues, cells_y, cells_x = tile_cues
    slots, keys, table = pairs
    depth, height, width = rows.shape
    count = 0
    for z in range(core[0]):
        for y in range(core[1]):
            for axis in range(3):
                k, j, skip = z + (axis == 0), y + (axis == 1), int(axis == 2)
                for x in range(min(core[2], width - skip) if k < depth and j < height else 0):
                    if rows[z, y, x] == rows[k, j, x + skip]:
                        continue
                    a, b = labels[unsigned(rows[z, y, x])], labels[unsigned(rows[k, j, x + skip])]
                    if a == b or a == 0 or b == 0:
                        continue
                    key = pair_key(a, b)
                    slot = scatter(key, len(slots))
                    while slots[slot] and keys[slots[slot] - 1] != key:
                        slot = (slot + 1) & (len(slots) - 1)
                    if not slots[slot]:
                        if count == len(keys):
                            return -1
                        keys[count] = key
                        count += 1
                        slots[slot] = count
                    border = table[unsigned(slots[slot] - 1)]
                    border[LENGTH] += ONE
                    border[NORMAL + axis] += ONE if a < b else -ONE
                    here = unsigned(cells_y[y]), unsigned(cells_x[x])
                    there = unsigned(cells_y[j]), unsigned(cells_x[x + skip])
                    for cue in range(ALONG):
                        both = cues[cue, z, here[0], here[1]] + cues[cue, k, there[0], there[1]]
                        border[1 + cue] += int(both * f32(ONE / 2))
    return count


@inlined
def _offset(place: int, length: int) -> int:
    return int((place - length / 2) * (ONE / length))


@inlined
def pair_key(a: int, b: int) -> int:
    return min(a, b) << 32 | max(a, b)


@inlined
def scatter(key: int, size: int) -> int:
    """A slot for a key, in a table whose size is a power of two."""
    mixed = (key ^ key >> 29) * 0x1E3779B97F4A7C15
    return unsigned(mixed >> 30 & size - 1)
