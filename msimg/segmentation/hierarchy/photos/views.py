"""A photo as the hierarchy sees it: well exposed, near the standard size, and denoised."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....filtering.denoising import denoise
from ....image.masked import MaskedImage
from ....image.spaces import RangeSpace
from ....image.statistics import ImageStatistics
from ....runtime.arrays import Array
from ....runtime.workspace import Workspace
from .scaling import shrink

# All chosen.
WHITE = 80  # a photo whose highlights are darker than this is brightened,
MOST_GAIN, MOST_NOISE = 10, 3.0  # by at most this factor, and only until its noise is this much
LEAST_NOISE = 1.4  # of lightness; less may be left in a small copy


class View(NamedTuple):
    """An image in a space where black to white is about 100."""

    image: MaskedImage
    space: RangeSpace
    noise: Array  # of each channel

    @classmethod
    def of_features(cls, image: MaskedImage) -> "View":
        space = RangeSpace("raw")
        return cls(image, space, ImageStatistics(image).noise(space))


def full_view(image: MaskedImage, statistics: ImageStatistics, space: RangeSpace) -> View:
    noise = statistics.noise(space)
    exposure = max(statistics.highlights(space) / WHITE, math.hypot(*noise) / MOST_NOISE)
    unit = min(max(exposure, 1 / MOST_GAIN), 1.0)
    return View(image, replace(space, unit=unit), noise / unit)


def small_view(
    view: View, statistics: ImageStatistics, reduction: int, workspace: Workspace
) -> View:
    """Noise would call for an hr that hides edges, so it is removed."""
    if reduction > 1:
        view = View.of_features(shrink(view.image, view.space, reduction, workspace))
    if view.noise[0] < LEAST_NOISE or not statistics.is_noisy:
        return view
    own = statistics if reduction == 1 else ImageStatistics(view.image)
    image = denoise(view.image, own.fine_noise_space, workspace)
    return View(image, view.space, np.zeros_like(view.noise))
