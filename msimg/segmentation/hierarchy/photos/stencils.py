"""Arithmetic on whole planes, each held as one flat, padded row of a two-axis array.

A step along an axis is a fixed distance in such a row. Results within a stencil's reach of a
plane's faces are meaningless, and callers crop them.
"""

from ....runtime.arrays import Array, Ints
from ....runtime.jit import compiled, lanes
from ....runtime.jit.lanes import f32, unsigned

DIAGONAL = 0.7  # about the root of a half


@compiled
def gradient(planes: Array, steps: Ints, gains: tuple[float, ...], out: Array) -> None:
    """The length of the gradient over all planes. Steps and gains are (z, y, x)."""
    count, length = planes.shape
    reach = steps[1]
    last = length - reach - lanes.width()
    for start in range(reach, last + lanes.width(), lanes.width()):
        at, power = min(start, last), lanes.splat(0)
        for plane in range(count):
            here = plane * length + at
            for axis in range(1, 3):
                after = lanes.load(planes, here + steps[axis])
                change = after - lanes.load(planes, here - steps[axis])
                power = lanes.fma(change * gains[axis], change * gains[axis], power)
        lanes.store(out, at, lanes.sqrt(power))


@compiled
def texture(lightness: tuple[Array, ...], down: int, gains: tuple[float, ...], out: Array) -> None:
    """From a plane, its fine blur and its middle one: eight planes, whatever the contrast.

    They are the slopes in four directions, spots and grain; then how upright and how slanted it is.
    """
    (sharp, fine, middle), length = lightness, out.shape[1]
    for at in range(down, length - down - lanes.width(), lanes.width()):
        dy = (lanes.load(fine, at + down) - lanes.load(fine, at - down)) * gains[1]
        dx = (lanes.load(fine, at + 1) - lanes.load(fine, at - 1)) * gains[2]
        spots = lanes.load(fine, at) - lanes.load(middle, at)
        grain = (lanes.load(sharp, at) - lanes.load(fine, at)) * f32(2)
        power = dy * dy + dx * dx
        share = f32(1) / (lanes.sqrt(power + power + spots * spots + grain * grain) + f32(1))
        diagonal, other = (dy + dx) * f32(DIAGONAL), (dy - dx) * f32(DIAGONAL)
        for plane, part in enumerate((dy, dx, diagonal, other, spots, grain)):
            lanes.store(out, plane * length + at, lanes.most(part, f32(0) - part) * share)
        lanes.store(out, 6 * length + at, (dx * dx - dy * dy) / (power + f32(1)))
        lanes.store(out, 7 * length + at, (dx + dx) * dy / (power + f32(1)))


@compiled
def logarithm(plane: Array, floor: float, out: Array) -> None:
    """log(plane + floor), the same for a pixel wherever it lies in the plane."""
    for at in range(0, len(plane), lanes.width()):
        lanes.store(out, at, lanes.log(lanes.most(lanes.load(plane, at), f32(0)) + floor))


@compiled
def append_level(plane: Array, gain: float, offset: float, levels: float, codes: Array) -> None:
    """Give each code one more digit, in the base `levels`: the plane's value, scaled and cut."""
    for at in range(0, len(plane), lanes.width()):
        level = lanes.floor(lanes.fma(lanes.load(plane, at), gain, offset))
        level = lanes.least(lanes.most(level, f32(0)), levels - f32(1))
        lanes.store(codes, at, lanes.fma(lanes.load(codes, at), levels, level))


@compiled
def count_pairs(codes: Array, offsets: Array, counts: Array) -> None:
    """Count the pairs of codes that lie an offset apart, at every third place. 0 is for none."""
    for offset in offsets:
        for at in range(0, len(codes) - 2 * offset, 3):
            counts[codes[unsigned(at)], codes[unsigned(at + 2 * offset)]] += 1


@compiled
def highest_entry(codes: Array, offsets: Array, table: Array, out: Array) -> None:
    """Of the pairs of codes on opposite sides of each place, the highest entry in the table."""
    for offset in offsets:
        for at in range(len(codes) - 2 * offset):
            entry = table[codes[unsigned(at)], codes[unsigned(at + 2 * offset)]]
            out[unsigned(at + offset)] = max(out[unsigned(at + offset)], entry)
