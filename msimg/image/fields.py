"""Smooth fields of float32 over (z, y, x): blurred, coarsened, enlarged, and their extremes."""

import math
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array, Ints
from ..runtime.jit import compiled, inlined
from ..runtime.jit.lanes import f32, unsigned
from .convolution import RUN, convolve_inline

REACH = 3  # of a Gaussian, in deviations
NARROWEST, WIDEST = 0.3, 4  # deviations in samples; a wider blur is done in a coarse copy
SAMPLES = 8000


class _Blur(NamedTuple):
    deviations: tuple[float, ...]
    reaches: Ints
    taps: Array  # working space, as are two flat copies of the padded field
    planes: Array


def blurred(field: Array, deviations: Array) -> Array:
    """By a Gaussian, with the outermost samples repeated beyond the field."""
    widths = tuple(deviations.tolist())
    if max(widths) >= WIDEST:
        cell = cell_of(2 * deviations / WIDEST)
        return enlarged(blurred(coarse(field, cell), deviations / cell), cell, field.shape)
    reaches = tuple(
        math.ceil(REACH * width) * (width > NARROWEST and length > 1)
        for width, length in zip(widths, field.shape)
    )
    padded = math.prod(length + 2 * reach for length, reach in zip(field.shape, reaches))
    taps, planes = (
        np.empty(2 * max(reaches) + 1, np.float32),
        np.zeros((2, 1, padded + RUN), np.float32),
    )
    result = np.empty(field.shape, np.float32)
    _blur(np.ascontiguousarray(field), _Blur(widths, reaches, taps, planes), result)
    return result


@compiled
def _blur(field: Array, blur: _Blur, out: Array) -> None:
    (depth, height, width), (front, top, left) = field.shape, blur.reaches
    steps = (height + 2 * top) * (width + 2 * left), width + 2 * left, 1
    for z in range(depth + 2 * front):
        for y in range(height + 2 * top):
            row = field[min(max(z - front, 0), depth - 1), min(max(y - top, 0), height - 1)]
            padded = blur.planes[0, 0, z * steps[0] + y * steps[1] :]
            for x in range(left):
                padded[x], padded[left + width + x] = row[0], row[width - 1]
            _copy(row, padded[left:], width)
    passes = 0
    for axis in range(3):
        if blur.reaches[axis]:
            taps = blur.taps[: 2 * blur.reaches[axis] + 1]
            _fill_gaussian(taps, blur.deviations[axis])
            convolve_inline(blur.planes[passes % 2], taps, steps[axis], blur.planes[1 - passes % 2])
            passes += 1
    for z in range(depth):
        for y in range(height):
            first = (z + front) * steps[0] + (y + top) * steps[1] + left
            _copy(blur.planes[passes % 2, 0, first:], out[z, y], width)


@inlined
def _copy(source: Array, target: Array, count: int) -> None:
    for i in range(count):
        target[unsigned(i)] = source[unsigned(i)]


@inlined
def _fill_gaussian(taps: Array, deviation: float) -> None:
    total = 0.0
    for i in range(len(taps)):
        taps[i] = math.exp(-0.5 * ((i - len(taps) // 2) / deviation) ** 2)
        total += taps[i]
    for i in range(len(taps)):
        taps[i] /= total


def ordered_sample(field: Array) -> Array:
    return np.sort(field.ravel()[:: field.size // SAMPLES | 1])


def cell_of(lengths: Array) -> Ints:
    return tuple(max(int(length), 1) for length in lengths)


def coarse(field: Array, cell: Ints) -> Array:
    """The means of cells with these sides. The last ones may be cut short."""
    for axis, side in enumerate(cell):
        if side > 1:
            turned = field.swapaxes(0, axis)
            sums = turned[::side].astype(np.float32)
            for offset in range(1, min(side, len(turned))):
                part = turned[offset::side]
                sums[: len(part)] += part
            sums[:-1] *= np.float32(1 / side)
            sums[-1] /= (len(turned) - 1) % side + 1
            field = sums.swapaxes(0, axis)
    return field.astype(np.float32, copy=False)


def enlarged(field: Array, cell: Ints, shape: Ints) -> Array:
    """From the centres of cells to every sample of that shape, linearly."""
    for axis in 2, 1, 0:
        if cell[axis] > 1:
            before, length, after = field.shape[:axis], field.shape[axis], field.shape[axis + 1 :]
            lines = np.ascontiguousarray(field).reshape(-1, length, math.prod(after))
            field = np.empty((*before, shape[axis], *after), np.float32)
            _stretch(lines, cell[axis], field.reshape(len(lines), shape[axis], -1))
    return field


@compiled
def _stretch(lines: Array, factor: int, out: Array) -> None:
    """Along the middle axis."""
    last, per_sample = lines.shape[1] - 1, f32(1 / factor)
    for line in range(len(lines)):
        for i in range(out.shape[1]):
            place = min(max((f32(i) + f32(0.5)) * per_sample - f32(0.5), f32(0)), f32(last))
            lower = unsigned(int(place))
            upper, share = unsigned(min(lower + 1, last)), place - f32(lower)
            for j in range(out.shape[2]):
                start = lines[line, lower, j]
                out[line, i, j] = start + share * (lines[line, upper, j] - start)


def highest(field: Array, reaches: Array) -> Array:
    """Within a box that reaches so far along each axis."""
    for axis, reach in enumerate(reaches.tolist()):
        covered, reach = 0, min(round(reach), field.shape[axis] - 1)
        while covered < reach:
            shift = min(covered + 1, reach - covered)
            source, field = field.swapaxes(0, axis), field.copy()
            turned = field.swapaxes(0, axis)
            np.maximum(turned[shift:], source[:-shift], out=turned[shift:])
            np.maximum(turned[:-shift], source[shift:], out=turned[:-shift])
            covered += shift
    return field


def opened(field: Array, reaches: Array) -> Array:
    """Without whatever is too narrow for such a box."""
    return highest(-highest(-field, reaches), reaches)
