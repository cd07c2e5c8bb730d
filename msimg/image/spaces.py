"""Range spaces: from a file's numbers to planes of features, and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..runtime.arrays import Array, Ints
from ..runtime.jit import Fixed, lanes
from . import colour, icc
from .colour import Colour

ABSENT = 1e18  # the value of masked samples and of padding: no window reaches it
LARGEST_FEATURE = 1e15  # well short of ABSENT


def planes_shape(count: int, shape: Ints) -> Ints:
    """For planes whose rows have room for a vector past their end.

    A row is an odd number of cache lines long, so a window's rows do not evict each other.
    """
    width = (shape[2] + 2 * lanes.MOST_LANES - 1) // lanes.MOST_LANES | 1
    return count, *shape[:2], width * lanes.MOST_LANES


def empty_planes(count: int, shape: Ints) -> Array:
    return np.empty(planes_shape(count, shape), np.float32)


def unrolled(channels: int) -> int:
    """Loops are specialised for few channels only, since many would take long to compile."""
    return Fixed(channels) if channels <= 8 else channels


@dataclass(frozen=True)
class RangeSpace:
    """Features are values in this space, divided by `unit`."""

    name: str
    scale: float = 1.0  # for measurements, the space's units for each of the file's
    offset: tuple[float, ...] = ()  # for measurements, each band's zero
    nodata: tuple[float, ...] = ()  # for measurements, what is put far from all else
    icc_profile: bytes | None = None
    white: int | None = None  # for pictures whose levels do not fill their type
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
            levels = self.levels(pixels, self.white)
            colour.decode(levels, self.decoder(levels.dtype), planes, Fixed(bands))
        else:
            for band in range(bands):
                planes[band, ..., :width] = self._measure(pixels, band)
        planes[..., width:] = ABSENT
        if valid is not None:
            np.copyto(planes[..., :width], ABSENT, where=~valid)
        return planes

    def rows(self, values: Array) -> Array:
        """The features of (value, band), as (value, channel)."""
        return self.planes(values[None, None], None)[:, 0, 0, : len(values)].T.astype(float, "C")

    def pixels(self, planes: Array, original: Array, valid: Array | None) -> Array:
        """Features, which are overwritten, as the file's numbers. Masked pixels are kept."""
        width, bands = original.shape[2:]
        if self.perceptual:
            result = np.empty(original.shape, self.level_type(original.dtype))
            colour.encode(planes, self.encoder(result.dtype), result, Fixed(bands))
            result = self.samples(result)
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
            values: Array = np.subtract(
                pixels[..., band], self.offset[band] if self.offset else 0.0, dtype=np.float64
            )
            values *= self.scale / self.unit
            for value in self.nodata:
                values[pixels[..., band] == value] = np.nan
            # Unlike `clip`, these leave no NaN for compiled code to turn into an index.
            return np.fmin(np.fmax(values.astype(np.float32), -LARGEST_FEATURE), LARGEST_FEATURE)

    @staticmethod
    def levels(pixels: Array, white: int | None = None) -> Array:
        """A picture as 8 or 16 bits."""
        if white:
            pixels = pixels * np.float32(1 / white)
        if pixels.dtype.kind == "f":
            scaled = np.fmin(np.fmax(pixels, 0), 1).astype(np.float32, copy=False) * 65535 + 0.5
            pixels = scaled.astype(np.uint16)
        return np.ascontiguousarray(pixels)

    def level_type(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        return np.dtype(np.float32) if dtype.kind == "f" or self.white else dtype

    def samples(self, levels: Array) -> Array:
        """Encoded levels as the file's numbers."""
        return np.rint(levels * self.white) if self.white else levels

    def decoder(self, dtype: np.dtype[Any]) -> Colour:
        curve, matrix = icc.response(self.icc_profile, np.iinfo(dtype).max)
        gain = 1 / max(self.unit, 1e-9)
        return Colour(curve, _rows(matrix), gain, gain * self.chroma, self.name == "lab")

    def encoder(self, dtype: np.dtype[Any]) -> Colour:
        curve, matrix = icc.inverse_response(self.icc_profile, dtype)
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
