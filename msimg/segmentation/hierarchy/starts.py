"""The hierarchy's settings, its starting regions, and the evidence about them."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...filtering.modes import ModeFinder
from ...filtering.settings import FilterSettings, affordable, narrowing, rounded
from ...image.masked import MaskedImage
from ...image.spaces import RangeSpace
from ...image.statistics import ImageStatistics
from ...options import Options
from ...runtime import threads
from ...runtime.arrays import Array, Box
from ...runtime.workspace import Workspace
from ..classical.merging import Rule, mode_regions
from ..partition import Partition
from . import weights
from .cost import TERMS, Model
from .cues import Cues
from .evidence import gather
from .scaling import enlarge, shrink
from .sums import Evidence

# The weights were fitted on photos of this many pixels, filtered at these bandwidths. hs is the
# hierarchy's one measure of scale: every length and size that it weighs is relative to hs.
STANDARD_SIZE, STANDARD_HS, STANDARD_HR = 481 * 321, 4, 7
FINE = Rule(spatial_tolerance=0.4, range_tolerance=0.2, joins=())
FINE_IN_VOLUMES = FINE._replace(
    range_tolerance=0.12
)  # where links spread further, by six neighbours
FINE_SIZE = 20  # in a small copy
CHROMA = {"luv": 1.4, "lab": 2.0}  # a change of colour says more than one of lightness
MOST_CHROMA_NOISE = 5.0
MOST_NOISE = 3.0  # a measurement's cues are scaled down until its noise is no more than this


class Start(NamedTuple):
    settings: FilterSettings
    regions: Partition
    evidence: Evidence
    model: Model


class _View(NamedTuple):
    """An image as the hierarchy sees it: in a space where black to white is about 100."""

    image: MaskedImage
    space: RangeSpace
    noise: Array  # of each channel

    @classmethod
    def of_features(cls, image: MaskedImage) -> "_View":
        space = RangeSpace("raw", offset=(0.0,) * image.bands)
        return cls(image, space, ImageStatistics(image).noise(space))


class _Scale(NamedTuple):
    hs: float
    pixels: float  # for each pixel of a photo of the standard size
    reduction: int  # how many times smaller the copy is in which starting regions are found


def start(
    image: MaskedImage, statistics: ImageStatistics, options: Options, workspace: Workspace
) -> Start:
    space = statistics.space(options.space)
    colour = space.perceptual and image.bands == 3
    lightness_channels = 1 if colour else image.bands
    if colour:
        space = replace(space, chroma=CHROMA[space.name])
    scale = _scale(statistics, options)
    if image.volume:
        options = affordable(options, scale.hs)
    unit, full = _full_view(image, statistics, space)
    small = _small_view(full, scale.reduction, lightness_channels, workspace)
    if scale.reduction == 1:
        full = small

    least_hr = max(STANDARD_HR, 1.2 * math.hypot(*small.noise))
    hr = float(options.hr or rounded(unit * least_hr * narrowing(options.kernel)))
    in_hr = replace(small.space, unit=small.space.unit * hr / unit)
    in_small = FilterSettings(options, scale.hs / scale.reduction, hr, in_hr)

    def find_regions() -> Partition:
        return _regions(full, small, in_small, scale.reduction, workspace)

    def find_cues() -> Cues:
        ahead = small.image.size <= 4 * STANDARD_SIZE and not workspace.on_disk
        return Cues(
            small.image, small.space, scale.pixels / scale.reduction, lightness_channels, ahead
        )

    # Side by side, since in a small image each has stretches that only one thread can work on.
    stages: list[Callable[[], Any]] = [find_regions, find_cues]
    regions, cues = threads.each(operator.call, stages)
    fitted = weights.COLOUR if colour else weights.PLAIN
    model = Model(
        weights=np.array([fitted.get(term, 0) for term in TERMS], np.float32),
        scale=scale.pixels,
        cue_scale=cues.scale,
        noise=math.hypot(*small.noise[:lightness_channels]),
        chroma_noise=math.hypot(*small.noise[lightness_channels:]),
        lightness_channels=lightness_channels,
        volume=image.volume,
        framed=statistics.is_photo,
    )
    evidence = gather(regions, full.image, full.space, cues, scale.reduction)
    return Start(
        FilterSettings(options, scale.hs, hr, replace(space, unit=hr)), regions, evidence, model
    )


def _scale(statistics: ImageStatistics, options: Options) -> _Scale:
    image, narrowed = statistics.image, narrowing(options.kernel)
    hs = float(options.hs or rounded(_automatic_hs(statistics) * narrowed))
    pixels = min(max(hs / narrowed / STANDARD_HS, 0.25), max(image.shape) / 4 + 1)
    if image.volume:  # whose hs may be wide only to reach the next slice
        return _Scale(hs, min(pixels, 2.0), 1)
    return _Scale(hs, pixels, max(int(pixels + 0.5), 1))


def _full_view(
    image: MaskedImage, statistics: ImageStatistics, space: RangeSpace
) -> tuple[float, _View]:
    """The view's unit in the space's, and the view."""
    noise, unit = statistics.noise(space), statistics.percent(space)
    if not space.perceptual:
        unit = max(unit, math.hypot(*noise) / MOST_NOISE)
    return unit, _View(image, replace(space, unit=unit), noise / unit)


def _small_view(
    view: _View, reduction: int, lightness_channels: int, workspace: Workspace
) -> _View:
    if reduction > 1:
        view = _View.of_features(shrink(view.image, view.space, reduction, workspace))
    if math.hypot(*view.noise[lightness_channels:]) > MOST_CHROMA_NOISE:
        view = _calmed(view, workspace)
    return view


def _regions(
    full: _View, small: _View, settings: FilterSettings, reduction: int, workspace: Workspace
) -> Partition:
    min_size = settings.options.min_size
    if reduction == 1:
        rule = FINE_IN_VOLUMES if small.image.volume else FINE
        return mode_regions(small.image, settings, rule, min_size, workspace)
    cells = mode_regions(small.image, settings, FINE, FINE_SIZE, workspace)
    noise = math.hypot(*full.noise)
    return enlarge(cells, small.image, full.image, full.space, reduction, noise, min_size)


def _calmed(view: _View, workspace: Workspace) -> _View:
    """Noise in chroma would call for an hr that hides edges of lightness, so smooth it first."""
    image, hr = view.image, 3.5 * math.hypot(*view.noise)
    settings = FilterSettings(
        Options(max_iter=2), 2.5, hr, replace(view.space, unit=view.space.unit * hr)
    )
    finder = ModeFinder(image, settings)

    def part(box: Box) -> Array:
        features = view.space.planes(*image.read(box))[..., : box.shape[2]]
        return np.stack([features[0], *finder.modes(box)[4:, ..., : box.shape[2]] * hr], axis=-1)

    shape = image.pixels.shape
    pixels = workspace.assemble(shape, np.float32, part, workspace.tiles(shape))
    return _View.of_features(MaskedImage(pixels, image.valid, image.spacing))


def _automatic_hs(statistics: ImageStatistics) -> float:
    """A picture's scale follows its size. A map's or a measurement's stays in pixels."""
    image = statistics.image
    if image.volume:
        return max(3, 1.5 * max(image.relative_spacing))
    if statistics.is_photo:
        return STANDARD_HS * max(math.sqrt(image.size / STANDARD_SIZE), 0.5)
    return STANDARD_HS
