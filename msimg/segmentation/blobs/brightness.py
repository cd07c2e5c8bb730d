"""An image as one field in which blobs are bright, and the noise in such a field."""

from typing import NamedTuple

import numpy as np

from ...image.masked import MaskedImage, missing_samples
from ...runtime.arrays import Array, Box
from ...runtime.jit import compiled
from ...runtime.jit.lanes import unsigned

GOLDEN = 0.6180339887
FLARE = 0.03  # chosen: the share of white that is added to a stained picture's levels
ROUNDING = 0.3  # the deviation that whole numbers have at least
FLOAT_ROUNDING = 1e-5  # and others, as a share of their size
SAMPLES = 3000
NO_MASK = np.empty((0, 0, 0), bool)
GRAININESS = 2.4  # fitted to blurred noise: the power of how much more it bends at 2 pixels than 1
MEDIAN_BEND = 1.652  # of |a - 2b + c|, for independent samples of deviation 1


class Brightness(NamedTuple):
    values: Array  # masked pixels have those of the nearest valid ones
    valid: Array | None
    noise: float  # each pixel's deviation
    rounding: float  # the part of it that no smoothing removes
    graininess: float  # how many times more of it smoothing leaves than if it were independent
    dark: bool  # whether the blobs are so in the image


def brightness_of(image: MaskedImage, dark: bool) -> Brightness:
    """The mean of the bands. A stain dims light by a factor, so dark shades are spread out."""
    pixels, valid = image.read(Box.of(image.shape))
    values = _mean_of_bands(pixels, image)
    if valid is not None:
        valid = np.ascontiguousarray(valid)
        values = _filled(values, valid)
    size = max(float(values.max()), -float(values.min())) or 1.0
    rounding = FLOAT_ROUNDING if pixels.dtype.kind == "f" else ROUNDING / size
    values = np.ascontiguousarray(values / size, np.float32)
    if dark and values.min() >= 0:
        values = np.sqrt(values + np.float32(FLARE))
        rounding /= 2 * float(values.mean())
    cleaned = np.empty_like(values)
    _without_spikes(values, -1.0 if dark else 1.0, cleaned)
    near, far = (max(noise_of(values, valid, lag), rounding) for lag in (1, 2))
    return Brightness(cleaned, valid, far, rounding, max(far / near, 1) ** GRAININESS, dark)


def noise_of(values: Array, valid: Array | None, lag: int, quantile: float = 0.5) -> float:
    """A quantile of the second differences along rows, as if it were Gaussian noise's median."""
    bends, mask = np.empty(SAMPLES, np.float32), NO_MASK if valid is None else valid
    bends = bends[: _sample_bends(values, mask, min(lag, (values.shape[2] - 1) // 2), bends)]
    bends.sort()
    return float(bends[int(quantile * len(bends))]) / MEDIAN_BEND if len(bends) else 0.0


@compiled
def _sample_bends(values: Array, valid: Array, lag: int, bends: Array) -> int:
    """At places that fall in no pattern. Returns how many of them are valid."""
    _, height, width = values.shape
    count = 0
    for i in range(len(bends)):
        row, x = divmod(int((i * GOLDEN - int(i * GOLDEN)) * values.size), width)
        (z, y), x = divmod(row, height), min(max(x, lag), width - 1 - lag)
        bends[count] = abs(values[z, y, x - lag] + values[z, y, x + lag] - 2 * values[z, y, x])
        count += not valid.size or valid[z, y, x]
    return count


def _mean_of_bands(pixels: Array, image: MaskedImage) -> Array:
    total = np.zeros(image.shape, np.float32 if pixels.itemsize <= 2 else float)
    for band in np.moveaxis(pixels, 3, 0):
        if image.may_lack_samples and (missing := missing_samples(band, image.nodata)).any():
            band = np.where(missing, 0 if missing.all() else np.median(band[~missing]), band)
        total += band
    total /= image.bands
    return total


def _filled(values: Array, valid: Array) -> Array:
    if not valid.any():
        return np.zeros_like(values)
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(~valid, return_distances=False, return_indices=True)
    return np.asarray(values[tuple(nearest)])


@compiled
def _without_spikes(values: Array, sign: float, out: Array) -> None:
    """Keep each pixel within the range of its four neighbours, which removes hot and dead ones."""
    depth, height, width = values.shape
    for z in range(depth):
        for y in range(height):
            row = values[z, y]
            above = values[z, unsigned(y - 1 if y else min(1, height - 1))]
            below = values[z, unsigned(y + 1 if y + 1 < height else max(y - 1, 0))]
            for x in range(width):
                left = row[unsigned(x - 1 if x else min(1, width - 1))]
                right = row[unsigned(x + 1 if x + 1 < width else max(x - 1, 0))]
                low = min(min(left, right), min(above[x], below[x]))
                high = max(max(left, right), max(above[x], below[x]))
                out[z, y, x] = sign * min(max(row[x], low), high)
