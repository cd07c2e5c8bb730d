"""Microscopes' and scanners' files: units, axes, calibration, OME-Zarr and DICOM."""

import csv
import sys
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest
import tifffile
import zarr

from ..scenes import five_labels, sample

STACK = np.stack([five_labels() * 40] * 4)
STACK[2:] += 20
VOXELS = np.count_nonzero(STACK[0, 0, 0] == STACK)


def voxel_volume(run, name, *flags):
    row = next(
        csv.DictReader(run("segment", name, "-o", "-", "--emit", "csv", *flags).stdout.split())
    )
    assert int(row["area"]) == VOXELS
    return float(row["physical_area"]) / VOXELS


def zooms(path):
    header = nibabel.load(path).header
    return pytest.approx(header.get_zooms()[:3]), header.get_xyzt_units()[0]


def imagej(notes, pixels=STACK, per_unit=5):
    text = f"ImageJ=1.54\nimages=4\nslices=4\n{notes}\n"
    layout = {"metadata": None, "photometric": "minisblack", "resolution": (per_unit, per_unit)}
    tifffile.imwrite("a.tif", pixels, description=text, **layout)


@pytest.mark.parametrize(
    ("notes", "per_unit", "depth"),
    [
        ("unit=micron", 5, 1),
        ("unit=\\u00B5m\nspacing=0.5", 5, 0.5),
        ("unit=nm\nzunit=micron\nspacing=0.5", 1 / 200, 0.5),
    ],
)
def test_imagej_depths(run, notes, per_unit, depth):
    imagej(notes, per_unit=per_unit)
    run("filter", "a.tif")
    run("filter", "a_filtered.tif", "-o", "b.nii")
    assert zooms("b.nii") == ((0.2, 0.2, depth), "micron")


def test_an_unknown_unit_is_kept_but_never_converted(run):
    imagej("unit=cubit")
    run("filter", "a.tif")
    assert tifffile.TiffFile("a_filtered.tif").imagej_metadata["unit"] == "cubit"
    assert "'cubit'" in run("filter", "a.tif", "-o", "b.nii", status=1).stderr


@pytest.mark.parametrize(("offset", "gain"), [(-32768.0, 1.0), (2.0, 0.25)])
def test_imagej_calibration(run, offset, gain):
    imagej(f"cf=0\nc0={offset}\nc1={gain}", STACK + np.uint16(31_700))
    run("segment", "a.tif")
    assert np.array_equal(tifffile.imread("a_segmented.tif"), (STACK + 31_700.0) * gain + offset)


def test_ome_units_and_channel_names(run):
    notes = {"axes": "ZCYX", "Channel": {"Name": ["DAPI", "GFP"]}}
    notes |= {f"PhysicalSize{axis}": size for axis, size in zip("XYZ", (2000, 2000, 1))}
    notes |= {"PhysicalSizeXUnit": "Å", "PhysicalSizeYUnit": "Å"}
    tifffile.imwrite("a.ome.tif", np.stack([STACK, STACK], axis=1), metadata=notes)
    assert voxel_volume(run, "a.ome.tif") == pytest.approx(0.04)
    run("filter", "a.ome.tif", "--bands", "2,1")
    pixels = tifffile.xml2dict(tifffile.tiffcomment("a_filtered.tif"))["OME"]["Image"]["Pixels"]
    assert [channel["Name"] for channel in pixels["Channel"]] == ["GFP", "DAPI"]


def test_nifti_units_and_vectors(run):
    image = nibabel.Nifti1Image(
        np.stack([STACK.T] * 3, -1)[..., None, :], np.diag([1e-3] * 3 + [1])
    )
    image.header.set_xyzt_units("meter")
    image.header.set_intent("vector")
    nibabel.save(image, "a.nii")
    run("filter", "a.nii", "-o", "b.tif")
    assert voxel_volume(run, "b.tif") == pytest.approx(1e9)
    run("filter", "a.nii")
    result = nibabel.load("a_filtered.nii")
    assert (result.shape, result.header.get_intent()[0]) == (image.shape, "vector")


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(("name", "volume"), [("a.zarr", 0.08), ("a.zarr/half", 0.32)])
def test_ome_zarr(run, version, name, volume):
    axes = [
        {"name": "c"},
        *({"name": axis, "type": "space", "unit": "nanometer"} for axis in "zyx"),
    ]
    levels = [
        {"path": path, "coordinateTransformations": [{"type": "scale", "scale": [1, 2e3, n, n]}]}
        for path, n in (("full", 200), ("half", 400))
    ]
    notes = {"multiscales": [{"axes": axes, "datasets": levels}]}
    attributes = {"ome": notes} if version == 3 else notes
    group = zarr.create_group("a.zarr", zarr_format=version, attributes=attributes)
    for level in levels:
        group.create_array(level["path"], data=STACK[None])
    assert voxel_volume(run, name) == pytest.approx(volume)


