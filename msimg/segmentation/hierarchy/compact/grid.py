"""The grid that cuts large regions into cells, which merging then puts together."""

import math

from ....image.masked import MaskedImage
from ....runtime.arrays import Ints


def cell_sides(image: MaskedImage, most_pixels: float) -> Ints:
    """As near to a cube in physical space as the image's shape and spacing allow."""
    spacing, sides, room = image.relative_spacing, [1, 1, 1], max(most_pixels, 1)
    axes = sorted(range(3), key=lambda axis: image.shape[axis] * spacing[axis])
    # An axis that is too short or too coarse for its share leaves the rest to the others.
    axes.sort(key=lambda axis: image.shape[axis] > 1 and spacing[axis] == min(spacing))
    for done, axis in enumerate(axes):
        left = axes[done:]
        length = (room * math.prod(spacing[other] for other in left)) ** (1 / len(left))
        sides[axis] = max(min(int(length / spacing[axis] + 1e-9), image.shape[axis], int(room)), 1)
        room /= sides[axis]
    return tuple(sides)
