"""JPEG, WebP, AVIF, BMP and GIF."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageSequence

from ..runtime.arrays import Array
from . import colours
from .raster import Metadata, Raster, StoredImage, cannot_hold, picture_frames

Image.MAX_IMAGE_PIXELS = None  # `reading.py` applies msimg's own limits before decoding

_SETTINGS: dict[str, dict[str, Any]] = {
    ".jpg": {"quality": 95, "subsampling": 0},
    ".jpeg": {"quality": 95, "subsampling": 0},
    ".png": {"compress_level": 1},
    ".webp": {"lossless": True, "exact": True, "method": 0, "quality": 25},
    ".avif": {"quality": 95, "subsampling": "4:4:4", "speed": 9},
}


def open_image(path: Path) -> StoredImage:
    with Image.open(path) as image:
        # A phone's MPO is a photo followed by previews or depth maps.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        alpha = image.has_transparency_data
        mode = "L" if image.mode in ("1", "L", "LA") and frames == 1 else "RGB"
        mode = "CMYK" if image.mode == "CMYK" else mode + "A" * alpha
        shape = frames, image.height, image.width, len(mode)
        bits = _avif_bits(path) if image.format == "AVIF" else 8
        orientation = image.getexif().get(274, 1)
        info = image.info
    icc_profile, dpi = info.get("icc_profile"), tuple(map(float, info.get("dpi", (0, 0))))

    milliseconds: list[int] = []

    def read() -> Array:
        if bits > 8:
            import imagecodecs

            deep = imagecodecs.avif_decode(path.read_bytes()).reshape(*shape[:3], -1)
            return np.broadcast_to(colours.widened(deep, 2**bits - 1), shape)
        with Image.open(path) as image:
            planes = []
            for still in ImageSequence.Iterator(image) if frames > 1 else [image]:
                planes.append(np.asarray(still if still.mode == mode else still.convert(mode)))
                milliseconds.append(round(still.info.get("duration") or 100))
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
            dpi=(dpi[0], dpi[1]) if dpi[0] > 0 and dpi[1] > 0 else None,
            milliseconds=milliseconds,
            loops=info.get("loop"),
        ),
    )


def _avif_bits(path: Path) -> int:
    """Pillow decodes every AVIF to 8 bits, and does not tell what the AV1 configuration says."""
    with open(path, "rb") as file:
        flags = file.read(1 << 16).partition(b"av1C")[2][2]
    return 8 + 2 * bool(flags & 0x40) + 2 * bool(flags & 0x20)


def write(path: Path, raster: Raster) -> None:
    import imageio.v3 as iio

    suffix, metadata = path.suffix.lower(), raster.metadata
    name, modern = suffix[1:].upper(), suffix in (".webp", ".avif", ".png")
    if raster.labels is not None and suffix != ".bmp":
        raise cannot_hold(name, "labels without changing them")
    frames = picture_frames(
        raster, name, alpha=modern, deep=False, animated=modern or suffix == ".gif"
    )
    settings = dict(_SETTINGS.get(suffix, {}))
    if metadata.icc_profile:
        if suffix in (".bmp", ".gif"):
            raise cannot_hold(name, "a colour profile")
        settings["icc_profile"] = metadata.icc_profile
    if metadata.dpi:
        settings["dpi"] = metadata.dpi
    if len(frames) > 1:
        timed = len(metadata.milliseconds) == len(frames)
        settings["duration"] = metadata.milliseconds if timed else 100
        if metadata.loops is not None or suffix != ".gif":  # a GIF that says nothing plays once
            settings["loop"] = metadata.loops if metadata.loops is not None else int(timed)
    frames = frames[..., 0] if frames.shape[3] == 1 else frames
    iio.imwrite(path, frames, plugin="pillow", extension=suffix, is_batch=True, **settings)
