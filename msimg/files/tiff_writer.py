"""Writing TIFF a part at a time. ImageJ reads no tiles, so only maps and giants get them."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import tifffile

from ..runtime import threads
from ..runtime.arrays import Array
from . import colours, geotags, units
from .raster import ORDER, Metadata, Raster
from .tiff import MASK, NODATA

TILE = 256
SPAN = 16 * TILE  # pixels of a row of tiles that are fetched at once
STRIP, STRIPS = 1 << 18, 32  # bytes; how many are fetched at once
BIG = 3.5e9  # bytes, from which it is a BigTIFF
LARGEST_STRIPPED = 1 << 30  # pixels of a page
LEVEL = 1  # of deflate


def write(path: Path, raster: Raster) -> None:
    plan, metadata = _Plan(raster), raster.metadata
    tags = list(metadata.geotags)
    if (notes := geotags.notes_of(metadata.bands)) and not plan.paged:
        tags.append((geotags.GDAL_NOTES, "s", 0, notes, True))
    if metadata.nodata is not None:
        tags.append((NODATA, "s", 0, repr(metadata.nodata), True))
    unspecified = plan.samples - plan.alpha - (3 if plan.rgb else 1)
    with tifffile.TiffWriter(path, bigtiff=plan.big, imagej=plan.imagej, ome=plan.ome) as file:
        file.write(
            plan.parts(mask=False),
            shape=plan.shape,
            dtype=raster.dtype,
            photometric="rgb" if plan.rgb else "minisblack",
            planarconfig="contig" if plan.samples > 1 else None,
            extrasamples=["unspecified"] * unspecified + ["unassalpha"] * plan.alpha,
            iccprofile=metadata.icc_profile,
            extratags=tags,
            software="msimg",
            **_scale(metadata, plan),
            **plan.coding(mask=False),
        )
        if plan.mask_page:
            file.write(
                plan.parts(mask=True),
                shape=plan.shape[:2],
                dtype=bool,
                photometric="mask",
                subfiletype=MASK,
                metadata=None,
                **plan.coding(mask=True),
            )


class _Plan:
    """How a raster is laid out in pages."""

    def __init__(self, raster: Raster) -> None:
        self.raster, metadata, dtype = raster, raster.metadata, raster.dtype
        sizes = dict(zip(ORDER, raster.shape))
        bands, stack = sizes["C"], sizes["T"] * sizes["Z"] > 1
        self.height, self.width = sizes["Y"], sizes["X"]
        self.rgb = raster.visual and bands == 3
        self.bits = _packed_bits(metadata)
        marked = raster.labels is not None or metadata.nodata is not None or dtype.kind == "f"
        unmarked, mapped = raster.masked and not marked, bool(metadata.geotags)
        self.alpha = raster.has_alpha or (unmarked and raster.visual and not (mapped or stack))
        microscopy = stack or (metadata.spacing is not None and not mapped) or "C" in raster.axes
        self.paged = microscopy and not self.rgb and not self.alpha and bands > 1  # its channels
        self.samples = 1 if self.paged else bands + self.alpha
        imagej_type = dtype.char in ("B" if self.rgb else "BHhf") and not self.bits
        self.imagej = metadata.imagej and not self.alpha and imagej_type
        self.ome = microscopy and not self.imagej
        # Where neither alpha, no-data nor NaN can mark masked pixels, GDAL's mask page does.
        self.mask_page = unmarked and not (self.alpha or microscopy or self.imagej)

        of_pages = "TZC" if self.paged else "TZ"
        order = "TZC" if self.imagej else raster.stored_axes(bands)
        self.outer = [axis for axis in order if axis in of_pages and sizes[axis] > 1]
        self.axes = "".join(self.outer) + "YX" + "S" * (self.samples > 1)
        self.shape = tuple((sizes | {"S": self.samples})[axis] for axis in self.axes)
        self.big = math.prod(self.shape) * dtype.itemsize > BIG
        giant = self.height * self.width > LARGEST_STRIPPED
        self.tiled = giant or (mapped and max(self.height, self.width) > TILE)
        self.rows = max(STRIP // (self.width * self.samples * dtype.itemsize), 1)  # of a strip

    def coding(self, mask: bool) -> dict[str, Any]:
        """tifffile's keywords for what `parts` gives."""
        layout: dict[str, Any] = {"tile": (TILE, TILE)} if self.tiled else {}
        if self.bits and not mask:  # tifffile does not compress packed samples
            return layout | {"bitspersample": self.bits}
        if not self.tiled:  # with no predictor, which older ImageJ ignores
            return {"compression": "zlib", "rowsperstrip": self.rows}
        dtype = self.raster.dtype
        return layout | {
            "compression": "zlib",
            "compressionargs": {"level": LEVEL},
            "predictor": dtype.kind in "iu" and dtype.itemsize <= 4 and not mask,
            "maxworkers": threads.spare(),
            "buffersize": 1 << 24,
        }

    def parts(self, mask: bool) -> Iterator[Any]:
        """Tiles; or compressed strips, since tifffile would cut those only from whole pages."""
        if self.tiled:
            for pixels in self._windows(TILE, SPAN, mask):
                yield from np.split(pixels, range(TILE, pixels.shape[1], TILE), axis=1)
        elif self.bits and not mask:
            yield from self._windows(self.height, self.width, mask)
        else:
            for pixels in self._windows(STRIPS * self.rows, self.width, mask):
                strips = np.split(pixels, range(self.rows, len(pixels), self.rows))
                yield from threads.each(_compressed, strips)

    def _windows(self, height: int, width: int, mask: bool) -> Iterator[Array]:
        white = self.raster.metadata.white
        corners = itertools.product(range(0, self.height, height), range(0, self.width, width))
        places = np.ndindex(self.shape[: len(self.outer)])
        for place, (top, left) in itertools.product(places, corners):
            at, (y, x) = (
                dict(zip(self.outer, place)),
                np.s_[top : top + height, left : left + width],
            )
            pixels, valid = self.raster.window(at.get("T", 0), at.get("Z", 0), y, x, self.alpha)
            if mask:
                yield np.ones(pixels.shape[:2], bool) if valid is None else valid
                continue
            pixels = pixels[..., at.get("C", 0)] if self.samples == 1 else pixels
            yield colours.widened(pixels, white) if white and not self.bits else pixels


