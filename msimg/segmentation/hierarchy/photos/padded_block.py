"""Blurs and gradients of one block of a flat image, the same however it is cut into blocks."""

import functools
import math

import numpy as np

from ....image.convolution import RUN, convolve
from ....image.masked import MaskedImage
from ....image.spaces import ABSENT, RangeSpace
from ....runtime.arrays import Array, Box
from . import stencils

FINE, MIDDLE, WIDE = 0.8, 2.5, 5.0  # the deviations of the blurs, at scale 1
AXES = 1, 2  # y and x
TRUNCATE = 2.2  # deviations


class PaddedBlock:
    """A block with margins, as flat planes. Beyond the image, as where it is masked, is nothing."""

    def __init__(self, image: MaskedImage, space: RangeSpace, scale: float, block: Box) -> None:
        self.scales = [scale / relative_spacing for relative_spacing in image.relative_spacing]
        margin = [0, 0, 0]
        for axis in AXES:
            margin[axis] = 2 + sum(len(self._taps(b, axis)) // 2 for b in (MIDDLE, WIDE))
        self.box = Box(
            tuple(a - m for a, m in zip(block.start, margin)),
            tuple(b + m for b, m in zip(block.stop, margin)),
        )
        self.block, width = block, self.box.shape[2]
        self.steps = 0, width, 1
        self.length = (self.box.size // RUN + 2) * RUN
        known = block.grown(margin, image.shape)
        features = space.planes(*image.read(known))[..., : known.shape[2]]
        present = features[0] < ABSENT / 2
        planes = np.zeros((1 + image.bands, self.length), np.float32)
        inner = planes[:, : self.box.size].reshape(-1, *self.box.shape)[:, *known.within(self.box)]
        inner[0] = present
        np.multiply(features.clip(-1000, 1000), present, out=inner[1:])
        self.weights, self.present, self.values = planes[:1], planes[0] > 0, planes[1:]
        self.shares: dict[float, Array] = {}

    @functools.cached_property
    def own(self) -> Array:
        """Which pixels are present and not in the margins."""
        own = np.zeros_like(self.present)
        self.crop(own)[...] = self.crop(self.present)
        return own

    def crop(self, plane: Array) -> Array:
        return plane[: self.box.size].reshape(self.box.shape)[self.block.within(self.box)]

    def blur(self, planes: Array, deviation: float) -> Array:
        """The Gaussian mean of the pixels that are present."""
        if deviation not in self.shares:
            self.shares[deviation] = 1 / np.maximum(self._smooth(self.weights, deviation), 1e-12)
        result = self._smooth(planes if planes is self.values else planes * self.weights, deviation)
        result *= self.shares[deviation]
        return result

    def gradient(self, planes: Array, deviation: float) -> Array:
        """The change over one deviation."""
        result = np.zeros(self.length, np.float32)
        gains = tuple(0.5 * max(deviation * scale, 0.5) for scale in self.scales)
        if len(planes):
            stencils.gradient(planes, self.steps, gains, result)
        return result

    def texture(self, fine: Array, middle: Array) -> Array:
        """Of lightness, from its blurs. See `stencils.texture`."""
        result = np.zeros((8, self.length), np.float32)
        gains = tuple(0.5 * scale for scale in self.scales)
        stencils.texture((self.values[0], fine[0], middle[0]), self.steps[1], gains, result)
        return result

    def across(self, reach: float) -> Array:
        """Flat offsets of this length at scale 1, in each direction across a possible boundary."""
        y, x = (round(reach * self.scales[axis]) * self.steps[axis] for axis in AXES)
        down, right = (round(reach * 0.7 * self.scales[axis]) * self.steps[axis] for axis in AXES)
        return np.array([step for step in (y, x, down + right, abs(down - right)) if step], int)

    def _smooth(self, planes: Array, deviation: float) -> Array:
        for axis in AXES:
            taps, step = self._taps(deviation, axis), self.steps[axis]
            result = np.empty_like(planes)
            reach = len(taps) // 2 * step
            result[:, :reach] = result[:, self.length - reach :] = 0
            convolve(planes, taps, step, result)
            planes = result
        return planes

    def _taps(self, deviation: float, axis: int) -> Array:
        return _gaussian(max(deviation * self.scales[axis], 0.3))


@functools.lru_cache(64)
def _gaussian(deviation: float) -> Array:
    reach = math.ceil(TRUNCATE * deviation)
    taps: Array = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    return (taps / taps.sum()).astype(np.float32)
