"""Whatever else GDAL reads, such as VRT and JPEG 2000, through the gis extra."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, require
from ..runtime.arrays import Array, Box
from . import geotags
from .raster import Metadata, Piece, StoredImage

CACHE = 64  # megabytes; GDAL would take a twentieth of the machine's memory


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    rasterio = require("rasterio", "gis", "reading this format, or its side files,")
    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)
    with rasterio.Env(GDAL_CACHEMAX=CACHE), rasterio.open(path.absolute()) as dataset:
        yield dataset


def files_of(path: Path) -> list[Path]:
    with _opened(path) as dataset:
        return list(map(Path, dataset.files))


def open_image(path: Path) -> StoredImage:
    with _opened(path) as dataset:
        if not dataset.count:
            raise InputError("it holds several data sets: pick one with gdal_translate or a VRT")
        shape, dtype = dataset.shape, np.result_type(*dataset.dtypes)
        roles = [role.name for role in dataset.colorinterp]
        palette = (
            np.array(list(dataset.colormap(1).values()), np.uint8) if roles == ["palette"] else None
        )
        has_mask = [flag.name for flag in dataset.mask_flag_enums[0]] == ["per_dataset"]
        metadata = replace(_tags(dataset), nodata=dataset.nodata if palette is None else None)

    def layer(bands: int, dtype: Any, method: str) -> StoredImage:
        def part(dataset: Any, box: Box) -> Array:
            window = tuple(zip(box.start[1:], box.stop[1:]))
            planes = [getattr(dataset, method)(band + 1, window=window) for band in range(bands)]
            return np.stack(planes, axis=-1, dtype=dtype)

        def read() -> Array:
            with _opened(path) as dataset:
                return part(dataset, Box.of((1, *shape)))

        def pieces() -> Iterator[Piece]:
            with _opened(path) as dataset:
                for box in Box.of((1, *shape)).blocks((1 << 23) // bands, width=1 << 13):
                    yield (*box.start[1:], 0), part(dataset, box)

        return StoredImage((*shape, bands), "YXS", np.dtype(dtype), read, pieces)

    return replace(
        layer(len(roles), dtype, "read"),
        convert=None if palette is None else lambda index: palette[index[..., 0]],
        alpha=palette is not None or roles[-1] == "alpha",
        visual=roles[0] in ("red", "palette") or len(roles) - (roles[-1] == "alpha") == 1,
        mask=layer(1, np.uint8, "read_masks") if has_mask else None,
        metadata=metadata,
    )


def _tags(dataset: Any) -> Metadata:
    """Let GDAL spell georeferencing and the bands' scales as tags, in a GeoTIFF of one pixel."""
    import rasterio
    import tifffile

    points, points_crs = dataset.gcps
    place = {"gcps": points, "crs": points_crs} if points else {"crs": dataset.crs}
    if not (points or dataset.transform.is_identity):
        place["transform"] = dataset.transform
    content = io.BytesIO()
    with rasterio.open(content, "w", "GTiff", 1, 1, dataset.count, dtype="uint8", **place) as file:
        file.scales, file.offsets = dataset.scales, dataset.offsets
    content.seek(0)
    with tifffile.TiffFile(content) as file:
        page = file.pages.first
        return replace(geotags.georeferencing(page), band_notes=geotags.band_notes(page))


def crs_of(metadata: Metadata) -> Any:
    """The reverse: the coordinate system that GeoTIFF tags describe."""
    import tifffile

    rasterio = require("rasterio", "gis", "writing polygons with map coordinates")
    content = io.BytesIO()
    tifffile.imwrite(content, np.zeros((1, 1), np.uint8), extratags=metadata.geotags)
    with rasterio.MemoryFile(content.getvalue()) as memory, memory.open() as dataset:
        return dataset.crs
