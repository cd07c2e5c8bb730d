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
BLOCK = 128  # pixels
DOUBT = 1.0  # the weight of the mask's own edge, for each unit of the colours' variance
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
            around = block.grown((0, 5 * band, 5 * band), mask.shape)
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
    values = np.nan_to_num(np.moveaxis(pixels, 3, 0).astype(np.float32), posinf=0, neginf=0)
    unit = np.abs(values).max() or 1
    values /= unit
    reach = np.array([0, band, band])
    near_object, near_ground = highest(mask, reach), highest(~mask & known, reach)
    mixed = near_object & near_ground
    front, front_variance = _nearby(values, mask, ~mixed, band)
    back, back_variance = _nearby(values, ~mask & known, ~mixed, band)

    line, offset = front - back, values - back
    doubt = DOUBT * (front_variance + back_variance) + 1e-6
    hard = blurred(mask.astype(np.float32), reach * 0.35)
    opacities = ((line * offset).sum(axis=0) + doubt * hard) / ((line * line).sum(axis=0) + doubt)
    # A likeness of colour counts for less, the further it lies on the other side.
    leeway = 2.5 * blurred(mask.astype(np.float32), reach * 0.8)
    opacities = opacities.clip(leeway - 1.5, leeway)
    opacities = np.where(mixed, ((opacities - SNAP) / (1 - 2 * SNAP)).clip(0, 1), mask)

    # What the mix does not explain belongs to the object as far as that covers the pixel.
    own = front + opacities * (offset - opacities * line)
    colours = as_samples(np.moveaxis(own * unit, 0, 3), pixels.dtype)
    return Matte(np.where((opacities < 1)[..., None], colours, pixels), opacities)


def _nearby(values: Array, side: Array, pure: Array, band: int) -> tuple[Array, Array]:
    """One side's local mean and variance. Where it is too thin to have pure pixels, all count."""
    weights, deviations = (
        side * np.where(pure, 1, 1e-3).astype(np.float32),
        np.array([0, band, band]),
    )
    total = blurred(weights, deviations) + 1e-20
    planes = [*values, (values * values).sum(axis=0)]
    *means, squares = (blurred(plane * weights, deviations) / total for plane in planes)
    return np.array(means), (squares - np.square(means).sum(axis=0)).clip(0)
