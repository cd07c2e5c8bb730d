"""Writing a file so that its name never stands for half of it."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

_unfinished: set[Path] = set()


@contextlib.contextmanager
def temporary(path: Path) -> Iterator[Path]:
    """Remove the file or folder at `path` afterwards, or in `discard_unfinished`."""
    _unfinished.add(path)
    try:
        yield path
    finally:
        _remove(path)
        _unfinished.discard(path)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block succeeds."""
    name = f".msimg-{os.urandom(6).hex()}"
    with temporary(path.with_name(f"{name}.part{path.suffix}")) as draft:
        yield draft
        with temporary(path.with_name(f"{name}.old")) as old:
            if draft.is_dir() and path.is_dir():  # a folder cannot be renamed over another
                path.rename(old)
            draft.replace(path)


def discard_unfinished() -> None:
    """Clean up for all threads, in a process that is about to exit without waiting for them."""
    for path in list(_unfinished):
        _remove(path)


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        if path.is_dir():
            import shutil

            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()
