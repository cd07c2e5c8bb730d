"""Which files are msimg's own unedited results, of which input, and made with which settings.

A result is known by its name and a digest of its content, so it stays known when its folder moves
and stops being known when it is edited. The records lie in the user's state folder because many
formats, CSV among them, have no room for one. Without its record, a file is never replaced.

A record is one JSON file, `results/<name and size>/<content>/<source>`, each part a digest. Most
inputs are thus cleared without being read, and no look-up grows with the number of records.
Version 1 had one file for each name and size, beside `results`, with a line for each record.
"""

import contextlib
import functools
import hashlib
import json
import os
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from ..runtime.atomic import remove

DAY = 86_400  # seconds
# Records of results that are gone from their place, or have moved, are kept within these bounds.
UNUSED_DAYS, MOST_UNPLACED = 365, 50_000


class Record(NamedTuple):
    content: str
    source: str  # relative to the result's folder
    job: str  # a digest of the input's content and the settings
    summary: dict[str, Any]
    place: str = ""  # where the result was last seen

    def source_of(self, result: Path) -> str:
        return os.path.realpath(os.path.join(os.path.realpath(result.parent), self.source))


def digest(*parts: Any) -> str:
    """Of values, and of the content of those that are paths."""
    total = hashlib.sha256()
    for part in parts:
        if not isinstance(part, Path):
            total.update(ascii(part).encode())
            continue
        for path in _files(part):
            with open(path, "rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:32]


def look_up(result: Path, source: Path | None = None) -> list[Record]:
    """The records of a file as it is now: all of them, or those that name this source."""
    try:
        key = _key(result.name, result)
        if not ((_results() / key).exists() or (_root() / key).exists()):
            return []
        content = digest(result)
    except OSError:
        return []
    folder, earlier = _results() / key / content, _version_1(_root() / key).get(content, {})
    if source is None:
        files, found = folder.glob("*"), [record for group in earlier.values() for record in group]
        return found + [record for file in files if (record := _read(file))]
    relative = _relative(source, result)
    record = _read(folder / digest(relative))
    return [record] if record else earlier.get(relative, [])


def remember(draft: Path, result: Path, source: Path, job: str, summary: dict[str, Any]) -> None:
    """Record a finished draft, before it takes the name `result`."""
    with contextlib.suppress(OSError):
        record = Record(digest(draft), _relative(source, result), job, summary, _place(result))
        _write(_file(_key(result.name, draft), record), record)


def renew(result: Path, record: Record) -> None:
    """Note that a result is still in use, and where."""
    with contextlib.suppress(OSError):
        if record.place != _place(result):
            _write(_file(_key(result.name, result), record), record._replace(place=_place(result)))


def superseded(result: Path, found: list[Record], draft: Path) -> list[Path]:
    """The files of those of a result's records that will mean nothing once a draft replaces it."""
    here = [record for record in found if record.place == _place(result)]
    stale = [record for record in here if record.content != digest(draft)]
    return [_file(_key(result.name, result), record) for record in stale]


def forget(files: list[Path]) -> None:
    for file in files:
        remove(file)
        with contextlib.suppress(OSError):  # unless they hold more
            file.parent.rmdir()
            file.parent.parent.rmdir()


def prune() -> None:
    """At most once a day."""
    stamp, now = _results() / "pruned", time.time()
    with contextlib.suppress(OSError):
        if stamp.exists() and stamp.stat().st_mtime > now - DAY:
            return
        stamp.touch()
        files = _results().glob("*/*/*")
        unplaced = sorted(((f.stat().st_mtime, f) for f in files if _is_unplaced(f)), reverse=True)
        recent = sum(used > now - UNUSED_DAYS * DAY for used, _ in unplaced)
        forget([file for _, file in unplaced[min(recent, MOST_UNPLACED) :]])


def _is_unplaced(file: Path) -> bool:
    try:
        result = Path(record.place if (record := _read(file)) else "")
        return not result.name or _key(result.name, result) != file.parent.parent.name
    except OSError:
        return True


def _version_1(shelf: Path) -> dict[str, dict[str, list[Record]]]:
    try:
        status = shelf.stat()
        return _shelf(shelf, status.st_mtime_ns, status.st_size)
    except OSError:
        return {}


@functools.lru_cache(64)
def _shelf(path: Path, modified: int, size: int) -> dict[str, dict[str, list[Record]]]:
    """By content and source. Parsed once, since thousands of results may share it."""
    found: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in filter(None, map(_parsed, path.read_bytes().splitlines())):
        found[record.content][record.source].append(record)
    return found


def _read(file: Path) -> Record | None:
    try:
        return _parsed(file.read_bytes())
    except OSError:
        return None


def _parsed(text: bytes) -> Record | None:
    """A record that is cut off or garbled is none."""
    try:
        record = Record(*json.loads(text))
    except (ValueError, TypeError):
        return None
    texts = record.content, record.source, record.job, record.place
    whole = all(isinstance(text, str) and "\0" not in text for text in texts)
    keys = record.summary.keys() if isinstance(record.summary, dict) else None
    return record if whole and keys == {"settings", "segments", "message"} else None


def _write(file: Path, record: Record) -> None:
    _root().mkdir(0o700, parents=True, exist_ok=True)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(record))


def _file(key: str, record: Record) -> Path:
    return _results() / key / record.content / digest(record.source)


def _key(name: str, content: Path) -> str:
    return digest(name, sum(path.stat().st_size for path in _files(content)))


def _relative(source: Path, result: Path) -> str:
    try:
        return os.path.relpath(os.path.realpath(source), os.path.realpath(result.parent))
    except ValueError:  # on Windows, between drives
        return os.path.realpath(source)


def _place(result: Path) -> str:
    return os.path.join(os.path.realpath(result.parent), result.name)


def _root() -> Path:
    return Path(os.path.expanduser(os.environ.get("XDG_STATE_HOME") or "~/.local/state"), "msimg")


def _results() -> Path:
    return _root() / "results"


def _files(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
