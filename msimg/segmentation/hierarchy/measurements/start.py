"""The settings, starting regions and evidence of a measurement or a drawing."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....filtering.settings import (
    SLICES,
    FilterSettings,
    affordable,
    narrowing,
    noise_reach,
    range_space,
    rounded,
)
from ....image.masked import MaskedImage
from ....image.spaces import RangeSpace, unrolled
from ....image.statistics import ImageStatistics
from ....options import USUAL_MIN_SIZE, Options
from ....runtime.arrays import Array
from ....runtime.workspace import Workspace
from ...classical.merging import Rule, mode_regions
from ...classical.rounds import Smallness
from ...partition import Partition, Tile
from ..border_sums import Faces
from ..compact.splitting import within_max_size
from ..evidence import Evidence, TileSums, gather
from ..starts import Cost, Start, loosened
from . import sums
from .cost import Texture, merge_cost, model_of, texture_of

# All chosen.
FLAT_HS, VOLUME_HS = 4, 2
WIDEST_EXACT = 8  # hs; a wider window only sets the scale, and the fast filter serves
NOISE_HR = 1.2  # in `noise_reach`
RULE = Rule(spatial_tolerance=0.4, range_tolerance=0.1, cell=0.25)
BLEND = 3  # hr
# A drawing has no noise, but steps below a unit in L*u*v* mean little. A grey one may be a class
# map, in which any step counts. In colour, rounding leaves some, and more in anti-aliased blends.
DRAWING_HR, GREY_UNIT, COLOUR_UNIT, BLENDED_UNIT = 0.2, 0.1, 0.5, 2.5
BLUR_REACH, BLEND_REACH = 3.5, 1.5  # pixels; see `cost.Model`


class _Features(NamedTuple):
    """An image in a space whose unit is its noise."""

    image: MaskedImage
    space: RangeSpace
    noise: float  # the variance over all channels
    noise_free: bool
    reach: float  # of its edges' slopes; 0 if they are sharp
    hr: float  # that suits it, in the space in which it is filtered


def start(
    image: MaskedImage, statistics: ImageStatistics, options: Options, workspace: Workspace
) -> Start:
    space, narrowed = range_space(statistics, options), narrowing(options.kernel)
    features = _features(image, statistics, space, workspace)
    usual_hs = max(VOLUME_HS, SLICES * max(image.relative_spacing)) if image.volume else FLAT_HS
    hs = float(options.hs or rounded(usual_hs * narrowed))
    hr = float(options.hr or rounded(features.hr * narrowed))
    options = affordable(options.with_min_size(1 if features.noise_free else USUAL_MIN_SIZE), hs)
    settings = FilterSettings(options, hs, hr, replace(space, unit=hr))

    filtered = features.image if space.name == "noise" else image
    quick = replace(loosened(options), fast=options.fast or hs > WIDEST_EXACT)
    rule = RULE._replace(blend=BLEND) if features.reach else RULE
    smallest = Smallness(options.min_size or 0)
    regions = mode_regions(filtered, replace(settings, options=quick), rule, smallest, workspace)
    regions = within_max_size(regions, image, options)

    evidence = _evidence(regions, features)
    texture = Texture() if features.noise_free else texture_of(evidence, features.noise)
    scale = min(hs / narrowed / usual_hs, max(image.shape)) ** (3 if image.volume else 2)
    model = model_of(
        features.noise, texture, features.image.bands, features.reach, max(scale, 1e-3)
    )
    return Start(settings, regions, evidence, Cost(merge_cost, model))


def _features(
    image: MaskedImage, statistics: ImageStatistics, space: RangeSpace, workspace: Workspace
) -> _Features:
    if space.perceptual and statistics.is_drawing:
        unit, reach = GREY_UNIT if image.bands == 1 else COLOUR_UNIT, 0.0
        if statistics.is_anti_aliased:
            unit, reach = BLENDED_UNIT, BLEND_REACH
        return _Features(image, replace(space, unit=unit), 1.0, True, reach, DRAWING_HR)
    noise_space = statistics.noise_space
    return _Features(
        noise_space.image(image, workspace),
        RangeSpace("noise"),
        noise=noise_space.noise**2,
        noise_free=noise_space.noise_free,
        reach=0.0 if noise_space.noise_free else BLUR_REACH,
        hr=NOISE_HR * noise_reach(statistics.noise(space)) or statistics.percent(space),
    )


def _evidence(regions: Partition, features: _Features) -> Evidence:
    image, space, noise, *_ = features

    def sum_tile(tile: Tile, rows: Array) -> TileSums:
        around = tile.box.grown((1 + sums.RISE_MARGIN,) * 3, image.shape)
        corner = tuple(part.start for part in tile.box.within(around))
        planes = space.planes(*image.read(around))
        values = sums.TileValues(planes, around.shape, corner, unrolled(image.bands))

        def sum_regions() -> Array:
            table = np.zeros((len(tile.labels), sums.VALUES + image.bands), np.int64)
            sums.sum_regions(rows, values, tile.box.shape, noise, table)
            return table

        return TileSums(sum_regions, Faces(sums.add_face, values, sums.RISE + image.bands))

    return gather(regions, sum_tile, np.float64, directed=image.bands)
