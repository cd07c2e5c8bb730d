"""The fitted log odds that people would keep two regions apart: one hidden layer over the terms."""

import functools
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....runtime.arrays import Array
from ....runtime.jit import Fixed, inlined, lanes
from ....runtime.jit.lanes import f32
from .learned import LAYER_FLOORS, PER_LAYER
from .terms import FLOORS, FRAME_TERMS

TERM_COUNT = len(FLOORS)
UNITS = 64  # rectified


class Network(NamedTuple):
    floors: Array  # (input,), in whole vectors
    hidden: Array  # (term, unit)
    biases: Array  # (unit,)
    output: Array  # (unit,)
    constant: float
    layers: int  # of learned features


def weights_file(layers: int) -> Path:
    """With so many layers of learned features. tests/training/fit_weights.py writes both."""
    return Path(__file__).with_name("weights_dinov2.json" if layers else "weights.json")


def floors_of(layers: int) -> dict[str, float]:
    """By the terms' names, in the order of the inputs."""
    learned = LAYER_FLOORS._asdict().items()
    more = {f"{name}_{layer}": floor for layer in range(layers) for name, floor in learned}
    return FLOORS._asdict() | more


def as_network(fitted: dict[str, Any], framed: bool, layers: int = 0) -> Network:
    """Unless the image is `framed`, the terms of place count as at their means."""
    names, floors = zip(*floors_of(layers).items())
    rows = [fitted["terms"][name] for name in names]
    hidden = np.array([row["weights"] for row in rows])
    if not framed:
        hidden[np.isin(names, FRAME_TERMS)] = 0
    biases = fitted["biases"] - np.array([row["mean"] for row in rows]) @ hidden
    padded = np.pad(floors, (0, -len(floors) % lanes.MOST_LANES), constant_values=1)
    arrays = (np.array(array, np.float32) for array in (padded, hidden, biases, fitted["output"]))
    return Network._make([*arrays, float(fitted["constant"]), Fixed(layers)])


@functools.cache
def fitted_network(framed: bool, layers: int = 0) -> Network:
    return as_network(json.loads(weights_file(layers).read_bytes()), framed, layers)


@inlined
def take_logarithms(network: Network, inputs: Array) -> None:
    for at in range(0, TERM_COUNT + PER_LAYER * network.layers, lanes.width()):
        lanes.store(inputs, at, lanes.log(lanes.load(inputs, at) + lanes.load(network.floors, at)))


@inlined
def log_odds(network: Network, inputs: Array) -> float:
    total, width = lanes.splat(0), lanes.width()
    for at in range(0, UNITS, 4 * width):  # four sums, so that their latencies overlap
        a, b = lanes.load(network.biases, at), lanes.load(network.biases, at + width)
        c = lanes.load(network.biases, at + 2 * width)
        d = lanes.load(network.biases, at + 3 * width)
        for term in range(TERM_COUNT + PER_LAYER * network.layers):
            value, row = lanes.splat(inputs[term]), term * UNITS + at
            a = lanes.fma(lanes.load(network.hidden, row), value, a)
            b = lanes.fma(lanes.load(network.hidden, row + width), value, b)
            c = lanes.fma(lanes.load(network.hidden, row + 2 * width), value, c)
            d = lanes.fma(lanes.load(network.hidden, row + 3 * width), value, d)
        for i, units in enumerate((a, b, c, d)):
            total = lanes.fma(
                lanes.most(units, f32(0)), lanes.load(network.output, at + i * width), total
            )
    return lanes.total(total) + network.constant
