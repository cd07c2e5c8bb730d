"""The workspace in memory. Every stage works tile by tile through one, so none needs two forms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from ..arrays import Array, Box, Grid, Ints
from . import threads

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Progress = Callable[[float], None]  # is told each share of the filtering as it is done


class Kept(Protocol[T_co]):
    def get(self) -> T_co: ...

    def drop(self) -> None: ...


@dataclass
class Held(Generic[T]):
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

    def tiles(self, shape: Ints) -> list[Box]:
        """Boxes that cover an image of (z, y, x, channels)."""
        if self.tile:
            return Box.of(shape).split((self.tile,) * 3)
        return Box.of(shape).blocks(8_000_000 // (5 + shape[3]), width=8192)

    def map(self, function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
        """One call for each tile. The function and its arguments may travel to another machine."""
        return threads.each(function, *arguments)

    def keep(self, value: T) -> Kept[T]:
        """Put a tile's intermediate result aside."""
        return Held(value)

    def empty(self, shape: Ints, dtype: Any) -> Grid:
        return np.empty(shape, dtype)

    def assemble(
        self,
        shape: Ints,
        dtype: Any,
        part: Callable[..., Array],
        boxes: list[Box],
        *arguments: Iterable[Any],
    ) -> Grid:
        """An image whose every box holds `part(box, ...)`."""
        image = self.empty(shape, dtype)

        def fill(box: Box, *rest: Any) -> None:
            image[box.slices] = part(box, *rest)

        self.map(fill, boxes, *arguments)
        return image
