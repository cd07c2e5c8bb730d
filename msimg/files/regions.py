"""Segments as a table, as SVG shapes, or as a GIS layer."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..atomic import temporary
from ..errors import InputError, require
from ..regions.partition import Partition
from .colours import to_srgb
from .raster import Metadata

ROWS = 20_000  # formatted at a time
SMOOTHING = 1.1  # pixels; enough to turn a staircase into a slope


def write_csv(path: Path, tables: Iterable[dict[str, Array]]) -> None:
    with open(path, "w", encoding="ascii", newline="") as file:
        for number, table in enumerate(tables):
            if not number:
                file.write(",".join(table) + "\n")
            line = ",".join(
                "%d" if column.dtype.kind == "i" else "%.12g" for column in table.values()
            )
            for start in range(0, len(table["label"]), ROWS):
                rows = zip(*(column[start : start + ROWS].tolist() for column in table.values()))
                file.write("\n".join(map(line.__mod__, rows)) + "\n")


def write_svg(path: Path, partition: Partition, colours: Array, profile: bytes | None) -> None:
    """`colours` has a row of 8-bit RGB for each label."""
    import shapely

    from ..regions.polygons import polygons

    if profile and profile[16:20] == b"RGB ":
        colours = to_srgb(colours, profile, "rgb")
    shapes = np.empty(partition.count, object)
    for names, batch in polygons(partition):
        shapes[names - 1] = batch
    if partition.count:
        shapes = shapely.coverage_simplify(shapes, SMOOTHING, simplify_boundary=False)
    rings, owners = shapely.get_rings(shapes, return_index=True)
    numbers = shapely.get_coordinates(rings).astype(int).ravel().tolist()
    ends = (2 * np.cumsum(shapely.get_num_coordinates(rings))).tolist()
    outlines = [""] * partition.count
    for owner, start, end in zip(owners.tolist(), [0, *ends], ends):
        outlines[owner] += f"M{' '.join(map(str, numbers[start : end - 2]))}Z"
    _, height, width = partition.shape
    with open(path, "w", encoding="ascii") as file:
        # Smoothed edges would let the background show as hairlines between neighbours.
        file.write(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" fill-rule="evenodd" shape-rendering="crispEdges">\n'
        )
        for label, outline in enumerate(outlines, 1):
            fill = bytes(colours[label]).hex()
            file.write(f'<path id="segment-{label}" fill="#{fill}" d="{outline}"/>\n')
        file.write("</svg>\n")


def write_layer(
    path: Path, partition: Partition, table: dict[str, Array], metadata: Metadata
) -> None:
    """GeoPackage in the raster's coordinates, or GeoJSON in longitude and latitude."""
    pyogrio = require("pyogrio", "gis", f"writing {path.suffix}")
    warnings.filterwarnings("ignore", "'crs' was not provided")
    if metadata.geotags and not metadata.transform:
        raise InputError("it is placed by control points only: warp it first, as gdalwarp does")
    crs = None
    if metadata.transform:
        from .gdal import crs_of

        crs = crs_of(metadata)
    wkt = crs.to_wkt() if crs else None
    if path.suffix.lower() == ".gpkg":
        _write_package(path, partition, table, metadata, wkt)
        return
    if metadata.transform and not (crs and (crs.is_geographic or crs.is_projected)):
        raise InputError("its coordinate system does not lead to longitude and latitude: use gpkg")
    with temporary(path.with_suffix(".gpkg")) as package:  # GeoJSON cannot be written in batches
        _write_package(package, partition, table, metadata, wkt)
        with pyogrio.raw.open_arrow(package) as (about, stream):
            pyogrio.raw.write_arrow(
                stream, path, layer="regions", driver="GeoJSON", geometry_type="Polygon",
                geometry_name=about["geometry_name"], crs=wkt,
                layer_options={"RFC7946": "YES", "COORDINATE_PRECISION": "10"} if crs else {},
            )  # fmt: skip


def _write_package(
    path: Path, partition: Partition, table: dict[str, Array], metadata: Metadata, crs: str | None
) -> None:
    import pyogrio.raw
    import shapely

    from ..regions.polygons import polygons

    a, b, c, d, e, f = metadata.transform or (1, 0, 0, 0, 1, 0)

    def placed(points: Array) -> Array:
        x, y = points.T
        return np.stack([a * x + b * y + c, d * x + e * y + f], axis=1)

    def write(names: Array, shapes: Array) -> None:
        pyogrio.raw.write(
            path, shapely.to_wkb(shapely.transform(shapes, placed)),
            [column[names - 1] for column in table.values()],
            list(table),
            layer="regions", driver="GPKG", geometry_type="Polygon", crs=crs, append=path.exists(),
            dataset_options={"VERSION": "1.2"},
        )  # fmt: skip

    for batch in polygons(partition):
        write(*batch)
    if not partition.count:
        write(np.empty(0, int), np.empty(0, object))
