"""The pixels from which an image's statistics are estimated: the same whatever the tiles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array, Box
from .masked import MaskedImage

SAMPLE_SIZE = 1 << 16  # pixels
WIDTH = 16  # of a patch
MOST_ROWS = 128  # of patches
MOST_FRAMES = 16


class Patches(NamedTuple):
    pixels: Array  # (patch, y, x, band)
    valid: Array  # (patch, y, x)


def sample_patches(frames: Sequence[MaskedImage], height: int) -> Patches:
    """Small patches, spread evenly over the valid pixels."""
    chosen = spread(np.arange(len(frames)), MOST_FRAMES)
    pixels, valid = zip(*(_sample(frames[i], height, len(chosen)) for i in chosen))
    return Patches(np.concatenate(pixels), np.concatenate(valid))


def spread(items: Array, most: int) -> Array:
    if len(items) <= most:
        return items
    return items[((np.arange(most) + 0.5) * len(items) / most).astype(int)]


def _sample(image: MaskedImage, height: int, frames: int) -> Patches:
    depth, rows, width = image.shape
    height = min(height, rows)
    tops, columns = _starts(rows, height), _starts(width, min(WIDTH, width))
    columns = columns[:, None] + np.arange(min(WIDTH, width))
    strips = np.arange(depth * len(tops))
    if image.valid is not None:
        used = np.zeros((depth, rows), bool)
        for box in Box.of(image.shape).blocks(1 << 22, width=1 << 22):
            used[box.slices[:2]] |= image.valid[box.slices].any(axis=2)
        used = np.logical_or.reduceat(used, tops, axis=1)
        strips = strips[used.ravel()] if used.any() else strips[:1]
    strips = spread(strips, MOST_ROWS // frames)
    each = SAMPLE_SIZE // (WIDTH * height) // len(strips) // frames
    patches, masks, usual = [], [], spread(columns, each)
    all_valid = np.ones((height, *usual.shape), bool)
    for strip in strips.tolist():
        z, y = strip // len(tops), int(tops[strip % len(tops)])
        pixels, valid = image.read(Box((z, y, 0), (z + 1, y + height, width)))
        chosen = usual
        if valid is not None:
            chosen = spread(columns[valid[0].any(axis=0)[columns].any(axis=1)], each)
        patches.append(pixels[0].take(chosen, axis=1))
        masks.append(all_valid if valid is None else valid[0][:, chosen])
    return Patches(*(np.concatenate(parts, axis=1).swapaxes(0, 1) for parts in (patches, masks)))


def _starts(length: int, side: int) -> Array:
    """Of spans that cover a length. The last overlaps the one before."""
    return np.minimum(np.arange(0, length, side), length - side)
