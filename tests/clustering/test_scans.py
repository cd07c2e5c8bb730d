import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation
from sklearn.metrics import adjusted_rand_score

from msimg import MsimgError
from msimg.clustering import surface
from msimg.clustering.scans import cluster_scan
from msimg.files.meshes import Mesh, read_mesh, write_ply


def cube(count, noise, seed=0):
    """Points on a turned cube of side 2, and their faces."""
    rng = np.random.default_rng(seed)
    points, faces = rng.uniform(-1, 1, (count, 3)), rng.integers(0, 6, count)
    points[np.arange(count), faces // 2] = faces % 2 * 2 - 1
    turn = Rotation.from_rotvec(rng.normal(size=3))
    return turn.apply(points + rng.normal(0, noise, points.shape)), faces


@pytest.mark.parametrize(
    ("count", "noise", "scale"), [(600, 0.02, 1), (6000, 0.02, 1e-6), (12_000, 0.01, 1e6)]
)
def test_a_noisy_cube_has_six_faces(count, noise, scale):
    points, faces = cube(count, noise, seed=count)
    scan = cluster_scan((points + 5e6) * scale)
    assert scan.count == 6
    assert adjusted_rand_score(faces, scan.labels) > 0.85
    assert np.all(np.diff(np.bincount(scan.labels)) <= 0)


def test_the_sign_of_a_normal_does_not_matter():
    a, b = Rotation.from_rotvec(np.random.default_rng(0).normal(size=(2, 3))).apply([0, 0, 1])
    features = surface.unsigned(np.array([a, -a, b]))
    assert np.array_equal(features[0], features[1])
    assert np.linalg.norm(features[0] - features[2]) == pytest.approx(
        np.linalg.norm(np.cross(a, b))
    )


def test_normals_and_curvature_of_a_sphere_and_a_plane():
    sphere = np.array(trimesh.creation.icosphere(3).vertices)
    plane = np.random.default_rng(0).uniform(-1, 1, (600, 3)) * [1, 1, 0]
    round_, flat = surface.estimate(sphere), surface.estimate(plane)
    assert np.abs((round_.normals * sphere).sum(axis=1)).min() > 0.99
    assert flat.curvatures.max() < 1e-6 < 0.02 < round_.curvatures.min()


def test_parallel_planes_are_whole_and_apart_and_copies_share_a_label():
    plane = np.random.default_rng(0).uniform(-1, 1, (1500, 3)) * [1, 1, 0.01]
    labels = cluster_scan(np.vstack([plane, plane + [0, 0, 0.4], plane[:9]])).labels
    assert labels.tolist() == [0] * 1500 + [1] * 1500 + [0] * 9


@pytest.mark.parametrize("points", [np.eye(4)[:, :3], np.arange(90).reshape(30, 3)])
def test_a_few_points_or_a_line_are_one_surface(points):
    assert cluster_scan(points, min_size=20).count == 1


@pytest.mark.parametrize(
    ("points", "bandwidth", "cause"),
    [
        (np.ones((9, 2)), None, "three columns"),
        (np.ones((9, 3)), None, "distinct points"),
        (np.eye(4)[:, :3], 1.0, "three numbers"),
        (np.eye(4)[:, :3], (1, 0, 1), "normal"),
    ],
)
def test_bad_scans_are_named(points, bandwidth, cause):
    with pytest.raises(MsimgError, match=cause):
        cluster_scan(points, bandwidth=bandwidth)


@pytest.mark.parametrize("with_faces", [False, True])
def test_a_ply_keeps_map_coordinates_faces_and_labels(tmp_path, with_faces):
    box, path = trimesh.creation.box(), tmp_path / "box.ply"
    vertices = box.vertices + 5_000_000.123
    mesh = Mesh(vertices, box.faces) if with_faces else Mesh.cloud(vertices)
    colours = np.arange(24).reshape(8, 3)
    write_ply(path, mesh, box.vertices, np.zeros(8), colours, np.arange(1, 9))
    assert all(map(np.array_equal, read_mesh(path.read_bytes(), ".ply"), mesh))
    loaded = trimesh.load(path, process=False)
    assert np.array_equal(loaded.visual.vertex_colors[:, :3], colours)
    assert loaded.metadata["_ply_raw"]["vertex"]["data"]["label"].tolist() == list(range(1, 9))


def test_an_obj_keeps_its_vertices_in_order_across_materials():
    text = b"""mtllib absent.mtl
v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0 # caf\xe9\nv 0 0 1\nv 9 9 9\nvt 0 0\nvt 1 1
o a\nusemtl red\nf 1/1 2/1 3/2 4/2\no b\nusemtl blue\nf 1/2 2/2 5/1\n"""
    mesh = read_mesh(text, ".OBJ")
    assert mesh.vertices[[1, 4, 5]].tolist() == [[1, 0, 0], [0, 0, 1], [9, 9, 9]]
    assert len(mesh.faces) == 3


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_damaged_meshes_are_refused(encoding):
    whole = trimesh.PointCloud(cube(99, 0)[0]).export(file_type="ply", encoding=encoding)
    assert len(read_mesh(whole, ".ply").vertices) == 99
    for content, suffix in (whole[:900], ".ply"), (b"hello", ".ply"), (b"hello", ".obj"):
        with pytest.raises(MsimgError, match=suffix[1:].upper()):
            read_mesh(content, suffix)


def town(extent):
    """Sloping ground seen from above, with a flat roof 4 m up in every square of 40 m."""
    rng = np.random.default_rng(0)
    places = rng.uniform(0, extent, (extent**2, 2))
    roofs = (np.abs(places % 40 - 20) < 8).all(axis=1)
    heights = places[:, 0] / 20 + 4 * roofs + rng.normal(0, 0.04, len(roofs))
    return np.c_[places, heights], roofs


@pytest.mark.parametrize("extent", [40, 160])
def test_roofs_are_apart_from_the_ground_whatever_the_extent(extent):
    points, roofs = town(extent)
    scan = cluster_scan(points + [5e5, 5e6, 0])
    assert scan.count == 1 + (extent // 40) ** 2
    assert np.mean((scan.labels > 0) == roofs) > 0.995


def test_modes_give_each_surfaces_plane(run):
    points, roofs = town(40)
    np.savetxt("town.xyz", points)
    run("cluster", "town.xyz", "--modes")
    ground, roof = np.genfromtxt("town_modes.csv", delimiter=",", names=True)
    assert roof["points"] == roofs.sum()
    assert list(roof[["normal_x", "normal_y", "normal_z"]]) == pytest.approx(
        [-0.05, 0, 1], abs=0.003
    )
    assert [ground["offset"], roof["offset"]] == pytest.approx([0, 4], abs=0.05)
    assert roof["rms_distance"] == pytest.approx(0.04, rel=0.15)
