"""Cubic Béziers and straight lines through a chain's points, with its corners kept sharp.

Points are complex numbers, x + iy.
"""

import math
from typing import NamedTuple

from ...runtime.arrays import Array
from ...runtime.jit import compiled, inlined
from ...runtime.jit.lanes import f32

# All chosen.
SHARP = 0.38  # how far a chain turns at a corner, as 1 - cosine
CONCENTRATED = 0.55  # the least share of the turn over twice the reach that lies within the reach
FARTHEST_CORNER = 1.2  # pixels from its point, where two sides' lines meet
LONG_LINE = 12  # points
TOLERANCE_PER_POINT = 0.02  # of a small outline
BOW = 0.3  # of the tolerance: a line's mean distance from its points
CORRECTIONS = 3  # of the points' places along a curve
SMOOTH, CORNER = 0, 1


class Style(NamedTuple):
    tolerance: float  # the farthest that a point may lie from its curve
    reach: int  # points to either side, from which a direction is taken
    smoothings: int


class Work(NamedTuple):
    """Room for one chain."""

    points: Array
    marks: Array
    numbers: Array  # each point's turn, and later its place along a curve


@compiled
def fit_chains(
    points: Array, bounds: Array, loops: Array, usual: Style, work: Work, pieces: Array, ends: Array
) -> None:
    """Write each chain's pieces as rows of four control points, and where each chain's rows end.

    A straight piece's inner control points are its ends.
    """
    count = 0
    for chain in range(len(loops)):
        loop = loops[chain]
        # A loop's first and last points are only where its tracing began.
        own = points[bounds[chain] + loop : bounds[chain + 1] - loop]
        style = _for_size(own, usual)
        _mark_corners(own, loop, style, work)
        length = _arrange(own, loop, style, work)
        closed = loop and work.marks[0] != CORNER
        first = 0
        for last in range(1, length):
            if work.marks[last] == CORNER or last == length - 1:
                run = work.points[first : last + 1]
                _smooth(run, style.smoothings)
                count += _fit_run(run, closed, style, work.numbers, pieces[count:])
                first = last
        ends[chain] = count


@inlined
def _for_size(points: Array, usual: Style) -> Style:
    """A small mark's outline would shrink to nothing within the usual tolerance."""
    encloses = 4 * _length(points[-1] - points[0]) < len(points)
    if encloses and len(points) * TOLERANCE_PER_POINT < usual.tolerance:
        return Style(f32(max(len(points), 8) * TOLERANCE_PER_POINT), usual.reach, 0)
    return usual


@inlined
def _at(points: Array, i: int, loop: bool) -> complex:
    point: complex = points[i % len(points) if loop else min(max(i, 0), len(points) - 1)]
    return point


@inlined
def _turn(points: Array, i: int, loop: bool, reach: int) -> float:
    """Between the chords on either side. They leave out the point, which blur has displaced."""
    before = _at(points, i - 1, loop) - _at(points, i - 1 - reach, loop)
    after = _at(points, i + 1 + reach, loop) - _at(points, i + 1, loop)
    return _angle(before, after)


@inlined
def _mark_corners(points: Array, loop: bool, style: Style, work: Work) -> None:
    count, reach, turns = len(points), style.reach, work.numbers
    for i in range(count):
        before, after = _at(points, i - reach, loop), _at(points, i + reach, loop)
        here, work.marks[i] = points[i], SMOOTH
        turns[i] = _angle(here - before, after - here)
    for i in range(0 if loop else 2, count if loop else count - 2):
        peak = turns[i] > SHARP and count > 4 * reach
        for k in range(1, reach + 1):
            peak &= turns[i] > turns[(i - k) % count] and turns[i] >= turns[(i + k) % count]
        if peak and _turn(points, i, loop, reach) > CONCENTRATED * min(
            _turn(points, i, loop, 2 * reach), 1.0
        ):
            work.marks[i] = CORNER


@inlined
def _arrange(points: Array, loop: bool, style: Style, work: Work) -> int:
    """Copy the points with corners sharpened, a loop's from a corner on. Returns how many."""
    count, start = len(points), 0
    for i in range(count):
        work.numbers[i] = work.marks[i]
        start = i if loop and work.marks[i] == CORNER else start
    length = 0
    for k in range(count + loop):
        i = (start + k) % count
        corner = work.numbers[i] == CORNER
        work.points[length] = _sharpened(points, i, loop, style.reach) if corner else points[i]
        work.marks[length] = CORNER if corner else SMOOTH
        length += 1
    return length


@inlined
def _sharpened(points: Array, i: int, loop: bool, reach: int) -> complex:
    """Where the lines of the two sides meet, if that is near."""
    a, b = _at(points, i - 1, loop), _at(points, i + 1, loop)
    before, after = a - _at(points, i - 1 - reach, loop), _at(points, i + 1 + reach, loop) - b
    here: complex = points[i]
    if abs(_cross(before, after)) < 1e-6:
        return here
    meeting = a + before * (_cross(b - a, after) / _cross(before, after))
    return meeting if _length(meeting - here) < FARTHEST_CORNER else here


@inlined
def _smooth(run: Array, rounds: int) -> None:
    for _ in range(rounds):
        before = run[0]
        for i in range(1, len(run) - 1):
            before, run[i] = run[i], (before + 2 * run[i] + run[i + 1]) * 0.25


