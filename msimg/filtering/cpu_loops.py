"""The mean shift filter on the CPU: each pixel's path to its mode.

A batch of paths steps in turn, and a path that ends gives its slot to the next pixel. The sums
over a window put neighbouring samples in a vector's lanes; all else puts neighbouring slots there.
"""

from typing import Any, NamedTuple

import numpy as np

from ..image.spaces import ABSENT
from ..runtime.arrays import Array, Ints
from ..runtime.jit import compiled, inlined, lanes
from ..runtime.jit.lanes import f32, unsigned
from .window import (
    ARRIVED,
    CHANNEL,
    PENDING,
    POSITION,
    VALUES,
    WEIGHT,
    Paths,
    Placement,
    Registers,
    SampleBlock,
    Variant,
    Window,
    anchor_of,
    count_in_pixels,
    follow_sample,
    has_arrived,
    nearby_sample,
    place_window,
    sum_window,
)

BATCH = 64
# The state of a batch is a row of BATCH numbers for each of these, or three rows for z, y and x.
# FIRST and COUNT give the window's samples, and CORNER the first one's distance from the centre.
FIRST, COUNT, CORNER, STATUS, STEPS, PIXEL, ANCHOR, OFFSET, VALUE = (
    BATCH * row for row in (0, 3, 6, 9, 10, 11, 14, 17, 20)
)
MOVING = -3  # a status that only slots have


class Batch(NamedTuple):
    """Working space for the paths in progress."""

    state: Array
    free: Array  # a stack of the slots that hold no path
    endings: Array  # each slot's status after a step
    value: Array  # of one path


def empty_batch(channels: int) -> Batch:
    state = np.zeros(VALUE + channels * BATCH, np.float32)
    free = np.arange(BATCH - 1, -1, -1, dtype=np.int32)
    return Batch(state, free, np.empty(BATCH, np.int32), np.empty(channels, np.float32))


@compiled
def climb(
    samples: SampleBlock, window: Window, paths: Paths, batch: Batch, variant: Variant
) -> int:
    """Move each PENDING pixel of a block to its mode.

    A pixel whose window leaves the samples' box stays PENDING and unchanged; their number is
    returned.
    """
    channels, terms = variant.channels, CHANNEL + variant.channels
    centre, differences = lanes.local_vectors(channels), lanes.local_vectors(channels)
    registers = Registers(centre, differences, lanes.local_vectors(terms))
    group, totals = lanes.local_vectors(terms * lanes.MOST_LANES), lanes.local_vectors(terms)
    depth, height, width = paths.status.shape
    z = y = x = escaped = live = 0
    free = BATCH
    while True:
        while free and z < depth:
            if paths.status[z, y, x] == PENDING:
                slot = unsigned(batch.free[unsigned(free - 1)])
                if _begin(samples, window, paths, (z, y, x), batch, slot, variant):
                    free -= 1
                    live = max(live, slot + 1)
            x += 1
            if x == width:
                x, y = 0, y + 1
                if y == height:
                    y, z = 0, z + 1
        live = _close_gaps(batch, free, live)
        if not live:
            return escaped

        for at in range(0, live, lanes.width()):
            _place_windows(samples, window, batch.state, at, variant.volume)
        for at in range(0, live, lanes.width()):
            for lane in range(min(lanes.width(), live - at)):
                _sum_slot(samples, window, batch.state, unsigned(at + lane), registers, variant)
                for term in range(terms):
                    group[term * lanes.width() + lane] = registers.sums[term]
            for term in range(terms):
                totals[term] = lanes.sum_each(group, term * lanes.width())
            _step(window, batch.state, at, totals, channels, variant.volume)

        free = _free_ended(samples, window, batch, live, variant)
        for hole in range(free):
            slot = unsigned(batch.free[hole])
            _finish(window, paths, batch, slot, variant)
            escaped += batch.endings[slot] == PENDING


@compiled
def request_modes(status: Array, sample_status: Array) -> None:
    """Make PENDING each sample that some pixel follows. Both arrays are flat."""
    for leader in status:
        if leader >= 0:
            sample_status[unsigned(leader)] = PENDING


@compiled
def follow_samples(
    samples: SampleBlock, stride: Ints, paths: Paths, leaders: Paths, channels: int
) -> int:
    """Give pixels the modes of the samples that they follow. Returns how many are PENDING."""
    status, escaped = paths.status, 0
    for z in range(status.shape[0]):
        for y in range(status.shape[1]):
            for x in range(status.shape[2]):
                follow_sample(samples, stride, paths, leaders, (z, y, x), channels)
                escaped += status[z, y, x] == PENDING
    return escaped


@inlined
def _begin(
    samples: SampleBlock,
    window: Window,
    paths: Paths,
    pixel: Ints,
    batch: Batch,
    slot: int,
    variant: Variant,
) -> bool:
    """Start a pixel's path in a slot, unless it is masked or can follow a sample at once."""
    (z, y, x), state, value = pixel, batch.state, batch.value
    paths.status[z, y, x] = ARRIVED
    if not paths.modes[VALUES, z, y, x] < f32(ABSENT):
        return False
    for c in range(variant.channels):
        value[c] = paths.modes[VALUES + c, z, y, x]
    k, dz = anchor_of(paths.origin[0] + z, window.stride[0], samples.start[0], variant.snap)
    j, dy = anchor_of(paths.origin[1] + y, window.stride[1], samples.start[1], variant.snap)
    i, dx = anchor_of(paths.origin[2] + x, window.stride[2], samples.start[2], variant.snap)
    if variant.snap:
        leader = nearby_sample(samples, window, (k, j, i), value, variant)
        if leader >= 0:
            paths.status[z, y, x] = leader
            return False
    state[STATUS + slot], state[STEPS + slot] = MOVING, 0
    _put(state, PIXEL + slot, z, y, x)
    _put(state, ANCHOR + slot, k, j, i)
    _put(state, OFFSET + slot, dz, dy, dx)
    for c in range(variant.channels):
        state[VALUE + c * BATCH + slot] = value[c]
    return True


