"""GIS layers, read back by other programs."""

import csv
import json
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pyogrio.raw
import rasterio
import rasterio.features
import rasterio.warp
import shapely
import tifffile

from ..files.test_formats import write_map
from ..scenes import holes, sample


def test_layers_lie_in_the_right_place_and_carry_the_table(run, monkeypatch):
    monkeypatch.setattr("msimg.outputs.polygons.SIDE", 70)
    bands = np.moveaxis(sample("chelsea")[:120, :160].clip(1), 2, 0) * (
        holes((12, 16)).repeat(10, 0).repeat(10, 1)
    )
    write_map("a.tif", bands, nodata=0)
    run("segment", "a.tif", "--detail", "fine", "--emit", "labels,csv,gpkg,geojson")
    with rasterio.open("a_labels.tif") as raster:
        labels, transform = raster.read(1), raster.transform
    rows = list(csv.DictReader(Path("a_regions.csv").read_text().splitlines()))

    about, _, geometry, columns = pyogrio.raw.read("a_regions.gpkg")
    order = np.argsort(columns[0])
    shapes = shapely.from_wkb(geometry[order])
    table = {name: column[order] for name, column in zip(about["fields"], columns)}
    assert (about["crs"], list(table)) == ("EPSG:32633", list(rows[0]))
    assert np.array_equal(
        rasterio.features.rasterize(zip(shapes, table["label"]), labels.shape, transform=transform),
        labels,
    )
    np.testing.assert_allclose(shapely.area(shapes), [float(row["physical_area"]) for row in rows])
    np.testing.assert_allclose(shapely.length(shapes), table["physical_perimeter"])
    np.testing.assert_allclose(
        shapely.get_coordinates(shapely.centroid(shapes)).T, [table["map_x"], table["map_y"]]
    )

    layer = json.loads(Path("a_regions.geojson").read_text())
    assert "crs" not in layer
    degrees = [shapely.geometry.shape(feature["geometry"]) for feature in layer["features"]]
    assert all(shape.is_valid and shape.exterior.is_ccw for shape in degrees)
    assert shapely.coverage_is_valid(degrees)
    back = [
        (
            rasterio.warp.transform_geom("EPSG:4326", "EPSG:32633", f["geometry"]),
            f["properties"]["label"],
        )
        for f in layer["features"]
    ]
    assert np.array_equal(
        rasterio.features.rasterize(back, labels.shape, transform=transform), labels
    )


def test_a_plain_photo_has_pixel_coordinates(run):
    iio.imwrite("a.png", sample("coins"))
    run("segment", "a.png", "-o", "a.geojson")
    shapes = [
        shapely.geometry.shape(f["geometry"])
        for f in json.loads(Path("a.geojson").read_text())["features"]
    ]
    assert tuple(shapely.total_bounds(shapes)) == (0, 0, 384, 303)


def test_no_segments_give_empty_files(run):
    tifffile.imwrite("a.tif", np.full((9, 9), np.nan))
    run("segment", "a.tif", "--emit", "csv,svg,gpkg,geojson")
    assert json.loads(Path("a_regions.geojson").read_text())["features"] == []
    assert len(Path("a_regions.csv").read_text().splitlines()) == 1
