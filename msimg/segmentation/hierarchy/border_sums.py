"""Sums along each border of a tile, as integers."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...runtime.arrays import Array, Ints
from ...runtime.jit import compiled, inlined
from ...runtime.jit.lanes import unsigned

# A border's columns: its length, then those that change sign with the order of its regions.
LENGTH, DIRECTED = 0, 1
ONE = 256  # the sums of borders and of regions are in this fixed point


class Faces(NamedTuple):
    """What a tile's borders add up."""

    # `add(border, pixel, axis, sign, source)` is `@inlined`. It adds the face between a pixel and
    # the next along an axis. `sign` is 1 if the pixel has the lower label, and else -1.
    add: Callable[..., None]
    source: Any
    columns: int


@inlined
def _add_nothing(border: Array, pixel: Ints, axis: int, sign: int, source: int) -> None:
    pass


LENGTHS_ALONE = Faces(_add_nothing, 0, LENGTH + 1)


class PairTable(NamedTuple):
    """Rows of sums, found by their pair of labels."""

    slots: Array  # a hash table of row numbers from 1, zeroed at first
    keys: Array
    sums: Array


@compiled
def sum_borders(rows: Array, labels: Array, core: Ints, faces: Faces, pairs: PairTable) -> int:
    """Add up the faces between a tile's core and the pixels after it, by their pair of labels.

    Returns how many pairs there are, or -1 if their table is too short.
    """
    depth, height, width = rows.shape
    count = 0
    for z in range(core[0]):
        for y in range(core[1]):
            for axis in range(3):
                k, j, skip = z + (axis == 0), y + (axis == 1), int(axis == 2)
                for x in range(min(core[2], width - skip) if k < depth and j < height else 0):
                    if rows[z, y, x] == rows[k, j, x + skip]:
                        continue
                    a, b = labels[unsigned(rows[z, y, x])], labels[unsigned(rows[k, j, x + skip])]
                    if a == b or a == 0 or b == 0:
                        continue
                    row = _row_of(pairs, pair_key(a, b), count)
                    if row == len(pairs.keys):
                        return -1
                    count = max(count, row + 1)
                    border = pairs.sums[unsigned(row)]
                    border[LENGTH] += ONE
                    faces.add(border, (z, y, x), axis, 1 if a < b else -1, faces.source)
    return count


@inlined
def _row_of(pairs: PairTable, key: int, count: int) -> int:
    """A new key gets row `count`, if the table has one."""
    slots, keys = pairs.slots, pairs.keys
    slot = scatter(key, len(slots))
    while slots[slot]:
        row: int = slots[slot] - 1
        if keys[row] == key:
            return row
        slot = (slot + 1) & (len(slots) - 1)
    if count < len(keys):
        keys[count], slots[slot] = key, count + 1
    return count


@inlined
def pair_key(a: int, b: int) -> int:
    return min(a, b) << 32 | max(a, b)


@inlined
def scatter(key: int, size: int) -> int:
    """A slot for a key, in a table whose size is a power of two."""
    mixed = (key ^ key >> 29) * 0x1E3779B97F4A7C15
    return unsigned(mixed >> 30 & size - 1)
