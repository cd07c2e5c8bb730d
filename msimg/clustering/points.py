"""Clustering points in any dimension."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import OptionError
from ..options import SEEDS, ClusterOptions, check_choice, check_count, check_positive
from ..runtime import threads
from ..runtime.arrays import Array
from .bandwidths import choose, local_factors
from .basins import Climber, Density, find_basins, tessellate
from .index import SampleIndex
from .multivariate import Multivariate
from .result import Clustering, traced
from .samples import as_bandwidths, as_groups, as_points, as_profiles, as_weights, normalised

MOST_STARTS = 10_000  # a larger set is tessellated


def cluster(
    points: Any,
    *,
    bandwidth: Any = None,
    kernel: str | Sequence[str] | Callable[[Array], Any] = ClusterOptions.kernel,
    gradient: Callable[[Array], Any] | None = None,
    weights: Any = None,
    groups: Sequence[Sequence[int]] | None = None,
    adaptive: bool = False,
    seeds: str = ClusterOptions.seeds,
    paths: bool = False,
    max_iter: int = ClusterOptions.max_iter,
    tol: float = ClusterOptions.tol,
    jobs: int | None = None,
) -> Clustering:
    """Find the modes of the points' density, and label each point by the mode that it climbs to.

    Parameters
    ----------
    points : array of (points, columns), or of (points,) in one dimension
    bandwidth : float or array, optional
        The window's radius in the data's units; for "gaussian", its standard deviation. Raising
        it gives fewer clusters. It is one number; one for each of `groups`; one for each point;
        or a positive definite matrix, (columns, columns) or (points, columns, columns), in
        squared units like a covariance. By default it is chosen by stability.
    kernel : {"flat", "biweight", "gaussian"}, one of those for each point, or a function
        A function is a multivariate kernel K(t). It takes the squared distances to all the
        points, in bandwidths, and returns the density. It must be smooth, convex and
        decreasing in each, and it needs `gradient` and `bandwidth`.
    gradient : function, optional
        Takes the same t, and returns dK/dt for each point.
    weights : array of (points,), optional
        How much each point counts. None may be negative.
    groups : lists of column numbers, optional
        Columns that share a unit, such as `[[0, 1], [2, 3, 4]]` for position and colour. The
        kernel is then the product of one for each group.
    adaptive : bool
        Narrow the bandwidth where points are dense, and widen it where they are sparse.
    seeds : {"auto", "all", "cells"}
        Start a path at every point, or at one point in each cell of a tessellation, whose label
        the cell takes. "auto" uses cells for more than 10,000 points.
    paths : bool
        Keep each path, with the density along it.
    max_iter, tol
        A path ends after `max_iter` steps, or when its next would be under `tol` bandwidths.
    jobs : int, optional
        The most threads to use. The default is all cores.
    """
    check_choice("seeds", seeds, SEEDS)
    check_count("max_iter", max_iter)
    check_positive("tol", tol)
    if callable(kernel) != callable(gradient):
        raise OptionError("a kernel function and its gradient must be given together")
    if callable(kernel) and (bandwidth is None or weights is not None or groups is not None):
        raise OptionError("a kernel function needs a bandwidth, and takes no weights or groups")
    data = as_points(points)
    masses, columns = as_weights(weights, len(data)), as_groups(groups, data.shape[1])
    profiles = as_profiles("flat" if callable(kernel) else kernel, len(data))
    with threads.budget(jobs):
        stable = None
        if bandwidth is None:
            bandwidth, stable = _stable_bandwidths(data, masses, profiles, columns, adaptive)
            bandwidth = float(bandwidth[0]) if groups is None else bandwidth
        units, metrics = as_bandwidths(bandwidth, data.shape, columns, groups is not None)
        factors = None
        if adaptive:
            if len(metrics) > 1:
                raise OptionError("adaptive derives each point's bandwidth: give one for all")
            scaled = data[:, np.concatenate(columns)] / units if len(set(units)) > 1 else data
            factors = local_factors(scaled, masses)
            metrics = metrics / factors[:, None, None] ** 2
        samples, normalisation = normalised(data, units, metrics, masses, profiles, columns)
        index = SampleIndex(samples)
        density: Density = index
        if callable(kernel) and gradient:
            density, normalisation = (
                Multivariate(samples, kernel, gradient),
                replace(normalisation, log_gain=0.0),
            )
        starts = cells = np.arange(len(data))
        if seeds == "cells" or (seeds == "auto" and len(data) > MOST_STARTS):
            starts, cells = tessellate(index)
        climb = Climber(density, tol, max_iter)
        ends = climb(samples.points[starts])
        basins = find_basins(climb, ends)
        return Clustering(
            labels=basins.labels[cells],
            modes=normalisation.back(basins.modes.points),
            densities=normalisation.densities(basins.modes.densities),
            bandwidth=bandwidth,
            factors=factors,
            stable=stable and len(basins.modes.points) > 1,
            starts=starts,
            steps=ends.steps,
            converged=int(ends.arrived.sum()),
            unconverged=int((~ends.arrived).sum()),
            paths=traced(climb, normalisation, samples.points[starts]) if paths else None,
            _normalisation=normalisation,
            _climb=climb,
            _basins=basins,
        )


def _stable_bandwidths(
    points: Array, weights: Array, profiles: Array, groups: list[Array], adaptive: bool
) -> tuple[Any, bool]:
    """Each group's bandwidth, from clustering it alone, and whether any is stable."""
    choices = []
    for group in groups:
        part = points[:, group] if len(groups) > 1 else points
        factors = local_factors(part, weights) if adaptive else np.ones(1)
        choices.append(choose(part, weights, profiles, factors))
    return np.array([c.bandwidth for c in choices]), any(c.stable for c in choices)
