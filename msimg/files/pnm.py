"""PBM, PGM, PPM and PAM."""

import io
import math
from pathlib import Path

import netpbmfile
import numpy as np

from ..runtime.arrays import Array
from .pictures import Abilities, keeps_white, picture_frames
from .raster import Metadata, Raster, StoredImage, full_scale
from .unsupported import refuse_stream


def open_image(path: Path) -> StoredImage:
    with netpbmfile.NetpbmFile(path) as file:
        shape, top = (file.frames, file.height, file.width, file.depth), file.maxval
        bilevel = file.magicnumber in ("P1", "P4") or file.tupltype.startswith("BLACKANDWHITE")
        inverted, alpha = file.magicnumber in ("P1", "P4"), file.tupltype.endswith("ALPHA")
        dtype = np.dtype(np.uint8 if top <= 255 else np.uint16 if top <= 65535 else np.uint32)
        if file.magicnumber in ("P5", "P6", "P7"):
            refuse_stream(path, file.dataoffset + math.prod(shape[1:]) * dtype.itemsize)
        elif file.magicnumber == "P4":
            refuse_stream(path, file.dataoffset + file.height * -(-file.width // 8))

    def read() -> Array:
        samples: Array = netpbmfile.imread(path).astype(dtype).reshape(shape)
        return (samples ^ inverted) * np.uint8(255) if bilevel else samples

    white = None if bilevel or top == full_scale(dtype) else top
    return StoredImage(shape, "TYXS", dtype, read, alpha=alpha, metadata=Metadata(white=white))


def write(path: Path, raster: Raster) -> None:
    pam = path.suffix.lower() == ".pam"
    format = Abilities("PNM", alpha=pam, deep=True, white=True)
    (pixels,) = picture_frames(raster, format)
    white = raster.metadata.white if keeps_white(raster, format) else None
    bands, top = pixels.shape[2], white or np.iinfo(pixels.dtype).max
    pixels, content = pixels[..., 0] if bands == 1 else pixels, io.BytesIO()
    kind = ("GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA")[bands - 1]
    if pam:
        netpbmfile.imwrite(content, pixels, magicnumber="P7", maxval=top, tupltype=kind)
    else:
        netpbmfile.imwrite(content, pixels, magicnumber="P5" if bands == 1 else "P6", maxval=top)
    path.write_bytes(content.getbuffer())
