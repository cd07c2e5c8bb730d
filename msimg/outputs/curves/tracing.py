"""A segmented image as shapes that share their curves, with each shape's colour and opacity."""

import math
from typing import NamedTuple

import numpy as np

from ...image.display import Display
from ...image.spaces import as_samples
from ...image.statistics import ImageStatistics
from ...runtime.arrays import Array, BlockArray
from ...segmentation.segmented import SegmentedImage
from ..pictures import segment_colours
from . import fitting, placing
from .chains import Chains, chains_of
from .fitting import Style

# All chosen.
ANTI_ALIASED = Style(tolerance=0.16, reach=2, smoothings=0)
ROUGH = Style(tolerance=0.6, reach=3, smoothings=1)  # photos, and drawings without blends
SPRITE_SIDE = 64  # pixels; a drawing without blends that is no larger is pixel art,
DOT, DOTTED = 4, 0.2  # as is one in which this share of the segments have at most so many pixels
LEAST_OPAQUE = 0.5  # of its segment's opacity, for a pixel to lie within its outline


class Tracing(NamedTuple):
    chains: Chains
    pieces: list[Array]  # for each chain, rows of four control points, as x + iy
    decimals: int  # that they deserve
    colours: Array  # 8-bit, for each label
    opacities: Array


def trace(segmented: SegmentedImage, alpha: BlockArray | None) -> Tracing:
    image, statistics = segmented.image, ImageStatistics(segmented.image)
    show, labels = Display(statistics), np.asarray(segmented.partition.labels())[0, ..., 0]
    with np.errstate(invalid="ignore"):  # where a segment lacks a band
        colours = show(as_samples(segment_colours(segmented), image.pixels.dtype))
    opacities, opacity = np.r_[0, np.ones(segmented.partition.count)], None
    if alpha is not None:
        opacity = np.asarray(alpha)[0] / np.float32(image.full_scale)
        opacities = _opacities(labels, opacity, len(colours))
        labels = labels * (opacity >= LEAST_OPAQUE * opacities[labels]) * (opacities[labels] > 0)
    chains, pixels = chains_of(labels), np.asarray(image.pixels)[0]

    def at(y: Array, x: Array) -> Array:
        return _premultiplied(
            show(pixels[y, x]), labels[y, x] > 0 if opacity is None else opacity[y, x]
        )

    soft_rim = opacity is not None and ((opacity > 0) & (opacity < 0.9 * opacities[labels])).any()
    blended = segmented.blended or (statistics.is_drawing and soft_rim)
    if statistics.is_drawing and not blended and _is_pixel_art(labels, chains):
        return Tracing(chains, _square(chains), 0, colours, opacities)
    shifts = placing.shifts_of(chains, _premultiplied(colours, opacities), at, labels.shape)
    # A large photo's borders are as rough as its small copy's, in proportion.
    scale = max(math.sqrt(segmented.settings.hs / 4), 1) if statistics.is_photo else 1
    rough = Style(ROUGH.tolerance * scale, round(ROUGH.reach * scale), round(scale**2))
    pieces = _fitted(
        chains, *placing.points_of(chains, shifts, labels.shape), ANTI_ALIASED if blended else rough
    )
    return Tracing(chains, pieces, 2 if blended else 1, colours, opacities)


def _premultiplied(colours: Array, opacities: Array) -> Array:
    return np.asarray(np.c_[colours, np.full(len(colours), 255.0)] * opacities[:, None])


def _opacities(labels: Array, opacity: Array, count: int) -> Array:
    """The mean of each label's inner pixels, or its highest. A faint speck on a rim has none."""
    padded = np.pad(labels, 1, "edge")
    inner = np.ones(labels.shape, bool)
    for y, x in np.ndindex(3, 3):
        inner &= padded[y : y + labels.shape[0], x : x + labels.shape[1]] == labels
    highest = np.zeros(count)
    np.maximum.at(highest, labels.ravel(), opacity.ravel())
    sizes, sums = (np.bincount(labels[inner], weights, count) for weights in (None, opacity[inner]))
    at_highest = np.bincount(labels[inner], opacity[inner] == highest[labels[inner]], count)
    result = np.where(2 * at_highest >= sizes, highest, sums / sizes.clip(1))
    specks = (np.bincount(labels.ravel(), minlength=count) <= DOT) & (highest < LEAST_OPAQUE)
    return np.r_[0, (result * ~specks)[1:].round(3)]


def _is_pixel_art(labels: Array, chains: Chains) -> bool:
    """It is small, dotted, or a small one enlarged."""
    sizes = np.bincount(labels.ravel())[1:]
    turns = chains.starts[1:][(chains.steps[1:] != chains.steps[:-1]).any(axis=1)]
    enlarged = np.gcd.reduce(turns.ravel(), initial=0) != 1
    dotted = np.sum(sizes <= DOT) >= DOTTED * len(sizes)
    return bool(max(labels.shape) <= SPRITE_SIDE or dotted or enlarged)


def _square(chains: Chains) -> list[Array]:
    """Straight pieces along the pixels' sides."""
    turns = np.r_[True, (chains.steps[1:] != chains.steps[:-1]).any(axis=1)][: len(chains.steps)]
    turns[chains.bounds[:-1]] = True
    firsts = np.flatnonzero(turns)
    starts = chains.starts[firsts] @ [1, 1j]
    ends = starts + chains.steps[firsts] @ [1, 1j] * np.diff(firsts, append=len(turns))
    rows = np.stack([starts, starts, ends, ends], axis=1)
    return np.split(rows, np.searchsorted(firsts, chains.bounds[1:]))[:-1]


def _fitted(chains: Chains, points: Array, bounds: Array, style: Style) -> list[Array]:
    longest = np.diff(bounds).max(initial=0)
    work = fitting.Work(np.empty(longest, complex), np.empty(longest, np.int8), np.empty(longest))
    pieces, ends = np.empty((len(points), 4), complex), np.empty(len(chains.loops), int)
    fitting.fit_chains(points @ [1, 1j], bounds, chains.loops, style, work, pieces, ends)
    return np.split(pieces, ends)[:-1]
