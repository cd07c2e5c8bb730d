"""An image's division into numbered regions, held tile by tile."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..runtime.arrays import Array, BlockArray, Box, Ints
from ..runtime.workspace import Handle, Workspace

T = TypeVar("T")


class Tile(NamedTuple):
    box: Box
    rows: Handle[Array]  # for the box with its rim, an index into `labels`; 0 in no region
    labels: Array

    def core(self, rimmed: Array) -> Array:
        return rimmed[self.box.within(self.box)]


@dataclass(frozen=True)
class Partition:
    """Regions are labelled 1 to `count` in raster order of their first pixels."""

    shape: Ints
    count: int
    tiles: list[Tile]
    workspace: Workspace

    def merged(self, labels: Array) -> "Partition":
        """With each label replaced by its entry in `labels`."""
        tiles = [tile._replace(labels=labels[tile.labels]) for tile in self.tiles]
        return replace(self, count=int(labels.max()), tiles=tiles)

    def map(self, function: Callable[..., T], *columns: Array) -> list[T]:
        """Call `function(tile, ...)` with each tile's own rows of per-label `columns`."""
        return self.workspace.map(function, self.tiles, *map(self._shared_out, columns))

    def draw(
        self, part: Callable[..., Array], bands: Ints, dtype: Any, *columns: Array
    ) -> BlockArray:
        """An image whose every tile holds `part(tile, ...)`, called as in `map`."""
        boxes = [tile.box for tile in self.tiles]
        parts = list(map(self._shared_out, columns))
        if len(boxes) == 1 and not self.workspace.on_disk:  # which spares a thread and a copy
            return np.ascontiguousarray(part(self.tiles[0], *(rows for (rows,) in parts)), dtype)
        return self.workspace.assemble(
            self.shape + bands, dtype, lambda _, *rest: part(*rest), boxes, self.tiles, *parts
        )

    def paint(self, values: Array) -> BlockArray:
        """An image in which each pixel has its label's row of `values`."""
        return self.draw(painted, values.shape[1:], values.dtype, values)

    def labels(self) -> BlockArray:
        return self.paint(np.arange(self.count + 1, dtype=np.uint32)[:, None])

    def areas(self) -> Array:
        def count(tile: Tile) -> Array:
            rows = tile.core(tile.rows.get()).ravel()
            return np.bincount(rows, minlength=len(tile.labels))[:, None]

        return self.reduce(np.add, count)[:, 0]

    def reduce(self, how: Any, part_of: Callable[..., Array], *columns: Array) -> Array:
        """Tiles' tables, made as in `map`, as one with a row for each label.

        `how` is `np.add` or `np.maximum`, or a list with one of them for each column.
        """
        keep = self.workspace.keep
        parts = self.map(lambda *arguments: keep(part_of(*arguments)), *columns)
        total = np.empty(0)
        for tile, handle in zip(self.tiles, parts):
            part = handle.get()
            handle.drop()
            ways = how if isinstance(how, list) else [how] * part.shape[1]
            if not total.size:
                least = -np.inf if part.dtype.kind == "f" else np.iinfo(part.dtype).min
                starts = [0 if way is np.add else least for way in ways]
                total = np.tile(np.array(starts, part.dtype)[:, None], self.count + 1)
            for way, column, values in zip(ways, total, part.T):
                way.at(column, tile.labels, values)
        return np.ascontiguousarray(total.T)

    def _shared_out(self, column: Array) -> list[Array]:
        return [column[tile.labels] for tile in self.tiles]


def painted(tile: Tile, values: Array) -> Array:
    return values.take(tile.core(tile.rows.get()), axis=0)
