"""An image's dominant colours: its pixels clustered by value alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..filtering.settings import narrowing, rounded
from ..image.display import Display
from ..image.masked import MaskedImage
from ..image.spaces import RangeSpace
from ..image.statistics import ImageStatistics
from ..options import ClusterOptions
from ..runtime.arrays import Array, Box
from .bandwidths import SAMPLE_SIZE, choose, local_factors
from .basins import nearest
from .points import cluster
from .result import Clustering
from .samples import as_profiles

# Bandwidths, where black to white is 100. Wider ones leave a photo only its light and its shade.
SPAN, USUAL = (3.0, 16.0), 6.0
RARE = 0.001  # a colour with a smaller share of the pixels joins the nearest dominant one


@dataclass(frozen=True, eq=False)
class Palette:
    """Dominant colours, the commonest first."""

    pictures: list[Array]  # each image as (z, y, x, band); masked pixels are unchanged
    colours: Array  # (colour, band), in the image's own numbers
    shown: Array  # the same as 8-bit RGB
    sizes: Array  # in pixels
    space: RangeSpace
    stable: bool | None  # whether the bandwidth lies in a stable run; None if it was given
    features: Array  # the distinct colours in that space
    basins: Clustering  # of `features`, rare colours included
    ranks: Array  # each basin's row in `colours`
    dominant: Array  # each colour's basin


def cluster_colours(
    images: Sequence[MaskedImage], *, bandwidth: float | None = None, **options: Any
) -> Palette:
    """Cluster pictures in L*u*v*, or measurements in the linear space, to one palette.

    The options are those of `cluster`.
    """
    statistics = ImageStatistics(*images)
    space, frames = (
        statistics.space(None, relative=True),
        [image.read(Box.of(image.shape)) for image in images],
    )
    parts = [p.reshape(-1, p.shape[3]) if valid is None else p[valid] for p, valid in frames]
    if not len(values := np.concatenate(parts)):
        raise InputError("every pixel is masked, so there are no colours to cluster")
    distinct, counts, which = _distinct(values, space)
    planes = replace(space, white=None).planes(distinct[None, None], None)
    features = planes[:, 0, 0, : len(distinct)].T.astype(np.float64)
    stable = None
    if bandwidth is None:
        drawn = np.random.default_rng(0).integers(len(which), size=SAMPLE_SIZE)
        bandwidth, stable = _choose(features[which[drawn]], options)
    while True:
        basins = cluster(features, bandwidth=bandwidth, weights=counts, **options)
        sizes = np.bincount(basins.labels, counts)
        kept = np.flatnonzero(sizes >= min(RARE * len(values), sizes.max()))
        if stable is None or len(kept) > 1 or bandwidth <= SPAN[0]:
            break
        bandwidth, stable = rounded(bandwidth / 1.4), False  # one colour is no picture
    ranks = nearest(basins.modes[kept], basins.modes)
    sizes = np.bincount(ranks, sizes).astype(np.int64)
    order = np.argsort(-sizes, kind="stable")
    ranks = np.argsort(order)[ranks]
    labels = ranks[basins.labels]
    planes[:, 0, 0, : len(kept)] = basins.modes[kept[order]].T
    # Measurements come back as a change from some value, so give each mode one that is near.
    near = values[np.unique(labels, return_index=True)[1]]
    colours = space.pixels(planes, near[None, None], None)[0, 0]
    painted = colours.take(labels, axis=0).take(which, axis=0)
    pictures = [np.array(pixels) for pixels, _ in frames]
    for picture, (_, valid), part in zip(pictures, frames, parts):
        done, painted = np.split(painted, [len(part)])
        picture[... if valid is None else valid] = done.reshape(
            picture.shape if valid is None else part.shape
        )
    shown = Display(statistics)(colours)
    return Palette(
        pictures, colours, shown, sizes[order], space, stable, features, basins, ranks, kept[order]
    )


def _distinct(values: Array, space: RangeSpace) -> tuple[Array, Array, Array]:
    """A picture's distinct colours at 8 bits, how often each occurs, and which each pixel has."""
    if not space.perceptual:
        return values, np.ones(len(values)), np.arange(len(values))
    levels = space.levels(values, space.white)
    if levels.dtype != np.uint8:
        levels = ((levels.astype(np.uint32) + 128) // 257).astype(np.uint8)
    bands = values.shape[1]
    padded = np.zeros((len(values), 4), np.uint8)
    padded[:, :bands] = levels
    codes = padded.view("<u4")[:, 0]
    used, counts = np.unique(codes, return_counts=True)
    table = np.empty(1 << 8 * bands, np.int32)  # far quicker than sorting with an inverse
    table[used] = np.arange(len(used))
    return used.view(np.uint8).reshape(-1, 4)[:, :bands].copy(), counts, table.take(codes)


def _choose(features: Array, options: dict[str, Any]) -> tuple[float, bool]:
    kernel, one = options.get("kernel", ClusterOptions.kernel), np.ones(1)
    factor = narrowing(kernel)
    factors = local_factors(features, one) if options.get("adaptive") else one
    span = SPAN[0] * factor, SPAN[1] * factor
    choice = choose(features, one, as_profiles(kernel, len(features)), factors, span)
    return choice.bandwidth if choice.stable else rounded(USUAL * factor), choice.stable
