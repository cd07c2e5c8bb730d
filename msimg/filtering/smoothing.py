"""Smoothing that keeps edges."""

from dataclasses import replace

import numpy as np

from ..image.masked import MaskedImage, in_all_bands, missing_samples
from ..image.spaces import RangeSpace
from ..image.statistics import ImageStatistics
from ..options import Options
from ..runtime.arrays import Array, BlockArray, Box
from ..runtime.jit.ahead import compile_ahead
from ..runtime.workspace import Workspace
from .denoising import denoise, usual_hs
from .modes import ModeFinder
from .settings import (
    USUAL_HR,
    FilterSettings,
    comparable,
    is_usual,
    narrowing,
    range_space,
    resolve,
)

FILTER_SHARE = 0.9  # of an image's progress


def filter_settings(statistics: ImageStatistics, options: Options) -> FilterSettings:
    """A noisy picture is denoised first, since an hr that covered its noise would erase faces."""
    if options.denoise:
        hs = options.hs or usual_hs(statistics.image)
        return FilterSettings(options, float(hs), float(options.hr or 1), RangeSpace("noise"))
    space = range_space(statistics, options)
    if space.perceptual and is_usual(statistics.image, options):
        compile_ahead("filter")
    if options.hr is not None or not space.perceptual:
        return resolve(statistics, options)
    usual = replace(options, hr=USUAL_HR * narrowing(options.kernel), space=space.name)
    return replace(resolve(statistics, usual), denoised=statistics.is_noisy)


def filter_image(
    image: MaskedImage, statistics: ImageStatistics, settings: FilterSettings, workspace: Workspace
) -> BlockArray:
    """Masked pixels and missing samples come back unchanged."""
    if settings.options.denoise:
        space = statistics.fine_noise_space
        return denoise(image, space, workspace, settings.hs, settings.hr).pixels
    if settings.denoised:
        image = denoise(image, statistics.fine_noise_space, workspace)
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
