"""The hierarchy's settings, its starting regions, and the evidence about them."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..engine.workspace import Workspace
from ..kernels.cost import ROOM, TERMS, Model
from ..options import Options
from ..settings import Settings, narrowing, rounded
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
FINE = Rule(reach=0.4, likeness=0.3, joins=())
FINE_SIZE = 20  # in a small copy
CHROMA = {"luv": 1.4, "lab": 2.0}  # a change of colour says more than one of lightness
MOST_NOISE = 3.0  # a measurement's cues are scaled down until its noise is no more than this


class Start(NamedTuple):
    settings: Settings
    regions: Partition
    evidence: Evidence
    model: Model


def start(survey: Survey, options: Options, workspace: Workspace) -> Start:
    scene, space = survey.scene, survey.space(options.space)
    colour = space.perceptual and scene.bands == 3
    light = 1 if colour else scene.bands
    if colour:
        space = replace(space, chroma=CHROMA[space.name])
    hs = float(options.hs or rounded(_automatic_hs(survey) * narrowing(options)))
    scale = min(max(hs / narrowing(options) / STANDARD_HS, 0.25), max(scene.shape) / 4 + 1)
    factor = 1 if scene.volume else max(int(scale + 0.25), 1)

    noise, unit = survey.noise(space), survey.percent(space)
    if not space.perceptual:
        unit = max(unit, math.hypot(*noise) / MOST_NOISE)
    noise, cue_space = noise / unit, replace(space, unit=unit)
    small, small_space, small_noise = scene, cue_space, noise
    if factor > 1:
        small = shrink(scene, cue_space, factor, workspace)
        small_space = Space("raw", offset=(0.0,) * scene.bands)
        # Averaging lowers noise by the factor at most, and less where pixels share their noise.
        small_noise = Survey(small).noise(small_space)
    least_hr = max(STANDARD_HR, 1.2 * math.hypot(*small_noise))
    hr = float(options.hr or rounded(unit * least_hr * narrowing(options)))

    settings = Settings(options, hs, hr, replace(space, unit=hr))
    if factor > 1:
        shrunk = Settings(options, hs / factor, hr, replace(small_space, unit=hr / unit))
        regions = mode_regions(small, shrunk, FINE, FINE_SIZE, workspace)
        regions = enlarge(regions, small, scene, cue_space, factor, math.hypot(*noise), options.min_size)
    else:
        regions = mode_regions(scene, settings, FINE, options.min_size, workspace)
    cues = Cues(small, small_space, scale / factor, light)
    fitted = weights.COLOUR if colour else weights.PLAIN
    vector = np.zeros(ROOM, np.float32)
    vector[: len(TERMS)] = [fitted.get(term, 0) for term in TERMS]
    levels = math.hypot(*small_noise[:light]), math.hypot(*small_noise[light:])
    model = Model(vector, scale, *levels, light, scene.volume)
    return Start(settings, regions, gather(regions, scene, cue_space, cues, factor), model)


def _automatic_hs(survey: Survey) -> float:
    """A picture's scale follows its size. A map's or a measurement's stays in pixels."""
    scene = survey.scene
    if scene.volume:
        return max(3, 1.5 * max(scene.pitch))
    if survey.is_picture and not scene.mapped:
        return STANDARD_HS * max(math.sqrt(scene.size / STANDARD_SIZE), 0.5)
    return STANDARD_HS
