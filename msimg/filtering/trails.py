"""A path that comes to a state where another has been ends where that one ends.

With flat weights a step goes to the mean of a set of samples, so paths meet exactly, and often.
States are rounded to a grid close to the arithmetic's own precision, which makes a step depend on
its state alone. A mode is then the same whether it was looked up or walked to.
"""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array, Ints
from ..runtime.jit import compiled, inlined
from ..runtime.jit.lanes import f32, unsigned
from .slots import ANCHOR, BATCH, MOVING, OFFSET, PIXEL, STEPS, VALUE, Batch
from .window import ARRIVED, LONGEST_EXACT_PATH, PENDING, VALUES, Paths, Variant, Window, place_of

TABLE_ROWS = 1 << 14  # chosen to hold the steps nearby, within a core's cache
LEAST_STEPS, LOOSEST = 20, 0.05  # chosen: paths that must end sooner seldom meet
MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio
# A visit is the FINGERPRINT of a state, or 0 for none, and its VISITOR: a pixel's flat index times
# MOST_STEPS, plus the steps that brought it there.
FINGERPRINT, VISITOR = 0, 1
MOST_STEPS = 1 << 24
NEW, OLD = 0, 2 * BATCH


class Trails(NamedTuple):
    table: Array  # the last visit to each of some states, flat
    visits: Array  # in rows of BATCH, each slot's NEW visit and the OLD one that it replaces
    # For each pixel, its path's steps; or, if it follows another, how many more it takes than that.
    lengths: Array
    longest: int  # paths of this many steps walk alone, since a limit may have cut them short


def empty_trails(window: Window, pixels: int) -> Trails:
    pays = window.max_iter >= LEAST_STEPS and window.tol <= LOOSEST
    longest = min(window.max_iter, LONGEST_EXACT_PATH) if pays else 0
    table, visits = np.zeros(2 * TABLE_ROWS, np.int64), np.zeros(2 * OLD, np.int64)
    return Trails(table, visits, np.empty(pixels, np.int32), longest)


@inlined
def meet_trails(trails: Trails, batch: Batch, live: int, variant: Variant) -> None:
    """Leave each path's mark, and end those that find another's. Three loops beat one."""
    table, visits, state = trails.table, trails.visits, batch.state
    for slot in range(BATCH):
        fingerprint = _fingerprint(batch.words, slot, variant)
        visitor = np.int64(batch.words[PIXEL + slot]) * MOST_STEPS + int(state[STEPS + slot])
        visits[NEW + FINGERPRINT * BATCH + slot] = fingerprint * (batch.endings[slot] == MOVING)
        visits[NEW + VISITOR * BATCH + slot] = visitor
    for slot in range(live):
        row = visits[NEW + FINGERPRINT * BATCH + slot] & (TABLE_ROWS - 1)
        for part in range(2):
            visits[OLD + part * BATCH + slot] = table[2 * row + part]
            table[2 * row + part] = visits[NEW + part * BATCH + slot]
    for slot in range(BATCH):
        fingerprint = visits[NEW + FINGERPRINT * BATCH + slot]
        known = (fingerprint == visits[OLD + FINGERPRINT * BATCH + slot]) & (fingerprint != 0)
        leader = unsigned(visits[OLD + VISITOR * BATCH + slot])
        batch.endings[slot] = leader // MOST_STEPS if known else batch.endings[slot]
        state[STEPS + slot] -= f32(np.int32(leader % MOST_STEPS if known else 0))


@inlined
def _fingerprint(words: Array, slot: int, variant: Variant) -> np.int64:
    fingerprint = MIXER
    for axis in range(0 if variant.volume else 1, 3):
        fingerprint = _mixed(fingerprint, words[ANCHOR + axis * BATCH + slot])
        fingerprint = _mixed(fingerprint, words[OFFSET + axis * BATCH + slot])
    for c in range(variant.channels):
        fingerprint = _mixed(fingerprint, words[VALUE + c * BATCH + slot])
    return np.int64(fingerprint)


@inlined
def _mixed(fingerprint: np.uint64, word: int) -> np.uint64:
    product = (fingerprint ^ np.uint64(word)) * MIXER
    return product ^ (product >> np.uint64(32))


@compiled
def follow_trails(paths: Paths, status: Array, trails: Trails, variant: Variant) -> int:
    """Give each pixel that follows another its mode. Returns how many are left PENDING.

    `status` is that of the paths, but flat.
    """
    (depth, height, width), pixel, left = paths.status.shape, 0, 0
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                if status[pixel] >= 0:
                    leader = _last_leader(status, trails, pixel)
                    status[pixel] = ARRIVED if leader >= 0 else PENDING
                    if leader >= 0:
                        _share(paths.modes, place_of(leader, height, width), (z, y, x), variant)
                left += status[pixel] == PENDING
                pixel += 1
    return left


@inlined
def _last_leader(status: Array, trails: Trails, pixel: int) -> int:
    """The pixel whose mode a follower would have reached too, or -1. Notes its path's length."""
    leader, length = pixel, trails.lengths[pixel]
    for _ in range(trails.longest):  # trails can run in a circle
        leader = unsigned(status[leader])
        length += trails.lengths[leader]
        if status[leader] < 0:
            break
    trails.lengths[pixel] = length
    whole = status[leader] == ARRIVED and max(length, trails.lengths[leader]) < trails.longest
    return leader if whole else -1


@inlined
def _share(modes: Array, leader: Ints, follower: Ints, variant: Variant) -> None:
    (k, j, i), (z, y, x) = leader, follower
    for axis in range(0 if variant.volume else 1, 3):
        modes[axis, z, y, x] = modes[axis, k, j, i] + f32(leader[axis] - follower[axis])
    for c in range(VALUES, VALUES + variant.channels):
        modes[c, z, y, x] = modes[c, k, j, i]
