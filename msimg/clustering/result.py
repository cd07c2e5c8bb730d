"""What clustering returns."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..runtime import threads
from ..runtime.arrays import Array
from .basins import Basins, Climber, nearest
from .samples import Normalisation, as_points


class Path(NamedTuple):
    points: Array  # (step, column), from the start to the end
    densities: Array


@dataclass(frozen=True, eq=False)
class Clustering:
    """The modes of a density, densest first, and the basin in which each point lies.

    Attributes
    ----------
    labels : array of (points,)
        Each point's row in `modes`, so from 0.
    modes : array of (clusters, columns)
    densities : array of (clusters,)
        The probability density at each mode, or the value of a multivariate kernel.
    bandwidth : float or array
        As given or chosen. With `adaptive`, each point's is this times its entry in `factors`.
    factors : array of (points,) or None
    joined : bool
        Whether basins were joined. A cluster's mode is then the densest of its modes.
    stable : bool or None
        Whether the chosen bandwidth lies in a stable run (with groups, whether any does); None
        if it was given.
    starts, steps : arrays of (paths,)
        The point at which each path began, and how many steps it took.
    converged, unconverged : int
        How many paths arrived, and how many `max_iter` cut short.
    paths : list of Path, or None
        If asked for, each path's `points` and the `densities` at them.
    """

    labels: Array
    modes: Array
    densities: Array
    bandwidth: Any
    factors: Array | None
    joined: bool
    stable: bool | None
    starts: Array = field(repr=False)
    steps: Array = field(repr=False)
    converged: int
    unconverged: int
    paths: list[Path] | None = field(repr=False)
    _normalisation: Normalisation = field(repr=False)
    _climb: Climber = field(repr=False)
    _predictor: Climber = field(repr=False)
    _basins: Basins = field(repr=False)

    @property
    def count(self) -> int:
        return len(self.modes)

    @property
    def sizes(self) -> Array:
        """The number of points in each cluster."""
        return np.bincount(np.ma.compressed(self.labels), minlength=self.count)

    def predict(self, points: Any, *, jobs: int | None = None) -> Array:
        """Label new points by climbing from each. One outside every window joins the nearest."""
        with threads.budget(jobs):
            ends = self._predictor(self._starts(points))
        labels: Array = self._basins.stop_labels[nearest(self._basins.stops, ends.points)]
        return labels

    def density(self, points: Any, *, jobs: int | None = None) -> Array:
        """The density at any points."""
        with threads.budget(jobs):
            ends = self._climb.density.climb(self._starts(points), self._climb.tol, 0)
        return self._normalisation.densities(ends.densities)

    def trace(self, points: Any, *, jobs: int | None = None) -> list[Path]:
        """The paths from any points."""
        with threads.budget(jobs):
            return traced(self._climb, self._normalisation, self._starts(points))

    def _starts(self, values: Any) -> Array:
        points, dims = as_points(values), self.modes.shape[1]
        if np.shape(values) == (dims,):
            points = points.reshape(1, dims)
        if points.shape[1] != dims:
            raise InputError(f"the points must have {dims} columns, not {points.shape[1]}")
        return self._normalisation.into(points)


def traced(climb: Climber, normalisation: Normalisation, starts: Array) -> list[Path]:
    return [
        Path(normalisation.back(points), normalisation.densities(sums))
        for points, sums in climb.trace(starts)
    ]


def in_units(result: Clustering, units: Array) -> Clustering:
    """For points that were divided by these, and clustered at a bandwidth of 1."""
    old, log_volume = result._normalisation, np.log(units).sum()
    return replace(
        result,
        modes=result.modes * units,
        densities=result.densities * np.exp(min(-log_volume, 700.0)),
        bandwidth=units,
        _normalisation=replace(
            old,
            origin=old.origin * units[old.columns],
            units=old.units * units[old.columns],
            log_gain=old.log_gain - log_volume,
        ),
    )
