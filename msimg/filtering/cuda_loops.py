"""The filter's loops over pixels for NVIDIA GPUs, around the CPU's own definitions.

A group of neighbouring threads follows one path, and is to `jit/lanes.py` what a vector's lanes
are on the CPU. In the simulator, which cannot pass values between threads, a group is one thread.
"""

import functools
import importlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from ..image.colour import Colour, from_features, level_at, to_features
from ..image.spaces import ABSENT
from ..runtime.arrays import Array, Ints
from ..runtime.jit import lanes
from ..runtime.jit.inlining import INLINED
from ..runtime.jit.lanes import f32, unsigned
from .window import (
    ARRIVED,
    CHANNEL,
    PENDING,
    POSITION,
    VALUES,
    WEIGHT,
    Paths,
    Placement,
    Registers,
    SampleBlock,
    Variant,
    Window,
    anchor_of,
    follow_sample,
    has_arrived,
    nearby_sample,
    offset_from,
    place_window,
    sum_window,
)

cuda: Any = importlib.import_module("numba.cuda")
SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM", "0") != "0"
GROUP = 1 if SIMULATED else 8  # threads for each path
GROUPS = 4 if SIMULATED else 128 // GROUP  # in a block of threads
TURNS = 32  # pixels for each group, so that long and short paths even out


