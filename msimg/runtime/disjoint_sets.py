"""Disjoint sets in an array of parents. A set's root is its lowest member."""

from .arrays import Array
from .jit import compiled, inlined
from .jit.lanes import unsigned


@inlined
def find(parent: Array, item: int) -> int:
    item = unsigned(item)
    while parent[item] != item:
        parent[item] = parent[unsigned(parent[item])]
        item = unsigned(parent[item])
    return item


@inlined
def unite(parent: Array, a: int, b: int) -> int:
    a, b = find(parent, a), find(parent, b)
    parent[max(a, b)] = min(a, b)
    return min(a, b)


@inlined
def number_sets(parent: Array, count: int) -> int:
    """Replace the first `count` parents by their sets' numbers, in order. Returns how many."""
    sets = 0
    for item in range(count):
        is_root = parent[item] == item
        parent[item] = sets if is_root else parent[unsigned(parent[item])]
        sets += is_root
    return sets


@compiled
def components(pairs: Array, numbers: Array) -> int:
    """Number the sets of items that `pairs` join, in order of their lowest members."""
    for item in range(len(numbers)):
        numbers[item] = item
    for i in range(len(pairs)):
        unite(numbers, pairs[i, 0], pairs[i, 1])
    return number_sets(numbers, len(numbers))
