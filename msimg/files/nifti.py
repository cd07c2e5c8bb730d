"""NIfTI, through an extra. A fourth axis holds each voxel's features."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import require
from ..runtime.arrays import Array
from .raster import ORDER, Metadata, Raster, StoredImage, rearranged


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
    metadata = Metadata(spacing=spacing, unit=header.get_xyzt_units()[0], header=header)
    return StoredImage(shape, "XYZC", dtype, read, visual=bool(stored.names), metadata=metadata)


def write(path: Path, raster: Raster) -> None:
    nibabel = require("nibabel", "nifti", "writing NIfTI")
    source, whole = raster.metadata.header, raster.whole(False)
    voxels = rearranged(whole, ORDER, "XYZTC")
    if raster.visual and whole.shape[4] == 3 and whole.dtype == np.uint8:
        voxels = np.ascontiguousarray(voxels).view([("R", "u1"), ("G", "u1"), ("B", "u1")])
    voxels = voxels.squeeze(tuple(axis for axis in (3, 4) if voxels.shape[axis] == 1))
    if source is None:
        affine = np.diag([*(raster.metadata.spacing or (1, 1, 1))[::-1], 1])
        image = nibabel.Nifti1Image(voxels, affine, dtype=voxels.dtype)
    else:
        kind = (
            nibabel.Nifti2Image if isinstance(source, nibabel.Nifti2Header) else nibabel.Nifti1Image
        )
        image = kind(voxels, None, source, dtype=voxels.dtype)
        image.header["cal_min"] = image.header["cal_max"] = 0
        image.header.extensions.clear()  # these may hold a scanner's patient data
    if raster.labels is not None:
        image.header.set_intent("label")
    image.to_filename(path)
