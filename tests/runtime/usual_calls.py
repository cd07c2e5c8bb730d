"""Lists the compiled calls that usual jobs make: python -m tests.runtime.usual_calls"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import imageio.v3 as iio

import msimg
from msimg.runtime.jit import ahead, loader
from msimg.runtime.jit.convention import Named

from ..scenes import sample

JOBS = {
    "filter": (msimg.filter_files, 1),
    "segment": (msimg.segment_files, 1),
    "segment large": (msimg.segment_files, 2),
}


def calls_of(job):
    """Found in a process of its own, in which nothing has been called yet."""
    command = [sys.executable, "-m", "tests.runtime.usual_calls", job]
    root = Path(__file__).parents[2]
    return json.loads(subprocess.run(command, cwd=root, capture_output=True, check=True).stdout)


def _name(thing):
    thing = thing.function if isinstance(thing, Named) else thing
    return f"{thing.__module__}.{thing.__name__}"


def _listed(description):
    match description:
        case "tuple", cls, items:
            return "tuple", _name(cls), list(map(_listed, items))
        case "function", named:
            return "function", _name(named)
    return description


def _record(job):
    (run, zoom), calls, load = JOBS[job], [], loader.load

    def recording(function, description):
        symbol = loader.symbol_of(function, description)
        length = len(loader._code(function, description, symbol))
        calls.append((-length, symbol, [_name(function), _listed(description)]))
        return load(function, description)

    loader.load = recording
    ahead._begun.update(JOBS)
    with tempfile.TemporaryDirectory() as folder:
        photo = Path(folder, "photo.png")
        iio.imwrite(photo, sample("coffee").repeat(zoom, axis=0).repeat(zoom, axis=1))
        run(photo, Path(folder, "result.png"))
    return {symbol: call for _, symbol, call in sorted(calls)}


def _write():
    jobs = []
    for job in JOBS:
        lines = [json.dumps({symbol: call})[1:-1] for symbol, call in calls_of(job).items()]
        jobs.append(f'"{job}": {{\n' + ",\n".join(lines) + "\n}")
    ahead.USUAL_CALLS.write_text("{\n" + ",\n".join(jobs) + "\n}\n")


if __name__ == "__main__":
    print(json.dumps(_record(sys.argv[1]))) if sys.argv[1:] else _write()
