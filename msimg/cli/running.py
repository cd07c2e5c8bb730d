"""Running a task on the command line's inputs: pipes, reports and the exit status."""

import contextlib
import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..batch.plan import Job, OutputOptions, plan
from ..batch.runner import Report, RunOptions, run
from ..batch.task import Task
from ..errors import MsimgError, OptionError
from ..options import take
from ..outputs.kinds import TEXT_SUFFIXES
from ..runtime.atomic import temporary
from .console import Console, complain

PIPE = "-"


def run_batch(task: Task, flags: dict[str, Any], finish: bool = True) -> list[Report]:
    """`flags` are those of `options.inputs`, `options.batch` and perhaps `options.tiles`.

    With `finish` off, standard output is left to the caller. Exits if anything failed.
    """
    names, as_json = flags["inputs"], flags.get("as_json", False)
    output_options, run_options = take(OutputOptions, flags), take(RunOptions, flags)
    piped_in = PIPE in names
    piped_out = output_options.output == PIPE or (piped_in and output_options.output is None)
    if piped_in and len(names) > 1:
        raise OptionError("standard input (-) must be the only input")
    if piped_in and sys.stdin.isatty():
        raise OptionError("standard input is a terminal: pipe a file into it")
    if piped_out and as_json:
        raise OptionError("--json and the output cannot share standard output: name a file with -o")

    with Console(flags["quiet"]) as console, contextlib.ExitStack() as stack:
        paths = [Path(name) for name in names]
        streams = [path for path in paths if path.is_fifo()]  # such as the shell's <(...)
        if piped_in or piped_out or streams:
            import shutil
            import tempfile

            spool = stack.enter_context(temporary(Path(tempfile.mkdtemp(prefix="msimg-"))))
            if piped_in or (streams and len(paths) == 1):
                if output_options.output is None and streams:
                    raise OptionError("the input is a pipe, so name the output with -o")
                source = sys.stdin.buffer if piped_in else stack.enter_context(open(paths[0], "rb"))
                paths, piped_in = [spool / "stdin"], True
                with open(paths[0], "wb") as copy:
                    shutil.copyfileobj(source, copy)
            if piped_out:
                output_options, run_options = (
                    replace(output_options, output=spool / "out"),
                    replace(run_options, recorded=False),
                )
        jobs, found = plan(task, paths, output_options)
        if piped_out:
            _check_pipe(jobs)
        if found.passed_over:
            counts = ", ".join(f"{count} {kind}" for kind, count in found.passed_over.most_common())
            console.say(f"msimg: passed over {counts}")
        if not jobs:
            raise MsimgError(f"found nothing to work on in {', '.join(names)}")

        def show(report: Report) -> None:
            name = names[0] if piped_in else str(report.input)
            with console.above_the_bar():
                if report.error:
                    complain(f"{name}: {report.error}")
                elif report.status != "planned":
                    skipped = report.status == "skipped"
                    console.say(f"{name}: {'already done' if skipped else report.message}")
                if not finish:
                    for path in report.outputs:
                        console.say(f"wrote {path}")
                elif as_json:
                    _print([_as_json(name, report).encode()])
                elif not piped_out:
                    _print([os.fsencode(path) for path in report.outputs])

        console.total = len(jobs)
        reports = run(task, jobs, run_options, show, console.advance)
        if failures := sum(report.status == "failed" for report in reports):
            if len(reports) > 1:
                console.say(f"msimg: {failures} of {len(reports)} inputs failed")
            sys.exit(1)
        if piped_out and not run_options.dry_run:
            with open(reports[0].outputs[0], "rb") as result:
                shutil.copyfileobj(result, sys.stdout.buffer)
            sys.stdout.flush()
    return reports


def _check_pipe(jobs: list[Job]) -> None:
    targets = [path for job in jobs for path in job.targets.values()]
    if len(jobs) > 1 or len(targets) > 1 or any(path.suffix == ".zarr" for path in targets):
        raise OptionError("standard output takes one file, so -o must name a folder")
    if sys.stdout.isatty() and any(path.suffix not in TEXT_SUFFIXES for path in targets):
        raise OptionError(
            "binary data never goes to a terminal: redirect it, or name a file with -o"
        )


def _print(lines: list[bytes]) -> None:
    # The results are the files, so a reader that has gone is no reason to stop.
    with contextlib.suppress(BrokenPipeError):
        sys.stdout.buffer.write(b"".join(line + b"\n" for line in lines))
        sys.stdout.buffer.flush()


def _as_json(name: str, report: Report) -> str:
    return json.dumps(
        {
            "input": name,
            "status": report.status,
            "outputs": list(map(str, report.outputs)),
            "settings": report.settings,
            "segments": report.segments,
            "seconds": round(report.seconds, 3),
            "error": report.error,
        }
    )
