"""`msimg.cutout`."""

from typing import Any, Unpack

import numpy as np

from ..errors import InputError
from ..image.statistics import ImageStatistics
from ..image.user_arrays import ArrayOptions, from_array
from ..options import HintOptions, Options, take
from ..outputs.cutouts import cut_out
from ..runtime import threads
from ..runtime.arrays import Array
from ..runtime.workspace import Workspace
from ..segmentation.segmented import segment_image
from ..segmentation.selection.hints import hints_of
from .keywords import CutoutArrayKeywords, defaults_from


@defaults_from(Options, HintOptions, ArrayOptions)
def cutout(image: Any, **keywords: Unpack[CutoutArrayKeywords]) -> Array:
    """One object of a flat image, with channels last and its opacity as one more.

    `keep`, `drop`, `box` and `markers` are those of `Segmentation.select`. All other arguments are
    those of `segment`.
    """
    masked, layout = from_array(image, take(ArrayOptions, keywords))
    if masked.volume:
        raise InputError("a cut-out is of one flat image: for a volume, use segment(...).select")
    hints = hints_of(masked, **vars(take(HintOptions, keywords)))
    with threads.budget(keywords.get("jobs")):
        statistics = ImageStatistics(masked)
        segmented = segment_image(masked, statistics, take(Options, keywords), Workspace())
        frame = cut_out(segmented, statistics, hints, layout.alpha)
    return np.dstack([np.asarray(frame.pixels)[0], np.asarray(frame.alpha)[0]])
