"""The workspace on disk, whose tiles run on our own threads or on a Dask cluster."""

import contextlib
import logging
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..errors import MsimgError, require
from . import disk
from .arrays import Array, BlockArray, Ints
from .atomic import sweep, temporary, temporary_name
from .memory import in_words
from .workspace import Handle, Workspace

T = TypeVar("T")
CONNECTING_SECONDS = 3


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
        import distributed

        # Wrapped, so that Dask neither searches the arguments for tasks nor hashes them.
        calls = [_Call(function, call) for call in zip(*arguments)]
        futures = self.client.map(_Call.run, calls, pure=False)
        for _ in distributed.as_completed(futures, with_results=True, loop=self.client.loop):
            self.progress(share / len(calls))
        return list(self.client.gather(futures))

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


class _Call:
    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments = function, arguments

    def run(self) -> Any:
        return self.function(*self.arguments)


@contextlib.contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the `dask.distributed` scheduler at this address."""
    distributed = require("distributed", "dask", "a scheduler")
    try:
        client = distributed.Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MsimgError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            logging.getLogger("msimg").info("waiting for the scheduler's first worker")
            client.wait_for_workers(1)
        yield client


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
