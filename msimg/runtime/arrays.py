"""Arrays, and the boxes that address parts of them. Images are always (z, y, x[, channel])."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Ints: TypeAlias = tuple[int, ...]
BAND = 1 << 22  # pixels


class BlockArray(Protocol):
    """An array in memory or on disk, of which only boxes are read and written."""

    @property
    def shape(self) -> Ints: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, index: Any, /) -> Any: ...

    def __setitem__(self, index: Any, value: Any, /) -> None: ...


class Box(NamedTuple):
    """The pixels from `start` up to, but not including, `stop`."""

    start: Ints
    stop: Ints

    @classmethod
    def of(cls, shape: Sequence[int]) -> "Box":
        return cls((0, 0, 0), tuple(shape[:3]))

    @property
    def shape(self) -> Ints:
        return tuple(b - a for a, b in zip(self.start, self.stop))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def slices(self) -> tuple[slice, ...]:
        return tuple(map(slice, self.start, self.stop))

    def within(self, outer: "Box") -> tuple[slice, ...]:
        """Slices that take this box out of an array that covers `outer`."""
        return tuple(slice(a - o, b - o) for a, b, o in zip(self.start, self.stop, outer.start))

    def grown(self, margin: Sequence[int], shape: Sequence[int]) -> "Box":
        """With a margin on every side, as far as an image of `shape` goes."""
        return Box(
            tuple(max(a - m, 0) for a, m in zip(self.start, margin)),
            tuple(min(b + m, n) for b, m, n in zip(self.stop, margin, shape)),
        )

    def with_rim(self, shape: Sequence[int]) -> "Box":
        """With one more pixel at each far end, so that it holds every pair of neighbours."""
        return Box(self.start, self.grown((1, 1, 1), shape).stop)

    def coarse(self, factor: Sequence[int]) -> "Box":
        """The cells that this box touches, in a grid of cells `factor` pixels wide."""
        return Box(
            tuple(a // f for a, f in zip(self.start, factor)),
            tuple(-(-b // f) for b, f in zip(self.stop, factor)),
        )

    def fine(self, factor: Sequence[int], shape: Sequence[int]) -> "Box":
        """The pixels in this box of cells."""
        return Box(
            tuple(a * f for a, f in zip(self.start, factor)),
            tuple(min(b * f, n) for b, f, n in zip(self.stop, factor, shape)),
        )

    def split(self, most: Sequence[int]) -> list["Box"]:
        """Boxes of nearly equal size, with sides of at most `most`, in raster order."""
        spans = []
        for start, length, side in zip(self.start, self.shape, most):
            count = -(-length // side)
            cuts = [start + length * i // count for i in range(count + 1)]
            spans.append(itertools.pairwise(cuts))
        return [Box(*zip(*sides)) for sides in itertools.product(*spans)]

    def blocks(self, pixels: int, width: int = 1024) -> list["Box"]:
        """Split into boxes of about `pixels` each, whose rows stay long."""
        depth, height, length = self.shape
        width = min(length, width if depth == 1 else width // 4, max(pixels, 1))
        rows = max(pixels // width, 1)
        slices = max(min(depth, math.isqrt(rows)), rows // height, 1)
        return self.split((slices, max(rows // slices, 1), width))


def thinned(image: BlockArray, step: int) -> Array:
    """In memory, the middle pixel of each square of that side. It is read a band at a time."""
    (_, height, width), parts = image.shape[:3], []
    y, x = (np.minimum(np.arange(0, n, step) + step // 2, n - 1) for n in (height, width))
    for rows in np.array_split(y, min(-(-height * width // BAND), len(y))):
        band = image[:, rows[0] : rows[-1] + 1]
        parts.append(band.take(rows - rows[0], axis=1).take(x, axis=2))
    return np.concatenate(parts, axis=1)


class Extent(NamedTuple):
    """Where a tile lies, as compiled loops take it."""

    origin: Ints
    core: Ints  # its shape without its rim
    image_shape: Ints

    @classmethod
    def of(cls, box: Box, image_shape: Ints) -> "Extent":
        return cls(box.start, box.shape, image_shape)
