"""Telling data without noise, such as a drawing or a class map, from a sample of its patches."""

import numpy as np

from ..runtime.arrays import Array
from .masked import in_all_bands

# All chosen, between what drawings show and what photos and micrographs do.
FAINT = 0.04  # a step across less than this share of a band's distinct values
MOST_FAINT = 0.3  # of the steps. Smooth or compressed data have more
MOST_SPIKES = 0.04  # of the pixels at steps. Any noise makes about a tenth of them local extremes
LEAST_EQUAL = 0.3  # of the pairs of neighbours
SOLID = 0.05  # a colour that fills fewer 2 x 2 squares for each of its pixels is thin
LEAST_THIN, LEAST_THIN_SHARE = 6, 0.7  # of the distinct colours, where edges are anti-aliased


def is_noise_free(pixels: Array, valid: Array) -> bool:
    """Whether patches of (patch, y, x, band) show flat areas that are parted by clear steps."""
    # Colours are rounded coarsely where they fade out, so a mask's rim counts as one clear step.
    rims = np.count_nonzero(valid[:, :, 1:] != valid[:, :, :-1])
    valid = _eroded(valid)
    pairs = valid[:, :, 1:] & valid[:, :, :-1]
    steps = pairs & ~in_all_bands(pixels[:, :, 1:] == pixels[:, :, :-1])
    if steps.sum() > (1 - LEAST_EQUAL) * pairs.sum():
        return False
    ranks = np.stack([_ranks(band, valid) for band in np.moveaxis(pixels, -1, 0)])
    sizes = np.abs(ranks[..., 1:] - ranks[..., :-1]).max(axis=0)[steps]
    if np.sum(sizes < FAINT) > MOST_FAINT * (len(sizes) + rims):
        return False
    return _share_of_spikes(ranks.sum(axis=0), valid) <= MOST_SPIKES


def is_anti_aliased(pixels: Array, valid: Array) -> bool:
    """Whether most of a drawing's colours are thin, as blends are: they seldom fill a square."""
    codes = colour_codes(pixels)
    corners = [codes[:, 1:, 1:], codes[:, 1:, :-1], codes[:, :-1, 1:]]
    filled = np.logical_and.reduce([corner == codes[:, :-1, :-1] for corner in corners])
    colours, counts = np.unique(codes[valid], return_counts=True)
    solid = np.searchsorted(colours, corners[0][filled & valid[:, 1:, 1:]])
    thin = np.count_nonzero(np.bincount(solid, minlength=len(colours)) < SOLID * counts)
    return bool(thin >= max(LEAST_THIN, LEAST_THIN_SHARE * len(colours)))


def colour_codes(levels: Array) -> Array:
    """One number for each pixel of up to three bands of 8 or 16 bits."""
    codes = levels[..., 0].astype(np.int64)
    for band in range(1, levels.shape[-1]):
        codes <<= 16
        codes |= levels[..., band]
    return codes


def _eroded(valid: Array) -> Array:
    """Without the pixels beside masked ones, unless that leaves none."""
    inner = valid.copy()
    for here, there in (np.s_[:, 1:], np.s_[:, :-1]), (np.s_[..., 1:], np.s_[..., :-1]):
        inner[here] &= valid[there]
        inner[there] &= valid[here]
    return inner if inner.any() else valid


def _ranks(band: Array, valid: Array) -> Array:
    """Each value's place among the distinct ones, from 0 to 1, which no gain or outlier moves."""
    if band.dtype == np.uint8:  # a table is far quicker than sorting
        used = np.bincount(band[valid], minlength=256) > 0
        return (used.cumsum(dtype=np.float32) / max(used.sum(), 1)).take(band)
    values = np.unique(band[valid])
    return np.searchsorted(values, band) / max(len(values), 1)


def _share_of_spikes(values: Array, valid: Array) -> float:
    """Of the pixels that differ from a neighbour, those that top or undercut all eight."""
    _, height, width = values.shape
    if min(height, width) < 3:
        return 0.0
    shifts = [np.s_[:, y : height - 2 + y, x : width - 2 + x] for y, x in np.ndindex(3, 3)]
    whole = np.logical_and.reduce([valid[shift] for shift in shifts])
    centre = values[shifts.pop(4)][whole]
    around = np.stack([values[shift][whole] for shift in shifts])
    low, high = around.min(axis=0), around.max(axis=0)
    spikes, changing = (centre < low) | (centre > high), (centre != low) | (centre != high)
    return float(spikes.sum() / max(changing.sum(), 1))
