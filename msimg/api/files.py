"""The commands as Python functions, from files to files."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from ..batch.plan import OutputOptions, plan
from ..batch.runner import Report, RunOptions, run
from ..batch.task import Task
from ..batch.tasks.images import image_task
from ..errors import MsimgError
from ..files.read_options import ReadOptions
from ..options import Options, take
from .keywords import (
    CutoutFileKeywords,
    EdgeFileKeywords,
    FilterFileKeywords,
    Place,
    SegmentFileKeywords,
    defaults_from,
)

Inputs: TypeAlias = Place | Iterable[Place]
_with_defaults = Options, ReadOptions, OutputOptions, RunOptions


@defaults_from(*_with_defaults)
def filter_files(
    inputs: Inputs, output: Place | None = None, **keywords: Unpack[FilterFileKeywords]
) -> list[Report]:
    """Do what `msimg filter` does, with its flags as keywords, such as `hs=8, memory="2GB"`.

    Returns a report for each input. If any fails, the rest are finished and MsimgError is raised.
    """
    return _process(image_task("filter", keywords), inputs, {**keywords, "output": output})


@defaults_from(*_with_defaults)
def segment_files(
    inputs: Inputs, output: Place | None = None, **keywords: Unpack[SegmentFileKeywords]
) -> list[Report]:
    """Do what `msimg segment` does. See `filter_files`."""
    return _process(image_task("segment", keywords), inputs, {**keywords, "output": output})


@defaults_from(*_with_defaults)
def edge_files(
    inputs: Inputs, output: Place | None = None, **keywords: Unpack[EdgeFileKeywords]
) -> list[Report]:
    """Do what `msimg edge` does. See `filter_files`."""
    return _process(image_task("edge", keywords), inputs, {**keywords, "output": output})


@defaults_from(*_with_defaults)
def cutout_files(
    inputs: Inputs, output: Place | None = None, **keywords: Unpack[CutoutFileKeywords]
) -> list[Report]:
    """Do what `msimg cutout` does, with points as (row, column). See `filter_files`."""
    from ..batch.tasks.cutout import cutout_task  # which loads SciPy

    return _process(cutout_task(keywords), inputs, {**keywords, "output": output})


def _process(task: Task, inputs: Inputs, keywords: Mapping[str, Any]) -> list[Report]:
    run_options = take(RunOptions, keywords)
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    jobs, _ = plan(task, list(map(Path, paths)), take(OutputOptions, keywords))
    reports = run(task, jobs, run_options)
    failures = [f"{report.input}: {report.error}" for report in reports if report.error]
    if failures or not reports:
        raise MsimgError("\n".join(failures) or "found no images")
    return reports