@inlined
def _close_gaps(batch: Batch, free: int, live: int) -> int:
    """Move the last paths into slots for which no pixel was left. Returns how many are live."""
    for hole in range(free):
        if batch.free[hole] < live:
            live -= 1
            for row in range(0, len(batch.state), BATCH):
                batch.state[row + batch.free[hole]] = batch.state[row + live]
    return live


@inlined
def _sum_slot(
    samples: SampleBlock,
    window: Window,
    state: Array,
    slot: int,
    registers: Registers,
    variant: Variant,
) -> None:
    for c in range(variant.channels):
        registers.centre[c] = lanes.splat(state[VALUE + c * BATCH + slot])
    corner = CORNER + slot
    offset = state[corner], state[corner + BATCH], state[corner + 2 * BATCH]
    placement = Placement(_get(state, FIRST + slot), _get(state, COUNT + slot), offset)
    sum_window(samples, window, placement, registers, variant)


@inlined
def _free_ended(
    samples: SampleBlock, window: Window, batch: Batch, live: int, variant: Variant
) -> int:
    """Note each slot's status, and stack those whose paths have ended. Returns their number."""
    state, free = batch.state, 0
    for slot in range(live - 1, -1, -1):
        slot = unsigned(slot)
        ending = int(state[STATUS + slot])
        if variant.snap:
            for c in range(variant.channels):
                batch.value[c] = state[VALUE + c * BATCH + slot]
            cell = _cell(state, slot), _cell(state, BATCH + slot), _cell(state, 2 * BATCH + slot)
            leader = nearby_sample(samples, window, cell, batch.value, variant)
            ending = leader if (leader >= 0) & (ending != PENDING) else ending
        # Writing always and counting only at times spares an unpredictable branch.
        batch.free[unsigned(free)], batch.endings[slot] = slot, ending
        free += ending != MOVING
    return free


@inlined
def _finish(window: Window, paths: Paths, batch: Batch, slot: int, variant: Variant) -> None:
    z, y, x = _get(batch.state, PIXEL + slot)
    paths.status[z, y, x] = batch.endings[slot]
    if batch.endings[slot] == ARRIVED:
        for plane in range(VALUES + variant.channels):
            paths.modes[plane, z, y, x] = batch.state[OFFSET + plane * BATCH + slot]
        if variant.snap:
            count_in_pixels(paths.modes, z, y, x, paths.origin, window.stride)


@inlined
def _cell(state: Array, at: int) -> int:
    offset = state[OFFSET + at]
    return int(state[ANCHOR + at]) + int(offset) - (offset < f32(int(offset)))


@inlined
def _put(state: Array, at: int, z: float, y: float, x: float) -> None:
    state[at], state[at + BATCH], state[at + 2 * BATCH] = z, y, x


@inlined
def _get(state: Array, at: int) -> tuple[int, int, int]:
    z, y, x = int(state[at]), int(state[at + BATCH]), int(state[at + 2 * BATCH])
    return unsigned(z), unsigned(y), unsigned(x)


@inlined
def _place_windows(
    samples: SampleBlock, window: Window, state: Array, at: int, volume: int
) -> None:
    """Find the samples under the windows of the slots from `at` on, cut to the box."""
    status = lanes.load(state, STATUS + at)
    for axis in range(0 if volume else 1, 3):
        row = at + axis * BATCH
        anchor, offset = lanes.load(state, ANCHOR + row), lanes.load(state, OFFSET + row)
        first, count, corner, leaves = place_window(samples, window, axis, anchor, offset)
        status = lanes.where(leaves, PENDING, status)
        lanes.store(state, FIRST + row, first)
        lanes.store(state, COUNT + row, count)
        lanes.store(state, CORNER + row, corner)
    lanes.store(state, STATUS + at, status)


@inlined
def _step(window: Window, state: Array, at: int, totals: Any, channels: int, volume: int) -> None:
    """Move the slots from `at` on to their windows' means, and mark those that have arrived."""
    share = f32(1) / lanes.most(totals[WEIGHT], f32(1e-30))  # an empty window gives no step
    moved = changed = lanes.splat(0)
    for axis in range(0 if volume else 1, 3):
        row, step = OFFSET + axis * BATCH + at, totals[POSITION + axis] * share
        lanes.store(
            state,
            row,
            lanes.fma(step, f32(1) / window.relative_spacing[axis], lanes.load(state, row)),
        )
        moved = lanes.fma(step, step, moved)
    for c in range(channels):
        row, step = VALUE + c * BATCH + at, totals[CHANNEL + c] * share
        lanes.store(state, row, lanes.load(state, row) + step)
        changed = lanes.fma(step, step, changed)
    steps, status = lanes.load(state, STEPS + at) + 1, lanes.load(state, STATUS + at)
    lanes.store(state, STEPS + at, steps)
    arrived = has_arrived(moved, changed, steps, window)
    lanes.store(state, STATUS + at, lanes.where(arrived, lanes.most(status, ARRIVED), status))
