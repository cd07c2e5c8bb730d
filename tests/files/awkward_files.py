"""The picture of `scenes.five_regions`, saved in many ordinary but awkward forms."""

import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from ..scenes import COLOURS, quantise

Array = np.ndarray[Any, Any]
Case = tuple[str, bytes, str]  # file name, content, what is particular about it

HEIGHT, WIDTH = 64, 96
NO_DATA = np.s_[:16, 64:]
ORIENTATION = 274  # the tag's number in both EXIF and TIFF
# First row, first column, row step and column step of each pass of an interlaced PNG.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2),
         (1, 0, 2, 1)]  # fmt: skip


def to_grey(scene: Array) -> Array:
    return np.asarray(scene @ [0.299, 0.587, 0.114])


def to_cmyk(scene: Array) -> Array:
    brightest = scene.max(axis=2, keepdims=True)
    return quantise(np.dstack([1 - scene / brightest, 1 - brightest]))


def to_palette(scene: Array) -> tuple[Array, Array]:
    """Indices and 255 colours, shuffled so that the indices alone look like noise."""
    image = Image.fromarray(quantise(scene)).quantize(255)
    colours = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
    order = np.random.default_rng(1).permutation(len(colours))
    return np.argsort(order).astype(np.uint8)[np.asarray(image)], colours[order]


def blank(pixels: Array, value: float) -> Array:
    """A copy with the no-data area set to value."""
    result = pixels.copy()
    result[NO_DATA] = value
    return result


def encode(pixels: Array, form: str, *, palette: Array | None = None, **options: Any) -> bytes:
    """Encode with Pillow. In a JPEG, four channels mean CMYK."""
    image = Image.fromarray(pixels)
    if palette is not None:
        image.putpalette(palette.tobytes())
    if form == "JPEG" and image.mode == "RGBA":
        image = Image.frombytes("CMYK", image.size, pixels.tobytes())
    if form in ("JPEG", "MPO"):
        options.update(quality=95, subsampling=0)
    buffer = BytesIO()
    image.save(buffer, form, **options)
    return buffer.getvalue()


def tiff(pixels: Array, photometric: str, **options: Any) -> bytes:
    buffer = BytesIO()
    tifffile.imwrite(buffer, pixels, photometric=photometric, metadata=None, **options)
    return buffer.getvalue()


def png(pixels: Array) -> bytes:
    return bytes(imagecodecs.png_encode(pixels))


def raw_png(width: int, height: int, colour_type: int, interlace: int, rows: bytes) -> bytes:
    """An 8-bit PNG put together from its header fields and its filtered rows."""
    header = struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, interlace)
    result = b"\x89PNG\r\n\x1a\n"
    for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"):
        result += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return result


def adobe_rgb(rgb: Array) -> tuple[Array, bytes]:
    """The same colours as numbers in the Adobe RGB space, and a profile of that space."""
    made = imagecodecs.cms_profile(
        "rgb",
        whitepoint=[0.3127, 0.3290, 1.0],
        primaries=[0.64, 0.33, 1.0, 0.21, 0.71, 1.0, 0.15, 0.06, 1.0],
        gamma=563 / 256,
    )
    profile = made[:24] + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + made[36:]  # a fixed date
    srgb = imagecodecs.cms_profile("srgb")
    wide = imagecodecs.cms_transform(rgb, srgb, profile, colorspace="rgb", outcolorspace="rgb")
    return wide, profile


def png_cases(scene: Array) -> Iterator[Case]:
    rgb, grey = quantise(scene), to_grey(scene)
    indices, palette = to_palette(scene)
    yield "plain.png", png(rgb), "8-bit sRGB, the reference for colours"
    yield "rgb16.png", png(quantise(scene, 65535)), "16 bits per channel"
    yield "grey16.png", png(quantise(grey, 65535)), "16-bit grey, white if clipped to 8 bits"
    yield "palette.png", encode(indices, "PNG", palette=palette), "palette in shuffled order"
    rows = b"".join(b"\0" + row.tobytes() for y, x, dy, dx in ADAM7 for row in rgb[y::dy, x::dx])
    yield "interlaced.png", raw_png(WIDTH, HEIGHT, 2, 1, rows), "Adam7 interlacing"
    wide, profile = adobe_rgb(rgb)
    yield "adobe_rgb.png", encode(wide, "PNG", icc_profile=profile), "Adobe RGB ICC profile"
    yield "really_png.jpg", png(rgb), "a PNG with the extension of a JPEG"


def jpeg_cases(scene: Array) -> Iterator[Case]:
    rgb, grey, cmyk = quantise(scene), quantise(to_grey(scene)), to_cmyk(scene)
    stored = {3: rgb[::-1, ::-1], 5: rgb.swapaxes(0, 1), 6: np.rot90(rgb), 8: np.rot90(rgb, -1)}
    for value, pixels in stored.items():
        exif = Image.Exif()
        exif[ORIENTATION] = value
        yield f"exif{value}.jpg", encode(pixels, "JPEG", exif=exif), f"EXIF orientation {value}"
    yield "GREY.JPG", encode(grey, "JPEG", progressive=True), "grey, progressive, upper-case name"
    yield "cmyk.jpg", encode(cmyk, "JPEG"), "CMYK without a profile; the fourth channel is ink"
    ycck = imagecodecs.jpeg8_encode(255 - cmyk, 95, colorspace="cmyk", outcolorspace="ycck")
    yield "ycck.jpg", bytes(ycck), "CMYK stored as YCCK; half-size chroma blurs the borders"
    mpo = encode(rgb, "MPO", save_all=True, append_images=[Image.fromarray(rgb[::2, ::2])])
    yield "with_preview.jpg", mpo, "MPO: the photograph, then a half-size preview"


