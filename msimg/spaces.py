"""Range spaces: from a file's numbers to the planes of features that kernels read, and back."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Array, Ints
from .errors import InputError
from .jit import Fixed
from .kernels import colour, lanes
from .kernels.colour import Colour
from .kernels.window import ABSENT

LARGEST_FEATURE = 1e15  # well short of ABSENT
SRGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)


def planes_shape(count: int, shape: Ints) -> Ints:
    """For planes whose rows have room for a vector past their end.

    A row is an odd number of cache lines long, so a window's rows do not evict each other.
    """
    width = (shape[2] + 2 * lanes.MOST_LANES - 1) // lanes.MOST_LANES | 1
    return count, *shape[:2], width * lanes.MOST_LANES


def empty_planes(count: int, shape: Ints) -> Array:
    return np.empty(planes_shape(count, shape), np.float32)


def unrolled(channels: int) -> int:
    """Kernels are specialised for few channels only, since many would take long to compile."""
    return Fixed(channels) if channels <= 8 else channels


@dataclass(frozen=True)
class Space:
    """Features are values in this space, divided by `unit`."""

    name: str
    scale: float = 1.0  # for measurements, the space's units for each of the file's
    offset: tuple[float, ...] = ()  # for measurements, each band's zero
    profile: bytes | None = None
    unit: float = 1.0
    chroma: float = 1.0  # for pictures, the weight of chroma beside lightness

    @property
    def perceptual(self) -> bool:
        return self.name in ("luv", "lab")

    def planes(self, pixels: Array, valid: Array | None, out: Array | None = None) -> Array:
        """Features as (channel, z, y, x and padding), ABSENT where masked and in the padding."""
        width, bands = pixels.shape[2:]
        planes = empty_planes(bands, pixels.shape) if out is None else out
        if self.perceptual:
            levels = self.levels(pixels)
            colour.decode(levels, self.decoder(levels.dtype), planes, Fixed(bands))
        else:
            for band in range(bands):
                planes[band, ..., :width] = self._measure(pixels, band)
        planes[..., width:] = ABSENT
        if valid is not None:
            np.copyto(planes[..., :width], ABSENT, where=~valid)
        return planes

    def pixels(self, planes: Array, original: Array, valid: Array | None) -> Array:
        """Features, which are overwritten, as the file's numbers. Masked pixels are kept."""
        width, bands = original.shape[2:]
        if self.perceptual:
            result = np.empty(original.shape, self.level_type(original.dtype))
            colour.encode(planes, self.encoder(result.dtype), result, Fixed(bands))
        else:
            result = np.empty(original.shape, original.dtype)
            for band in range(bands):  # adding the change keeps the digits that float32 lacks
                change = planes[band, ..., :width] - self._measure(original, band)
                with np.errstate(all="ignore"):
                    moved = original[..., band] + change * np.float64(self.unit / self.scale)
                    result[..., band] = as_samples(moved, original.dtype)
        return restore_masked(result, original, valid)

    def _measure(self, pixels: Array, band: int) -> Array:
        with np.errstate(all="ignore"):
            values: Array = np.subtract(pixels[..., band], self.offset[band], dtype=np.float64)
            values *= self.scale / self.unit
            # Unlike `clip`, these leave no NaN for a kernel to turn into an index.
            return np.fmin(np.fmax(values.astype(np.float32), -LARGEST_FEATURE), LARGEST_FEATURE)

    @staticmethod
    def levels(pixels: Array) -> Array:
        """A picture as 8 or 16 bits."""
        if pixels.dtype.kind == "f":
            scaled = np.fmin(np.fmax(pixels, 0), 1).astype(np.float32, copy=False) * 65535 + 0.5
            pixels = scaled.astype(np.uint16)
        return np.ascontiguousarray(pixels)

    @staticmethod
    def level_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
        return np.dtype(np.float32) if dtype.kind == "f" else dtype

    def decoder(self, dtype: np.dtype[Any]) -> Colour:
        curve, matrix = _response(self.profile, np.iinfo(dtype).max)
        gain = 1 / max(self.unit, 1e-9)
        return Colour(curve, _rows(matrix), gain, gain * self.chroma, self.name == "lab")

    def encoder(self, dtype: np.dtype[Any]) -> Colour:
        curve, matrix = _inverse_response(self.profile, dtype)
        gain = max(self.unit, 1e-9)
        return Colour(curve, _rows(matrix), gain, gain / self.chroma, self.name == "lab")


def restore_masked(result: Array, original: Array, valid: Array | None) -> Array:
    result = result.astype(original.dtype, copy=False)
    if valid is not None:
        np.copyto(result, original, where=~valid[..., None])
    return result


def as_samples(values: Array, dtype: np.dtype[Any]) -> Array:
    """Real numbers in a sample type, rounded and kept in its range."""
    if dtype.kind == "f":
        return values.astype(dtype)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    result: Array = np.rint(values).clip(low, np.nextafter(high + 1.0, 0)).astype(dtype)
    return result.clip(max=True) if dtype.kind == "b" else result


def _rows(matrix: Array) -> tuple[float, ...]:
    return tuple(matrix.ravel().tolist())


@functools.lru_cache(8)
def _response(profile: bytes | None, top: int) -> tuple[Array, Array]:
    """The linear light of the levels 0 to `top`, and the matrix from linear RGB to XYZ."""
    level = np.arange(top + 1) / top
    if profile is None:
        curve = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
        return curve.astype(np.float32), SRGB_TO_XYZ
    # Measure the profile's grey ramp and primaries. Converting the picture to sRGB instead would
    # clip the colours of a wider gamut.
    import imagecodecs

    def xyz(colours: Array, source: bytes) -> Array:
        space = "gray" if colours.ndim == 1 else "rgb"
        try:
            result: Array = imagecodecs.cms_transform(
                colours[None].astype(np.float32), source, imagecodecs.cms_profile("xyz"),
                colorspace=space, outcolorspace="xyz", intent=1,
            )[0]  # fmt: skip
        except imagecodecs.CmsError as error:
            raise InputError(f"the embedded colour profile is damaged: {error}") from error
        return result

    grey = profile[16:20] == b"GRAY"
    ramp = xyz(level if grey else np.repeat(level[:, None], 3, axis=1), profile)[:, 1]
    curve = np.maximum.accumulate((ramp - ramp[0]) / (ramp[-1] - ramp[0])).astype(np.float32)
    if grey:
        return curve, SRGB_TO_XYZ
    to_srgb = np.linalg.solve(
        xyz(np.eye(3), imagecodecs.cms_profile("srgb")).T, xyz(np.eye(3), profile).T
    )
    return curve, SRGB_TO_XYZ @ to_srgb


@functools.lru_cache(8)
def _inverse_response(profile: bytes | None, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    curve, matrix = _response(profile, 255 if dtype == np.uint8 else 65535)
    top, rounding = (1, 0) if dtype.kind == "f" else (np.iinfo(dtype).max, 0.5)
    roots = np.arange(colour.ENCODING_STEPS + 2) / colour.ENCODING_STEPS
    levels = np.interp(roots, np.sqrt(curve, dtype=float), np.linspace(0, top, len(curve)))
    return (levels + rounding).astype(np.float32), np.linalg.inv(matrix)
