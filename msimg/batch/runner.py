"""Running planned jobs side by side, each safely and none stopping the rest."""

import contextlib
import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import MsimgError
from ..files import formats
from ..options import check_count
from ..runtime import threads
from ..runtime.atomic import check_whole, replacing, sweep
from ..runtime.memory import Memory
from . import records
from .plan import Job
from .task import Resources, Summary, Task


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    force: bool = False
    resume: bool = False
    dry_run: bool = False
    recorded: bool = True  # off for the temporary files of a pipe
    jobs: int | None = None
    memory: str | int | None = None
    tile: int | None = None
    scratch: str | os.PathLike[str] | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_count("jobs", self.jobs)
        check_count("tile", self.tile)
        Memory(self.memory)


@dataclass(frozen=True)
class Report:
    """What became of one input. `status` is "ok", "skipped", "planned" or "failed"."""

    input: Path
    status: str
    outputs: list[Path] = field(default_factory=list)
    settings: dict[str, Any] | None = None
    segments: int | None = None
    message: str = ""
    seconds: float = 0.0
    error: str | None = None


def run(
    task: Task,
    jobs: list[Job],
    options: RunOptions,
    on_report: Callable[[Report], None] = lambda report: None,
    on_progress: Callable[[float], None] = lambda files: None,
) -> list[Report]:
    """The callbacks are called from the working threads."""
    with contextlib.ExitStack() as stack:
        client, count = None, options.jobs
        if not options.dry_run:
            for folder in {path.parent for job in jobs for path in job.targets.values()}:
                sweep(folder)
            stack.callback(records.prune)
            if options.scheduler:
                from ..runtime.cluster import connect

                client = stack.enter_context(connect(options.scheduler))
                count = count or max(
                    sum(client.nthreads().values()) * (len(jobs) > 1), threads.cores()
                )
        scratch = None if options.scratch is None else Path(options.scratch)
        resources = Resources(Memory(options.memory), options.tile, scratch, client, len(jobs) == 1)

        def attend(job: Job) -> Report:
            started, left = time.perf_counter(), 1.0

            def progress(share: float) -> None:
                nonlocal left
                share = min(share, left)
                left -= share
                on_progress(share)

            try:
                report = _attend(task, job, options, replace(resources, progress=progress))
            except Exception as error:
                report = Report(job.input, "failed", error=_explain(error, job))
            progress(left)
            report = replace(report, seconds=time.perf_counter() - started)
            on_report(report)
            return report

        with threads.budget(count):
            return threads.each(attend, jobs)


def _attend(task: Task, job: Job, options: RunOptions, resources: Resources) -> Report:
    if job.error:
        raise job.error
    outputs = list(job.targets.values())
    known = [_own_records(job, path, options) for path in outputs]
    if options.dry_run and not options.resume:
        return Report(job.input, "planned", outputs)
    key = _job_key(task, job)
    done = [[r for r in found if r.job == key + kind] for kind, found in zip(job.targets, known)]
    if options.resume and all(done):
        for path, found in zip(outputs, done):
            records.renew(path, found[-1])
        return Report(job.input, "skipped", outputs, **done[0][-1].summary)
    if options.dry_run:
        return Report(job.input, "planned", outputs)

    with contextlib.ExitStack() as stack:
        drafts = {}
        for kind, path in job.targets.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if not os.access(path.parent, os.W_OK):
                raise MsimgError(f"cannot write in the folder {path.parent}: name another with -o")
            # A name that the user gave is written through a link, as other tools do.
            place = Path(os.path.realpath(path)) if job.named else path.absolute()
            drafts[kind] = stack.enter_context(replacing(place, path.name))
        before = list(map(_state, outputs))
        summary: Summary = task.run(job.input.absolute(), drafts, resources)
        stale = []
        for (kind, path), state, found in zip(job.targets.items(), before, known):
            check_whole(drafts[kind])
            if _state(path) != state:  # it was edited, or appeared, during the work
                found = _own_records(job, path, options)
            if options.recorded:
                stale += records.superseded(path, found, drafts[kind])
                records.remember(drafts[kind], path, job.input, key + kind, asdict(summary))
    records.forget(stale)
    return Report(job.input, "ok", outputs, **asdict(summary))


def _job_key(task: Task, job: Job) -> str:
    """A digest of all that decides the results, with every file that each input is made of."""
    parts: list[Any] = [__version__]
    for item in job.input, *task.identity():
        parts += formats.parts_of(item) if isinstance(item, Path) else [item]
    return records.digest(*parts)


def _own_records(job: Job, path: Path, options: RunOptions) -> list[records.Record]:
    """The records that show a file to be this input's result. Raises if it must not be replaced."""
    if not os.path.lexists(path):
        return []
    found = records.look_up(path, job.input)
    if not (found or job.named or options.force):
        raise MsimgError(
            f"{path} exists, and is not msimg's unedited result for this input: "
            "use --force to replace it"
        )
    return found


def _state(path: Path) -> int | None:
    return path.lstat().st_mtime_ns if os.path.lexists(path) else None


def _explain(error: Exception, job: Job) -> str:
    if isinstance(error, OSError) and error.strerror:
        name = Path(os.fsdecode(error.filename)) if error.filename else job.input
        elsewhere = name.absolute() != job.input.absolute() and not name.name.startswith(".msimg")
        return error.strerror + f" ({name})" * elsewhere
    if isinstance(error, MemoryError):
        return "out of memory: a lower --memory works in tiles, and -j 1 on one file at a time"
    text = " ".join(str(error).split())
    return text if isinstance(error, MsimgError) else f"{type(error).__name__}: {text}"
