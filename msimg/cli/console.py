"""Messages and the progress bar, on standard error."""

import contextlib
import logging
import os
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from typing import Any

PATIENCE = 0.4  # seconds of work before a bar appears


def complain(message: str) -> None:
    print(_one_line(f"msimg: {message}"), file=sys.stderr)


def _one_line(text: str) -> str:
    """A file's name may hold newlines, or codes that would command the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Console(logging.Handler):
    """Also shows the library's own log, and silences other libraries'."""

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self.quiet, self.mutex = quiet, threading.RLock()
        self.bar: Any = None
        self.started, self.total, self.done = time.monotonic(), 0, 0.0

    def __enter__(self) -> "Console":
        warnings.simplefilter("ignore")
        if self.quiet:
            os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
        logging.lastResort = logging.NullHandler()
        logging.getLogger("msimg").setLevel(logging.INFO)
        logging.getLogger("msimg").addHandler(self)
        return self

    def __exit__(self, *_: Any) -> None:
        logging.getLogger("msimg").removeHandler(self)
        if self.bar is not None:
            self.bar.close()

    def emit(self, record: logging.LogRecord) -> None:
        self.say(f"msimg: {record.getMessage()}")

    def say(self, message: str) -> None:
        if not self.quiet:
            with self.above_the_bar():
                print(_one_line(message), file=sys.stderr)

    @contextlib.contextmanager
    def above_the_bar(self) -> Iterator[None]:
        with self.mutex:
            if self.bar is not None:
                self.bar.clear()
            yield
            if self.bar is not None:
                self.bar.refresh()

    def advance(self, files: float) -> None:
        if self.quiet or not sys.stderr.isatty():
            return
        with self.mutex:
            self.done = min(self.done + files, self.total)
            if self.bar is None and time.monotonic() > self.started + PATIENCE:
                from tqdm import tqdm

                tqdm.set_lock(threading.RLock())  # its own would leak a semaphore on Ctrl-C
                layout = "{percentage:3.0f}%|{bar}| {n:.1f}/{total} files, {remaining} left"
                self.bar = tqdm(total=self.total, initial=self.done, bar_format=layout, leave=False)
            if self.bar is not None:
                self.bar.update(self.done - self.bar.n)
