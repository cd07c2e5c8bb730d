"""The cache of machine code, and its loading into this process."""

import contextlib
import functools
import logging
import os
import threading
import zlib
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from ..atomic import remove, replacing
from . import processor

PACKAGE = Path(__file__).parents[2]
MOST_FOLDERS = 6  # those last used; each serves one version on one kind of processor
_lock = threading.Lock()
_addresses: dict[str, int] = {}


def load(function: Callable[..., Any], description: Hashable) -> int:
    """The address of `function` compiled for arguments of this description."""
    symbol = symbol_of(function, description)
    with _lock:
        if symbol not in _addresses:
            engine = _engine()
            engine.add_object_file(
                llvm.ObjectFileRef.from_data(_code(function, description, symbol))
            )
            engine.finalize_object()
            _addresses[symbol] = engine.get_function_address(symbol)
        return _addresses[symbol]


def symbol_of(function: Callable[..., Any], description: Hashable) -> str:
    return f"{function.__name__}_{_checksum(repr((function.__module__, description)).encode())}"


def is_cached(symbol: str) -> bool:
    return os.path.exists(_folder() / symbol)


def _code(function: Callable[..., Any], description: Hashable, symbol: str) -> bytes:
    path = _folder() / symbol
    with contextlib.suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes())  # which also detects a damaged file
    _announce()
    from .compiler import machine_code

    code = machine_code(function, description, symbol)
    with contextlib.suppress(OSError):  # with no writable cache, every run compiles
        path.parent.mkdir(parents=True, exist_ok=True)
        _prune(path.parent.parent)
        with replacing(path) as draft:
            draft.write_bytes(zlib.compress(code))
    return code


@functools.cache
def _announce() -> None:
    logging.getLogger("msimg").info("compiling for this machine; later runs start at once")


@functools.cache
def _folder() -> Path:
    """One folder for each processor and each state of the package's source."""
    machine = repr((llvmlite.__version__, llvm.get_process_triple(), processor.identity()))
    root = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    name = _checksum(b"".join([machine.encode(), *_sources()]))
    folder = Path(os.path.expanduser(root), "msimg", name)
    with contextlib.suppress(OSError):
        os.utime(folder)
    return folder


@functools.cache
def _prune(cache: Path) -> None:
    folders = sorted(cache.glob("[0-9a-f]" * 16), key=os.path.getmtime, reverse=True)
    for folder in folders[MOST_FOLDERS:]:
        remove(folder)


def _sources() -> Iterator[bytes]:
    """All of them, since compiled code may inline a function or a constant from any."""
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        for name in sorted(names):
            if name.endswith(".py"):
                with open(os.path.join(folder, name), "rb", buffering=0) as source:
                    yield source.read()


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}{zlib.adler32(content):08x}"


@functools.cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), processor.target())
