"""Zarr arrays and OME-Zarr images, through an extra."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, require
from . import formats, units
from .raster import ORDER, Band, Metadata, Piece, Raster, StoredImage, rearranged

CHUNK = 1024
_AXES = {
    **{axis.lower(): axis for axis in ORDER},
    "time": "T",
    "band": "C",
    "channel": "C",
    **dict.fromkeys(["lat", "latitude"], "Y"),
    **dict.fromkeys(["lon", "longitude"], "X"),
}


def open_image(path: Path) -> StoredImage:
    zarr = require("zarr", "dask", "reading Zarr")
    node = zarr.open(path, mode="r")
    if isinstance(node, zarr.Array):
        if "_CRS" in node.attrs:  # GDAL's own, whose coordinates lie in arrays beside it
            return formats.module("gdal").open_image(path)
        array, level = node, path.name
        notes = _ome_notes(zarr.open(path.parent, mode="r")) if files_of(path) else {}
    else:
        if "bioformats2raw.layout" in _ome_notes(node) and "1" not in node:  # a set of one image
            node = node["0"]
        if "multiscales" not in (notes := _ome_notes(node)):
            raise InputError("it is a Zarr group, and not one OME-Zarr image: name a part of it")
        level = notes["multiscales"][0]["datasets"][0]["path"]  # the finest comes first
        array = node[level]
    axes, metadata = _ome(notes, level) or _plain(array)

    def pieces() -> Iterator[Piece]:
        wide = [256 if axis in "YX?" else 1 for axis in axes]
        steps = [side * max(least // side, 1) for side, least in zip(array.chunks, wide)]
        for start in itertools.product(*map(range, [0] * array.ndim, array.shape, steps)):
            yield start, array[tuple(slice(a, a + step) for a, step in zip(start, steps))]

    alpha = bool(array.attrs.get("alpha"))
    return StoredImage(
        array.shape, axes, array.dtype, lambda: array[...], pieces, alpha=alpha, metadata=metadata
    )


def files_of(path: Path) -> list[Path]:
    """The notes of the group that it lies in, which may give its axes and scale."""
    notes = [path.parent / name for name in (".zattrs", "zarr.json")]
    return [file for file in notes if file.is_file() and formats.is_zarr_group(path.parent)]


def _ome_notes(group: Any) -> dict[str, Any]:
    return dict(group.attrs.get("ome", group.attrs))  # version 0.5 nests them


def _ome(notes: dict[str, Any], level: str) -> tuple[str, Metadata] | None:
    """If the notes of a group describe this array of it."""
    for image in notes.get("multiscales", ()):
        for dataset in image["datasets"]:
            if dataset["path"] == level:
                return _ome_level(image, dataset, notes.get("omero", {}).get("channels", ()))
    return None


def _ome_level(image: Any, dataset: Any, channels: Any) -> tuple[str, Metadata]:
    # Before version 0.4, axes are bare names, and before 0.3 they are always these five.
    described = [a if isinstance(a, dict) else {"name": a} for a in image.get("axes", "tczyx")]
    axes = "".join(_axis(a["name"], a.get("type")) for a in described)
    bands = tuple(Band(channel.get("label") or "") for channel in channels)
    steps = [
        step for part in (dataset, image) for step in part.get("coordinateTransformations", ())
    ]
    scales = [step["scale"] for step in steps if step["type"] == "scale"]
    if not scales or not {"Y", "X"} <= set(axes):
        return axes, Metadata(bands=bands)
    places = [axes.index(axis if axis in axes else "X") for axis in "ZYX"]
    given = [units.named(described[i].get("unit")) for i in places]
    unit = units.MICROMETRE if given[2] else None
    sizes = [math.prod(float(scale[i]) for scale in scales) for i in places]
    # An axis without a unit, as z of a single slice often is, is taken to share that of x.
    spacing = tuple(units.convert(size, own or given[2], unit) for size, own in zip(sizes, given))
    return axes, Metadata(spacing=spacing, unit=unit, bands=bands)


def _axis(name: str | None, kind: str | None = None) -> str:
    return _AXES.get((name or "").lower()) or _AXES.get(kind or "", "?")


def _plain(array: Any) -> tuple[str, Metadata]:
    notes = array.attrs
    names = getattr(array.metadata, "dimension_names", None) or notes.get("_ARRAY_DIMENSIONS")
    axes = "".join(map(_axis, names or [None] * array.ndim))
    spacing = notes.get("spacing")
    return "YX" if array.ndim == 2 and "?" in axes else axes, Metadata(
        nodata=notes.get("nodata", _fill_value(array)),
        spacing=spacing and tuple(spacing),
        unit=notes.get("unit"),
        bands=tuple(map(Band, notes.get("bands", ()))),
    )


def _fill_value(array: Any) -> float | None:
    """It marks no data, as in GDAL, unless it is merely Zarr's default of 0."""
    declared = array.attrs.get("_FillValue")
    if isinstance(declared, int | float):
        return declared
    fill, from_xarray = array.metadata.fill_value, "_ARRAY_DIMENSIONS" in array.attrs
    return np.asarray(fill).item() if fill is not None and (fill or from_xarray) else None


def write(path: Path, raster: Raster) -> None:
    zarr = require("zarr", "dask", "writing Zarr")
    times, depth, height, width, bands = raster.shape
    alpha = raster.has_alpha or (
        raster.masked and raster.labels is None and raster.metadata.nodata is None
    )
    sizes = dict(zip(ORDER, (times, depth, height, width, bands + alpha)))
    axes, metadata = raster.stored_axes(bands + alpha), raster.metadata
    chunks = dict(zip(ORDER, (1, 1, CHUNK, CHUNK, bands + alpha)))
    names = [band.name for band in metadata.bands]
    notes = {
        "nodata": metadata.nodata,
        "spacing": metadata.spacing,
        "unit": metadata.unit,
        "transform": metadata.transform,
        "bands": names if any(names) else None,
    }
    array = zarr.create_array(
        path,
        shape=[sizes[axis] for axis in axes],
        chunks=[min(chunks[axis], sizes[axis]) for axis in axes],
        dtype=raster.dtype,
        dimension_names=list(axes.lower()),
        attributes={
            "alpha": alpha,
            **{name: note for name, note in notes.items() if note is not None},
        },
    )
    corners = range(times), range(depth), range(0, height, CHUNK), range(0, width, CHUNK)
    for t, z, top, left in itertools.product(*corners):
        y, x = np.s_[top : top + CHUNK, left : left + CHUNK]
        index = dict(zip(ORDER, (np.s_[t : t + 1], np.s_[z : z + 1], y, x, np.s_[:])))
        part = rearranged(raster.window(t, z, y, x, alpha)[0], "YXC", axes)
        array[tuple(index[axis] for axis in axes)] = part
