"""The shape of a surface around each of its points, from their nearest neighbours."""

from typing import Any, NamedTuple

import numpy as np

from ..runtime import threads
from ..runtime.arrays import Array

NEIGHBOURHOODS = 16, 24, 36, 54, 80, 120, 180  # points
THIN = 0.13  # a neighbourhood with less curvature than this is wide enough for its noise
LINKS = 12  # neighbours kept for each point


class Surface(NamedTuple):
    normals: Array  # unit vectors, of arbitrary sign
    curvatures: Array  # the spread off the tangent plane over the whole spread: 0 to 0.58
    links: Array  # (point, neighbour), nearest first, beginning with the point itself
    rims: Array  # (point, neighbour): some from the far edge of its neighbourhood
    radii: Array  # of the neighbourhoods
    neighbours: int


def estimate(points: Array) -> Surface:
    """Fit a plane to each point's neighbours. The points must be distinct."""
    from scipy.spatial import KDTree

    tree = KDTree(points)
    probes = points[:: -(-len(points) // 500)]
    # Noise makes small neighbourhoods look thick, and real curvature does so to large ones.
    neighbours, thinnest = 0, np.inf
    for size in NEIGHBOURHOODS:
        size = min(size, len(points))
        curvature = np.median(_fit(tree, probes, size)[1])
        if curvature < 0.9 * thinnest:
            neighbours, thinnest = size, curvature
        if curvature < THIN:
            break
    parts = np.array_split(points, -(-len(points) // 4096))
    fits = threads.each(lambda part: _fit(tree, part, neighbours), parts)
    normals, curvatures, links, rims, radii = map(np.concatenate, zip(*fits))
    return Surface(normals, curvatures, links, rims, radii, neighbours)


def _fit(tree: Any, points: Array, size: int) -> tuple[Array, ...]:
    distances, which = tree.query(points, size)
    near = tree.data[which]
    near -= near.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(near.mT @ near)
    curvatures = np.sqrt(spreads[:, 0].clip(0) / spreads.sum(axis=1))
    links, rims = which[:, :LINKS].astype(np.int32), which[:, -LINKS:].astype(np.int32)
    return axes[:, :, 0].copy(), curvatures, links, rims, distances[:, -1].copy()


def unsigned(normals: Array) -> Array:
    """Five numbers that are the same for n and -n: n n' without its trace.

    The distance between two is the sine of the angle between the normals.
    """
    x, y, z = normals.T
    return np.column_stack([x * y, x * z, y * z, (x * x - y * y) / 2, (3 * z * z - 1) / 12**0.5])
