"""Reading PNG. Pillow would cut 16-bit colour to 8 bits, so imagecodecs decodes it."""

import struct
import zlib
from dataclasses import replace
from pathlib import Path

import imagecodecs
import numpy as np

from ..errors import InputError
from ..runtime.arrays import Array
from . import colour_codes
from .png_writer import INCH
from .raster import Metadata, StoredImage
from .unsupported import refuse_stream

UNIT = 100_000  # of gamma and chromaticities
UNKNOWN_LENGTH = 1 << 31  # frames, or more
_COLOUR_CHUNKS = b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM"
_CHUNKS = *_COLOUR_CHUNKS, b"IHDR", b"pHYs", b"eXIf", b"acTL", b"fcTL", b"tRNS"


def open_image(path: Path) -> StoredImage:
    chunks = _chunks(path)
    width, height, depth, kind = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    alpha = bool(kind & 4) or b"tRNS" in chunks
    bands = (3 if kind & 2 else 1) + alpha
    frames = struct.unpack_from(">I", chunks.get(b"acTL", b"\0\0\0\1"))[0]
    if not 0 < frames < UNKNOWN_LENGTH:
        raise InputError(
            "it is an animated PNG of unknown length, as ffmpeg pipes it: write it to a file"
        )
    icc_profile, cicp = _icc_profile(chunks, grey=not kind & 2), chunks.get(b"cICP")
    dpi, milliseconds = None, []
    across, down, metric = struct.unpack(">IIB", chunks.get(b"pHYs", bytes(9)))
    if metric and across and down:
        dpi = across * INCH, down * INCH
    if frames > 1:
        numerator, denominator = struct.unpack_from(">HH", chunks[b"fcTL"], 20)
        milliseconds = [round(1000 * numerator / (denominator or 100))] * frames
    orientation = 1
    if b"eXIf" in chunks:
        from PIL import Image

        exif = Image.Exif()
        exif.load(chunks[b"eXIf"])
        orientation = exif.get(274, 1)
    if b"acTL" in chunks and depth <= 8:  # Pillow composes frames that cover part of the picture
        from .pillow import open_image

        stored = open_image(path)
        return replace(stored, metadata=replace(stored.metadata, icc_profile=icc_profile))

    def read() -> Array:
        decode = imagecodecs.apng_decode if b"acTL" in chunks else imagecodecs.png_decode
        pixels: Array = decode(path.read_bytes())
        return pixels.reshape(-1, height, width, bands)[-frames:]  # without any hidden image

    return StoredImage(
        (frames, height, width, bands),
        "TYXS",
        np.dtype(np.uint16 if depth == 16 else np.uint8),
        read,
        alpha=alpha,
        orientation=orientation,
        metadata=Metadata(icc_profile=icc_profile, cicp=cicp, dpi=dpi, milliseconds=milliseconds),
    )


def _icc_profile(chunks: dict[bytes, bytes], grey: bool) -> bytes | None:
    """From the first colour description in PNG's order of precedence."""
    if codes := chunks.get(b"cICP"):
        return colour_codes.profile_of_codes(codes[0], codes[1], grey)
    if packed := chunks.get(b"iCCP"):
        return zlib.decompressobj().decompress(packed.partition(b"\0")[2][1:], 1 << 26)
    if b"sRGB" in chunks or not (b"gAMA" in chunks or b"cHRM" in chunks):
        return None
    gamma = UNIT / (int.from_bytes(chunks.get(b"gAMA", b"")) or UNIT / 2.2)
    points = np.frombuffer(chunks.get(b"cHRM", b""), ">u4") / UNIT
    stated = len(points) == len(colour_codes.SRGB) and points.all()
    return colour_codes.profile_of_gamma(gamma, list(points) if stated else colour_codes.SRGB, grey)


def _chunks(path: Path) -> dict[bytes, bytes]:
    """The first of each chunk that says something about the pixels."""
    found: dict[bytes, bytes] = {}
    with open(path, "rb") as file:
        file.seek(8)
        while len(start := file.read(8)) == 8 and start[4:] != b"IEND":
            length, name = struct.unpack(">I4s", start)
            if name in _CHUNKS and name not in found:
                found[name], length = file.read(length), 0
            file.seek(length + 4, 1)
        end = file.tell() + 4
    if len(start) < 8:
        raise EOFError("the file is cut short")
    refuse_stream(path, end)
    return found
