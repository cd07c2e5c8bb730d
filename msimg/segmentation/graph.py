"""Which segments touch, with the length and the strength of each border."""

import numpy as np

from ..filtering.settings import LEAST_NOISE_HR, USUAL_HR
from ..image.statistics import ImageStatistics
from ..runtime.arrays import Array
from .hierarchy.evidence import border_lengths
from .hierarchy.tree import Hierarchy
from .measuring import bands
from .segmented import SegmentedImage


def graph(segmented: SegmentedImage, statistics: ImageStatistics) -> dict[str, Array]:
    """Columns with a row for each pair, in order of their labels."""
    pairs, lengths = border_lengths(segmented.partition)
    if not len(pairs):
        strengths = np.empty(0)
    elif segmented.hierarchy:
        strengths = merge_strengths(segmented, segmented.hierarchy, pairs)
    else:
        strengths = _contrasts(segmented, statistics, pairs)
    label_a, label_b = pairs.T.astype(np.int64, order="C")
    return {"label_a": label_a, "label_b": label_b, "length": lengths, "strength": strengths}


def merge_strengths(segmented: SegmentedImage, hierarchy: Hierarchy, pairs: Array) -> Array:
    """Levels nest, so any of a segment's starting regions stands for it."""
    members = np.zeros(segmented.partition.count + 1, np.int32)
    for tile, finest in zip(segmented.partition.tiles, segmented.regions.tiles):
        members[tile.labels] = finest.labels
    return np.asarray(hierarchy.strengths[hierarchy.joining(members[pairs])])


def _contrasts(segmented: SegmentedImage, statistics: ImageStatistics, pairs: Array) -> Array:
    """From 0 for equal means towards 1. A step that the filter would just keep gives a half."""
    space, means = segmented.settings.space, bands.means(segmented.partition, segmented.image)
    features = bands.features(means[1:], space, statistics)
    steps = np.linalg.norm(features[pairs[:, 0] - 1] - features[pairs[:, 1] - 1], axis=1)
    usual = USUAL_HR * statistics.percent(space)
    if space.name == "noise":
        usual = LEAST_NOISE_HR * statistics.noise_space.noise
    return np.asarray(steps / (steps + usual))
