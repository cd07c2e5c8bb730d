"""A photo's learned features: for each of a few layers, a short vector for each patch."""

import math

import numpy as np
from PIL import Image

from ..image.display import Display
from ..image.masked import MaskedImage
from ..image.statistics import ImageStatistics
from ..runtime import threads
from ..runtime.arrays import Array, thinned
from . import dinov2, weights
from .dinov2 import PATCH

# All chosen.
PATCHES = 23 * 34
LAYERS = 3, 6, 9, 12
COMPONENTS = 48  # a whole number of vectors
MASKED_GREY = 116


def features_of(image: MaskedImage, model: str) -> Array:
    """As (row, column, layer, component), over a grid that covers the image."""
    outputs = dinov2.layers(_picture(image), weights.load(model))
    kept = [tokens for number, tokens in enumerate(outputs, 1) if number in LAYERS]
    return np.stack(threads.each(_reduced, kept), axis=2)


def _picture(image: MaskedImage) -> Array:
    _, height, width = image.shape
    rows = min(max(round(math.sqrt(PATCHES * height / width)), 1), PATCHES)
    size = PATCH * max(round(PATCHES / rows), 1), PATCH * rows
    step = max(width // size[0] // 2, 1)
    picture = Display(ImageStatistics(image))(thinned(image.pixels, step))[0]
    if image.valid is not None:
        picture[~thinned(image.valid, step)[0]] = MASKED_GREY
    return np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.BICUBIC))


def _reduced(tokens: Array) -> Array:
    """Of unit length, then centred, and along the photo's own leading components."""
    vectors = dinov2.standardised(tokens).reshape(-1, dinov2.WIDTH) / math.sqrt(dinov2.WIDTH)
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -COMPONENTS:]
    return np.asarray(vectors @ axes).reshape(*tokens.shape[:2], COMPONENTS)
