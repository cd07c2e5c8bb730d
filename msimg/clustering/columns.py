"""A table's columns, with no bandwidth given: which measure nothing, and the others' scales."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ..runtime.arrays import Array

KEY_WORDS = {"id", "uid", "uuid", "guid", "key"}  # at either end of a name
TIME_WORDS = {"timestamp", "datetime", "date", "epoch", "unixtime", "ts"}
# Columns whose names differ only in one of these share a unit.
_FAMILIES = {
    **dict.fromkeys(["x", "y", "z", "easting", "northing"], "position"),
    **dict.fromkeys(["lat", "latitude", "lon", "lng", "long", "longitude"], "degrees"),
    **dict.fromkeys(["red", "green", "blue"], "colour"),
}
_EMBEDDING = re.compile(r"(pc|pca|umap|tsne|t sne|dim|component|embedding|emb) \d+")
UNIX_TIMES = 6e8, 4.2e9  # seconds, from 1989 to 2103
# All chosen.
FEWEST_ROWS = 12  # in which a key can be told by its values
FEWEST_EVEN, PER_BIN, MOST_BINS = 100, 12, 30
DISTINCT = 0.9  # a key's share of distinct values
SAMPLE_SIZE, NEIGHBOURS, ROUNDS = 600, 0.1, 6  # rows; their share that is near a row
LEAST_SCALE = 0.15  # of a column's whole spread


def measures_nothing(name: str, values: Array) -> bool:
    """Whether a column holds keys or timestamps."""
    words = _words(name) or [""]
    if KEY_WORDS & {words[0], words[-1]} or TIME_WORDS & set(words):
        return True
    if len(values) < FEWEST_ROWS or _FAMILIES.keys() & words:
        return False
    steps, ordered = np.diff(values), np.sort(values)
    unit = 1000.0 ** min(max(round(math.log(max(ordered[0], 1) / 1.5e9, 1000)), 0), 3)
    dated = UNIX_TIMES[0] * unit < ordered[0] and ordered[-1] < UNIX_TIMES[1] * unit
    in_order = (steps >= 0).all() or (steps <= 0).all()
    if dated and (in_order or ordered[-1] < 1.25 * ordered[0]):
        return True
    if np.count_nonzero(np.diff(ordered)) < DISTINCT * len(steps):
        return False
    counting = np.mean(np.diff(ordered) == 1) > DISTINCT or np.ptp(steps) < 1e-6 * abs(steps[0])
    whole = (values == np.rint(values)).all()
    return bool(counting or ((in_order or whole) and _is_even(values)))


def _is_even(values: Array) -> bool:
    """Whether there are enough to tell that they fill their range evenly, by chi-squared."""
    if len(values) < FEWEST_EVEN:
        return False
    counts = np.histogram(values, min(len(values) // PER_BIN, MOST_BINS))[0]
    chi_squared, freedom = counts.var() * len(counts) / counts.mean(), len(counts) - 1
    return bool(chi_squared < freedom + 4 * math.sqrt(2 * freedom))


def scales(names: Sequence[str], points: Array) -> Array:
    """For each column, its spread within a group of like rows, whatever its unit.

    That is its spread among near rows, found again and again as it changes which rows are near.
    The whole spread would squeeze the very columns in which groups lie apart.
    """
    families = [_family(name) or str(number) for number, name in enumerate(names)]
    same = np.equal.outer(families, families)
    if same.all():
        return np.ones(len(names))
    rows = points[np.random.default_rng(0).permutation(len(points))[:SAMPLE_SIZE]]
    rows = rows.clip(*np.quantile(rows, [0.01, 0.99], axis=0, method="nearest"))  # strays aside
    rows, sizes = rows - rows[0], np.abs(rows - rows[0]).max(axis=0)
    sizes = (same * sizes).max(axis=1)
    sizes = np.where(sizes > 0, sizes, np.ptp(points, axis=0) + (np.ptp(points, axis=0) == 0))
    rows /= sizes  # so that squares are finite

    def shared(variances: Array) -> Array:
        return np.asarray(np.sqrt(same @ variances / same.sum(axis=1)))

    whole = shared(rows.var(axis=0))
    found = whole = np.where(whole > 0, whole, 1.0)
    count = max(int(NEIGHBOURS * len(rows)), min(5, len(rows) - 1), 1)
    for _ in range(ROUNDS):
        scaled = rows / found
        distances = np.square(scaled).sum(axis=1) - 2 * scaled @ scaled.T  # less a row's constant
        near = np.argsort(distances, axis=1, kind="stable")[:, 1 : count + 1]
        local = shared(np.square(rows[near] - rows[:, None]).sum(axis=(0, 1))) / whole
        found = whole * np.maximum(local / max(local.max(), 1e-300), LEAST_SCALE)
    return np.asarray(found * sizes)


def _words(name: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][a-z]*|\d+", name)]


def _family(name: str) -> str | None:
    words = _words(name)
    if embedding := _EMBEDDING.fullmatch(" ".join(words)):
        return embedding[1]
    if _FAMILIES.keys() & words:
        return " ".join(_FAMILIES.get(word, word) for word in words)
    return None
