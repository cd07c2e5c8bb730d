"""Bandwidths from the data: one by stability, and a factor for each sample by local density."""

import math
from typing import NamedTuple

import numpy as np

from ..filtering.settings import rounded
from ..runtime import threads
from ..runtime.arrays import Array
from .basins import Climber, find_basins, tessellate
from .index import SampleIndex
from .joining import joined
from .samples import normalised
from .stability import stable_run

SAMPLE_SIZE = 2000  # points; more would cost time and hardly move the choice
RATIO = 2 ** (1 / 6)  # from one bandwidth of the series to the next
SHORTEST_RUN = 5  # bandwidths, a factor of 1.6: chance gives one blob shorter runs; on a line, 2
SHORTEST_JOINED_RUN = 3
CHANCE = 72  # over a cluster's points times its columns, the shortest run for small clusters
LONGEST_SERIES = 240
SMALL = 0.01  # a cluster with a smaller share of the weight is a stray, and is not counted


class Choice(NamedTuple):
    bandwidth: float
    stable: bool
    join: bool = False  # whether it is meant for joined basins
    clusters: int = 1
    held: float = 1.0  # the share of the weight in those


class _Trial(NamedTuple):
    bandwidth: float
    clusters: int  # strays aside
    modes: int
    held: float  # the share of the weight in the clusters


