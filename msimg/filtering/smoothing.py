"""Smoothing that keeps edges."""

from dataclasses import replace

import numpy as np

from ..image.masked import MaskedImage, in_all_bands, missing_samples
from ..image.statistics import ImageStatistics
from ..runtime.arrays import Array, BlockArray, Box
from ..runtime.workspace import Workspace
from .modes import ModeFinder
from .settings import FilterSettings, comparable

FILTER_SHARE = 0.9  # of an image's progress


def filter_image(
    image: MaskedImage, statistics: ImageStatistics, settings: FilterSettings, workspace: Workspace
) -> BlockArray:
    """Masked pixels and missing samples come back unchanged."""
    compared = comparable(image, statistics, settings.space, workspace)
    if settings.space.perceptual and image.nodata:
        compared = _whole_colours(image, workspace)
    finder = ModeFinder(compared, settings)
    noise_space = statistics.noise_space if settings.space.name == "noise" else None

    def part(box: Box) -> Array:
        result = finder.filtered(box)
        if noise_space:
            result = noise_space.moved(image, box, result - compared.pixels[box.slices])
        return image.with_missing_samples(box, result)

    shape = image.pixels.shape
    return workspace.assemble(
        shape, image.pixels.dtype, part, workspace.tiles(shape), share=FILTER_SHARE
    )


def _whole_colours(image: MaskedImage, workspace: Workspace) -> MaskedImage:
    """With the pixels masked that lack one of red, green and blue, since they have no colour."""

    def part(box: Box) -> Array:
        pixels, valid = image.read(box)
        whole = in_all_bands(~missing_samples(pixels, image.nodata))
        return whole if valid is None else whole & valid

    valid = workspace.assemble(image.shape, np.bool, part, workspace.tiles(image.pixels.shape))
    return replace(image, valid=valid)
