"""The flat colour of each segment of a drawing. Blends along its edges would shift a mean."""

import numpy as np

from ..image.flatness import colour_codes
from ..image.masked import MaskedImage
from ..image.spaces import RangeSpace
from ..runtime.arrays import Array
from ..segmentation.partition import Partition, Tile

# All chosen.
MOST_COLOURS = 48  # the commonest ones may be inks
FEWEST_PIXELS = 4  # of an ink, in the whole drawing
OFF_LINE = 0.015  # of black to white: a colour this close to the line between two is their blend
LEAST_SHARE = 0.02  # of a segment's pixels, for an ink to count in it


def flat_colours(partition: Partition, image: MaskedImage, means: Array) -> Array:
    """A row for each label: its one ink; else the colour of most of its pixels; else its mean.

    An ink is a common colour that is no blend of two others. A thin stroke has few pixels of it.
    """

    def count_colours(tile: Tile) -> tuple[Array, ...]:
        labels = tile.labels.take(tile.core(tile.rows.get())).ravel()
        pixels = image.pixels[tile.box.slices].reshape(-1, image.bands)
        changes = labels[1:] != labels[:-1]
        for band in pixels.T:
            changes |= band[1:] != band[:-1]
        starts = np.r_[0, np.flatnonzero(changes) + 1]
        return _tally(labels[starts], pixels[starts], np.diff(starts, append=len(labels)))

    labels, colours, counts = _tally(*map(np.concatenate, zip(*partition.map(count_colours))))
    shares = counts / np.bincount(labels, counts)[labels]
    result = means.copy()
    result[labels[shares > 0.5]] = colours[shares > 0.5]
    inked = _are_inks(colours, counts * (labels > 0)) & (shares >= LEAST_SHARE)
    inks = np.bincount(labels[inked], minlength=len(means))
    result[labels[inked]] = colours[inked]
    result[inks > 1] = means[inks > 1]
    return result


def _tally(labels: Array, colours: Array, counts: Array) -> tuple[Array, ...]:
    """With each pair of a label and a colour once."""
    _, which = np.unique(colour_codes(RangeSpace.levels(colours)), return_inverse=True)
    _, first, pair = np.unique(
        labels.astype(np.int64) << 32 | which, return_index=True, return_inverse=True
    )
    return labels[first], colours[first], np.bincount(pair, counts)


def _are_inks(colours: Array, counts: Array) -> Array:
    levels = RangeSpace.levels(colours)
    _, first, which = np.unique(colour_codes(levels), return_index=True, return_inverse=True)
    totals = np.bincount(which, counts)
    common = np.argsort(-totals, kind="stable")[:MOST_COLOURS]
    common = common[totals[common] >= FEWEST_PIXELS]
    points = levels[first[common]] / np.iinfo(levels.dtype).max
    # Each colour (axis 0) against the line from a second (axis 1) to a third (axis 2).
    to_point, line = (points[:, None] - points)[:, :, None], (points - points[:, None])[None]
    along = (to_point * line).sum(axis=-1) / np.square(line).sum(axis=-1).clip(1e-12)
    off_line = np.linalg.norm(to_point - along[..., None] * line, axis=-1)
    blends = ((along > 1e-6) & (along < 1 - 1e-6) & (off_line < OFF_LINE)).any(axis=(1, 2))
    return np.isin(which, common[~blends])
