"""Showing any image's values on a screen."""

import math

import numpy as np

from ..runtime.arrays import Array
from .statistics import ImageStatistics

# Chosen. A scene whose median is darker than this is lifted towards it, by at least this power.
MIDDLE, LEAST_POWER = 0.3, 0.45


class Display:
    """Turns an image's values into 8-bit RGB: its first three bands, or its first as grey."""

    def __init__(self, statistics: ImageStatistics, legible: bool = False) -> None:
        """With `legible`, all but a photo is stretched and lifted, though that shifts colours."""
        image = statistics.image
        self.bands, self.power = [0, 1, 2] if image.bands >= 3 else [0, 0, 0], 1.0
        if legible and not statistics.is_photo:
            low, median, high = (values[self.bands] for values in statistics.quantiles)
            if statistics.is_picture:  # its colours keep their balance
                low, high = np.zeros(3), np.full(3, high.max())
            self.low, self.span = low, np.where(high > low, high - low, statistics.range[1])
            if 0 < (middle := float(np.mean((median - low) / self.span))) < MIDDLE:
                self.power = max(math.log(MIDDLE) / math.log(middle), LEAST_POWER)
        elif statistics.is_picture:
            self.low, self.span = np.zeros(3), np.full(3, image.full_scale)
        else:
            self.low, self.span = statistics.range[0][self.bands], np.full(3, statistics.range[1])

    def __call__(self, values: Array) -> Array:
        shown = np.array(values) if values.shape[-1] == 3 else values.take(self.bands, axis=-1)
        unchanged = (self.span == 255).all() and self.power == 1 and not self.low.any()
        if shown.dtype == np.uint8 and unchanged:
            return np.ascontiguousarray(shown)
        with np.errstate(all="ignore"):
            shares = np.fmin(np.fmax((shown - self.low) / self.span, 0), 1)
        lifted = shares if self.power == 1 else shares.astype(np.float32) ** self.power
        return (lifted * 255 + 0.5).astype(np.uint8, order="C")
