"""Regions of a large image, found in a small copy and then fitted to the full-size pixels."""

import numpy as np

from ....image.masked import MaskedImage
from ....image.spaces import RangeSpace, unrolled
from ....runtime.arrays import Array, Box
from ....runtime.workspace import Workspace
from ...classical.merging import linked_regions
from ...classical.rounds import Smallness
from ...measuring import bands
from ...partition import Partition
from . import scaling_loops
from .scaling_loops import AROUND, Ballot, Cells

# All chosen. See `Ballot` for the first two, which are in the units of the space.
TOLERANCE, TOLERANCE_PER_NOISE = 6, 2
ODDNESS, ODDNESS_PER_NOISE = 14, 1.5
FRAGMENT_CELLS, LARGEST_FRAGMENT = 8, 128  # the latter in pixels


def shrink(image: MaskedImage, space: RangeSpace, factor: int, workspace: Workspace) -> MaskedImage:
    """The image's features, averaged over squares of `factor` pixels."""
    step = 1, factor, factor
    shape = Box.of(image.shape).coarse(step).stop

    def cells(box: Box) -> Array:
        pixels = box.fine(step, image.shape)
        sums = np.zeros((*box.shape[1:], image.bands), np.float32)
        counts = np.zeros(box.shape[1:], np.float32)
        scaling_loops.shrink(
            space.planes(*image.read(pixels)), pixels.shape[2], factor, sums, counts
        )
        with np.errstate(invalid="ignore"):
            return (sums / counts[..., None])[None]

    boxes = Box.of(shape).blocks((1 << 20) // (factor**2 * image.bands))
    pixels = workspace.assemble((*shape, image.bands), np.float32, cells, boxes)
    if image.valid is None:
        return MaskedImage(pixels, None, image.spacing)
    valid = workspace.assemble(
        shape, bool, lambda box: ~np.isnan(pixels[box.slices][..., 0]), boxes
    )
    return MaskedImage(pixels, valid, image.spacing)


def enlarge(
    regions: Partition,
    small: MaskedImage,
    image: MaskedImage,
    space: RangeSpace,
    factor: int,
    noise: float,
    min_size: int,
) -> Partition:
    """Redraw the small copy's regions at full size. What they cannot explain becomes a new one."""
    labels, means = regions.labels(), bands.means(regions, small).astype(np.float32)
    tolerance = TOLERANCE + TOLERANCE_PER_NOISE * noise
    oddness = ODDNESS + ODDNESS_PER_NOISE * noise

    def link(box: Box) -> tuple[Array, Array]:
        planes = space.planes(*image.read(box))
        cells = box.coarse((1, factor, factor))
        known = cells.grown((0, 1, 1), small.shape)
        corner = tuple((cells.start[i] - 1) * factor - box.start[i] for i in (1, 2))
        padding = [
            (known.start[i] - cells.start[i] + 1, cells.stop[i] + 1 - known.stop[i]) for i in (1, 2)
        ]
        cell_labels = np.pad(labels[known.slices][0, ..., 0], padding)
        cell_values = np.pad(np.nan_to_num(small.pixels[known.slices][0]), [*padding, (0, 0)])
        choices, links = np.empty(box.shape[1:], np.int32), np.empty(box.shape, np.uint8)
        voters = Cells(factor, corner, cell_values, cell_labels, means)
        candidates, places = np.empty((2, AROUND), np.int32)
        ballot = Ballot(tolerance, oddness, candidates, places, np.zeros(AROUND + 1, np.float32))
        scaling_loops.choose_regions(planes, voters, ballot, choices, unrolled(image.bands))
        scaling_loops.link_choices(choices, planes, oddness / 2, links)
        return links, planes

    # Fragments of a few cells have no cues of their own, so they go by colour alone.
    fragment = min(FRAGMENT_CELLS * factor**2, LARGEST_FRAGMENT)
    smallest = Smallness(max(min_size, fragment // 4), fragment, 2 * oddness)
    return linked_regions(link, image.pixels.shape, (), smallest, regions.workspace)
