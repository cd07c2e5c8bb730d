"""Segmenting 3-D scans and meshes in the joint space of position, normal and curvature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError, OptionError
from ..filtering.settings import narrowing, rounded
from ..options import ClusterOptions, check_positive
from ..runtime import disjoint_sets, threads
from ..runtime.arrays import Array
from . import surface
from .bandwidths import Choice, choose
from .basins import nearest
from .points import cluster
from .result import Clustering
from .samples import as_points, as_profiles

FEATURES = "position", "normal", "curvature"
GROUPS = [0, 1, 2], [3, 4, 5, 6, 7], [8]
FEWEST_POINTS = 4
# All chosen. The usual bandwidths: in radii of a neighbourhood; as a sine; as a curvature.
POSITION, NORMAL, CURVATURE = 2.5, 0.25, 0.07
USUAL_ROUGHNESS = 0.08  # noise, in those radii, beyond which the last two grow with it
SPAN = 1.5  # a stable bandwidth is sought within this factor of the usual one
NOISES, LEAST_STEP = 4, 0.1  # a point is off a surface by so many deviations, and so many radii
CREASE = 0.2  # a piece with a smaller share of points away from its border is no surface


@dataclass(frozen=True, eq=False)
class Scan:
    """A scan's surfaces. Arrays have a row for each point."""

    labels: Array  # from 0, the largest surface first
    normals: Array  # of arbitrary sign
    curvatures: Array  # 0 on a plane, up to 0.58 where the neighbours fill a ball
    bandwidth: tuple[float, ...]  # position, in the data's units; normal, as a sine; curvature
    stable: tuple[bool, ...] | None  # for each, whether it lies in a stable run; None if given
    basins: Clustering  # of the distinct points' features, before joining
    planes: dict[str, Array]  # columns with a row for each surface; see `surface.planes`

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1


def cluster_scan(
    points: Any,
    *,
    bandwidth: Sequence[float] | None = None,
    kernel: str = ClusterOptions.kernel,
    adaptive: bool = False,
    min_size: int = ClusterOptions.min_size,
    seeds: str = ClusterOptions.seeds,
    max_iter: int = ClusterOptions.max_iter,
    tol: float = ClusterOptions.tol,
    jobs: int | None = None,
) -> Scan:
    """Split points on the surfaces of objects into those surfaces.

    Parameters
    ----------
    points : array of (points, 3)
    bandwidth : three numbers, optional
        For position, in the data's units; for the normal, as the sine of an angle; and for
        curvature. Raising them gives larger surfaces. By default they follow the scan's
        spacing and noise.
    min_size : int
        A surface of fewer points joins those around it.
    kernel, adaptive, seeds, max_iter, tol, jobs
        As for `cluster`.
    """
    ClusterOptions(min_size=min_size)  # checks it
    if bandwidth is not None:
        if np.shape(bandwidth) != (3,):
            raise OptionError("a scan's bandwidth is three numbers: position, normal, curvature")
        for name, width in zip(FEATURES, bandwidth):
            check_positive(f"the bandwidth for {name}", width)
    given = as_points(points)
    if given.shape[1] != 3:
        raise InputError(f"a scan has three columns, x, y and z, not {given.shape[1]}")
    # Meshes repeat their vertices along seams.
    data, copy_of = np.unique(given, axis=0, return_inverse=True)
    if len(data) < FEWEST_POINTS:
        raise InputError(f"a scan needs at least {FEWEST_POINTS} distinct points, not {len(data)}")
    with threads.budget(jobs):
        shape = surface.estimate(data)
        features = np.column_stack([data, surface.unsigned(shape.normals), shape.curvatures])
        choices = [] if bandwidth is not None else _choices(features, shape, kernel)
        widths = tuple(np.array([c.bandwidth for c in choices] or bandwidth, float).tolist())
        basins = cluster(
            features,
            bandwidth=widths,
            groups=GROUPS,
            kernel=kernel,
            adaptive=adaptive,
            seeds=seeds,
            max_iter=max_iter,
            tol=tol,
        )
    labels = _absorb(_pieces(basins, shape.links, widths), data, shape, min_size)
    labels = np.unique(labels, return_inverse=True)[1][copy_of.ravel()]
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    return Scan(
        labels,
        shape.normals[copy_of.ravel()],
        shape.curvatures[copy_of.ravel()],
        widths,
        tuple(c.stable for c in choices) if choices else None,
        basins,
        surface.planes(given, labels),
    )


