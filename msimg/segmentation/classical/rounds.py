"""One simultaneous round of merging in a table of regions.

Regions are known by their first pixel: two rows with the same one are parts of one region that
meet in another tile.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Array
from ...runtime.disjoint_sets import number_sets, unite
from ...runtime.jit import compiled, inlined
from ...runtime.jit.lanes import f32, unsigned
from .labelling import FIRST, FIXED_POINT, SIZE, SUMS

NOBODY = np.iinfo(np.int64).max


class Smallness(NamedTuple):
    """Which regions are absorbed into their most similar neighbours."""

    size: int  # all with fewer pixels,
    faint_size: int = 0  # and those with fewer than this
    contrast: float = 0.0  # whose means are this close to that neighbour's


@compiled
def mean_values(table: Array, means: Array, channels: int) -> None:
    for region in range(len(table)):
        share = 1 / (FIXED_POINT * max(table[region, SIZE], 1))
        for c in range(channels):
            means[region, c] = table[region, SUMS + c] * share


@inlined
def _distance(means: Array, a: int, b: int, channels: int) -> float:
    total: float = f32(0)
    for c in range(channels):
        total += (means[a, c] - means[b, c]) * (means[a, c] - means[b, c])
    return total


@compiled
def choose_hosts(
    table: Array, means: Array, edges: Array, small: Smallness, hosts: Array, channels: int
) -> None:
    """For each small region, its most similar neighbour, as (rank of the distance, first pixel)."""
    for region in range(len(hosts)):
        hosts[region, 0] = hosts[region, 1] = NOBODY
    for i in range(len(edges)):
        a, b = unsigned(edges[i, 0]), unsigned(edges[i, 1])
        distance = _distance(means, a, b, channels)
        rank, limit = np.float32(distance).view(np.int32), small.size
        if distance < small.contrast * small.contrast:
            limit = max(small.size, small.faint_size)
        for guest, host in (a, b), (b, a):
            name, best, chosen = table[host, FIRST], hosts[guest, 0], hosts[guest, 1]
            better = (rank < best) | ((rank == best) & (name < chosen))
            better &= (table[guest, SIZE] < limit) & (name != table[guest, FIRST])
            hosts[guest, 0], hosts[guest, 1] = rank if better else best, name if better else chosen


@compiled
def absorb(table: Array, edges: Array, hosts: Array, numbers: Array) -> int:
    """Number the regions that result when each joins its host. Returns their count."""
    for region in range(len(numbers)):
        numbers[region] = region
    for i in range(len(edges)):
        a, b = unsigned(edges[i, 0]), unsigned(edges[i, 1])
        if (hosts[a, 1] == table[b, FIRST]) | (hosts[b, 1] == table[a, FIRST]):
            unite(numbers, a, b)
    return number_sets(numbers, len(numbers))


@compiled
def join(means: Array, edges: Array, range_tolerance: float, numbers: Array, channels: int) -> int:
    """Number the regions that result when neighbours with like means join. Returns their count."""
    for region in range(len(numbers)):
        numbers[region] = region
    for i in range(len(edges)):
        a, b = unsigned(edges[i, 0]), unsigned(edges[i, 1])
        if _distance(means, a, b, channels) < range_tolerance * range_tolerance:
            unite(numbers, a, b)
    return number_sets(numbers, len(numbers))


@compiled
def contract(table: Array, edges: Array, numbers: Array, merged: Array, kept: Array) -> int:
    """Add rows up by their numbers, and renumber the edges. Returns how many edges remain."""
    seen = -1
    for region in range(len(table)):
        number = unsigned(numbers[region])
        if number > seen:  # the lowest row, which has the first pixel
            seen = number
            merged[number, FIRST] = table[region, FIRST]
        for column in range(SIZE, table.shape[1]):
            merged[number, column] += table[region, column]
    count = last_a = last_b = 0
    for i in range(len(edges)):
        a, b = numbers[unsigned(edges[i, 0])], numbers[unsigned(edges[i, 1])]
        a, b = min(a, b), max(a, b)
        kept[unsigned(count), 0], kept[unsigned(count), 1] = a, b
        count += (a != b) & ((a != last_a) | (b != last_b))
        last_a, last_b = (a, b) if a != b else (last_a, last_b)
    return count
