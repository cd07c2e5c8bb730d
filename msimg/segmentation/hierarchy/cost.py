"""The cost of merging two regions: a weighted sum of logarithms, fitted as the log odds that
people would keep them apart."""

import math
from typing import NamedTuple

from ...runtime.arrays import Array
from ...runtime.jit import compiled, inlined, lanes
from ...runtime.jit.lanes import f32, unsigned
from .sums import (
    BINS,
    CHROMA_ENERGY,
    CHROMA_SQUARES,
    ENERGY,
    FRAME,
    LENGTH,
    LIGHT_SQUARES,
    NORMAL,
    PERIMETER,
    PLACE,
    SIZE,
    TURN,
    VALUES,
    Evidence,
)

TERMS = (
    "sharp gradient", "fine gradient", "middle gradient", "middle chroma gradient",
    "wide chroma gradient", "gradient against surroundings", "texture gradient", "shade gradient",
    "rarity of the pair", "size", "border share of smaller", "border share of larger",
    "elongation", "straightness", "histograms", "chroma histograms", "lightness step",
    "chroma step", "lower spread", "higher spread", "chroma spread", "direction step",
    "energy step", "lower energy", "higher energy", "lower chroma energy", "lower chroma",
    "lower frame share", "higher frame share", "distance from centre", "noise", "constant",
)  # fmt: skip
TERM_COUNT = len(TERMS)  # a whole number of vectors
FLOORS = 0.5, 0.4, 0.4, 0.5, 0.5, 0.3, 0.5, 0.1, 0.3  # below which a border's cues are as nothing

# Where people's labels are too sparse to fit, rules bound the cost. The coarse level is at 0.
STANDING_OUT = 0.25  # for a small object on a calm ground, or a step between two flat areas
MARK = -0.9  # for a small mark such as an eye, which is kept at the medium level
SLIVER = -5.0  # for the blur along an edge, which goes early to the side that it resembles


class Model(NamedTuple):
    weights: Array
    scale: float  # pixels for each pixel of a photo of the standard size
    cue_scale: float  # the same for the cells of the cues
    noise: float  # in lightness
    chroma_noise: float
    lightness_channels: int
    volume: int
    framed: int  # whether it is a photo, whose subject tends to be central and whole


@inlined
def _histogram_distance(regions: Array, a: int, b: int, column: int) -> float:
    """Chi-squared, from 0 to 1."""
    sums, row = lanes.splat(0), regions.shape[1]
    for at in range(column, column + BINS, lanes.width()):
        p = lanes.load(regions, a * row + at) * (f32(1) / regions[a, SIZE])
        q = lanes.load(regions, b * row + at) * (f32(1) / regions[b, SIZE])
        sums = sums + (p - q) * (p - q) / (p + q + f32(1e-9))
    return lanes.total(sums) * f32(0.5)


@inlined
def _length(a: float, b: float) -> float:
    return math.sqrt(a * a + b * b)


@inlined
def fill_terms(
    regions: Array, a: int, b: int, border: Array, model: Model, terms: Array, channels: int
) -> tuple[float, float]:
    """Write the numbers whose logarithms are weighted, and return the cost's bounds."""
    if regions[a, SIZE] > regions[b, SIZE]:
        a, b = b, a
    small, large = regions[a], regions[b]
    per_small, per_large = f32(1) / small[SIZE], f32(1) / large[SIZE]
    # Each term's number is its place in TERMS.
    for cue in range(len(FLOORS)):
        terms[cue] = border[1 + cue] * (f32(1) / border[LENGTH]) + f32(FLOORS[cue])

    size = small[SIZE] * large[SIZE] / (small[SIZE] + large[SIZE])
    round_perimeter = math.sqrt(small[SIZE])
    if model.volume:  # as for a disc, a quarter of a ball's faces
        round_perimeter = f32(1.6) * small[SIZE] ** f32(2 / 3)
    enclosure = border[LENGTH] / max(small[PERIMETER], border[LENGTH])
    terms[9] = min(size / (model.scale * model.scale * f32(1e4)), f32(8))
    terms[10] = enclosure + f32(0.1)
    terms[11] = border[LENGTH] / max(large[PERIMETER], border[LENGTH]) + f32(0.05)
    terms[12] = (small[PERIMETER] + small[FRAME]) / round_perimeter + f32(2)
    normal = _length(_length(border[NORMAL], border[NORMAL + 1]), border[NORMAL + 2])
    terms[13] = normal / border[LENGTH] + f32(0.5)

    lightness = chroma = light_step = chroma_step = f32(0)
    small_light = large_light = small_chroma = large_chroma = f32(0)
    for c in range(channels):
        distance = _histogram_distance(regions, a, b, VALUES + channels + (1 + c) * BINS)
        p, q = small[VALUES + c] * per_small, large[VALUES + c] * per_large
        if c < model.lightness_channels:
            lightness, light_step = (
                max(lightness, distance),
                light_step + (p - q) * (p - q),
            )
            small_light, large_light = small_light + p * p, large_light + q * q
        else:
            chroma, chroma_step = chroma + distance, chroma_step + (p - q) * (p - q)
            small_chroma, large_chroma = small_chroma + p * p, large_chroma + q * q
    texture = _histogram_distance(regions, a, b, VALUES + channels)
    terms[14], terms[15] = (
        lightness * f32(0.5) + chroma + texture + f32(0.06),
        chroma + f32(0.04),
    )
    terms[16], terms[17] = math.sqrt(light_step) + f32(3), math.sqrt(chroma_step) + f32(3)
    p = max(small[LIGHT_SQUARES] * per_small - small_light, f32(0)) + f32(4)
    q = max(large[LIGHT_SQUARES] * per_large - large_light, f32(0)) + f32(4)
    terms[18], terms[19], large_spread = min(p, q), max(p, q), q
    squares = small[CHROMA_SQUARES] * per_small + large[CHROMA_SQUARES] * per_large
    terms[20] = max(squares - small_chroma - large_chroma, f32(0)) + f32(10)

    across = small[TURN] * per_small - large[TURN] * per_large
    terms[21] = _length(across, small[TURN + 1] * per_small - large[TURN + 1] * per_large) + f32(
        0.05
    )
    p, large_energy = small[ENERGY] * per_small, large[ENERGY] * per_large  # logarithms, from -1.2
    terms[22] = abs(p - large_energy) + f32(0.2)
    terms[23], terms[24] = min(p, large_energy) + f32(4), max(p, large_energy) + f32(4)
    terms[25] = min(small[CHROMA_ENERGY] * per_small, large[CHROMA_ENERGY] * per_large) + f32(0.2)
    terms[26] = math.sqrt(min(small_chroma, large_chroma)) + f32(8)

    terms[27], terms[28], terms[29] = 0.06, 0.1, 0.8  # typical values
    if model.framed:
        p = small[FRAME] / (small[FRAME] + small[PERIMETER]) + f32(0.05)
        q = large[FRAME] / (large[FRAME] + large[PERIMETER]) + f32(0.05)
        terms[27], terms[28] = min(p, q), max(p, q)
        terms[29] = _length(small[PLACE], small[PLACE + 1]) * per_small + f32(0.5)
    terms[30], terms[31] = model.noise + f32(2), f32(math.e)

    spread = terms[18] + terms[19] + terms[20] - f32(18)
    return _bounds(
        small, large, model, terms[9], enclosure, terms[12], light_step, chroma_step,
        spread, large_spread,
    )  # fmt: skip


