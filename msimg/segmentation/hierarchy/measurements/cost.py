"""The cost of merging two regions of a measurement or a drawing.

With n = n_a n_b / (n_a + n_b) and d the distance between their means, a merge adds n d² to the
squared error (Ward's criterion), and regions merge in that order. A border outlasts the medium
level if that error is large for the scene, or if it is a plain step: significant, and well above
what varies on either side. In both cases, the part of d that a region's own slope explains does
not count, so the blurred rim of an object joins a side.
"""

import math
from typing import NamedTuple

import numpy as np

from ....image.spaces import unrolled
from ....runtime.arrays import Array
from ....runtime.jit import inlined
from ..evidence import SIZE, Evidence
from ..levels import MEDIUM
from .sums import ROUGH, SLOPE, SQUARES, STEPS, VALUES, WEIGHT

# All chosen. The usual variance is that of the noise, plus that within a typical starting region.
SIGNIFICANT = 45  # an error, in usual variances
LARGE = 7  # an error, in variances of the whole scene
ALWAYS_LARGE = 16_000  # the same, in usual variances
LEAST_STEP = 0.15  # d², in usual variances. Merging sorts noise into halves that differ by less
PLAIN = 1.7  # d², in the usual variance plus the larger of the two regions'
USUAL_SLOPE = 2.2  # up to this multiple of a typical region's, a slope is noise or texture
LEAST_ROUGH = 0.05  # the share of rough pixels in even the faintest noise
FARTHEST = 900  # variances of noise; no region counts for more in the scene's variance
HEIGHT_PER_LOG = 0.6  # so that coarse asks for 13 times the evidence of medium


class Model(NamedTuple):
    large_error: float
    significant_error: float
    usual_variance: float
    least_step: float
    usual_slope: float
    reach: float  # a slope explains the change over this many pixels
    channels: int


class Texture(NamedTuple):
    """What varies in a scene beyond its noise."""

    within: float = 0.0  # the variance within a typical starting region
    between: float = 0.0  # and that of their means
    slope: float = 0.0  # a typical region's


def texture_of(evidence: Evidence, noise: float) -> Texture:
    """Fill values and saturation, which have no rough pixels, do not count."""
    regions = evidence.regions[evidence.regions[:, ROUGH] > 0]
    if not len(regions):
        return Texture()
    counts = np.minimum(regions[:, SIZE], regions[:, ROUGH] / LEAST_ROUGH)
    means = regions[:, VALUES:] / (regions[:, WEIGHT, None] * STEPS)
    variances = regions[:, SQUARES] / (regions[:, WEIGHT] * STEPS**2) - np.square(means).sum(axis=1)
    centre = [_median(channel, counts) for channel in means.T]
    distances = np.square(means - centre).sum(axis=1).clip(max=FARTHEST * noise)
    slope = _median(regions[:, SLOPE] / regions[:, SIZE], counts)
    return Texture(_median(variances, counts), float(np.average(distances, weights=counts)), slope)


def model_of(noise: float, texture: Texture, channels: int, reach: float, scale: float) -> Model:
    """`noise` is a variance over all channels. Errors are `scale` times the usual ones."""
    usual = noise + texture.within
    large = min(max(LARGE * (usual + texture.between), SIGNIFICANT * usual), ALWAYS_LARGE * usual)
    return Model(
        large_error=large * scale,
        significant_error=SIGNIFICANT * usual * scale,
        usual_variance=usual,
        least_step=LEAST_STEP * usual / math.sqrt(channels),
        usual_slope=USUAL_SLOPE * texture.slope,
        reach=reach,
        channels=unrolled(channels),
    )


def _median(values: Array, weights: Array) -> float:
    order = np.argsort(values, kind="stable")
    totals = weights[order].cumsum()
    return float(values[order[np.searchsorted(totals, totals[-1] / 2)]])


@inlined
def merge_cost(regions: Array, a: int, b: int, border: Array, model: Model) -> float:
    first, second = regions[a], regions[b]
    per_first, per_second = 1 / (first[WEIGHT] * STEPS), 1 / (second[WEIGHT] * STEPS)
    first_variance = first[SQUARES] * per_first / STEPS
    second_variance = second[SQUARES] * per_second / STEPS
    step = 0.0
    for c in range(model.channels):
        p, q = first[VALUES + c] * per_first, second[VALUES + c] * per_second
        step += (p - q) * (p - q)
        first_variance -= p * p
        second_variance -= q * q
    error = step * first[SIZE] * second[SIZE] / (first[SIZE] + second[SIZE])

    slope = max(first[SLOPE] / first[SIZE], second[SLOPE] / second[SIZE])
    explained = model.reach * max(slope - model.usual_slope, 0.0)
    unexplained = max(math.sqrt(step) - explained, 0.0) ** 2
    variance = model.usual_variance + max(first_variance, second_variance)
    # Each test passes above 1.
    share = error / model.large_error
    as_error = min(share, unexplained / model.least_step)
    as_step = min(error / model.significant_error, unexplained / (PLAIN * variance))
    strength = max(as_error, as_step)
    if strength <= 1:
        strength = share / (1 + share) + 1e-30  # in Ward's order
    return MEDIUM + HEIGHT_PER_LOG * math.log(strength)
