"""Arrays and intermediate results in scratch files, which any worker on shared storage can open."""

import itertools
import math
import os
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from .arrays import Array, Ints

T = TypeVar("T")


@dataclass(frozen=True)
class DiskArray:
    """A C-ordered array in a file, indexed by slices.

    It uses plain reads and writes: a memory map would count as the process's memory, crash on a
    full disk, and let two machines overwrite each other's part of a page.
    """

    path: Path
    shape: Ints
    dtype: np.dtype[Any]
    offset: int = 0

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self[()]

    def __getitem__(self, index: tuple[slice, ...]) -> Array:
        spans = self._spans(index)
        result = np.empty([len(span) for span in spans], self.dtype)
        with open(self.path, "rb", buffering=0) as file:
            for position, run in self._runs(spans, result):
                file.seek(position)
                while run:
                    if not (count := file.readinto(run)):
                        raise EOFError("the file is cut short")
                    run = run[count:]
        return result

    def __setitem__(self, index: tuple[slice, ...], value: Array) -> None:
        with open(self.path, "r+b", buffering=0) as file:
            for position, run in self._runs(
                self._spans(index), np.ascontiguousarray(value, self.dtype)
            ):
                file.seek(position)
                while run:
                    run = run[file.write(run) :]

    def _spans(self, index: tuple[slice, ...]) -> list[range]:
        padded = itertools.zip_longest(self.shape, index, fillvalue=slice(None))
        return [range(length)[part] for length, part in padded]  # type: ignore[arg-type]

    def _runs(self, spans: list[range], block: Array) -> Iterator[tuple[int, memoryview]]:
        """Each stretch of the block that is contiguous in the file, with its place there."""
        partial = [axis for axis, span in enumerate(spans) if len(span) < self.shape[axis]]
        last = max(partial, default=0)
        starts = np.ix_(*spans[:last], *(span[:1] for span in spans[last:]))
        positions = np.ravel_multi_index(starts, self.shape).ravel() * self.dtype.itemsize
        runs = block.reshape(math.prod(block.shape[:last]), -1).view(np.uint8)
        return zip((positions + self.offset).tolist(), (run.data for run in runs))


@dataclass(frozen=True)
class DiskHandle(Generic[T]):
    path: Path

    def get(self) -> T:
        with open(self.path, "rb") as file:
            value: T = pickle.load(file)  # written by this run, in a folder private to its user
        return value

    def drop(self) -> None:
        self.path.unlink()


def new_name(folder: Path) -> Path:
    """A task that is run again after a worker's death must not meet its own earlier file."""
    return folder / os.urandom(12).hex()


def store(folder: Path, value: T) -> DiskHandle[T]:
    with open(path := new_name(folder), "wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    return DiskHandle(path)


def empty(folder: Path, shape: Ints, dtype: Any) -> DiskArray:
    with open(path := new_name(folder), "wb") as file:
        file.truncate(math.prod(shape) * np.dtype(dtype).itemsize)
    return DiskArray(path, shape, np.dtype(dtype))
