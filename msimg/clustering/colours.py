"""An image's dominant colours: its pixels clustered by value alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..filtering.settings import narrowing, rounded
from ..image.display import Display
from ..image.masked import MaskedImage
from ..image.sampling import spread
from ..image.spaces import RangeSpace, empty_planes
from ..image.statistics import ImageStatistics
from ..options import ClusterOptions
from ..runtime.arrays import Array, Box, Ints
from .bandwidths import SAMPLE_SIZE, choose, local_factors
from .blends import nearest_blend, solid_pixels
from .classes import assign, by_weight, classify, drawn_rows, settled
from .points import cluster
from .result import Clustering
from .samples import as_profiles

# Bandwidths, where black to white is 100. Wider ones leave a photo only its light and its shade.
SPAN, USUAL = (3.0, 16.0), 6.0
# All chosen.
RARE = 0.001  # a mode with a smaller share of the pixels is no colour, unless it stands out:
FAR, FEWEST_PIXELS, LEAST_SHARE = 4, 4, 1e-4  # by this many bandwidths, with this many pixels
MOST_ADDED = 12  # such colours
FLAT_SHARE, MOST_FLAT = 0.8, 24  # a flat picture's share of solid pixels; its colours
MOST_TESTED = 5000  # distinct colours, for standing out
ON_LINE = 1.0  # a blend's distance from the line between two colours
MOST_CLUSTERED = 60_000  # distinct colours; of more, a sample finds the modes
ROUNDS = 12


@dataclass(frozen=True, eq=False)
class Palette:
    """Dominant colours, the commonest first."""

    labels: list[Array]  # for each image, (z, y, x) from 1, with 0 where masked
    colours: Array  # (colour, band), in the image's own numbers
    shown: Array  # the same as 8-bit RGB
    sizes: Array  # in pixels
    space: RangeSpace
    stable: bool | None  # whether the bandwidth lies in a stable run; None if it was given
    features: Array  # the distinct colours in that space, or a sample of them
    basins: Clustering  # of `features`, rare colours included
    ranks: Array  # each basin's row in `colours`
    dominant: Array  # each colour's basin
    band_numbers: Ints  # as the image has them


class _Colours(NamedTuple):
    """An image's distinct colours."""

    values: Array  # as they blend: in the file's numbers, scaled so that black to white is 100
    features: Array  # in the space of the bandwidth
    seen: Array  # in the space of the error, which for pictures is L*a*b*
    counts: Array
    solid: Array  # of those pixels, the ones that are no blends

    @property
    def flat(self) -> bool:
        return bool(self.solid.sum() > FLAT_SHARE * self.counts.sum())


class _Sample(NamedTuple):
    """What the modes are found from."""

    rows: Array  # of the colours
    features: Array
    weights: Array
    drawn: Array  # a few pixels' features, for choosing the bandwidth
    pixels: int  # in the whole image


def cluster_colours(
    images: Sequence[MaskedImage],
    *,
    bandwidth: float | None = None,
    classes: int | None = None,
    **options: Any,
) -> Palette:
    """Cluster pictures in L*u*v*, or measurements in the linear space, to one palette.

    The options are those of `cluster`.
    """
    statistics = ImageStatistics(*images)
    space = statistics.space(None, relative=True)
    error_space = replace(space, name="lab") if space.perceptual else space
    colours, which, values = _gather(statistics, space, error_space)
    sample = _sample(colours, which)
    basins, kept, stable = _modes(sample, bandwidth, options)
    if classes:
        labels, centres = classify(colours.seen, _weights(colours, classes), classes)
    else:
        first = sample.rows[assign(basins.modes[kept], sample.features)[0]]
        labels, centres = _refined(colours, _with_standouts(colours, first, basins.bandwidth))
    labels, centres = by_weight(labels, colours.counts, centres)

    # Measurements come back as a change from some value, so give each centre one that is near.
    closest = assign(centres, colours.seen[sample.rows])[0]
    planes = empty_planes(centres.shape[1], (1, 1, len(centres)))
    planes[:, 0, 0, : len(centres)] = centres.T
    near = values[: len(centres)] if space.perceptual else values[sample.rows[closest]]
    palette = error_space.pixels(planes, near[None, None], None)[0, 0]
    return Palette(
        _label_images(images, (labels + 1).astype(np.uint32).take(which)),
        palette,
        Display(statistics)(palette),
        np.bincount(labels, colours.counts).astype(np.int64),
        space,
        stable,
        sample.features,
        basins,
        ranks=labels[sample.rows[assign(basins.modes, sample.features)[0]]],
        dominant=basins.labels[closest],
        band_numbers=images[0].band_numbers,
    )


