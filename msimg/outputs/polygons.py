"""A flat partition as polygons that share their borders, in pixels from the top left corner."""

from collections.abc import Iterator

import numpy as np
import shapely

from ..runtime.arrays import Array, BlockArray, Box
from ..segmentation.partition import Partition
from . import outlines

SIDE = 2048  # of the squares that are traced; fixed, so that the points do not depend on tiles


def polygons(partition: Partition) -> Iterator[tuple[Array, Array]]:
    """Batches of labels and their polygons. Each label comes once."""
    labels = partition.labels()
    boxes = Box.of(partition.shape).split((1, SIDE, SIDE))
    # Segments are yielded as soon as their last piece is traced, so few are held at a time.
    last = np.zeros(partition.count + 1, np.int32)
    for number, box in enumerate(boxes[1:], 1):
        last[labels[box.slices].ravel()] = number
    names, shapes = np.empty(0, np.uint32), np.empty(0, object)
    for number, box in enumerate(boxes):
        names, shapes = map(np.concatenate, zip((names, shapes), _pieces(labels, box)))
        ready = last[names] == number
        if ready.any():
            yield _united(names[ready], shapes[ready])
        names, shapes = names[~ready], shapes[~ready]


def _pieces(labels: BlockArray, box: Box) -> tuple[Array, Array]:
    around = box.grown((0, 1, 1), labels.shape)
    padding = [
        (around.start[i] - box.start[i] + 1, box.stop[i] + 1 - around.stop[i]) for i in (1, 2)
    ]
    known = np.pad(labels[around.slices][0, ..., 0], padding)
    names, owners, ends, points = outlines.rings_of(known)
    if not (found := len(owners)):
        return names[1:], np.empty(0, object)
    corners = points + np.array(box.start[:0:-1], float)
    loops = shapely.linearrings(corners, indices=np.arange(found).repeat(np.diff(ends, prepend=0)))
    order = np.argsort(owners, kind="stable")
    return names[1:], shapely.polygons(loops[order], indices=owners[order] - 1)


def _united(names: Array, shapes: Array) -> tuple[Array, Array]:
    order = np.argsort(names, kind="stable")
    shapes = shapes[order]
    names, starts, counts = np.unique(names[order], return_index=True, return_counts=True)
    whole = shapes[starts]
    for i in np.flatnonzero(counts > 1):
        whole[i] = shapely.union_all(shapes[starts[i] : starts[i] + counts[i]])
    return names, whole
