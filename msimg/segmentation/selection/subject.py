"""The object in the middle of a box or a picture, which differs from what surrounds it."""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Array
from ...runtime.disjoint_sets import components
from .walk import CERTAIN, Network, chances

# All chosen on the training photos.
APART, BACKDROP_POWER = 3000, 4  # the tie of the whole area to the object, in finding a backdrop
PULL = 1500  # the tie of the middle to the object
COLOUR_PULL = 3000  # that of the middle's area to the object or the ground, by whose colours it has
COLOUR_CELL = 8  # the side of a bin of colours
SHARE = 0.55  # of the best chances, from which a region is chosen
BEST_POWER = 4  # the best are a mean that is weighted by this power of them
SMALLEST_PART, SMALLEST_HOLE = 0.25, 0.005  # of the largest part


class Regions(NamedTuple):
    areas: Array  # shares of the image
    colours: Array


def prominence(network: Network, regions: Regions, to_ground: Array) -> Array:
    """Near 0 for a backdrop, which fills the middle too, but whose walks soon reach the frame."""
    return np.asarray(chances(network, APART * regions.areas, to_ground) ** BACKDROP_POWER)


def subject(
    network: Network, regions: Regions, middle: Array, to_object: Array, to_ground: Array
) -> Array:
    """Which regions belong to it. `middle` is each one's area, weighted by how central it is."""
    areas, colours = regions
    hinted, total = np.maximum(to_object, to_ground) >= CERTAIN, max(middle.sum(), 1e-9)
    to_object = to_object + PULL * middle / total

    def likeliest(to_object: Array, to_ground: Array) -> Array:
        odds = chances(network, to_object, to_ground)
        best = np.average(odds, weights=middle * odds**BEST_POWER + 1e-300)
        return np.asarray(odds > SHARE * best)

    # A first guess says which colours are the object's.
    chosen, ties = likeliest(to_object, to_ground), COLOUR_PULL * areas / total
    bins = np.unique(np.round(colours[:, :3] / COLOUR_CELL), axis=0, return_inverse=True)[1].ravel()
    shares = (np.bincount(bins, areas * chosen) / np.bincount(bins, areas))[bins]
    chosen = likeliest(to_object + ties * shares, to_ground + ties * (1 - shares))

    # Colours leave specks outside the object, and holes in it.
    parts = np.empty(len(areas), np.int32)
    components(network.pairs[np.equal(*chosen[network.pairs.T])], parts)
    sizes, hints = (np.bincount(parts, weights)[parts] for weights in (areas, hinted))
    largest = np.max(sizes * chosen)
    small = sizes < largest * np.where(chosen, SMALLEST_PART, SMALLEST_HOLE)
    return np.asarray(chosen ^ (small & (hints == 0)))
