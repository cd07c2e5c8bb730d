"""Regions of a large image, found in a small copy and then fitted to the full-size pixels."""

import numpy as np

from ..arrays import Array, Box
from ..engine.workspace import Workspace
from ..kernels import scaling
from ..scene import Scene
from ..spaces import Space, unrolled
from . import measure
from .merging import linked_regions
from .partition import Partition


def shrink(scene: Scene, space: Space, factor: int, workspace: Workspace) -> Scene:
    """The scene's features, averaged over squares of `factor` pixels."""
    step = 1, factor, factor
    shape = Box.of(scene.shape).coarse(step).stop

    def cells(box: Box) -> Array:
        pixels = box.fine(step, scene.shape)
        sums = np.zeros((*box.shape[1:], scene.bands), np.float32)
        counts = np.zeros(box.shape[1:], np.float32)
        scaling.shrink(space.planes(*scene.read(pixels)), pixels.shape[2], factor, sums, counts)
        with np.errstate(invalid="ignore"):
            return (sums / counts[..., None])[None]

    boxes = Box.of(shape).blocks((1 << 20) // (factor**2 * scene.bands))
    pixels = workspace.assemble((*shape, scene.bands), np.float32, cells, boxes)
    if scene.valid is None:
        return Scene(pixels, None, scene.spacing)
    valid = workspace.assemble(
        shape, bool, lambda box: ~np.isnan(pixels[box.slices][..., 0]), boxes
    )
    return Scene(pixels, valid, scene.spacing)


def enlarge(
    regions: Partition,
    small: Scene,
    scene: Scene,
    space: Space,
    factor: int,
    noise: float,
    min_size: int,
) -> Partition:
    """Redraw the small copy's regions at full size. What they cannot explain becomes a new one."""
    labels, means = regions.labels(), measure.means(regions, small).astype(np.float32)
    tolerance, oddness = 6 + 2 * noise, 14 + 1.5 * noise

    def link(box: Box) -> tuple[Array, Array]:
        planes = space.planes(*scene.read(box))
        cells = box.coarse((1, factor, factor))
        known = cells.grown((0, 1, 1), small.shape)
        corner = tuple(start - 1 for start in cells.start[1:])
        padding = [
            (known.start[i] - cells.start[i] + 1, cells.stop[i] + 1 - known.stop[i]) for i in (1, 2)
        ]
        cell_labels = np.pad(labels[known.slices][0, ..., 0], padding)
        cell_values = np.pad(np.nan_to_num(small.pixels[known.slices][0]), [*padding, (0, 0)])
        choices, links = np.empty(box.shape[1:], np.int32), np.empty(box.shape, np.uint8)
        scaling.choose_regions(
            planes, box.start[1:], factor, corner, cell_values, cell_labels, means, tolerance,
            oddness, choices, np.empty((2, 9), np.int32), np.zeros(10, np.float32),
            unrolled(scene.bands),
        )  # fmt: skip
        scaling.link_choices(choices, planes, oddness / 2, links)
        return links, planes

    # Fragments of a few cells have no cues of their own, so they go by colour alone.
    smallest = max(min_size, min(8 * factor**2, 128))
    return linked_regions(link, scene.pixels.shape, (), smallest, regions.workspace)
