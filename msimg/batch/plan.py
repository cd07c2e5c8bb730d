"""Every output's name, settled before any work starts."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, MsimgError, OptionError
from ..files import formats
from ..outputs.kinds import KINDS
from .inputs import Found, Input, find
from .task import OutputName, Task

_FILE_SUFFIX = re.compile(r"\.(?!v\d+$)\d?[a-z][a-z\d]{1,6}")  # but not run.v2 or hr_0.5


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    output: str | os.PathLike[str] | None = None  # a file or a folder
    format: str | None = None
    suffix: str | None = None  # in place of "_filtered" and the like
    recursive: bool = False


@dataclass
class Job:
    input: Path
    targets: dict[str, Path]  # by kind
    named: bool = False  # whether the user named the one target, which is then replaced
    error: Exception | None = None


def plan(task: Task, named: Sequence[Path], options: OutputOptions) -> tuple[list[Job], Found]:
    output = None if options.output is None else Path(options.output)
    suffix = options.format and "." + options.format.lower().lstrip(".")
    if suffix and not task.knows(suffix):
        raise OptionError(f"this command cannot write the format {options.format!r}")
    if options.suffix and ("/" in options.suffix or os.sep in options.suffix):
        raise OptionError("a suffix cannot name a folder: use -o for that")
    single = output if output and _names_a_file(task, os.fspath(options.output or "")) else None
    if single:
        if suffix and not _same_format(suffix, formats.suffix_of(single)):
            raise OptionError(f"the format {options.format} contradicts the name {single}")
        suffix = formats.suffix_of(single)
    elif output and os.path.exists(output) and not output.is_dir():
        raise OptionError(f"{output} is not a folder, and its suffix names no format")

    found = find(task, named, options.recursive, output)
    jobs = [Job(item.path, {}, bool(single), item.error) for item in found.inputs]
    wanted: list[list[OutputName]] = []
    for job in jobs:
        try:
            wanted.append([] if job.error else task.outputs(job.input, suffix))
        except OptionError:
            raise
        except (OSError, MsimgError) as error:
            job.error = error
            wanted.append([])
    read = [path for path in task.identity() if isinstance(path, Path)]
    sources = [
        part for path in read + [job.input for job in jobs] for part in formats.parts_of(path)
    ]
    # With their folders, since a Zarr output is a folder too.
    places = {place for path in sources for place in (path, *Path(os.path.realpath(path)).parents)}
    protected = set(map(_identity, places)) - {None}

    if single:
        if len(jobs) > 1 or any(len(outputs) > 1 for outputs in wanted):
            raise OptionError(f"there are several outputs, so -o must name a folder, not {single}")
        if _identity(single) in protected:
            raise OptionError(f"-o names an input, {single}, which is never overwritten")
        if formats.is_zarr_group(single):
            raise OptionError(f"{single} is a Zarr group: name an array in it, ending in .zarr")
        for job, outputs in zip(jobs, wanted):
            job.targets = {item.kind: single for item in outputs}
        return jobs, found

    _give_names(jobs, found.inputs, wanted, output, options.suffix)
    for job in jobs:
        for target in job.targets.values():
            if _identity(target) in protected:
                job.error = InputError(
                    f"its output {target} is also an input, so it is not overwritten: "
                    "leave it out and use --force, or name another folder with -o"
                )
    return jobs, found


def _same_format(a: str, b: str) -> bool:
    return formats.BY_SUFFIX.get(a, a) == formats.BY_SUFFIX.get(b, b)


def _names_a_file(task: Task, name: str) -> bool:
    path = Path(name)
    folder = name.endswith(("/", os.sep)) or (os.path.isdir(path) and not formats.is_zarr(path))
    suffix = formats.suffix_of(path)
    if not (folder or task.knows(suffix)) and _FILE_SUFFIX.fullmatch(suffix):
        raise OptionError(f"this command cannot write {suffix}; for a folder, give {name}/")
    return not folder and task.knows(suffix)


def _give_names(
    jobs: list[Job],
    inputs: list[Input],
    wanted: list[list[OutputName]],
    folder: Path | None,
    tag: str | None,
) -> None:
    """Inputs whose names would clash get their own suffix added, then their folder's name."""

    def name(index: int, attempt: int) -> None:
        path, branch, _ = inputs[index]
        stem, outputs = formats.stem_of(path), wanted[index]
        kind, parent = formats.suffix_of(path).replace(".", "_"), path.absolute().parent.name
        attempts = stem, stem + kind, f"{parent}_{stem}", f"{parent}_{stem}{kind}_{index + 1}"
        place = folder / branch if folder else path.parent
        for item in outputs:
            own = KINDS[item.kind].tag
            ending = own if tag is None else tag + own * (len(outputs) > 1)
            jobs[index].targets[item.kind] = place / (attempts[attempt] + ending + item.suffix)

    def keys(job: Job) -> set[str]:  # as a file system that ignores case would see them
        places = (
            os.path.join(os.path.realpath(path.parent), path.name) for path in job.targets.values()
        )
        return {unicodedata.normalize("NFC", place).casefold() for place in places}

    clashing = list(range(len(jobs)))
    for attempt in range(4):
        for index in clashing:
            name(index, attempt)
        places = list(map(keys, jobs))
        uses = Counter(place for group in places for place in group)
        clashing = [i for i, group in enumerate(places) if any(uses[place] > 1 for place in group)]
        if not clashing:
            return
    for index in clashing:
        jobs[index].error = InputError("its output would have the same name as another input's")


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
