"""An image's dominant colours: its pixels clustered by value alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Box
from ..errors import InputError
from ..scene import Scene
from ..spaces import Space
from ..survey import Survey
from .bandwidths import SURVEYED, choose, local_factors, rounded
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

    picture: Array  # (z, y, x, band); masked pixels are unchanged
    colours: Array  # (colour, band), in the image's own numbers
    sizes: Array  # in pixels
    space: Space
    stable: bool | None  # whether the bandwidth lies in a stable run; None if it was given
    features: Array  # the distinct colours in that space
    basins: Clustering  # of `features`, rare colours included


def cluster_colours(scene: Scene, *, bandwidth: float | None = None, **options: Any) -> Palette:
    """Cluster a picture in L*u*v*, or measurements in the linear space. Options are `cluster`'s."""
    space = Survey(scene).space(None)
    pixels, valid = scene.read(Box.of(scene.shape))
    values = pixels.reshape(-1, scene.bands) if valid is None else pixels[valid]
    if not len(values):
        raise InputError("every pixel is masked, so there are no colours to cluster")
    distinct, counts, which = _distinct(values, space)
    planes = space.planes(distinct[None, None], None)
    features = planes[:, 0, 0, : len(distinct)].T.astype(np.float64)
    stable = None
    if bandwidth is None:
        drawn = np.random.default_rng(0).integers(len(which), size=SURVEYED)
        bandwidth, stable = _choose(features[which[drawn]], options)
    while True:
        basins = cluster(features, bandwidth=bandwidth, weights=counts, **options)
        sizes = np.bincount(basins.labels, counts)
        kept = np.flatnonzero(sizes >= min(RARE * len(values), sizes.max()))
        if stable is None or len(kept) > 1 or bandwidth <= SPAN[0]:
            break
        bandwidth, stable = rounded(bandwidth / 1.4), False  # one colour is no picture
    labels = nearest(basins.modes[kept], basins.modes)[basins.labels]
    sizes = np.bincount(labels, counts).astype(np.int64)
    planes[:, 0, 0, : len(kept)] = basins.modes[kept].T
    # Measurements come back as a change from some value, so give each mode one that is near.
    near = values[np.unique(labels, return_index=True)[1]] if not space.perceptual else values
    colours = space.pixels(planes, near[None, None, : len(kept)], None)[0, 0]
    painted = colours.take(labels, axis=0).take(which, axis=0)
    picture = painted.reshape(pixels.shape) if valid is None else np.array(pixels)
    if valid is not None:
        picture[valid] = painted
    order = np.argsort(-sizes, kind="stable")
    return Palette(picture, colours[order], sizes[order], space, stable, features, basins)


def _distinct(values: Array, space: Space) -> tuple[Array, Array, Array]:
    """A picture's distinct colours at 8 bits, how often each occurs, and which each pixel has."""
    if not space.perceptual:
        return values, np.ones(len(values)), np.arange(len(values))
    levels = space.levels(values)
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
    kernel, one = options.get("kernel", "flat"), np.ones(1)
    narrowing = 0.5 if kernel == "gaussian" else 1.0
    factors = local_factors(features, one) if options.get("adaptive") else one
    span = SPAN[0] * narrowing, SPAN[1] * narrowing
    choice = choose(features, one, as_profiles(kernel, len(features)), factors, span)
    return choice if choice.stable else (rounded(USUAL * narrowing), False)
