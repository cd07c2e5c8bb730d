"""The workspace on disk, whose tiles run on our own threads or on a Dask cluster."""

import contextlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..errors import MsimgError
from . import disk
from .arrays import Array, BlockArray, Ints
from .atomic import sweep, temporary, temporary_name
from .cluster import run_remotely
from .memory import in_words
from .workspace import Handle, Workspace

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class TiledWorkspace(Workspace):
    folder: Path
    client: Any = None
    on_disk = True

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_worker, (self.folder,)

    def map(
        self, function: Callable[..., T], *arguments: Iterable[Any], share: float = 0
    ) -> list[T]:
        if not self.client:
            return super().map(function, *arguments, share=share)
        calls = list(zip(*arguments))
        return run_remotely(
            self.client, function, calls, lambda done: self.progress(share * done / len(calls))
        )

    def keep(self, value: T) -> Handle[T]:
        return disk.store(self.folder, value)

    def empty(self, shape: Ints, dtype: Any) -> BlockArray:
        return disk.empty(self.folder, shape, dtype)

    def table(self, rows: int, columns: int, dtype: Any) -> Array:
        # Mapped from a file, so that the system can page it out when memory is short.
        path, shape = disk.new_name(self.folder), (max(rows, 1), columns)
        return np.asarray(np.memmap(path, dtype, "w+", shape=shape))[:rows]

    def hold(self, array: Array) -> BlockArray:
        copy = self.empty(array.shape, array.dtype)
        copy[()] = array
        return copy


def _on_worker(folder: Path) -> TiledWorkspace:
    if not folder.is_dir():
        raise MsimgError(f"a worker cannot see {folder}: put --scratch on shared storage")
    return TiledWorkspace(folder=folder)


@contextlib.contextmanager
def scratch_folder(scratch: Path, needed: int) -> Iterator[Path]:
    """A new folder under `scratch` with `needed` bytes free, which is removed afterwards."""
    sweep(scratch)
    if (free := shutil.disk_usage(scratch).free) < needed:
        raise MsimgError(
            f"tiles need {in_words(needed)} of scratch space, but {scratch} has {in_words(free)}: "
            "name another folder with --scratch"
        )
    with temporary(scratch.absolute() / temporary_name()) as folder:
        folder.mkdir(0o700)
        yield folder
