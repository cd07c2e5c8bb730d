"""The ways in which GDAL's rasters mark what has no data, and say where they are."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile

from .. import naive
from ..scenes import five_regions, quantise, sample
from .test_formats import labels_of, write_map

VALUES = np.moveaxis(quantise(five_regions()), 2, 0)
VALID = np.indices((64, 96))[1] < 64


@pytest.mark.parametrize("flags", [[], ["--tile", 40]])
@pytest.mark.parametrize(
    ("dtype", "nodata", "options"),
    [
        (
            "float32",
            float(np.finfo("f").min),
            {"sparse_ok": True, "tiled": True, "blockxsize": 32, "blockysize": 32},
        ),
        ("float32", np.nan, {"compress": "lerc"}),
        ("uint8", 15, {"nbits": 4}),
    ],
)
def test_no_data_in_special_layouts(run, dtype, nodata, options, flags):
    write_map(
        "a.tif", np.where(VALID, VALUES[:1] // 20, nodata).astype(dtype), nodata=nodata, **options
    )
    assert np.array_equal(labels_of(run, "a.tif", *flags) > 0, VALID)


def test_side_files(run):
    tifffile.imwrite("a.tif", VALUES[0])
    Path("a.tfw").write_text("10\n0\n0\n-10\n1005\n1995\n")
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open("a.tif", "r+") as file:
        file.write_mask(VALID)
    assert np.array_equal(labels_of(run, "a.tif") > 0, VALID)
    with rasterio.open("labels.tif") as result:
        assert result.transform == rasterio.Affine(10, 0, 1000, 0, -10, 2000)


def test_a_band_that_is_missing_in_places_stays_missing(run):
    bands = VALUES.astype(np.int16)
    bands[1, :4, :20] = -9999
    write_map("a.tif", bands, nodata=-9999)
    settings = json.loads(run("filter", "a.tif", "--hr", 8, "--json").stdout)["settings"]
    assert settings["scale"] > 100 / 255
    with rasterio.open("a_filtered.tif") as result:
        assert np.array_equal(result.read() == -9999, bands == -9999)


def test_planes_and_palettes_are_colour(run):
    from PIL import Image

    picture = Image.fromarray(sample("coffee")[::3, ::3]).quantize()
    picture.save("palette.tif")
    rgb = np.asarray(picture.convert("RGB"))
    tifffile.imwrite("plain.tif", rgb)
    tifffile.imwrite(
        "planes.tif", np.moveaxis(rgb, 2, 0), photometric="rgb", planarconfig="separate"
    )
    expected = labels_of(run, "plain.tif")
    assert all(
        np.array_equal(labels_of(run, f"{name}.tif"), expected) for name in ("palette", "planes")
    )


def test_imagejs_colour_table_is_only_for_show(run):
    table = np.outer([0, 1, 0], np.arange(256) * 257).astype(np.uint16)
    tifffile.imwrite("a.tif", VALUES[0], imagej=True, colormap=table)
    run("filter", "a.tif")
    assert np.abs(tifffile.imread("a_filtered.tif").astype(int) - VALUES[0]).mean() < 3


def test_control_points_give_no_misplaced_polygons(run):
    points = [
        rasterio.control.GroundControlPoint(y, x, 10 + x, 50 - y) for y, x in np.ndindex(2, 2)
    ]
    write_map("a.tif", VALUES, gcps=points, transform=None)
    assert "warp" in run("segment", "a.tif", "--emit", "geojson", status=1).stderr


def test_what_an_input_is_made_of_is_never_overwritten(run):
    import zarr

    write_map("a.tif", VALUES)
    rasterio.shutil.copy("a.tif", "a.vrt", driver="VRT")
    assert "input" in run("filter", "a.vrt", "-o", "a.tif", status=2).stderr
    zarr.open_group("group.zarr", mode="w").create_array("0", data=VALUES[0])
    assert "input" in run("filter", "group.zarr/0", "-o", "group.zarr", status=2).stderr
    assert "group" in run("filter", "a.tif", "-o", "group.zarr", status=2).stderr


def test_an_infrared_band_is_not_alpha(run):
    np.save("a.npy", np.dstack([*VALUES, VALID]).astype(np.uint16) * 30)
    assert labels_of(run, "a.npy").all()


def test_values_too_extreme_to_scale_are_refused(run):
    np.save("a.npy", np.where(VALID, 1.7e308, -1.7e308))
    assert "extreme" in run("segment", "a.npy", "--hr", 8, status=1).stderr
    assert naive.agreement(labels_of(run, "a.npy"), VALID) == 1 < labels_of(run, "a.npy").max()
