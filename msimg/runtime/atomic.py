"""Writing a file so that its name never stands for half of it."""

import contextlib
import os
import platform
import zlib
from collections.abc import Iterator
from pathlib import Path

_unfinished: set[Path] = set()


def temporary_name() -> str:
    return f"{_prefix()}{os.getpid()}-{os.urandom(6).hex()}"


def _prefix() -> str:
    return f".msimg-{zlib.crc32(platform.node().encode()):08x}-"


def sweep(folder: Path) -> None:
    """Remove what killed runs on this machine have left in a folder."""
    for path in folder.glob(f"{_prefix()}[0-9]*-*"):
        import psutil

        if not psutil.pid_exists(int(path.name.split("-")[2])):
            remove(path)


@contextlib.contextmanager
def temporary(path: Path) -> Iterator[Path]:
    """Remove the file or folder at `path` afterwards, or in `discard_unfinished`."""
    _unfinished.add(path)
    try:
        yield path
    finally:
        remove(path)
        _unfinished.discard(path)


@contextlib.contextmanager
def replacing(path: Path, named: str = "") -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block succeeds.

    It has the suffix of the name `named`, if that is given, since writers go by the suffix.
    """
    name, named = temporary_name(), (named or path.name).lower()
    suffix = ".nii.gz" if named.endswith(".nii.gz") else Path(named).suffix
    with temporary(path.with_name(f"{name}.part{suffix}")) as draft:
        yield draft
        with temporary(path.with_name(f"{name}.old")) as old:
            if draft.is_dir() and path.is_dir():  # a folder cannot be renamed over another
                path.rename(old)
            elif path.is_file():
                with open(draft, "r+b") as file:  # network storage reports a full disk only now
                    os.fsync(file.fileno())
                draft.chmod(path.stat().st_mode & 0o777)
            draft.replace(path)


def check_whole(draft: Path) -> None:
    """Raise if a file is as long as the disk or a limit allows, for it may then be cut off.

    Some libraries overlook a write that falls short. Those that write folders do not.
    """
    if draft.is_dir():
        return
    with open(draft, "r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.write(b"\0")
        file.truncate(size)


def discard_unfinished() -> None:
    """Clean up for all threads, in a process that is about to exit without waiting for them."""
    for path in list(_unfinished):
        remove(path)


def remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        if path.is_dir():
            import shutil

            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()
