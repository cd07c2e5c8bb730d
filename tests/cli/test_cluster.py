import csv
import json
import subprocess
import sys

import imageio.v3 as iio
import numpy as np
import pytest
import trimesh
from click.testing import CliRunner
from sklearn.metrics import adjusted_rand_score

from msimg.cli.main import cli
from msimg.clustering import cluster

from ..benchmarks.clustering import blobs
from ..clustering.test_scans import cube

POINTS, TRUTH = blobs(150, 3, 2)
POINTS = POINTS.round(2)
COLOURS = np.array([[200, 30, 30], [20, 90, 200], [240, 230, 90]])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    monkeypatch.chdir(tmp_path)
    rows = [f"p{i},{x},{y}" for i, (x, y) in enumerate(POINTS)]
    (tmp_path / "points.csv").write_text("\n".join(["name,x $a^$,y $a^$", *rows]))
    return tmp_path


def run(*arguments, status=0):
    result = CliRunner().invoke(cli, ["cluster", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def read(name):
    with open(name, newline="") as file:
        return list(csv.DictReader(file))


def labels(name):
    return np.array([int(row["label"]) for row in read(name)])


def test_a_table_comes_back_labelled_with_its_modes_and_a_plot():
    result = run("points.csv", "--modes", "--plot")
    assert result.stdout.split() == ["points_clusters.csv", "points_modes.csv", "points_plot.png"]
    assert list(read("points_clusters.csv")[7].values())[:3] == ["p7", *map(str, POINTS[7])]
    expected = cluster(POINTS)
    assert np.array_equal(labels("points_clusters.csv"), expected.labels + 1)
    assert [float(row["y $a^$"]) for row in read("points_modes.csv")] == expected.modes[
        :, 1
    ].tolist()
    assert f"--bandwidth {expected.bandwidth} (stable)" in result.stderr
    assert iio.imread("points_plot.png").std() > 0


def test_one_blob_says_that_nothing_is_stable():
    np.save("blob.npy", POINTS[TRUTH == 0])
    assert "1 cluster of 50 points" in (message := run("blob.npy").stderr)
    assert "no stable run" in message


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_an_array_gives_a_table_or_labels(dims):
    points, truth = blobs(150, 3, dims)
    np.save("a.npy", points.squeeze())
    report = json.loads(run("a.npy", "--bandwidth", "3", "--json", "--plot").stdout)
    assert (report["segments"], report["settings"]["bandwidth"]) == (3, 3)
    run("a.npy", "--bandwidth", "3", "-o", "labels.npy")
    assert np.array_equal(np.load("labels.npy"), labels("a_clusters.csv"))
    assert adjusted_rand_score(truth, np.load("labels.npy")) == 1


def test_columns_give_groups_weights_bandwidths_and_kernels(folder):
    rng = np.random.default_rng(0)
    mass, width = rng.uniform(0.5, 2, (2, 150))
    kernels = rng.choice(["flat", "gaussian"], 150)
    rows = [",".join(map(str, row)) for row in zip(*POINTS.T, mass, width, kernels)]
    (folder / "t.csv").write_text("\n".join(["x,y,mass,h,k", *rows]))
    matrices = np.eye(2) * width[:, None, None] + 0.2
    np.save("h.npy", matrices)
    for flags, options in {
        "--weights mass --bandwidth-from h --kernel-from k": {
            "weights": mass,
            "bandwidth": width,
            "kernel": kernels,
        },
        "--columns x --columns 2 --bandwidth 1,2": {"groups": [[0], [1]], "bandwidth": [1, 2]},
        "--columns x,y --bandwidth-from h.npy": {"bandwidth": matrices},
        "--columns x,y --adaptive --kernel biweight": {"adaptive": True, "kernel": "biweight"},
    }.items():
        run("t.csv", *flags.split())
        assert np.array_equal(labels("t_clusters.csv"), cluster(POINTS, **options).labels + 1)


def test_a_table_goes_through_a_pipe(folder):
    content = (folder / "points.csv").read_bytes().replace(b",", b";").replace(b".", b",")
    command = [sys.executable, "-m", "msimg", "cluster", "-"]
    lines = subprocess.run(command, input=content, capture_output=True, check=True).stdout
    found = [int(line.split(b";")[-1]) for line in lines.splitlines()[1:]]
    assert adjusted_rand_score(TRUTH, found) == 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_an_image_gives_its_dominant_colours_and_their_palette(dtype):
    truth = np.repeat([0, 1, 2, 0], [20, 15, 10, 5]) * np.ones((40, 1), int)
    noisy = COLOURS[truth] + np.random.default_rng(0).integers(-3, 4, (40, 50, 3))
    image = np.dstack([noisy, np.full((40, 50), 255)])
    image[:4] = 0, 255, 0, 0  # transparent, so this green is no colour
    gain = np.iinfo(dtype).max // 255
    iio.imwrite("flag.tif", (image * gain).astype(dtype))
    run("flag.tif")
    palette = read("flag_palette.csv")
    assert [row["share"] for row in palette] == ["0.5", "0.3", "0.2"]
    found = np.array([[int(row[band]) for band in ("red", "green", "blue")] for row in palette])
    assert np.abs(found / gain - COLOURS).max() <= 2
    picture = iio.imread("flag_clusters.tif")
    assert np.array_equal(picture[4:, :, :3], found[truth[4:]])
    assert np.array_equal(picture[..., 3], image[..., 3] * gain)
    assert run("flag.tif", "-o", "one.png").stdout.split() == ["one.png"]


@pytest.mark.parametrize("name", ["cube.ply", "cube.xyz", "cube.csv"])
def test_a_scan_gives_a_labelled_ply(name):
    points, faces = cube(1500, 0.01)
    if name == "cube.ply":
        trimesh.PointCloud(points).export(name)
    else:
        np.savetxt(name, np.c_[points, faces], delimiter=" " if name == "cube.xyz" else ",")
    assert "6 surfaces" in run(name, *["--scan", "--plot"] * (name == "cube.csv")).stderr
    found = trimesh.load("cube_clusters.ply").metadata["_ply_raw"]["vertex"]["data"]
    assert set(found["label"]) == set(range(1, 7))
    assert len(set(found[["red", "green", "blue"]].tolist())) == 6
    assert adjusted_rand_score(faces, found["label"]) > 0.9


def test_a_mesh_keeps_its_faces():
    mesh = trimesh.creation.box().subdivide().subdivide().subdivide().subdivide()
    mesh.export("box.obj")
    assert "6 surfaces" in run("box.obj", "--plot").stderr
    assert np.array_equal(trimesh.load("box_clusters.ply", process=False).faces, mesh.faces)


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--bandwidth 0", 2, "bandwidth must be a positive"),
        ("--bandwidth 1,2", 2, "one for each --columns"),
        ("--scan --bandwidth 1", 2, "three numbers"),
        ("--scan --weights y", 2, "--weights does not apply"),
        ("-o out.png", 2, "cannot be written as .png"),
        ("--columns z", 1, "no column 'z'"),
        ("--columns name", 1, "row 2, column 1 ('name')"),
        ("--scan", 1, "three columns"),
        ("--bandwidth-from absent.npy", 1, "absent.npy"),
        ("--kernel-from name", 1, "kernel must be one of"),
    ],
)
def test_faults_are_named_and_leave_nothing(folder, flags, status, cause):
    assert cause in run("points.csv", *flags.split(), status=status).stderr
    assert [path.name for path in folder.iterdir()] == ["points.csv"]


def test_a_negative_weight_is_named_by_its_row(folder):
    (folder / "w.csv").write_text("x,w\n1,1\n\n2,-1\n")
    assert "row 4, column 2 ('w'): negative" in run("w.csv", "--weights", "w", status=1).stderr
