"""The cost of merging two regions of a measurement or a drawing.

With n = n_a n_b / (n_a + n_b) and d the distance between their means, a merge adds n d² to the
squared error (Ward's criterion), and regions merge in that order. A border outlasts the medium
level if that error is large for the scene, or if it is a plain step: significant, and well above
what varies on either side. In both cases, the part of d that a region's own slope explains does
not count, so the blurred rim of an object joins a side.

Under uneven light, means mislead, and the rise across the border itself corrects them. A faint
border that hardly rises is only a contour of the light. One that rises plainly is an edge, even if
the means are equal.
"""

import math
from typing import NamedTuple

import numpy as np

from ....image.spaces import unrolled
from ....runtime.arrays import Array
from ....runtime.jit import inlined
from ..border_sums import LENGTH
from ..evidence import SIZE, Evidence
from ..levels import MEDIUM
from .sums import RISE, ROUGH, SLOPE, SQUARES, STEPS, VALUES, WEIGHT

# All chosen. The usual variance is that of the noise, plus that within a typical starting region.
SIGNIFICANT = 45  # an error, in usual variances
LARGE = 7  # an error, in variances of the whole scene
ALWAYS_LARGE = 16_000  # the same, in usual variances
LEAST_STEP = 0.15  # d², in usual variances. Merging sorts noise into halves that differ by less
PLAIN = 1.7  # d², in the usual variance plus the larger of the two regions'
USUAL_SLOPE = 2.2  # up to this multiple of a typical region's, a slope is noise or texture
LEAST_ROUGH = 0.05  # the share of rough pixels in even the faintest noise
FARTHEST = 900  # variances of noise; no region counts for more in the scene's variance
HEIGHT_PER_LOG = 0.507  # so that coarse asks for 13 times the evidence of medium
CONTOUR_SHARE, CONTOUR_RISE = 0.2, 3  # a contour's rise² is under these: in d², in usual variances
CONTOUR_STEP = 0.1  # and its d² under this, in variances of the scene, since tissues may blend too
PLAIN_RISE, SIGNIFICANT_RISE = 6, 8  # rise², in usual variances; its error, in significant ones


class Model(NamedTuple):
    large_error: float
    significant_error: float
    usual_variance: float
    least_step: float
    contour_step: float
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
        contour_step=CONTOUR_STEP * texture.between,
        usual_slope=USUAL_SLOPE * texture.slope,
        reach=reach,
        channels=unrolled(channels),
    )


def _median(values: Array, weights: Array) -> float:
    order = np.argsort(values, kind="stable")
    totals = weights[order].cumsum()
    return float(values[order[np.searchsorted(totals, totals[-1] / 2)]])


class _Pair(NamedTuple):
    """Two regions and their border. All but the sizes are squares, summed over the channels."""

    size: float  # n
    length: float
    step: float  # d²
    rise: float
    variance: float  # the larger of the two


@inlined
def merge_cost(regions: Array, a: int, b: int, border: Array, model: Model) -> float:
    first, second = regions[a], regions[b]
    pair = _pair(first, second, border, model.channels)
    slope = max(first[SLOPE] / first[SIZE], second[SLOPE] / second[SIZE])
    explained = model.reach * max(slope - model.usual_slope, 0.0)
    # Each test passes above 1.
    strength = _rise_strength(pair, explained, model)
    if pair.step >= model.contour_step or not _is_contour(pair, model.usual_variance):
        strength = max(strength, _step_strength(pair, explained, model))
    if strength <= 1:
        share = pair.size * pair.step / model.large_error
        strength = share / (1 + share) + 1e-30  # in Ward's order
    return MEDIUM + HEIGHT_PER_LOG * math.log(strength)


@inlined
def _pair(first: Array, second: Array, border: Array, channels: int) -> _Pair:
    per_first, per_second = 1 / (first[WEIGHT] * STEPS), 1 / (second[WEIGHT] * STEPS)
    first_variance = first[SQUARES] * per_first / STEPS
    second_variance = second[SQUARES] * per_second / STEPS
    step = rise = 0.0
    for c in range(channels):
        p, q = first[VALUES + c] * per_first, second[VALUES + c] * per_second
        step += (p - q) * (p - q)
        rise += (border[RISE + c] / border[LENGTH]) ** 2
        first_variance -= p * p
        second_variance -= q * q
    size = first[SIZE] * second[SIZE] / (first[SIZE] + second[SIZE])
    return _Pair(size, border[LENGTH], step, rise, max(first_variance, second_variance))


@inlined
def _step_strength(pair: _Pair, explained: float, model: Model) -> float:
    error, unexplained = pair.size * pair.step, max(math.sqrt(pair.step) - explained, 0.0) ** 2
    as_error = min(error / model.large_error, unexplained / model.least_step)
    plain = PLAIN * (model.usual_variance + pair.variance)
    return max(as_error, min(error / model.significant_error, unexplained / plain))


@inlined
def _rise_strength(pair: _Pair, explained: float, model: Model) -> float:
    """It counts only as far as a side is uneven, since the rise may look beyond a thin region."""
    unexplained = max(math.sqrt(pair.rise) - explained, 0.0) ** 2
    rise = min(unexplained, pair.variance - model.usual_variance)
    significance = pair.size * rise / (SIGNIFICANT_RISE * model.significant_error)
    return min(rise / (PLAIN_RISE * model.usual_variance), significance)


@inlined
def _is_contour(pair: _Pair, usual_variance: float) -> bool:
    standard_error = math.sqrt(2 * usual_variance / pair.length)
    most = (math.sqrt(pair.rise) + 2 * standard_error) ** 2
    return most < min(CONTOUR_SHARE * pair.step, CONTOUR_RISE * usual_variance)
