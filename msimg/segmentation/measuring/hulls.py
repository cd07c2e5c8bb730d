"""How many pixels lie in each segment's convex hull.

As in scikit-image, the hull is that of the midpoints of the pixels' faces, and a pixel counts if
its centre lies in it or on it. Only the two ends of each of a segment's rows matter.
"""

import math
from typing import NamedTuple

import numpy as np

from ...runtime import threads
from ...runtime.arrays import Array, Extent
from ...runtime.jit import compiled, inlined
from ...runtime.jit.lanes import unsigned
from ..partition import Partition

EMPTY = 1 << 29  # the ends of a row in which a segment has no pixel
MIDPOINTS = np.vstack([np.eye(3), -np.eye(3)]) / 2
ROUNDING = 1e-9


class Spans(NamedTuple):
    """Every row of every segment's bounding box."""

    ends: Array  # the lowest x, and the highest negated, so that both sides are minima
    starts: Array  # where each segment's rows begin
    corners: Array  # each box's lowest z, y and x
    sides: Array


def convex_areas(partition: Partition, lowest: Array, highest: Array) -> Array:
    """`lowest` and `highest` are the corners of the segments' boxes."""
    sides = highest + 1 - lowest
    starts = np.r_[0, np.cumsum(sides[:, 0] * sides[:, 1])]
    ends = partition.workspace.table(starts[-1], 2, np.int32)
    ends[:] = EMPTY
    spans = Spans(ends, starts, np.ascontiguousarray(lowest), np.ascontiguousarray(sides))
    for tile in partition.tiles:
        _find_ends(tile.rows.get(), tile.labels, Extent.of(tile.box, partition.shape), spans)

    areas = np.ones(partition.count, np.int64)
    _count_flat(spans, np.empty((2 * sides[:, 1].max(initial=0) + 1, 2), np.int64), areas)
    deep = np.flatnonzero(sides[:, 0] > 1)
    boxes = (ends[starts[i] : starts[i + 1]].reshape(*sides[i, :2], 2) for i in deep)
    areas[deep] = threads.each(_convex_volume, boxes)
    return areas


@compiled
def _find_ends(rows: Array, labels: Array, extent: Extent, spans: Spans) -> None:
    origin, core, _ = extent
    for z in range(core[0]):
        for y in range(core[1]):
            first = 0
            for x in range(core[2]):
                if x + 1 < core[2] and rows[z, y, x + 1] == rows[z, y, x]:
                    continue
                segment = labels[unsigned(rows[z, y, x])] - 1
                if segment >= 0:
                    corner, height = spans.corners[segment], spans.sides[segment, 1]
                    row = (origin[0] + z - corner[0]) * height + origin[1] + y - corner[1]
                    ends = spans.ends[spans.starts[segment] + row]
                    ends[0] = min(ends[0], origin[2] + first)
                    ends[1] = min(ends[1], -origin[2] - x)
                first = x + 1


@compiled
def _count_flat(spans: Spans, vertices: Array, areas: Array) -> None:
    """For the segments that lie in one slice. Being connected, they have no empty row."""
    for segment in range(len(areas)):
        if spans.sides[segment, 0] == 1:
            ends = spans.ends[spans.starts[segment] : spans.starts[segment + 1]]
            areas[segment] = len(ends)
            for side in range(2):
                areas[segment] -= _sum_of_ends(vertices, _one_side(ends, side, vertices))


@inlined
def _one_side(ends: Array, side: int, vertices: Array) -> int:
    """List the vertices of the hull's side, as (y, x) in half pixels. Returns their number."""
    count = 0
    for y in range(-1, 2 * len(ends)):
        above, below = max(y // 2, 0), min((y + 1) // 2, len(ends) - 1)
        x = 2 * min(ends[above, side], ends[below, side]) - (y % 2 == 0)
        while count > 1:
            (y0, x0), (y1, x1) = vertices[count - 2], vertices[count - 1]
            if (x1 - x0) * (y - y0) < (x - x0) * (y1 - y0):
                break
            count -= 1
        vertices[count, 0], vertices[count, 1] = y, x
        count += 1
    return count


@inlined
def _sum_of_ends(vertices: Array, count: int) -> int:
    """Over the rows, of the first whole x that a side lets in."""
    total = 0
    for i in range(count - 1):
        (y0, x0), (y1, x1) = vertices[i], vertices[i + 1]
        for y in range(y0 + y0 % 2, y1, 2):
            total -= -(x0 * (y1 - y0) + (x1 - x0) * (y - y0)) // (2 * (y1 - y0))
    return total


def _convex_volume(ends: Array) -> int:
    """From a segment's ends, as (z, y, side)."""
    from scipy.spatial import ConvexHull

    points = np.empty((ends.size, 3))
    points = points[: _list_corners(ends, points)]
    facets = ConvexHull((points[:, None] + MIDPOINTS).reshape(-1, 3)).equations
    return _count_within(facets, ends.shape[0], ends.shape[1])


@compiled
def _list_corners(ends: Array, points: Array) -> int:
    """The ends that stand out from their neighbours along z and y. No others are vertices."""
    depth, height, _ = ends.shape
    count = 0
    for z in range(depth):
        for y in range(height):
            for side in range(2):
                x = ends[z, y, side]
                if 0 < z < depth - 1 and ends[z - 1, y, side] + ends[z + 1, y, side] <= 2 * x:
                    continue
                if 0 < y < height - 1 and ends[z, y - 1, side] + ends[z, y + 1, side] <= 2 * x:
                    continue
                points[count, 0], points[count, 1], points[count, 2] = z, y, -x if side else x
                count += x != EMPTY
    return count


@compiled
def _count_within(facets: Array, depth: int, height: int) -> int:
    """A facet is its outward normal and an offset."""
    total = 0
    for z in range(depth):
        for y in range(height):
            low, high = -float(EMPTY), float(EMPTY)
            for facet in facets:
                room = ROUNDING - facet[0] * z - facet[1] * y - facet[3]
                if facet[2] > ROUNDING:
                    high = min(high, room / facet[2])
                elif facet[2] < -ROUNDING:
                    low = max(low, room / facet[2])
                elif room < 0:
                    high = -float(EMPTY) - 1
                if high < low:
                    break
            total += max(math.floor(high) + 1 - math.ceil(low), 0)
    return total
