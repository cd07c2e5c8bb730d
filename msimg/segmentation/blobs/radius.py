"""The blobs' usual radius: the scale at which the brightness is most curved in all directions.

Edges and ridges are straight in one direction, and uneven light is hardly curved, so neither
counts. A volume is judged by its slices.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from ...image.fields import blurred, ordered_sample
from ...runtime.arrays import Array
from ...runtime.jit import compiled, lanes
from ...runtime.jit.lanes import f32
from .brightness import Brightness

# All chosen, on labelled nuclei.
FIRST_SCALE, STEPS = 1.2, 2  # a deviation in pixels; scales in each octave
RADIUS_PER_SCALE = 1.65
SMALL_FIRST = 1.05  # this power of the scale is taken off, so that a clump is not taken for a blob
VALLEY, LEAST_PEAK = 0.85, 0.2  # in the height of a peak of the energy; in that of the highest
SIGNIFICANT = 1.4  # a curvature that noise of deviation 1 does not reach, at a scale of 1
# Bright values are cut at this quantile of those that are clear of the noise, or at so many of its
# deviations if that is higher.
BRIGHTEST, CLEAR, LOWEST_CUT = 0.85, 7, 10
LARGEST = 0.3  # radius, in the image's shorter side; beyond it, a bump is the light's


def usual_radius(frames: Iterable[Brightness], spacing: tuple[float, ...]) -> float | None:
    """In pixels of the finest axis, or None if nothing stands out at any scale."""
    energies = np.sum([list(_energies(frame, spacing)) for frame in frames], axis=0)
    logs = np.log(np.r_[0, energies] + 1e-300)
    rises = np.diff(logs)
    peaks = np.flatnonzero((rises[:-1] > 0) & (rises[1:] <= 0))
    if not len(peaks):
        return None
    best = _blobs_peak(energies, peaks)
    before, after = rises[best : best + 2].clip(-10, 10)
    level = best + (before + after) / (before - after) / 2 * (best > 0)
    return float(RADIUS_PER_SCALE * FIRST_SCALE * 2 ** (level / STEPS))


def _blobs_peak(energies: Array, peaks: Array) -> int:
    """The highest, unless one at a smaller scale stands clear. The highest is then a clump's."""
    highest = peaks[energies[peaks].argmax()]
    for peak in peaks[peaks < highest]:
        clear = energies[peak:highest].min() < VALLEY * energies[peak]
        if clear and energies[peak] > LEAST_PEAK * energies[highest]:
            return int(peak)
    return int(highest)


def _energies(frame: Brightness, spacing: tuple[float, ...]) -> Iterator[float]:
    """At each scale, up to one past the largest."""
    values, (_, dy, dx), smoothed = _without_glare(frame), spacing, 0.0
    largest = LARGEST * min(values.shape[1] * dy, values.shape[2] * dx) / RADIUS_PER_SCALE
    for level in range(max(int(STEPS * math.log2(largest / FIRST_SCALE)), 0) + 2):
        scale = FIRST_SCALE * 2 ** (level / STEPS)
        more, smoothed = math.sqrt(scale**2 - smoothed**2), scale
        down, across = (1 + (scale / step >= 2 * FIRST_SCALE - 1e-6) for step in (dy, dx))
        values = blurred(values, np.array([0, more / dy, more / dx]))[:, ::down, ::across]
        dy, dx = dy * down, dx * across

        total, gains = np.zeros(1), (scale / dy, scale / dx)
        top, left = map(int, gains)  # blurring has bent the margins
        inner = _with_room(values[:, top : -top or None, left : -left or None])
        _add_curvatures(inner, gains, SIGNIFICANT * frame.noise / scale, total)
        yield total[0] * dy * dx / scale**SMALL_FIRST


def _without_glare(frame: Brightness) -> Array:
    """A speck of debris or a dividing cell would outweigh the rest. No stain can glare."""
    if frame.dark:
        return frame.values
    ordered = ordered_sample(frame.values)
    middle = ordered[len(ordered) // 2]
    clear = ordered[np.searchsorted(ordered, middle + CLEAR * frame.noise) :]
    top = clear[int(BRIGHTEST * len(clear))] if len(clear) else middle
    return np.asarray(np.minimum(frame.values, max(top, middle + LOWEST_CUT * frame.noise)))


def _with_room(values: Array) -> Array:
    """A copy, past whose end a vector may be read."""
    copy = np.zeros(values.size + lanes.MOST_LANES, np.float32)[: values.size].reshape(values.shape)
    copy[:] = values
    return copy


@compiled
def _add_curvatures(values: Array, gains: tuple[float, ...], least: float, total: Array) -> None:
    """The cubes of the lesser principal curvature, where it passes `least`."""
    depth, height, width = values.shape
    down, across = gains
    for row in range(depth * height):
        cubes = lanes.splat(0)
        for x in range(1, width - 1 if 0 < row % height < height - 1 else 0, lanes.width()):
            at = row * width + x
            twice = lanes.load(values, at) * f32(2)
            yy = twice - lanes.load(values, at - width) - lanes.load(values, at + width)
            xx = twice - lanes.load(values, at - 1) - lanes.load(values, at + 1)
            falling = lanes.load(values, at - width - 1) + lanes.load(values, at + width + 1)
            rising = lanes.load(values, at - width + 1) + lanes.load(values, at + width - 1)
            yy, xx = yy * (down * down / f32(2)), xx * (across * across / f32(2))
            xy = (falling - rising) * (down * across / f32(4))
            curvature = yy + xx - lanes.sqrt((yy - xx) * (yy - xx) + xy * xy)
            within = (lanes.lane_numbers() < f32(width - 1 - x)) & (least < curvature)
            cubes = lanes.add_where(within, curvature * curvature, curvature, cubes)
        total[0] += lanes.total(cubes)
