"""Stored colours that are not grey or RGB."""

import numpy as np

from ..image.spaces import as_samples
from ..runtime.arrays import Array
from .raster import full_scale


def usable_icc_profile(icc_profile: bytes | None, bands: int) -> bytes | None:
    """The ICC profile, if it describes pixels of this many bands."""
    return (
        icc_profile
        if icc_profile and icc_profile[16:20] == {1: b"GRAY", 3: b"RGB "}.get(bands)
        else None
    )


def from_inks(inks: Array, icc_profile: bytes | None) -> Array:
    """CMYK as sRGB."""
    if icc_profile and icc_profile[16:20] == b"CMYK":
        return to_srgb(inks, icc_profile)
    top = full_scale(inks.dtype)
    paper = top - inks.astype(np.float32)
    return as_samples(paper[..., :3] * paper[..., 3:] / top, inks.dtype)


def from_lab(samples: Array, signed: bool) -> Array:
    """TIFF's CIELAB, whose a and b are signed, or ICCLAB, whose are offset, as sRGB."""
    from skimage.color import lab2rgb

    top = full_scale(samples.dtype)
    chroma = samples[..., 1:].astype(float)
    chroma = (chroma + (top + 1) / 2 * signed) % (top + 1) * 256 / (top + 1) - 128
    lab = np.concatenate([samples[..., :1] * (100 / top), chroma], axis=-1)
    return as_samples(lab2rgb(lab) * top, samples.dtype)


def from_ycbcr(samples: Array) -> Array:
    matrix = [[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]]
    middle = (full_scale(samples.dtype) + 1) / 2
    return as_samples((samples - [0, middle, middle]) @ matrix, samples.dtype)


def unpremultiplied(samples: Array) -> Array:
    alpha = samples[..., -1:]
    colours = samples[..., :-1] * (full_scale(samples.dtype) / np.where(alpha > 0, alpha, np.inf))
    return np.concatenate([as_samples(colours, samples.dtype), alpha], axis=-1)


def widened(samples: Array, top: int) -> Array:
    """Samples of 0 to `top`, spread over all of their type's range."""
    return as_samples(samples * np.float32(full_scale(samples.dtype) / top), samples.dtype)


def to_srgb(samples: Array, icc_profile: bytes) -> Array:
    """From grey, RGB or CMYK, as the profile has it. Grey may be repeated in three bands."""
    import imagecodecs

    space = icc_profile[16:20].decode().strip().lower()
    samples = samples[..., :1] if space == "gray" else samples

    rgb: Array = imagecodecs.cms_transform(
        np.ascontiguousarray(samples).reshape(1, -1, *samples.shape[-1:] * (space != "gray")),
        icc_profile,
        imagecodecs.cms_profile("srgb"),
        colorspace=space,
        outcolorspace="rgb",
    )
    return rgb.reshape(*samples.shape[:-1], 3)
