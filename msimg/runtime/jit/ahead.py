"""Compiling all that a usual job will call before it asks, so that several processes can share it.

Numba compiles on one thread. `usual_calls.json` lists each job's calls, the longest code first; it
is written by tests/runtime/usual_calls.py. Whatever it lacks is compiled when it is called.
"""

import contextlib
import gc
import importlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from .. import threads
from ..atomic import temporary
from . import loader
from .convention import Named

USUAL_CALLS = Path(__file__).with_name("usual_calls.json")
MOST_PROCESSES = 4  # beyond which the longest function takes all the time
_lock = threading.Lock()
_begun: set[str] = set()


def compile_ahead(job: str) -> None:
    with _lock:
        if job in _begun:
            return
        _begun.add(job)
        missing = [symbol for symbol in _calls(job) if not loader.is_cached(symbol)]
        count = min(threads.count(), len(missing), MOST_PROCESSES)
        # Where Python is embedded in another program, that program is the executable.
        if count < 2 or not Path(sys.executable).name.lower().startswith("python"):
            return
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            claims = stack.enter_context(temporary(Path(tempfile.mkdtemp())))
            for _ in range(1, count):
                stack.enter_context(_helper(job, str(claims), *missing))
            _compile(job, str(claims), *missing)


def _helper(*arguments: str) -> subprocess.Popen[bytes]:
    """It imports what this process would, and leaves its code in the cache."""
    path = os.pathsep.join([*sys.path, str(loader.PACKAGE.parent)])
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *arguments],
        env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def _calls(job: str) -> dict[str, Any]:
    return json.loads(USUAL_CALLS.read_bytes())[job]


def _compile(job: str, claims: str, *symbols: str) -> None:
    """Each symbol falls to the first process that makes a file of its name in a folder."""
    calls = _calls(job)
    for symbol in symbols:
        with contextlib.suppress(FileExistsError), open(Path(claims, symbol), "x"):
            name, description = calls[symbol]
            loader.load(_imported(name), _described(description))


def _described(listed: Any) -> Any:
    """A description of arguments, as `convention.flatten` gives it, from its JSON."""
    match listed:
        case "tuple", name, items:
            return "tuple", _imported(name), tuple(map(_described, items))
        case "function", name:
            return "function", Named(_imported(name))
    return tuple(listed)


def _imported(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    found = getattr(importlib.import_module(module), attribute)
    return getattr(found, "__wrapped__", found)


if __name__ == "__main__":
    gc.disable()  # compiling makes many objects and little garbage
    _compile(*sys.argv[1:])
    os._exit(0)  # the interpreter's teardown would keep the job waiting
