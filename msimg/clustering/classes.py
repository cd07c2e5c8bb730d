"""Exactly so many classes of weighted points, with the least squared error that k-means finds."""

import numpy as np

from ..image.spaces import unrolled
from ..runtime import threads
from ..runtime.arrays import Array
from ..runtime.jit import compiled

# All chosen.
SAMPLE_SIZE, TRIES, CANDIDATES = 4000, 4, 4  # points; starts; for each next centre
SAMPLE_ROUNDS, ROUNDS = 30, 4
MOST_SETTLED = 100_000  # points; of more, a sample takes all rounds but the last
CHUNK = 1 << 22  # differences, for one thread at a time


def classify(points: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """Each point's class from 0, the heaviest first, and the classes' centres.

    There are fewer only if the points with any weight have fewer distinct places.
    """
    rng = np.random.default_rng(0)
    sample, masses = _sample(points, weights, count, rng)
    tries = [
        settled(sample, masses, _seeds(sample, masses, count, rng), SAMPLE_ROUNDS)
        for _ in range(TRIES)
    ]
    centres = min(tries, key=lambda centres: np.sum(assign(sample, centres)[1] * masses))
    centres = settled(points, weights, centres, ROUNDS)
    labels, errors = assign(points, centres)
    # A class may have been left empty, or the sample may have had too few places.
    while len(used := np.unique(labels[weights > 0])) < count and (errors * weights).any():
        centres = np.vstack([centres[used], points[np.argmax(errors * weights)]])
        labels, errors = assign(points, centres)
    return by_weight(labels, weights, centres)


def by_weight(labels: Array, weights: Array, centres: Array) -> tuple[Array, Array]:
    """Renumbered from the heaviest, without the classes that have no point."""
    used = np.unique(labels)
    order = used[np.argsort(-np.bincount(labels, weights)[used], kind="stable")]
    ranks = np.zeros(len(centres), np.int32)
    ranks[order] = np.arange(len(order))
    return ranks[labels], centres[order]


def settled(points: Array, weights: Array, centres: Array, rounds: int) -> Array:
    """After Lloyd's rounds. A centre that attracts no weight stays where it is."""
    if len(points) > MOST_SETTLED and rounds > 1:
        rows, copies = drawn_rows(weights, MOST_SETTLED)
        centres, rounds = settled(points[rows], copies, centres, rounds - 1), 1
    for _ in range(rounds):
        labels = assign(points, centres)[0]
        masses = np.bincount(labels, weights, len(centres))[:, None]
        sums = np.transpose(
            [np.bincount(labels, weights * axis, len(centres)) for axis in points.T]
        )
        before, centres = centres, np.divide(sums, masses, centres.copy(), where=masses > 0)
        if np.array_equal(before, centres):
            break
    return centres


def assign(points: Array, centres: Array) -> tuple[Array, Array]:
    """Each point's nearest centre, and its squared distance."""
    labels, errors = np.empty(len(points), np.int32), np.empty(len(points))
    points, centres = (np.ascontiguousarray(array, float) for array in (points, centres))
    step, dims = max(CHUNK // centres.size, 1), unrolled(points.shape[1])
    parts = [np.s_[first : first + step] for first in range(0, len(points), step)]
    threads.each(
        lambda rows: _assign(points[rows], centres, labels[rows], errors[rows], dims), parts
    )
    return labels, errors


@compiled
def _assign(points: Array, centres: Array, labels: Array, errors: Array, dims: int) -> None:
    for i in range(len(points)):
        best, least = 0, np.inf
        for k in range(len(centres)):
            error = 0.0
            for axis in range(dims):
                error += (points[i, axis] - centres[k, axis]) ** 2
            best = k if error < least else best
            least = min(error, least)
        labels[i], errors[i] = best, least


def drawn_rows(weights: Array, size: int) -> tuple[Array, Array]:
    """At most `size` rows that stand for all, and the weights that they then carry."""
    totals = weights.cumsum()
    marks = (np.arange(size) + np.random.default_rng(0).random(size)) * (totals[-1] / size)
    rows, copies = np.unique(
        np.searchsorted(totals, marks).clip(max=len(totals) - 1), return_counts=True
    )
    return rows, copies * (totals[-1] / size)


def _sample(
    points: Array, weights: Array, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    size = max(SAMPLE_SIZE, 10 * count)
    if len(points) <= size:
        return points, weights
    drawn = rng.choice(len(points), size, p=weights / weights.sum())
    rows, copies = np.unique(drawn, return_counts=True)
    return points[rows], copies.astype(float)


def _seeds(points: Array, weights: Array, count: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++: each next centre is the best of a few, drawn where the error is."""
    rows = [rng.choice(len(points), p=weights / weights.sum())]
    errors = assign(points, points[rows])[1]
    while len(rows) < count and (shares := errors * weights).any():
        drawn = rng.choice(len(points), CANDIDATES, p=shares / shares.sum())
        left = [np.minimum(errors, assign(points, points[[row]])[1]) for row in drawn]
        best = int(np.argmin([np.sum(option * weights) for option in left]))
        rows.append(drawn[best])
        errors = left[best]
    return points[rows].astype(float)
