"""One object on transparency."""

import numpy as np

from ..errors import InputError
from ..files.raster import Frame, full_scale
from ..image.spaces import as_samples
from ..image.statistics import ImageStatistics
from ..runtime.arrays import BlockArray
from ..segmentation.segmented import SegmentedImage
from ..segmentation.selection.hints import Hints
from ..segmentation.selection.selector import Selector
from .matting import matte


def cut_out(
    segmented: SegmentedImage, statistics: ImageStatistics, hints: Hints, alpha: BlockArray | None
) -> Frame:
    """What was partly transparent stays so."""
    image = segmented.image
    mask = Selector(segmented, statistics).select(hints)
    if not mask.any():
        raise InputError("nothing stands out as an object: give a point to keep")
    pixels, opacities = matte(image, mask, hints)
    opacities *= (image.white or full_scale(pixels.dtype)) if alpha is None else np.asarray(alpha)
    opacities = as_samples(opacities, pixels.dtype)
    hidden = opacities == 0
    for band in np.moveaxis(pixels, 3, 0):  # so that the ground cannot be brought back
        np.copyto(band, pixels.dtype.type(0), where=hidden)
    return Frame(pixels, None, opacities)
