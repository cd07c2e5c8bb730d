"""The modes of a box of pixels, exactly as if the whole image had been filtered at once."""

import math
from typing import Any

import numpy as np

from ..image.masked import MaskedImage
from ..image.spaces import empty_planes
from ..options import KERNELS, Options
from ..runtime import threads
from ..runtime.arrays import Array, Box, Ints
from ..runtime.jit import lanes
from .cpu import Device
from .devices import device_named
from .profiles import support
from .settings import FilterSettings
from .window import ARRIVED, PENDING, POSITION_GRID, VALUES, Paths, SampleBlock, Window

BLOCKS_A_THREAD = 4
LEAST_BLOCK = 1024  # pixels


class ModeFinder:
    def __init__(self, image: MaskedImage, settings: FilterSettings) -> None:
        self.image, self.space = image, settings.space
        self.profile = KERNELS.index(settings.options.kernel)
        self.window = window_of(image, settings.hs, settings.options)
        self.device_name = settings.options.device
        device_named(self.device_name)  # fails now if it is not there

    def filtered(self, box: Box) -> Array:
        """The pixels of a box, each with the value of its mode."""
        result = np.empty((*box.shape, self.image.bands), self.image.pixels.dtype)

        def fill(block: Box) -> None:
            with device_named(self.device_name)(self.space, self.window, self.profile) as device:
                source = device.upload(*self.image.read(block))
                modes = self._climb(device, source, block)
                result[block.within(box)] = device.pixels(modes, source)

        threads.each(fill, self._blocks(box))
        return result

    def modes(self, box: Box) -> Array:
        """Planes of each mode's offset from its pixel in z, y and x, then of its value."""
        result = empty_planes(VALUES + self.image.bands, box.shape)
        result[..., box.shape[2] :] = 0

        def fill(block: Box) -> None:
            with device_named(self.device_name)(self.space, self.window, self.profile) as device:
                modes = self._climb(device, device.upload(*self.image.read(block)), block)
                result[:, *block.within(box)] = device.download(modes)[..., : block.shape[2]]

        threads.each(fill, self._blocks(box))
        return result

    def _blocks(self, box: Box) -> list[Box]:
        """Small enough to share out evenly and to stop soon, yet large and compact, since margins
        are read twice and paths meet only within a block."""
        work = math.prod(self.window.side) * (self.image.bands + 2) / math.prod(self.window.stride)
        device = device_named(self.device_name)
        least, most = device.block_work
        share = self.image.size * work / (BLOCKS_A_THREAD * threads.count())
        pixels = min(max(share, least), most) / work
        pixels = int(min(max(pixels, LEAST_BLOCK), device.largest_block))
        return box.blocks(pixels, width=2 * math.isqrt(pixels))

    def _climb(self, device: Device, source: Any, block: Box) -> Any:
        image, stride = self.image, self.window.stride
        grid, snap = Box.of(image.shape).coarse(stride).stop, max(stride) > 1
        radii = device.margin / (1 + image.volume)
        margin, paths = [int(radius * radii) + 3 for radius in self.window.radius], None
        while True:  # nothing bounds how far a path goes, so widen the margin until none leaves
            cells = block.coarse(stride).grown(margin, grid)
            chosen = device.upload(*_thinned(image, cells, stride))
            samples = _samples(device.planes(chosen), cells, grid)
            if paths is None:
                starts = device.starts(
                    source, None if snap else samples.planes, block.within(cells)
                )
                paths = Paths(block.start, starts, device.statuses(block.shape, PENDING))
            escaped = device.climb(samples, paths, snap)
            if snap:  # climb from the samples that pixels follow
                starts = device.starts(chosen, samples.planes, cells.within(cells))
                leaders = Paths(cells.start, starts, device.statuses(cells.shape, ARRIVED))
                device.request_modes(paths, leaders)
                device.climb(samples, leaders, False)
                escaped = device.follow(samples, paths, leaders)
            if not escaped:
                return paths.modes
            margin = [2 * length for length in margin]


def window_of(image: MaskedImage, hs: float, options: Options) -> Window:
    profile = KERNELS.index(options.kernel)
    hs = min(max(hs, 1e-3), 1e9)  # beyond which nothing changes, but squares overflow
    reach = hs * math.sqrt(support(profile))
    radii = [
        min(reach / relative_spacing, length + 1)
        for relative_spacing, length in zip(image.relative_spacing, image.shape)
    ]
    stride = tuple(
        min(max(2, round(radius / 8)), length) if options.fast and radius >= 3 else 1
        for radius, length in zip(radii, image.shape)
    )
    radius = tuple(float(np.float32(r / step)) for r, step in zip(radii, stride))
    side = tuple(math.ceil(2 * r) for r in radius)
    relative_spacing = tuple(p * step for p, step in zip(image.relative_spacing, stride))
    slices, rows, columns = side
    if columns <= lanes.MOST_LANES // 2:  # so narrow that rows are summed in pairs
        rows += rows % 2
    side = slices if image.volume else 1, rows, columns
    return Window(
        hs,
        relative_spacing,
        radius,
        side,
        stride,
        tuple(POSITION_GRID * 2 ** math.ceil(math.log2(max(r, 1))) for r in radius),
        float(options.tol),
        min(options.max_iter, 1 << 22),
    )


def _thinned(image: MaskedImage, cells: Box, stride: Ints) -> tuple[Array, Array | None]:
    """A pixel of each cell. Staggered, they stand for a texture better than a square grid does."""
    pixels, valid = image.read(cells.fine(stride, image.shape), (stride[0], 1, 1))
    if max(stride[1:]) == 1:
        return pixels, valid
    (depth, height, width, bands), (_, top, left) = pixels.shape, cells.start
    row, column = np.indices(cells.shape[1:], sparse=True)
    y = row * stride[1] + ((row + top) % 2 != (column + left) % 2) * (stride[1] // 2)
    x = column * stride[2] + (row + top) % 2 * (stride[2] // 2)
    chosen = np.minimum(y, height - 1) * width + np.minimum(x, width - 1)
    samples = pixels.reshape(depth, -1, bands).take(chosen, axis=1)
    return samples, None if valid is None else valid.reshape(depth, -1).take(chosen, axis=1)


def _samples(planes: Any, cells: Box, grid: Ints) -> SampleBlock:
    low = tuple(0.0 if start else -math.inf for start in cells.start)
    high = tuple(
        float(length) if stop < end else math.inf
        for length, stop, end in zip(cells.shape, cells.stop, grid)
    )
    return SampleBlock(planes, cells.start, cells.shape, low, high)
