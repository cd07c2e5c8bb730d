"""Splitting the regions that are too large into compact pieces. The others stay as they are."""

import math

import numpy as np

from ....image.masked import MaskedImage
from ....options import Options
from ....runtime.arrays import Array, Box
from ...classical.labelling import BEHIND, PRESENT
from ...classical.linking import within_cells
from ...classical.merging import linked_regions
from ...classical.rounds import Smallness
from ...partition import Partition, Tile
from ..starts import Cost
from ..tree import Hierarchy
from .cost import Model, evidence_of, merge_cost
from .grid import cell_sides

CELLS = 4  # chosen: so many fill the largest size, which leaves room to take in slivers


def within_max_size(regions: Partition, image: MaskedImage, options: Options) -> Partition:
    if options.max_size is None:
        return regions
    large = regions.areas() > options.max_size
    if not large[1:].any():
        return regions
    cells, owners = _cut_by_grid(regions, large, image, options.max_size / CELLS)
    evidence = evidence_of(cells)
    inner = owners[evidence.pairs[:, 0]] == owners[evidence.pairs[:, 1]]
    evidence = evidence._replace(pairs=evidence.pairs[inner], borders=evidence.borders[inner])
    weights = tuple(step * step for step in image.relative_spacing)
    cost = Cost(merge_cost, Model(weights, 0.0, float(options.min_size or 0), math.inf, 0))
    tree = Hierarchy.build(evidence, cost, options.max_size)
    return cells.merged(tree.cut(tree.merges_for(1)))


def _cut_by_grid(
    regions: Partition, large: Array, image: MaskedImage, most_pixels: float
) -> tuple[Partition, Array]:
    """The pieces, and the region that each is part of."""
    labels, sides = regions.labels(), cell_sides(image, most_pixels)

    def link(box: Box) -> tuple[Array, Array]:
        here = labels[box.slices][..., 0]
        links = np.full(box.shape, PRESENT, np.uint8)
        for axis in range(3):
            links |= (here == np.roll(here, 1, axis)) * np.uint8(BEHIND >> axis)
        links = np.where(large[here], links & within_cells(box, sides), links) * (here > 0)
        return links, np.empty((0, *box.shape), np.float32)

    def find_owners(tile: Tile) -> Array:
        owners = np.zeros((len(tile.labels), 1), np.int64)
        owners[tile.core(tile.rows.get())] = labels[tile.box.slices]
        return owners

    cells = linked_regions(link, image.pixels.shape, (), Smallness(0), regions.workspace)
    return cells, cells.reduce(np.maximum, find_owners)[:, 0]
