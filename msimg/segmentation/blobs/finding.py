"""From an image to its blobs."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...filtering.settings import FilterSettings, rounded
from ...image.fields import blurred, cell_of, coarse, enlarged
from ...image.masked import MaskedImage
from ...image.statistics import ImageStatistics
from ...options import Options
from ...runtime.arrays import Array, Box
from ...runtime.workspace import Workspace
from ..partition import Partition, Tile
from .basins import DROP, FRAME, HEIGHT, RIM, SIZE, Landscape, basins_of
from .brightness import Brightness, brightness_of
from .depth import depths, without_holes
from .foreground import foreground_of
from .radius import usual_radius

# All chosen, on labelled nuclei. Lengths are in radii, and sizes in usual cross-sections.
CELL, DEEPEST = 0.16, 3  # of the grid that holds the density; a depth beyond which it is level
BRIGHTNESS_WEIGHT, BLUR = 0.5, 0.22  # of the density, beside the depth
LARGEST_HOLE = 0.5
SMALLEST, SMALLEST_PART = 0.22, 0.11  # blob; one that touches another
LEAST_SLOPE = 0.3  # of a blob's rim, in heights; what slopes less is haze or uneven light
FAINT, LEAST_ROUNDNESS = 0.4, 0.78  # under this share of the usual height, a blob must be so round
FRAME_WEIGHT = 2  # in that, of a cut by the image's edge, which is straighter than a rim
MOST_FRAMES = 8  # from which the radius is estimated


class Limits(NamedTuple):
    least_dip: float  # in the density, between two blobs
    smallest_cut: float  # blob that the image's edge cuts


# Blobs overlap in a flat view, so a slight dip parts them. In a volume they only touch.
FLAT, VOLUME = Limits(0.022, 0.11), Limits(0.08, 0.45)


def blobs(
    image: MaskedImage, statistics: ImageStatistics, options: Options, workspace: Workspace
) -> tuple[FilterSettings, Partition]:
    dark, frames = options.blobs == "dark", statistics.frames
    brightness, radius = brightness_of(image, dark), options.radius
    if radius is None and image is statistics.image:
        others = frames[:: -(-len(frames) // MOST_FRAMES)][1:]
        sample = [brightness, *(brightness_of(frame, dark) for frame in others)]
        radius = usual_radius(sample, image.relative_spacing)
        radius = radius and rounded(radius)
    modes, labels = np.zeros(image.shape, np.int32), np.zeros(1, np.int32)
    if radius:
        limited = min(max(radius, 1), max(image.shape) * max(image.relative_spacing))
        radii = limited / np.array(image.relative_spacing) * (image.volume, 1, 1)
        modes, labels = _labelled(brightness, radii, options.min_size)
    workspace.progress(1)
    tiles = [Tile(Box.of(image.shape), workspace.keep(modes), labels)]
    options = replace(options, radius=radius and float(radius))
    settings = FilterSettings(options, 1.0, 1.0, statistics.space(None, relative=True))
    return settings, Partition(image.shape, int(labels.max()), tiles, workspace)


def _labelled(brightness: Brightness, radii: Array, min_size: int | None) -> tuple[Array, Array]:
    """Each pixel's mode, and each mode's label."""
    foreground = foreground_of(brightness, radii)
    inside = without_holes(foreground.inside, LARGEST_HOLE * math.pi * radii[1] * radii[2])
    if brightness.valid is not None:
        inside &= brightness.valid
    # With its holes, since those between packed blobs are all that parts them.
    density = _density(foreground.inside & inside, foreground.shares, radii)
    landscape = Landscape(inside, density, foreground.heights, tuple(radii.tolist()))
    limits = VOLUME if radii[0] else FLAT
    modes, basins, table = basins_of(landscape, limits.least_dip, _size(SMALLEST_PART, radii))

    smallest = np.where(table[:, FRAME], _size(limits.smallest_cut, radii), _size(SMALLEST, radii))
    heights = table[:, HEIGHT]
    kept = table[:, SIZE] >= (smallest if min_size is None else max(min_size, 1))
    kept &= heights > foreground.least_height
    kept &= table[:, DROP] >= LEAST_SLOPE * heights * table[:, RIM]
    kept &= (heights > FAINT * foreground.usual_height) | _are_round(table, radii)
    return modes, (np.cumsum(kept, dtype=np.int32) * kept)[basins]


def _size(share: float, radii: Array) -> float:
    """Of a disc or a ball with this share of a usual blob's cross-section."""
    depth, height, width = math.sqrt(share) * radii
    return float(math.pi * height * width * (4 / 3 * depth or 1))


def _are_round(table: Array, radii: Array) -> Array:
    """By their surface beside that of a disc or a ball of their size, all in pixels' faces."""
    axes, unit = np.count_nonzero(radii), radii[radii > 0].prod()
    radius = (table[:, SIZE] / _size(1, radii)) ** (1 / axes)
    least = unit * (8 * radius if axes == 2 else 6 * math.pi * radius**2)
    surface = table[:, RIM] + FRAME_WEIGHT * table[:, FRAME]
    return np.asarray(least**2 >= LEAST_ROUNDNESS ** (axes - 1) * surface**2)


def _density(inside: Array, shares: Array, radii: Array) -> Array:
    """It is highest in the middle of each round part of the foreground, and where it is bright."""
    cell = cell_of(CELL * radii)
    reach = radii / cell
    density = depths(coarse(inside, cell) > 0.5, 1 / reach.clip(1e-9), DEEPEST)
    density += np.float32(BRIGHTNESS_WEIGHT) * coarse(shares, cell)
    return enlarged(blurred(density, BLUR * reach), cell, inside.shape)
