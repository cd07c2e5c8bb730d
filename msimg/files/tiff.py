"""Reading TIFF: plain, GeoTIFF, ImageJ, OME and whole slides."""

import contextlib
import html
import importlib.util
import logging
import math
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from ..errors import InputError
from ..runtime import threads
from ..runtime.arrays import Array
from ..runtime.disk import DiskArray
from . import colours, geotags
from .npy import slabs
from .raster import Piece, StoredImage, full_scale
from .tiff_scale import calibration_of, scale_of

NODATA, ORIENTATION, ICC_PROFILE = 42113, 274, 34675
JPEG, LERC = 7, 34887
GREY_OR_RGB = PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB
MASK, REDUCED = 4, 1  # bits of a page's subfile type
SLIDE_EXTRAS = {"thumbnail", "label", "macro", "overview", "label image", "macro image"}


class _Complaints(logging.Handler):
    """tifffile only logs that pages are missing, and goes on with fewer or with zeros."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        missing = "missing" in message or "failed to read" in message
        if record.thread == self.thread and (record.levelno >= logging.ERROR or missing):
            raise EOFError(message.partition("> ")[2] or message)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    logger, complaints = logging.getLogger("tifffile"), _Complaints()
    logger.addHandler(complaints)
    try:
        with tifffile.TiffFile(path) as file:
            yield file
    finally:
        logger.removeHandler(complaints)


def open_image(path: Path) -> StoredImage:
    with _opened(path) as file:
        kinds = [series.keyframe.subfiletype & (MASK | REDUCED) for series in file.series]
        extras = [series.name.lower() in SLIDE_EXTRAS for series in file.series]
        images = [i for i, kind in enumerate(kinds) if not (kind or extras[i])] or [0]
        number = max(images, key=lambda i: file.series[i].size)
        series = file.series[number]
        if sum(not _is_thumbnail(file.series[i], series) for i in images) > 1:
            raise InputError(
                f"it holds {len(images)} separate images: save each in a file of its own"
            )
        page = series.keyframe
        # tifffile drops LERC's mask of valid pixels, and cannot decode JPEG by planes.
        if page.compression == LERC or (page.compression == JPEG and page.planarconfig == 2):
            return _gdal().open_image(path)
        convert, alpha, visual = _colour_model(page, file.is_imagej)
        scale, tags = scale_of(file, page, number), geotags.tags_of(page)
        recoded = convert is not None and page.photometric not in (1, 2)
        metadata = replace(
            geotags.plain_place(page) if tags else scale,
            icc_profile=page.tags.valueof(ICC_PROFILE),
            white=_white(page),
            packed=True,
            bands=() if recoded else scale.bands or geotags.bands_of(page),
            nodata=None if recoded else _nodata(page),
        )
        stored = replace(
            _layer(path, file, number),
            convert=calibration_of(file) or convert,
            alpha=alpha,
            visual=visual,
            orientation=1 if tags else int(page.tags.valueof(ORIENTATION, 1)),
            mask=_layer(path, file, kinds.index(MASK)) if MASK in kinds else None,
            metadata=metadata,
        )
        if not geotags.is_plain(page) or (tags and importlib.util.find_spec("rasterio")):
            return _gdal().placed(stored, path, "reading this GeoTIFF's grid or its no-data values")
        return stored


def files_of(path: Path) -> list[Path]:
    """The other files of an OME data set, which may have one for each plane."""
    if ".ome." not in path.name.lower():
        return []
    with _opened(path) as file:
        names = set(re.findall(r'FileName="([^"]+)"', file.ome_metadata or ""))
    files = (path.parent / html.unescape(name) for name in sorted(names))
    return [file for file in files if file.is_file()]


def _gdal() -> Any:
    from . import gdal

    return gdal


def _is_thumbnail(series: Any, main: Any) -> bool:
    small, large = series.keyframe, main.keyframe
    height = large.imagelength * small.imagewidth / large.imagewidth
    return small.imagewidth < 0.6 * large.imagewidth and abs(small.imagelength - height) <= 1


def _layer(path: Path, file: Any, number: int) -> StoredImage:
    series = file.series[number]
    key, shape = series.keyframe, series.shape
    for page in series.pages[0], series.pages[-1]:
        ends = np.add(page.dataoffsets, page.databytecounts)
        if ends.max(initial=0) > page.parent.filehandle.size:
            raise EOFError("the file is cut short")
        _check_segments(page)
    outer = next(n for n in range(len(shape) + 1) if math.prod(shape[n:]) <= key.size)

    def read() -> Array:
        with _opened(path) as file:
            file.series[number].keyframe.nodata = _nodata(key) or 0  # for a sparse file's gaps
            samples: Array = file.series[number].asarray(maxworkers=threads.spare())
        return samples

    def pieces() -> Iterator[Piece]:
        with _opened(path) as file:
            series = file.series[number]
            if series.dataoffset is not None:
                dtype = np.dtype(file.byteorder + series.dtype.char)
                yield from slabs(
                    DiskArray(path, shape, dtype, series.dataoffset).__getitem__, shape
                )
                return
            # A page is (planes, depth, y, x, samples), of which the series shows those not of 1.
            shown = [axis for axis, n in enumerate(key.shaped) if n > 1 or axis in (2, 3)]
            for place, page in zip(np.ndindex(shape[:outer]), series.pages):
                for samples, start, size in page.segments(
                    maxworkers=threads.spare(), buffersize=1 << 24
                ):
                    if samples is None:  # a sparse file leaves out what has no data
                        samples = np.full(size, _nodata(key) or 0, series.dtype)
                    samples = samples[
                        tuple(slice(n - a) for n, a in zip(key.shaped[1:], start[1:]))
                    ]
                    size = [1] * outer + [(1, *samples.shape)[axis] for axis in shown]
                    yield (*place, *(start[axis] for axis in shown)), samples.reshape(size)

    # A compressed strip is decoded whole, so a file of one huge strip cannot be read in parts.
    in_parts = series.dataoffset is not None or math.prod(key.chunks) <= 1 << 25
    in_parts &= shape[outer:] == key.shape and key.imagelength > 1
    axes = "".join(axis if axis in "TZYXCS" else "?" for axis in series.axes)
    return StoredImage(shape, axes, series.dtype, read, pieces if in_parts else None)


def _check_segments(page: Any) -> None:
    """tifffile would fill in those that the header does not list."""
    listed, needed = len(page.dataoffsets), math.prod(page.keyframe.chunked)
    if listed < needed and not page.keyframe.is_contiguous:
        raise EOFError(f"it lists {listed} of its {needed} strips or tiles")


def _white(page: Any) -> int | None:
    """The highest level of samples that do not fill their type. A bilevel scan is widened."""
    bits, kind = page.bitspersample, page.dtype.kind
    if isinstance(bits, tuple) or kind not in "ub" or page.photometric not in GREY_OR_RGB:
        return None
    scanned = bits == 1 and not (NODATA in page.tags or geotags.tags_of(page))
    return None if scanned or bits == 8 * page.dtype.itemsize else int(2**bits - 1)


def _colour_model(page: Any, imagej: bool) -> tuple[Callable[[Array], Array] | None, bool, bool]:
    """How to convert the samples, whether alpha then comes last, and whether the rest is visual."""
    model, extras, count = page.photometric, list(page.extrasamples), page.samplesperpixel
    steps: list[Callable[[Array], Array]] = []

    def on_first(bands: int, step: Callable[[Array], Array]) -> None:
        steps.append(lambda a: np.concatenate([step(a[..., :bands]), a[..., bands:]], axis=-1))

    # ImageJ saves measurements with the smooth colour table that it shows them in.
    if (
        imagej
        and model == PHOTOMETRIC.PALETTE
        and abs(np.diff(page.colormap >> 8, 1).astype(np.int16)).max() < 32
    ):
        model = PHOTOMETRIC.MINISBLACK
    bits, white = page.bitspersample, _white(page)
    if white == 1:
        steps.append(lambda a: a.astype(np.uint8))
    elif not white and model != PHOTOMETRIC.PALETTE and (isinstance(bits, tuple) or bits < 8):
        top = 255 if isinstance(bits, tuple) else 2**bits - 1
        steps.append(lambda a: colours.widened(a.astype(np.uint8), top))
    if model == PHOTOMETRIC.PALETTE:
        wide = page.colormap.max() > 255
        palette = (page.colormap.T >> 8 * wide).astype(np.uint8)
        if (hidden := _nodata(page)) is not None and count == 1:
            opaque = np.arange(len(palette)) != hidden
            palette, extras = (
                np.c_[palette, opaque * 255].astype(np.uint8),
                [EXTRASAMPLE.UNASSALPHA],
            )
        on_first(1, lambda index: palette[index[..., 0].astype(np.intp)])
    elif model == PHOTOMETRIC.MINISWHITE:
        on_first(1, lambda a: ~a if a.dtype.kind == "i" else (white or full_scale(a.dtype)) - a)
    elif model == PHOTOMETRIC.SEPARATED and count - len(extras) == 4:
        icc_profile = page.tags.valueof(ICC_PROFILE)
        on_first(4, lambda inks: colours.from_inks(inks, icc_profile))
    elif model in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB) and count >= 3:
        on_first(3, lambda lab: colours.from_lab(lab, model == PHOTOMETRIC.CIELAB))
    elif model == PHOTOMETRIC.YCBCR and page.compression not in (6, 7):  # JPEG decodes to RGB
        on_first(3, colours.from_ycbcr)
    elif model not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        raise InputError(f"its colour model, {getattr(model, 'name', model)}, is not supported")

    alphas = [i for i, extra in enumerate(extras) if extra != EXTRASAMPLE.UNSPECIFIED]
    if alphas and (place := alphas[0] - len(extras)) != -1:
        steps.append(lambda a: np.concatenate([np.delete(a, place, -1), a[..., [place]]], axis=-1))
    if alphas and extras[alphas[0]] == EXTRASAMPLE.ASSOCALPHA:
        steps.append(colours.unpremultiplied)

    def convert(samples: Array) -> Array:
        for step in steps:
            samples = step(samples)
        return samples

    visual = model != PHOTOMETRIC.MINISBLACK or count - bool(alphas) == 1
    return convert if steps else None, bool(alphas), visual


def _nodata(page: Any) -> float | None:
    """From the tag itself, since tifffile gives 0 if it is absent or near float32's limit."""
    text = page.tags.valueof(NODATA, "nan").strip().replace(",", ".") or "nan"
    value = float(text)
    if page.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return float(page.dtype.type(value)) if NODATA in page.tags else None
    limits = np.iinfo(np.uint8 if page.dtype.kind == "b" else page.dtype)
    if not value.is_integer():
        return None
    whole = int(text) if text.lstrip("-").isdecimal() else int(value)  # a float has too few digits
    return whole if limits.min <= whole <= limits.max else None
