"""The object in the middle of a box or a picture, which differs from what surrounds it."""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Array
from ...runtime.disjoint_sets import components
from .walk import Network, chances

# All chosen on the training photos.
PULL = 1000  # the tie of the middle to the object
COLOUR_PULL = 300  # that of the object's whole area to the end whose colours it has
COLOUR_CELL, ROUNDS = 8, 2
SHARE = 0.5  # of the best chances, from which a region is chosen
SMALLEST_PART = 0.1  # of the largest
SP = 0.25


class Regions(NamedTuple):
    network: Network
    areas: Array  # shares of the image
    colours: Array


def subject(regions: Regions, middle: Array, to_object: Array, to_ground: Array) -> Array:
    """Which regions belong to it. `middle` is each one's area, weighted by how central it is."""
    network, areas, colours = regions
    hinted, total = to_object > 0, middle.sum()
    to_object = to_object + PULL * middle / total * total**SP
    cells = np.unique(np.round(colours[:, :3] / COLOUR_CELL), axis=0, return_inverse=True)[
        1
    ].ravel()
    tied = np.zeros_like(areas)
    liked = tied
    for _ in range(ROUNDS + 1):
        odds = chances(network, to_object + tied * liked, to_ground + tied * (1 - liked))
        best = np.average(odds, weights=middle * odds**4 + 1e-300)
        chosen = odds > SHARE * best
        liked = (np.bincount(cells, areas * chosen) / np.bincount(cells, areas))[cells]
        tied = COLOUR_PULL * areas / total * total**SP

    parts = np.empty(len(areas), np.int32)
    components(network.pairs[chosen[network.pairs].all(axis=1)], parts)
    sizes = np.bincount(parts, areas * chosen)
    wanted = (sizes >= SMALLEST_PART * sizes.max()) | (np.bincount(parts, hinted) > 0)
    return np.asarray(chosen & wanted[parts])
