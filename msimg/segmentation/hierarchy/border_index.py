"""Three ways to a border: by its cost, by its pair of regions, and from either region."""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Array
from ...runtime.jit import inlined
from ...runtime.jit.lanes import f32, unsigned
from .border_sums import pair_key, scatter

NONE = -1
COST_STEPS = 1 << 20  # costs are ranked as whole multiples of one over this
UNSCORED = 0x7FFF_FFFF  # the highest rank
NUMBER_BITS = 0xFFFF_FFFF


class BorderIndex(NamedTuple):
    """A border has an end at each of its regions, numbered 2 * border + side."""

    heap: Array  # borders, cheapest first, each as its cost's rank << 32 | its number
    place: Array  # each border's place in the heap, or NONE when it is gone
    buckets: Array  # the first border of each of a hash table's chains
    next_in_bucket: Array
    first_end: Array  # of each region's list
    next_end: Array


def empty_index(regions: int, borders: int) -> BorderIndex:
    return BorderIndex(
        heap=np.arange(borders) | UNSCORED << 32,
        place=np.arange(borders, dtype=np.int32),
        buckets=np.full(1 << borders.bit_length(), NONE, np.int32),
        next_in_bucket=np.full(borders, NONE, np.int32),
        first_end=np.full(regions, NONE, np.int32),
        next_end=np.full(2 * borders, NONE, np.int32),
    )


@inlined
def cheapest(index: BorderIndex) -> tuple[int, float]:
    """A border and its cost."""
    return unsigned(index.heap[0] & NUMBER_BITS), float(index.heap[0] >> 32) / COST_STEPS


@inlined
def set_cost(index: BorderIndex, border: int, cost: float, count: int) -> None:
    """`count` is the number of borders in the heap."""
    _settle(index, index.place[border], int(cost * f32(COST_STEPS)) << 32 | border, count)


@inlined
def remove(index: BorderIndex, border: int, count: int) -> None:
    """Take a border out of the heap, which leaves `count`. Regions' lists keep it until pruned."""
    if index.place[border] < count:
        _settle(index, index.place[border], index.heap[count], count)
    index.place[border] = NONE


@inlined
def _settle(index: BorderIndex, place: int, entry: int, count: int) -> None:
    """Put an entry in the heap, starting from a vacant place."""
    heap, place = index.heap, unsigned(place)
    while place and entry < heap[(place - 1) >> 1]:
        above = (place - 1) >> 1
        _put(index, place, heap[above])
        place = above
    while 2 * place + 1 < count:
        below = unsigned(2 * place + 1)
        below += heap[unsigned(min(below + 1, count - 1))] < heap[below]
        if entry <= heap[below]:
            break
        _put(index, place, heap[below])
        place = below
    _put(index, place, entry)


@inlined
def _put(index: BorderIndex, place: int, entry: int) -> None:
    index.heap[place] = entry
    index.place[entry & NUMBER_BITS] = place


@inlined
def _bucket(index: BorderIndex, a: int, b: int) -> int:
    return scatter(pair_key(a, b), len(index.buckets))


@inlined
def add_pair(index: BorderIndex, pairs: Array, border: int) -> None:
    bucket = _bucket(index, pairs[border, 0], pairs[border, 1])
    index.next_in_bucket[border] = index.buckets[bucket]
    index.buckets[bucket] = border


@inlined
def remove_pair(index: BorderIndex, pairs: Array, border: int) -> None:
    bucket = _bucket(index, pairs[border, 0], pairs[border, 1])
    before = index.buckets[bucket]
    if before == border:
        index.buckets[bucket] = index.next_in_bucket[border]
        return
    while index.next_in_bucket[before] != border:
        before = index.next_in_bucket[before]
    index.next_in_bucket[before] = index.next_in_bucket[border]


@inlined
def border_between(index: BorderIndex, pairs: Array, a: int, b: int) -> int:
    border: int = index.buckets[_bucket(index, a, b)]
    while border != NONE and pair_key(pairs[border, 0], pairs[border, 1]) != pair_key(a, b):
        border = index.next_in_bucket[border]
    return border


@inlined
def add_end(index: BorderIndex, region: int, end: int) -> None:
    index.next_end[end] = index.first_end[region]
    index.first_end[region] = end


@inlined
def list_borders(index: BorderIndex, region: int, borders: Array) -> int:
    """List a region's borders, and prune those that are gone."""
    end, count = index.first_end[region], 0
    index.first_end[region] = NONE
    while end != NONE:
        following = index.next_end[end]
        if index.place[end >> 1] != NONE:
            add_end(index, region, end)
            borders[count] = end >> 1
            count += 1
        end = following
    return count
