"""The workspace in memory. Every stage works tile by tile through one, so none needs two forms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from . import threads
from .arrays import Array, BlockArray, Box, Ints

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Progress = Callable[[float], None]  # is told each share of the work as it is done


class Handle(Protocol[T_co]):
    """An intermediate result that has been put aside, in memory or on disk."""

    def get(self) -> T_co: ...

    def drop(self) -> None: ...


@dataclass
class MemoryHandle(Generic[T]):
    value: T

    def get(self) -> T:
        return self.value

    def drop(self) -> None:
        del self.value


def ignore(share: float) -> None:
    pass


@dataclass(frozen=True)
class Workspace:
    progress: Progress = ignore
    tile: int | None = None  # a tile's side in pixels
    concurrent_tiles: int | None = None  # the most in progress at once, to bound the memory
    on_disk: ClassVar[bool] = False

    def tiles(self, shape: Ints) -> list[Box]:
        """Boxes that cover an image of (z, y, x, channels)."""
        if self.tile:
            return Box.of(shape).split((self.tile,) * 3)
        return Box.of(shape).blocks(8_000_000 // (5 + shape[3]), width=8192)

    def slabs(self, shape: Ints) -> list[Box]:
        """The same with long rows, for work that needs no neighbours. They are quicker on disk."""
        return Box.of(shape).blocks(self.tiles(shape)[0].size, width=1 << 16)

    def map(
        self, function: Callable[..., T], *arguments: Iterable[Any], share: float = 0
    ) -> list[T]:
        """One call for each tile, together that `share` of the image's progress.

        The function and its arguments may travel to another machine.
        """
        calls = list(zip(*arguments))

        def run(call: tuple[Any, ...]) -> T:
            result = function(*call)
            self.progress(share / len(calls))
            return result

        return threads.each(run, calls, limit=self.concurrent_tiles)

    def keep(self, value: T) -> Handle[T]:
        """Put a tile's intermediate result aside."""
        return MemoryHandle(value)

    def empty(self, shape: Ints, dtype: Any) -> BlockArray:
        return np.empty(shape, dtype)

    def table(self, rows: int, columns: int, dtype: Any) -> Array:
        """An empty table that one process will read in any order."""
        return np.empty((rows, columns), dtype)

    def hold(self, array: Array) -> BlockArray:
        """An array from this process, where tiles can read it."""
        return array

    def assemble(
        self,
        shape: Ints,
        dtype: Any,
        part: Callable[..., Array],
        boxes: list[Box],
        *arguments: Iterable[Any],
        share: float = 0,
    ) -> BlockArray:
        """An image whose every box holds `part(box, ...)`."""
        image = self.empty(shape, dtype)

        def fill(box: Box, *rest: Any) -> None:
            image[box.slices] = part(box, *rest)

        self.map(fill, boxes, *arguments, share=share)
        return image