def _choices(features: Array, shape: surface.Surface, kernel: str) -> list[Choice]:
    """Bandwidths that follow the scan's spacing and noise, and not its extent."""
    # Below its neighbourhood's size, a feature shows only how the surface was sampled.
    radius = float(np.median(shape.radii))
    widening = max(shape.noise / radius / USUAL_ROUGHNESS, 1)
    usual = POSITION * radius, NORMAL * widening, CURVATURE * widening
    factor = narrowing(kernel)
    one, profiles = np.ones(1), as_profiles(kernel, len(features))
    choices = []
    for group, default in zip(GROUPS, usual):
        span = default * factor / SPAN, default * factor * SPAN
        choice = choose(features[:, group], one, profiles, one, span)
        choices.append(choice if choice.stable else Choice(rounded(default * factor), False))
    return choices


def _pieces(basins: Clustering, links: Array, widths: tuple[float, ...]) -> Array:
    """Join neighbouring points whose modes are alike in normal and curvature.

    A plane is a plateau in position, with many modes, and this makes it whole again. It also
    separates the parts of a basin that do not touch, such as a wall's two sides.
    """
    pairs = _pairs(links)
    codes, which = np.unique(basins.labels[pairs] @ [basins.count, 1], return_inverse=True)
    apart = basins.modes[codes // basins.count] - basins.modes[codes % basins.count]
    alike = np.linalg.norm(apart[:, GROUPS[1]], axis=1) < widths[1] / 2
    alike &= np.abs(apart[:, -1]) < widths[2]
    return _components(pairs[alike[which]], len(links))


def _absorb(pieces: Array, points: Array, shape: surface.Surface, min_size: int) -> Array:
    """Share out the points of small pieces, creases and borders among the surfaces beside them.

    Normals blend along a sharp edge, so the edge has modes of its own, in a strip as narrow as
    a neighbourhood.
    """
    sizes = np.bincount(pieces)
    inner = (pieces[shape.rims] == pieces[:, None]).all(axis=1)
    # A coarsely sampled face is narrow too, but unlike a crease it is flat along its middle.
    flat = shape.curvatures <= np.quantile(shape.curvatures, 0.4) + 1e-3
    narrow = np.bincount(pieces, inner) < CREASE * sizes
    inner = np.where(narrow[pieces], flat, inner)
    kept = (sizes >= min_size) & (
        np.bincount(pieces, inner) >= np.where(narrow, 2, 1) * CREASE * sizes
    )
    labels = _grown(np.where(kept[pieces] & inner, pieces, -1), points, shape)
    # What lies on no surface is an object of its own, such as a pole or a bush, if large enough.
    pairs = _pairs(shape.links)
    objects = _components(pairs[(labels[pairs] < 0).all(axis=1)], len(points))
    large = (labels < 0) & (np.bincount(objects) >= min_size)[objects]
    labels[large] = len(sizes) + objects[large]
    if (left := labels < 0).any() and not left.all():
        labels[left] = labels[~left][nearest(points[~left], points[left])]
    return labels


def _grown(labels: Array, points: Array, shape: surface.Surface) -> Array:
    """Give each point of label -1 to a neighbouring surface, if it continues a tangent plane."""
    from scipy.sparse import csr_array

    pairs, count = _pairs(shape.links), len(points)
    linked_from = csr_array((np.ones(len(pairs), bool), pairs.T[::-1]), (count, count))
    sources = np.arange(count)  # for each point, the one whose tangent plane it continues
    loose = np.flatnonzero(labels < 0)
    while len(loose):
        around = sources[shape.links[loose]]
        off_plane = ((points[loose, None] - points[around]) * shape.normals[around]).sum(axis=2)
        off_plane = np.where(labels[around] >= 0, np.abs(off_plane), np.inf)
        fits = off_plane.min(axis=1)
        close = fits <= np.maximum(NOISES * shape.noise, LEAST_STEP * shape.radii[loose])
        if not close.any():
            break
        # The worse fits wait, since a surface that suits them may be about to reach them.
        now = np.flatnonzero(close & (fits <= np.median(fits[close])))
        sources[loose[now]] = around[now, off_plane[now].argmin(axis=1)]
        labels[loose[now]] = labels[sources[loose[now]]]
        loose = np.union1d(loose[close], linked_from[loose[now]].indices)
        loose = loose[labels[loose] < 0]
    return labels


def _pairs(links: Array) -> Array:
    return np.column_stack([links[:, 0].repeat(links.shape[1] - 1), links[:, 1:].ravel()])


def _components(pairs: Array, count: int) -> Array:
    numbers = np.empty(count, np.int32)
    disjoint_sets.components(np.ascontiguousarray(pairs), numbers)
    return numbers
