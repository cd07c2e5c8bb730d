"""Users' arrays brought into the form of a masked image, and results brought back."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..errors import InputError, OptionError
from ..options import check_number
from ..runtime.arrays import Array, BlockArray, Ints
from .masked import (
    MaskedImage,
    as_nodata,
    check_samples,
    dead_bands,
    full_spacing,
    in_all_bands,
    is_alpha,
    validity,
)


@dataclass(frozen=True, kw_only=True)
class ArrayOptions:
    """What the user says about an array."""

    channel_axis: int | Literal["auto"] | None = "auto"
    mask: Any = None
    spacing: Sequence[float] | None = None
    nodata: float | None = None

    def __post_init__(self) -> None:
        check_number("nodata", self.nodata)
        axis = self.channel_axis
        if isinstance(axis, bool) or not (
            isinstance(axis, numbers.Integral) or axis in ("auto", None)
        ):
            raise OptionError(f"channel_axis must be the number of an axis or None, not {axis!r}")


@dataclass(frozen=True)
class Layout:
    """How a user's array was arranged, so that results can be arranged likewise."""

    shape: Ints  # without channels
    channel_axis: int | None
    dtype: np.dtype[Any]
    alpha: Array | None  # (z, y, x)
    hidden: Array | None  # the mask of a NumPy masked array

    def plane(self, values: BlockArray, *channels: int) -> Array:
        return np.asarray(values).reshape(*self.shape, *channels)

    def picture(self, values: BlockArray) -> Array:
        """From (z, y, x, band), with any alpha and mask put back."""
        result = np.asarray(values)
        if self.alpha is not None:
            result = np.concatenate([result, self.alpha[..., None]], axis=-1)
        result = result.astype(self.dtype, copy=False).reshape(*self.shape, -1)
        axis = self.channel_axis
        result = result[..., 0] if axis is None else np.moveaxis(result, -1, axis)
        return result if self.hidden is None else np.ma.array(result, mask=self.hidden.copy())


def from_array(array: Any, options: ArrayOptions) -> tuple[MaskedImage, Layout]:
    original = np.asarray(array)
    check_samples(original.dtype, original.shape)
    axis = _channel_axis(original.shape, options)
    shape = tuple(np.delete(original.shape, [] if axis is None else axis).tolist())
    if len(shape) not in (2, 3):
        raise InputError(
            f"an image has 2 or 3 axes beside its channel_axis, but the shape is {original.shape}"
        )
    space = (1,) * (3 - len(shape)) + shape

    def arranged(array: Array) -> Array:
        return (array if axis is None else np.moveaxis(array, axis, -1)).reshape(*space, -1)

    pixels, alpha = arranged(original), None
    if options.channel_axis == "auto" and pixels.shape[3] == 4 and is_alpha(pixels[..., 3]):
        pixels, alpha = pixels[..., :3], pixels[..., 3]
    masks = [alpha]
    if (mask := options.mask) is not None:
        if np.shape(mask) != shape:
            raise InputError(f"the mask's shape is {np.shape(mask)}, but the image's is {shape}")
        masks.append(np.reshape(mask, space))
    # Going by the attribute spares importing `np.ma`.
    hidden = np.ma.getmaskarray(array) if hasattr(array, "recordmask") else None
    if hidden is not None:
        masks.append(in_all_bands(~arranged(hidden)))

    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    nodata, visual = as_nodata(options.nodata, pixels.dtype), pixels.shape[3] in (1, 3)
    valid = validity(pixels, masks, nodata, np.full(pixels.shape[3], not visual))
    if visual and valid is not None and not valid.any():
        valid = validity(pixels, masks, nodata, dead_bands(pixels))
    image = MaskedImage(
        pixels,
        valid,
        full_spacing(options.spacing, len(shape)),
        visual=visual,
        calibrated=options.spacing is not None,
        nodata=nodata,
    )
    return image, Layout(shape, axis, original.dtype, alpha, hidden)


def beside(array: Any, layout: Layout) -> MaskedImage:
    """An image to measure. Its bands, if it has several, lie along one more axis."""
    shape = np.shape(array)
    usual = -1 if layout.channel_axis is None else layout.channel_axis
    for axis in (usual, -1, 0) if len(shape) == len(layout.shape) + 1 else (None,):
        if tuple(np.delete(shape, [] if axis is None else axis)) == layout.shape:
            image, _ = from_array(array, ArrayOptions(channel_axis=axis))
            return replace(image, measured_only=True)
    raise InputError(f"the shape to measure is {shape}, but the image's is {layout.shape}")


def _channel_axis(shape: Ints, options: ArrayOptions) -> int | None:
    axis = options.channel_axis
    if axis == "auto":
        return -1 if len(shape) == 3 and shape[2] in (3, 4) else None
    if axis is not None and not -len(shape) <= axis < len(shape):
        raise OptionError(f"channel_axis {axis} is not an axis of shape {shape}")
    return axis
