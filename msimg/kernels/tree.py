"""Greedy merging of adjacent regions into a tree, and questions about that tree."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..jit import helper, kernel
from .cost import Model, cost
from .evidence import LENGTH, NORMAL, PERIMETER, SIZE, pair_key, scatter
from .lanes import f32, unsigned

# All of a region's borders are scored again only when it has grown by this factor. Doing so at
# every merge would be quadratic where one background touches everything.
GROWTH = 1.1
NONE = -1


class Index(NamedTuple):
    """Three ways to a border: by its cost, by its pair of regions, and from either region."""

    heap: Array  # borders, cheapest first, each as its cost's rank << 32 | its number
    place: Array  # each border's place in the heap, or NONE when it is gone
    buckets: Array  # a hash table's first borders, and each border's next
    chain: Array
    first: Array  # each region's first end, and each end's next; an end is 2 * border + side
    after: Array


def empty_index(regions: int, borders: int) -> Index:
    lengths = borders, 1 << borders.bit_length(), borders, regions, 2 * borders
    return Index(np.empty(borders, np.int64), *(np.full(n, NONE, np.int32) for n in lengths))


@kernel
def agglomerate(
    regions: Array,
    pairs: Array,
    borders: Array,
    model: Model,
    index: Index,
    scored_at: Array,
    terms: Array,
    parent: Array,
    height: Array,
    order: Array,
    channels: int,
) -> int:
    """Merge the cheapest pair until none is left, overwriting the tables.

    The larger of a pair becomes the other's `parent`, at a `height` that is at least that of
    their own merges. `order` lists the children, and its length is returned. `height` starts at
    minus infinity, and `scored_at` at 0.
    """
    count = merges = 0
    for border in range(len(pairs)):
        _remember(index, pairs, border)
        for side in range(2):
            index.after[2 * border + side] = index.first[pairs[border, side]]
            index.first[pairs[border, side]] = 2 * border + side
    # Each pass scores the borders that a list of ends names; the first, all borders.
    keeper, end, last = 0, 0, NONE
    while True:
        while end != last and len(pairs):
            border = unsigned(end >> 1)
            if not merges:
                index.place[border], count = count, count + 1
            a, b = pairs[border, 0], pairs[border, 1]
            price = cost(regions, a, b, borders[border], model, terms, channels)
            _settle(index, index.place[border], _rank(price) << 32 | border, count)
            end = index.after[end] if merges else end + 2 if count < len(pairs) else NONE
        if not count:
            return merges

        border = unsigned(index.heap[0] & 0xFFFF_FFFF)
        keeper, child = unsigned(pairs[border, 0]), unsigned(pairs[border, 1])
        if regions[keeper, SIZE] < regions[child, SIZE]:
            keeper, child = child, keeper
        price = max(_price(index.heap[0] >> 32), height[keeper], height[child])
        parent[child], height[child], height[keeper], order[merges] = keeper, price, price, child
        merges += 1
        scored_at[keeper] = scored_at[keeper] or regions[keeper, SIZE]
        for column in range(regions.shape[1]):
            regions[keeper, column] += regions[child, column]
        regions[keeper, PERIMETER] -= f32(2) * borders[border, LENGTH]

        # The child's borders go to the front of the keeper's list. One that the keeper has
        # already is added to that.
        last, end = index.first[keeper], index.first[child]
        while end != NONE:
            border, following = unsigned(end >> 1), index.after[end]
            if index.place[border] != NONE:
                other = pairs[border, 1 - (end & 1)]
                _forget(index, pairs, border)
                twin = _look_up(index, pairs, keeper, other)
                if other == keeper or twin != NONE:
                    count -= 1
                    _settle(index, index.place[border], index.heap[count], count)
                    index.place[border] = NONE
                    if twin != NONE:
                        facing = f32(1 if pairs[twin, end & 1] == keeper else -1)
                        for column in range(borders.shape[1]):
                            sign = facing if column >= NORMAL else f32(1)
                            borders[twin, column] += sign * borders[border, column]
                        price = cost(regions, keeper, other, borders[twin], model, terms, channels)
                        _settle(index, index.place[twin], _rank(price) << 32 | twin, count)
                else:
                    pairs[border, end & 1] = keeper
                    _remember(index, pairs, border)
                    index.after[end], index.first[keeper] = index.first[keeper], end
            end = following
        if regions[keeper, SIZE] > f32(GROWTH) * scored_at[keeper]:
            scored_at[keeper], last = regions[keeper, SIZE], NONE
            _prune(index, keeper)
        end = index.first[keeper]


@helper
def _rank(price: float) -> int:
    return int(price * f32(1 << 20))


@helper
def _price(rank: int) -> float:
    return float(rank) / (1 << 20)


@helper
def _settle(index: Index, place: int, entry: int, count: int) -> None:
    """Put an entry in the heap of `count` entries, starting from a vacant place."""
    heap, place = index.heap, unsigned(place)
    if place == count:
        return
    while place and entry < heap[(place - 1) >> 1]:
        heap[place] = heap[(place - 1) >> 1]
        index.place[heap[place] & 0xFFFF_FFFF], place = place, (place - 1) >> 1
    while 2 * place + 1 < count:
        below = unsigned(2 * place + 1)
        below += heap[unsigned(min(below + 1, count - 1))] < heap[below]
        if entry <= heap[below]:
            break
        heap[place] = heap[below]
        index.place[heap[place] & 0xFFFF_FFFF], place = place, below
    heap[place], index.place[entry & 0xFFFF_FFFF] = entry, place


@helper
def _bucket(index: Index, a: int, b: int) -> int:
    return scatter(pair_key(a, b), len(index.buckets))


@helper
def _remember(index: Index, pairs: Array, border: int) -> None:
    bucket = _bucket(index, pairs[border, 0], pairs[border, 1])
    index.chain[border], index.buckets[bucket] = index.buckets[bucket], border


@helper
def _forget(index: Index, pairs: Array, border: int) -> None:
    bucket = _bucket(index, pairs[border, 0], pairs[border, 1])
    before = index.buckets[bucket]
    if before == border:
        index.buckets[bucket] = index.chain[border]
        return
    while index.chain[before] != border:
        before = index.chain[before]
    index.chain[before] = index.chain[border]


@helper
def _look_up(index: Index, pairs: Array, a: int, b: int) -> int:
    border: int = index.buckets[_bucket(index, a, b)]
    while border != NONE and pair_key(pairs[border, 0], pairs[border, 1]) != pair_key(a, b):
        border = index.chain[border]
    return border


@helper
def _prune(index: Index, region: int) -> None:
    """Drop the borders that are gone from a region's list."""
    end, index.first[region] = index.first[region], NONE
    while end != NONE:
        following = index.after[end]
        if index.place[end >> 1] != NONE:
            index.after[end], index.first[region] = index.first[region], end
        end = following


@kernel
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
