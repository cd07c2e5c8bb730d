"""HEIC, through an extra. The library turns the picture upright itself."""

from pathlib import Path

import numpy as np

from ..errors import InputError, require
from .raster import Metadata, StoredImage


def open_image(path: Path) -> StoredImage:
    heif = require("pillow_heif", "heic", "reading HEIC").open_heif(path, convert_hdr_to_8bit=False)
    if len({image.size for image in heif}) > 1:
        raise InputError(f"it holds {len(heif)} separate images: save each in a file of its own")
    mode, _, deep = heif.mode.partition(";")
    shape = len(heif), heif.size[1], heif.size[0], len(mode)
    return StoredImage(
        shape,
        "TYXS",
        np.dtype(np.uint16 if deep else np.uint8),
        lambda: np.stack([np.asarray(image) for image in heif]).reshape(shape),
        alpha=heif.has_alpha,
        metadata=Metadata(icc_profile=heif.info.get("icc_profile")),
    )
