"""Scribbles in an image file, as an array of markers."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..image.display import Display
from ..image.masked import MaskedImage
from ..image.statistics import ImageStatistics
from ..options import DROP, KEEP
from ..runtime.arrays import Array
from ..runtime.workspace import Workspace
from .read_options import ReadOptions
from .reading import Source, naming, open_stored

CHANGED = 48  # levels by which a scribble differs from what lies beneath, in some band
VIVID, NEAR = 70, 40  # levels by which a colour's band leads the others; from black or white


def read_markers(path: Path, image: MaskedImage) -> Array:
    """Green or white keeps, and red or black drops, on the photo or on a plain or clear ground.

    A grey file whose values are only 0, 1 and 2 is taken as it is.
    """
    with naming("the markers", path):
        source = Source(open_stored(path), ReadOptions())
        if source.upright_shape != image.shape:
            size = " x ".join(map(str, image.shape[:0:-1]))
            raise InputError(f"it has {source.size_in_words}, but the image has {size}")
        drawn = source.load(Workspace()).images[0]
        markers = np.asarray(drawn.pixels)[0, ..., 0]
        if drawn.bands > 1 or markers.dtype.kind not in "iu" or markers.max() > DROP:
            markers = _scribbles(drawn, image)
        if not markers.any():
            raise InputError("it has no scribbles: draw in green to keep, and in red to drop")
    return markers


def _scribbles(drawn: MaskedImage, image: MaskedImage) -> Array:
    colours, photo = (
        Display(ImageStatistics(one))(np.asarray(one.pixels)[0]).astype(np.int16)
        for one in (drawn, image)
    )
    if _opaque_share(drawn) < _opaque_share(image):
        painted = np.asarray(drawn.valid)[0]
    else:
        plain = np.median(colours[::4, ::4], axis=(0, 1)).astype(np.int16)
        changes = (np.abs(colours - ground).max(axis=2) > CHANGED for ground in (photo, plain))
        painted = min(changes, key=np.count_nonzero)
    red, green, blue = np.moveaxis(colours, 2, 0)
    keep = (green - np.maximum(red, blue) > VIVID) | (colours.min(axis=2) > 255 - NEAR)
    drop = (red - np.maximum(green, blue) > VIVID) | (colours.max(axis=2) < NEAR)
    return np.asarray(painted * (np.uint8(KEEP) * keep + np.uint8(DROP) * drop))


def _opaque_share(image: MaskedImage) -> float:
    return 1.0 if image.valid is None else float(np.asarray(image.valid).mean())
