"""From the files and folders that the user named to the files to work on."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..files import formats, side_files
from . import records
from .task import Task


class Input(NamedTuple):
    path: Path
    branch: Path = Path()  # its folder, from the one that the user named
    error: OSError | None = None


@dataclass
class Found:
    inputs: list[Input] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)  # by suffix, or by reason


def find(task: Task, named: Sequence[Path], recursive: bool, output: Path | None) -> Found:
    found = Found()
    avoided = output and os.path.realpath(output)

    def search(folder: Path, branch: Path, above: set[str]) -> Iterator[Input]:
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            yield Input(folder, branch, error)
            return
        if slices := _series(paths):
            named_folder = folder.resolve() if folder.name in ("", "..") else folder
            yield Input(named_folder, branch.parent)
            paths = [path for path in paths if path not in slices]
        for path in paths:
            if path.name.startswith("."):
                found.passed_over["hidden"] += 1
            elif not _is_folder(path):
                if _accepts(task, path):
                    yield Input(path, branch)
                else:
                    found.passed_over[formats.suffix_of(path) or "without a suffix"] += 1
            elif not recursive:
                found.passed_over["folders (add -r)"] += 1
            elif (real := os.path.realpath(path)) not in above and real != avoided:
                yield from search(path, branch / path.name, above | {real})

    listed: dict[tuple[str, str], Input] = {}
    for path in named:
        for item in (
            search(path, Path(), {os.path.realpath(path)}) if _is_folder(path) else [Input(path)]
        ):
            listed.setdefault((os.path.realpath(item.path.parent), item.path.name), item)
    sources = {os.path.realpath(item.path) for item in listed.values()}
    for item in listed.values():
        made_from = {record.source_of(item.path) for record in records.look_up(item.path)}
        if (made_from & sources) - {os.path.realpath(item.path)}:
            found.passed_over["earlier results"] += 1
        else:
            found.inputs.append(item)
    return found


def _series(paths: list[Path]) -> set[Path]:
    """A folder's DICOM files, if they are slices that make it one input."""
    files = formats.dicom_files(paths)
    return set(files) if len(files) > 1 and formats.module("dicom").is_series(files) else set()


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not formats.is_zarr(path)


def _accepts(task: Task, path: Path) -> bool:
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):
        return False  # reading a pipe or a device could block for ever
    if path.suffix.lower() in side_files.SUFFIXES or path.name == "DICOMDIR":
        return False
    try:
        return task.accepts(path)
    except OSError:
        return True  # so that it fails aloud
