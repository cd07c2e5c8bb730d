"""Superpixels, blobs, graphs and measured files, through the commands."""

import csv
import json
import re
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
import rasterio
import tifffile

from ..scenes import five_regions, nuclei, quantise


def columns(path):
    with open(path) as file:
        names, *rows = csv.reader(file)
    return dict(zip(names, np.array(rows, float).T))


@pytest.fixture
def cells(run):
    image, truth = nuclei((150, 170), 8)
    iio.imwrite("cells.png", image)
    return image, truth


@pytest.mark.parametrize("flags", ["--superpixels 40", "--blobs bright", "--max-size 300"])
def test_the_printed_flags_reproduce_a_run(run, cells, flags):
    message = run("segment", "cells.png", *flags.split(), "-o", "a.png").stderr
    run("segment", "cells.png", *message.split(" with ")[-1].split(), "-o", "b.png")
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


@pytest.mark.parametrize("flags", ["--superpixels 40", "--hs 6 --hr 9 --max-size 300"])
def test_tiles_give_the_same_tables(run, cells, flags):
    for folder, tiles in ("a/", []), ("b/", ["--tile", 37]):
        emit = "--emit", "csv,graph", "--measure", "cells.png"
        run("segment", "cells.png", *flags.split(), *emit, *tiles, "-o", folder)
    for name in "cells_regions.csv", "cells_graph.csv":
        assert Path("a", name).read_text() == Path("b", name).read_text()
    assert list(columns("a/cells_graph.csv")) == ["label_a", "label_b", "length", "strength"]


def test_every_kind_is_written_for_blobs(run, cells):
    kinds = "mean,labels,classes,overlay,random,csv,graph,svg,geojson,gpkg"
    done = run(
        "segment", "cells.png", "--blobs", "bright", "--classes", 2, "--emit", kinds, "--json"
    )
    assert json.loads(done.stdout)["segments"] == 8
    assert len(json.loads(Path("cells_regions.geojson").read_text())["features"]) == 8
    assert Path("cells_regions.svg").read_text().count("<path") == 8
    run("edge", "cells.png", "--blobs", "bright", "-o", "lines.svg")
    assert Path("lines.svg").read_text().count("M") == 3 * 4


def test_one_channel_is_segmented_and_all_are_measured_in_each_frame(run, cells):
    image, truth = cells
    frame = np.stack([image, 10 + 10 * (truth > 0)]).astype(np.uint8)
    tifffile.imwrite("a.tif", np.stack([0 * frame, frame]), imagej=True, metadata={"axes": "TCYX"})
    run("segment", "a.tif", "--bands", 1, "--blobs", "bright", "--measure", "a.tif", "-o", "a.csv")
    table = columns("a.csv")
    assert table["frame"].tolist() == [1] * 8
    assert np.array_equal(table["mean_1"], table["measured_mean_1"])
    assert table["measured_max_2"].tolist() == [20] * 8


def test_resume_notices_a_change_in_the_measured_file(run, cells):
    flags = "segment", "cells.png", "--measure", "other.npy", "--emit", "csv", "--resume"
    for value, skipped in (1, False), (1, True), (2, False):
        np.save("other.npy", np.full(cells[0].shape, value))
        assert ("already done" in run(*flags).stderr) == skipped
    assert set(columns("cells_regions.csv")["measured_mean_1"]) == {2}


def test_a_measured_map_must_lie_in_the_same_place(run):
    for name, east in ("a.tif", 5e5), ("b.tif", 5e5 + 10):
        place = {"crs": "EPSG:32632", "transform": rasterio.Affine(10, 0, east, 0, -10, 5e6)}
        with rasterio.open(name, "w", "GTiff", 96, 64, 3, dtype="uint8", **place) as file:
            file.write(quantise(five_regions()).transpose(2, 0, 1))
    assert (
        "elsewhere" in run("segment", "a.tif", "--measure", "b.tif", "-o", "a.csv", status=1).stderr
    )


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--blobs bright --tile 64", 2, "whole image"),
        ("--measure cells.png", 2, "--emit csv"),
        ("--measure small.png --emit csv", 1, "small.png: it has 9 x 9 pixels"),
        ("--measure absent.png --emit csv", 1, "absent.png"),
        ("--superpixels 50000", 0, "not 50000"),
        ("--segments 2 --max-size 900", 0, "--max-size allows no fewer"),
    ],
)
def test_what_cannot_be_done_says_why(run, cells, flags, status, cause):
    iio.imwrite("small.png", np.zeros((9, 9), np.uint8))
    assert cause in run("segment", "cells.png", *flags.split(), status=status).stderr


def test_blobs_that_would_need_tiles_are_refused_from_the_header(run):
    tifffile.imwrite("a.tif", shape=(9000, 9000), dtype=np.uint8)
    done = run("segment", "a.tif", "--blobs", "dark", "--memory", "500MB", status=1)
    assert "not found in tiles" in done.stderr


@pytest.mark.parametrize("command", ["filter", "segment", "edge", "cutout", "cluster", "tune"])
def test_help_has_every_option_under_a_heading(run, command):
    text = run(command, "--help").stdout
    assert text.index("Everyday:") < text.index("--output") < text.index("--quiet")
    assert re.findall(r"--[\w-]+", text.partition("Other:")[2]) == ["--help"]
