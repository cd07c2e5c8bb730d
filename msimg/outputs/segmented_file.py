"""What every writer of segments is given."""

from typing import NamedTuple

from ..files.raster import Raster
from ..segmentation.segmented import SegmentedImage


class SegmentedFile(NamedTuple):
    frames: list[SegmentedImage]
    original: Raster  # the input, whose form and metadata results copy
