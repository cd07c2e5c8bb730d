"""From paths to modes: where paths start, which of their ends are modes, and which are one."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..options import ClusterOptions
from ..runtime.arrays import Array, Ints
from .ascent import Ends
from .index import SampleIndex
from .samples import Samples

SAME = 0.1  # ends this many bandwidths apart are one candidate
NUDGE = 0.2  # bandwidths
NUDGE_AXES = 3  # slanted, so that each has a part along whichever way a saddle falls
NUDGE_ROUNDS = 10  # along a ridge of modes, such as a ring, nudging might never end
DENSER = 1e-5  # a smaller relative gain may be rounding


class Density(Protocol):
    @property
    def samples(self) -> Samples: ...

    def climb(self, starts: Array, tol: float, max_iter: int) -> Ends: ...


@dataclass(frozen=True)
class Climber:
    density: Density
    tol: float = ClusterOptions.tol
    max_iter: int = ClusterOptions.max_iter

    def __call__(self, starts: Array) -> Ends:
        return self.density.climb(starts, self.tol, self.max_iter)

    def trace(self, starts: Array) -> list[tuple[Array, Array]]:
        """Each path's points, and the density at them."""
        ends = self.density.climb(starts, self.tol, 0)
        moving = np.arange(len(starts))
        record = [(moving, ends.points, ends.densities)]
        for _ in range(self.max_iter):
            if not len(moving := moving[~ends.arrived]):
                break
            ends = self.density.climb(ends.points[~ends.arrived], self.tol, 1)
            record.append((moving, ends.points, ends.densities))
        paths, points, densities = map(np.concatenate, zip(*record))
        order, cuts = np.argsort(paths, kind="stable"), np.bincount(paths).cumsum()[:-1]
        return list(zip(np.split(points[order], cuts), np.split(densities[order], cuts)))


class Basins(NamedTuple):
    modes: Ends  # densest first
    labels: Array  # each path's mode
    stops: Array  # the distinct places where paths stopped, before nudging and merging
    stop_labels: Array


def tessellate(index: SampleIndex) -> tuple[Array, Array]:
    """The samples that seed cells a fraction of a bandwidth wide, and each sample's cell."""
    # In many dimensions no two samples are close, so the cells must be wider to save anything.
    return index.cover(min(max(math.sqrt(max(index.samples.groups) / 16), 0.4), 1.0))


def find_basins(climb: Climber, ends: Ends) -> Basins:
    groups = climb.density.samples.groups
    stops, stop_of_path = merge(ends, SAME, groups)
    modes, labels = merge(_nudged(climb, stops), 1.0, groups)
    # A sample of no weight can lie outside every window. It joins the nearest mode.
    if (
        isinstance(climb.density, SampleIndex)
        and not modes.densities.all()
        and modes.densities.any()
    ):
        real = _rows(modes, modes.densities > 0)
        labels, modes = nearest(real.points, modes.points)[labels], real
    return Basins(modes, labels[stop_of_path], stops.points, labels)


def merge(ends: Ends, radius: float, groups: Ints) -> tuple[Ends, Array]:
    """Let the densest of the ends within `radius` bandwidths stand for all.

    Returns those that stand, densest first, and which of them stands for each end.
    """
    index = SampleIndex(Samples.plain(ends.points, ends.metrics, groups))
    kept, cells = index.cover(radius, -ends.densities)
    order = np.argsort(-ends.densities[kept], kind="stable")
    return _rows(ends, kept[order]), np.argsort(order)[cells]


def nearest(targets: Array, points: Array) -> Array:
    from scipy.spatial import KDTree

    return np.asarray(KDTree(targets).query(points)[1])


def _nudged(climb: Climber, stops: Ends) -> Ends:
    """Move each candidate to wherever a nudge leads that is denser, which clears saddles."""
    best = Ends(*(column.copy() for column in stops))
    dims = best.points.shape[1]
    axes = np.linalg.qr(np.cos(np.outer(np.arange(dims) + 1, np.arange(NUDGE_AXES) + 1.0) ** 2))[0]
    directions = NUDGE * np.concatenate([axes.T, -axes.T])
    active = np.arange(len(best.points))
    for _ in range(NUDGE_ROUNDS):
        before = _rows(best, active)
        roots = np.linalg.cholesky(before.metrics)
        starts = before.points[:, None] + _times(directions[None], np.linalg.inv(roots))
        tries = climb(starts.reshape(-1, dims))
        winners = tries.densities.reshape(len(active), -1).argmax(axis=1)
        after = _rows(tries, winners + len(directions) * np.arange(len(active)))
        denser = after.densities - before.densities > DENSER * np.abs(before.densities)
        for column, values in zip(best, after):
            column[active[denser]] = values[denser]
        moved = np.linalg.norm(_times((after.points - before.points)[:, None], roots), axis=(1, 2))
        if not len(active := active[denser & (moved > SAME)]):
            break
    return best


def _times(rows: Array, matrices: Array) -> Array:
    """Row vectors times matrices, where a 1 x 1 matrix stands for a multiple of the identity."""
    result: Array = rows * matrices if matrices.shape[1] == 1 else rows @ matrices
    return result


def _rows(ends: Ends, which: Array) -> Ends:
    return Ends(*(column[which] for column in ends))
