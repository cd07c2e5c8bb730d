"""Regions that span tiles.

A tile is labelled together with a rim of its far neighbours' pixels. A region that holds such a
twice-labelled pixel is a port, and two ports with a pixel in common are one region. Only ports'
rows ever leave their tiles, so what is held for the whole image grows with the seams' length.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from ...runtime.arrays import Array, Box, Ints
from ...runtime.disjoint_sets import components
from ...runtime.workspace import Handle, Workspace
from .labelling import FIRST, SIZE


class SharedPixels(NamedTuple):
    pixels: (
        Array  # the flat index in the image of each pixel that another tile labels too, in order
    )
    ports: Array  # the port that holds it


class Ports(NamedTuple):
    """A tile's report after a round."""

    rows: Array  # the row that each port has become
    table: Array  # that row's share of the region


def find_shared_pixels(labels: Array, box: Box, shape: Ints) -> tuple[SharedPixels, Array]:
    """A tile's border, and the label of each of its ports."""
    rimmed, pixels, owners = box.with_rim(shape), [np.empty(0, np.int64)], [np.empty(0, np.int32)]
    for axis in range(3):
        for place, shared in (box.start[axis], box.start[axis] > 0), (box.stop[axis], True):
            if shared and place < shape[axis]:
                face = Box(*(_with(end, axis, place + i) for i, end in enumerate(rimmed)))
                z, y, x = np.ogrid[face.slices]
                found = labels[face.within(rimmed)]
                pixels.append(((z * shape[1] + y) * shape[2] + x)[found > 0])
                owners.append(found[found > 0])
    rows, ports = np.unique(np.concatenate(owners), return_inverse=True)
    distinct, first = np.unique(np.concatenate(pixels), return_index=True)
    return SharedPixels(distinct, ports[first].astype(np.int32)), rows


def _with(corner: Ints, axis: int, value: int) -> Ints:
    return (*corner[:axis], value, *corner[axis + 1 :])


def meeting_ports(
    boxes: list[Box], shared: list[Handle[SharedPixels]], counts: list[int], workspace: Workspace
) -> Array:
    """The pairs of ports that hold one pixel. Ports are numbered through all tiles, by `counts`."""
    starts = np.cumsum([0, *counts]).tolist()
    tiles = {box.start: tile for box, *tile in zip(boxes, shared, starts)}

    def under(box: Box) -> list[Any]:
        """A tile, then those into which its rim reaches."""
        return [tiles[corner] for corner in itertools.product(*zip(*box)) if corner in tiles]

    return np.concatenate(workspace.map(_meetings, map(under, boxes)))


def _meetings(tiles: list[tuple[Handle[SharedPixels], int]]) -> Array:
    (handle, start), *others = tiles
    own, keys = handle.get(), [np.empty(0, np.int64)]
    for handle, other_start in others:
        other = handle.get()
        _, here, there = np.intersect1d(own.pixels, other.pixels, True, return_indices=True)
        keys.append((own.ports[here] + np.int64(start)) << 32 | other.ports[there] + other_start)
    return np.stack(np.divmod(np.unique(np.concatenate(keys)), 1 << 32), axis=1).astype(np.int32)


class Seams:
    """Which ports, of all tiles, are one region."""

    def __init__(self, meetings: Array, reports: list[Ports]) -> None:
        self.ends = np.cumsum([len(report.rows) for report in reports])
        self.regions = self._joined(meetings)
        self.update(reports)

    def update(self, reports: list[Ports]) -> None:
        """Take in a round's merges, and add up each region's shares."""
        tiles = np.repeat(np.arange(len(reports)), [len(report.rows) for report in reports])
        rows = tiles << 32 | np.concatenate([report.rows for report in reports])
        pairs = _equal_pairs(rows, np.arange(len(rows)))
        self.regions = self._joined(self.regions[pairs])[self.regions]
        shares = np.concatenate([report.table for report in reports])
        shares[pairs[:, 1], SIZE:] = 0  # a row counts once, however many ports it holds
        totals = np.zeros((len(rows), shares.shape[1]), np.int64)
        totals[:, FIRST] = np.iinfo(np.int64).max
        for column in range(shares.shape[1]):
            combine = np.minimum if column == FIRST else np.add
            combine.at(totals[:, column], self.regions, shares[:, column])
        self.totals = self._by_tile(totals[self.regions])

    def least(self, offers: list[Array]) -> list[Array]:
        """For each port, the lowest of the pairs of numbers that its region's ports offer."""
        pairs = np.concatenate(offers)
        order = np.lexsort((pairs[:, 1], pairs[:, 0], self.regions))
        best = order[np.searchsorted(self.regions[order], self.regions)]
        return self._by_tile(pairs[best])

    def _by_tile(self, values: Array) -> list[Array]:
        return np.split(values, self.ends[:-1])

    def _joined(self, pairs: Array) -> Array:
        numbers = np.empty(self.ends[-1], np.int32)
        components(pairs.astype(np.int32), numbers)
        return numbers


def _equal_pairs(keys: Array, items: Array) -> Array:
    """Pairs that chain together the items of each key. A key's first item is never a second."""
    order = np.argsort(keys, kind="stable")
    keys, items = keys[order], items[order]
    same = np.flatnonzero(keys[1:] == keys[:-1])
    return np.stack([items[same], items[same + 1]], axis=1)
