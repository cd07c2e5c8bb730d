"""The steps of filtering one block, on the CPU. Another device overrides each of them."""

from typing import Any, Self

import numpy as np

from ..image.spaces import ABSENT, RangeSpace, empty_planes, unrolled
from ..runtime.arrays import Array, Ints
from ..runtime.jit import Fixed
from . import cpu_loops
from .profiles import FLAT
from .slots import empty_batch
from .smooth_areas import settle_smooth_areas
from .trails import Trails, empty_trails, follow_trails
from .window import VALUES, Paths, SampleBlock, Variant, Window


class Device:
    """Arrays that these methods pass to each other lie in the device's own memory."""

    block_work = 1 << 23, 1 << 29  # the least and the most for a block, in values read per step
    largest_block = 140_000  # pixels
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

    def starts(self, source: Any, planes: Any = None, own: tuple[slice, ...] = ()) -> Any:
        """Planes for modes, holding the pixels' own values. Those may be the `own` of `planes`."""
        pixels, valid = source
        modes, width = empty_planes(VALUES + pixels.shape[3], pixels.shape), pixels.shape[2]
        modes[:VALUES] = 0
        if planes is None:
            self.space.planes(pixels, valid, out=modes[VALUES:])
        else:
            modes[VALUES:, ..., :width], modes[VALUES:, ..., width:] = planes[:, *own], ABSENT
        return modes

    def pixels(self, modes: Any, source: Any) -> Array:
        return self.space.pixels(modes[VALUES:], *source)

    def statuses(self, shape: Ints, status: int) -> Any:
        return np.full(shape, status, np.int32)

    def climb(self, samples: SampleBlock, paths: Paths, snap: bool) -> int:
        """Returns how many paths left the samples' box."""
        channels, volume = len(samples.planes), samples.shape[0] > 1
        variant = Variant(unrolled(channels), Fixed(volume), Fixed(self.profile), Fixed(snap))
        trails = empty_trails(self.window, paths.status.size)

        def walk(trails: Trails) -> int:
            batch = empty_batch(channels)
            return cpu_loops.climb(samples, self.window, paths, batch, trails, variant)

        exact_means = self.profile == FLAT and not snap
        if exact_means:
            settle_smooth_areas(samples, self.window, paths)
        escaped = walk(trails)
        if exact_means and trails.longest:
            left = follow_trails(paths, paths.status.ravel(), trails, variant)
            escaped = left and walk(trails._replace(longest=0))
        return escaped

    def request_modes(self, paths: Paths, leaders: Paths) -> None:
        cpu_loops.request_modes(paths.status.ravel(), leaders.status.ravel())

    def follow(self, samples: SampleBlock, paths: Paths, leaders: Paths) -> int:
        channels = unrolled(len(samples.planes))
        return cpu_loops.follow_samples(samples, self.window.stride, paths, leaders, channels)
