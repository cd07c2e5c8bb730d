"""PBM, PGM, PPM and PAM."""

from pathlib import Path

import netpbmfile
import numpy as np

from ..runtime.arrays import Array
from . import colours
from .raster import Raster, StoredImage, cannot_hold, picture_frames


def open_image(path: Path) -> StoredImage:
    with netpbmfile.NetpbmFile(path) as file:
        shape, top = (file.frames, file.height, file.width, file.depth), file.maxval
        inverted, alpha = file.magicnumber in ("P1", "P4"), file.tupltype.endswith("ALPHA")
    dtype = np.dtype(np.uint8 if top <= 255 else np.uint16 if top <= 65535 else np.uint32)

    def read() -> Array:
        samples: Array = netpbmfile.imread(path).astype(dtype).reshape(shape)
        if top >= 255:
            return samples
        return colours.widened(top - samples if inverted else samples, top)

    return StoredImage(shape, "TYXS", dtype, read, alpha=alpha)


def write(path: Path, raster: Raster) -> None:
    if raster.metadata.icc_profile:
        raise cannot_hold("PNM", "a colour profile")
    pam = path.suffix.lower() == ".pam"
    (pixels,) = picture_frames(raster, "PNM", alpha=pam, deep=True, animated=False)
    bands, top = pixels.shape[2], np.iinfo(pixels.dtype).max
    pixels = pixels[..., 0] if bands == 1 else pixels
    kind = ("GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA")[bands - 1]
    if pam:
        netpbmfile.imwrite(path, pixels, magicnumber="P7", maxval=top, tupltype=kind)
    else:
        netpbmfile.imwrite(path, pixels, magicnumber="P5" if bands == 1 else "P6", maxval=top)
