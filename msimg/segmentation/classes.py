"""Grouping segments into classes by their means, whether they touch or not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..clustering.classes import classify
from ..image.spaces import as_samples
from ..image.statistics import ImageStatistics
from ..runtime.arrays import Array
from . import measure
from .segmented import Classes, SegmentedImage


def classified(
    frames: Sequence[SegmentedImage], statistics: ImageStatistics, count: int
) -> list[SegmentedImage]:
    """All frames share the classes, which count from 1, the largest first."""
    means = np.concatenate([measure.means(frame.partition, frame.image)[1:] for frame in frames])
    areas = np.concatenate([measure.areas(frame.partition)[1:] for frame in frames]) * 1.0
    labels = np.zeros(0, np.int32)
    if len(means):
        labels = classify(_features(means, frames[0], statistics), areas, count)[0] + 1
    known = areas[:, None] * ~np.isnan(means)
    totals, masses = np.zeros((2, labels.max(initial=0) + 1, means.shape[1]))
    np.add.at(totals, labels, np.nan_to_num(means) * known)
    np.add.at(masses, labels, known)
    colours = totals / masses.clip(1)
    parts = np.split(labels, np.cumsum([frame.partition.count for frame in frames])[:-1])
    return [
        replace(frame, classes=Classes(np.r_[0, part].astype(np.uint32), colours))
        for frame, part in zip(frames, parts)
    ]


def _features(means: Array, first: SegmentedImage, statistics: ImageStatistics) -> Array:
    """A picture's in L*a*b*, where errors are as they look; else in the space of its segments."""
    name = first.settings.space.name
    if name == "noise":
        return statistics.noise_space.features(means[None, None])[0, 0].astype(float)
    if first.settings.space.perceptual:
        return statistics.space("lab").rows(
            as_samples(np.nan_to_num(means), first.image.pixels.dtype)
        )
    return statistics.space(name).rows(np.where(np.isnan(means), statistics.range[0], means))
