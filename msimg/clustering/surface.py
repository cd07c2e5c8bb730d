"""The shape of a surface around each of its points, and the planes of whole surfaces."""

from typing import Any, NamedTuple

import numpy as np

from ..runtime import threads
from ..runtime.arrays import Array

NEIGHBOURHOODS = 16, 24, 36, 54, 80, 120, 180  # points
THIN = 0.13  # a neighbourhood with less curvature than this is wide enough for its noise
SMOOTHER = 0.25  # a quantile; the rest may be edges or vegetation
SPREAD_PER_RADIUS = 0.71  # of a disc
LINKS = 12  # neighbours kept for each point


class Surface(NamedTuple):
    normals: Array  # unit vectors, of arbitrary sign
    curvatures: Array  # the spread off the tangent plane over the whole spread: 0 to 0.58
    links: Array  # (point, neighbour), nearest first, beginning with the point itself
    rims: Array  # (point, neighbour): some from the far edge of its neighbourhood
    radii: Array  # of the neighbourhoods
    neighbours: int
    noise: float  # the spread off the tangent plane, in the smoother neighbourhoods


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
    noise = float(np.quantile(curvatures * radii, SMOOTHER)) * SPREAD_PER_RADIUS
    return Surface(normals, curvatures, links, rims, radii, neighbours, noise)


def _fit(tree: Any, points: Array, size: int) -> tuple[Array, ...]:
    distances, which = tree.query(points, size)
    near = tree.data[which]
    near -= near.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(near.mT @ near)
    curvatures = np.sqrt(spreads[:, 0].clip(0) / spreads.sum(axis=1))
    links, rims = which[:, :LINKS].astype(np.int32), which[:, -LINKS:].astype(np.int32)
    return axes[:, :, 0].copy(), curvatures, links, rims, distances[:, -1].copy()


def planes(points: Array, labels: Array) -> dict[str, Array]:
    """Each label's size, centroid and best plane, and its points' RMS distance from that.

    The plane holds the p with normal · p = offset. The normal's largest component is positive.
    """
    sizes = np.bincount(labels)
    centroids = np.stack([np.bincount(labels, axis) / sizes for axis in points.T], axis=1)
    centred = (points - centroids[labels]).T
    products = [np.bincount(labels, a * b) / sizes for a in centred for b in centred]
    variances, axes = np.linalg.eigh(np.stack(products, axis=1).reshape(-1, 3, 3))
    normals = axes[:, :, 0]
    normals *= np.sign(np.take_along_axis(normals, np.abs(normals).argmax(axis=1)[:, None], 1))
    return {
        "points": sizes,
        **dict(zip("xyz", centroids.T)),
        **{f"normal_{name}": column for name, column in zip("xyz", normals.T)},
        "offset": (normals * centroids).sum(axis=1),
        "rms_distance": np.sqrt(variances[:, 0].clip(0)),
    }


def unsigned(normals: Array) -> Array:
    """Five numbers that are the same for n and -n: n n' without its trace.

    The distance between two is the sine of the angle between the normals.
    """
    x, y, z = normals.T
    return np.column_stack([x * y, x * z, y * z, (x * x - y * y) / 2, (3 * z * z - 1) / 12**0.5])
