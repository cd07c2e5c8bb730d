"""Sums of the cues over each region and along each border, as integers."""

from ..arrays import Array, Ints
from ..jit import helper, kernel
from .lanes import f32, unsigned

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


@kernel
def sum_regions(
    rows: Array,
    values: Array,
    cues: Array,
    cells_y: Array,
    cells_x: Array,
    origin: Ints,
    image: Ints,
    table: Array,
    light: int,
    channels: int,
) -> None:
    """Add up a tile. `values` covers its core; `cells_y` and `cells_x` index `cues` for a pixel."""
    _, depth, height, _ = values.shape
    width = len(cells_x)
    for z in range(depth):
        for y in range(height):
            j, count = unsigned(cells_y[y]), 0
            down, at_edge = (
                _offset(origin[1] + y, image[1]),
                (origin[1] + y) % max(image[1] - 1, 1) == 0,
            )
            for x in range(width):
                region, i = table[unsigned(rows[z, y, x])], unsigned(cells_x[x])
                squares = chroma_squares = f32(0)
                for c in range(channels):
                    value = min(max(values[c, z, y, x], f32(-1000)), f32(1000))
                    region[VALUES + c] += int(value * f32(ONE))
                    squares += value * value if c < light else f32(0)
                    chroma_squares += f32(0) if c < light else value * value
                region[LIGHT_SQUARES] += int(squares * f32(ONE))
                region[CHROMA_SQUARES] += int(chroma_squares * f32(ONE))
                region[PLACE + 1] += _offset(origin[2] + x, image[2])
                if at_edge or origin[2] + x == 0 or origin[2] + x == image[2] - 1:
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


@kernel
def sum_borders(
    rows: Array,
    labels: Array,
    core: Ints,
    cues: Array,
    cells_y: Array,
    cells_x: Array,
    slots: Array,
    keys: Array,
    table: Array,
) -> int:
    """Add up the faces between a tile's core and the pixels after it, by their pair of labels.

    `slots` is a zeroed hash table. Returns how many pairs there are, or -1 if `keys` is too short.
    """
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


@helper
def _offset(place: int, length: int) -> int:
    return int((place - length / 2) * (ONE / length))


@helper
def pair_key(a: int, b: int) -> int:
    return min(a, b) << 32 | max(a, b)


@helper
def scatter(key: int, size: int) -> int:
    """A slot for a key, in a table whose size is a power of two."""
    mixed = (key ^ key >> 29) * 0x1E3779B97F4A7C15
    return unsigned(mixed >> 30 & size - 1)
