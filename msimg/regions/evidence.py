"""The tables that the hierarchy merges: what is known of each region and of each border."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..engine.workspace import Kept, Workspace
from ..kernels import evidence
from ..kernels.evidence import BINS, LENGTH, NORMAL, ONE, PERIMETER, VALUES
from ..scene import Scene
from ..spaces import Space, unrolled
from .cues import Cues
from .partition import Partition, Tile


class Evidence(NamedTuple):
    regions: Array  # a row for each label
    pairs: Array  # the labels on either side of each border
    borders: Array


def gather(partition: Partition, scene: Scene, space: Space, cues: Cues, factor: int) -> Evidence:
    """`cues` are those of the scene made `factor` times smaller."""
    workspace = partition.workspace

    def add_up(tile: Tile) -> tuple[Kept[Array], Array, Kept[Array]]:
        rimmed, rows = tile.box.with_rim(scene.shape), tile.rows.get()
        cells = rimmed.coarse((1, factor, factor))
        planes = cues.planes(cells)
        y, x = (
            np.arange(rimmed.start[i], rimmed.stop[i]) // factor - cells.start[i] for i in (1, 2)
        )
        table = np.zeros((len(tile.labels), VALUES + scene.bands * (BINS + 1) + BINS), np.int64)
        evidence.sum_regions(
            rows, space.planes(*scene.read(tile.box)), planes, y, x[: tile.box.shape[2]],
            tile.box.start, scene.shape, table,
            cues.light, unrolled(scene.bands),
        )  # fmt: skip
        table[0] = 0
        keys, borders = _borders(tile, rows, planes, y, x)
        return workspace.keep(table), keys, workspace.keep(borders)

    tables, keys, borders = zip(*partition.map(add_up))
    regions = _totals(
        [tile.labels for tile in partition.tiles], tables, partition.count + 1, workspace
    )
    names = np.concatenate(keys)
    names.sort()
    names = names[np.diff(names, prepend=-1) > 0]
    sums = _totals([np.searchsorted(names, part) for part in keys], borders, len(names), workspace)
    pairs = np.stack([names >> 32, names & 0xFFFF_FFFF], axis=1).astype(np.int32)
    regions[:, PERIMETER] = np.bincount(pairs.ravel(), sums[:, LENGTH].repeat(2), len(regions))
    return Evidence(regions, pairs, sums)


def _borders(tile: Tile, rows: Array, cues: Array, y: Array, x: Array) -> tuple[Array, Array]:
    room = 4 * len(tile.labels)  # enough in a plane, but not always in a volume
    while True:
        slots, keys = np.zeros(2 << room.bit_length(), np.int32), np.empty(room, np.int64)
        table = np.zeros((room, NORMAL + 3), np.int64)
        count = evidence.sum_borders(
            rows, tile.labels, tile.box.shape, cues, y, x, slots, keys, table
        )
        if count >= 0:
            return keys[:count], table[:count]
        room *= 3


def _totals(
    targets: list[Array], tables: Sequence[Kept[Array]], count: int, workspace: Workspace
) -> Array:
    """The tables' rows added into their targets. Each is rounded to float32 once, when whole."""
    split = np.bincount(np.concatenate(targets), minlength=count) > 1
    slot = np.cumsum(split) - 1
    totals = shares = np.empty(0)
    for number, (rows, kept) in enumerate(zip(targets, tables)):
        table = kept.get()
        kept.drop()
        if not number:
            totals = workspace.table(count, table.shape[1])
            shares = np.zeros((split.sum(), table.shape[1]), np.int64)
        totals[rows] = table
        np.add.at(shares, slot[rows[split[rows]]], table[split[rows]])
    totals[split] = shares
    totals /= ONE
    return totals
