"""Where regions lie in the picture, from a lattice of its pixels."""

import numpy as np

from ...runtime.arrays import Array, Box
from ..hierarchy.photos.terms import STANDARD_SIZE

SAMPLES = 150_000
CENTRAL = 1.5  # chosen: the power of the sine by which weights fall from the middle


class Places:
    """Each result has an entry for each label. Areas are shares of the image."""

    def __init__(self, labels: Array, count: int) -> None:
        self.count, self.axes = count, 2 + (len(labels) > 1)
        self.step = max(int((labels.size / SAMPLES) ** (1 / self.axes)), 1)
        self.lattice = labels[:: self.step, :: self.step, :: self.step].astype(np.intp)
        sides = [self.lattice.take([0, -1], axis).ravel() for axis in range(3 - self.axes, 3)]
        face = standard_face(self.lattice)
        self.frame = self._counts(np.concatenate(sides)) * face  # lengths on the image's edge
        self.bottom = self._counts(self.lattice[:, -1]) * face * (self.axes == 2)

    def areas(self, box: Box | None = None) -> Array:
        return self._counts(self._within(box)) / self.lattice.size

    def central_areas(self, box: Box | None) -> Array:
        """Weighted by 1 in the middle of the box, and 0 at its sides."""
        labels = self._within(box)
        z, y, x = (np.sin(np.pi * (np.arange(n) + 0.5) / n) ** CENTRAL for n in labels.shape)
        return self._counts(labels, (z[:, None, None] * y[:, None] * x).ravel()) / self.lattice.size

    def _within(self, box: Box | None) -> Array:
        return self.lattice[box.coarse((self.step,) * 3).slices] if box else self.lattice

    def _counts(self, labels: Array, weights: Array | None = None) -> Array:
        return np.bincount(labels.ravel(), weights, self.count)


def standard_face(labels: Array) -> float:
    """A pixel's face as a length in the standard photo, if the image's side were that photo's."""
    axes = 2 + (len(labels) > 1)
    return float(STANDARD_SIZE**0.5 / labels.size ** (1 - 1 / axes))
