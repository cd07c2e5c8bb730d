"""Greedy merging of adjacent regions into a tree, and questions about that tree."""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Array
from ...runtime.jit import compiled, inlined
from ...runtime.jit.lanes import f32, unsigned
from . import border_index
from .border_index import NONE, BorderIndex
from .border_sums import DIRECTED, LENGTH
from .evidence import PERIMETER, SIZE, Evidence
from .levels import BARRED
from .starts import Cost


class Merges(NamedTuple):
    """The larger of a pair becomes the other's parent, at least as high as their own merges."""

    parent: Array
    height: Array
    children: Array  # in the order of their merges


class Scoring(NamedTuple):
    """Which borders are scored, and when."""

    # All of a region's borders are scored again only when it has grown by this factor. Doing so
    # at every merge would be quadratic where one background touches everything.
    growth: float
    scored_size: Array  # each region's size when that was last done
    stale: Array  # the borders that wait to be scored
    max_size: float


def no_merges(regions: int) -> Merges:
    parent, height = np.arange(regions, dtype=np.int32), np.full(regions, -np.inf, np.float32)
    return Merges(parent, height, np.empty(regions, np.int32))


def first_scoring(evidence: Evidence, growth: float, max_size: float) -> Scoring:
    stale = np.arange(len(evidence.pairs), dtype=np.int32)
    return Scoring(growth, np.zeros(len(evidence.regions), np.float32), stale, np.float64(max_size))


@compiled
def agglomerate(
    evidence: Evidence,
    cost: Cost,
    index: BorderIndex,
    scoring: Scoring,
    merges: Merges,
) -> int:
    """Merge the cheapest pair until none is left, overwriting the evidence. Returns how often."""
    regions, pairs, borders, _ = evidence
    for border in range(len(pairs)):
        border_index.add_pair(index, pairs, border)
        for side in range(2):
            border_index.add_end(index, pairs[border, side], 2 * border + side)
    remaining = stale = len(pairs)
    merged = 0
    while remaining:
        for i in range(stale):
            border = unsigned(scoring.stale[i])
            a, b = unsigned(pairs[border, 0]), unsigned(pairs[border, 1])
            height = cost.function(regions, a, b, borders[border], cost.model)
            border_index.set_cost(index, border, height, remaining)

        border, height = border_index.cheapest(index)
        parent, child = unsigned(pairs[border, 0]), unsigned(pairs[border, 1])
        if height < BARRED and regions[parent, SIZE] + regions[child, SIZE] > scoring.max_size:
            border_index.set_cost(index, border, f32(BARRED), remaining)
            stale = 0
            continue
        if regions[parent, SIZE] < regions[child, SIZE]:
            parent, child = child, parent
        height = max(height, merges.height[parent], merges.height[child])
        merges.height[parent] = merges.height[child] = height
        merges.parent[child] = parent
        merges.children[merged] = child
        merged += 1

        if not scoring.scored_size[parent]:
            scoring.scored_size[parent] = regions[parent, SIZE]
        for column in range(regions.shape[1]):
            regions[parent, column] += regions[child, column]
        regions[parent, PERIMETER] -= f32(2) * borders[border, LENGTH]
        remaining, stale = _hand_over(evidence, index, parent, child, scoring.stale, remaining)
        if regions[parent, SIZE] > scoring.growth * scoring.scored_size[parent]:
            scoring.scored_size[parent] = regions[parent, SIZE]
            stale = border_index.list_borders(index, parent, scoring.stale)
    return merged


@inlined
def _hand_over(
    evidence: Evidence, index: BorderIndex, parent: int, child: int, stale: Array, remaining: int
) -> tuple[int, int]:
    """Give the child's borders to the parent. One that the parent has already is added to that.

    Lists the borders that have changed in `stale`. Returns how many borders remain, and how many
    it has listed.
    """
    _, pairs, borders, directed = evidence
    end, changed = index.first_end[child], 0
    while end != NONE:
        border, side, following = unsigned(end >> 1), end & 1, index.next_end[end]
        if index.place[border] != NONE:
            neighbour = pairs[border, 1 - side]
            border_index.remove_pair(index, pairs, border)
            twin = border_index.border_between(index, pairs, parent, neighbour)
            if neighbour == parent or twin != NONE:
                remaining -= 1
                border_index.remove(index, border, remaining)
            if twin != NONE:
                same_way = pairs[twin, side] == parent
                _add_border(borders[twin], borders[border], 0 if same_way else directed)
                stale[changed] = twin
            elif neighbour != parent:
                pairs[border, side] = parent
                border_index.add_pair(index, pairs, border)
                border_index.add_end(index, parent, end)
                stale[changed] = border
            changed += neighbour != parent
        end = following
    return remaining, changed


@inlined
def _add_border(total: Array, part: Array, reversed_columns: int) -> None:
    for column in range(len(total)):
        turned = DIRECTED <= column < DIRECTED + reversed_columns
        total[column] += -part[column] if turned else part[column]


@compiled
def separations(pairs: Array, parent: Array, when: Array, out: Array) -> None:
    """For each pair of regions, the child whose merge joins them, or 0 if they are the same.

    `when` numbers the children's merges, and is highest for roots. A parent is at least twice
    its child's size, so the climb is short.
    """
    for i in range(len(pairs)):
        a, b, child = pairs[i, 0], pairs[i, 1], 0
        while a != b:
            if when[a] > when[b]:
                a, b = b, a
            child, a = a, parent[a]
        out[i] = child
