"""GDAL, through the gis extra: a raster's place and no-data, and whatever else it reads."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, require
from ..runtime.arrays import Array, Box
from . import geotags
from .raster import Band, Metadata, Piece, StoredImage

CACHE = 64  # megabytes; GDAL would take a twentieth of the machine's memory
PIECE = 1 << 23  # samples

Reader = Callable[[Any, Any], Array]  # from a data set and a window to (band, y, x)


@contextlib.contextmanager
def _opened(path: Path, purpose: str = "reading this format") -> Iterator[Any]:
    rasterio = require("rasterio", "gis", purpose)
    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)
    with rasterio.Env(GDAL_CACHEMAX=CACHE), rasterio.open(path.absolute()) as dataset:
        yield dataset


def files_of(path: Path) -> list[Path]:
    """With a VRT's sources, their side files, and their own sources."""
    files = [path.resolve()]
    for file in files:
        with contextlib.suppress(OSError), _opened(file) as dataset:
            more = (Path(name).resolve() for name in dataset.files)
            files += [part for part in more if part.is_file() and part not in files]
    return files[1:]


def open_image(path: Path) -> StoredImage:
    with _opened(path) as dataset:
        if not dataset.count:
            raise InputError("it holds several data sets: pick one with gdal_translate or a VRT")
        roles = [role.name for role in dataset.colorinterp]
        dtype, metadata = np.result_type(*dataset.dtypes), _place(dataset)
        if roles == ["palette"]:
            palette = np.array(list(dataset.colormap(1).values()), np.uint8)
            indices = _layer(path, dataset, 1, dtype, _read)
            return replace(
                indices,
                convert=lambda index: palette[index[..., 0]],
                alpha=True,
                mask=_mask(path, dataset) if _has_nodata(dataset) or _has_mask(dataset) else None,
                metadata=metadata,
            )
        read: Reader = _read
        nodata = dataset.nodata
        if _nodata_differs(dataset):
            dtype, nodata = _shared_nodata(dataset, dtype)
            read = _filling(dtype, nodata)
        return replace(
            _layer(path, dataset, len(roles), dtype, read),
            alpha=roles[-1] == "alpha",
            visual=roles[0] == "red" or len(roles) - (roles[-1] == "alpha") == 1,
            mask=_mask(path, dataset) if _has_mask(dataset) else None,
            metadata=replace(metadata, nodata=nodata, bands=_bands(dataset), white=_white(dataset)),
        )


def placed(stored: StoredImage, path: Path, purpose: str) -> StoredImage:
    """What another module reads, with GDAL's view of its place, its no-data and its bands."""
    with _opened(path, purpose) as dataset:
        if _nodata_differs(dataset):
            return open_image(path)
        own, place = stored.metadata, _place(dataset)
        alone = len(dataset.files) == 1  # then its own tags say it all, and best
        recoded = stored.convert is not None or dataset.colorinterp[0].name == "palette"
        as_value = not recoded or own.nodata is not None
        masked = _has_mask(dataset) or (_has_nodata(dataset) and not as_value)
        flat = all(n == 1 or axis in "YXS" for axis, n in zip(stored.axes, stored.shape))
        metadata = replace(
            own,
            geotags=own.geotags if alone else place.geotags,
            transform=place.transform,
            crs=place.crs,
            spacing=place.spacing or own.spacing,
            nodata=dataset.nodata if as_value else None,
            bands=() if recoded else _bands(dataset),
        )
        return replace(
            stored,
            orientation=1 if metadata.geotags else stored.orientation,
            mask=_mask(path, dataset) if masked and flat else stored.mask,
            metadata=metadata,
        )


def _layer(path: Path, dataset: Any, bands: int, dtype: Any, reader: Reader) -> StoredImage:
    shape = dataset.shape

    def read() -> Array:
        with _opened(path) as dataset:
            return np.moveaxis(reader(dataset, None), 0, -1)

    def pieces() -> Iterator[Piece]:
        with _opened(path) as dataset:
            for window in _windows(dataset):
                yield (window[0][0], window[1][0], 0), np.moveaxis(reader(dataset, window), 0, -1)

    return StoredImage((*shape, bands), "YXS", np.dtype(dtype), read, pieces)


