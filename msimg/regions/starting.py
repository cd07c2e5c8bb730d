"""The hierarchy's settings, its starting regions, and the evidence about them."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Box
from ..engine import threads
from ..engine.workspace import Workspace
from ..kernels.cost import TERMS, Model
from ..modes import ModeFinder
from ..options import Options
from ..scene import Scene
from ..settings import Settings, affordable, narrowing, rounded
from ..spaces import Space
from ..survey import Survey
from . import weights
from .cues import Cues
from .evidence import Evidence, gather
from .merging import Rule, mode_regions
from .partition import Partition
from .scaling import enlarge, shrink

# The weights were fitted on photos of this many pixels, filtered at these bandwidths. hs is the
# hierarchy's one measure of scale: every length and size that it weighs is relative to hs.
STANDARD_SIZE, STANDARD_HS, STANDARD_HR = 481 * 321, 4, 7
FINE = Rule(reach=0.4, likeness=0.2, joins=())
FINE_IN_VOLUMES = FINE._replace(likeness=0.12)  # where links spread further, by six neighbours
FINE_SIZE = 20  # in a small copy
CHROMA = {"luv": 1.4, "lab": 2.0}  # a change of colour says more than one of lightness
MOST_CHROMA_NOISE = 5.0
MOST_NOISE = 3.0  # a measurement's cues are scaled down until its noise is no more than this


class Start(NamedTuple):
    settings: Settings
    regions: Partition
    evidence: Evidence
    model: Model


class _View(NamedTuple):
    """An image as the hierarchy sees it: in a space where black to white is about 100."""

    scene: Scene
    space: Space
    noise: Array  # of each channel

    @classmethod
    def of_features(cls, scene: Scene) -> "_View":
        space = Space("raw", offset=(0.0,) * scene.bands)
        return cls(scene, space, Survey(scene).noise(space))


def start(scene: Scene, survey: Survey, options: Options, workspace: Workspace) -> Start:
    space = survey.space(options.space)
    colour = space.perceptual and scene.bands == 3
    light = 1 if colour else scene.bands
    if colour:
        space = replace(space, chroma=CHROMA[space.name])
    hs = float(options.hs or rounded(_automatic_hs(survey) * narrowing(options)))
    scale = min(max(hs / narrowing(options) / STANDARD_HS, 0.25), max(scene.shape) / 4 + 1)
    factor = max(int(scale + 0.5), 1)
    if scene.volume:  # whose hs may be wide only to reach the next slice
        scale, factor, options = min(scale, 2.0), 1, affordable(options, hs)

    noise, unit = survey.noise(space), survey.percent(space)
    if not space.perceptual:
        unit = max(unit, math.hypot(*noise) / MOST_NOISE)
    full = small = _View(scene, replace(space, unit=unit), noise / unit)
    if factor > 1:
        small = _View.of_features(shrink(scene, full.space, factor, workspace))
    if math.hypot(*small.noise[light:]) > MOST_CHROMA_NOISE:
        small = _calmed(small, workspace)
    least_hr = max(STANDARD_HR, 1.2 * math.hypot(*small.noise))
    hr = float(options.hr or rounded(unit * least_hr * narrowing(options)))

    in_hr = replace(small.space, unit=small.space.unit * hr / unit)
    in_small = Settings(options, hs / factor, hr, in_hr)
    if factor == 1:
        full = small

    def find_regions() -> Partition:
        if factor == 1:
            rule = FINE_IN_VOLUMES if scene.volume else FINE
            return mode_regions(small.scene, in_small, rule, options.min_size, workspace)
        cells = mode_regions(small.scene, in_small, FINE, FINE_SIZE, workspace)
        grain = math.hypot(*full.noise)
        return enlarge(cells, small.scene, scene, full.space, factor, grain, options.min_size)

    def find_cues() -> Cues:
        ahead = small.scene.size <= 4 * STANDARD_SIZE and not workspace.on_disk
        return Cues(small.scene, small.space, scale / factor, light, ahead)

    # Side by side, since in a small image each has stretches that only one thread can work on.
    stages: list[Callable[[], Any]] = [find_regions, find_cues]
    regions, cues = threads.each(operator.call, stages)
    fitted = weights.COLOUR if colour else weights.PLAIN
    vector = np.array([fitted.get(term, 0) for term in TERMS], np.float32)
    levels = math.hypot(*small.noise[:light]), math.hypot(*small.noise[light:])
    model = Model(vector, scale, cues.scale, *levels, light, scene.volume, survey.is_photo)
    evidence = gather(regions, full.scene, full.space, cues, factor)
    return Start(Settings(options, hs, hr, replace(space, unit=hr)), regions, evidence, model)


def _calmed(view: _View, workspace: Workspace) -> _View:
    """Noise in chroma would call for an hr that hides edges of lightness, so smooth it first."""
    scene, hr = view.scene, 3.5 * math.hypot(*view.noise)
    settings = Settings(
        Options(max_iter=2), 2.5, hr, replace(view.space, unit=view.space.unit * hr)
    )
    finder = ModeFinder(scene, settings)

    def part(box: Box) -> Array:
        features = view.space.planes(*scene.read(box))[..., : box.shape[2]]
        return np.stack([features[0], *finder.modes(box)[4:, ..., : box.shape[2]] * hr], axis=-1)

    shape = scene.pixels.shape
    pixels = workspace.assemble(shape, np.float32, part, workspace.tiles(shape))
    return _View.of_features(Scene(pixels, scene.valid, scene.spacing))


def _automatic_hs(survey: Survey) -> float:
    """A picture's scale follows its size. A map's or a measurement's stays in pixels."""
    scene = survey.scene
    if scene.volume:
        return max(3, 1.5 * max(scene.pitch))
    if survey.is_photo:
        return STANDARD_HS * max(math.sqrt(scene.size / STANDARD_SIZE), 0.5)
    return STANDARD_HS
