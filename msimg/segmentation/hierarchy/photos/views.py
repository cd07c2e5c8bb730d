"""A photo as the hierarchy sees it: well exposed, near the standard size, and calm in chroma."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....filtering.modes import ModeFinder
from ....filtering.settings import FilterSettings
from ....filtering.window import VALUES
from ....image.masked import MaskedImage
from ....image.spaces import RangeSpace
from ....image.statistics import ImageStatistics
from ....options import Options
from ....runtime.arrays import Array, Box
from ....runtime.workspace import Workspace
from .scaling import shrink

# All chosen.
WHITE = 80  # a photo whose highlights are darker than this is brightened,
MOST_GAIN, MOST_NOISE = 10, 3.0  # by at most this factor, and only until its noise is this much
MOST_CHROMA_NOISE = 5.0
CALMING_HS, CALMING_HR, CALMING_STEPS = 2.5, 3.5, 2  # hr is in deviations of the noise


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


def small_view(view: View, reduction: int, workspace: Workspace) -> View:
    if reduction > 1:
        view = View.of_features(shrink(view.image, view.space, reduction, workspace))
    if math.hypot(*view.noise[1:]) > MOST_CHROMA_NOISE:
        view = _calmed(view, workspace)
    return view


def _calmed(view: View, workspace: Workspace) -> View:
    """Noise in chroma would call for an hr that hides edges of lightness, so smooth it first."""
    image, hr = view.image, CALMING_HR * math.hypot(*view.noise)
    space = replace(view.space, unit=view.space.unit * hr)
    finder = ModeFinder(
        image, FilterSettings(Options(max_iter=CALMING_STEPS), CALMING_HS, hr, space)
    )

    def part(box: Box) -> Array:
        width = box.shape[2]
        lightness = view.space.planes(*image.read(box))[0, ..., :width]
        return np.stack([lightness, *finder.modes(box)[VALUES + 1 :, ..., :width] * hr], axis=-1)

    shape = image.pixels.shape
    pixels = workspace.assemble(shape, np.float32, part, workspace.tiles(shape))
    return View.of_features(MaskedImage(pixels, image.valid, image.spacing))
