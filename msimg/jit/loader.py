"""The cache of compiled kernels, and their loading into this process."""

import contextlib
import functools
import logging
import os
import threading
import zlib
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from ..atomic import replacing

_lock = threading.Lock()
_addresses: dict[str, int] = {}


def load(function: Callable[..., Any], kinds: Hashable) -> int:
    """The address of `function` compiled for arguments of these kinds."""
    symbol = f"{function.__name__}_{_checksum(repr((function.__module__, kinds)).encode())}"
    with _lock:
        if symbol not in _addresses:
            engine = _engine()
            engine.add_object_file(llvm.ObjectFileRef.from_data(_code(function, kinds, symbol)))
            engine.finalize_object()
            _addresses[symbol] = engine.get_function_address(symbol)
        return _addresses[symbol]


def _code(function: Callable[..., Any], kinds: Hashable, symbol: str) -> bytes:
    path = _folder() / symbol
    with contextlib.suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes())  # which also detects a damaged file
    _announce()
    from .compiler import machine_code

    code = machine_code(function, kinds, symbol, _target())
    with contextlib.suppress(OSError):  # with no writable cache, every run compiles
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(zlib.compress(code))
    return code


@functools.cache
def _announce() -> None:
    logging.getLogger("msimg").info("compiling for this machine; later runs start at once")


@functools.cache
def _folder() -> Path:
    """One folder for each processor and each state of the kernels' source."""
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("kernels/*.py"), *package.glob("jit/*.py")])
    machine = repr((llvmlite.__version__, llvm.get_process_triple(), _processor())).encode()
    root = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    name = _checksum(b"".join([machine, *map(Path.read_bytes, sources)]))
    return Path(os.path.expanduser(root), "msimg", name)


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}{zlib.adler32(content):08x}"


def _processor() -> tuple[str, str]:
    """The name and the features of the processor, which Numba's variables override."""
    return (
        os.environ.get("NUMBA_CPU_NAME", llvm.get_host_cpu_name()),
        os.environ.get("NUMBA_CPU_FEATURES", llvm.get_host_cpu_features().flatten()),
    )


def has_wide_vectors() -> bool:
    return "+avx512f" in _processor()[1].split(",")


def _target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(
        *_processor(), opt=3, reloc=relocation, codemodel="jitdefault", jit=True
    )


@functools.cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target())
