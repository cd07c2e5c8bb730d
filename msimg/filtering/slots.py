"""The paths in progress on the CPU, each in a slot of a batch."""

from typing import NamedTuple

import numpy as np

from ..image.spaces import ABSENT
from ..runtime.arrays import Array, Ints
from ..runtime.jit import inlined
from ..runtime.jit.lanes import f32, unsigned
from .window import (
    ARRIVED,
    VALUES,
    Paths,
    SampleBlock,
    Variant,
    Window,
    anchor_of,
    nearby_sample,
    offset_from,
    place_of,
)

BATCH = 64
# The state of a batch is a row of BATCH numbers for each of these, or three rows for z, y and x.
# FIRST and COUNT give the window's samples, and CORNER the first one's distance from the centre.
FIRST, COUNT, CORNER, STATUS, STEPS, PIXEL, ANCHOR, OFFSET, VALUE = (
    BATCH * row for row in (0, 3, 6, 9, 10, 11, 12, 15, 18)
)
MOVING = -3  # a status that only slots have


class Batch(NamedTuple):
    state: Array
    words: Array  # the same memory as whole numbers, which the PIXEL's flat index is
    free: Array  # a stack of the slots that hold no path
    endings: Array  # each slot's status after a step
    value: Array  # of one path


def empty_batch(channels: int) -> Batch:
    state = np.zeros(VALUE + channels * BATCH, np.float32)
    free = np.arange(BATCH - 1, -1, -1, dtype=np.int32)
    endings, value = np.empty(BATCH, np.int32), np.empty(channels, np.float32)
    return Batch(state, state.view(np.uint32), free, endings, value)


@inlined
def begin(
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
    batch.words[PIXEL + slot] = (z * paths.status.shape[1] + y) * paths.status.shape[2] + x
    state[ANCHOR + slot], state[OFFSET + slot] = k, dz
    state[ANCHOR + BATCH + slot], state[OFFSET + BATCH + slot] = j, dy
    state[ANCHOR + 2 * BATCH + slot], state[OFFSET + 2 * BATCH + slot] = i, dx
    for c in range(variant.channels):
        state[VALUE + c * BATCH + slot] = value[c]
    return True


@inlined
def finish(
    samples: SampleBlock, window: Window, paths: Paths, batch: Batch, slot: int, variant: Variant
) -> None:
    state, (origin, modes, status) = batch.state, paths
    z, y, x = pixel = place_of(batch.words[PIXEL + slot], status.shape[1], status.shape[2])
    status[z, y, x] = batch.endings[slot]
    if batch.endings[slot] == ARRIVED:
        for axis in range(0 if variant.volume else 1, 3):
            at, stride = axis * BATCH + slot, window.stride[axis] if variant.snap else 1
            sample, offset = samples.start[axis] + int(state[ANCHOR + at]), state[OFFSET + at]
            modes[axis, z, y, x] = offset_from(origin[axis] + pixel[axis], sample, offset, stride)
        for c in range(variant.channels):
            modes[VALUES + c, z, y, x] = state[VALUE + c * BATCH + slot]


@inlined
def free_ended(batch: Batch, live: int) -> int:
    """Stack the slots whose paths have ended. Returns their number."""
    free = 0
    for slot in range(live - 1, -1, -1):
        # Writing always and counting only at times spares an unpredictable branch.
        batch.free[unsigned(free)] = slot
        free += batch.endings[unsigned(slot)] != MOVING
    return free


@inlined
def close_gaps(batch: Batch, free: int, live: int) -> int:
    """Move the last paths into slots for which no pixel was left. Returns how many are live."""
    for hole in range(free):
        if batch.free[hole] < live:
            live -= 1
            for row in range(0, len(batch.words), BATCH):
                batch.words[row + batch.free[hole]] = batch.words[row + live]
    return live


@inlined
def whole_numbers(state: Array, at: int) -> tuple[int, int, int]:
    """A slot's z, y and x, from three rows."""
    return int(state[at]), int(state[at + BATCH]), int(state[at + 2 * BATCH])
