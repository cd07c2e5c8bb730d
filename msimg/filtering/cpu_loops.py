"""The mean shift filter on the CPU: each pixel's path to its mode.

A batch of paths steps in turn, and a path that ends gives its slot to the next pixel. The sums
over a window put neighbouring samples in a vector's lanes; all else puts neighbouring slots there.
"""

from typing import Any

from ..runtime.arrays import Array, Ints
from ..runtime.jit import compiled, inlined, lanes
from ..runtime.jit.lanes import f32, unsigned
from .profiles import FLAT
from .slots import (
    ANCHOR,
    BATCH,
    CORNER,
    COUNT,
    FIRST,
    OFFSET,
    PIXEL,
    STATUS,
    STEPS,
    VALUE,
    Batch,
    begin,
    close_gaps,
    finish,
    free_ended,
    whole_numbers,
)
from .trails import Trails, meet_trails
from .window import (
    ARRIVED,
    CHANNEL,
    PENDING,
    POSITION,
    VALUE_GRID,
    WEIGHT,
    Paths,
    Placement,
    Registers,
    SampleBlock,
    Variant,
    Window,
    follow_sample,
    has_arrived,
    nearby_sample,
    on_grid,
    place_window,
    sum_window,
)

BAND = 16  # rows whose pixels start column by column, so that a batch's windows share the cache


@compiled
def climb(
    samples: SampleBlock,
    window: Window,
    paths: Paths,
    batch: Batch,
    trails: Trails,
    variant: Variant,
) -> int:
    """Move each PENDING pixel of a block to its mode.

    A pixel whose path meets a sample or a trail takes the status of a follower. One whose window
    leaves the samples' box stays PENDING and unchanged; their number is returned.
    """
    channels, terms = variant.channels, CHANNEL + variant.channels
    centre, differences = lanes.local_vectors(channels), lanes.local_vectors(channels)
    registers = Registers(centre, differences, lanes.local_vectors(terms))
    group, totals = lanes.local_vectors(terms * lanes.MOST_LANES), lanes.local_vectors(terms)
    depth = len(paths.status)
    z = y = x = escaped = live = 0
    free = BATCH
    while True:
        while free and z < depth:
            if paths.status[z, y, x] == PENDING:
                slot = unsigned(batch.free[unsigned(free - 1)])
                if begin(samples, window, paths, (z, y, x), batch, slot, variant):
                    free -= 1
                    live = max(live, slot + 1)
            z, y, x = _next_pixel(paths.status, (unsigned(z), unsigned(y), unsigned(x)))
        live = close_gaps(batch, free, live)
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
                if variant.volume or term != POSITION:
                    totals[term] = lanes.sum_each(group, term * lanes.width())
            _step(window, batch.state, at, totals, variant)

        for slot in range(BATCH):
            batch.endings[slot] = batch.state[STATUS + slot]
        if variant.snap:
            _meet_samples(samples, window, batch, live, variant)
        elif variant.profile == FLAT and trails.longest > 0:
            meet_trails(trails, batch, live, variant)
        free = free_ended(batch, live)
        for hole in range(free):
            slot = unsigned(batch.free[hole])
            finish(samples, window, paths, batch, slot, variant)
            trails.lengths[batch.words[PIXEL + slot]] = batch.state[STEPS + slot]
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
def _next_pixel(status: Array, pixel: Ints) -> tuple[int, int, int]:
    """Down a band's columns, passing over the squares in which none is PENDING."""
    (z, y, x), (_, height, width) = pixel, status.shape
    top = y - y % BAND
    bottom = min(top + BAND, height)
    if y + 1 < bottom:
        return z, y + 1, x
    x += 1
    while x % BAND == 0 and x + BAND <= width:
        pending = False
        for row in range(top, bottom):
            lanes.keep_rolled()
            for column in range(BAND):
                pending |= status[z, unsigned(row), unsigned(x + column)] == PENDING
        if pending:
            break
        x += BAND
    if x < width:
        return z, top, x
    return (z, bottom, 0) if bottom < height else (z + 1, 0, 0)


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
    placement = Placement(
        whole_numbers(state, FIRST + slot), whole_numbers(state, COUNT + slot), offset
    )
    sum_window(samples, window, placement, registers, variant)


@inlined
def _meet_samples(
    samples: SampleBlock, window: Window, batch: Batch, live: int, variant: Variant
) -> None:
    """End the paths that are beside a sample like them."""
    for slot in range(live):
        for c in range(variant.channels):
            batch.value[c] = batch.state[VALUE + c * BATCH + slot]
        cell, ending = whole_numbers(batch.state, ANCHOR + slot), batch.endings[slot]
        leader = nearby_sample(samples, window, cell, batch.value, variant)
        batch.endings[slot] = lanes.either((leader >= 0) & (ending != PENDING), leader, ending)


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
def _step(window: Window, state: Array, at: int, totals: Any, variant: Variant) -> None:
    """Move the slots from `at` on to their windows' means, and mark those that have arrived."""
    share = f32(1) / lanes.most(totals[WEIGHT], f32(1e-30))  # an empty window gives no step
    moved = changed = lanes.splat(0)
    for axis in range(0 if variant.volume else 1, 3):
        row, step = axis * BATCH + at, totals[POSITION + axis] * share
        offset = lanes.fma(
            step, f32(1) / window.relative_spacing[axis], lanes.load(state, OFFSET + row)
        )
        if variant.profile == FLAT:
            offset = on_grid(offset, window.grid[axis])
        whole = lanes.floor(offset)
        lanes.store(state, ANCHOR + row, lanes.load(state, ANCHOR + row) + whole)
        lanes.store(state, OFFSET + row, offset - whole)
        moved = lanes.fma(step, step, moved)
    for c in range(variant.channels):
        totals[CHANNEL + c] = totals[CHANNEL + c] * share
        changed = lanes.fma(totals[CHANNEL + c], totals[CHANNEL + c], changed)
    steps, status = lanes.load(state, STEPS + at) + 1, lanes.load(state, STATUS + at)
    lanes.store(state, STEPS + at, steps)
    arrived = has_arrived(moved, changed, steps, window)
    lanes.store(state, STATUS + at, lanes.where(arrived, lanes.most(status, ARRIVED), status))
    for c in range(variant.channels):
        value = lanes.load(state, VALUE + c * BATCH + at) + totals[CHANNEL + c]
        if variant.profile == FLAT:  # a mode keeps all its digits
            value = lanes.where(arrived, value, on_grid(value, f32(VALUE_GRID)))
        lanes.store(state, VALUE + c * BATCH + at, value)
