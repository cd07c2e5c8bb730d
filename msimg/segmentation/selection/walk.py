"""A random walk over a graph of regions (Grady, 2006)."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ...runtime.arrays import Array

CERTAIN = 1e9  # a tie that nothing outweighs


class Network(NamedTuple):
    pairs: Array
    conductances: Array


def chances(network: Network, to_object: Array, to_ground: Array) -> Array:
    """That a walk from each region ends in the object, given each one's ties to the two ends."""
    (a, b), conductances, count = network.pairs.T, network.conductances, len(to_object)
    totals = np.bincount(np.r_[a, b], np.tile(conductances, 2), count) + to_object + to_ground
    own = np.arange(count)
    entries = np.r_[-conductances, -conductances, totals], (np.r_[a, b, own], np.r_[b, a, own])
    symmetric = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    factors = splu(sparse.csc_array(entries), "MMD_AT_PLUS_A", **symmetric)
    return np.asarray(factors.solve(to_object))