def _windows(dataset: Any) -> list[Any]:
    boxes = Box.of((1, *dataset.shape)).blocks(PIECE // dataset.count, width=1 << 13)
    return [tuple(zip(box.start[1:], box.stop[1:])) for box in boxes]


def _read(dataset: Any, window: Any) -> Array:
    if len(set(dataset.dtypes)) == 1:
        return np.asarray(dataset.read(window=window))
    return np.stack([dataset.read(band, window=window) for band in dataset.indexes])


def _mask(path: Path, dataset: Any) -> StoredImage:
    return _layer(path, dataset, 1, np.uint8, lambda d, window: d.read_masks([1], window=window))


def _flags(dataset: Any) -> list[set[str]]:
    return [{flag.name for flag in flags} for flags in dataset.mask_flag_enums]


def _has_mask(dataset: Any) -> bool:
    return "per_dataset" in _flags(dataset)[0] and "alpha" not in _flags(dataset)[0]


def _has_nodata(dataset: Any) -> bool:
    return {"nodata"} in _flags(dataset)


def _nodata_differs(dataset: Any) -> bool:
    """Whether bands are masked each in its own way, or by an integer that no float holds."""
    if any(not flags for flags in _flags(dataset)):  # such a band has a mask of its own
        return True
    same = len(set(map(repr, dataset.nodatavals))) == 1 and dataset.nodata is not None
    exact = not dataset.dtypes[0].endswith("int64") or abs(dataset.nodata or 0) < 2**53
    return _has_nodata(dataset) and not (same and exact)


def _shared_nodata(dataset: Any, dtype: np.dtype[Any]) -> tuple[np.dtype[Any], float]:
    """A value that no valid sample holds, in a wider type if need be. A result has only one."""
    if dtype.kind == "f":
        return dtype, float(np.finfo(dtype).min)
    limits = np.iinfo(dtype)
    declared = [int(value) for value in dataset.nodatavals if value is not None]
    free = [v for v in (*declared, limits.max, limits.min) if limits.min <= v <= limits.max]
    for window in _windows(dataset):
        values = _read(dataset, window)[dataset.read_masks(window=window) > 0]
        free = [value for value in free if not (values == value).any()]
    if free:
        return dtype, free[0]
    wider = np.dtype(f"{dtype.kind}{2 * dtype.itemsize}")
    return wider, np.iinfo(wider).max


def _filling(dtype: np.dtype[Any], nodata: float) -> Reader:
    def read(dataset: Any, window: Any) -> Array:
        samples = _read(dataset, window).astype(dtype)
        samples[dataset.read_masks(window=window) == 0] = nodata
        return samples

    return read


def _bands(dataset: Any) -> tuple[Band, ...]:
    notes = zip(dataset.descriptions, dataset.units, dataset.scales, dataset.offsets)
    return tuple(Band(name or "", unit or "", scale, offset) for name, unit, scale, offset in notes)


def _white(dataset: Any) -> int | None:
    bits, dtype = dataset.tags(1, "IMAGE_STRUCTURE").get("NBITS"), np.dtype(dataset.dtypes[0])
    partial = bits and dtype.kind == "u" and int(bits) < 8 * dtype.itemsize
    return 2 ** int(bits) - 1 if partial else None


def _place(dataset: Any) -> Metadata:
    """GDAL itself spells it as tags, in a GeoTIFF of one pixel."""
    import rasterio
    import tifffile

    points, crs = dataset.gcps
    crs = crs if points else dataset.crs
    transform = None if points or dataset.transform.is_identity else dataset.transform
    place = {"gcps": points or None, "crs": crs, "transform": transform, "rpcs": dataset.rpcs}
    content = io.BytesIO()
    rasterio.open(content, "w", "GTiff", 1, 1, 1, dtype="uint8", **place).close()
    with tifffile.TiffFile(io.BytesIO(content.getvalue())) as file:
        tags = geotags.tags_of(file.pages.first)
    wkt = crs.to_wkt(version="WKT2_2019") if crs else None
    with rasterio.MemoryFile(content.getvalue()) as memory, memory.open() as copy:
        if wkt and (copy.gcps[1] if points else copy.crs) != crs:
            tags = geotags.with_system(tags, wkt)
    metadata = geotags.placed(tags, tuple(transform)[:6]) if transform else Metadata(geotags=tags)
    return replace(metadata, crs=wkt)
