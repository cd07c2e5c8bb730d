"""The planes of cues, and their sums over each region and along each border, as integers."""

from enum import IntEnum, auto
from typing import NamedTuple

from ....runtime.arrays import Array, Extent, Ints
from ....runtime.jit import compiled, inlined
from ....runtime.jit.lanes import f32, unsigned
from ..border_sums import DIRECTED, ONE
from ..evidence import SIZE


class Along(IntEnum):
    """The cues that are summed along borders."""

    SHARP_GRADIENT = 0
    MIDDLE_GRADIENT = auto()
    MIDDLE_CHROMA_GRADIENT = auto()
    GRADIENT_AGAINST_SURROUNDINGS = auto()
    TEXTURE_GRADIENT = auto()
    SHADE_GRADIENT = auto()
    COLOUR_RARITY = auto()
    TEXTURE_RARITY = auto()
    WEAKNESS = auto()


class Inside(IntEnum):
    """Those that are summed over regions."""

    ENERGY = 0
    CHROMA_ENERGY = auto()
    UPRIGHT = auto()
    SLANTED = auto()
    SPOTS = auto()
    GRAIN = auto()
    COMMONNESS = auto()


# The planes are those two sets; a pixel's place in the map of textures, which is summed over
# regions too; and its position in the histogram of energy.
PLACES, BINS = 4, 16
ALONG_COUNT, INSIDE_COUNT = len(Along), len(Inside) + PLACES
PLANE_COUNT = ALONG_COUNT + INSIDE_COUNT + 1

# A region's columns, after SIZE and PERIMETER. FRAME is its length of the image's edge, OFFSET that
# from the centre in y and x, and VALUES its lightness and two of chroma.
FRAME, OFFSET, LIGHTNESS_SQUARES, CHROMA_SQUARES, VALUES, INSIDE = 2, 3, 5, 6, 7, 10
PLACE, HISTOGRAM = INSIDE + len(Inside), INSIDE + INSIDE_COUNT
COLUMNS = HISTOGRAM + BINS
LARGEST = 1000  # value
# A border's columns, after LENGTH: its normal from the first region in y and x, then the cues.
NORMAL, CUES = DIRECTED, DIRECTED + 2


class TileCues(NamedTuple):
    planes: Array  # (cue, y, x), perhaps of a reduced copy
    cells_y: Array  # the planes' row for each row of the tile and its rim
    cells_x: Array


@inlined
def add_face(border: Array, pixel: Ints, axis: int, sign: int, cues: TileCues) -> None:
    _, y, x = pixel
    border[NORMAL + (axis == 2)] += sign * ONE
    j, i = unsigned(cues.cells_y[y]), unsigned(cues.cells_x[x])
    next_j = unsigned(cues.cells_y[y + (axis == 1)])
    next_i = unsigned(cues.cells_x[x + (axis == 2)])
    for cue in range(ALONG_COUNT):
        both = cues.planes[cue, j, i] + cues.planes[cue, next_j, next_i]
        border[CUES + cue] += int(both * f32(ONE / 2))


@compiled
def sum_regions(
    rows: Array, values: Array, cues: TileCues, extent: Extent, table: Array, channels: int
) -> None:
    """Add up a tile, whose core `values` covers."""
    (_, top, left), (_, height, width), (_, image_height, image_width) = extent
    for y in range(height):
        j, run = unsigned(cues.cells_y[y]), 0
        down = _offset(top + y, image_height)
        at_edge = top + y == 0 or top + y == image_height - 1
        for x in range(width):
            region, i = table[unsigned(rows[0, y, x])], unsigned(cues.cells_x[x])
            for c in range(channels):
                value = min(max(values[c, 0, y, x], f32(-LARGEST)), f32(LARGEST))
                region[VALUES + c] += int(value * f32(ONE))
                region[CHROMA_SQUARES if c else LIGHTNESS_SQUARES] += int(value * value * f32(ONE))
            region[OFFSET + 1] += _offset(left + x, image_width)
            if at_edge or left + x == 0 or left + x == image_width - 1:
                region[FRAME] += ONE
            run += 1
            if x + 1 < width and cues.cells_x[x + 1] == i and rows[0, y, x + 1] == rows[0, y, x]:
                continue  # add the cell's cues once for the whole run
            region[SIZE] += run * ONE
            region[OFFSET] += run * down
            for cue in range(INSIDE_COUNT):
                region[INSIDE + cue] += run * int(cues.planes[ALONG_COUNT + cue, j, i] * f32(ONE))
            position = min(max(cues.planes[PLANE_COUNT - 1, j, i], f32(0)), f32(BINS - 1.01))
            lower, upper_share = divmod(unsigned(int(position * f32(ONE))), ONE)
            region[HISTOGRAM + lower] += run * (ONE - upper_share)
            region[HISTOGRAM + lower + 1] += run * upper_share
            run = 0


@inlined
def _offset(place: int, length: int) -> int:
    return int((place - length / 2) * (ONE / length))