def _packed_bits(metadata: Metadata) -> int | None:
    """A map, or a TIFF's result, keeps its numbers. Few programs would show others packed."""
    if metadata.white and (metadata.packed or metadata.geotags):
        return metadata.white.bit_length()
    return None


def _compressed(strip: Array) -> bytes:
    samples = np.packbits(strip, axis=1) if strip.dtype == bool else strip
    return bytes(imagecodecs.deflate_encode(samples.tobytes(), LEVEL))


def _scale(metadata: Metadata, plan: _Plan) -> dict[str, Any]:
    notes: dict[str, Any] = {"axes": plan.axes}
    options: dict[str, Any] = {"metadata": notes if plan.ome or plan.imagej else None}
    if metadata.dpi:
        options |= {"resolution": metadata.dpi, "resolutionunit": "inch"}
    if metadata.spacing and plan.imagej:
        unit = (metadata.unit or "pixel").replace(units.MICROMETRE, "um")
        escaped = "".join(c if c.isascii() else f"\\u{ord(c):04X}" for c in unit)
        notes |= {"spacing": metadata.spacing[0], "unit": escaped}
        options["resolution"] = 1 / metadata.spacing[2], 1 / metadata.spacing[1]
    elif metadata.spacing and plan.ome:
        wanted = metadata.unit and units.MICROMETRE
        for axis, size in zip("ZYX", metadata.spacing):
            notes[f"PhysicalSize{axis}"] = units.convert(size, metadata.unit, wanted)
            notes[f"PhysicalSize{axis}Unit"] = wanted or "pixel"
    names = [band.name for band in metadata.bands]
    if plan.ome and any(names) and (plan.paged or plan.samples == 1):
        notes["Channel"] = {"Name": names}
    return options
