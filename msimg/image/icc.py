"""How a picture's levels become light, by sRGB or by its ICC profile."""

import functools
from typing import Any

import numpy as np

from ..errors import InputError
from ..runtime.arrays import Array
from . import colour

SRGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)


@functools.lru_cache(8)
def response(icc_profile: bytes | None, top: int) -> tuple[Array, Array]:
    """The linear light of the levels 0 to `top`, and the matrix from linear RGB to XYZ."""
    level = np.arange(top + 1) / top
    if icc_profile is None:
        curve = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
        return curve.astype(np.float32), SRGB_TO_XYZ
    # Measure the profile's grey ramp and primaries. Converting the picture to sRGB instead would
    # clip the colours of a wider gamut.
    import imagecodecs

    def xyz(colours: Array, source: bytes) -> Array:
        space = "gray" if colours.ndim == 1 else "rgb"
        try:
            result: Array = imagecodecs.cms_transform(
                colours[None].astype(np.float32),
                source,
                imagecodecs.cms_profile("xyz"),
                colorspace=space,
                outcolorspace="xyz",
                intent=1,
            )[0]
        except imagecodecs.CmsError as error:
            raise InputError(f"the embedded colour profile is damaged: {error}") from error
        return result

    grey = icc_profile[16:20] == b"GRAY"
    ramp = xyz(level if grey else np.repeat(level[:, None], 3, axis=1), icc_profile)[:, 1]
    curve = np.maximum.accumulate((ramp - ramp[0]) / (ramp[-1] - ramp[0])).astype(np.float32)
    if grey:
        return curve, SRGB_TO_XYZ
    to_srgb = np.linalg.solve(
        xyz(np.eye(3), imagecodecs.cms_profile("srgb")).T, xyz(np.eye(3), icc_profile).T
    )
    return curve, SRGB_TO_XYZ @ to_srgb


@functools.lru_cache(8)
def inverse_response(icc_profile: bytes | None, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    curve, matrix = response(icc_profile, 255 if dtype == np.uint8 else 65535)
    top, rounding = (1, 0) if dtype.kind == "f" else (np.iinfo(dtype).max, 0.5)
    steps = colour.ENCODING_STEPS * (colour.FINER if dtype == np.uint8 else 1)
    roots = np.arange(steps + 2) / steps
    levels = np.interp(roots, np.sqrt(curve, dtype=float), np.linspace(0, top, len(curve)))
    return (levels + rounding).astype(dtype if dtype == np.uint8 else np.float32), np.linalg.inv(
        matrix
    )
