"""Grouping segments into classes by their means, whether they touch or not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..clustering.classes import classify
from ..image.statistics import ImageStatistics
from .measuring import bands
from .segmented import Classes, SegmentedImage


def classified(
    frames: Sequence[SegmentedImage], statistics: ImageStatistics, count: int
) -> list[SegmentedImage]:
    """All frames share the classes, which count from 1, the largest first."""
    means = np.concatenate([bands.means(frame.partition, frame.image)[1:] for frame in frames])
    areas = np.concatenate([frame.partition.areas()[1:] for frame in frames]) * 1.0
    labels = np.zeros(0, np.int32)
    if len(means):
        features = bands.features(means, frames[0].settings.space, statistics)
        labels = classify(features, areas, count)[0] + 1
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
