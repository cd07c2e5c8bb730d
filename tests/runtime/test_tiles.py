"""Tiles, on disk and on a cluster, give exactly the whole image's result."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile

import msimg
from msimg.filtering.cpu import Device
from msimg.filtering.smoothing import filter_image, filter_settings
from msimg.image.statistics import ImageStatistics
from msimg.image.user_arrays import ArrayOptions, from_array
from msimg.options import Options
from msimg.outputs import pictures
from msimg.outputs.tables import table_of
from msimg.runtime.workspace import Workspace
from msimg.segmentation.graph import graph
from msimg.segmentation.segmented import segment_image

from ..known_answers import DRAWINGS, MEASUREMENTS
from ..scenes import five_regions, holes, patches, quantise, sample


def everything(image, mask, options, tile):
    scene, _ = from_array(image, ArrayOptions(channel_axis=-1, mask=mask))
    statistics, workspace = ImageStatistics(scene), Workspace(tile=tile)
    segments = segment_image(scene, statistics, options, workspace)
    table = table_of(segments, scene.volume) | graph(segments, statistics)
    smooth = filter_image(scene, statistics, filter_settings(statistics, options), workspace)
    return smooth, segments.partition.labels(), pictures.edges(segments), *table.values()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    "rule",
    [
        {"hs": 4.5, "hr": 6},
        {"soft": True},
        {"hs": 13, "detail": "fine"},
        {"hs": 4.5, "hr": 12, "max_size": 320},
        {"soft": True, "max_size": 400},
        {"superpixels": 17},
    ],
)
def test_tiled_equals_whole(seed, rule):
    rng = np.random.default_rng(seed)
    volume = seed % 4 == 3
    shape = tuple(rng.integers(8, 24, 3) if volume else rng.integers(30, 130, 2))
    image = patches(shape, 1 if volume else 3, seed, noise=rng.uniform(1, 7))
    image = quantise(image / 100) if seed % 3 else image.astype(np.float32)
    mask = holes(shape, seed) if seed % 2 else None
    options = Options(**rule, fast=seed >= 6, min_size=int(rng.choice([1, 20, 150])))
    whole, tiled = (
        everything(image, mask, options, tile) for tile in (None, int(rng.integers(9, 40)))
    )
    assert all(map(np.array_equal, whole, tiled))


@pytest.mark.parametrize("name", [*MEASUREMENTS, *DRAWINGS])
def test_tiled_equals_whole_for_every_kind_of_scene(name):
    image = MEASUREMENTS[name](0).pixels if name in MEASUREMENTS else DRAWINGS[name]().pixels
    whole, tiled = (everything(np.atleast_3d(image), None, Options(), t) for t in (None, 53))
    for expected, found in zip(whole, tiled):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("fast", [False, True])
def test_paths_that_leave_the_first_margin(monkeypatch, fast):
    photo, options = sample("astronaut")[:120, 100:300], Options(hs=6, hr=12, fast=fast)
    whole = everything(photo, None, options, None)
    monkeypatch.setattr(Device, "margin", 0)
    assert all(map(np.array_equal, whole, everything(photo, None, options, 31)))


def test_a_flat_image_is_one_segment_and_a_speck_on_a_corner_is_absorbed():
    image = np.full((40, 40, 1), 50, np.uint8)
    image[18:22, 18:22] = 200
    for min_size, count in (16, 2), (17, 1):
        assert everything(image, None, Options(hs=3, min_size=min_size), 10)[1].max() == count


LAYOUTS = {
    "strips": {"rowsperstrip": 7, "compression": "zlib"},
    "tiles": {"tile": (32, 48), "compression": "lzw"},
    "planes": {"planarconfig": "separate", "compression": "zlib", "tile": (32, 32)},
    "plain": {"byteorder": ">"},
    "turned": {"extratags": [(274, "H", 1, 6, True)]},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_in_tiles(run, layout):
    pixels = np.dstack([quantise(five_regions(), 65535), holes((64, 96)) * np.uint16(65535)])
    pixels = np.moveaxis(pixels, 2, 0) if layout == "planes" else pixels
    tifffile.imwrite(
        "a.tif", pixels, photometric="rgb", extrasamples=["unassalpha"], **LAYOUTS[layout]
    )
    for command in (
        ["filter"],
        ["edge", "--soft"],
        ["segment", "--emit", "mean,labels,overlay,csv,svg"],
    ):
        whole = run(*command, "a.tif", "-o", "whole").stdout.split()
        tiled = run(*command, "a.tif", "-o", "tiled", "--tile", 23).stdout.split()
        assert [Path(path).read_bytes() for path in whole] == [
            Path(path).read_bytes() for path in tiled
        ]
    assert not list(Path().rglob(".*"))


@pytest.mark.parametrize("name", ["a.tif", "a.npy", "a.zarr"])
def test_stacks_in_tiles(run, name):
    import zarr

    stack = np.stack([np.moveaxis(patches((10, 30, 40), 2, t), 3, 1) for t in range(2)]).astype(
        np.uint16
    )
    if name == "a.tif":
        tifffile.imwrite(name, stack, ome=True, metadata={"axes": "TZCYX"}, compression="zlib")
    else:
        (np.save if name == "a.npy" else zarr.save_array)(name, stack)
    run("filter", name, "--axes", "TZCYX", "--tile", 16, "-o", "b.zarr")
    run("filter", name, "--axes", "TZCYX", "-o", "b.npy")
    assert np.array_equal(zarr.open_array("b.zarr")[...], np.load("b.npy"))
    assert 0 < np.abs(np.load("b.npy").astype(int) - stack).mean() < 3


def test_tiling_starts_by_itself_and_checks_the_scratch_space(run, monkeypatch):
    import shutil

    tifffile.imwrite("a.tif", np.zeros((6000, 6000), np.uint8), tile=(256, 256), compression="zlib")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: type("Usage", (), {"free": 10**6}))
    assert "--scratch" in run("segment", "a.tif", "--memory", "400MB", status=1).stderr
    assert os.listdir() == ["a.tif"]


def test_tiles_on_one_machine_need_no_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "dask", None)
    monkeypatch.setitem(sys.modules, "distributed", None)
    tifffile.imwrite("a.tif", sample("coins"))
    run("filter", "a.tif", "--tile", 100)
    assert np.array_equal(tifffile.imread("a_filtered.tif"), msimg.filter(sample("coins")))
    assert (
        "'.[dask]'" in run("filter", "a.tif", "--scheduler", "tcp://127.0.0.1:1", status=1).stderr
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_an_unreachable_scheduler(run, monkeypatch):
    monkeypatch.setattr("msimg.runtime.cluster.CONNECTING_SECONDS", 0.3)
    tifffile.imwrite("a.tif", sample("coins"))
    address = f"tcp://127.0.0.1:{free_port()}"
    (line,) = run("filter", "a.tif", "--scheduler", address, status=1).stderr.splitlines()
    assert address in line


@contextlib.contextmanager
def local_cluster(workers):
    """Its address, and its processes, the scheduler first."""
    from distributed import Client

    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    quiet = {
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
        "cwd": Path(msimg.__file__).parents[1],
    }
    worker = [*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local]
    children = [subprocess.Popen([*dask, "scheduler", "--port", str(port), *local], **quiet)]
    children += [subprocess.Popen(worker, **quiet) for _ in range(workers)]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(workers, timeout=60)
        yield address, children
    finally:
        for child in children:
            child.kill()
            child.wait()


def test_a_cluster_gives_the_local_result_even_if_a_worker_dies(run):
    with local_cluster(workers=2) as (address, children):
        Path("in").mkdir()
        for name in "coffee", "coins":
            tifffile.imwrite(f"in/{name}.tif", sample(name))
        emit = "--emit", "labels,mean,csv"
        run("segment", "in", *emit, "-o", "local")
        run("segment", "in", *emit, "-o", "files", "--scheduler", address)

        def kill_midway():
            while len(list(Path().glob("tiles/.msimg-*/*"))) < 30 and not finished.is_set():
                time.sleep(0.005)
            if not finished.is_set():
                children[1].kill()

        finished = threading.Event()
        threading.Thread(target=kill_midway).start()
        try:
            run(
                "segment",
                "in/coffee.tif",
                *emit,
                "-o",
                "tiles",
                "--scheduler",
                address,
                "--tile",
                100,
            )
        finally:
            finished.set()
        assert children[1].wait(5) == -9
    results = [*Path("files").iterdir(), *Path("tiles").iterdir()]
    assert len(results) == 9
    assert all(path.read_bytes() == Path("local", path.name).read_bytes() for path in results)


def test_a_retry_on_a_worker_starts_afresh(run):
    import pyogrio

    from msimg.batch.tasks.images import image_task

    tifffile.imwrite("a.tif", quantise(five_regions()))
    targets = {"gpkg": Path("draft.gpkg"), "labels": Path("draft.zarr")}
    for _ in range(2):
        image_task("segment", {})._run_afresh(Path("a.tif"), targets)
    assert pyogrio.read_info("draft.gpkg")["features"] == 5


@pytest.mark.parametrize("dying", ["scheduler", "worker"])
def test_a_cluster_that_dies_is_an_error(monkeypatch, dying):
    from msimg.runtime import cluster

    monkeypatch.setattr(cluster, "ANSWER_SECONDS", 2)
    with local_cluster(workers=1) as (address, children), cluster.connect(address) as client:
        threading.Timer(0.5, children[dying == "worker"].kill).start()
        with pytest.raises(msimg.MsimgError, match=dying):
            cluster.run_remotely(client, time.sleep, [(600,)])


def test_seams_hold_each_pair_of_ports_once_not_each_pixel(monkeypatch):
    from msimg.segmentation.classical import merging

    sizes, seams = [], merging.Seams
    monkeypatch.setattr(
        merging, "Seams", lambda *given: sizes.append(len(given[0])) or seams(*given)
    )
    assert everything(np.ones((40, 40, 40, 1)), None, Options(hs=2), 20)[1].max() == 1
    assert sizes == [19]  # the pairs of tiles in which one reaches into the other
