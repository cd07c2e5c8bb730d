"""Which files are msimg's own unedited results, of which input, and made with which settings.

A result is known by its name and a digest of its content, so it stays known when its folder moves
and stops being known when it is edited. The records lie in the user's state folder because many
formats, CSV among them, have no room for one. Without its record, a file is never replaced.
"""

import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple


class Record(NamedTuple):
    content: str
    source: str  # relative to the result's folder
    job: str  # a digest of the input's content and the settings
    summary: dict[str, Any]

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


def look_up(result: Path) -> list[Record]:
    """The records of a file as it is now."""
    try:
        lines = _shelf(result.name, result).read_text().splitlines()
        content = digest(result)
    except OSError:
        return []
    return [Record(*json.loads(line)) for line in lines if content in line and line.endswith("}]")]


def remember(draft: Path, result: Path, source: Path, job: str, summary: dict[str, Any]) -> None:
    """Record a finished draft, before it takes the name `result`."""
    with contextlib.suppress(OSError, ValueError):
        relative = os.path.relpath(os.path.realpath(source), os.path.realpath(result.parent))
        line = json.dumps(Record(digest(draft), relative, job, summary)) + "\n"
        shelf = _shelf(result.name, draft)
        shelf.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(shelf, "a+") as file:
            file.seek(0)
            if line not in file:
                file.write(line)


def _shelf(name: str, content: Path) -> Path:
    """Name and size pick the file of records, so most inputs are cleared without being read."""
    key = digest(name, sum(path.stat().st_size for path in _files(content)))
    root = os.path.expanduser(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
    return Path(root, "msimg", key)


def _files(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
