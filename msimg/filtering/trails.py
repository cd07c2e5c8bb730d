"""A path that comes to a state where another has been ends where that one ends.

With flat weights a step goes to the mean of a set of samples, so paths meet exactly, and often.
States are rounded to a grid close to the arithmetic's own precision, which makes a step depend on
its state alone. A mode is then the same whether it was looked up or walked to.
"""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array
from ..runtime.jit import compiled, inlined
from ..runtime.jit.lanes import f32, unsigned
from .slots import ANCHOR, BATCH, MOVING, OFFSET, PIXEL, STEPS, VALUE, Batch
from .window import ARRIVED, LONGEST_EXACT_PATH, PENDING, Paths, Variant, Window, place_of

TABLE_ROWS = 1 << 15  # chosen to hold a band's steps, within a core's cache
LEAST_STEPS = 20  # with a lower limit, so many paths are cut short that looking up does not pay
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
    longest = min(window.max_iter, LONGEST_EXACT_PATH) if window.max_iter >= LEAST_STEPS else 0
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
        visitor = unsigned(visits[OLD + VISITOR * BATCH + slot])
        batch.endings[slot] = visitor // MOST_STEPS if known else batch.endings[slot]
        state[STEPS + slot] -= f32(np.int32(visitor % MOST_STEPS if known else 0))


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
def follow_trails(paths: Paths, status: Array, trails: Trails) -> int:
    """Give each pixel that follows another its mode. Returns how many are left PENDING.

    `status` is that of the paths, but flat.
    """
    modes, (_, height, width), lengths = paths.modes, paths.status.shape, trails.lengths
    left = 0
    for pixel in range(len(status)):
        if status[pixel] >= 0:
            leader, length, hops = pixel, lengths[pixel], 0
            while status[leader] >= 0 and hops < trails.longest:  # trails can run in a circle
                leader = unsigned(status[leader])
                length, hops = length + lengths[leader], hops + 1
            whole = status[leader] == ARRIVED and max(length, lengths[leader]) < trails.longest
            status[pixel], lengths[pixel] = ARRIVED if whole else PENDING, length
            if whole:
                z, y, x = place_of(pixel, height, width)
                k, j, i = place_of(leader, height, width)
                for plane in range(len(modes)):
                    modes[plane, z, y, x] = modes[plane, k, j, i]
                modes[0, z, y, x] += f32(k - z)
                modes[1, z, y, x] += f32(j - y)
                modes[2, z, y, x] += f32(i - x)
        left += status[pixel] == PENDING
    return left
