"""What a pretrained network's features add to the evidence, and the terms that come from it."""

import math
from typing import NamedTuple

import numpy as np

from ....runtime.arrays import Array, thinned
from ....runtime.jit import compiled, inlined, lanes
from ....runtime.jit.lanes import f32, unsigned
from ...partition import Partition
from ..border_sums import LENGTH
from ..evidence import SIZE, Evidence
from .sums import ALONG_COUNT, COLUMNS, CUES, OFFSET

SAMPLES = 40_000  # of the image, from which regions take their features
# After the others, a region's columns are its summed features, layer by layer, and a border's are
# each layer's summed distance between the starting regions on its two sides.
FEATURES, DISTANCES = COLUMNS, CUES + ALONG_COUNT


class LayerTerms(NamedTuple):
    """For each layer. As in `Terms`, each default is a floor."""

    distance: float = 0.05  # between the two regions' means
    angle: float = 0.05  # 1 minus their cosine
    shorter_length: float = 0.1  # a short mean is of mixed or of ordinary things
    longer_length: float = 0.1
    border_distance: float = 0.03


LAYER_FLOORS = LayerTerms()
PER_LAYER = len(LAYER_FLOORS)


def with_features(evidence: Evidence, regions: Partition, features: Array) -> Evidence:
    """`features` are (row, column, layer, component)."""
    means = _region_means(evidence, regions, features.reshape(*features.shape[:2], -1))
    steps = np.subtract(*means[evidence.pairs.T]).reshape(-1, *features.shape[2:])
    distances = np.sqrt(np.einsum("blc,blc->bl", steps, steps))
    return evidence._replace(
        regions=np.hstack([evidence.regions, means * evidence.regions[:, SIZE, None]]),
        borders=np.hstack([evidence.borders, distances * evidence.borders[:, LENGTH, None]]),
    )


def _region_means(evidence: Evidence, regions: Partition, features: Array) -> Array:
    """Over a lattice of pixels, and each region's centroid, so that none is missed."""
    _, height, width = regions.shape
    step = max(int(math.sqrt(height * width / SAMPLES) + 0.5), 1)
    lattice = thinned(regions.labels(), step)[0, ..., 0]
    places = (np.indices(lattice.shape).reshape(2, -1).T + 0.5) * step / (height, width)
    table = evidence.regions
    centroids = table[:, OFFSET : OFFSET + 2] / table[:, SIZE, None].clip(1) + 0.5
    labels = np.r_[lattice.ravel(), np.arange(len(table))]
    sums = np.zeros((len(table), features.shape[2]), np.float32)
    places = np.ascontiguousarray(np.vstack([places, centroids]) * features.shape[:2] - 0.5, "f4")
    _add_interpolated(np.ascontiguousarray(features), places, labels, sums)
    return np.asarray(sums / np.bincount(labels)[:, None].astype(np.float32))


@compiled
def _add_interpolated(features: Array, places: Array, labels: Array, sums: Array) -> None:
    rows, columns, count = features.shape
    for i in range(len(labels)):
        y, x = places[i, 0], places[i, 1]
        for row in range(math.floor(y), math.floor(y) + 2):
            for column in range(math.floor(x), math.floor(x) + 2):
                weight = f32((1 - abs(y - row)) * (1 - abs(x - column)))
                patch = min(max(row, 0), rows - 1) * columns + min(max(column, 0), columns - 1)
                for c in range(0, count, lanes.width()):
                    at = unsigned(labels[i]) * count + c
                    value = lanes.load(features, patch * count + c)
                    lanes.store(sums, at, lanes.fma(value, weight, lanes.load(sums, at)))


@inlined
def layer_terms(small: Array, large: Array, border: Array, layer: int, layers: int) -> LayerTerms:
    components = (len(small) - FEATURES) // layers
    first = second = product = lanes.splat(0)
    start = FEATURES + layer * components
    for at in range(start, start + components, lanes.width()):
        p = lanes.load(small, at) * (f32(1) / small[SIZE])
        q = lanes.load(large, at) * (f32(1) / large[SIZE])
        first, second, product = first + p * p, second + q * q, product + p * q
    pp, qq, pq = lanes.total(first), lanes.total(second), lanes.total(product)
    return LayerTerms(
        distance=math.sqrt(max(pp + qq - pq - pq, f32(0))),
        angle=max(f32(1) - pq / math.sqrt(pp * qq + f32(1e-12)), f32(0)),
        shorter_length=math.sqrt(min(pp, qq)),
        longer_length=math.sqrt(max(pp, qq)),
        border_distance=border[DISTANCES + layer] / border[LENGTH],
    )
