import csv
import json
from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile

import msimg

from .. import naive

SPACING = 2.5, 1, 1


def phantom(noise=6, seed=0):
    """A ball, a box and a rod, in thick slices."""
    z, y, x = np.indices((24, 60, 70)) * np.reshape(SPACING, (3, 1, 1, 1))
    truth = np.zeros(z.shape, int)
    truth[(z - 25) ** 2 + (y - 20) ** 2 + (x - 20) ** 2 < 13**2] = 1
    truth[(abs(z - 35) < 12) & (abs(y - 42) < 10) & (abs(x - 48) < 14)] = 2
    truth[(y - 12) ** 2 + (x - 55) ** 2 < 6**2] = 3
    values = np.array([100, 160, 210, 50])[truth] + np.random.default_rng(seed).normal(
        0, noise, z.shape
    )
    return values.astype(np.int16), truth


def assert_structures(labels, truth):
    for structure in range(4):
        found, real = labels == np.bincount(labels[truth == structure]).argmax(), truth == structure
        assert 2 * np.sum(found & real) / (found.sum() + real.sum()) >= 0.95


@pytest.mark.parametrize(
    ("noise", "options"), [(6, {}), (15, {}), (6, {"hs": 4}), (6, {"fast": True})]
)
def test_each_structure_of_a_phantom_is_found(noise, options):
    volume, truth = phantom(noise)
    result = msimg.segment(volume, spacing=SPACING, **options)
    assert_structures(result.labels, truth)
    naive.check_segments(result.labels, min_size=20)


def test_automatic_bandwidths_reach_the_next_slice():
    assert msimg.segment(phantom()[0], spacing=(9, 1, 1)).settings["hs"] > 9
    volume, truth = phantom()
    very_thick = msimg.segment(volume, spacing=(30, 1, 1))
    assert (very_thick.settings["hs"], very_thick.settings["fast"]) == (45, True)
    assert_structures(very_thick.labels, truth)


def test_nifti_keeps_its_affine_and_labels_are_not_squeezed(run):
    volume, truth = phantom()
    affine = np.array([[0, -1, 0, 30], [1, 0, 0, -20], [0, 0, 2.5, 7], [0, 0, 0, 1]])
    nibabel.save(nibabel.Nifti1Image(volume.T.astype(np.uint8), affine), "a.nii.gz")
    run("segment", "a.nii.gz", "--emit", "labels,mean,csv,overlay")
    run("edge", "a.nii.gz")
    for name in "labels", "segmented", "overlay", "edges":
        image = nibabel.load(f"a_{name}.nii.gz")
        assert np.array_equal(image.affine, affine)
        assert image.shape == volume.T.shape
    labels = nibabel.load("a_labels.nii.gz")
    assert labels.get_data_dtype() == np.uint32
    assert_structures(np.asarray(labels.dataobj).T, truth)
    first = next(csv.DictReader(Path("a_regions.csv").read_text().splitlines()))
    assert float(first["physical_area"]) == 2.5 * int(first["area"])
    assert float(first["map_z"]) == pytest.approx(7 + 2.5 * float(first["centroid_z"]))


def test_a_fourth_nifti_axis_is_the_feature_vector(run):
    volume, truth = phantom(3)
    series = np.stack([np.full_like(volume, 100), np.full_like(volume, 100), volume], axis=-1)
    image = nibabel.Nifti1Image(
        series.transpose(2, 1, 0, 3) * 0.5, np.diag([1, 1, 2.5, 1]), dtype=np.int16
    )
    nibabel.save(image, "a.nii")
    run("segment", "a.nii", "--emit", "labels,mean")
    assert_structures(np.asarray(nibabel.load("a_labels.nii").dataobj).T, truth)
    assert np.abs(nibabel.load("a_segmented.nii").get_fdata() - image.get_fdata()).mean() < 1


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_stacks_keep_their_axes_and_spacing_and_times_are_separate(run, flavour):
    (first, truth), (second, _) = phantom(), phantom(seed=1)
    stack = np.stack([np.stack([v, v // 2], axis=1) for v in (first, second[:, ::-1])]).astype(
        np.uint16
    )
    notes = (
        {"spacing": 1.25, "unit": "um"}
        if flavour == "imagej"
        else {"PhysicalSizeZ": 1.25, "PhysicalSizeY": 0.5, "PhysicalSizeX": 0.5}
    )
    tifffile.imwrite(
        "a.tif", stack, resolution=(2, 2), metadata={"axes": "TZCYX", **notes}, **{flavour: True}
    )
    run("segment", "a.tif", "--emit", "labels,mean,csv,overlay")
    with tifffile.TiffFile("a_segmented.tif") as file:
        assert (file.series[0].axes, file.series[0].kind) == ("TZCYX", flavour)
        assert np.abs(file.asarray().astype(int) - stack).mean() < 6
        assert "1.25" in file.pages[0].description
    labels = tifffile.imread("a_labels.tif")
    assert_structures(labels[0], truth)
    assert_structures(labels[1], truth[:, ::-1])
    assert {
        row["frame"] for row in csv.DictReader(Path("a_regions.csv").read_text().splitlines())
    } == {"0", "1"}


@pytest.mark.parametrize("name", ["a.npy", "a.tif"])
def test_unknown_axes_are_asked_for(run, name):
    volume = phantom()[0][10:13]
    np.save(name, volume) if name == "a.npy" else tifffile.imwrite(
        name, volume, photometric="minisblack"
    )
    assert "--axes" in run("filter", name, status=1).stderr
    read = np.load if name == "a.npy" else tifffile.imread
    bandwidths = {"hs": 3, "hr": 20, "space": "raw"}
    flags = [f"--{key}={value}" for key, value in bandwidths.items()]
    slices = np.stack([msimg.filter(plane, **bandwidths) for plane in volume])
    for given, expected in [
        (["--axes", "ZYX"], msimg.filter(volume, **bandwidths)),
        (["--spacing", "2,1,1"], msimg.filter(volume, spacing=(2, 1, 1), **bandwidths)),
        (["--axes", "CYX"], msimg.filter(volume, channel_axis=0, **bandwidths)),
        (["--axes", "TYX"], slices),
        (["--per-slice"], slices),
    ]:
        (output,) = json.loads(run("filter", name, *flags, *given, "--json").stdout)["outputs"]
        assert np.abs(read(output) - expected).mean() < 0.02, given


def test_a_volume_is_refused_where_only_a_flat_image_fits(run):
    np.save("a.npy", phantom()[0])
    assert "stack" in run("segment", "a.npy", "--axes", "ZYX", "-o", "a.svg", status=1).stderr
    assert "stack" in run("filter", "a.npy", "--axes", "ZYX", "-o", "a.png", status=1).stderr
