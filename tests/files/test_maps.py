"""The ways in which GDAL's rasters mark what has no data, and say where they are."""

import json
import sys
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import rasterio.rpc
import rasterio.shutil
import shapely
import tifffile
import zarr
from rasterio.features import rasterize

from .. import naive
from ..scenes import five_labels, five_regions, quantise, sample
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


def place(path):
    with rasterio.open(path) as file:
        return file.transform, file.crs, file.rpcs and file.rpcs.to_dict()


UTM = [(34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0))]


@pytest.mark.parametrize(
    "tags",
    [
        [(33550, "d", 3, (10, 10, 0)), (274, "H", 1, 4)],
        [(33550, "d", 3, (10, 10, 0)), (274, "H", 1, 6)],
        [(33550, "d", 3, (10, -10, 0))],
    ],
)
def test_results_lie_where_gdal_puts_the_input(run, tags):
    tifffile.imwrite("a.tif", five_labels() * 40, extratags=UTM + tags)
    run("segment", "a.tif", "--emit", "labels,gpkg")
    assert place("a_labels.tif") == place("a.tif")
    labels = tifffile.imread("a_labels.tif")
    assert naive.same_partition(labels, five_labels())
    _, _, shapes, (names, *_) = pyogrio.raw.read("a_regions.gpkg")
    drawn = rasterize(
        zip(shapely.from_wkb(shapes), names), labels.shape, transform=place("a.tif")[0]
    )
    assert np.array_equal(drawn, labels)


@pytest.mark.parametrize(
    "crs", ["+proj=eqearth +lon_0=20", "+proj=ob_tran +o_proj=moll +o_lat_p=30"]
)
def test_a_system_that_only_a_side_file_holds_is_kept(run, crs):
    grid = {"crs": f"{crs} +datum=WGS84", "transform": rasterio.Affine.scale(10, -10)}
    with rasterio.open("a.tif", "w", "GTiff", 96, 64, 3, dtype="uint8", **grid) as file:
        file.write(VALUES)
    assert Path("a.tif.aux.xml").exists()
    run("filter", "a.tif")
    assert place("a_filtered.tif") == place("a.tif")


def test_rpcs_beside_a_file_are_kept(run):
    terms = {f"{a}_{b}_coeff": [1.0] + [0.5] * 19 for a in ("line", "samp") for b in ("num", "den")}
    names = "height", "lat", "long", "line", "samp"
    terms |= {f"{name}_{part}": 2.0 for name in names for part in ("off", "scale")}
    options = {"dtype": "uint8", "rpcs": rasterio.rpc.RPC(**terms), "profile": "BASELINE"}
    with rasterio.open("a.tif", "w", "GTiff", 96, 64, 3, **options) as file:
        file.write(VALUES)
    Path("a.tif.aux.xml").unlink(missing_ok=True)
    assert Path("a.RPB").exists()
    run("filter", "a.tif")
    assert place("a_filtered.tif")[2]["line_num_coeff"] == terms["line_num_coeff"]


def test_without_gdal_a_plain_map_is_read_alike_and_others_are_refused(run, monkeypatch):
    write_map("a.tif", VALUES * VALID, nodata=0)
    with rasterio.open("a.tif", "r+") as file:
        file.update_tags(AREA_OR_POINT="Point")
    tifffile.imwrite("b.tif", VALUES[0], extratags=[*UTM, (33550, "d", 3, (10, -10, 0))])
    tifffile.imwrite("c.TIF", VALUES[0])
    Path("c.TFW").write_text("10\n0\n0\n-10\n5\n5\n")
    expected = run("segment", "a.tif", "-o", "-", "--emit", "csv").stdout
    monkeypatch.setitem(sys.modules, "rasterio", None)
    assert run("segment", "a.tif", "-o", "-", "--emit", "csv").stdout == expected
    assert "'gis'" in run("segment", "b.tif", status=1).stderr
    assert "c.TFW needs the 'gis'" in run("segment", "c.TIF", status=1).stderr


