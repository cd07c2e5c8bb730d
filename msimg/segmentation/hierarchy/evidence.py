"""The tables that the hierarchy merges: what is known of each region and of each border."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...runtime import threads
from ...runtime.arrays import Array
from ...runtime.workspace import Handle, Workspace
from ..partition import Partition, Tile
from .border_sums import LENGTH, LENGTHS_ALONE, ONE, Faces, PairTable, sum_borders

SIZE, PERIMETER = 0, 1  # the first of a region's columns. All columns add up when regions merge


class TileSums(NamedTuple):
    regions: Callable[[], Array]  # gives a row of integer sums for each of the tile's labels
    faces: Faces  # what its borders add up


SumTile = Callable[[Tile, Array], TileSums]  # from a tile and its pixels' rows


class Evidence(NamedTuple):
    regions: Array  # a row for each label
    pairs: Array  # the labels on either side of each border
    borders: Array
    directed: int  # how many of a border's columns, from DIRECTED on, have a sign

    def copy(self) -> "Evidence":
        return Evidence(self.regions.copy(), self.pairs.copy(), self.borders.copy(), self.directed)


def gather(partition: Partition, sum_tile: SumTile, dtype: Any, directed: int) -> Evidence:
    workspace = partition.workspace

    def add_up(tile: Tile) -> tuple[Handle[Array], Array, Handle[Array]]:
        rows = tile.rows.get()
        sums = sum_tile(tile, rows)
        table, (keys, borders) = threads.together(
            sums.regions, lambda: _borders(tile, rows, sums.faces)
        )
        table[0] = 0
        return workspace.keep(table), keys, workspace.keep(borders)

    tables, keys, parts = zip(*partition.map(add_up))
    labels = [tile.labels for tile in partition.tiles]
    regions = _totals(labels, tables, partition.count + 1, dtype, workspace)
    pairs, borders = _whole_borders(keys, parts, workspace)
    regions[:, PERIMETER] = np.bincount(pairs.ravel(), borders[:, LENGTH].repeat(2), len(regions))
    return Evidence(regions, pairs, borders, directed)


def border_lengths(partition: Partition) -> tuple[Array, Array]:
    """Each pair of touching labels, in order, and the number of faces between them."""

    def add_up(tile: Tile) -> tuple[Array, Handle[Array]]:
        keys, borders = _borders(tile, tile.rows.get(), LENGTHS_ALONE)
        return keys, partition.workspace.keep(borders)

    keys, parts = zip(*partition.map(add_up))
    pairs, borders = _whole_borders(keys, parts, partition.workspace)
    return pairs, borders[:, LENGTH].astype(np.int64)


def _whole_borders(
    keys: Sequence[Array], parts: Sequence[Handle[Array]], workspace: Workspace
) -> tuple[Array, Array]:
    names = np.concatenate(keys)
    names.sort()
    names = names[np.diff(names, prepend=-1) > 0]
    numbers = [np.searchsorted(names, part) for part in keys]
    pairs = np.stack([names >> 32, names & 0xFFFF_FFFF], axis=1).astype(np.int32)
    return pairs, _totals(numbers, parts, len(names), np.float32, workspace)


def _borders(tile: Tile, rows: Array, faces: Faces) -> tuple[Array, Array]:
    capacity = (4 if len(rows) == 1 else 12) * len(tile.labels)  # which is nearly always enough
    while True:
        pairs = PairTable(
            slots=np.zeros(2 << capacity.bit_length(), np.int32),
            keys=np.empty(capacity, np.int64),
            sums=np.zeros((capacity, faces.columns), np.int64),
        )
        count = sum_borders(rows, tile.labels, tile.box.shape, faces, pairs)
        if count >= 0:
            return pairs.keys[:count], pairs.sums[:count]
        capacity *= 3


def _totals(
    targets: list[Array],
    tables: Sequence[Handle[Array]],
    count: int,
    dtype: Any,
    workspace: Workspace,
) -> Array:
    """The tables' rows added into their targets. Each is rounded once, when whole."""
    split = np.bincount(np.concatenate(targets), minlength=count) > 1
    slot = np.cumsum(split) - 1
    totals = shares = np.empty(0)
    for number, (rows, handle) in enumerate(zip(targets, tables)):
        table = handle.get()
        handle.drop()
        if not number:
            totals = workspace.table(count, table.shape[1], dtype)
            shares = np.zeros((split.sum(), table.shape[1]), np.int64)
        totals[rows] = table
        np.add.at(shares, slot[rows[split[rows]]], table[split[rows]])
    totals[split] = shares
    totals /= ONE
    return totals
