"""The filter's window and stopping rule, shared by the CPU and GPU loops.

A path's position counts samples from a whole-numbered anchor beside its own pixel, so that the
arithmetic is the same wherever a block begins. Values are in units of hr.
"""

from typing import Any, NamedTuple

from ..arrays import Array, Ints
from ..jit import helper
from . import lanes
from .lanes import Vector, f32
from .profiles import FLAT, support, weight

ABSENT = 1e18  # the value of masked samples and of padding: no window reaches it
SNAP = 0.25  # in the fast filter, a path this close in value to a sample shares its mode

# What has become of a pixel. A fate from 0 up is the flat index of the sample that it follows.
PENDING, ARRIVED = -1, -2


class Window(NamedTuple):
    """Tuples are (z, y, x)."""

    hs: float
    pitch: tuple[float, ...]  # the distance between samples, in the unit of hs
    radius: tuple[float, ...]  # how far the window reaches, in samples
    side: Ints  # the most samples that it spans
    stride: Ints  # pixels for each sample
    tol: float
    max_iter: int


class Samples(NamedTuple):
    """A box of the image's grid of samples. Tuples are (z, y, x)."""

    planes: Array  # (channel, z, y, x and padding)
    start: Ints
    shape: Ints
    # A window that goes below `low` or above `high`, counted from `start`, needs samples that the
    # box lacks. Where the box ends with the image they are infinite.
    low: tuple[float, ...]
    high: tuple[float, ...]


@helper
def window_start(anchor: Vector, offset: Vector, radius: float) -> Vector:
    """The first sample along one axis that the window can hold."""
    return anchor + lanes.floor(offset - radius) + f32(1)


@helper
def leaves(first: Vector, side: int, low: float, high: float) -> Any:
    # One sample to spare, since rounding can let the next one into the window.
    return (first < low) | (high < first + f32(side + 1))


@helper
def is_inside(near: Vector, alike: Vector, hs: float, profile: int) -> Any:
    """Whether a sample at these squared distances in position and value is in the window."""
    return (near < hs * hs * support(profile)) & (alike < support(profile))


@helper
def sample_weight(near: Vector, alike: Vector, hs: float, profile: int, one: Vector) -> Vector:
    if profile == FLAT:
        return one
    return weight(profile, near * (f32(1) / (hs * hs)), one) * weight(profile, alike, one)


@helper
def has_arrived(moved: Vector, changed: Vector, steps: Vector, window: Window) -> Any:
    """Whether a step of these squared lengths in position and value ends the path."""
    short = moved * (f32(1) / (window.hs * window.hs)) + changed < window.tol * window.tol
    return short | (f32(window.max_iter) - f32(0.5) < steps)


@helper
def nearby_sample(
    samples: Samples, window: Window, z: int, y: int, x: int, value: Any, channels: int, volume: int
) -> int:
    """Of the samples from (z, y, x) to one further, the most like `value` if it is within SNAP."""
    depth, height, width = samples.shape
    best, closest = ARRIVED, f32(SNAP * SNAP)
    for corner in range(8 if volume else 4):
        # Unsigned indices spare the compiler's check for negative ones.
        k = lanes.unsigned(min(max(z + (corner >> 2 & (window.radius[0] > 1)), 0), depth - 1))
        j = lanes.unsigned(min(max(y + (corner >> 1 & (window.radius[1] > 1)), 0), height - 1))
        i = lanes.unsigned(min(max(x + (corner & (window.radius[2] > 1)), 0), width - 1))
        distance = f32(0)
        for c in range(channels):
            difference = samples.planes[c, k, j, i] - value[c]
            distance += difference * difference
        best = (k * height + j) * width + i if distance < closest else best
        closest = distance if distance < closest else closest
    return best


@helper
def anchor_of(pixel: int, stride: int, start: int, between: int) -> tuple[int, float]:
    """The sample at or before a pixel, and the offset from it if pixels lie `between` samples."""
    if not between:
        return pixel - start, f32(0)
    sample = int((pixel + 0.5) * (1 / stride))
    return sample - start, f32(pixel - sample * stride) * (f32(1) / f32(stride))


@helper
def count_in_pixels(modes: Array, z: int, y: int, x: int, origin: Ints, stride: Ints) -> None:
    """Turn a mode's offset from its anchor, in samples, into one from its pixel, in pixels."""
    for axis, index in enumerate((z, y, x)):
        phase = (origin[axis] + index) % stride[axis]
        modes[axis, z, y, x] = modes[axis, z, y, x] * f32(stride[axis]) - f32(phase)


@helper
def follow_sample(
    samples: Samples,
    stride: Ints,
    origin: Ints,
    modes: Array,
    fate: Array,
    z: int,
    y: int,
    x: int,
    sample_modes: Array,
    sample_fate: Array,
    channels: int,
) -> None:
    """If a pixel follows a sample, give it that sample's mode, or its fate of PENDING."""
    if fate[z, y, x] < 0:
        return
    _, height, width = samples.shape
    row = lanes.unsigned(int((fate[z, y, x] + 0.5) * (1 / width)))
    k = lanes.unsigned(int((row + 0.5) * (1 / height)))
    j, i = lanes.unsigned(row - k * height), lanes.unsigned(fate[z, y, x] - row * width)
    fate[z, y, x] = sample_fate[k, j, i]
    if fate[z, y, x] == ARRIVED:
        for axis in range(3):
            sample, pixel = samples.start[axis] + (k, j, i)[axis], origin[axis] + (z, y, x)[axis]
            apart = f32(sample * stride[axis] - pixel)
            modes[axis, z, y, x] = sample_modes[axis, k, j, i] * f32(stride[axis]) + apart
        for c in range(3, 3 + channels):
            modes[c, z, y, x] = sample_modes[c, k, j, i]
