"""An image in the one form that all stages take, and users' arrays brought into that form."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..errors import InputError, OptionError
from ..options import check_number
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
        """Whether a valid pixel could be missing in some of its bands."""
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
    pixels: Array, masks: Sequence[Array | None], nodata: Sequence[float], dead: Array | None = None
) -> Array | None:
    """Which pixels take part, or None if all do. `dead` marks bands that are nowhere finite."""
    tests = [mask != 0 for mask in masks if mask is not None]
    if pixels.dtype.kind == "f":
        finite = np.isfinite(pixels)
        tests.append(in_all_bands(finite if dead is None or dead.all() else finite | dead))
    if nodata:
        tests.append(~in_all_bands(missing_samples(pixels, nodata)))
    valid = np.logical_and.reduce(tests) if tests else None
    return None if valid is None or valid.all() else valid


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


@dataclass(frozen=True, kw_only=True)
class ArrayOptions:
    """What the user says about an array."""

    channel_axis: int | Literal["auto"] | None = "auto"
    mask: Any = None
    spacing: Sequence[float] | None = None
    nodata: float | None = None

    def __post_init__(self) -> None:
        check_number("nodata", self.nodata)


@dataclass(frozen=True)
class Layout:
    """How a user's array was arranged, so that results can be arranged likewise."""

    shape: Ints  # without channels
    picture: Callable[[BlockArray], Array]  # from (z, y, x, band), with any alpha put back

    def plane(self, values: BlockArray, *channels: int) -> Array:
        return np.asarray(values).reshape(*self.shape, *channels)


def from_array(array: Any, options: ArrayOptions) -> tuple[MaskedImage, Layout]:
    channel_axis, mask, spacing = options.channel_axis, options.mask, options.spacing
    original = np.asarray(array)
    check_samples(original.dtype, original.shape)
    guessed = channel_axis == "auto"
    axis = channel_axis if not isinstance(channel_axis, str) else None
    if guessed and original.ndim == 3 and original.shape[2] in (3, 4):
        axis = -1
    if axis is not None and not -original.ndim <= axis < original.ndim:
        raise OptionError(f"channel_axis {axis} is not an axis of shape {original.shape}")
    shape = tuple(np.delete(original.shape, [] if axis is None else axis).tolist())
    if len(shape) not in (2, 3):
        raise InputError(
            f"an image has 2 or 3 axes beside its channel_axis, but the shape is {original.shape}"
        )
    space = (1,) * (3 - len(shape)) + shape

    def arranged(array: Array) -> Array:
        return (array if axis is None else np.moveaxis(array, axis, -1)).reshape(*space, -1)

    pixels, alpha = arranged(original), None
    if guessed and pixels.shape[3] == 4:
        pixels, alpha = pixels[..., :3], pixels[..., 3]
    masks = []
    if mask is not None:
        if np.shape(mask) != shape:
            raise InputError(f"the mask's shape is {np.shape(mask)}, but the image's is {shape}")
        masks.append(np.reshape(mask, space))
    if hasattr(array, "mask") and np.ndim(array.mask):  # a NumPy masked array
        masks.append(in_all_bands(~arranged(array.mask)))

    def picture(values: BlockArray) -> Array:
        result = np.asarray(values)
        if alpha is not None:
            result = np.concatenate([result, alpha[..., None]], axis=-1)
        result = result.astype(original.dtype, copy=False).reshape(*shape, -1)
        return result[..., 0] if axis is None else np.moveaxis(result, -1, axis)

    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    nodata = as_nodata(options.nodata, pixels.dtype)
    valid = validity(pixels, [alpha, *masks], nodata)
    if valid is not None and not valid.any():
        valid = validity(pixels, [alpha, *masks], nodata, dead_bands(pixels))
    image = MaskedImage(
        pixels,
        valid,
        full_spacing(spacing, len(shape)),
        visual=pixels.shape[3] in (1, 3),
        calibrated=spacing is not None,
        nodata=nodata,
    )
    return image, Layout(shape, picture)