@inlined
def _bounds(
    small: Array,
    large: Array,
    model: Model,
    size: float,
    enclosure: float,
    elongation: float,
    light_step: float,
    chroma_step: float,
    spread: float,
    large_spread: float,
) -> tuple[float, float]:
    """The least and the most that a merge may cost. Steps and spreads are squared."""
    step = light_step + chroma_step
    thickness = f32(2) * small[SIZE] / small[PERIMETER] * model.cue_scale / model.scale
    # A sliver between two others. In a volume, any small blob would measure as thin.
    if thickness < 1.8 and 0.3 < enclosure < 0.7 and not model.volume:
        bound = SLIVER + 0.3 * math.log(step + 1) + (2.5 if light_step > 900 else 0.0)  # a line
        return bound, bound
    if enclosure > 0.85 and step > 200 and size < 0.15 and elongation < 9:  # a small object
        # What the larger one's gradients hold beyond noise is texture, which explains small spots.
        energy, grain = math.exp(large[ENERGY] / large[SIZE]), large[CHROMA_ENERGY] / large[SIZE]
        texture = max(energy / model.cue_scale - 0.9 * model.noise, 0.3)
        chroma_texture = max(grain / model.cue_scale - 0.8 * model.chroma_noise, 0.5)
        if math.sqrt(light_step) > 10 * texture + 2 * model.noise:
            return STANDING_OUT, math.inf
        if math.sqrt(chroma_step) > 12 * chroma_texture + 2 * model.chroma_noise:
            return STANDING_OUT, math.inf
    noise = model.noise * model.noise + model.chroma_noise * model.chroma_noise
    if size > 0.02 and step > 20 * max(spread - 3 * noise, 0.0) + 2 * noise + 25:  # two flat areas
        return STANDING_OUT, math.inf
    if size < 0.05 and large[SIZE] > 3 * small[SIZE] and step > 4 * large_spread + 200:
        return MARK, math.inf
    return -math.inf, math.inf


@inlined
def merge_cost(
    regions: Array, a: int, b: int, border: Array, model: Model, terms: Array, channels: int
) -> float:
    least, most = fill_terms(regions, unsigned(a), unsigned(b), border, model, terms, channels)
    sums = lanes.splat(0)
    for at in range(0, TERM_COUNT, lanes.width()):
        sums = lanes.fma(lanes.log(lanes.load(terms, at)), lanes.load(model.weights, at), sums)
    odds = lanes.total(sums)
    order = odds * f32(0.01)  # those at a bound keep their order
    return min(max(odds, f32(least) + order), f32(most) + order)


@compiled
def list_terms(
    regions: Array, pairs: Array, borders: Array, model: Model, terms: Array, channels: int
) -> None:
    """The terms of every border, for fitting the weights."""
    for i in range(len(pairs)):
        fill_terms(regions, pairs[i, 0], pairs[i, 1], borders[i], model, terms[i], channels)


@compiled
def list_costs(evidence: Evidence, model: Model, terms: Array, costs: Array, channels: int) -> None:
    regions, pairs, borders = evidence
    for i in range(len(pairs)):
        costs[i] = merge_cost(regions, pairs[i, 0], pairs[i, 1], borders[i], model, terms, channels)
