"""Colour descriptions that are no ICC profile, made into one: H.273 code points, and gamma.

PNG's cICP chunk and the nclx box of HEIC and AVIF hold those code points.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ..errors import InputError
from ..runtime.arrays import Array

Chromaticities = Sequence[float]  # x and y of white, red, green and blue
_D65, _P3 = (0.3127, 0.329), (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
SRGB = (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_PRIMARIES: dict[int, Chromaticities] = {
    **dict.fromkeys([1, 2], SRGB),  # 2 is unspecified
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    **dict.fromkeys([6, 7], (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
}
PAPER_WHITE = 203  # cd/m² of an HDR picture's diffuse white
HLG_PAPER_WHITE = 0.265  # of the scene's peak
CURVE_POINTS = 1024
CREATION_DATE = slice(24, 36)  # in a profile's header


def _srgb(level: Array) -> Array:
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def _perceptual_quantiser(level: Array) -> Array:
    root = level ** (1 / 78.84375)
    light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.15930176)
    return _rolled_off(light * 10_000 / PAPER_WHITE)


def _hybrid_log_gamma(level: Array) -> Array:
    bright = (np.exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return _rolled_off(np.where(level <= 0.5, level**2 / 3, bright) / HLG_PAPER_WHITE)


def _rolled_off(light: Array) -> Array:
    """Highlights beyond paper white, squeezed under 1. Clipping them would merge them."""
    squeezed = light / (1 + light)
    return np.asarray(squeezed / squeezed[-1])


_CURVES: dict[int, Callable[[Array], Array]] = {
    **dict.fromkeys([1, 2, 6, 7, 13, 14, 15], _srgb),  # as browsers show video's curves
    4: lambda level: level**2.2,
    5: lambda level: level**2.8,
    8: lambda level: level,
    16: _perceptual_quantiser,
    18: _hybrid_log_gamma,
}


def profile_of_codes(primaries: int, transfer: int, grey: bool) -> bytes | None:
    """None stands for sRGB."""
    if primaries not in _PRIMARIES or transfer not in _CURVES:
        raise InputError(
            f"its colour description (primaries {primaries}, transfer {transfer}) is not supported"
        )
    return _profile(_PRIMARIES[primaries], _CURVES[transfer], grey)


def profile_of_gamma(gamma: float, chromaticities: Chromaticities, grey: bool) -> bytes | None:
    """Programs write a gamma near 2.2 where they mean sRGB."""
    curve = _srgb if abs(gamma - 2.2) < 0.03 else lambda level: level**gamma
    return _profile(chromaticities, curve, grey)


def _profile(
    chromaticities: Chromaticities, curve: Callable[[Array], Array], grey: bool
) -> bytes | None:
    if curve is _srgb and (grey or np.allclose(chromaticities, SRGB, atol=2e-3)):
        return None
    import imagecodecs

    points = np.c_[np.reshape(chromaticities, (4, 2)), np.ones(4)]
    profile = bytearray(
        imagecodecs.cms_profile(
            "gray" if grey else "rgb",
            whitepoint=points[0].tolist(),
            primaries=None if grey else points[1:].ravel().tolist(),
            transferfunction=curve(np.linspace(0, 1, CURVE_POINTS)).astype(np.float32),
        )
    )
    profile[CREATION_DATE] = bytes(12)  # so that a rerun writes the same file
    return bytes(profile)