def tiff_cases(scene: Array) -> Iterator[Case]:
    rgb, grey = quantise(scene), to_grey(scene)
    twelve = tiff(quantise(scene, 4095), "rgb", compression="lzw", predictor=True)
    yield "lzw_12_in_16.tif", twelve, "LZW; 16-bit samples that use only 0 to 4095"
    jpeg = tiff(rgb, "rgb", compression="jpeg", compressionargs={"level": 95}, subsampling=(1, 1))
    yield "ycbcr.tif", jpeg, "JPEG compression, stored as YCbCr"
    planar = tiff(np.moveaxis(rgb, 2, 0), "rgb", planarconfig="separate", compression="zlib")
    yield "planar.tif", planar, "deflate; one plane per channel"
    indices, palette = to_palette(scene)
    colormap = np.zeros((3, 256), np.uint16)
    colormap[:, : len(palette)] = palette.T.astype(np.uint16) * 257
    yield "indexed.tif", tiff(indices, "palette", colormap=colormap), "palette in shuffled order"
    yield "min_is_white.tif", tiff(quantise(1 - grey), "miniswhite"), "0 means white"
    yield "inks.tif", tiff(to_cmyk(scene), "separated"), "CMYK without a profile"
    turned = tiff(np.rot90(rgb), "rgb", extratags=[(ORIENTATION, "H", 1, 6, True)])
    yield "turned.tif", turned, "orientation tag 6"
    signed = np.rint(grey * 4000 - 2000).astype(np.int16)
    yield "int16.tif", tiff(signed, "minisblack", byteorder=">"), "big-endian, -2000 to 2000"
    bands = quantise(np.dstack([scene, 1 - scene[..., :2]]), 10000)
    five = tiff(bands, "minisblack", planarconfig="contig")
    yield "five_bands.tif", five, "R, G, B and two more bands of 0 to 10000; none is alpha"
    buffer = BytesIO()
    with tifffile.TiffWriter(buffer) as writer:
        for step in (1, 2, 4):
            writer.write(rgb[::step, ::step], subfiletype=int(step > 1), metadata=None)
    yield "pyramid.tif", buffer.getvalue(), "two reduced copies as further pages"


def other_cases(scene: Array) -> Iterator[Case]:
    rgb = quantise(scene)
    indices, palette = to_palette(scene)
    yield "lossless.webp", encode(rgb, "WEBP", lossless=True), "lossless WebP"
    yield "lossy.avif", encode(rgb, "AVIF", quality=90, subsampling="4:4:4"), "8-bit AVIF"
    yield "still.gif", encode(indices, "GIF", palette=palette), "one frame, not an animation"
    yield "bottom_up.bmp", encode(rgb, "BMP"), "rows stored from the bottom, as BGR"
    samples = quantise(scene, 65535).astype(">u2").tobytes()
    yield "deep.ppm", b"P6\n%d %d\n65535\n" % (WIDTH, HEIGHT) + samples, "16 bits per channel"


def masked_cases(scene: Array) -> Iterator[Case]:
    grey, alpha = to_grey(scene), blank(np.ones((HEIGHT, WIDTH)), 0)
    yield "rgba16.png", png(quantise(np.dstack([scene, alpha]), 65535)), "16-bit with alpha"
    yield "grey_alpha.png", png(quantise(np.dstack([grey, alpha]))), "grey and alpha"
    indices, palette = to_palette(scene)
    spare, palette = len(palette), np.vstack([palette, COLOURS[:1].astype(np.uint8)])
    keyed = encode(blank(indices, spare), "PNG", palette=palette, transparency=spare)
    yield "palette_trns.png", keyed, "a transparent palette entry in the colour of label 1"
    floats = tiff(blank(grey, np.nan).astype(np.float32), "minisblack")
    yield "float_nan.tif", floats, "float32 of 0 to 1, with NaN"
    geo_keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633)
    tags = [
        (33550, "d", 3, (30, 30, 0), True),  # pixel size
        (33922, "d", 6, (0, 0, 0, 500_000, 4_600_000, 0), True),  # top left corner
        (34735, "H", len(geo_keys), geo_keys, True),
        (42113, "s", 0, "-9999", True),  # GDAL_NODATA
    ]
    heights = blank(np.rint(grey * 2000).astype(np.int16), -9999)
    geo = tiff(heights, "minisblack", extratags=tags)
    yield "geo_nodata.tif", geo, "GeoTIFF, EPSG:32633, 30 m pixels, int16, no data is -9999"


def broken_cases(scene: Array) -> Iterator[Case]:
    rgb = quantise(scene)
    yield "empty.png", b"", "no bytes at all"
    yield "text.png", b"This is a note, not an image.\n", "text with the extension of an image"
    for suffix, whole in ("jpg", encode(rgb, "JPEG")), ("png", png(rgb)), ("tif", tiff(rgb, "rgb")):
        yield f"cut_{suffix}.{suffix}", whole[: len(whole) * 2 // 3], "the last third is missing"
    huge = raw_png(1_000_000, 1_000_000, 2, 0, bytes(100))
    yield "absurd_size.png", huge, "the header claims a million by a million pixels"
