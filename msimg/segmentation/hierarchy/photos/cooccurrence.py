"""Which looks lie a few pixels apart in an image. A look is a pixel's features, coarsely rounded.

The looks of one texture meet all the time, and those of two objects only along a line.
"""

import math
from collections.abc import Sequence

import numpy as np

from ....runtime.arrays import Array
from . import stencils
from .padded_block import PaddedBlock

# All chosen.
LEAST_SPAN = 20  # that a feature's levels cover
THINNING = 17  # every so many pixels give a feature's span
UNSEEN = 4e-7  # the probability of a pair that never occurs
SINGLE_POWER, JOINT_POWER, RAREST = 0.25, -0.3125, 5  # of pointwise mutual information
RARE = 5e-4  # the share of the pairs below which a look is placed by those that it meets
WALK = 4  # steps from look to look
SPARE_VECTORS, ROUNDS, STEPS = 5, 4, 4  # of the search for eigenvectors


class Cooccurrence:
    def __init__(
        self,
        blocks: Sequence[PaddedBlock],
        features: Sequence[Sequence[Array]],
        levels: Sequence[int],
        reach: float,
    ) -> None:
        """From a sample of blocks, each with its planes of features, which are cut into `levels`.

        Pairs lie `reach` pixels to either side of a place, in a photo of the standard size.
        """
        self.levels, self.reach = levels[: len(features[0])], reach
        self.ranges = [_centre_and_span(blocks, planes) for planes in zip(*features)]
        counts = np.zeros((1 + math.prod(self.levels),) * 2, np.int32)
        for block, planes in zip(blocks, features):
            stencils.count_pairs(self.looks(block, planes) * block.own, block.across(reach), counts)
        joint = (counts + counts.T)[1:, 1:].astype(np.float32)
        self.joint = joint / max(joint.sum(), 1) + np.float32(UNSEEN)
        single = self.joint.sum(axis=0) ** SINGLE_POWER
        self.commonness = np.pad(single, (1, 0))
        self.rarities = np.pad(
            np.minimum(single * single[:, None] * self.joint**JOINT_POWER, RAREST), (1, 0)
        )

    def looks(self, block: PaddedBlock, features: Sequence[Array]) -> Array:
        """Numbered from 1, with 0 where no pixel is present."""
        codes = np.zeros(block.length, np.float32)
        for values, (centre, span), levels in zip(features, self.ranges, self.levels):
            gain = levels / span
            stencils.append_level(values, gain, levels / 2 - centre * gain, float(levels), codes)
        looks: Array = (codes.astype(np.uint16) + 1) * block.present
        return looks

    def pair_rarity(self, block: PaddedBlock, looks: Array) -> Array:
        """Of the pairs across each pixel, the rarest beside how common its two looks are."""
        rarity = np.zeros(block.length, np.float32)
        stencils.highest_entry(looks, block.across(self.reach), self.rarities, rarity)
        return rarity

    def places(self, dimensions: int) -> Array:
        """(dimension, look): a diffusion map, in which looks that often meet lie close together."""
        shares = self.joint.sum(axis=0, dtype=float)
        common = np.flatnonzero(shares > RARE)
        roots = np.sqrt(shares[common] + RARE / 2)
        walk = self.joint[np.ix_(common, common)] / roots / roots[:, None]
        values, vectors = _leading_eigenvectors(walk, dimensions + SPARE_VECTORS)
        leading = np.s_[-2 : -2 - dimensions : -1]  # the very first is the same for all looks
        places = vectors[:, leading] / roots[:, None] * values[leading].clip(0) ** (WALK - 1)
        places = self.joint[:, common] @ places / shares[:, None]
        return np.pad(places.T, ((0, dimensions - places.shape[1]), (1, 0))).astype(np.float32)


def _leading_eigenvectors(matrix: Array, count: int) -> tuple[Array, Array]:
    """As `np.linalg.eigh` gives them, by subspace iteration.

    On the whole matrix, BLAS would wake its threads, whose spinning then halves our own speed.
    """
    vectors = np.sin(np.outer(np.arange(len(matrix)) + 1, np.arange(count) + 1.0) ** 2)  # any
    for _ in range(ROUNDS):
        for _ in range(STEPS):
            vectors = matrix @ vectors
        vectors = np.linalg.qr(vectors).Q
    values, turn = np.linalg.eigh(vectors.T @ matrix @ vectors)
    return values, vectors @ turn


def _centre_and_span(blocks: Sequence[PaddedBlock], planes: Sequence[Array]) -> tuple[float, float]:
    """Of one feature, without its outer hundredths."""
    values = np.concatenate(
        [plane[::THINNING][block.own[::THINNING]] for block, plane in zip(blocks, planes)]
    )
    ordered = np.sort(values) if len(values) else np.zeros(1)
    low, high = float(ordered[len(ordered) // 100]), float(ordered[-1 - len(ordered) // 100])
    return (low + high) / 2, max(high - low, LEAST_SPAN)
