"""Maps of the evidence for boundaries: gradients, texture, and how unusual a pair of colours is.

The first channel is lightness, from 0 to 100. Any others are chroma.
"""

import math
from typing import NamedTuple

import numpy as np

from ....image.masked import MaskedImage
from ....image.sampling import spread
from ....image.spaces import RangeSpace
from ....runtime import threads
from ....runtime.arrays import Array, Box
from . import stencils
from .cooccurrence import Cooccurrence
from .padded_block import FINE, MIDDLE, WIDE, PaddedBlock
from .sums import PLACES, PLANE_COUNT, Along, Inside

BLOCK, BLOCK_WIDTH = 80_000, 256  # pixels; a few planes of one fit the processor's cache
LEAST_ENERGY = 0.3  # a gradient that is as nothing
BINS_PER_ENERGY = 3.6
SHADES = np.arange(6, dtype=np.float32)[:, None]  # lightness in steps of 20
SAMPLE_BLOCKS = 8  # from which co-occurrences are counted
COLOUR_LEVELS, GREY_LEVELS, COLOUR_REACH = (12, 5, 5), (20,), 3
TEXTURE_LEVELS, GREY_TEXTURE_LEVELS, TEXTURE_REACH = (5, 5, 3, 4), (10, 8), 5.5


class _Blurs(NamedTuple):
    """The planes of a block that its looks are made of."""

    padded: PaddedBlock
    fine: Array
    middle: Array
    sharp_gradient: Array
    busyness: Array  # the logarithm of the mean gradient nearby, on about the scale of lightness

    @property
    def colour(self) -> list[Array]:
        return list(self.fine)

    @property
    def texture(self) -> list[Array]:
        return [self.middle[0], self.busyness, *self.middle[1:]]


def _energy(padded: PaddedBlock, gradient: Array, deviation: float) -> Array:
    energy = np.empty_like(gradient)
    stencils.logarithm(padded.blur(gradient[None], deviation)[0], LEAST_ENERGY, energy)
    return energy


class Cues:
    def __init__(self, image: MaskedImage, space: RangeSpace, scale: float, ahead: bool) -> None:
        """`scale` is how many pixels stand for one of a photo of the standard size.

        With `ahead`, the whole image's planes are made now.
        """
        self.image, self.space, self.scale = image, space, scale
        boxes = Box.of(image.shape).blocks(BLOCK, width=BLOCK_WIDTH)
        chosen = spread(np.arange(len(boxes)), SAMPLE_BLOCKS).tolist()
        blurs = threads.each(self._blurs, [boxes[i] for i in chosen])
        blocks, grey = [b.padded for b in blurs], image.bands == 1
        self.colours = Cooccurrence(
            blocks, [b.colour for b in blurs], GREY_LEVELS if grey else COLOUR_LEVELS, COLOUR_REACH
        )
        self.textures = Cooccurrence(
            blocks,
            [b.texture for b in blurs],
            GREY_TEXTURE_LEVELS if grey else TEXTURE_LEVELS,
            TEXTURE_REACH,
        )
        self.places = self.textures.places(PLACES)
        known = {b.padded.block: b for b in blurs}
        self.whole = self._make(Box.of(image.shape), known) if ahead else None

    def planes(self, box: Box) -> Array:
        """(cue, y, x), in the order that `sums.py` lists."""
        if self.whole is None:
            return self._make(box, {})[:, 0]
        return np.ascontiguousarray(self.whole[:, *box.slices][:, 0])

    def _make(self, box: Box, known: dict[Box, _Blurs]) -> Array:
        result = np.empty((PLANE_COUNT, *box.shape), np.float32)

        def fill(block: Box) -> None:
            blurs = known.pop(block, None) or self._blurs(block)
            for index, plane in enumerate(self._maps(blurs)):
                result[index][block.within(box)] = blurs.padded.crop(plane)

        threads.each(fill, box.blocks(BLOCK, width=BLOCK_WIDTH))
        return result

    def _blurs(self, block: Box) -> _Blurs:
        padded = PaddedBlock(self.image, self.space, self.scale, block)
        fine, middle = padded.blur(padded.values, FINE), padded.blur(padded.values, MIDDLE)
        # Unblurred differences would see the edge of the mask, so fill it in from nearby.
        sharp = padded.gradient(np.where(padded.present, padded.values[:1], fine[:1]), 1)
        return _Blurs(padded, fine, middle, sharp, 20 * _energy(padded, sharp, MIDDLE))

    def _maps(self, blurs: _Blurs) -> list[Array]:
        padded, fine, middle, sharp, _ = blurs
        edges, chroma_edges = padded.gradient(fine[:1], 1), padded.gradient(fine[1:], 1)
        steps = padded.gradient(middle[:1], MIDDLE)
        chroma_steps = padded.gradient(middle[1:], MIDDLE)
        energy = _energy(padded, sharp, FINE)

        texture, (upright, slanted) = np.split(padded.texture(fine, middle), [-2])
        shades = np.maximum(1 - np.abs(fine[0] / 20 - SHADES), 0)
        both = np.sqrt(edges * edges + chroma_edges * chroma_edges)
        both_steps = np.sqrt(steps * steps + chroma_steps * chroma_steps)
        surroundings = np.abs(padded.blur(both[None], WIDE)[0]) + 0.5
        colours = self.colours.looks(padded, blurs.colour)
        textures = self.textures.looks(padded, blurs.texture)
        shade_roots = np.sqrt(np.abs(padded.blur(shades, WIDE)) + 0.02)

        along = {
            Along.SHARP_GRADIENT: sharp,
            Along.MIDDLE_GRADIENT: steps,
            Along.MIDDLE_CHROMA_GRADIENT: chroma_steps,
            Along.GRADIENT_AGAINST_SURROUNDINGS: np.minimum(both_steps / surroundings, 2),
            Along.TEXTURE_GRADIENT: padded.gradient(padded.blur(texture, WIDE), WIDE) * 10,
            Along.SHADE_GRADIENT: padded.gradient(shade_roots, WIDE) * 3,
            Along.COLOUR_RARITY: self.colours.pair_rarity(padded, colours),
            Along.TEXTURE_RARITY: self.textures.pair_rarity(padded, textures),
            Along.WEAKNESS: 2 / (2 + both),  # high where a stretch of the border hardly shows
        }
        inside = {
            Inside.ENERGY: energy,
            Inside.CHROMA_ENERGY: chroma_edges,
            Inside.UPRIGHT: upright,
            Inside.SLANTED: slanted,
            Inside.SPOTS: texture[-2],
            Inside.GRAIN: texture[-1],
            Inside.COMMONNESS: self.colours.commonness.take(colours),
        }
        planes = [along[cue] for cue in Along] + [inside[cue] for cue in Inside]
        return [
            *planes,
            *self.places.take(textures, axis=1),
            (energy - math.log(LEAST_ENERGY)) * BINS_PER_ENERGY,
        ]
