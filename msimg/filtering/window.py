"""The filter's window and stopping rule, shared by the CPU and GPU loops.

A path's position is an offset from a sample beside it, its anchor, so that the arithmetic is the
same wherever a block begins. Values are in units of hr.
"""

from typing import Any, NamedTuple

from ..runtime.arrays import Array, Ints
from ..runtime.jit import inlined, lanes
from ..runtime.jit.lanes import Vector, f32
from .profiles import joint_weight, support

WEIGHT, POSITION, CHANNEL = 0, 1, 4  # where each part of `Registers.sums` begins
VALUES = 3  # the first plane of a mode's value, after those of its offset
SNAP = 0.3  # in the fast filter, a path this close in value to a sample shares its mode

# With flat weights, a path's state is rounded to these shares of the window's radii.
POSITION_GRID, VALUE_GRID = 2.0**-17, 2.0**-17
LONGEST_EXACT_PATH = 120  # steps; single precision holds any offset on the grid up to 128 radii

# What has become of a pixel. A status from 0 up is the flat index of the sample that it follows.
PENDING, ARRIVED = -1, -2


class Window(NamedTuple):
    """Tuples are (z, y, x)."""

    hs: float
    relative_spacing: tuple[float, ...]  # the distance between samples, in the unit of hs
    radius: tuple[float, ...]  # how far the window reaches, in samples
    side: Ints  # the most samples that it spans
    stride: Ints  # pixels for each sample
    grid: tuple[float, ...]  # the power of two that positions are rounded to
    tol: float
    max_iter: int


class SampleBlock(NamedTuple):
    """A box of the image's grid of samples. Tuples are (z, y, x)."""

    planes: Array  # (channel, z, y, x and padding)
    start: Ints
    shape: Ints
    # A window that goes below `low` or above `high`, counted from `start`, needs samples that the
    # box lacks. Where the box ends with the image they are infinite.
    low: tuple[float, ...]
    high: tuple[float, ...]


class Variant(NamedTuple):
    """What is fixed when the loops are compiled."""

    channels: int
    volume: int  # whether there are several slices
    profile: int
    snap: int  # whether a path ends beside a sample like it, as in the fast filter


class Paths(NamedTuple):
    """A path from each pixel of a block."""

    origin: Ints  # the block's first pixel
    # (3 + channels, z, y, x and padding): the mode's offset from its pixel, then its value. Until
    # a path has arrived, they hold zero and the pixel's own value.
    modes: Array
    status: Array


class Placement(NamedTuple):
    """The samples under one window. Tuples are (z, y, x)."""

    first: Ints
    lengths: Ints
    offset: tuple[float, ...]  # of the first from the window's centre


class Strip(NamedTuple):
    """A part of a window's slice, no wider than a vector."""

    at: int  # the flat index of its first sample
    rows: int
    offset: tuple[float, ...]  # of that sample from the window's centre


class Registers(NamedTuple):
    """The vectors that one step of a path works in."""

    centre: Any  # for each channel, the window's value
    differences: Any
    sums: Any  # of the weights; of the weighted offsets in z, y and x; then in each channel


@inlined
def place_window(
    samples: SampleBlock, window: Window, axis: int, anchor: Vector, offset: Vector
) -> tuple[Vector, Vector, Vector, Any]:
    """Along one axis, cut to the box: a window's first sample, how many it spans, and the first's
    distance from the centre. Last comes whether it needs samples that the box lacks."""
    side, length = f32(window.side[axis]), f32(samples.shape[axis])
    first = anchor + lanes.floor(offset - window.radius[axis]) + f32(1)
    # One sample to spare, since rounding can let the next one into the window.
    leaves = (first < samples.low[axis]) | (samples.high[axis] < first + side + f32(1))
    last = lanes.least(first + side, length)
    first = lanes.least(lanes.most(first, f32(0)), length - f32(1))
    corner = (first - anchor - offset) * window.relative_spacing[axis]
    return first, lanes.most(last - first, f32(1)), corner, leaves


@inlined
def sum_window(
    samples: SampleBlock,
    window: Window,
    placement: Placement,
    registers: Registers,
    variant: Variant,
) -> None:
    """Fill the registers' sums over one window, lane by lane."""
    (z, y, x), (slices, rows, columns), (deep, down, across) = placement
    planes, spacing, sums = samples.planes, window.relative_spacing, registers.sums
    _, _, height, stride = planes.shape
    for term in range(CHANNEL + variant.channels):
        sums[term] = lanes.splat(0)
    dz = deep if variant.volume else f32(0)
    corner = ((z * height if variant.volume else 0) + y) * stride + x
    while True:
        at, dx = corner, across
        while True:
            strip = Strip(at, rows, (dz, down, dx))
            if 2 * (corner + columns - at) <= lanes.width() and rows % 2 == 0:
                _sum_strip(planes, window, strip, registers, variant, 2)
            else:
                _sum_strip(planes, window, strip, registers, variant, 1)
            at, dx = at + lanes.width(), dx + spacing[2] * f32(lanes.width())
            if at >= corner + columns:
                break
        slices, dz, corner = slices - 1, dz + spacing[0], corner + height * stride
        if not (variant.volume and slices):
            break


