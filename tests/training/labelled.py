"""Photos with people's segmentations, laid out as in BSDS500, and scores against them.

A folder has `images/NAME.jpg` and `truth/NAME.mat`.
"""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
from scipy.io import loadmat


def load(folder):
    """Each photo, with a label image for each person who segmented it."""
    photos = []
    for path in sorted(Path(folder, "images").glob("*.jpg")):
        people = loadmat(Path(folder, "truth", path.stem + ".mat"))["groundTruth"][0]
        photos.append((iio.imread(path), [person["Segmentation"][0, 0] for person in people]))
    return photos


def noisy(photo, seed, sigma=10):
    grain = np.random.default_rng(seed).normal(0, sigma, photo.shape)
    return np.rint(photo + grain).clip(0, 255).astype(np.uint8)


def overlaps(labels, truth):
    """How many pixels each of our labels shares with each of theirs."""
    rows, columns = int(labels.max()) + 1, int(truth.max()) + 1
    pairs = labels.ravel().astype(int) * columns + truth.ravel()
    return np.bincount(pairs, minlength=rows * columns).reshape(rows, columns).astype(float)


def scores(tables_by_photo):
    """Covering, probabilistic Rand index and variation of information, from `overlaps`."""

    def bits(counts):
        shares = counts[counts > 0] / counts.sum()
        return -shares @ np.log2(shares)

    covered, area, rand, information = 0, 0, [], []
    for tables in tables_by_photo:
        each = []
        for table in tables:
            ours, theirs, size = table.sum(axis=1), table.sum(axis=0), table.sum()
            covered += (table / np.maximum(ours[:, None] + theirs - table, 1)).max(axis=0) @ theirs
            area += size
            disputed = ours @ ours + theirs @ theirs - 2 * (table**2).sum()
            each.append(
                (1 - disputed / size / (size - 1), 2 * bits(table) - bits(ours) - bits(theirs))
            )
        rand.append(np.mean(each, axis=0)[0])
        information.append(np.mean(each, axis=0)[1])
    return covered / area, np.mean(rand), np.mean(information)
