"""Maps of the evidence for boundaries: gradients at three scales, texture and orientation.

Values are on a scale where black to white is 100. The first `light` channels are lightness, or
the bands of a measurement; any others are chroma.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Box
from ..engine import threads
from ..kernels import maps
from ..kernels.evidence import ALONG, BINNED, BINS, INSIDE
from ..kernels.window import ABSENT
from ..scene import Scene
from ..spaces import Space

FINE, MIDDLE, WIDE = 1.0, 2.5, 5.0  # the deviations of the blurs, at scale 1
TRUNCATE = 2.4  # deviations


@dataclass(frozen=True)
class Cues:
    scene: Scene
    space: Space
    scale: float  # pixels for each pixel of a photo of the standard size
    light: int

    @property
    def count(self) -> int:
        return BINNED + 1 + self.scene.bands

    def planes(self, box: Box) -> Array:
        """(cue, z, y, x), in the order that `kernels/evidence.py` lists."""
        result = np.empty((self.count, *box.shape), np.float32)
        share = min(max(box.size // threads.count(), 1 << 15), 1 << (19 if self.scene.volume else 17))

        def fill(block: Box) -> None:
            field = _Field(self, block)
            for index, plane in enumerate(self._maps(field)):
                result[index, *block.within(box)] = field.crop(plane)

        threads.each(fill, box.blocks(share * 5 // 4, width=512))
        return result

    def _maps(self, field: "_Field") -> list[Array]:
        light, values = self.light, field.values
        fine, middle = field.blur(values, FINE), field.blur(values, MIDDLE)
        # Unblurred differences would see the edge of the mask, so fill it in from nearby.
        sharp = field.gradient(np.where(field.present, values[:light], fine[:light]), 1)
        edges = field.gradient(fine[:light], FINE)
        energy = np.empty_like(sharp)
        maps.logarithm(field.blur(sharp[None], FINE)[0], 0.3, energy)
        wide = field.blur(np.stack([edges, energy, *field.direction(fine[:light]), *values[light:]]), WIDE)
        along = [
            sharp,
            field.gradient(middle[:light], MIDDLE),
            field.gradient(middle[light:], MIDDLE),
            field.gradient(wide[4:], WIDE),
            edges / (np.abs(wide[0]) + 0.3),
            field.gradient(wide[1:2], WIDE),
            field.gradient(wide[2:4], WIDE),
        ]
        inside = [energy, field.gradient(fine[light:], FINE), *field.turns]
        chroma = fine[light:] / (np.abs(fine[light:]) + 30)
        binned = [(energy + 1.2) * 3.6, *fine[:light] * ((BINS - 1) / 100), *chroma * 9.5 + 7.5]
        assert (len(along), len(inside)) == (ALONG, INSIDE)
        return along + inside + binned


class _Field:
    """A block with margins, as flat planes. Beyond the image, as where it is masked, is nothing."""

    def __init__(self, cues: Cues, block: Box) -> None:
        scene = cues.scene
        self.axes = range(0 if scene.volume else 1, 3)
        self.scales = [cues.scale / pitch for pitch in scene.pitch]
        margin = [0, 0, 0]
        for axis in self.axes:
            margin[axis] = 2 + sum(len(self._taps(blur, axis)) // 2 for blur in (FINE, WIDE))
        self.box = Box(
            tuple(a - m for a, m in zip(block.start, margin)),
            tuple(b + m for b, m in zip(block.stop, margin)),
        )
        self.block, (_, height, width) = block, self.box.shape
        self.steps = height * width * scene.volume, width, 1
        self.length = (self.box.size // maps.RUN + 2) * maps.RUN
        known = block.grown(margin, scene.shape)
        features = cues.space.planes(*scene.read(known))[..., : known.shape[2]]
        present = features[0] < ABSENT / 2
        planes = np.zeros((1 + scene.bands, self.length), np.float32)
        inner = planes[:, : self.box.size].reshape(-1, *self.box.shape)[:, *known.within(self.box)]
        inner[0] = present
        np.multiply(features.clip(-1000, 1000), present, out=inner[1:])
        self.weights, self.present, self.values = planes[:1], planes[0] > 0, planes[1:]
        self.shares: dict[float, Array] = {}

    def crop(self, plane: Array) -> Array:
        return plane[: self.box.size].reshape(self.box.shape)[self.block.within(self.box)]

    def blur(self, planes: Array, deviation: float) -> Array:
        """The Gaussian mean of the pixels that are present."""
        if deviation not in self.shares:
            self.shares[deviation] = 1 / np.maximum(self._smooth(self.weights, deviation), 1e-12)
        result = self._smooth(planes if planes is self.values else planes * self.weights, deviation)
        result *= self.shares[deviation]
        return result

    def gradient(self, planes: Array, deviation: float) -> Array:
        """The change over one deviation."""
        result = np.zeros(self.length, np.float32)
        gains = tuple(0.5 * max(deviation * scale, 0.5) for scale in self.scales)
        if len(planes):
            maps.gradient(planes, self.steps, gains, result)
        return result

    def direction(self, planes: Array) -> Array:
        """The gradient's doubled angle in each slice, as a vector that fades where it is weak."""
        row, level = self.steps[1], planes[0] if len(planes) == 1 else sum(planes) / len(planes)
        dy = (level[2 * row :] - level[: -2 * row]) * (0.5 * self.scales[1])
        dx = (level[row + 1 : 1 - row] - level[row - 1 : -1 - row]) * (0.5 * self.scales[2])
        xx, yy = dx * dx, dy * dy
        share = 1 / (xx + yy + 1)
        self.turns = np.zeros((2, self.length), np.float32)
        self.turns[0, row:-row], self.turns[1, row:-row] = (xx - yy) * share, 2 * dx * dy * share
        return self.turns

    def _smooth(self, planes: Array, deviation: float) -> Array:
        for axis in self.axes:
            taps, step, result = self._taps(deviation, axis), self.steps[axis], np.empty_like(planes)
            reach = len(taps) // 2 * step
            result[:, :reach] = result[:, self.length - reach :] = 0
            maps.convolve(planes, taps, step, result)
            planes = result
        return planes

    def _taps(self, deviation: float, axis: int) -> Array:
        return _gaussian(max(deviation * self.scales[axis], 0.3))


@functools.lru_cache(64)
def _gaussian(deviation: float) -> Array:
    reach = math.ceil(TRUNCATE * deviation)
    taps: Array = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    return (taps / taps.sum()).astype(np.float32)
