"""The steps of filtering one block, on the CPU. Another device overrides each of them."""

from typing import Any, Self

import numpy as np

from ..arrays import Array, Ints
from ..jit import Fixed
from ..kernels import climb
from ..kernels.window import Samples, Window
from ..spaces import Space, empty_planes, unrolled


class Device:
    """Arrays that these methods pass to each other lie in the device's own memory."""

    block_work = 1 << 23, 1 << 28  # the least and the most for a block, in values read per step
    margin = 4  # the first guess at how far paths go, in radii

    def __init__(self, space: Space, window: Window, profile: int) -> None:
        self.space, self.window, self.profile = space, window, profile

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        pass

    def upload(self, pixels: Array, valid: Array | None) -> Any:
        return pixels, valid

    def download(self, array: Any) -> Array:
        return np.asarray(array)

    def planes(self, source: Any) -> Any:
        return self.space.planes(*source)

    def starts(self, source: Any) -> Any:
        """Planes for modes, holding the pixels' own values."""
        pixels, valid = source
        modes = empty_planes(3 + pixels.shape[3], pixels.shape)
        modes[:3] = 0
        self.space.planes(pixels, valid, out=modes[3:])
        return modes

    def pixels(self, modes: Any, source: Any) -> Array:
        return self.space.pixels(modes[3:], *source)

    def fates(self, shape: Ints, fate: int) -> Any:
        return np.full(shape, fate, np.int32)

    def climb(self, samples: Samples, origin: Ints, modes: Any, fate: Any, snap: bool) -> int:
        channels = len(samples.planes)
        return climb.climb(
            samples, self.window, origin, modes, fate,
            climb.batch_state(channels), np.empty(2 * climb.BATCH, np.int32),
            np.empty(channels, np.float32),
            Fixed(snap), unrolled(channels), Fixed(samples.shape[0] > 1), Fixed(self.profile),
        )  # fmt: skip

    def request_modes(self, fate: Any, sample_fate: Any) -> None:
        climb.request_modes(fate.ravel(), sample_fate.ravel())

    def follow(
        self,
        samples: Samples,
        origin: Ints,
        modes: Any,
        fate: Any,
        sample_modes: Any,
        sample_fate: Any,
    ) -> int:
        return climb.follow_samples(
            samples, self.window.stride, origin, modes, fate, sample_modes, sample_fate,
            unrolled(len(samples.planes)),
        )  # fmt: skip
