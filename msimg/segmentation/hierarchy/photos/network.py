"""The fitted log odds that people would keep two regions apart: one hidden layer over the terms."""

import functools
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....runtime.arrays import Array
from ....runtime.jit import inlined, lanes
from ....runtime.jit.lanes import f32
from .terms import FLOORS, FRAME_TERMS, Terms

WEIGHTS = Path(__file__).with_name("weights.json")  # written by tests/training/fit_weights.py
TERM_COUNT = len(FLOORS)
INPUTS = -(-TERM_COUNT // lanes.MOST_LANES) * lanes.MOST_LANES  # whole vectors
UNITS = 64  # rectified


class Network(NamedTuple):
    floors: Array  # (input,)
    hidden: Array  # (term, unit)
    biases: Array  # (unit,)
    output: Array  # (unit,)
    constant: float


def as_network(fitted: dict[str, Any], framed: bool) -> Network:
    """Unless the image is `framed`, the terms of place count as at their means."""
    rows = [fitted["terms"][name] for name in Terms._fields]
    hidden = np.array([row["weights"] for row in rows])
    if not framed:
        hidden[np.isin(Terms._fields, FRAME_TERMS)] = 0
    biases = fitted["biases"] - np.array([row["mean"] for row in rows]) @ hidden
    floors = np.pad(FLOORS, (0, INPUTS - TERM_COUNT), constant_values=1)
    arrays = (np.array(array, np.float32) for array in (floors, hidden, biases, fitted["output"]))
    return Network._make([*arrays, float(fitted["constant"])])


@functools.cache
def fitted_network(framed: bool) -> Network:
    return as_network(json.loads(WEIGHTS.read_bytes()), framed)


@inlined
def fill_inputs(terms: Terms, floors: Array, inputs: Array) -> None:
    for term in range(TERM_COUNT):
        inputs[term] = terms[term]
    for at in range(0, INPUTS, lanes.width()):
        lanes.store(inputs, at, lanes.log(lanes.load(inputs, at) + lanes.load(floors, at)))


@inlined
def log_odds(network: Network, inputs: Array) -> float:
    total, width = lanes.splat(0), lanes.width()
    for at in range(0, UNITS, 4 * width):  # four sums, so that their latencies overlap
        a, b = lanes.load(network.biases, at), lanes.load(network.biases, at + width)
        c = lanes.load(network.biases, at + 2 * width)
        d = lanes.load(network.biases, at + 3 * width)
        for term in range(TERM_COUNT):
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
