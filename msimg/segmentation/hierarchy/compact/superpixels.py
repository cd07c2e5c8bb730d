"""A given number of segments of similar size, merged from mean shift regions within a grid."""

import math
from dataclasses import replace

import numpy as np

from ....filtering.settings import (
    SLICES,
    FilterSettings,
    affordable,
    comparable,
    narrowing,
    noise_reach,
    range_space,
    rounded,
)
from ....image.masked import MaskedImage
from ....image.spaces import RangeSpace, unrolled
from ....image.statistics import ImageStatistics
from ....options import USUAL_COMPACTNESS, Options
from ....runtime.arrays import Array
from ....runtime.workspace import Workspace
from ...classical.merging import Rule, mode_regions
from ...classical.rounds import Smallness
from ...partition import Partition
from ..evidence import SIZE
from ..starts import Cost, loosened
from ..tree import Hierarchy
from .cost import UNDERSIZED, VALUES, Model, evidence_of, merge_cost
from .grid import cell_sides
from .splitting import within_max_size

# All chosen on the training photos.
FLAT_HS, VOLUME_HS = 3, 1.5
USUAL_HR = 7  # where black to white is 100
CHROMA = 2.0  # a change of colour says more than one of lightness
RULE = Rule(spatial_tolerance=1.0, range_tolerance=0.6, cell=0.6, blend=1.5)
CELLS = 4  # of the grid, for each superpixel
SMALLEST = 1 / 40  # starting region, in superpixels
SPECK, LARGEST_SPECK = 3, 1 / 8  # smaller ones are absorbed anyway: in pixels; in superpixels
LARGE = 2.5  # superpixels; a larger one is made only if nothing else can merge
# A measurement's values are scaled to the deviation that a photo's have. No region counts as
# further than so many deviations of noise from the median.
USUAL_DEVIATION, FARTHEST = 30, 30


def superpixels(
    image: MaskedImage, statistics: ImageStatistics, options: Options, workspace: Workspace
) -> tuple[FilterSettings, Partition]:
    count = options.superpixels or 1
    size = max(_valid_pixels(image, workspace) / count, 1)
    settings = _settings(statistics, options)
    compared = comparable(image, statistics, settings.space, workspace)
    rule = RULE._replace(grid=cell_sides(image, size / CELLS))
    quick = replace(settings, options=loosened(settings.options))
    speck = min(int(size * LARGEST_SPECK), SPECK)
    # Absorbing may leave too few regions. The grid alone leaves enough.
    for smallest in max(int(size * SMALLEST), speck, 1), 1:
        limited = settings.options.with_min_size(smallest)
        absorbed = Smallness(min(limited.min_size or 1, smallest))
        regions = mode_regions(compared, quick, rule, absorbed, workspace)
        if regions.count >= count or absorbed.size == 1:
            break
    regions = within_max_size(regions, image, limited)

    space = replace(settings.space, unit=statistics.percent(settings.space))
    evidence = evidence_of(regions, compared, space)
    model = Model(
        place_weights=_place_weights(image, size, limited.compactness or USUAL_COMPACTNESS),
        value_weight=_value_weight(evidence.regions[1:], space, statistics),
        min_size=float(limited.min_size or 0),
        large_size=LARGE * size,
        channels=unrolled(compared.bands),
    )
    tree = Hierarchy.build(evidence, Cost(merge_cost, model), options.max_size)
    merges = max(tree.merges_for(count), tree.merges_below(UNDERSIZED))
    return replace(settings, options=limited), regions.merged(tree.cut(merges))


def _valid_pixels(image: MaskedImage, workspace: Workspace) -> int:
    if (valid := image.valid) is None:
        return image.size
    boxes = workspace.slabs(image.pixels.shape)
    return sum(workspace.map(lambda box: int(np.count_nonzero(valid[box.slices])), boxes))


def _settings(statistics: ImageStatistics, options: Options) -> FilterSettings:
    image, space = statistics.image, range_space(statistics, options)
    if space.perceptual:
        space = replace(statistics.space(options.space or "lab"), chroma=CHROMA)
    narrowed = narrowing(options.kernel)
    hs = max(VOLUME_HS, SLICES * max(image.relative_spacing)) if image.volume else FLAT_HS
    hs = float(options.hs or rounded(hs * narrowed))
    least = 1 if space.name == "noise" else USUAL_HR * statistics.percent(space)
    hr = float(options.hr or rounded(max(least, noise_reach(statistics.noise(space))) * narrowed))
    options = replace(options, compactness=float(options.compactness or USUAL_COMPACTNESS))
    return FilterSettings(affordable(options, hs), hs, hr, replace(space, unit=hr))


def _place_weights(image: MaskedImage, size: float, compactness: float) -> tuple[float, ...]:
    """A superpixel's side weighs as much as a difference in value of `compactness`."""
    spacing, axes = image.relative_spacing, max(sum(length > 1 for length in image.shape), 1)
    side = (size * math.prod(spacing)) ** (1 / axes)
    return tuple((min(compactness, 1e9) * step / side) ** 2 for step in spacing)


def _value_weight(regions: Array, space: RangeSpace, statistics: ImageStatistics) -> float:
    if space.name != "noise" or not len(regions):
        return 1.0
    means, noise = regions[:, VALUES:] / regions[:, SIZE, None], statistics.noise_space.noise
    distances = np.square(means - np.median(means, axis=0)).sum(axis=1)
    variance = np.average(distances.clip(max=(FARTHEST * noise) ** 2), weights=regions[:, SIZE])
    return float(USUAL_DEVIATION**2 / (variance + noise**2))