def test_a_zarr_keeps_its_axes(run):
    zarr.create_array("a.zarr", data=five_labels().T, dimension_names=["x", "y"])
    run("segment", "a.zarr", "-o", "b.png")
    run("segment", "a.zarr")
    result = zarr.open_array("a_segmented.zarr")
    assert result.metadata.dimension_names == ("x", "y")
    assert np.array_equal(result[...], five_labels().T)


def test_a_slide_is_its_finest_level_with_its_scale(run):
    photo, title = sample("coffee"), "Aperio Image Library v12\r\n"
    with tifffile.TiffWriter("a.svs") as file:
        file.write(photo, tile=(240, 240), description=title + "600x400|MPP = 0.5", metadata=None)
        file.write(photo[::4, ::4], description=title + "600x400 -> 150x100", metadata=None)
        for name, part in ("label", photo[:40, :40]), ("macro", photo[:20, :64]):
            file.write(part, description=title + name, metadata=None)
    rows = csv.DictReader(run("segment", "a.svs", "-o", "-", "--emit", "csv").stdout.split())
    assert sum(float(row["physical_area"]) for row in rows) == 600 * 400 / 4


def write_slice(path, pixels, height, series="1.2.3"):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = pydicom.uid.CTImageStorage, "1.2.4"
    dataset.PatientName, dataset.SeriesInstanceUID = "Confidential^Name", series
    dataset.set_pixel_data(pixels.astype(np.uint16), "MONOCHROME2", 12)
    dataset.RescaleSlope, dataset.RescaleIntercept, dataset.PixelSpacing = 2, -1000, [0.5, 0.25]
    dataset.ImageOrientationPatient = [1, 0, 0, 0, 0, -1]  # coronal
    dataset.ImagePositionPatient = [10, height, 30]
    dataset.preamble = b"II*\0".ljust(128, b"\0")
    dataset.save_as(path, enforce_file_format=True)


@pytest.fixture
def series(run):
    Path("1.2.3").mkdir()
    for name, z in zip(["IM1", "IM2", "a.dcm", "IM.4"], [2, 0, 3, 1]):
        write_slice(f"1.2.3/{name}", STACK[z], 20 + 3 * z)


@pytest.mark.parametrize("flags", [[], ["--tile", 40]])
def test_a_folder_of_slices_is_one_volume(run, series, flags):
    assert run("segment", "1.2.3", *flags).stdout == "1.2.3_segmented.nii.gz\n"
    result = nibabel.load("1.2.3_segmented.nii.gz")
    assert np.array_equal(result.get_fdata().T, 2.0 * STACK - 1000)
    assert nibabel.affines.apply_affine(result.affine, [4, 2, 1]).tolist() == [-11, -23, 29]
    assert b"Confidential" not in result.to_bytes()
    assert run("segment", ".", "-r", "--resume", "-q", "--json").stdout.count("skipped") == 1
    write_slice("1.2.3/IM2", STACK[3], 20)
    assert "already done" not in run("segment", "1.2.3", "--resume").stderr


def test_one_slice(run, series):
    run("segment", "1.2.3/IM2", "-o", "b.tif")
    assert np.array_equal(tifffile.imread("b.tif"), 2.0 * STACK[0] - 1000)
    assert b"Confidential" not in Path("b.tif").read_bytes()


@pytest.mark.parametrize(
    ("height", "uid", "cause"),
    [(35, "1.2.3", "missing"), (20, "1.2.3", "one position"), (32, "1.9", "2 DICOM series")],
)
def test_slices_that_are_no_volume_are_refused(run, series, height, uid, cause):
    write_slice("1.2.3/IM5", STACK[0], height, uid)
    assert cause in run("segment", "1.2.3", status=1).stderr


def test_dicom_names_its_extra(run, series, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydicom", None)
    (line,) = run("segment", "1.2.3", status=1).stderr.splitlines()
    assert "'.[dicom]'" in line