@inlined
def _fit_run(run: Array, closed: bool, style: Style, places: Array, pieces: Array) -> int:
    """Take the longest piece that fits, again and again. Returns how many there are."""
    first, last, count = 0, len(run) - 1, 0
    while first < last:
        straight = _longest(run, first, closed, style, places, pieces[count], True)
        end = straight
        if straight < last:
            end = _longest(run, first, closed, style, places, pieces[count], False)
        is_line = end <= straight + 1 or straight - first >= max(LONG_LINE, (end - first) // 2)
        end = straight if is_line else _before_line(run, first, end, style.tolerance)
        _fits(run, first, end, closed, style, places, pieces[count], is_line)
        first, count = end, count + 1
    return count


@inlined
def _before_line(run: Array, first: int, end: int, tolerance: float) -> int:
    """A curve's end, moved back to where a long straight line begins, which it would bend."""
    length = max(LONG_LINE, 2 * (end - first) // 3)
    for start in range(first + 2, min(end, len(run) - length)):
        if _is_straight(run[start : start + length + 1], tolerance / 4):
            return start
    return end


@inlined
def _longest(
    run: Array, first: int, closed: bool, style: Style, places: Array, piece: Array, line: bool
) -> int:
    """The end of about the longest piece that fits, by doubling and then halving."""
    good, bad, span = first + 1, len(run), 4
    while good + 1 < bad:
        end = min(first + span, bad - 1) if bad == len(run) else (good + bad) // 2
        if _fits(run, first, end, closed, style, places, piece, line):
            good, span = end, 2 * span
        else:
            bad = end
    return good


@inlined
def _fits(
    run: Array,
    first: int,
    last: int,
    closed: bool,
    style: Style,
    places: Array,
    piece: Array,
    line: bool,
) -> bool:
    part, start, end = run[first : last + 1], run[first], run[last]
    piece[0], piece[1], piece[2], piece[3] = start, start, end, end
    if line:
        return _is_straight(part, style.tolerance)
    places[0] = 0
    for i in range(1, len(part)):
        places[i] = places[i - 1] + _length(part[i] - part[i - 1]) + 1e-9
    length = places[len(part) - 1]
    for i in range(len(part)):
        places[i] /= length
    leaving = _direction(run, first, closed, style.reach)
    arriving = -_direction(run, last, closed, style.reach)
    for _ in range(CORRECTIONS):
        _set_handles(part, places, leaving, arriving, length, piece)
        if _correct_places(part, places, piece) < style.tolerance:
            return True
    return False


@inlined
def _is_straight(part: Array, tolerance: float) -> bool:
    """A bow shows sooner than scatter does, so the mean distance has a tighter limit."""
    chord, total = part[-1] - part[0], 0.0
    length = _length(chord) + 1e-9
    for point in part:
        along, off = _dot(chord, point - part[0]) / length, _cross(chord, point - part[0]) / length
        if max(abs(off), -along, along - length) > tolerance:
            return False
        total += off
    return abs(total) <= BOW * tolerance * len(part)


@inlined
def _direction(run: Array, i: int, closed: bool, reach: int) -> complex:
    if closed:
        run, reach = run[:-1], min(reach, len(run) // 4)
    chord = _at(run, i + reach, closed) - _at(run, i - reach, closed)
    return chord * (1 / (_length(chord) + 1e-9))


@inlined
def _set_handles(
    part: Array, places: Array, leaving: complex, arriving: complex, length: float, piece: Array
) -> None:
    """Their lengths by least squares, as in Schneider's method."""
    aa = ab = bb = ar = br = 0.0
    for i in range(len(part)):
        t, s = places[i], 1 - places[i]
        a, b = leaving * (3 * s * s * t), arriving * (3 * s * t * t)
        rest = part[i] - piece[0] * (s * s * (1 + 2 * t)) - piece[3] * (t * t * (1 + 2 * s))
        aa, ab, bb = aa + _dot(a, a), ab + _dot(a, b), bb + _dot(b, b)
        ar, br = ar + _dot(a, rest), br + _dot(b, rest)
    determinant = aa * bb - ab * ab + 1e-12
    first, second = (ar * bb - br * ab) / determinant, (br * aa - ar * ab) / determinant
    if not (0 < first < length and 0 < second < length):  # it would double back
        first = second = length / 3
    piece[1], piece[2] = piece[0] + leaving * first, piece[3] + arriving * second


@inlined
def _correct_places(part: Array, places: Array, piece: Array) -> float:
    """Move each point's place to where the curve passes it. Returns the largest distance."""
    worst = 0.0
    for i in range(1, len(part) - 1):
        t, s = places[i], 1 - places[i]
        velocity = 3 * (
            s * s * (piece[1] - piece[0])
            + 2 * s * t * (piece[2] - piece[1])
            + t * t * (piece[3] - piece[2])
        )
        t += _dot(part[i] - _point(piece, t), velocity) / (_dot(velocity, velocity) + 1e-9)
        places[i] = min(max(t, 0.0), 1.0)
        worst = max(worst, _length(part[i] - _point(piece, places[i])))
    return worst


@inlined
def _point(piece: Array, t: float) -> complex:
    s = 1 - t
    point: complex = s * s * (s * piece[0] + 3 * t * piece[1]) + t * t * (
        3 * s * piece[2] + t * piece[3]
    )
    return point


@inlined
def _angle(a: complex, b: complex) -> float:
    """As 1 - cosine, or 0 if either has no length."""
    lengths = _length(a) * _length(b)
    return 1 - _dot(a, b) / lengths if lengths > 1e-9 else 0.0


@inlined
def _dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@inlined
def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@inlined
def _length(a: complex) -> float:
    return math.sqrt(_dot(a, a))
