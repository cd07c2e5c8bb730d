"""The cost of merging two regions of a photo.

The network's odds say where people would outline an object, and decide the coarse level. Letters
and mouths are no objects, so a floor under the odds keeps what a picture needs until the medium
level, and lets it go before the coarse one. With n = n_a n_b / (n_a + n_b) and d the distance
between the two means, the floor rises with n^(3/4) d²: the squared error that the merge adds, but
leaning towards small, strong marks. Only a plain step, which dwarfs all that varies on either side,
may outlast the coarse level that way.
"""

import math
from typing import NamedTuple

import numpy as np

from ....runtime.arrays import Array
from ....runtime.jit import compiled, inlined
from ....runtime.jit.lanes import f32, unsigned
from ..evidence import SIZE, Evidence
from ..levels import COARSE, MEDIUM
from .learned import DISTANCES, PER_LAYER, layer_terms
from .network import TERM_COUNT, Network, fitted_network, log_odds, take_logarithms
from .sums import CHROMA_SQUARES, LIGHTNESS_SQUARES, VALUES
from .terms import STANDARD_SIZE, Colour, colour_of, terms_of

# All chosen on the training photos.
CHROMA_WEIGHT = 0.25  # in d²; the eye needs less detail in colour than the odds do
VISIBLE_ERROR = 1150  # that the medium level keeps, for each unit of deviation within the starts
HEIGHT_PER_LOG = 0.6
# Floors stay below the odds of likely outlines. Those that reach their limit keep the odds' order.
HIGHEST_FLOOR, SHARE_OF_ODDS = MEDIUM + 0.2, 0.015
LEAST_OBJECT = 80  # pixels; the fit has hardly seen smaller ones, and may keep a sliver
PLAIN = 60  # d², in the larger variance of the two regions beyond that within the starts


class Model(NamedTuple):
    network: Network
    inputs: Array  # working space
    pixel_area: float  # in pixels of a photo of the standard size
    visible_error: float
    usual_variance: float  # within the starting regions


def model_of(evidence: Evidence, scale: float, framed: bool, noise: Array) -> Model:
    """A calm photo keeps fainter things than a busy one, in which they would not show.

    `noise` is each channel's deviation in the sums, which makes no photo busy.
    """
    regions = evidence.regions[1:, : VALUES + 3].astype(float)
    weights = np.array([1, CHROMA_WEIGHT, CHROMA_WEIGHT])
    squares = regions[:, [LIGHTNESS_SQUARES, CHROMA_SQUARES]].sum(axis=0) @ weights[:2]
    explained = (regions[:, VALUES : VALUES + 3] ** 2 @ weights / regions[:, SIZE]).sum()
    variance = max(squares - explained, 0) / max(regions[:, SIZE].sum(), 1)
    visible_error = VISIBLE_ERROR * math.sqrt(
        max(variance - noise**2 @ weights[: len(noise)], 0) + 1
    )
    network = fitted_network(framed, evidence.borders.shape[1] - DISTANCES)
    return Model(
        network, np.zeros_like(network.floors), float(scale) ** -2, visible_error, variance
    )


@inlined
def merge_cost(regions: Array, a: int, b: int, border: Array, model: Model) -> float:
    small, large = _by_size(regions, a, b)
    _fill_inputs(small, large, border, model, model.inputs)
    odds = log_odds(model.network, model.inputs)
    objects = small[SIZE] * model.pixel_area / LEAST_OBJECT
    if objects < 1:
        odds = min(odds, COARSE + HEIGHT_PER_LOG * math.log(objects) + SHARE_OF_ODDS * odds)

    first, second = colour_of(small), colour_of(large)
    chroma_step = (first.u - second.u) ** 2 + (first.v - second.v) ** 2
    step = (first.lightness - second.lightness) ** 2 + f32(CHROMA_WEIGHT) * chroma_step
    size = small[SIZE] * large[SIZE] / (small[SIZE] + large[SIZE]) * model.pixel_area
    error = math.sqrt(size * math.sqrt(size)) * step
    floor = MEDIUM + HEIGHT_PER_LOG * math.log(error / model.visible_error + f32(1e-9))
    ceiling = HIGHEST_FLOOR + SHARE_OF_ODDS * odds
    if floor > ceiling:
        variance = max(_variance(small, first), _variance(large, second))
        texture = max(variance - model.usual_variance, f32(0)) + f32(1)
        ceiling += HEIGHT_PER_LOG * math.log(max(step / (f32(PLAIN) * texture), f32(1)))
    return max(odds, min(floor, ceiling))


@inlined
def _variance(region: Array, colour: Colour) -> float:
    chroma: float = region[CHROMA_SQUARES] / region[SIZE] - colour.u**2 - colour.v**2
    return colour.lightness_variance + f32(CHROMA_WEIGHT) * chroma


@compiled
def list_inputs(evidence: Evidence, model: Model, inputs: Array) -> None:
    """The network's inputs for every border, for fitting its weights."""
    regions, pairs, borders, _ = evidence
    for i in range(len(pairs)):
        small, large = _by_size(regions, unsigned(pairs[i, 0]), unsigned(pairs[i, 1]))
        _fill_inputs(small, large, borders[i], model, inputs[i])


@inlined
def _by_size(regions: Array, a: int, b: int) -> tuple[Array, Array]:
    if regions[a, SIZE] > regions[b, SIZE] or (regions[a, SIZE] == regions[b, SIZE] and a > b):
        a, b = b, a
    return regions[a], regions[b]


@inlined
def _fill_inputs(small: Array, large: Array, border: Array, model: Model, inputs: Array) -> None:
    terms = terms_of(small, large, border, model.pixel_area * f32(1 / STANDARD_SIZE))
    for term in range(TERM_COUNT):
        inputs[term] = terms[term]
    for layer in range(model.network.layers):
        learned = layer_terms(small, large, border, layer, model.network.layers)
        for term in range(PER_LAYER):
            inputs[TERM_COUNT + layer * PER_LAYER + term] = learned[term]
    take_logarithms(model.network, inputs)
