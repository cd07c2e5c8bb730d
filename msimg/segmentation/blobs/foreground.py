"""Which pixels belong to blobs: those that come near to the brightest thing close by."""

import math
from typing import NamedTuple

import numpy as np

from ...image.fields import blurred, cell_of, coarse, enlarged, highest, opened, ordered_sample
from ...runtime.arrays import Array
from ...runtime.jit import compiled
from ...runtime.jit.lanes import f32
from .brightness import Brightness, noise_of

# All chosen, on labelled nuclei. These lengths are in radii.
SHARP, SMOOTH = 0.05, 0.27  # deviations of blur
CELL = 0.4  # of the grid that holds the background and the peaks
BACKGROUND_REACH, BACKGROUND_BLUR = 2.5, 1.5
GRAIN, PEAK_REACH, PEAK_BLUR = 0.18, 0.8, 0.5
LEAST_BLUR = 0.6  # pixels
SHARE = 0.42  # of the nearby peak's height above the background
NOISES, LEAST_SHARE = 10, 0.03  # a blob's least height: in deviations of noise; in usual heights
CLEAR = 3  # in deviations of noise, the height at which the sharp and smooth views count equally
QUIET, QUIET_PER_MEDIAN = 0.25, 0.47  # a quantile of noise's size, and its ratio to the median
SLACK, MOST_NOISE = 2.5, 2  # in the noise that smoothing should leave; in a pixel's


class Foreground(NamedTuple):
    inside: Array
    shares: Array  # each pixel's height, over that of the nearby peak
    heights: Array  # above the background, smoothed
    least_height: float
    usual_height: float


def foreground_of(brightness: Brightness, radii: Array) -> Foreground:
    """`radii` is a usual blob's along each axis, in pixels."""
    values = brightness.values
    sharp = blurred(values, radii * max(SHARP, LEAST_BLUR / radii.max()))
    smooth = blurred(values, SMOOTH * radii)
    cell = cell_of(CELL * radii)
    small, reach = coarse(smooth, cell), radii / cell
    background = blurred(opened(small, BACKGROUND_REACH * reach), BACKGROUND_BLUR * reach)
    heights = small - background

    least = NOISES * _smooth_noise(smooth, brightness, radii)
    usual = _usual_height(heights, least)
    least = max(least, LEAST_SHARE * usual)
    peaks = highest(blurred(heights, GRAIN * reach), PEAK_REACH * reach)
    peaks = blurred(peaks, PEAK_BLUR * reach).clip(least)

    ground, tops = (enlarged(field, cell, values.shape) for field in (background, peaks))
    _to_shares(
        sharp.ravel(), smooth.ravel(), ground.ravel(), tops.ravel(), CLEAR * brightness.noise
    )
    return Foreground(sharp > SHARE, sharp, smooth, least, usual)


def _smooth_noise(smooth: Array, brightness: Brightness, radii: Array) -> float:
    """In a crowd the blobs pass for noise, so it is limited to what the pixels' own could leave."""
    quiet = noise_of(smooth, brightness.valid, round(radii[2]) + 1, QUIET) / QUIET_PER_MEDIAN
    averaged = np.maximum(2 * math.sqrt(math.pi) * SMOOTH * radii, 1).clip(max=smooth.shape).prod()
    left = min(SLACK * brightness.graininess / math.sqrt(averaged), MOST_NOISE)
    return max(min(quiet, left * brightness.noise), brightness.rounding / 2)


def _usual_height(heights: Array, least: float) -> float:
    """Half of the light of what stands out lies above it."""
    ordered = ordered_sample(heights)
    clear = ordered[np.searchsorted(ordered, least) :]
    return float(clear[np.searchsorted(np.cumsum(clear), clear.sum() / 2)]) if len(clear) else 0.0


@compiled
def _to_shares(sharp: Array, smooth: Array, ground: Array, peaks: Array, clear: float) -> None:
    """In place, `smooth` becomes heights and `sharp` shares. Faint blobs go by the smooth view."""
    for i in range(len(sharp)):
        power = peaks[i] * peaks[i]
        value = smooth[i] + (sharp[i] - smooth[i]) * power / (power + clear * clear + f32(1e-30))
        sharp[i] = (value - ground[i]) / peaks[i]
        smooth[i] -= ground[i]
