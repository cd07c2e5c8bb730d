"""The `msimg` command's process: a quick start, and a prompt, tidy end."""

import contextlib
import gc
import os
import signal
import sys
from typing import Any, NoReturn


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its threads would be a waste
    os.environ.setdefault("CPL_LOG", os.devnull)  # GDAL would print what it also raises
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    for name in "SIGINT", "SIGTERM", "SIGHUP":
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), _interrupted)
    from .cli.main import cli

    status = 0
    try:
        cli(prog_name="msimg")
    except SystemExit as ending:
        status = int(ending.code or 0)
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(OSError):
            stream.flush()
    _leave(status)


def _interrupted(number: int, frame: Any) -> NoReturn:
    _leave(128 + number)


def _leave(status: int) -> NoReturn:
    """Without waiting for threads that are in compiled code, or for the interpreter's teardown."""
    if discard := getattr(sys.modules.get("msimg.runtime.atomic"), "discard_unfinished", None):
        discard()
    os._exit(status)


if __name__ == "__main__":
    main()
