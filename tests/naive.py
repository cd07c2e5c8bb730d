"""Slow, obvious references in float64. Nothing here comes from msimg."""

import numpy as np
from scipy import ndimage

WEIGHTS = {
    "flat": lambda t: 1.0 * (t < 1),
    "biweight": lambda t: np.maximum(1 - t, 0),
    "gaussian": lambda t: np.exp(-t / 2) * (t < 9),
}


def mean_shift_filter(values, hs, hr, kernel="flat", mask=None, spacing=None, max_iter=100):
    """`values` has its channels last. Every step looks at every valid pixel."""
    shape = values.shape[:-1]
    mask = np.ones(shape, bool) if mask is None else mask
    spacing = np.ones(len(shape)) if spacing is None else np.array(spacing) / min(spacing)
    places, colours = np.argwhere(mask) * spacing, values[mask].astype(float)
    result = values.astype(float)
    for index, place, colour in zip(np.argwhere(mask), places, colours):
        for _ in range(max_iter):
            weights = WEIGHTS[kernel](((places - place) ** 2).sum(axis=1) / hs**2)
            weights *= WEIGHTS[kernel](((colours - colour) ** 2).sum(axis=1) / hr**2)
            if not weights.any():
                break
            moved = weights @ (places - place) / weights.sum()
            changed = weights @ (colours - colour) / weights.sum()
            place, colour = place + moved, colour + changed
            if moved @ moved / hs**2 + changed @ changed / hr**2 < 0.01**2:
                break
        result[tuple(index)] = colour
    return result


def neighbour_pairs(labels):
    """Every pair of different, unmasked labels that share a face, once for each face."""
    pairs = []
    for axis in range(labels.ndim):
        along = np.moveaxis(labels, axis, 0)
        pairs.append(np.stack([along[:-1].ravel(), along[1:].ravel()], axis=1))
    pairs = np.concatenate(pairs)
    return pairs[(pairs[:, 0] != pairs[:, 1]) & (pairs > 0).all(axis=1)]


def check_segments(labels, mask=None, min_size=1):
    """The guarantees that hold for every segmentation."""
    assert np.array_equal(labels > 0, np.ones(labels.shape, bool) if mask is None else mask)
    names, first, sizes = np.unique(labels[labels > 0], return_index=True, return_counts=True)
    assert np.array_equal(names, np.arange(1, len(names) + 1))
    assert np.all(np.diff(first) > 0), "labels are not in raster order"
    for name, box in zip(names, ndimage.find_objects(labels.astype(int))):
        assert ndimage.label(labels[box] == name)[1] == 1, "a segment is not face-connected"
    assert not np.isin(names[sizes < min_size], neighbour_pairs(labels)).any()


def same_partition(a, b):
    pairs = np.unique(np.stack([a.ravel(), b.ravel()]), axis=1)
    return pairs.shape[1] == len(np.unique(a)) == len(np.unique(b))


def agreement(labels, truth):
    """The share of pixels that lie in the label that overlaps their true region most."""
    return sum(np.bincount(labels[truth == t]).max() for t in np.unique(truth)) / truth.size


def merge(classes, values, range_tolerance, min_size):
    """Components of equal class; one round of joining; then rounds of absorbing."""
    from scipy.sparse import coo_array, csgraph
    from skimage import measure

    def united(labels, pairs):
        count = labels.max() + 1
        graph = coo_array((np.ones(len(pairs)), np.reshape(pairs, (-1, 2)).T), (count, count))
        return measure.label(csgraph.connected_components(graph)[1][labels], connectivity=1)

    def distance(labels, a, b):
        return abs(np.float32(values[labels == a].mean()) - np.float32(values[labels == b].mean()))

    labels = measure.label(classes, connectivity=1)
    pairs = np.unique(neighbour_pairs(labels), axis=0)
    labels = united(labels, [pair for pair in pairs if distance(labels, *pair) < range_tolerance])
    while True:
        pairs, choices = np.unique(neighbour_pairs(labels), axis=0), []
        for small in np.flatnonzero(np.bincount(labels.ravel()) < min_size):
            others = np.setdiff1d(pairs[(pairs == small).any(axis=1)], small)
            if len(others):
                choices.append(
                    (small, min(others, key=lambda other: distance(labels, small, other)))
                )
        if not choices:
            return labels
        labels = united(labels, choices)


def best_overlaps(labels, truth):
    """For each true region, its highest intersection over union with a segment."""
    scores = []
    for region in (truth == name for name in np.unique(truth)):
        shared = np.bincount(labels[region], minlength=labels.max() + 1)
        scores.append(np.max(shared / (np.bincount(labels.ravel()) + region.sum() - shared)))
    return np.array(scores)


def decibels(a, b):
    """The peak signal-to-noise ratio of two 8-bit pictures."""
    return 10 * np.log10(255**2 / np.mean((np.asarray(a, float) - b) ** 2))
