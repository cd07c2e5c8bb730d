"""The tables that the hierarchy merges: what is known of each region and of each border."""

from collections.abc import Sequence

import numpy as np

from ...image.masked import MaskedImage
from ...image.spaces import RangeSpace, unrolled
from ...runtime.arrays import Array, Extent
from ...runtime.workspace import Handle, Workspace
from ..partition import Partition, Tile
from . import sums
from .cues import Cues
from .sums import BINS, LENGTH, NORMAL, ONE, PERIMETER, VALUES, Evidence, PairTable, TileCues


def gather(
    partition: Partition, image: MaskedImage, space: RangeSpace, cues: Cues, factor: int
) -> Evidence:
    """`cues` are those of the image made `factor` times smaller."""
    workspace = partition.workspace

    def add_up(tile: Tile) -> tuple[Handle[Array], Array, Handle[Array]]:
        rimmed, rows = tile.box.with_rim(image.shape), tile.rows.get()
        cells = rimmed.coarse((1, factor, factor))
        planes = cues.planes(cells)
        y, x = (
            np.arange(rimmed.start[i], rimmed.stop[i]) // factor - cells.start[i] for i in (1, 2)
        )
        table = np.zeros((len(tile.labels), VALUES + image.bands * (BINS + 1) + BINS), np.int64)
        tile_cues, extent = TileCues(planes, y, x), Extent.of(tile.box, image.shape)
        values, channels = space.planes(*image.read(tile.box)), unrolled(image.bands)
        sums.sum_regions(rows, values, tile_cues, extent, table, cues.lightness_channels, channels)
        table[0] = 0
        keys, borders = _borders(tile, rows, tile_cues)
        return workspace.keep(table), keys, workspace.keep(borders)

    tables, keys, borders = zip(*partition.map(add_up))
    regions = _totals(
        [tile.labels for tile in partition.tiles], tables, partition.count + 1, workspace
    )
    names = np.concatenate(keys)
    names.sort()
    names = names[np.diff(names, prepend=-1) > 0]
    totals = _totals(
        [np.searchsorted(names, part) for part in keys], borders, len(names), workspace
    )
    pairs = np.stack([names >> 32, names & 0xFFFF_FFFF], axis=1).astype(np.int32)
    regions[:, PERIMETER] = np.bincount(pairs.ravel(), totals[:, LENGTH].repeat(2), len(regions))
    return Evidence(regions, pairs, totals)


def _borders(tile: Tile, rows: Array, cues: TileCues) -> tuple[Array, Array]:
    capacity = 4 * len(tile.labels)  # enough in a plane, but not always in a volume
    while True:
        pairs = PairTable(
            slots=np.zeros(2 << capacity.bit_length(), np.int32),
            keys=np.empty(capacity, np.int64),
            sums=np.zeros((capacity, NORMAL + 3), np.int64),
        )
        count = sums.sum_borders(rows, tile.labels, tile.box.shape, cues, pairs)
        if count >= 0:
            return pairs.keys[:count], pairs.sums[:count]
        capacity *= 3


def _totals(
    targets: list[Array], tables: Sequence[Handle[Array]], count: int, workspace: Workspace
) -> Array:
    """The tables' rows added into their targets. Each is rounded to float32 once, when whole."""
    split = np.bincount(np.concatenate(targets), minlength=count) > 1
    slot = np.cumsum(split) - 1
    totals = shares = np.empty(0)
    for number, (rows, handle) in enumerate(zip(targets, tables)):
        table = handle.get()
        handle.drop()
        if not number:
            totals = workspace.table(count, table.shape[1])
            shares = np.zeros((split.sum(), table.shape[1]), np.int64)
        totals[rows] = table
        np.add.at(shares, slot[rows[split[rows]]], table[split[rows]])
    totals[split] = shares
    totals /= ONE
    return totals
