"""Running calls on a Dask cluster, and noticing when that has died."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ..errors import MsimgError, require

T = TypeVar("T")
CONNECTING_SECONDS = 3
ANSWER_SECONDS = 15  # for a busy scheduler to answer, or for a dead worker to be restarted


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


def run_remotely(
    client: Any,
    function: Callable[..., T],
    calls: list[tuple[Any, ...]],
    on_done: Callable[[int], None] = lambda count: None,
) -> list[T]:
    """The result of each call. `on_done` is told how many more have finished."""
    import distributed

    _check_scheduler(client)
    futures = client.map(_Call.run, [_Call(function, call) for call in calls], pure=False)
    pending, last_worker = futures, time.monotonic()
    while pending:
        ended = TimeoutError, distributed.client.FuturesCancelledError
        with client.as_current(), contextlib.suppress(*ended):
            distributed.wait(pending, timeout=0.5)
        _check_scheduler(client)
        for future in pending:
            if future.status in ("error", "cancelled"):
                future.result()  # raises
        waiting = [future for future in pending if future.status != "finished"]
        on_done(len(pending) - len(waiting))
        pending = waiting
        if not pending or _has_workers(client):
            last_worker = time.monotonic()
        elif time.monotonic() > last_worker + ANSWER_SECONDS:
            raise MsimgError("every Dask worker has died")
    return list(client.gather(futures))


def _check_scheduler(client: Any) -> None:
    if client.status != "running":
        raise MsimgError("the Dask scheduler has died, or cannot be reached any more")


def _has_workers(client: Any) -> bool:
    try:
        return bool(client.sync(client.scheduler.ncores, callback_timeout=ANSWER_SECONDS))
    except (OSError, AttributeError) as error:  # the latter once the client has closed
        raise MsimgError("the Dask scheduler has died, or does not answer") from error


class _Call:
    """Wrapped, so that Dask neither searches the arguments for tasks nor hashes them."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments = function, arguments

    def run(self) -> Any:
        return self.function(*self.arguments)
