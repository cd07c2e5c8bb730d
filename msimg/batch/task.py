"""What a command gives the batch to do with each input."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..runtime.memory import Memory


class OutputName(NamedTuple):
    kind: str  # in the table of kinds
    suffix: str


@dataclass(frozen=True)
class Summary:
    """What a task found. The batch adds how the job went, which makes a `Report`."""

    settings: dict[str, Any]  # as resolved, and fit for JSON
    segments: int | None = None
    message: str = ""  # one line for the user, on what was found and with which flags


@dataclass(frozen=True)
class Resources:
    """Where and in how much memory a job runs. None of it changes a result."""

    memory: Memory
    tile: int | None = None
    scratch: Path | None = None
    client: Any = None  # of a Dask scheduler
    alone: bool = True  # whether this is the only job
    progress: Callable[[float], None] = field(default=lambda share: None)


class Task(Protocol):
    def accepts(self, path: Path) -> bool:
        """Whether a file found in a folder is an input."""

    def knows(self, suffix: str) -> bool:
        """Whether an `-o` with this suffix names a file rather than a folder."""

    def outputs(self, path: Path, suffix: str | None) -> list[OutputName]:
        """What an input gives, if the user asked for this format or for none.

        Raises OptionError if the format cannot be right for any input.
        """

    def identity(self) -> list[Any]:
        """All else that decides the results: values with a stable `repr`, and files as `Path`."""

    def run(self, path: Path, targets: dict[str, Path], resources: Resources) -> Summary:
        """Write each output to its target, a temporary name with the right suffix."""
