"""The commands as Python functions, from files to files."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from ..errors import MsimgError
from ..files.reading import Reading
from ..options import Options
from .image_tasks import EdgeTask, FilterTask, ImageTask, SegmentTask
from .plan import Naming, plan
from .runner import Report, Running, run

Place: TypeAlias = str | os.PathLike[str]
T = TypeVar("T")


def filter_files(
    inputs: Place | Iterable[Place], output: Place | None = None, **flags: Any
) -> list[Report]:
    """Do what `msimg filter` does, with its flags as keywords, such as `hs=8, memory="2GB"`.

    Returns a report for each input. If any fails, the rest are finished and MsimgError is raised.
    """
    return _process("filter", inputs, output, flags)


def segment_files(
    inputs: Place | Iterable[Place], output: Place | None = None, **flags: Any
) -> list[Report]:
    """Do what `msimg segment` does. See `filter_files`."""
    return _process("segment", inputs, output, flags)


def edge_files(
    inputs: Place | Iterable[Place], output: Place | None = None, **flags: Any
) -> list[Report]:
    """Do what `msimg edge` does. See `filter_files`."""
    return _process("edge", inputs, output, flags)


def take(cls: type[T], flags: dict[str, Any]) -> T:
    """Build a dataclass from the flags that are its fields, and remove those."""
    names = [field.name for field in dataclasses.fields(cls)]  # type: ignore[arg-type]
    return cls(**{name: flags.pop(name) for name in names if name in flags})


def reading(flags: dict[str, Any]) -> Reading:
    flags["mask"] = None if flags.get("mask") is None else Path(flags["mask"])
    return take(Reading, flags)


def image_task(command: str, flags: dict[str, Any]) -> ImageTask:
    settings = take(Options, flags), reading(flags)
    if command == "segment":
        emit = flags.pop("emit", None) or ()
        return SegmentTask(*settings, emit.split(",") if isinstance(emit, str) else emit)
    return FilterTask(*settings) if command == "filter" else EdgeTask(*settings)


def _process(
    command: str, inputs: Place | Iterable[Place], output: Place | None, flags: dict[str, Any]
) -> list[Report]:
    flags["output"] = output
    task, naming, running = image_task(command, flags), take(Naming, flags), take(Running, flags)
    if flags:
        raise TypeError(f"{command}_files() got an unexpected keyword argument {min(flags)!r}")
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    jobs, _ = plan(task, list(map(Path, paths)), naming)
    reports = run(task, jobs, running)
    failures = [f"{report.input}: {report.error}" for report in reports if report.error]
    if failures or not reports:
        raise MsimgError("\n".join(failures) or "found no images")
    return reports