@pytest.mark.parametrize("taken", [False, True])
def test_each_band_may_have_its_own_no_data_value(run, taken):
    bands = VALUES[:2].copy()
    bands[0, ~VALID], bands[1, :, 40:] = 255, 0
    if taken:  # each is a valid sample in the other band
        bands[0, :20, :20], bands[1, :20, :20] = 0, 255
    write_map("a.tif", bands)
    rasterio.shutil.copy("a.tif", "a.vrt", driver="VRT")
    head, *parts = Path("a.vrt").read_text().split("<SimpleSource>")
    marked = (f"<NoDataValue>{v}</NoDataValue><SimpleSource>{p}" for v, p in zip((255, 0), parts))
    Path("a.vrt").write_text(head + "".join(marked))
    assert np.array_equal(labels_of(run, "a.vrt") > 0, VALID)
    run("filter", "a.vrt")
    with rasterio.open("a.vrt") as given, rasterio.open("a_filtered.tif") as result:
        assert np.array_equal(result.read_masks(), given.read_masks())
        assert np.ma.allclose(result.read(masked=True) * 1.0, given.read(masked=True), atol=9)


def test_other_ways_of_marking_no_data(run):
    write_map("a.tif", VALUES * VALID)
    with rasterio.open("a.tif", "r+") as file:
        file.update_tags(NODATA_VALUES="0 0 0")
    top = np.iinfo(np.int64).max
    tags = [*UTM, (33550, "d", 3, (10, 10, 0)), (42113, "s", 0, str(top))]
    tifffile.imwrite("b.tif", np.where(VALID, VALUES[0].astype(int), top), extratags=tags)
    filled = np.where(VALID, VALUES[0].astype(np.int16), -9999)
    zarr.create_array("c.zarr", data=filled, fill_value=-9999, zarr_format=2)
    for name in "a.tif", "b.tif", "c.zarr":
        assert np.array_equal(labels_of(run, name) > 0, VALID)


@pytest.mark.parametrize("missing", [np.s_[:], np.s_[:30]])
@pytest.mark.parametrize("count", [3, 5])
def test_a_missing_sample_blanks_no_other_band(run, count, missing):
    bands = np.resize(VALUES, (count, 64, 96)).astype(np.float32)
    bands[1, missing] = np.nan
    write_map("a.tif", bands)
    assert labels_of(run, "a.tif").all()
    for command in "filter", "segment":
        with rasterio.open(run(command, "a.tif").stdout.strip()) as result:
            np.testing.assert_allclose(result.read(), bands, atol=12)


@pytest.mark.parametrize("name", ["a.tif", "a.vrt"])
def test_bands_keep_their_names_and_numbers(run, name):
    write_map("a.tif", VALUES)
    with rasterio.open("a.tif", "r+") as file:
        file.descriptions, file.scales = ("B2", "R&D <µ>", "B4"), (1, 2, 0.5)
    rasterio.shutil.copy("a.tif", "a.vrt", driver="VRT")
    run("segment", name, "--bands", "3,2", "--emit", "mean,csv")
    with rasterio.open("a_segmented.tif") as result:
        assert (result.descriptions, result.scales) == (("B4", "R&D <µ>"), (0.5, 2))
    assert "mean_3,mean_2,std_3,std_2" in Path("a_regions.csv").read_text()


@pytest.mark.parametrize("mapped", [False, True])
def test_only_maps_are_tiled_since_imagej_reads_strips(run, mapped):
    photo = sample("coffee")
    write_map("a.tif", np.moveaxis(photo, 2, 0)) if mapped else tifffile.imwrite("a.tif", photo)
    for path in run("segment", "a.tif", "--emit", "mean,labels").stdout.split():
        with tifffile.TiffFile(path) as file, rasterio.open(path) as independent:
            assert file.pages.first.is_tiled == mapped
            assert np.array_equal(np.atleast_3d(file.asarray())[..., 0], independent.read(1))
