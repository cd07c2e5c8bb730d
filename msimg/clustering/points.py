"""Clustering points in any dimension."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import OptionError
from ..options import SEEDS, ClusterOptions, check_choice
from ..runtime import threads
from ..runtime.arrays import Array
from .ascent import Ends
from .bandwidths import Choice, choose, local_factors
from .basins import Basins, Climber, Density, find_basins, tessellate
from .classes import classify
from .index import SampleIndex
from .joining import joined
from .multivariate import Multivariate
from .result import Clustering, traced
from .samples import as_bandwidths, as_groups, as_profiles, as_weights, normalised, unmasked

LEAST_HELD = 0.93  # of the weight; with more strays than that leaves, they join the clusters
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
    join: bool = False,
    classes: int | None = None,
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
        In a masked array, a row with a masked entry takes no part, and its label is masked.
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
    join : bool
        Join the basins that no clear dip in the density parts, so that a long group stays whole
        and strays join a group. With no bandwidth given, that is done if it finds more groups.
    classes : int, optional
        Give exactly this many clusters, by grouping the basins. If those are too few, the points
        are divided by k-means, and `modes` are the clusters' means.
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
    ClusterOptions(max_iter=max_iter, tol=tol, classes=classes)  # checks them
    if callable(kernel) != callable(gradient):
        raise OptionError("a kernel function and its gradient must be given together")
    if callable(kernel) and (
        bandwidth is None or weights is not None or groups is not None or join
    ):
        raise OptionError(
            "a kernel function needs a bandwidth, and takes no weights, groups or join"
        )
    data, hidden = unmasked(points)
    masses, columns = as_weights(weights, len(data)), as_groups(groups, data.shape[1])
    if hidden is not None and hidden.any():
        if callable(kernel):
            raise OptionError("a kernel function takes no masked points: leave them out")
        masses = as_weights(masses * ~hidden, len(data))
    profiles = as_profiles("flat" if callable(kernel) else kernel, len(data))
    with threads.budget(jobs):
        stable = None
        if bandwidth is None:
            parts = [data[:, group] for group in columns] if len(columns) > 1 else [data]
            choices = _choices(parts, masses, profiles, adaptive, join)
            bandwidth = np.array([choice.bandwidth for choice in choices])
            stable, join = any(choice.stable for choice in choices), join or choices[0].join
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
        if join:
            basins = joined(climb, basins, samples.points[starts])
        labels, predictor = basins.labels[cells], climb
        if classes:
            basins, labels, predictor = _classified(climb, basins, starts, cells, classes)
        if hidden is not None:
            labels = np.ma.array(np.where(hidden, -1, labels), mask=hidden)
        return Clustering(
            labels=labels,
            modes=normalisation.back(basins.modes.points),
            densities=normalisation.densities(basins.modes.densities),
            bandwidth=bandwidth,
            factors=factors,
            joined=join,
            stable=stable and len(basins.modes.points) > 1,
            starts=starts,
            steps=ends.steps,
            converged=int(ends.arrived.sum()),
            unconverged=int((~ends.arrived).sum()),
            paths=traced(climb, normalisation, samples.points[starts]) if paths else None,
            _normalisation=normalisation,
            _climb=climb,
            _predictor=predictor,
            _basins=basins,
        )


def _classified(
    climb: Climber, basins: Basins, starts: Array, cells: Array, count: int
) -> tuple[Basins, Array, Climber]:
    """Also each point's label, and what brings a new point to the stop that labels it."""
    samples = climb.density.samples
    weights = np.broadcast_to(samples.weights, len(samples.points))
    if len(basins.modes.points) > count:  # strays would claim classes of their own
        basins = joined(climb, basins, samples.points[starts])
    if len(basins.modes.points) < count:
        labels, centres = classify(samples.points, weights, count)
        standing = replace(climb, max_iter=0)
        return Basins(standing(centres), labels, centres, np.arange(len(centres))), labels, standing
    groups = classify(basins.modes.points, np.bincount(basins.labels[cells], weights), count)[0]
    densest = np.unique(groups, return_index=True)[1]
    groups = np.argsort(np.argsort(densest))[groups]
    modes = Ends(*(column[np.sort(densest)] for column in basins.modes))
    grouped = Basins(modes, groups[basins.labels], basins.stops, groups[basins.stop_labels])
    return grouped, grouped.labels[cells], climb


def _choices(
    parts: list[Array], weights: Array, profiles: Array, adaptive: bool, join: bool
) -> list[Choice]:
    """For each group of columns, from clustering it alone."""

    def choice(part: Array, join: bool) -> Choice:
        factors = local_factors(part, weights) if adaptive else np.ones(1)
        return choose(part, weights, profiles, factors, join=join)

    if join or adaptive or len(parts) > 1:
        return [choice(part, join) for part in parts]
    plain, joining = threads.each(choice, parts * 2, [False, True])
    littered = joining.clusters == plain.clusters > 1 and plain.held < LEAST_HELD
    return [joining if joining.clusters > plain.clusters or littered else plain]
