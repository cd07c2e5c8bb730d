"""Writing PNG. Its libraries use one thread, so a still image is put together here."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..runtime import threads
from ..runtime.arrays import Array, Ints
from .pictures import Abilities, picture_frames
from .raster import Metadata, Raster

PNG = Abilities("PNG", alpha=True, deep=True, animated=True, icc_profile=True)
INCH = 0.0254  # metres
SIGNATURE, HEADER_END = b"\x89PNG\r\n\x1a\n", 33
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of bands
UP_FILTER = 2
LEVEL, ZLIB_HEADER, ADLER_MODULUS = 1, b"\x78\x01", 65521
STRIP = 1 << 18  # bytes


def write(path: Path, raster: Raster) -> None:
    if len(raster.frames) > 1 and raster.dtype == np.uint8:  # Pillow can time each frame
        from .pillow import write

        return write(path, raster)
    frames = np.ascontiguousarray(picture_frames(raster, PNG))
    metadata = raster.metadata
    header, *rest = _still(frames[0]) if len(frames) == 1 else _animated(frames, metadata)
    with open(path, "wb") as file:
        file.writelines([header, *_descriptions(metadata), *rest])


def _still(pixels: Array) -> list[bytes]:
    """The header, then the other chunks. Strips are compressed side by side, into one stream."""
    height, width, bands = pixels.shape
    rows = (
        pixels.astype(pixels.dtype.newbyteorder(">"), copy=False).reshape(height, -1).view(np.uint8)
    )
    step = max(STRIP // rows.shape[1], 1)

    def changes(top: int) -> Array:
        """Each row as its filter's number, then its differences from the row above."""
        strip = rows[top : top + step]
        result = np.empty((len(strip), 1 + rows.shape[1]), np.uint8)
        result[:, 0] = UP_FILTER
        result[0, 1:] = strip[0] - (rows[top - 1] if top else 0)
        np.subtract(strip[1:], strip[:-1], out=result[1:, 1:])
        return result

    def compressed(top: int) -> tuple[bytes, int, int]:
        strip, packer = changes(top).data, zlib.compressobj(LEVEL, wbits=-zlib.MAX_WBITS)
        ending = zlib.Z_SYNC_FLUSH if top + step < height else zlib.Z_FINISH
        content = packer.compress(strip) + packer.flush(ending)
        return _chunk(b"IDAT", content), zlib.adler32(strip), strip.nbytes

    chunks, checksums, lengths = zip(*threads.each(compressed, range(0, height, step)))
    form = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, COLOUR_TYPES[bands])
    return [
        SIGNATURE + _chunk(b"IHDR", form),
        _chunk(b"IDAT", ZLIB_HEADER),
        *chunks,
        _chunk(b"IDAT", _joined_checksum(checksums, lengths)),
        _chunk(b"IEND", b""),
    ]


def _joined_checksum(checksums: Ints, lengths: Ints) -> bytes:
    """The Adler-32 of a stream, from those of its parts."""
    low, high = 1, 0
    for checksum, length in zip(checksums, lengths):
        high += (checksum >> 16) + length * (low - 1)
        low += (checksum & 0xFFFF) - 1
    return struct.pack(">HH", high % ADLER_MODULUS, low % ADLER_MODULUS)


def _animated(frames: Array, metadata: Metadata) -> list[bytes]:
    import imagecodecs

    kinds = imagecodecs.APNG.COLOR_TYPE
    content = imagecodecs.apng_encode(
        frames,
        photometric=kinds.RGB if frames.shape[3] > 2 else kinds.GRAY,
        delay=(metadata.milliseconds or [100])[0],
        level=LEVEL,
        filter=imagecodecs.PNG.FILTER.UP,
    )
    return [bytes(content[:HEADER_END]), bytes(content[HEADER_END:])]


def _descriptions(metadata: Metadata) -> Iterator[bytes]:
    if metadata.icc_profile and metadata.cicp:
        yield _chunk(b"cICP", metadata.cicp)
    if metadata.icc_profile:
        yield _chunk(b"iCCP", b"ICC\0\0" + zlib.compress(metadata.icc_profile))
    if metadata.dpi:
        per_metre = [min(round(dots / INCH), 2**31 - 1) for dots in metadata.dpi]
        yield _chunk(b"pHYs", struct.pack(">IIB", *per_metre, 1))


def _chunk(name: bytes, content: bytes) -> bytes:
    return (
        struct.pack(">I", len(content))
        + name
        + content
        + struct.pack(">I", zlib.crc32(name + content))
    )