def _teach_the_compiler() -> None:
    from numba.cuda.extending import overload

    def define(function: Any, body: Any) -> None:
        overload(function, {"forceinline": True}, strict=False, prefer_literal=True)(
            lambda *_: body
        )

    def group_mask() -> int:
        return int(((1 << GROUP) - 1) << (cuda.laneid & -GROUP))

    def load_halves(planes: Array, at: int, apart: int) -> Any:
        half, lane = divmod(cuda.threadIdx.x, GROUP // 2)
        return planes[0, 0, 0, np.uint64(at + half * apart + lane)]

    def total(value: float) -> float:
        mask = group_mask()
        for step in range(5):
            if GROUP >> step > 1:
                value += cuda.shfl_xor_sync(mask, value, GROUP >> step + 1)
        return value

    plain = lanes.splat, lanes.keep_rolled, lanes.floor, lanes.least, lanes.most, lanes.sqrt
    for function in *INLINED, *plain, group_mask, lanes.where, lanes.either, lanes.add_where:
        define(function, function)
    define(lanes.width, lambda: GROUP)
    define(lanes.lane_numbers, lambda: f32(cuda.threadIdx.x))
    define(lanes.load, lambda planes, at: planes[0, 0, 0, np.uint64(at + cuda.threadIdx.x)])
    define(lanes.fma, lambda a, b, c: cuda.fma(a, b, c))
    define(lanes.load_halves, load_halves)
    define(lanes.total, total)
    define(lanes.wait_for_all, lambda: cuda.syncwarp(group_mask()))


if not SIMULATED:
    _teach_the_compiler()


def _compiled(function: Callable[..., Any]) -> Any:
    return cuda.jit(function)


@functools.cache
def climber(variant: Variant) -> Any:
    """The counterpart of `cpu_loops.climb`, which counts escaped pixels in `escaped[0]`."""
    channels, volume, profile, snap = variant
    terms = CHANNEL + channels

    def climb(samples: SampleBlock, window: Window, paths: Paths, escaped: Array) -> None:
        origin, modes, status = paths
        variant = Variant(channels, volume, profile, snap)
        centre, differences = cuda.local.array(channels, f32), cuda.local.array(channels, f32)
        sums, (_, height, width) = cuda.local.array(terms, f32), status.shape
        stride, start = window.stride, samples.start
        pixel = cuda.blockIdx.x * GROUPS * TURNS + cuda.threadIdx.y - GROUPS
        end = min((cuda.blockIdx.x + 1) * GROUPS * TURNS, status.size)
        z = y = x = k = j = i = 0
        dz = dy = dx = steps = f32(0)
        moving = wanted = False
        # One step for each pass, so that a group whose path ends early does not wait for others.
        while True:
            if not moving:
                pixel += GROUPS
                if pixel >= end:
                    return
                row = np.uint32(pixel) // np.uint32(width)
                z = unsigned(int(np.uint32(row) // np.uint32(height)) if volume else 0)
                y, x = unsigned(int(row) - z * height), unsigned(pixel - int(row) * width)
                for c in range(channels):
                    centre[c] = modes[VALUES + c, z, y, x]
                k, dz = anchor_of(origin[0] + z, stride[0], start[0], snap)
                j, dy = anchor_of(origin[1] + y, stride[1], start[1], snap)
                i, dx = anchor_of(origin[2] + x, stride[2], start[2], snap)
                steps, wanted = f32(0), status[z, y, x] == PENDING
            ending, moving = ARRIVED, wanted and centre[0] < f32(ABSENT)
            if snap and moving:
                near = k + int(lanes.floor(dz)), j + int(lanes.floor(dy)), i + int(lanes.floor(dx))
                ending = nearby_sample(samples, window, near, centre, variant)
                moving = ending == ARRIVED and steps >= 0
            if moving:
                front, slices, deep, behind = place_window(samples, window, 0, f32(k), dz)
                top, rows, down, above = place_window(samples, window, 1, f32(j), dy)
                left, columns, across, beside = place_window(samples, window, 2, f32(i), dx)
                first = int(front), int(top), int(left)
                lengths = int(slices), int(rows), int(columns)
                placement = Placement(first, lengths, (deep, down, across))
                sum_window(
                    samples, window, placement, Registers(centre, differences, sums), variant
                )
                share = f32(1) / lanes.most(lanes.total(sums[WEIGHT]), f32(1e-30))
                deep = lanes.total(sums[POSITION]) * share if volume else f32(0)
                down = lanes.total(sums[POSITION + 1]) * share
                across = lanes.total(sums[POSITION + 2]) * share
                dz = lanes.fma(deep, f32(1) / window.relative_spacing[0], dz)
                dy = lanes.fma(down, f32(1) / window.relative_spacing[1], dy)
                dx = lanes.fma(across, f32(1) / window.relative_spacing[2], dx)
                changed, steps = f32(0), steps + f32(1)
                for c in range(channels):
                    step = lanes.total(sums[CHANNEL + c]) * share
                    centre[c] += step
                    changed += step * step
                if (volume and behind) or above or beside:
                    ending, moving = PENDING, False
                elif has_arrived(
                    deep * deep + down * down + across * across, changed, steps, window
                ):
                    # The fast filter looks for a sample once more.
                    moving, steps = bool(snap), f32(-1)
            if not moving:
                lanes.wait_for_all()  # to have read what is now overwritten
                if wanted and cuda.threadIdx.x == 0:
                    status[z, y, x] = ending
                    if ending == PENDING:
                        cuda.atomic.add(escaped, 0, 1)
                    elif ending == ARRIVED:
                        for axis in range(3):
                            own, sample = (
                                origin[axis] + (z, y, x)[axis],
                                start[axis] + (k, j, i)[axis],
                            )
                            offset, apart = (dz, dy, dx)[axis], stride[axis] if snap else 1
                            modes[axis, z, y, x] = offset_from(own, sample, offset, apart)
                        for c in range(channels):
                            modes[VALUES + c, z, y, x] = centre[c]

    return _compiled(climb)


@_compiled
def _place(shape: Ints) -> tuple[int, int, int]:
    """The element of a (z, y, x) array that falls to this thread. Its z may be past the end."""
    row, x = divmod(cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x, shape[2])
    return row // shape[1], row % shape[1], x


@_compiled
def fill(array: Array, value: int) -> None:
    z, y, x = _place(array.shape)
    if z < len(array):
        array[z, y, x] = value


@_compiled
def decode(pixels: Array, valid: Array, colour: Colour, planes: Array) -> None:
    """Fill the last planes with features, and any before with 0. `valid` may be a single True."""
    z, y, x = _place(planes.shape[1:])
    if z >= len(pixels):
        return
    channels, features = pixels.shape[3], (f32(ABSENT), f32(ABSENT), f32(ABSENT))
    if x < pixels.shape[2] and (valid[z, y, x] if valid.size > 1 else valid[0, 0, 0]):
        r, g = colour.curve[pixels[z, y, x, 0]], colour.curve[pixels[z, y, x, channels // 2]]
        features = to_features(colour, r, g, colour.curve[pixels[z, y, x, channels - 1]], channels)
    first = len(planes) - channels
    for plane in range(len(planes)):
        planes[plane, z, y, x] = features[plane - first] if plane >= first else f32(0)


@_compiled
def encode(modes: Array, colour: Colour, pixels: Array) -> None:
    z, y, x = _place(pixels.shape)
    if z < len(pixels):
        channels = pixels.shape[3]
        u, v = modes[3 + channels // 2, z, y, x], modes[2 + channels, z, y, x]
        positions = from_features(colour, modes[3, z, y, x], u, v, channels)
        for c in range(channels):
            pixels[z, y, x, c] = level_at(
                colour.curve, positions[c] if positions[c] > 0 else f32(0)
            )


@_compiled
def request_modes(status: Array, sample_status: Array) -> None:
    z, y, x = _place(status.shape)
    if z < len(status) and status[z, y, x] >= 0:
        row, i = divmod(status[z, y, x], sample_status.shape[2])
        sample_status[row // sample_status.shape[1], row % sample_status.shape[1], i] = PENDING


@_compiled
def follow_samples(
    samples: SampleBlock, stride: Ints, paths: Paths, leaders: Paths, escaped: Array
) -> None:
    z, y, x = _place(paths.status.shape)
    if z < len(paths.status):
        follow_sample(samples, stride, paths, leaders, (z, y, x), len(paths.modes) - VALUES)
        if paths.status[z, y, x] == PENDING:
            cuda.atomic.add(escaped, 0, 1)
