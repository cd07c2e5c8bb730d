"""Seeded synthetic images."""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
from scipy import ndimage

SAMPLES = Path(__file__).parents[1] / "sample_images"
COLOURS = np.array([[60, 165, 90], [20, 25, 125], [185, 35, 35], [240, 160, 60], [205, 232, 245]])


def sample(name):
    return iio.imread(next(SAMPLES.glob(f"{name}.*")))


def patches(shape, channels, seed=0, noise=2.0):
    """Irregular flat patches with a gentle slope and noise, as floats of about 0 to 100."""
    rng = np.random.default_rng(seed)
    fields = ndimage.gaussian_filter(rng.normal(size=(5, *shape)), (0, *[3] * len(shape)))
    values = rng.uniform(10, 90, (5, channels))[fields.argmax(axis=0)]
    slope = np.linspace(0, 6, shape[-1])[:, None]
    return values + slope + rng.normal(0, noise, values.shape)


def holes(shape, seed=0):
    """A mask that hides about a fifth of the pixels, in blobs."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return field > np.quantile(field, 0.2)


def nuclei(shape, count, radius=9, seed=0, noise=3.0, dim=1.0):
    """Discs or balls on a dark ground, and their labels. Every second one touches the one before,
    or if `dim` is under 1, lies apart and is so much dimmer.
    """
    rng, truth, image = np.random.default_rng(seed), np.zeros(shape, int), np.zeros(shape)
    grid, centres = np.indices(shape, sparse=True), np.empty((0, len(shape)))
    for _ in range(200 * count):
        if len(centres) >= count:
            break
        way = rng.normal(size=len(shape))
        way *= radius * (0.9 if dim == 1 else 1.4) / np.linalg.norm(way)
        pair = rng.uniform(2.5 * radius, np.subtract(shape, 2.5 * radius)) + [way, -way]
        if (np.linalg.norm(centres[:, None] - pair, axis=2) > 2.5 * radius).all():
            centres = np.vstack([centres, pair])
    for label, centre in enumerate(centres[:count], 1):
        inside = sum((axis - place) ** 2 for axis, place in zip(grid, centre)) < radius**2
        truth[inside], image[inside] = label, rng.uniform(130, 170) * (1 if label % 2 else dim)
    image = ndimage.gaussian_filter(image, 1) + rng.normal(30, noise, shape)
    return quantise(image / 255), truth


def five_labels():
    """Five regions, laid out so that any turn or mirroring shows."""
    labels = np.ones((64, 96), np.uint8)
    labels[:40, :24], labels[48:, :64], labels[8:32, 32:56], labels[8:56, 72:] = 2, 3, 4, 5
    return labels


def five_regions(noise=2.0):
    """The picture of `five_labels`, as floats of 0 to 1."""
    grain = np.random.default_rng(0).normal(0, noise, (64, 96, 3))
    return (COLOURS[five_labels() - 1] + grain).clip(0, 255) / 255


def quantise(values, top=255):
    return np.rint(values.clip(0, 1) * top).astype(np.uint8 if top <= 255 else np.uint16)
