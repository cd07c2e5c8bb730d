"""The steps of filtering one block, on the CPU. Another device overrides each of them."""

from typing import Any, Self

import numpy as np

from ..image.spaces import RangeSpace, empty_planes, unrolled
from ..runtime.arrays import Array, Ints
from ..runtime.jit import Fixed
from . import cpu_loops
from .window import VALUES, Paths, SampleBlock, Variant, Window


class Device:
    """Arrays that these methods pass to each other lie in the device's own memory."""

    block_work = 1 << 23, 1 << 28  # the least and the most for a block, in values read per step
    margin = 4  # the first guess at how far paths go, in radii

    def __init__(self, space: RangeSpace, window: Window, profile: int) -> None:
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
        modes = empty_planes(VALUES + pixels.shape[3], pixels.shape)
        modes[:VALUES] = 0
        self.space.planes(pixels, valid, out=modes[VALUES:])
        return modes

    def pixels(self, modes: Any, source: Any) -> Array:
        return self.space.pixels(modes[VALUES:], *source)

    def statuses(self, shape: Ints, status: int) -> Any:
        return np.full(shape, status, np.int32)

    def climb(self, samples: SampleBlock, paths: Paths, snap: bool) -> int:
        """Returns how many paths left the samples' box."""
        channels, volume = len(samples.planes), samples.shape[0] > 1
        variant = Variant(unrolled(channels), Fixed(volume), Fixed(self.profile), Fixed(snap))
        batch = cpu_loops.empty_batch(channels)
        return cpu_loops.climb(samples, self.window, paths, batch, variant)

    def request_modes(self, paths: Paths, leaders: Paths) -> None:
        cpu_loops.request_modes(paths.status.ravel(), leaders.status.ravel())

    def follow(self, samples: SampleBlock, paths: Paths, leaders: Paths) -> int:
        channels = unrolled(len(samples.planes))
        return cpu_loops.follow_samples(samples, self.window.stride, paths, leaders, channels)
