"""JPEG, WebP, AVIF, BMP and GIF."""

import importlib
import io
import re
import struct
import threading
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..runtime.arrays import Array
from . import colour_codes, colours, formats
from .pictures import Abilities, cannot_hold, picture_frames
from .raster import Metadata, Raster, StoredImage
from .unsupported import refuse_stream

_PLUGINS = {
    "png": "Png",
    "jpeg": "Jpeg",
    "gif": "Gif",
    "webp": "WebP",
    "bmp": "Bmp",
    "avif": "Avif",
}
_SETTINGS: dict[str, dict[str, Any]] = {
    "jpeg": {"quality": 95, "subsampling": 0},
    "png": {"compress_level": 1},
    "webp": {"lossless": True, "exact": True, "method": 0, "quality": 25},
    "avif": {"quality": 95, "subsampling": "4:4:4", "speed": 9},
}
_SIZE_LIMIT_LOCK = threading.Lock()
_JPEG_SPACES = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}
# What libjpeg warns of where it has to invent pixels. Its other warnings are about stray bytes.
_JPEG_DAMAGE = re.compile(
    r"(?i)premature end|bad \w+ code|instead of RST|\d\d extraneous bytes before marker 0xd[0-7]"
)


def open_image(path: Path) -> StoredImage:
    content, name = path.read_bytes(), _name_of(formats.identify(path))
    with _opened(content, name) as image:
        refuse_stream(path, _end(content, image))
        # A phone's MPO is a photo followed by previews or depth maps.
        stored = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        hidden = int(bool(image.info.get("default_image")))  # for readers that know no APNG
        frames, alpha = stored - hidden, image.has_transparency_data
        mode = "L" if image.mode in ("1", "L", "LA") and frames == 1 else "RGB"
        mode = "CMYK" if image.mode == "CMYK" else mode + "A" * alpha
        shape = frames, image.height, image.width, len(mode)
        orientation, info = image.getexif().get(274, 1), image.info
    icc_profile, dpi = info.get("icc_profile"), tuple(map(float, info.get("dpi", (0, 0))))
    bits, codes = _avif_coding(content) if name == "avif" else (8, None)
    if codes and not icc_profile:
        icc_profile = colour_codes.profile_of_codes(codes[0], codes[1], mode[0] == "L")

    milliseconds: list[int] = []

    def read() -> Array:
        if bits > 8:
            import imagecodecs

            deep = imagecodecs.avif_decode(content).reshape(*shape[:3], -1)
            return np.broadcast_to(colours.widened(deep, 2**bits - 1), shape)
        if name == "jpeg" and (pixels := _strict_jpeg(content, mode)) is not None:
            return pixels.reshape(shape)
        with _opened(content, name) as image:
            planes = []
            for number in range(hidden, stored):
                image.seek(number)
                planes.append(np.asarray(image if image.mode == mode else image.convert(mode)))
                milliseconds.append(round(image.info.get("duration") or 100))
        return (np.stack(planes) if frames > 1 else planes[0]).reshape(shape)

    return StoredImage(
        shape,
        "TYXS",
        np.dtype(np.uint16 if bits > 8 else np.uint8),
        read,
        convert=(lambda inks: colours.from_inks(inks, icc_profile)) if mode == "CMYK" else None,
        alpha=alpha,
        orientation=orientation,
        metadata=Metadata(
            icc_profile=icc_profile,
            cicp=codes if icc_profile and "icc_profile" not in info else None,
            dpi=(dpi[0], dpi[1]) if dpi[0] > 0 and dpi[1] > 0 else None,
            milliseconds=milliseconds,
            loops=info.get("loop"),
        ),
    )


def _name_of(format: formats.Format | None) -> str:
    return next(name for name in _PLUGINS if formats.FORMATS[name] == format)


def _opened(content: bytes, name: str) -> Any:
    """msimg has its own size limit. Pillow's is the whole process's, so it is put back at once."""
    importlib.import_module(f"PIL.{_PLUGINS[name]}ImagePlugin")
    with _SIZE_LIMIT_LOCK:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return Image.OPEN[name.upper()][0](io.BytesIO(content), "")
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _end(content: bytes, image: Any) -> int:
    """Where the next frame of a stream would begin, or 0."""
    if image.format == "BMP":
        return int.from_bytes(content[2:6], "little")
    if image.format == "WEBP":
        return 8 + int.from_bytes(content[4:8], "little")
    if image.format == "JPEG" and (join := content.find(b"\xff\xd9\xff\xd8\xff")) > 0:
        with _opened(content[join + 2 :], "jpeg") as following:
            described = "xmp" in image.info  # as the gain maps that phones append are
            return join + 2 if following.size == image.size and not described else 0
    return 0


def _strict_jpeg(content: bytes, mode: str) -> Array | None:
    """Pillow fills a hole in silently. None leaves inks, and files with stray bytes, to it."""
    import simplejpeg

    try:
        pixels: Array = simplejpeg.decode_jpeg(content, _JPEG_SPACES[mode], strict=True)
    except ValueError as error:
        if _JPEG_DAMAGE.search(str(error)):
            raise
        return None
    return None if mode == "CMYK" else pixels


def _avif_coding(content: bytes) -> tuple[int, bytes | None]:
    """The depth and the colour code points, of which Pillow tells nothing."""
    head = content[: 1 << 16]
    flags, box = head.partition(b"av1C")[2][2], head.partition(b"colrnclx")[2]
    codes = bytes([*struct.unpack_from(">HH", box), 0, 1]) if box else None  # as full-range RGB
    return 8 + 2 * bool(flags & 0x40) + 2 * bool(flags & 0x20), codes


def write(path: Path, raster: Raster) -> None:
    import imageio.v3 as iio

    suffix, metadata = path.suffix.lower(), raster.metadata
    name = _name_of(formats.BY_SUFFIX[suffix])
    modern = name in ("webp", "avif", "png")
    if raster.labels is not None and name != "bmp":
        raise cannot_hold(name.upper(), "labels without changing them")
    format = Abilities(
        name.upper(),
        alpha=modern,
        animated=modern or name == "gif",
        # WebP has no grey, so it cannot take a grey profile.
        icc_profile=name not in ("bmp", "gif") and (name != "webp" or raster.shape[4] == 3),
    )
    frames, settings = picture_frames(raster, format), dict(_SETTINGS.get(name, {}))
    if metadata.icc_profile and format.icc_profile:
        settings["icc_profile"] = metadata.icc_profile
    if metadata.dpi:
        settings["dpi"] = metadata.dpi
    if len(frames) > 1:
        timed = len(metadata.milliseconds) == len(frames)
        settings["duration"] = metadata.milliseconds if timed else 100
        if metadata.loops is not None or name != "gif":  # a GIF that says nothing plays once
            settings["loop"] = metadata.loops if metadata.loops is not None else int(timed)
    frames = frames[..., 0] if frames.shape[3] == 1 else frames
    # Through memory, since Pillow's own writing overlooks a full disk.
    settings |= {"plugin": "pillow", "extension": suffix, "is_batch": True}
    path.write_bytes(iio.imwrite("<bytes>", frames, **settings))
