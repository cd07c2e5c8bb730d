"""Segments as a GIS layer: a polygon and a row of measurements for each."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError, MsimgError, require
from ..files.raster import Metadata
from ..runtime.arrays import Array
from ..runtime.atomic import check_whole, temporary
from .polygons import polygons
from .segmented_file import SegmentedFile
from .tables import placed_table

LAYER = {"layer": "regions", "geometry_type": "Polygon"}
NOT_WHOLE = "GDAL could not write all of the polygons: is the disk full?"


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    """GDAL's own message is a page of SQL."""
    try:
        yield
    except RuntimeError as error:
        if not type(error).__module__.startswith("pyogrio"):
            raise
        raise MsimgError(f"{NOT_WHOLE} ({str(error)[-60:]})") from error


@_explained()
def write_geopackage(path: Path, file: SegmentedFile) -> None:
    """In the raster's coordinates."""
    pyogrio, metadata = _pyogrio(path), file.original.metadata
    (segmented,) = file.frames
    table, crs = placed_table(segmented, metadata), _crs(metadata)
    a, b, c, d, e, f = metadata.transform or (1, 0, 0, 0, 1, 0)

    def placed(points: Array) -> Array:
        x, y = points.T
        return np.stack([a * x + b * y + c, d * x + e * y + f], axis=1)

    def write(labels: Array, shapes: Array) -> None:
        pyogrio.raw.write(
            path,
            shapely.to_wkb(shapely.transform(shapes, placed)),
            [column[labels - 1] for column in table.values()],
            list(table),
            driver="GPKG",
            crs=crs.to_wkt() if crs else None,
            append=path.exists(),
            dataset_options={"VERSION": "1.2"},
            **LAYER,
        )

    path.unlink(missing_ok=True)  # since batches are appended
    for batch in polygons(segmented.partition):
        write(*batch)
    if not segmented.partition.count:
        write(np.empty(0, int), np.empty(0, object))
    # GDAL raises nothing for what fails while it closes the file.
    written = pyogrio.read_info(path)
    indexed = written["capabilities"]["fast_spatial_filter"]
    if written["features"] != segmented.partition.count or not indexed:
        raise MsimgError(NOT_WHOLE)


@_explained()
def write_geojson(path: Path, file: SegmentedFile) -> None:
    """In longitude and latitude."""
    pyogrio, metadata = _pyogrio(path), file.original.metadata
    crs = _crs(metadata)
    if metadata.transform and not (crs and (crs.is_geographic or crs.is_projected)):
        raise InputError("its coordinate system does not lead to longitude and latitude: use gpkg")
    with temporary(path.with_suffix(".gpkg")) as package:  # GeoJSON cannot be written in batches
        write_geopackage(package, file)
        with pyogrio.raw.open_arrow(package) as (about, stream):
            pyogrio.raw.write_arrow(
                stream,
                path,
                driver="GeoJSON",
                geometry_name=about["geometry_name"],
                crs=crs.to_wkt() if crs else None,
                layer_options={"RFC7946": "YES", "COORDINATE_PRECISION": "10"} if crs else {},
                **LAYER,
            )
        check_whole(path)  # before the package's removal makes room again


def _pyogrio(path: Path) -> Any:
    warnings.filterwarnings("ignore", "'crs' was not provided")
    return require("pyogrio", "gis", f"writing {path.suffix}")


def _crs(metadata: Metadata) -> Any:
    if metadata.geotags and not metadata.transform:
        raise InputError("it is placed by control points only: warp it first, as gdalwarp does")
    rasterio = require("rasterio", "gis", "writing polygons")
    return rasterio.CRS.from_wkt(metadata.crs) if metadata.transform and metadata.crs else None
