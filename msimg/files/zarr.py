"""Zarr arrays, through an extra."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import InputError, require
from .raster import ORDER, Metadata, Piece, Raster, StoredImage, rearranged

CHUNK = 1024


def open_image(path: Path) -> StoredImage:
    zarr = require("zarr", "dask", "reading Zarr")
    array = zarr.open(path, mode="r")
    if not isinstance(array, zarr.Array):
        raise InputError("it is a Zarr group: name one of the arrays in it")
    names = getattr(array.metadata, "dimension_names", None) or [None] * array.ndim
    axes = "".join(name.upper() if name and name.upper() in set(ORDER) else "?" for name in names)

    def pieces() -> Iterator[Piece]:
        steps = [side * max(256 // side, 1) for side in array.chunks]
        for start in itertools.product(*map(range, [0] * array.ndim, array.shape, steps)):
            yield start, array[tuple(slice(a, a + step) for a, step in zip(start, steps))]

    spacing = array.attrs.get("spacing")
    return StoredImage(
        array.shape,
        "YX" if array.ndim == 2 else axes,
        array.dtype,
        lambda: array[...],
        pieces,
        alpha=bool(array.attrs.get("alpha")),
        metadata=Metadata(nodata=array.attrs.get("nodata"), spacing=spacing and tuple(spacing)),
    )


def write(path: Path, raster: Raster) -> None:
    zarr = require("zarr", "dask", "writing Zarr")
    times, depth, height, width, bands = raster.shape
    alpha = raster.has_alpha or (
        raster.masked and raster.labels is None and raster.metadata.nodata is None
    )
    sizes = dict(zip(ORDER, (times, depth, height, width, bands + alpha)))
    axes, metadata = raster.stored_axes(bands + alpha), raster.metadata
    chunks = dict(zip(ORDER, (1, 1, CHUNK, CHUNK, bands + alpha)))
    notes = {
        "nodata": metadata.nodata,
        "spacing": metadata.spacing,
        "transform": metadata.transform,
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
