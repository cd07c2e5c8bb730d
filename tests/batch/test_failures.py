"""A write that fails, at whichever byte, leaves the old file and fails the run."""

import contextlib
import resource
from pathlib import Path

import imageio.v3 as iio
import laspy
import numpy as np
import pytest

from msimg.files.formats import WRITABLE
from msimg.outputs.kinds import KINDS

from ..clustering.test_scans import cube
from ..scenes import sample

OWN_SUFFIXES = {kind.suffix for kind in KINDS.values() if kind.command == "segment"} - {None}
CASES = [
    *(["filter", "a.png", "-o", f"b{suffix}", "--hs", 2] for suffix in WRITABLE),
    *(["segment", "a.png", "-o", f"b{suffix}", "--hs", 2] for suffix in sorted(OWN_SUFFIXES)),
    *(
        ["cluster", "a.las", "-o", f"b{suffix}", "--bandwidth", "1,0.4,0.2"]
        for suffix in (".las", ".laz", ".ply", ".npy", ".csv")
    ),
]


@contextlib.contextmanager
def file_size_limit(size):
    """Past it, a write falls short or fails, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", CASES, ids=lambda command: f"{command[0]} {command[3]}")
def test_a_write_that_fails_at_any_byte_loses_nothing(run, capsys, command):
    iio.imwrite("a.png", sample("coffee")[100:170, 200:290])
    scan = laspy.create()
    scan.xyz = cube(300, 0.01)[0]
    scan.write("a.las")
    run(*command)
    before = contents()
    size = max(len(content) for path, content in before.items() if path.parts[0] == command[3])
    limits = [0, 1, size - 40, size - 2, *np.random.default_rng(size).integers(size - 1, size=4)]
    for limit in limits:
        with capsys.disabled(), file_size_limit(int(limit)):  # the capture is a file too
            result = run(*command, status=1)
        assert len(result.stderr.splitlines()) == 1
        assert contents() == before
