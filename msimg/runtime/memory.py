"""How much memory work may use, and sharing it among the files in progress."""

import contextlib
import re
import threading
from collections.abc import Iterator

from ..errors import OptionError

ALWAYS_THERE = 300_000_000  # work this small does not ask the system
SHARE = 0.7
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def parse_size(size: str | int) -> int:
    """Bytes from a text such as 500MB, 2G or 1.5GiB."""
    match = re.fullmatch(r"(\d+\.?\d*) *([kmgt]?)(i?)b?", str(size).strip().lower())
    if not match:
        raise OptionError(f"memory must be a size such as 500MB or 2GB, not {size!r}")
    count = int(float(match[1]) * (1024 if match[3] else 1000) ** _UNITS[match[2]])
    if count < ALWAYS_THERE:
        raise OptionError(f"memory must be at least {in_words(ALWAYS_THERE)}, not {size!r}")
    return count


def in_words(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def available() -> int:
    """What is free, within any container's limit and the process's own."""
    import psutil

    limits = [psutil.virtual_memory().available]
    group = ""
    with contextlib.suppress(OSError), open("/proc/self/cgroup") as groups:
        group = groups.read().strip().rpartition(":")[2]
    parts = group.split("/")
    for folder in ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1)):
        for name in f"{folder}/memory.max", f"/memory{folder}/memory.limit_in_bytes":
            with contextlib.suppress(OSError, ValueError), open(f"/sys/fs/cgroup{name}") as limit:
                limits.append(int(limit.read()))
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (most := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
            limits.append(most - process.memory_info().vms)
    return int(min(limits))


class Memory:
    def __init__(self, size: str | int | None) -> None:
        self._limit = None if size is None else parse_size(size)
        self._used = 0
        self._changed = threading.Condition()

    @property
    def limit(self) -> int:
        if self._limit is None:
            self._limit = max(int(SHARE * available()), ALWAYS_THERE)
        return self._limit

    def holds(self, count: int) -> bool:
        return count <= ALWAYS_THERE or count <= self.limit

    @contextlib.contextmanager
    def reserve(self, count: int) -> Iterator[None]:
        """Wait until other files leave this much."""
        with self._changed:
            self._changed.wait_for(lambda: not self._used or self.holds(self._used + count))
            self._used += count
        try:
            yield
        finally:
            with self._changed:
                self._used -= count
                self._changed.notify_all()
