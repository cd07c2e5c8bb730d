"""Writing TIFF a part at a time: compressed, and tiled or BigTIFF where the size calls for it."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from ..runtime import threads
from ..runtime.arrays import Array
from .geotags import GDAL_NOTES
from .raster import ORDER, Metadata, Raster
from .tiff import MASK, MICRONS, NODATA

TILE = 256
SPAN = 16 * TILE  # pixels of a row that are fetched at once


def write(path: Path, raster: Raster) -> None:
    metadata, dtype = raster.metadata, raster.dtype
    sizes = dict(zip(ORDER, raster.shape))
    bands, stack = sizes["C"], sizes["T"] * sizes["Z"] > 1
    rgb = raster.visual and bands == 3
    # Where neither alpha, a no-data value nor NaN can mark masked pixels, GDAL's mask page does.
    unmarked = (
        raster.masked and raster.labels is None and metadata.nodata is None and dtype.kind != "f"
    )
    alpha = raster.has_alpha or (unmarked and raster.visual and not (metadata.geotags or stack))
    microscopy = (
        stack or (metadata.spacing is not None and not metadata.geotags) or "C" in raster.axes
    )
    pages = microscopy and not rgb and not alpha and bands > 1  # a page for each channel
    samples = 1 if pages else bands + alpha
    outer = [
        axis for axis in raster.stored_axes(bands) if axis in "TZC"[: 2 + pages] and sizes[axis] > 1
    ]
    imagej = metadata.imagej and not alpha and dtype.char in ("B" if rgb else "BHhf")
    if imagej:
        outer.sort(key="TZC".index)
    tiled = max(sizes["Y"], sizes["X"]) > TILE and not imagej
    shape = (*(sizes[axis] for axis in outer), sizes["Y"], sizes["X"], *[samples] * (samples > 1))

    def parts(mask: bool) -> Iterator[Array]:
        height, span = (TILE, SPAN) if tiled else (sizes["Y"], sizes["X"])
        for place in np.ndindex(shape[: len(outer)]):
            at = dict(zip(outer, place))
            for top, left in itertools.product(
                range(0, sizes["Y"], height), range(0, sizes["X"], span)
            ):
                y, x = np.s_[top : top + height, left : left + span]
                pixels, valid = raster.window(at.get("T", 0), at.get("Z", 0), y, x, alpha)
                if mask:
                    pixels = np.ones(pixels.shape[:2], bool) if valid is None else valid
                elif samples == 1:
                    pixels = pixels[..., at.get("C", 0)]
                yield from (
                    np.split(pixels, range(TILE, pixels.shape[1], TILE), 1) if tiled else [pixels]
                )

    layout: dict[str, Any] = {
        "tile": (TILE, TILE) if tiled else None,
        "maxworkers": threads.spare(),
    }
    layout |= {"compression": "zlib", "compressionargs": {"level": 1}, "buffersize": 1 << 24}
    tags = list(metadata.geotags)
    if metadata.band_notes:
        tags.append((GDAL_NOTES, "s", 0, metadata.band_notes.encode(), True))
    if metadata.nodata is not None:
        tags.append((NODATA, "s", 0, repr(metadata.nodata), True))
    axes = "".join(outer) + "YX" + "S" * (samples > 1)
    big = math.prod(shape) * dtype.itemsize > 3.5e9
    with tifffile.TiffWriter(
        path, bigtiff=big, imagej=imagej, ome=microscopy and not imagej
    ) as file:
        file.write(
            parts(mask=False),
            shape=shape,
            dtype=dtype,
            photometric="rgb" if rgb else "minisblack",
            planarconfig="contig" if samples > 1 else None,
            extrasamples=["unspecified"] * (samples - alpha - (3 if rgb else 1))
            + ["unassalpha"] * alpha,
            predictor=dtype.kind in "iu" and dtype.itemsize <= 4 and not imagej,
            iccprofile=metadata.icc_profile,
            extratags=tags,
            software="msimg",
            **_scale(metadata, axes if microscopy or imagej else None, imagej),
            **layout,
        )
        if unmarked and not (alpha or microscopy or imagej):
            file.write(
                parts(mask=True),
                shape=shape[:2],
                dtype=bool,
                photometric="mask",
                subfiletype=MASK,
                metadata=None,
                **layout,
            )


def _scale(metadata: Metadata, axes: str | None, imagej: bool) -> dict[str, Any]:
    notes: dict[str, Any] = {"axes": axes}
    options: dict[str, Any] = {"metadata": notes if axes else None}
    if metadata.dpi:
        options |= {"resolution": metadata.dpi, "resolutionunit": "inch"}
    if metadata.spacing and imagej:
        notes |= {"spacing": metadata.spacing[0], "unit": metadata.unit or "pixel"}
        options["resolution"] = 1 / metadata.spacing[2], 1 / metadata.spacing[1]
    elif metadata.spacing and axes:
        microns = MICRONS.get(metadata.unit or "", 1)
        notes |= {
            f"PhysicalSize{axis}": size * microns for axis, size in zip("ZYX", metadata.spacing)
        }
    return options
