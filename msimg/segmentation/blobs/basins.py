"""The basins of a density's modes within the foreground, and which of them are blobs."""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Array
from ...runtime.disjoint_sets import find, number_sets
from ...runtime.jit import compiled, inlined
from ...runtime.jit.lanes import f32, unsigned
from ..classical import labelling
from ..classical.labelling import BEHIND, PRESENT

# A basin's columns. The first two are maxima, and the rest are sums. RIM is the area of its faces
# with the background, DROP the slope of the heights over those, and FRAME the area of its faces on
# the image's edge. Areas are in pixels per radius, and so the same along any axis.
MODE, HEIGHT, SIZE, RIM, DROP, FRAME, COLUMNS = range(7)


class Landscape(NamedTuple):
    inside: Array
    density: Array
    heights: Array  # of the brightness above the background
    radii: tuple[float, ...]  # along each axis


class Passes(NamedTuple):
    """The faces between basins."""

    pairs: Array
    densities: Array


def basins_of(landscape: Landscape, least_dip: float, least_size: float) -> tuple[Array, ...]:
    """Each pixel's mode; each mode's basin; and a row of columns for each basin. 0 is outside.

    A mode joins its neighbour's basin if it is too small, or the density hardly dips between them.
    """
    shape = landscape.inside.shape
    links, modes = np.zeros(shape, np.uint8), np.empty(shape, np.int32)
    _link_uphill(landscape, links)
    count = labelling.label(links, modes, np.empty(links.size + 2, np.int32))
    room = 3 * int(np.count_nonzero(landscape.inside))
    table, passes = (
        np.zeros((count, COLUMNS)),
        Passes(np.empty((room, 2), np.int32), np.empty(room)),
    )
    found = _tabulate(landscape, modes, table, passes)
    order = np.argsort(-passes.densities[:found])
    basins = np.arange(count, dtype=np.int32)
    _join(
        Passes(*(column.take(order, axis=0) for column in passes)),
        least_dip,
        least_size,
        table,
        basins,
    )
    return modes, basins, table[np.unique(basins, return_index=True)[1]]


@compiled
def _link_uphill(landscape: Landscape, links: Array) -> None:
    """Link each pixel to the neighbour towards which the density rises most steeply, if any."""
    inside, density, _, radii = landscape
    depth, height, width = inside.shape
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                if not inside[z, y, x]:
                    continue
                steepest, owner, link = f32(0), (z, y, x), 0
                for axis in range(3):
                    dz, dy, dx = axis == 0, axis == 1, axis == 2
                    before, after = (z - dz, y - dy, x - dx), (z + dz, y + dy, x + dx)
                    if before[axis] >= 0 and inside[before]:
                        rise = (density[before] - density[z, y, x]) * radii[axis]
                        if rise >= steepest:  # so that a plateau is one basin
                            steepest, owner, link = rise, (z, y, x), BEHIND >> axis
                    if after[axis] < inside.shape[axis] and inside[after]:
                        rise = (density[after] - density[z, y, x]) * radii[axis]
                        if rise > steepest:
                            steepest, owner, link = rise, after, BEHIND >> axis
                links[z, y, x] |= PRESENT
                links[owner] |= link


@compiled
def _tabulate(landscape: Landscape, modes: Array, table: Array, passes: Passes) -> int:
    """Returns the number of passes."""
    _, density, heights, radii = landscape
    depth, height, width = modes.shape
    count = 0
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                if not modes[z, y, x]:
                    continue
                here = z, y, x
                row = table[unsigned(modes[here])]
                row[MODE], row[HEIGHT] = (
                    max(row[MODE], density[here]),
                    max(row[HEIGHT], heights[here]),
                )
                row[SIZE] += 1
                for axis in range(int(depth == 1), 3):
                    for way in -1, 1:
                        there = z + way * (axis == 0), y + way * (axis == 1), x + way * (axis == 2)
                        if not 0 <= there[axis] < modes.shape[axis]:
                            row[FRAME] += radii[axis]
                        elif not modes[there]:
                            row[RIM] += radii[axis]
                            row[DROP] += (heights[here] - heights[there]) * radii[axis] ** 2
                        elif modes[there] > modes[here]:
                            passes.pairs[count, 0], passes.pairs[count, 1] = (
                                modes[here],
                                modes[there],
                            )
                            passes.densities[count] = min(density[here], density[there])
                            count += 1
    return count


@compiled
def _join(passes: Passes, least_dip: float, least_size: float, table: Array, basins: Array) -> None:
    """The passes come highest first. A basin's row is that of its first mode."""
    for by_size in False, True:
        for i in range(len(passes.pairs)):
            a, b = find(basins, passes.pairs[i, 0]), find(basins, passes.pairs[i, 1])
            lower = min(table[a, MODE], table[b, MODE])
            dip = (lower - passes.densities[i]) / max(lower, 1.0) ** 2  # less in a large blob
            small = min(table[a, SIZE], table[b, SIZE]) < least_size
            if a != b and (small if by_size else dip < least_dip):
                basins[max(a, b)] = min(a, b)
                _add_row(table[min(a, b)], table[max(a, b)])
    number_sets(basins, len(basins))


@inlined
def _add_row(total: Array, part: Array) -> None:
    for column in range(COLUMNS):
        both = total[column] + part[column]
        total[column] = max(total[column], part[column]) if column < SIZE else both
