"""An image in the one form that all stages take, and which of its samples count."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError, OptionError
from ..runtime.arrays import Array, BlockArray, Box, Ints


@dataclass(frozen=True)
class MaskedImage:
    pixels: BlockArray  # (z, y, x, band)
    valid: BlockArray | None = None  # (z, y, x); False where a pixel is masked
    spacing: tuple[float, ...] = (1.0, 1.0, 1.0)
    visual: bool = True  # whether the bands are grey or red, green and blue
    icc_profile: bytes | None = None
    georeferenced: bool = False
    calibrated: bool = False  # whether the spacing is a physical size
    nodata: tuple[float, ...] = ()  # which a valid pixel may still hold in some of its bands
    white: int | None = None  # the highest level, where the samples do not fill their type
    band_numbers: Ints = ()  # from 1, if only some of a file's bands are used
    measured_only: bool = False  # whether its segments, and their mask, are another image's

    @property
    def shape(self) -> Ints:
        return self.pixels.shape[:3]

    @property
    def bands(self) -> int:
        return self.pixels.shape[3]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def full_scale(self) -> int:
        """A picture's white."""
        dtype = self.pixels.dtype
        return self.white or (np.iinfo(dtype).max if dtype.kind in "iu" else 1)

    @property
    def volume(self) -> bool:
        return self.shape[0] > 1

    @property
    def relative_spacing(self) -> tuple[float, ...]:
        """The spacing in pixels of the finest axis."""
        finest = min(self.spacing if self.volume else self.spacing[1:])
        z, y, x = (float(step / finest) for step in self.spacing)
        return z if self.volume else 1.0, y, x

    def read(self, box: Box, step: Ints = (1, 1, 1)) -> tuple[Array, Array | None]:
        """The pixels of a box, and which are valid unless all are."""
        thinned = tuple(slice(None, None, n) for n in step)
        pixels = self.pixels[box.slices][thinned]
        valid = None if self.valid is None else self.valid[box.slices][thinned]
        return pixels, None if valid is None or valid.all() else valid

    @property
    def may_lack_samples(self) -> bool:
        """Whether a pixel of a segment could be missing in some of its bands."""
        if self.measured_only and self.valid is not None:
            return True
        return self.bands > 1 and (bool(self.nodata) or self.pixels.dtype.kind == "f")

    def with_missing_samples(self, box: Box, result: Array) -> Array:
        """A result for a box, in which the samples that are missing here are so again."""
        if self.may_lack_samples:
            pixels = self.pixels[box.slices]
            np.copyto(result, pixels, where=missing_samples(pixels, self.nodata))
        return result


def missing_samples(pixels: Array, nodata: Sequence[float]) -> Array:
    missing = ~np.isfinite(pixels) if pixels.dtype.kind == "f" else np.zeros(pixels.shape, bool)
    for value in nodata:
        missing |= pixels == value
    return missing


def validity(
    pixels: Array, masks: Sequence[Array | None], nodata: Sequence[float], dispensable: Array
) -> Array | None:
    """Which pixels take part, or None if all do.

    One may be NaN in the `dispensable` bands. A colour needs all three, unless one is dead.
    """
    tests = [mask != 0 for mask in masks if mask is not None]
    if pixels.dtype.kind == "f" and not dispensable.all():
        tests.append(in_all_bands(np.isfinite(pixels) | dispensable))
    if nodata or (pixels.dtype.kind == "f" and dispensable.any()):
        tests.append(~in_all_bands(missing_samples(pixels, nodata)))
    valid = np.logical_and.reduce(tests) if tests else None
    return None if valid is None or valid.all() else valid


def is_alpha(band: Array) -> bool:
    """Of a fourth band that nothing describes. One that is nowhere opaque is such as infrared."""
    if band.dtype == np.uint8 or not band.size:
        return band.dtype == np.uint8
    return bool(np.nanmax(band) == (np.iinfo(band.dtype).max if band.dtype.kind in "iu" else 1))


def dead_bands(pixels: Array) -> Array:
    return np.asarray(~np.isfinite(pixels).any(axis=(0, 1, 2)))


def as_nodata(value: float | None, dtype: np.dtype[Any]) -> tuple[float, ...]:
    """The user's no-data value, as samples of this type hold it."""
    if value is None or not math.isfinite(value):  # those are missing in any case
        return ()
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return (float(dtype.type(value)),)
    limits = np.iinfo(np.uint8 if dtype.kind == "b" else dtype)
    if value != int(value) or not limits.min <= value <= limits.max:
        raise InputError(f"its samples are {dtype}, so none can be the no-data value {value:g}")
    return (int(value),)


def in_all_bands(test: Array) -> Array:
    """`test.all(axis=-1)`, which is many times slower over a short axis."""
    result = test[..., 0].copy()
    for band in range(1, test.shape[-1]):
        result &= test[..., band]
    return result


def check_samples(dtype: np.dtype[Any], shape: Ints) -> None:
    if dtype.kind not in "buif":
        raise InputError(f"the samples must be real numbers, not {dtype}")
    if not math.prod(shape):
        raise InputError(f"the image is empty: its shape is {shape}")


def full_spacing(spacing: Sequence[float] | None, axes: int) -> tuple[float, ...]:
    steps = np.ones(axes) if spacing is None else np.asarray(spacing, float)
    if steps.shape != (axes,) or not np.all((steps > 0) & np.isfinite(steps)):
        raise OptionError(f"spacing must be {axes} positive numbers, one for each axis")
    return (1.0,) * (3 - axes) + tuple(steps.tolist())