def _gather(
    statistics: ImageStatistics, space: RangeSpace, error_space: RangeSpace
) -> tuple[_Colours, Array, Array]:
    """Also which colour each valid pixel has, and its samples."""
    parts, solids = [], []
    for image in statistics.frames:
        pixels, valid = image.read(Box.of(image.shape))
        solid = solid_pixels(pixels, 100 / image.full_scale if space.perceptual else space.scale)
        parts.append(pixels.reshape(-1, image.bands) if valid is None else pixels[valid])
        solids.append(solid.ravel() if valid is None else solid[valid])
    if not len(values := np.concatenate(parts)):
        raise InputError("every pixel is masked, so there are no colours to cluster")
    distinct, counts, which = _distinct(values, space)
    features = replace(space, white=None).rows(distinct)
    seen = replace(error_space, white=None).rows(distinct) if space.perceptual else features
    blending = distinct * (100 / 255) if space.perceptual else features
    solid = np.bincount(which[np.concatenate(solids)], minlength=len(counts))
    return _Colours(blending, features, seen, counts * 1.0, solid * 1.0), which, values


def _sample(colours: _Colours, which: Array) -> _Sample:
    features, weights = colours.features, colours.solid if colours.flat else colours.counts
    drawn = features[which[np.random.default_rng(0).integers(len(which), size=SAMPLE_SIZE)]]
    rows = np.arange(len(features))
    if len(features) > MOST_CLUSTERED:
        rows, weights = drawn_rows(weights, MOST_CLUSTERED)
    return _Sample(rows, features[rows], weights, drawn, len(which))


def _modes(
    sample: _Sample, bandwidth: float | None, options: dict[str, Any]
) -> tuple[Clustering, Array, bool | None]:
    """The basins, those that are not rare, and whether the bandwidth is stable."""
    stable = None
    if bandwidth is None:
        bandwidth, stable = _choose(sample.drawn, options)
    while True:
        basins = cluster(sample.features, bandwidth=bandwidth, weights=sample.weights, **options)
        sizes = np.bincount(basins.labels, sample.weights)
        kept = np.flatnonzero(sizes >= min(RARE * sample.pixels, sizes.max()))
        if stable is None or len(kept) > 1 or bandwidth <= SPAN[0]:
            return basins, kept, stable
        bandwidth, stable = rounded(bandwidth / 1.4), False  # one colour is no picture


def _with_standouts(colours: _Colours, rows: Array, bandwidth: float) -> Array:
    """Rows of the colours: these, and rare ones that are far from them and from their blends."""
    values, seen, counts, solid = colours.values, colours.seen, colours.counts, colours.solid > 0
    fewest = max(FEWEST_PIXELS, LEAST_SHARE * colours.counts.sum())
    distances = np.sqrt(assign(seen, seen[rows])[1])
    distant = np.flatnonzero(distances > FAR * bandwidth)
    for _ in range(MOST_ADDED):
        distances[distant] = np.sqrt(assign(seen[distant], seen[rows])[1])
        distant = distant[distances[distant] > FAR * bandwidth]
        far = distant[np.argsort(-counts[distant], kind="stable")[:MOST_TESTED]]
        if len(rows) <= MOST_FLAT:
            off_line = nearest_blend(values[far], colours.values[rows])[1]
            far = far[(off_line > bandwidth) | (solid[far] & (not colours.flat))]
        # The farthest that has company, since a thin stroke has few pixels of its full colour.
        for candidate in spread(far[np.argsort(-distances[far], kind="stable")], 100):
            company = assign(seen[far], seen[[candidate]])[1] < (2 * bandwidth) ** 2
            if counts[far][company].sum() >= fewest:
                rows = np.append(rows, candidate)
                break
        else:
            break
    return rows


def _weights(colours: _Colours, count: int) -> Array:
    """A flat picture's blends would shift its colours, unless they are needed for the count."""
    enough = np.count_nonzero(colours.solid) >= count
    return colours.solid if colours.flat and enough else colours.counts


def _refined(colours: _Colours, rows: Array) -> tuple[Array, Array]:
    """Each colour's label, and the centres, once those have settled among their colours."""
    centres = settled(colours.seen, _weights(colours, 1), colours.seen[rows], ROUNDS)
    labels = assign(colours.seen, centres)[0]
    if colours.flat and len(centres) <= MOST_FLAT:  # a blend goes to a side, not to a third colour
        palette, blends = colours.values[assign(centres, colours.seen)[0]], colours.solid == 0
        ends, off_line = nearest_blend(colours.values[blends], palette)
        labels[blends] = np.where(off_line < ON_LINE, ends, labels[blends])
    return labels, centres


def _label_images(images: Sequence[MaskedImage], labels: Array) -> list[Array]:
    """From the labels of all their valid pixels."""
    results = []
    for image in images:
        valid = np.ones(image.shape, bool) if image.valid is None else np.asarray(image.valid)
        own, labels = np.split(labels, [np.count_nonzero(valid)])
        results.append(np.zeros(image.shape, np.uint32))
        results[-1][valid] = own
    return results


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
