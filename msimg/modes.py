"""The modes of a box of pixels, exactly as if the whole image had been filtered at once."""

import math
from typing import Any

import numpy as np

from .arrays import Array, Box, Ints
from .devices import Device, device_named
from .engine import threads
from .kernels.profiles import support
from .kernels.window import ARRIVED, PENDING, Samples, Window
from .options import KERNELS
from .scene import Scene
from .settings import Settings
from .spaces import empty_planes


class ModeFinder:
    def __init__(self, scene: Scene, settings: Settings) -> None:
        self.scene, self.space = scene, settings.space
        self.profile = KERNELS.index(settings.options.kernel)
        self.window = _window(scene, settings, self.profile)
        self.device_name = settings.options.device
        device_named(self.device_name)  # fails now if it is not there

    def filtered(self, box: Box) -> Array:
        """The pixels of a box, each with the value of its mode."""
        result = np.empty((*box.shape, self.scene.bands), self.scene.pixels.dtype)

        def fill(block: Box) -> None:
            with device_named(self.device_name)(self.space, self.window, self.profile) as device:
                source = device.upload(*self.scene.read(block))
                modes = self._climb(device, source, block)
                result[block.within(box)] = device.pixels(modes, source)

        threads.each(fill, self._blocks(box))
        return result

    def modes(self, box: Box) -> Array:
        """Planes of each mode's offset from its pixel in z, y and x, then of its value."""
        result = empty_planes(3 + self.scene.bands, box.shape)
        result[..., box.shape[2] :] = 0

        def fill(block: Box) -> None:
            with device_named(self.device_name)(self.space, self.window, self.profile) as device:
                modes = self._climb(device, device.upload(*self.scene.read(block)), block)
                result[:, *block.within(box)] = device.download(modes)[..., : block.shape[2]]

        threads.each(fill, self._blocks(box))
        return result

    def _blocks(self, box: Box) -> list[Box]:
        """Small enough to share out evenly and to stop soon, yet large beside their margins."""
        work = math.prod(self.window.side) * (self.scene.bands + 2) / math.prod(self.window.stride)
        least, most = device_named(self.device_name).block_work
        share = self.scene.size * work / (8 * threads.count())
        pixels = min(max(share, least), most) / work
        return box.blocks(int(min(max(pixels, 1024), most // 2000)))

    def _climb(self, device: Device, source: Any, block: Box) -> Any:
        scene, stride = self.scene, self.window.stride
        grid = Box.of(scene.shape).coarse(stride).stop
        modes, fate = device.starts(source), device.fates(block.shape, PENDING)
        margin = [
            int(radius * device.margin / (1 + scene.volume)) + 3 for radius in self.window.radius
        ]
        while True:  # nothing bounds how far a path goes, so widen the margin until none leaves
            cells = block.coarse(stride).grown(margin, grid)
            thinned = device.upload(*scene.read(cells.fine(stride, scene.shape), stride))
            sample_modes = device.starts(thinned) if max(stride) > 1 else None
            samples = _samples(device.planes(thinned), cells, grid)
            escaped = device.climb(samples, block.start, modes, fate, sample_modes is not None)
            if sample_modes is not None:
                sample_fate = device.fates(cells.shape, ARRIVED)
                device.request_modes(fate, sample_fate)
                device.climb(samples, cells.start, sample_modes, sample_fate, False)
                escaped = device.follow(
                    samples, block.start, modes, fate, sample_modes, sample_fate
                )
            if not escaped:
                return modes
            margin = [2 * length for length in margin]


def _window(scene: Scene, settings: Settings, profile: int) -> Window:
    options = settings.options
    hs = min(max(settings.hs, 1e-3), 1e9)  # beyond which nothing changes, but squares overflow
    reach = hs * math.sqrt(support(profile))
    radii = [min(reach / pitch, length + 1) for pitch, length in zip(scene.pitch, scene.shape)]
    stride = tuple(
        min(max(2, round(radius / 8)), length) if options.fast and radius >= 3 else 1
        for radius, length in zip(radii, scene.shape)
    )
    radius = tuple(float(np.float32(r / step)) for r, step in zip(radii, stride))
    side = tuple(math.ceil(2 * r) for r in radius)
    pitch = tuple(p * step for p, step in zip(scene.pitch, stride))
    side = side if scene.volume else (1, *side[1:])
    return Window(
        hs, pitch, radius, side, stride, float(options.tol), min(options.max_iter, 1 << 22)
    )


def _samples(planes: Any, cells: Box, grid: Ints) -> Samples:
    low = tuple(0.0 if start else -math.inf for start in cells.start)
    high = tuple(
        float(length) if stop < end else math.inf
        for length, stop, end in zip(cells.shape, cells.stop, grid)
    )
    return Samples(planes, cells.start, cells.shape, low, high)
