"""Showing any image's values on a screen."""

import numpy as np

from ..runtime.arrays import Array
from .statistics import ImageStatistics


class Display:
    """Turns an image's values into 8-bit RGB: its first three bands, or its first as grey."""

    def __init__(self, statistics: ImageStatistics) -> None:
        dtype = statistics.image.pixels.dtype
        self.bands = [0, 1, 2] if statistics.image.bands >= 3 else [0, 0, 0]
        if statistics.is_picture:
            self.low, self.span = np.zeros(3), 1.0 if dtype.kind == "f" else np.iinfo(dtype).max
        else:
            self.low, self.span = statistics.range[0][self.bands], statistics.range[1]

    def __call__(self, values: Array) -> Array:
        shown = np.array(values) if values.shape[-1] == 3 else values.take(self.bands, axis=-1)
        if shown.dtype == np.uint8 and self.span == 255 and not self.low.any():
            return np.ascontiguousarray(shown)
        with np.errstate(all="ignore"):
            scaled = (shown - self.low) * (255 / self.span)
        return np.fmin(np.fmax(scaled + 0.5, 0), 255).astype(np.uint8, order="C")