def choose(
    points: Array,
    weights: Array,
    profiles: Array,
    factors: Array,
    span: tuple[float, float] | None = None,
    join: bool = False,
) -> Choice:
    """The centre of the widest run of bandwidths, within `span`, that find the same clusters.

    Sample i's bandwidth is `factors[i]` times it. Where no run is stable, the choice is one that
    makes a single cluster. With `join`, the clusters are joined basins.
    """
    rows, masses, copies = _subsample(points, weights)
    points = points[rows]
    if len(points) == 1:
        return Choice(math.sqrt(span[0] * span[1]) if span else 1.0, False)
    profiles, factors = (a[rows] if len(a) > 1 else a for a in (profiles, factors))
    metrics, columns = factors[:, None, None] ** -2.0, [np.arange(points.shape[1])]
    fewest = np.clip(copies.sum() // 12, 2, 5)  # points that make a cluster

    def trial(bandwidth: float) -> _Trial:
        units = np.full(points.shape[1], bandwidth)
        index = SampleIndex(normalised(points, units, metrics, masses, profiles, columns)[0])
        climb, (seeds, cells) = Climber(index, 3e-3), tessellate(index)
        starts = index.samples.points[seeds]
        basins = find_basins(climb, climb(starts))
        labels = (joined(climb, basins, starts) if join else basins).labels[cells]
        shares = np.bincount(labels, masses) / masses.sum()
        counted = (shares >= SMALL) & (np.bincount(labels, copies) >= fewest)
        return _Trial(
            bandwidth, int(counted.sum()), len(basins.modes.points), float(shares[counted].sum())
        )

    lowest, top = span or (0.0, 2 * _radius(points, copies))
    trials: list[_Trial] = []
    apart = 0  # trials in which every point is its own mode
    while len(trials) < LONGEST_SERIES and (bandwidth := top / RATIO ** len(trials)) >= lowest:
        trials.append(last := trial(bandwidth))
        apart += last.modes == len(points)
        scattered = join and last.modes > len(points) / 4
        if last.held < 0.5 or last.clusters > 40 or apart > 12 or scattered:
            break
    if join:
        return _decide_joined(trials)
    return _decide(trials, int(copies.sum()), *points.shape)


def _decide(trials: list[_Trial], count: int, distinct: int, dims: int) -> Choice:
    widths, clusters, modes, held = np.array(trials).T
    # Every point its own cluster is trivial, unless each is a pile of copies. Many strays may be
    # a background in a large set, but in a small one the clusters are then strays that met.
    alone = (modes == distinct) & (clusters < modes)
    trivial = (clusters < 2) | alone | (held < (0.5 if count >= 400 else 0.85))
    while run := stable_run(widths, clusters, trivial):
        inside = slice(run.start, run.stop)
        # The fewer numbers describe a cluster, the longer the runs that chance makes.
        chance = min(CHANCE * clusters[run.start] / (count * dims), 12)
        if run.stop - run.start >= max(SHORTEST_RUN + 2 * (dims == 1), chance):
            # Strays come and go at the run's narrow end: prefer the part where they hold still.
            calm = stable_run(widths[inside], modes[inside], trivial[inside])
            settled = modes[(run.start + run.stop) // 2] == clusters[run.start]
            centre = (run if settled or calm is None else calm).centre
            found = int(clusters[run.start]), float(np.median(held[inside]))
            return Choice(rounded(centre), True, False, *found)
        trivial[inside] = True
    whole = int(np.logical_and.accumulate(clusters == 1).sum())
    return Choice(rounded(math.sqrt(widths[0]) * math.sqrt(widths[max(whole - 1, 0)])), False)


def _decide_joined(trials: list[_Trial]) -> Choice:
    """Clear dips need no long run to prove them, so the run with the most clusters is taken."""
    widths, clusters, _, _ = np.array(trials).T
    for count in np.unique(clusters[clusters > 1])[::-1]:
        run = stable_run(widths, clusters, clusters != count)
        if run and run.stop - run.start >= SHORTEST_JOINED_RUN:
            return Choice(rounded(run.centre), True, True, int(count))
    return Choice(rounded(widths[0]), False, True)


def local_factors(points: Array, weights: Array) -> Array:
    """For each point, the local spacing of the samples relative to its geometric mean.

    That is the density to the power -1 / dimension, estimated from the nearest neighbours, so
    every window holds about the same weight.
    """
    from scipy.spatial import KDTree

    rows, masses, _ = _subsample(points, weights)
    if len(rows) == 1:
        return np.ones(len(points))
    origin, unit = points[rows[0]], np.ptp(points[rows])
    tree, neighbours = KDTree((points[rows] - origin) / unit), max(math.isqrt(len(rows)), 2)

    def log_spacing(part: Array) -> Array:
        distances, which = tree.query((part - origin) / unit, neighbours)
        logs = np.log(distances[:, -1].clip(1e-100))
        return np.asarray(logs - np.log(masses[which].sum(axis=1)) / points.shape[1])

    parts = np.array_split(points, -(-len(points) // 8192))
    logs = np.concatenate(threads.each(log_spacing, parts))
    return np.asarray(np.exp(logs - logs[rows].mean()).clip(1e-4, 1e4))


def _subsample(points: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The rows of distinct points that stand for all, their weights, and their copies."""
    weights = np.broadcast_to(weights, len(points))
    rows = np.flatnonzero(weights)
    masses = weights[rows]
    if len(rows) > SAMPLE_SIZE:
        # Evenly along the shuffled weights, which repeats only points that are heavy.
        rows = np.random.default_rng(0).permutation(rows)
        total = weights[rows].cumsum()
        rows = rows[
            np.searchsorted(total, (np.arange(SAMPLE_SIZE) + 0.5) * total[-1] / SAMPLE_SIZE)
        ]
        masses = np.ones(SAMPLE_SIZE)
    _, first, which = np.unique(points[rows], axis=0, return_index=True, return_inverse=True)
    return rows[first], np.bincount(which.ravel(), masses), np.bincount(which.ravel())


def _radius(points: Array, copies: Array) -> float:
    """How far the points lie from their middle, strays aside."""
    apart = points - np.median(np.repeat(points, copies, axis=0), axis=0)
    unit = np.abs(apart).max()
    distances = np.linalg.norm(apart / unit, axis=1).repeat(copies)
    return float(unit * (np.quantile(distances, 1 - SMALL, method="higher") or distances.max()))
