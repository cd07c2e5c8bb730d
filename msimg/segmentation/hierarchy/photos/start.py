"""The settings, starting regions and evidence of a photo."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....filtering.settings import FilterSettings, is_usual, narrowing, range_space, rounded
from ....image.masked import MaskedImage
from ....image.spaces import unrolled
from ....image.statistics import ImageStatistics
from ....options import Options
from ....runtime import threads
from ....runtime.arrays import Array, Extent
from ....runtime.jit.ahead import compile_ahead
from ....runtime.workspace import Workspace
from ...classical.merging import Rule, mode_regions
from ...classical.rounds import Smallness
from ...partition import Partition, Tile
from ..border_sums import Faces
from ..compact.splitting import within_max_size
from ..evidence import Evidence, TileSums, gather
from ..starts import Cost, Start, loosened
from . import sums
from .cost import merge_cost, model_of
from .cues import Cues
from .learned import with_features
from .scaling import enlarge
from .terms import STANDARD_SIZE
from .views import View, full_view, small_view

# The weights were fitted at these settings, all chosen. hs is the hierarchy's one measure of
# scale: every length and size that it weighs is relative to hs.
STANDARD_HS, STANDARD_HR = 4, 7
NOISE_HR = 1.2  # the least hr, in lengths of the noise
CHROMA = {"luv": 1.4, "lab": 2.0}  # a change of colour says more than one of lightness
RULE = Rule(spatial_tolerance=1.0, range_tolerance=0.6, cell=0.6, blend=1.5)
# Only a mark that stands out, such as a small letter or an eye, is under `faint_size`.
SMALL = Smallness(size=3, faint_size=22, contrast=2.5)


class _Scale(NamedTuple):
    hs: float
    pixels: float  # for each pixel of a photo of the standard size
    reduction: int  # how many times smaller the copy is in which starting regions are found


def start(
    image: MaskedImage, statistics: ImageStatistics, options: Options, workspace: Workspace
) -> Start:
    space = range_space(statistics, options)
    space = replace(space, chroma=CHROMA[space.name])
    options, scale = options.with_min_size(SMALL.size), _scale(statistics, options)
    min_size = options.min_size or 0
    if is_usual(image, options) and not options.model:
        compile_ahead("segment" if scale.reduction == 1 else "segment large")
    full = full_view(image, statistics, space)
    small, exposure = small_view(full, statistics, scale.reduction, workspace), full.space.unit

    usual_hr = exposure * max(STANDARD_HR, NOISE_HR * math.hypot(*small.noise))
    hr = float(options.hr or rounded(usual_hr * narrowing(options.kernel)))
    in_hr = replace(small.space, unit=small.space.unit * hr / exposure)
    in_small = FilterSettings(loosened(options), scale.hs / scale.reduction, hr, in_hr)

    def find_regions() -> Partition:
        if scale.reduction == 1:
            return mode_regions(
                small.image, in_small, RULE, SMALL._replace(size=min_size), workspace
            )
        cells = mode_regions(small.image, in_small, RULE, SMALL, workspace)
        noise = math.hypot(*full.noise)
        return enlarge(cells, small.image, image, full.space, scale.reduction, noise, min_size)

    def find_cues() -> Cues:
        ahead = small.image.size <= 4 * STANDARD_SIZE and not workspace.on_disk
        return Cues(small.image, small.space, scale.pixels / scale.reduction, ahead)

    def find_features() -> Array | None:
        if not options.model:
            return None
        from ....pretrained.features import features_of

        return features_of(image, options.model)

    # Side by side, since in a small image each has stretches that only one thread can work on.
    features, regions, cues = threads.together(find_features, find_regions, find_cues)
    regions = within_max_size(regions, image, options)
    summed = small if scale.reduction == 1 else full
    evidence = _evidence(regions, summed, cues, scale.reduction)
    if features is not None:
        evidence = with_features(evidence, regions, features)
    noise = summed.noise * (scale.reduction > 1 and statistics.is_noisy)
    model = model_of(evidence, scale.pixels, statistics.is_photo, noise)
    costs = Cost(merge_cost, model), Cost(merge_cost, model._replace(visible_error=math.inf))
    settings = FilterSettings(options, scale.hs, hr, replace(space, unit=hr))
    return Start(settings, regions, evidence, *costs)


def _scale(statistics: ImageStatistics, options: Options) -> _Scale:
    """A photo's scale follows its size. That of a map or a micrograph stays in pixels."""
    image, narrowed = statistics.image, narrowing(options.kernel)
    side = max(math.sqrt(image.size / STANDARD_SIZE), 0.5) if statistics.is_photo else 1
    hs = float(options.hs or rounded(STANDARD_HS * side * narrowed))
    pixels = min(max(hs / narrowed / STANDARD_HS, 0.25), max(image.shape) / 4 + 1)
    return _Scale(hs, pixels, max(int(pixels + 0.5), 1))


def _evidence(regions: Partition, view: View, cues: Cues, reduction: int) -> Evidence:
    """`cues` are those of the view made `reduction` times smaller."""
    image, space, _ = view

    def sum_tile(tile: Tile, rows: Array) -> TileSums:
        rimmed = tile.box.with_rim(image.shape)
        cells = rimmed.coarse((1, reduction, reduction))
        y, x = (
            np.arange(rimmed.start[i], rimmed.stop[i]) // reduction - cells.start[i] for i in (1, 2)
        )
        tile_cues = sums.TileCues(cues.planes(cells), y, x)

        def sum_regions() -> Array:
            table = np.zeros((len(tile.labels), sums.COLUMNS), np.int64)
            values, extent = space.planes(*image.read(tile.box)), Extent.of(tile.box, image.shape)
            sums.sum_regions(rows, values, tile_cues, extent, table, unrolled(image.bands))
            return table

        return TileSums(sum_regions, Faces(sums.add_face, tile_cues, sums.CUES + sums.ALONG_COUNT))

    return gather(regions, sum_tile, np.float32, directed=sums.CUES - sums.NORMAL)
