"""Between a flat image and a copy whose every pixel, a cell, stands for a square of its pixels."""

from typing import NamedTuple

from ....image.spaces import ABSENT
from ....runtime.arrays import Array, Ints
from ....runtime.jit import compiled, inlined
from ....runtime.jit.lanes import f32, unsigned
from ...classical.labelling import ABOVE, LEFT, PRESENT

MASKED, ODD = 0, -1  # choices that are not labels
AROUND = 9  # a cell and its neighbours


@compiled
def shrink(planes: Array, width: int, factor: int, sums: Array, counts: Array) -> None:
    """Add each present pixel to its cell in (y, x, channel), always in raster order."""
    for y in range(planes.shape[2]):
        j = y // factor
        for i in range(counts.shape[1]):
            for c in range(len(planes)):
                total, count = f32(0), 0
                for x in range(i * factor, min((i + 1) * factor, width)):
                    value = planes[c, 0, y, unsigned(x)]
                    total += value if value < f32(ABSENT) else f32(0)
                    count += value < f32(ABSENT)
                sums[j, i, c] += total
                counts[j, i] += count if c == 0 else 0


class Cells(NamedTuple):
    """The cells under a box and one more all round. Those beyond the image are unlabelled."""

    factor: int  # a cell's side in pixels
    corner: Ints  # the first one's first pixel, counted from the box's, in y and x
    values: Array  # (y, x, channel)
    labels: Array
    means: Array  # of each label's region


class Ballot(NamedTuple):
    """The vote of the nine cells around a pixel."""

    tolerance: float  # a vote falls with the cell's distance, and its difference beyond this
    oddness: float  # a pixel farther than this from the means of all candidates is ODD
    candidates: Array  # each of the nine labels once
    places: Array  # for each cell, its label's place among the candidates
    votes: Array  # for each place


@compiled
def choose_regions(
    planes: Array, cells: Cells, ballot: Ballot, choices: Array, channels: int
) -> None:
    """Give each pixel of a box the label that the nine cells around it vote for."""
    height, width = choices.shape
    for j in range(1, cells.labels.shape[0] - 1):
        top = cells.corner[0] + j * cells.factor
        for i in range(1, cells.labels.shape[1] - 1):
            left = cells.corner[1] + i * cells.factor
            candidates = _nominate(cells, j, i, ballot)
            for y in range(max(top, 0), min(top + cells.factor, height)):
                for x in range(max(left, 0), min(left + cells.factor, width)):
                    pixel = unsigned(y), unsigned(x)
                    choices[pixel] = _choose(
                        planes, pixel, cells, (j, i), ballot, candidates, channels
                    )


@inlined
def _nominate(cells: Cells, j: int, i: int, ballot: Ballot) -> int:
    """List the labels of a cell and its neighbours. Returns how many there are."""
    count = 0
    for cell in range(AROUND):
        label, place = cells.labels[j - 1 + cell // 3, i - 1 + cell % 3], 0
        while place < count and ballot.candidates[place] != label:
            place += 1
        ballot.candidates[place] = label
        ballot.places[cell] = place if label else AROUND  # where votes are not counted
        count += place == count and label != 0
    return count


@inlined
def _choose(
    planes: Array,
    pixel: Ints,
    cells: Cells,
    cell: Ints,
    ballot: Ballot,
    candidates: int,
    channels: int,
) -> int:
    (y, x), (j, i), votes = pixel, cell, ballot.votes
    if planes[0, 0, y, x] >= f32(ABSENT):
        return MASKED
    best, closest = 0, f32(ABSENT)
    for place in range(candidates):
        mean = cells.means[unsigned(ballot.candidates[place])]
        closest = min(closest, _distance(planes, y, x, mean, channels))
        votes[place] = 0
    if closest > ballot.oddness * ballot.oddness:
        return ODD
    if candidates > 1:
        down = _place(y - cells.corner[0] - j * cells.factor, cells.factor)
        across = _place(x - cells.corner[1] - i * cells.factor, cells.factor)
        for dy in range(3):
            for dx in range(3):
                value = cells.values[unsigned(j - 1 + dy), unsigned(i - 1 + dx)]
                apart = (
                    _distance(planes, y, x, value, channels) + ballot.tolerance * ballot.tolerance
                )
                near = _nearness(down - f32(dy)) * _nearness(across - f32(dx))
                votes[unsigned(ballot.places[3 * dy + dx])] += near / (apart * apart)
        for place in range(1, candidates):
            best = place if votes[place] > votes[unsigned(best)] else best
    label: int = ballot.candidates[unsigned(best)]
    return label


@inlined
def _place(within_cell: int, factor: int) -> float:
    """Of a pixel of the middle cell, in cells from the centre of the first."""
    return (f32(within_cell) + f32(0.5)) / f32(factor) + f32(0.5)


@inlined
def _nearness(cells: float) -> float:
    return f32(2.25) - cells * cells


@inlined
def _distance(planes: Array, y: int, x: int, value: Array, channels: int) -> float:
    total: float = f32(0)
    for c in range(channels):
        total += (planes[c, 0, y, x] - value[c]) * (planes[c, 0, y, x] - value[c])
    return total


@compiled
def link_choices(choices: Array, planes: Array, range_tolerance: float, links: Array) -> None:
    """Link neighbours that chose alike. ODD ones must also be within the tolerance in value."""
    height, width = choices.shape
    for y in range(height):
        up = unsigned(max(y - 1, 0))
        for x in range(width):
            here, before = choices[y, x], unsigned(max(x - 1, 0))
            left, above = choices[y, before] == here, choices[up, x] == here
            if here == ODD:
                sideways = upwards = f32(0)
                for c in range(len(planes)):
                    sideways += (planes[c, 0, y, x] - planes[c, 0, y, before]) ** 2
                    upwards += (planes[c, 0, y, x] - planes[c, 0, up, x]) ** 2
                left &= sideways < range_tolerance * range_tolerance
                above &= upwards < range_tolerance * range_tolerance
            links[0, y, x] = (PRESENT | left * LEFT | above * ABOVE) if here != MASKED else 0
