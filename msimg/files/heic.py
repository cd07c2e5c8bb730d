"""HEIC, through an extra. The library turns the picture upright itself."""

from pathlib import Path

import numpy as np

from ..errors import InputError, require
from . import colour_codes
from .raster import Metadata, StoredImage


def open_image(path: Path) -> StoredImage:
    heif = require("pillow_heif", "heic", "reading HEIC").open_heif(path, convert_hdr_to_8bit=False)
    if len({image.size for image in heif}) > 1:
        raise InputError(f"it holds {len(heif)} separate images: save each in a file of its own")
    mode, _, deep = heif.mode.partition(";")
    shape = len(heif), heif.size[1], heif.size[0], len(mode)
    icc_profile, nclx, cicp = heif.info.get("icc_profile"), heif.info.get("nclx_profile"), None
    if nclx and not icc_profile:
        cicp = bytes([nclx["color_primaries"], nclx["transfer_characteristics"], 0, 1])
        icc_profile = colour_codes.profile_of_codes(cicp[0], cicp[1], grey=len(mode) < 3)
    return StoredImage(
        shape,
        "TYXS",
        np.dtype(np.uint16 if deep else np.uint8),
        lambda: np.stack([np.asarray(image) for image in heif]).reshape(shape),
        alpha=heif.has_alpha,
        metadata=Metadata(icc_profile=icc_profile, cicp=cicp),
    )
