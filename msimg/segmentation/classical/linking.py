"""Which neighbouring pixels belong together, going by their modes."""

from typing import NamedTuple

import numpy as np

from ...filtering.window import VALUES
from ...image.spaces import ABSENT
from ...runtime.arrays import Array, Box, Ints
from ...runtime.jit import compiled, inlined, lanes
from ...runtime.jit.lanes import Vector, f32, unsigned
from .labelling import BEHIND, PRESENT

IN_LINE = 0.5  # chosen: the least cosine between the steps to a blend and on from it


class Tolerances(NamedTuple):
    """How close two linked modes are."""

    relative_spacing: tuple[float, ...]
    spatial: float  # beyond their pixels' own distance
    range: float
    # They also lie in one cell of a grid of values, with this many cells to the unit. A chain of
    # links then cannot cross a gradual edge, and on a smooth slope borders follow its contours.
    cells: float


def within_cells(box: Box, sides: Ints) -> Array:
    """For each pixel of a box, the links that cross no line of a grid from the image's origin."""
    z, y, x = (
        (np.arange(start, stop) % side > 0) * np.uint8(BEHIND >> axis)
        for axis, (start, stop, side) in enumerate(zip(*box, sides))
    )
    links: Array = (z[:, None] | y | PRESENT)[..., None] | x
    return links


@compiled
def link_modes(
    modes: Array, tolerances: Tolerances, links: Array, rows: Array, channels: int
) -> None:
    """`rows` is zeroed working space of three padded rows."""
    depth, height, width = links.shape
    spacing, stride = tolerances.relative_spacing, modes.shape[3]
    plane = depth * height * stride
    for z in range(depth):
        for y in range(height):
            first = (z * height + y) * stride
            for axis in range(3):
                skip, back = axis == 2, (height * stride, stride, 1)[axis]
                limit = tolerances.spatial + spacing[axis]
                for x in range(skip, width if (z, y, 1)[axis] else 0, lanes.width()):
                    near = alike = crossed = lanes.splat(0)
                    for other in range(3):
                        gap = _difference(modes, first + x + other * plane, back)
                        gap = (gap + f32(other == axis)) * spacing[other]
                        near = lanes.fma(gap, gap, near)
                    for c in range(VALUES, VALUES + channels):
                        here = lanes.load(modes, first + x + c * plane)
                        there = lanes.load(modes, first + x + c * plane - back)
                        alike = lanes.fma(here - there, here - there, alike)
                        gap = _cell(here, tolerances.cells) - _cell(there, tolerances.cells)
                        crossed = lanes.fma(gap, gap, crossed)
                    linked = (near < limit * limit) & (alike < tolerances.range * tolerances.range)
                    linked = linked & (crossed < f32(1))
                    lanes.store(rows, axis * stride + x, lanes.where(linked, BEHIND >> axis, 0))
            for x in range(width):
                bits = int(rows[0, x] + rows[1, x] + rows[2, x]) | PRESENT
                links[z, y, x] = bits if modes[VALUES, z, y, x] < f32(ABSENT) else 0


@inlined
def _cell(value: Vector, cells: float) -> Vector:
    return lanes.floor(lanes.fma(value, cells, f32(0.5)))  # grey's chroma is in the middle of one


@inlined
def _difference(planes: Array, at: int, back: int) -> Vector:
    return lanes.load(planes, at) - lanes.load(planes, at - back)


@compiled
def find_blends(modes: Array, width: int, least: float, pulls: Array, channels: int) -> None:
    """Mark the pixels that lie on the slope of an edge, with the side that each is more like.

    Along the axis where its two neighbours differ most, a blend lies between them, and further than
    `least` from both. Its pull is that axis's bit of `links`, negative if it points backwards.
    """
    _, depth, height, stride = modes.shape
    plane = depth * height * stride
    for z in range(depth):
        for y in range(height):
            inside = 0 < z < depth - 1, 0 < y < height - 1, True
            for x in range(0, width, lanes.width()):
                at = (z * height + y) * stride + x
                widest = pull = lanes.splat(0)
                for axis in range(3):
                    if not inside[axis]:
                        continue
                    step = (height * stride, stride, 1)[axis]
                    before = after = along = lanes.splat(0)
                    for c in range(VALUES, VALUES + channels):
                        to_here = _difference(modes, at + c * plane, step)
                        onward = _difference(modes, at + c * plane + step, step)
                        before = lanes.fma(to_here, to_here, before)
                        after = lanes.fma(onward, onward, after)
                        along = lanes.fma(to_here, onward, along)
                    present = before + after < f32(ABSENT)
                    span = lanes.where(present, before + after + along + along, 0)
                    in_line = lanes.sqrt(before * after) * f32(IN_LINE) < along
                    between = in_line & (least * least < lanes.least(before, after))
                    side = lanes.where(after < before, BEHIND >> axis, -(BEHIND >> axis))
                    pull = lanes.where(widest < span, lanes.where(between, side, 0), pull)
                    widest = lanes.most(span, widest)
                lanes.store(pulls, at, pull)


@compiled
def link_blends(pulls: Array, links: Array) -> None:
    """Link each blend to its side alone, so that blends form no rims and bridge nothing."""
    depth, height, width = links.shape
    for z in range(depth):
        for y in range(height):
            back, up = unsigned(max(z - 1, 0)), unsigned(max(y - 1, 0))
            for x in range(width):
                here, bits = pulls[z, y, x], links[z, y, x] & PRESENT
                before = pulls[back, y, x], pulls[z, up, x], pulls[z, y, unsigned(max(x - 1, 0))]
                for axis in range(3):
                    bit = BEHIND >> axis
                    plain = (here == 0) & (before[axis] == 0)
                    pulled = (here == f32(-bit)) | (before[axis] == f32(bit))
                    bits |= (links[z, y, x] & bit) * plain | bit * pulled
                links[z, y, x] = bits
