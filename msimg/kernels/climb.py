"""The mean shift filter on the CPU: each pixel's path to its mode.

A batch of paths steps in turn, and a path that ends gives its slot to the next pixel. The sums
over a window put neighbouring samples in a vector's lanes; all else puts neighbouring slots there.
"""

from typing import Any

import numpy as np

from ..arrays import Array, Ints
from ..jit import helper, kernel
from . import lanes
from .lanes import f32, unsigned
from .window import (
    ABSENT,
    ARRIVED,
    PENDING,
    Samples,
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
FIRST, COUNT, CORNER, FATE, STEPS, PIXEL, ANCHOR, OFFSET, VALUE = (
    BATCH * row for row in (0, 3, 6, 9, 10, 11, 14, 17, 20)
)
MOVING = -3  # a fate that only slots have


def batch_state(channels: int) -> Array:
    return np.zeros(VALUE + channels * BATCH, np.float32)


@kernel
def climb(
    samples: Samples,
    window: Window,
    origin: Ints,
    modes: Array,
    fate: Array,
    state: Array,
    slots: Array,
    value: Array,
    snap: int,
    channels: int,
    volume: int,
    profile: int,
) -> int:
    """Move each PENDING pixel of the block at `origin` to its mode.

    `modes` is (3 + channels, z, y, x and padding). It gives the starting values, and takes the
    mode's offset from the pixel and its value. With `snap`, a path ends beside a sample like it.
    A pixel whose window leaves the samples' box stays PENDING and unchanged; their number is
    returned. `state`, `slots` and `value` are working space.
    """
    centre, differences = lanes.local_vectors(channels), lanes.local_vectors(channels)
    sums, totals = lanes.local_vectors(4 + channels), lanes.local_vectors(4 + channels)
    group = lanes.local_vectors((4 + channels) * lanes.MOST_LANES)
    depth, height, width = fate.shape
    stride, start = window.stride, samples.start
    z = y = x = escaped = live = 0
    free = BATCH
    for slot in range(BATCH):
        slots[slot] = BATCH - 1 - slot
    while True:
        while free and z < depth:
            if fate[z, y, x] == PENDING:
                outcome = ARRIVED
                if modes[3, z, y, x] < f32(ABSENT):
                    for c in range(channels):
                        value[c] = modes[3 + c, z, y, x]
                    k, dz = anchor_of(origin[0] + z, stride[0], start[0], snap)
                    j, dy = anchor_of(origin[1] + y, stride[1], start[1], snap)
                    i, dx = anchor_of(origin[2] + x, stride[2], start[2], snap)
                    if snap:
                        outcome = nearby_sample(samples, window, k, j, i, value, channels, volume)
                    if outcome == ARRIVED:
                        free -= 1
                        slot = unsigned(slots[free])
                        live = max(live, slot + 1)
                        state[FATE + slot], state[STEPS + slot] = MOVING, 0
                        _put(state, PIXEL + slot, z, y, x)
                        _put(state, ANCHOR + slot, k, j, i)
                        _put(state, OFFSET + slot, dz, dy, dx)
                        for c in range(channels):
                            state[VALUE + c * BATCH + slot] = value[c]
                fate[z, y, x] = outcome
            x += 1
            if x == width:
                x, y = 0, y + 1
                if y == height:
                    y, z = 0, z + 1
        for hole in range(free):  # no pixels are left, so close the gaps from the end
            if slots[hole] < live:
                live -= 1
                for row in range(0, len(state), BATCH):
                    state[row + slots[hole]] = state[row + live]
        if not live:
            return escaped

        for at in range(0, live, lanes.width()):
            _place_windows(samples, window, state, at, volume)
        for at in range(0, live, lanes.width()):
            for lane in range(min(lanes.width(), live - at)):
                slot = unsigned(at + lane)
                for c in range(channels):
                    centre[c] = lanes.splat(state[VALUE + c * BATCH + slot])
                corner = CORNER + slot
                sum_window(
                    samples, window, _get(state, FIRST + slot), _get(state, COUNT + slot),
                    (state[corner], state[corner + BATCH], state[corner + 2 * BATCH]),
                    centre, differences, sums, channels, volume, profile,
                )  # fmt: skip
                for term in range(4 + channels):
                    group[term * lanes.width() + lane] = sums[term]
            for term in range(4 + channels):
                totals[term] = lanes.sum_each(group, term * lanes.width())
            _step(window, state, at, totals, channels, volume)

        free = 0
        for slot in range(live - 1, -1, -1):
            slot = unsigned(slot)
            outcome = int(state[FATE + slot])
            if snap:
                for c in range(channels):
                    value[c] = state[VALUE + c * BATCH + slot]
                k, j, i = (
                    _cell(state, slot),
                    _cell(state, BATCH + slot),
                    _cell(state, 2 * BATCH + slot),
                )
                found = nearby_sample(samples, window, k, j, i, value, channels, volume)
                outcome = found if (found >= 0) & (outcome != PENDING) else outcome
            slots[unsigned(free)], slots[BATCH + slot] = slot, outcome
            free += outcome != MOVING
        for hole in range(free):
            slot = unsigned(slots[hole])
            k, j, i = _get(state, PIXEL + slot)
            fate[k, j, i] = slots[BATCH + slot]
            escaped += slots[BATCH + slot] == PENDING
            if slots[BATCH + slot] == ARRIVED:
                for c in range(3 + channels):
                    modes[c, k, j, i] = state[OFFSET + c * BATCH + slot]
                if snap:
                    count_in_pixels(modes, k, j, i, origin, stride)


@kernel
def request_modes(fate: Array, sample_fate: Array) -> None:
    """Make PENDING each sample that some pixel follows. Both arrays are flat."""
    for leader in fate:
        if leader >= 0:
            sample_fate[unsigned(leader)] = PENDING


@kernel
def follow_samples(
    samples: Samples,
    stride: Ints,
    origin: Ints,
    modes: Array,
    fate: Array,
    sample_modes: Array,
    sample_fate: Array,
    channels: int,
) -> int:
    """Give pixels the modes of the samples that they follow. Returns how many are PENDING."""
    escaped = 0
    for z in range(fate.shape[0]):
        for y in range(fate.shape[1]):
            for x in range(fate.shape[2]):
                follow_sample(
                    samples, stride, origin, modes, fate, z, y, x,
                    sample_modes, sample_fate, channels,
                )  # fmt: skip
                escaped += fate[z, y, x] == PENDING
    return escaped


@helper
def _cell(state: Array, at: int) -> int:
    offset = state[OFFSET + at]
    return int(state[ANCHOR + at]) + int(offset) - (offset < f32(int(offset)))


@helper
def _put(state: Array, at: int, z: float, y: float, x: float) -> None:
    state[at], state[at + BATCH], state[at + 2 * BATCH] = z, y, x


@helper
def _get(state: Array, at: int) -> tuple[int, int, int]:
    z, y, x = int(state[at]), int(state[at + BATCH]), int(state[at + 2 * BATCH])
    return unsigned(z), unsigned(y), unsigned(x)


@helper
def _place_windows(samples: Samples, window: Window, state: Array, at: int, volume: int) -> None:
    """Find the samples under the windows of the slots from `at` on, cut to the box."""
    fate = lanes.load(state, FATE + at)
    for axis in range(0 if volume else 1, 3):
        row = at + axis * BATCH
        anchor, offset = lanes.load(state, ANCHOR + row), lanes.load(state, OFFSET + row)
        first, count, corner, leaves = place_window(samples, window, axis, anchor, offset)
        fate = lanes.where(leaves, PENDING, fate)
        lanes.store(state, FIRST + row, first)
        lanes.store(state, COUNT + row, count)
        lanes.store(state, CORNER + row, corner)
    lanes.store(state, FATE + at, fate)


@helper
def _step(window: Window, state: Array, at: int, totals: Any, channels: int, volume: int) -> None:
    """Move the slots from `at` on to their windows' means, and mark those that have arrived."""
    share = f32(1) / lanes.most(totals[0], f32(1e-30))  # an empty window gives no step
    moved = changed = lanes.splat(0)
    for axis in range(0 if volume else 1, 3):
        row, step = OFFSET + axis * BATCH + at, totals[1 + axis] * share
        lanes.store(
            state, row, lanes.fma(step, f32(1) / window.pitch[axis], lanes.load(state, row))
        )
        moved = lanes.fma(step, step, moved)
    for c in range(channels):
        row, step = VALUE + c * BATCH + at, totals[4 + c] * share
        lanes.store(state, row, lanes.load(state, row) + step)
        changed = lanes.fma(step, step, changed)
    steps, fate = lanes.load(state, STEPS + at) + 1, lanes.load(state, FATE + at)
    lanes.store(state, STEPS + at, steps)
    arrived = has_arrived(moved, changed, steps, window)
    lanes.store(state, FATE + at, lanes.where(arrived, lanes.most(fate, ARRIVED), fate))
