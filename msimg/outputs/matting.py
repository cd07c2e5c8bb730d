"""A mask's soft edge, and the object's own colours along it.

A pixel near the edge is a mix of the object's and the ground's colours nearby. Its opacity is its
place on the line between those two, as far as they differ by more than they vary.
"""

import math
from typing import NamedTuple

import numpy as np

from ..image.fields import blurred, highest
from ..image.masked import MaskedImage
from ..image.spaces import as_samples
from ..runtime import threads
from ..runtime.arrays import Array, Box
from ..segmentation.hierarchy.photos.terms import STANDARD_SIZE
from ..segmentation.selection.hints import Hints

# All chosen.
BAND = 2  # pixels of a photo of the standard size on either side of the edge, that may be mixed
BLOCK = 200  # pixels
MARGIN = 4  # bands around a block, as far as its blurs reach
IMPURE = 0.001  # the weight of a mixed pixel in a side's colour
# Blurs of the mask, in bands. The first is the opacity where colours say nothing. The second, times
# the leeway, limits it, so that a likeness of colour counts for less far on the other side.
EDGE, SIDE, LEEWAY = 0.35, 0.8, 2.5
SNAP = 0.06  # an opacity this near to 0 or 1 is that


class Matte(NamedTuple):
    pixels: Array
    opacities: Array  # float32


def matte(image: MaskedImage, mask: Array, hints: Hints) -> Matte:
    """Of a flat image."""
    original, scale = np.asarray(image.pixels), math.sqrt(image.size / STANDARD_SIZE)
    band = max(round(BAND * math.sqrt(scale) if scale > 1 else BAND), 1)
    result = Matte(original.copy(), mask.astype(np.float32))
    known = np.ones(mask.shape, bool) if image.valid is None else np.asarray(image.valid)

    def soften(block: Box) -> None:
        near = mask[block.grown((0, band, band), mask.shape).slices]
        if near.any() and not near.all():
            around = block.grown((0, MARGIN * band, MARGIN * band), mask.shape)
            index = around.slices
            parts = _unmixed(original[index], mask[index], known[index], band)
            for whole, part in zip(result, parts):
                whole[block.slices] = part[block.within(around)]

    threads.each(soften, Box.of(mask.shape).split((1, BLOCK, BLOCK)))
    keep = tuple(hints.keep.T)
    result.pixels[keep], result.opacities[keep] = original[keep], 1
    result.opacities[tuple(hints.drop.T)] = 0
    if hints.box:
        inside = result.opacities[hints.box.slices].copy()
        result.opacities[:] = 0
        result.opacities[hints.box.slices] = inside
    if image.valid is not None:
        np.copyto(result.opacities, 0, where=~known)
    return result


def _unmixed(pixels: Array, mask: Array, known: Array, band: int) -> Matte:
    reach, ground = np.array([0, band, band]), ~mask & known
    near_both = highest(mask, reach) & highest(ground, reach)
    mixed, result = np.flatnonzero(near_both), Matte(pixels.copy(), mask.astype(np.float32))
    values = np.moveaxis(pixels, 3, 0).astype(np.float32, order="C")
    if pixels.dtype.kind == "f":
        values[~np.isfinite(values)] = 0
    unit = max(values.max(), -values.min()) or 1
    values /= unit
    planes = [*values, np.einsum("c...,c...", values, values)]
    # Where a side is too thin to have pure pixels, the mixed ones serve.
    purity = 1 - near_both * np.float32(1 - IMPURE)

    def nearby(side: Array) -> tuple[Array, Array]:
        """That side's mean and variance around each mixed pixel."""
        weights = side * purity
        total = blurred(weights, reach).take(mixed) + 1e-20
        *means, squares = (blurred(plane * weights, reach).take(mixed) / total for plane in planes)
        return np.array(means), (squares - np.square(means).sum(axis=0)).clip(0)

    (front, front_variance), (back, back_variance) = nearby(mask), nearby(ground)
    line, offset = front - back, values.reshape(len(values), -1).take(mixed, axis=1) - back
    doubt = front_variance + back_variance + 1e-6
    edge, side = (blurred(result.opacities, blur * reach).take(mixed) for blur in (EDGE, SIDE))
    opacities = ((line * offset).sum(axis=0) + doubt * edge) / ((line * line).sum(axis=0) + doubt)
    opacities = opacities.clip(1 - LEEWAY * (1 - side), LEEWAY * side)
    opacities = ((opacities - SNAP) / (1 - 2 * SNAP)).clip(0, 1)
    result.opacities.put(mixed, opacities)

    # What the mix does not explain belongs to the object as far as that covers the pixel.
    own, sheer = front + opacities * (offset - opacities * line), opacities < 1
    result.pixels.reshape(-1, len(values))[mixed[sheer]] = as_samples(
        own.T[sheer] * unit, pixels.dtype
    )
    return result
