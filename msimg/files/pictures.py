"""Fitting a raster into a picture format, which holds less than TIFF."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..runtime.arrays import Array
from . import colours
from .raster import Raster, full_scale


class Abilities(NamedTuple):
    name: str
    alpha: bool = False
    deep: bool = False  # 16 bits
    animated: bool = False
    icc_profile: bool = False  # without one, colours are converted to sRGB
    white: bool = False  # whether it can state its highest level; else levels are widened


def cannot_hold(name: str, what: str) -> InputError:
    return InputError(f"{name} cannot hold {what}: use --format tif, or name a .tif with -o")


def picture_frames(raster: Raster, format: Abilities) -> Array:
    """(frame, y, x, band), if the format can hold them."""
    times, depth, _, _, bands = raster.shape
    metadata, most = raster.metadata, 65535 if format.deep else 255
    if depth > 1 or (times > 1 and (not format.animated or raster.labels is not None)):
        raise cannot_hold(format.name, "a stack of images")
    if bands not in (1, 3):
        raise cannot_hold(format.name, f"{bands} bands")
    if raster.labels is not None:
        if raster.labels > most:
            raise cannot_hold(format.name, f"{raster.labels} labels")
        return raster.whole(False)[:, 0].astype(np.uint16 if format.deep else np.uint8)
    if raster.dtype.kind != "u" or np.iinfo(raster.dtype).max > most:
        raise cannot_hold(format.name, f"samples of {raster.dtype}")
    frames = raster.whole(raster.has_alpha or raster.masked)[:, 0]
    if frames.shape[3] > bands and not format.alpha:
        if frames[..., -1].min() < (metadata.white or full_scale(raster.dtype)):
            raise cannot_hold(format.name, "transparent or masked pixels")
        frames = frames[..., :-1]
    if metadata.white and not keeps_white(raster, format):
        frames = colours.widened(frames, metadata.white)
    if metadata.icc_profile and not format.icc_profile:
        shown = colours.to_srgb(frames[..., :bands], metadata.icc_profile)[..., :bands]
        frames = np.concatenate([shown, frames[..., bands:]], axis=-1)
    return frames


def keeps_white(raster: Raster, format: Abilities) -> bool:
    return format.white and not raster.metadata.icc_profile
