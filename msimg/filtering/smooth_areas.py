"""Pixels whose whole window lies within hr, both of their own value and of its mean.

With flat weights such a pixel stays in place and takes that mean, which running sums give at a cost
that grows with the radius, not with the area. Each channel's extremes show where this holds.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array, Ints
from ..runtime.jit import compiled, inlined, lanes
from ..runtime.jit.lanes import Vector, f32, unsigned
from .window import ARRIVED, PENDING, VALUES, Paths, SampleBlock, Window

RUN = 128  # pixels of a row at a time, so that their columns stay in the fastest cache
SUM, LEAST, MOST = range(3)
FROM_OWN, FROM_MEAN, MEANS = range(3)


class Disc(NamedTuple):
    """The samples of a window that is centred on one of them."""

    rows: Array  # flat offsets to the middle row and one of each opposite pair, the longest first
    heights: Array  # the numbers of those rows that its columns have, rising
    columns: Array  # for each distance in x, the index of its height
    reach: Ints  # in z, y and x
    size: int


class Sums(NamedTuple):
    """Working space for a run of pixels."""

    columns: Array  # (height, SUM to MOST, x)
    # The greatest squared distances FROM_OWN value and FROM_MEAN, then each channel's MEANS.
    found: Array


def settle_smooth_areas(samples: SampleBlock, window: Window, paths: Paths) -> None:
    """Give those pixels their modes, if their windows lie inside the samples' box."""
    if any(side >= length > 1 for side, length in zip(window.side, samples.shape)):
        return
    channels, _, height, stride = samples.planes.shape
    disc = _disc(window)
    disc = disc._replace(rows=disc.rows @ [height * stride, stride])
    length = ((RUN + 2 * disc.reach[2]) // lanes.MOST_LANES + 2) * lanes.MOST_LANES
    columns = np.zeros((len(disc.heights), 3, length), np.float32)
    _settle(samples, paths, disc, Sums(columns, np.zeros((MEANS + channels, RUN), np.float32)))


@functools.lru_cache(8)
def _disc(window: Window) -> Disc:
    """With its rows as (z, y)."""
    spans = [range(-(side // 2), side // 2 + 1) for side in window.side[:2]]
    rows = np.array([row for row in itertools.product(*spans) if row >= (0, 0)])
    apart = np.square(rows * window.relative_spacing[:2]).sum(axis=1)
    across = np.square(np.arange(window.side[2]) * window.relative_spacing[2])
    heights = np.count_nonzero(apart + across[:, None] < window.hs**2, axis=1)
    heights = heights[heights > 0]
    rows = rows[np.argsort(apart, kind="stable")[: heights[0]]]
    reach = *np.abs(rows).max(axis=0).tolist(), len(heights) - 1
    samples = 2 * heights - 1
    size = int(2 * samples.sum() - samples[0])
    return Disc(rows, *np.unique(heights, return_inverse=True), reach, size)


@compiled
def _settle(samples: SampleBlock, paths: Paths, disc: Disc, sums: Sums) -> None:
    (channels, depth, height, stride), status = samples.planes.shape, paths.status
    deep, tall, wide = disc.reach
    # Where the block's first pixel lies among the samples.
    front = paths.origin[0] - samples.start[0]
    top = paths.origin[1] - samples.start[1]
    left = paths.origin[2] - samples.start[2]
    end = min(status.shape[2], samples.shape[2] - wide - left)
    for z in range(max(deep - front, 0), min(status.shape[0], depth - deep - front)):
        for start in range(max(wide - left, 0), end, RUN):
            count = min(RUN, end - start)
            for y in range(max(tall - top, 0), min(status.shape[1], height - tall - top)):
                first = unsigned(z), unsigned(y), unsigned(start)
                hopeful = _any_pending(status, first, count)
                for c in range(channels):
                    if hopeful:
                        at = ((c * depth + front + z) * height + top + y) * stride + left + start
                        _sum_columns(samples.planes, at - wide, count + 2 * wide, disc, sums)
                        hopeful = _sum_discs(samples.planes, at, count, c, disc, sums)
                if hopeful:
                    _take_means(paths, first, count, sums.found)


@inlined
def _any_pending(status: Array, first: Ints, count: int) -> bool:
    (z, y, start), pending = first, 0
    for x in range(count):
        lanes.keep_rolled()
        pending = status[z, y, start + x] == PENDING
        if pending:
            break
    return bool(pending)


@inlined
def _sum_columns(planes: Array, at: int, count: int, disc: Disc, sums: Sums) -> None:
    length = sums.columns.shape[2]
    for x in range(0, count, lanes.width()):
        total = least = most = lanes.load(planes, at + x)
        row = 1
        for index in range(len(disc.heights)):
            while row < disc.heights[index]:
                lanes.keep_rolled()
                above, below = _either_side(planes, at + x, disc.rows[unsigned(row)])
                total, row = total + (above + below), row + 1
                least = lanes.least(least, lanes.least(above, below))
                most = lanes.most(most, lanes.most(above, below))
            column = 3 * index * length + x
            lanes.store(sums.columns, column + SUM * length, total)
            lanes.store(sums.columns, column + LEAST * length, least)
            lanes.store(sums.columns, column + MOST * length, most)


@inlined
def _sum_discs(planes: Array, at: int, count: int, channel: int, disc: Disc, sums: Sums) -> bool:
    """Returns whether the window of any pixel may still lie within hr."""
    (columns, found), wide, best = sums, disc.reach[2], lanes.splat(1)
    length = columns.shape[2]
    for x in range(0, count, lanes.width()):
        middle = 3 * disc.columns[0] * length + wide + x
        total = lanes.load(columns, middle + SUM * length)
        least = lanes.load(columns, middle + LEAST * length)
        most = lanes.load(columns, middle + MOST * length)
        for distance in range(1, wide + 1):
            lanes.keep_rolled()
            middle = 3 * disc.columns[distance] * length + wide + x
            before, after = _either_side(columns, middle + SUM * length, distance)
            total = total + (before + after)
            before, after = _either_side(columns, middle + LEAST * length, distance)
            least = lanes.least(least, lanes.least(before, after))
            before, after = _either_side(columns, middle + MOST * length, distance)
            most = lanes.most(most, lanes.most(before, after))
        # Rounding must not move an area of one value.
        mean = lanes.least(lanes.most(total * (f32(1) / f32(disc.size)), least), most)
        lanes.store(found, (MEANS + channel) * RUN + x, mean)
        _widen(found, FROM_OWN * RUN + x, channel, lanes.load(planes, at + x), least, most)
        _widen(found, FROM_MEAN * RUN + x, channel, mean, least, most)
        best = lanes.least(lanes.load(found, FROM_OWN * RUN + x), best)
    return lanes.total(lanes.splat(1) - best) > 0


@inlined
def _either_side(array: Array, at: int, distance: int) -> tuple[Vector, Vector]:
    return lanes.load(array, at - distance), lanes.load(array, at + distance)


@inlined
def _widen(
    found: Array, at: int, channel: int, centre: Vector, least: Vector, most: Vector
) -> None:
    """Add a channel's share to a bound on the squared distance from a centre."""
    farthest = lanes.most(centre - least, most - centre)
    so_far = lanes.load(found, at) if channel else lanes.splat(0)
    lanes.store(found, at, lanes.fma(farthest, farthest, so_far))


@inlined
def _take_means(paths: Paths, first: Ints, count: int, found: Array) -> None:
    (z, y, start), modes, status = first, paths.modes, paths.status
    _, depth, height, stride = modes.shape
    for x in range(0, count, lanes.width()):
        farthest = lanes.most(
            lanes.load(found, FROM_OWN * RUN + x), lanes.load(found, FROM_MEAN * RUN + x)
        )
        smooth = (farthest < f32(1)) & (lanes.lane_numbers() < f32(count - x))
        lanes.store(found, FROM_OWN * RUN + x, farthest)
        for c in range(len(found) - MEANS):
            lanes.keep_rolled()
            at = (((VALUES + c) * depth + z) * height + y) * stride + start + x
            mean = lanes.load(found, (MEANS + c) * RUN + x)
            lanes.store(modes, at, lanes.where(smooth, mean, lanes.load(modes, at)))
    for x in range(count):
        status[z, y, start + x] = (
            ARRIVED if found[FROM_OWN, x] < f32(1) else status[z, y, start + x]
        )
