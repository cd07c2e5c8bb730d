"""Telling an image's own colours from the blends of two along an edge."""

import itertools

import numpy as np

from ..runtime.arrays import Array

ALIKE = 5.0  # chosen: neighbours this close in every band, where black to white is 100


def solid_pixels(values: Array, scale: float) -> Array:
    """Those of (z, y, x, band) that are like a neighbour in y and one in x. A blend is not."""
    solid = np.ones(values.shape[:3], bool)
    for here, there in (np.s_[:, 1:], np.s_[:, :-1]), (np.s_[:, :, 1:], np.s_[:, :, :-1]):
        alike = np.ones(solid[here].shape, bool)
        for band in np.moveaxis(values, -1, 0):
            with np.errstate(all="ignore"):
                step = np.subtract(band[here], band[there], dtype=np.float32)
            alike &= ~(np.abs(step) > ALIKE / scale)
        beside = np.zeros_like(solid) | (not alike.size)
        beside[here] = alike
        beside[there] |= alike
        solid &= beside
    return solid


def nearest_blend(values: Array, palette: Array) -> tuple[Array, Array]:
    """Of the lines between two palette rows, the nearest one's nearer end, and its distance."""
    ends, least = np.zeros(len(values), int), np.full(len(values), np.inf)
    for a, b in itertools.combinations_with_replacement(range(len(palette)), 2):
        line, offsets = palette[b] - palette[a], values - palette[a]
        along = (np.einsum("ij,j", offsets, line) / max(line @ line, 1e-12)).clip(0, 1)
        errors = np.square(offsets - along[:, None] * line).sum(axis=1)
        ends = np.where(errors < least, np.where(along < 0.5, a, b), ends)
        least = np.minimum(errors, least)
    return ends, np.sqrt(least)
