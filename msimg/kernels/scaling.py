"""Between a flat image and a copy whose every pixel, a cell, stands for a square of its pixels."""

from ..arrays import Array, Ints
from ..jit import helper, kernel
from .labelling import ABOVE, LEFT, PRESENT
from .lanes import f32, unsigned
from .window import ABSENT

MASKED, ODD = 0, -1  # choices that are not labels


@kernel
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


@kernel
def choose_regions(
    planes: Array,
    origin: Ints,
    factor: int,
    corner: Ints,
    cell_values: Array,
    cell_labels: Array,
    means: Array,
    tolerance: float,
    oddness: float,
    choices: Array,
    names: Array,
    votes: Array,
    channels: int,
) -> None:
    """Give each pixel of the box at `origin` the label that the nine cells around it vote for.

    A vote falls with the cell's distance, and with its difference in value beyond `tolerance`.
    A pixel farther than `oddness` from all of those regions' means is ODD. The cells begin at
    `corner`, and are padded with unlabelled ones beyond the image.
    """
    height, width = choices.shape
    for j in range(1, cell_labels.shape[0] - 1):
        top = (corner[0] + j) * factor - origin[0]
        for i in range(1, cell_labels.shape[1] - 1):
            left, rivals = (corner[1] + i) * factor - origin[1], 0
            for cell in range(9):  # row 0 of `names` has each label once, row 1 each cell's place
                name, place = cell_labels[j - 1 + cell // 3, i - 1 + cell % 3], 0
                while place < rivals and names[0, place] != name:
                    place += 1
                names[0, place], names[1, cell] = name, place if name else 9
                rivals += place == rivals and name != 0
            for y in range(max(top, 0), min(top + factor, height)):
                y = unsigned(y)
                for x in range(max(left, 0), min(left + factor, width)):
                    x, best, closest = unsigned(x), 0, f32(ABSENT)
                    if planes[0, 0, y, x] >= f32(ABSENT):
                        choices[y, x] = MASKED
                        continue
                    for place in range(rivals):
                        mean = means[unsigned(names[0, place])]
                        closest = min(closest, _distance(planes, y, x, mean, channels))
                        votes[place] = 0
                    if rivals > 1:
                        down = (f32(y - top) + f32(0.5)) / f32(factor) + f32(0.5)
                        across = (f32(x - left) + f32(0.5)) / f32(factor) + f32(0.5)
                        for dy in range(3):
                            for dx in range(3):
                                value = cell_values[unsigned(j - 1 + dy), unsigned(i - 1 + dx)]
                                apart = (
                                    _distance(planes, y, x, value, channels) + tolerance * tolerance
                                )
                                near = _nearness(down - f32(dy)) * _nearness(across - f32(dx))
                                votes[unsigned(names[1, 3 * dy + dx])] += near / (apart * apart)
                        for place in range(1, rivals):
                            best = place if votes[place] > votes[unsigned(best)] else best
                    choices[y, x] = ODD if closest > oddness * oddness else names[0, unsigned(best)]


@helper
def _nearness(cells: float) -> float:
    return f32(2.25) - cells * cells


@helper
def _distance(planes: Array, y: int, x: int, value: Array, channels: int) -> float:
    total: float = f32(0)
    for c in range(channels):
        total += (planes[c, 0, y, x] - value[c]) * (planes[c, 0, y, x] - value[c])
    return total


@kernel
def link_choices(choices: Array, planes: Array, likeness: float, links: Array) -> None:
    """Link neighbours that chose alike. ODD ones must also be within `likeness` in value."""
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
                left &= sideways < likeness * likeness
                above &= upwards < likeness * likeness
            links[0, y, x] = (PRESENT | left * LEFT | above * ABOVE) if here != MASKED else 0
