"""The records by which results are known: damaged ones, earlier versions', and their growth."""

import os
import time
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
import rasterio.shutil
import tifffile

from msimg.batch import records

from ..scenes import five_regions, quantise

PICTURE = quantise(five_regions())
TABLE, RESULT = b"x,y\n0,0\n0,1\n9,9\n9,8\n", b"x,y,label\r\n0,0,1\r\n0,1,1\r\n9,9,2\r\n9,8,2\r\n"
# What msimg 0.1.0 recorded when it made that result.
SHELF = "daae1991903c7b9c7a5b35bb9bdc0638"
RECORD = (
    '["f03610519f77021cfc8fc0cb266c44ce", "a.csv", "f965f06001a5d3c2faea5022d4046fe7clusters", '
    '{"settings": {"bandwidth": 3.0, "stable": null, "kernel": "flat", "adaptive": false, '
    '"seeds": "auto", "max_iter": 300, "tol": 0.001, "columns": ["x", "y"], "converged": 4, '
    '"unconverged": 0}, "segments": 2, '
    '"message": "2 clusters of 4 points in x, y, with --bandwidth 3"}]\n'
)


@pytest.fixture
def state():
    return Path(os.environ["XDG_STATE_HOME"], "msimg")


def stored(state):
    return list(state.glob("results/*/*/*"))


def test_results_of_version_1_are_still_known(run, state):
    Path("a.csv").write_bytes(TABLE)
    Path("a_clusters.csv").write_bytes(RESULT)
    assert "--force" in run("cluster", "a.csv", status=1).stderr
    state.mkdir()
    (state / SHELF).write_text(RECORD[:50] + "\n" + RECORD)
    (record,) = records.look_up(Path("a_clusters.csv"), Path("a.csv"))
    assert record.summary["segments"] == 2
    assert "1 earlier results" in run("cluster", ".", "--bandwidth", 30).stderr
    assert Path("a_clusters.csv").read_bytes() != RESULT


@pytest.mark.parametrize("damage", [b"", b'["a", "b', b"\xff\0", b"[1, 2, 3, {}]", b"7", b"null"])
def test_a_damaged_record_is_none(run, state, damage):
    iio.imwrite("a.png", PICTURE)
    run("filter", "a.png")
    stored(state)[0].write_bytes(damage)
    assert "--force" in run("filter", "a.png", "--resume", status=1).stderr
    run("filter", "a.png", "--force")
    assert "already done" in run("filter", "a.png", "--resume").stderr


def test_resuming_reads_only_each_results_own_record(run, monkeypatch):
    for number in range(20):
        Path(f"in/{number}").mkdir(parents=True)
        iio.imwrite(f"in/{number}/image.png", PICTURE[:8, :8])
    run("filter", "in", "-r", "-o", "out")
    parsed, parse = [], records._parsed
    monkeypatch.setattr(records, "_parsed", lambda text: parsed.append(text) or parse(text))
    assert run("filter", "in", "-r", "-o", "out", "--resume").stderr.count("already done") == 20
    assert len(parsed) == 20


def test_records_go_with_their_results(run, state, monkeypatch):
    iio.imwrite("a.png", PICTURE)
    for hr in range(1, 6):
        run("filter", "a.png", "--hr", hr)
    run("edge", "a.png")
    assert len(stored(state)) == 2
    Path("a_edges.png").unlink()
    later = time.time() + 400 * records.DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert "already done" in run("filter", "a.png", "--hr", 5, "--resume").stderr
    assert len(stored(state)) == 1


def test_input_and_output_on_different_drives(run, monkeypatch):
    def refuse(*_):
        raise ValueError("path is on mount 'C:', start on mount 'D:'")

    iio.imwrite("a.png", PICTURE)
    monkeypatch.setattr(os.path, "relpath", refuse)
    run("filter", "a.png", "-o", "out")
    assert "already done" in run("filter", "a.png", "-o", "out", "--resume").stderr


@pytest.mark.parametrize("name", ["a.tif", "outer.vrt", "mask"])
@pytest.mark.parametrize("change", ["pixels", "place"])
def test_resume_notices_every_file_of_an_input(run, name, change):
    tifffile.imwrite("a.tif", PICTURE)
    tifffile.imwrite("b.tif", PICTURE)
    Path("a.TFW").write_text("10\n0\n0\n-10\n5\n5\n")
    rasterio.shutil.copy("a.tif", "inner.vrt", driver="VRT")
    Path("outer.vrt").write_text(Path("inner.vrt").read_text().replace("a.tif", "inner.vrt"))
    command = "filter", *(["b.tif", "--mask", "a.tif"] if name == "mask" else [name]), "--resume"
    run(*command)
    assert "already done" in run(*command).stderr
    if change == "pixels":
        tifffile.imwrite("a.tif", np.flip(PICTURE))
    else:
        Path("a.TFW").write_text("20\n0\n0\n-20\n5\n5\n")
    assert "already done" not in run(*command).stderr


@pytest.mark.parametrize("command", [["segment", "-o", "poster.pdf"], ["cluster", "-o", "x.svg"]])
def test_a_format_that_is_not_written_is_no_folder(run, command):
    iio.imwrite("a.png", PICTURE)
    assert "cannot write" in run(*command, "a.png", status=2).stderr
    assert os.listdir() == ["a.png"]
    for folder in f"{command[2]}/", command[2], "run.v2", "hr_0.5":
        assert Path(run(command[0], "a.png", "-o", folder).stdout.split()[0]).parent.is_dir()
