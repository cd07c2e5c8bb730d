"""The workspace on disk, whose tiles Dask runs on local threads or on a cluster."""

import contextlib
import logging
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..arrays import Array, Grid, Ints
from ..atomic import sweep, temporary, temporary_name
from ..errors import MsimgError, require
from . import disk
from .memory import in_words
from .workspace import Kept, Progress, Workspace

T = TypeVar("T")
CONNECTING_SECONDS = 3


@dataclass(frozen=True, kw_only=True)
class TiledWorkspace(Workspace):
    folder: Path
    threads: int = 1
    client: Any = None
    on_disk = True

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_worker, (self.folder,)

    def map(
        self, function: Callable[..., T], *arguments: Iterable[Any], share: float = 0
    ) -> list[T]:
        # Wrapped, so that Dask neither searches the arguments for tasks nor hashes them.
        calls = [_Call(function, call) for call in zip(*arguments)]
        if self.client:
            import distributed

            futures = self.client.map(_Call.run, calls, pure=False)
            for _ in distributed.as_completed(futures, with_results=True, loop=self.client.loop):
                self.progress(share / len(calls))
            return list(self.client.gather(futures))
        import dask.threaded

        def run(call: _Call) -> Any:
            result = call.run()
            self.progress(share / len(calls))
            return result

        graph = {f"tile-{i:09}": (run, call) for i, call in enumerate(calls)}
        return list(dask.threaded.get(graph, list(graph), num_workers=self.threads))

    def keep(self, value: T) -> Kept[T]:
        return disk.store(self.folder, value)

    def empty(self, shape: Ints, dtype: Any) -> Grid:
        return disk.empty(self.folder, shape, dtype)

    def table(self, rows: int, columns: int) -> Array:
        # Mapped from a file, so that the system can page it out when memory is short.
        path, shape = disk.new_name(self.folder), (max(rows, 1), columns)
        return np.asarray(np.memmap(path, np.float32, "w+", shape=shape))[:rows]

    def hold(self, array: Array) -> Grid:
        grid = self.empty(array.shape, array.dtype)
        grid[()] = array
        return grid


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
def tiled_workspace(
    scratch: Path, needed: int, tile: int, count: int, client: Any, progress: Progress
) -> Iterator[Workspace]:
    """A workspace in a new folder under `scratch`, which is removed afterwards."""
    require("dask", "dask", "working in tiles")
    sweep(scratch)
    if (free := shutil.disk_usage(scratch).free) < needed:
        raise MsimgError(
            f"tiles need {in_words(needed)} of scratch space, but {scratch} has {in_words(free)}: "
            "name another folder with --scratch"
        )
    with temporary(scratch.absolute() / temporary_name()) as folder:
        folder.mkdir(0o700)
        yield TiledWorkspace(progress, tile, folder=folder, threads=count, client=client)
