"""One budget of threads for all levels of work: files, tiles and blocks of pixels."""

import contextlib
import operator
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from ..options import check_count

T = TypeVar("T")
PATIENCE = 0.2  # seconds
_here = threading.local()


class Cancelled(BaseException):
    """Ends a thread's work after the caller has left, as on Ctrl-C."""


def cores() -> int:
    """How many cores this process may use."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with contextlib.suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max") as limit:
        quota, period = map(int, limit.read().split())  # a container's share
        return min(count or 1, -(-quota // period))
    return count or 1


class _Job:
    """The calls of one `each`."""

    def __init__(
        self, function: Callable[..., Any], calls: list[tuple[Any, ...]], limit: int
    ) -> None:
        self.function, self.waiting = function, deque(enumerate(calls))
        self.results: list[Any] = [None] * len(calls)
        self.running, self.limit = 0, limit
        self.error: BaseException | None = None

    @property
    def ready(self) -> bool:
        """Whether another call can start."""
        return bool(self.waiting) and self.running < self.limit


class _Pool:
    """Threads that take calls from the oldest job first.

    A thread that starts a job works on it too, so nested jobs neither deadlock nor exceed the
    budget, and idle threads join the last file's blocks.
    """

    def __init__(self, size: int) -> None:
        self.size, self.started, self.busy, self.closed = size, 0, 0, False
        self.jobs: list[_Job] = []
        self.changed = threading.Condition()

    def run(self, job: _Job, *, helping: bool) -> None:
        with self.changed:
            self.jobs.append(job)
            for _ in range(min(len(job.waiting), self.size - self.started)):
                self.started += 1
                threading.Thread(target=self._serve, daemon=True).start()
            self.changed.notify_all()
            try:
                while job.waiting or job.running:
                    if self.closed:
                        raise Cancelled
                    if helping and job.ready:
                        self._call(job)
                    else:  # on Windows, Ctrl-C interrupts no wait
                        self.changed.wait(PATIENCE)
            finally:
                self.jobs.remove(job)
        if job.error:
            raise job.error

    def _serve(self) -> None:
        _here.pool, _here.serving = self, True
        with self.changed:
            while not self.closed:
                self._work_or_wait()

    def _work_or_wait(self) -> None:
        if job := next((job for job in self.jobs if job.ready), None):
            self.busy += 1
            self._call(job)
            self.busy -= 1
        else:
            self.changed.wait()

    def _call(self, job: _Job) -> None:
        index, arguments = job.waiting.popleft()
        job.running += 1
        self.changed.release()
        try:
            job.results[index] = job.function(*arguments)
        except BaseException as error:
            job.error = job.error or error
        self.changed.acquire()
        job.running -= 1
        if job.error:
            job.waiting.clear()
        if not (job.waiting or job.running) or job.running + 1 == job.limit:
            self.changed.notify_all()


@contextlib.contextmanager
def budget(jobs: int | None) -> Iterator[None]:
    """Let `each` use this many threads, or all cores. Inside another budget, that one holds."""
    check_count("jobs", jobs)
    if getattr(_here, "pool", None):
        yield
        return
    pool = _here.pool = _Pool(jobs or cores())
    try:
        yield
    finally:
        _here.pool = None
        with pool.changed:
            pool.closed = True
            pool.changed.notify_all()


def count() -> int:
    pool = getattr(_here, "pool", None)
    return pool.size if pool else 1


def spare() -> int:
    """How many threads a library may start now: this one's share, and those that are idle."""
    pool = getattr(_here, "pool", None)
    return pool.size - max(pool.busy - 1, 0) if pool else 1


def each(
    function: Callable[..., T], *arguments: Iterable[Any], limit: int | None = None
) -> list[T]:
    """`map` on the current budget's threads, or on this thread if there is no budget.

    At most `limit` of these calls run at once.
    """
    calls = list(zip(*arguments))
    pool = getattr(_here, "pool", None)
    serving = getattr(_here, "serving", False)
    if pool is None or (serving and len(calls) == 1):
        return [function(*call) for call in calls]
    job = _Job(function, calls, limit or len(calls) + 1)
    # The outermost caller only waits, which keeps it free to notice Ctrl-C.
    pool.run(job, helping=serving)
    return job.results


def together(*functions: Callable[[], Any]) -> list[Any]:
    """The results of different calls, made side by side."""
    return each(operator.call, functions)
