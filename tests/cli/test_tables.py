"""`cluster` with no flags, on tables and scans as people have them."""

import csv
import shlex
from pathlib import Path

import laspy
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import msimg

from ..clustering.test_scans import cube

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(3, size=240)
POINTS = np.array([[0, 0], [8, 0], [4, 7]])[TRUTH] + RNG.normal(size=(240, 2))


def save(**columns):
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values())])


def labels(run, *flags, name="a.csv"):
    message = run("cluster", name, "-o", "labels.npy", *flags).stderr
    return np.load("labels.npy"), message


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("host_id", RNG.integers(1000, size=240) ** 2),
        ("CustomerID", np.arange(240)),
        ("account", RNG.integers(10**6, size=240)),
        ("row", RNG.permutation(240)),
        ("t", np.arange(240) / 25),
        ("seen", 1.7e12 + RNG.exponential(6e4, 240).cumsum().round()),
    ],
)
def test_keys_and_timestamps_are_left_out(run, name, values):
    save(**{name: values}, x=POINTS[:, 0], y=POINTS[:, 1])
    found, message = labels(run)
    assert adjusted_rand_score(TRUTH, found) > 0.98
    assert f"left out: {name}" in message
    assert np.array_equal(labels(run, *shlex.split(message.split("with ")[1])[:-1])[0], found)


def test_a_sorted_measurement_is_no_key(run):
    order = np.argsort(POINTS[:, 0])
    save(mass=np.rint(POINTS[order, 0] * 1000), length=POINTS[order, 1])
    assert adjusted_rand_score(TRUTH[order], labels(run)[0]) > 0.98


def test_no_unit_decides_the_result(run):
    results = []
    for factor in 1, 1000, 1e-6:
        save(**{"mass, dry": POINTS[:, 0] * factor}, length=POINTS[:, 1], age=POINTS[::-1, 0] % 1)
        found, message = labels(run)
        results.append(found)
    assert all(adjusted_rand_score(TRUTH, found) > 0.98 for found in results)
    assert np.array_equal(labels(run, *shlex.split(message.split("with ")[1])[:-1])[0], found)


def test_coordinates_keep_their_proportions(run):
    points = POINTS * [1, 0.01]
    save(pos_x=points[:, 0], pos_y=points[:, 1])
    assert np.array_equal(labels(run)[0], msimg.cluster(points).labels + 1)


def test_strays_hide_no_groups(run):
    along = RNG.uniform(-4, 4, (4, 250))
    lines = [(along[0], -6), (along[1], -3), (7, along[2]), (along[3] - 3, along[3] + 5)]
    groups = np.concatenate([np.c_[np.broadcast_arrays(*line)] for line in lines])
    points = np.r_[RNG.normal(groups, 0.25), RNG.uniform(-10, 10, (250, 2))]
    save(x=points[:, 0], y=points[:, 1])
    found, message = labels(run)
    assert (found.max(), adjusted_rand_score(np.arange(1000) // 250, found[:1000])) == (4, 1)
    assert np.array_equal(labels(run, *message.split("with ")[1].split()[:-1])[0], found)


@pytest.mark.parametrize("header", ["address,x,y\n", ""])
def test_every_row_comes_back(run, header):
    rows = [
        f"# {i} Mill Lane,{x},{y}" if i % 9 == 0 else f"{i} Mill Lane,{x},{y}"
        for i, (x, y) in enumerate(POINTS)
    ]
    rows.insert(100, ",,")
    Path("a.csv").write_text("# made in 2024\n" + header + "\n  \n".join(rows) + "\n,,\n")
    found = labels(run)[0]
    assert (len(found), found[100]) == (241, 0)
    assert adjusted_rand_score(TRUTH, np.delete(found, 100)) > 0.98
    run("cluster", "a.csv")
    assert Path("a_clusters.csv").read_text().splitlines()[1:] == list(
        map("{},{}".format, rows, found)
    )


def test_points_without_a_position_get_label_0(run):
    points, faces = cube(3000, 0.005)
    points[::50] = np.nan
    np.savetxt("a.xyz", points)
    found = labels(run, name="a.xyz")[0]
    assert np.array_equal(found == 0, np.isnan(points[:, 0]))
    assert adjusted_rand_score(faces[found > 0], found[found > 0]) > 0.85


@pytest.mark.parametrize("suffix", [".las", ".laz"])
def test_a_las_scan_comes_back_with_labels(run, suffix):
    points, faces = cube(3000, 0.005)
    scan = laspy.create(point_format=6)
    scan.header.offsets, scan.header.scales = [5e5, 4e6, 0], [1e-3] * 3
    scan.xyz, scan.intensity = points + [5e5, 4e6, 0], faces
    scan.write(f"a{suffix}")
    run("cluster", f"a{suffix}")
    run("cluster", f"a_clusters{suffix}")
    result = laspy.read(f"a_clusters_clusters{suffix}")
    assert result.header.are_points_compressed == (suffix == ".laz")
    assert np.array_equal(result.xyz, laspy.read(f"a{suffix}").xyz)
    assert np.array_equal(result.label, result.input_label)
    assert adjusted_rand_score(result.intensity, result.label) > 0.85
    Path(f"b{suffix}").write_bytes(Path(f"a{suffix}").read_bytes()[:-3000])
    run("cluster", f"b{suffix}", status=1)