@inlined
def _sum_strip(
    planes: Array, window: Window, strip: Strip, registers: Registers, variant: Variant, fold: int
) -> None:
    """A vector holds `fold` rows: one, or two of a strip that is half as wide."""
    (at, rows, (dz, down, across)), (centre, differences, sums) = strip, registers
    (_, depth, height, stride), spacing = planes.shape, window.relative_spacing
    channels, profile, area = variant.channels, variant.profile, window.hs * window.hs
    columns = f32(lanes.width() // fold)
    lane_rows = lanes.floor(lanes.lane_numbers() / columns)
    dx = lanes.fma(lanes.lane_numbers() - lane_rows * columns, spacing[2], across)
    dy = lanes.fma(lane_rows, spacing[1], down)
    beside = lanes.fma(dx, dx, dz * dz)
    total, one, end = lanes.splat(0), lanes.splat(1), at + rows * stride
    while True:
        lanes.keep_rolled()
        alike = one
        for c in range(channels):
            first = at + c * depth * height * stride
            values = (
                lanes.load(planes, first) if fold == 1 else lanes.load_halves(planes, first, stride)
            )
            differences[c] = apart = values - centre[c]
            alike = lanes.fma(apart, apart, alike) if c else apart * apart
        near = lanes.fma(dy, dy, beside)
        inside = (near < area * support(profile)) & (alike < support(profile))
        w = joint_weight(profile, lanes.fma(near, f32(1) / area, -support(profile)), alike, one)
        total = lanes.add_where(inside, w, one, total)
        sums[POSITION + 1] = lanes.add_where(inside, w, dy, sums[POSITION + 1])
        for c in range(channels):
            sums[CHANNEL + c] = lanes.add_where(inside, w, differences[c], sums[CHANNEL + c])
        dy, at = dy + spacing[1] * f32(fold), at + fold * stride
        if at == end:
            break
    sums[WEIGHT] = sums[WEIGHT] + total
    if variant.volume:
        sums[POSITION] = lanes.fma(total, dz, sums[POSITION])
    sums[POSITION + 2] = lanes.fma(total, dx, sums[POSITION + 2])


@inlined
def on_grid(value: Vector, grid: float) -> Vector:
    return lanes.floor(lanes.fma(value, f32(1) / grid, f32(0.5))) * grid


@inlined
def has_arrived(moved: Vector, changed: Vector, steps: Vector, window: Window) -> Any:
    """Whether a step of these squared lengths in position and value ends the path."""
    short = moved * (f32(1) / (window.hs * window.hs)) + changed < window.tol * window.tol
    return short | (f32(window.max_iter) - f32(0.5) < steps)


@inlined
def nearby_sample(
    samples: SampleBlock, window: Window, cell: Ints, value: Any, variant: Variant
) -> int:
    """Of the samples from `cell` to one further, the most like `value` if it is within SNAP."""
    z, y, x = cell
    depth, height, width = samples.shape
    best, closest = ARRIVED, f32(SNAP * SNAP)
    for corner in range(8 if variant.volume else 4):
        # Unsigned indices spare the compiler's check for negative ones.
        k = lanes.unsigned(min(max(z + (corner >> 2 & (window.radius[0] > 1)), 0), depth - 1))
        j = lanes.unsigned(min(max(y + (corner >> 1 & (window.radius[1] > 1)), 0), height - 1))
        i = lanes.unsigned(min(max(x + (corner & (window.radius[2] > 1)), 0), width - 1))
        distance = f32(0)
        for c in range(variant.channels):
            difference = samples.planes[c, k, j, i] - value[c]
            distance += difference * difference
        best = lanes.either(distance < closest, (k * height + j) * width + i, best)
        closest = min(distance, closest)
    return best


@inlined
def anchor_of(pixel: int, stride: int, start: int, between: int) -> tuple[int, float]:
    """The sample at or before a pixel, and the offset from it if pixels lie `between` samples."""
    if not between:
        return pixel - start, f32(0)
    sample = int((pixel + 0.5) * (1 / stride))
    return sample - start, f32(pixel - sample * stride) * (f32(1) / f32(stride))


@inlined
def offset_from(pixel: int, sample: int, offset: float, stride: int) -> float:
    """Turn an offset from a sample, in samples, into one from a pixel, in pixels."""
    moved: float = offset * f32(stride) + f32(sample * stride - pixel)
    return moved


@inlined
def place_of(index: int, height: int, width: int) -> tuple[int, int, int]:
    """The z, y and x of a flat index. Multiplying is quicker than dividing."""
    row = lanes.unsigned(int((index + 0.5) * (1 / width)))
    z = lanes.unsigned(int((row + 0.5) * (1 / height)))
    return z, lanes.unsigned(row - z * height), lanes.unsigned(index - row * width)


@inlined
def follow_sample(
    samples: SampleBlock, stride: Ints, paths: Paths, leaders: Paths, pixel: Ints, channels: int
) -> None:
    """If a pixel follows a sample, give it that sample's mode, or its status of PENDING."""
    origin, modes, status = paths
    z, y, x = pixel
    if status[z, y, x] < 0:
        return
    k, j, i = place_of(status[z, y, x], samples.shape[1], samples.shape[2])
    status[z, y, x] = leaders.status[k, j, i]
    if status[z, y, x] == ARRIVED:
        for axis in range(3):
            sample = samples.start[axis] + (k, j, i)[axis]
            offset = leaders.modes[axis, k, j, i]
            modes[axis, z, y, x] = offset_from(
                origin[axis] + pixel[axis], sample, offset, stride[axis]
            )
        for c in range(VALUES, VALUES + channels):
            modes[c, z, y, x] = leaders.modes[c, k, j, i]
