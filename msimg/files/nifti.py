"""NIfTI, through an extra. A fourth axis holds each voxel's features."""

import gzip
import math
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import require
from ..runtime.arrays import Array
from . import units
from .raster import ORDER, Metadata, Raster, StoredImage, rearranged

UNITS = "meter", "mm", "micron"


def open_image(path: Path) -> StoredImage:
    nibabel = require("nibabel", "nifti", "reading NIfTI")

    def opened() -> Any:  # by content, whereas nibabel goes by the name
        with open(path, "rb") as file:
            packed = file.read(2) == b"\x1f\x8b"
        return gzip.open(path) if packed else open(path, "rb")

    with opened() as stream:
        kind = nibabel.Nifti2Image if stream.read(8)[4:7] == b"n+2" else nibabel.Nifti1Image
        stream.seek(0)
        image = kind.from_stream(stream)
    stored, header = image.get_data_dtype(), image.header
    scaled = (image.dataobj.slope, image.dataobj.inter) != (1, 0)
    dtype = np.dtype(np.uint8 if stored.names else np.float32 if scaled else stored)
    space = (*image.shape, 1, 1)[:3]
    shape = *space, int(np.prod(image.shape[3:])) * len(stored.names or "x")

    def read() -> Array:
        with opened() as stream:
            voxels = np.array(kind.from_stream(stream).dataobj, order="C" if stored.names else "K")
        return (voxels.view(np.uint8) if stored.names else voxels.astype(dtype)).reshape(shape)

    zooms = (*header.get_zooms(), 1, 1)[:3]
    spacing = tuple(float(zoom) if zoom > 0 else 1.0 for zoom in zooms[::-1])
    placed = header["sform_code"] or header["qform_code"]
    metadata = Metadata(
        spacing=spacing,
        unit=units.named(header.get_xyzt_units()[0]),
        affine=header.get_best_affine() if placed else None,
        header=header,
    )
    return StoredImage(shape, "XYZC", dtype, read, visual=bool(stored.names), metadata=metadata)


def write(path: Path, raster: Raster) -> None:
    nibabel = require("nibabel", "nifti", "writing NIfTI")
    source, whole = raster.metadata.header, raster.whole(False)
    voxels = rearranged(whole, ORDER, "XYZTC")
    if raster.visual and whole.shape[4] == 3 and whole.dtype == np.uint8:
        voxels = np.ascontiguousarray(voxels).view([("R", "u1"), ("G", "u1"), ("B", "u1")])
    voxels = voxels.squeeze(tuple(axis for axis in (3, 4) if voxels.shape[axis] == 1))
    if source is None:
        affine, unit = _affine(raster.metadata)
        image = nibabel.Nifti1Image(voxels, affine, dtype=voxels.dtype)
        image.header.set_xyzt_units(unit)
    else:
        same_features = voxels.size == math.prod(source.get_data_shape())
        voxels = voxels.reshape(source.get_data_shape()) if same_features else voxels
        kind = (
            nibabel.Nifti2Image if isinstance(source, nibabel.Nifti2Header) else nibabel.Nifti1Image
        )
        image = kind(voxels, None, source, dtype=voxels.dtype)
        image.header["cal_min"] = image.header["cal_max"] = 0
        image.header.extensions.clear()  # these may hold a scanner's patient data
        if not same_features:
            image.header.set_intent("none")
    if raster.labels is not None:
        image.header.set_intent("label")
    image.to_filename(path)


def _affine(metadata: Metadata) -> tuple[Array, str | None]:
    """And its unit, of those that NIfTI has."""
    if metadata.affine is not None:
        return metadata.affine, metadata.unit
    unit = metadata.unit if metadata.unit in (None, *UNITS) else "micron"
    sizes = [units.convert(size, metadata.unit, unit) for size in metadata.spacing or (1, 1, 1)]
    return np.diag([*sizes[::-1], 1]), unit
