"""Maps of the evidence for boundaries: gradients, texture, and how unusual a pair of colours is.

Values are on a scale where black to white is 100. The first `light` channels are lightness, or
the bands of a measurement; any others are chroma.
"""

import numpy as np

from ..arrays import Array, Box
from ..engine import threads
from ..kernels import maps
from ..kernels.evidence import ALONG, BINNED, BINS, INSIDE
from ..scene import Scene
from ..spaces import Space
from .field import FINE, MIDDLE, WIDE, Field


class Cues:
    def __init__(self, scene: Scene, space: Space, scale: float, light: int, ahead: bool) -> None:
        """`scale` is how many pixels stand for one of a photo of the standard size.

        With `ahead`, the whole image's planes are made now.
        """
        self.scene, self.space, self.scale, self.light = scene, space, scale, light
        blocks = Box.of(scene.shape).blocks(80_000, width=512)
        chosen = np.linspace(0, len(blocks) - 1, min(len(blocks), 7)).round().astype(int)
        self.rarity = Rarity([Field(scene, space, scale, blocks[i], False) for i in chosen], light)
        self.whole = self._make(Box.of(scene.shape)) if ahead else None

    def planes(self, box: Box) -> Array:
        """(cue, z, y, x), in the order that `kernels/evidence.py` lists."""
        if self.whole is None:
            return self._make(box)
        return np.ascontiguousarray(self.whole[:, *box.slices])

    def _make(self, box: Box) -> Array:
        result = np.empty((BINNED + 1 + self.scene.bands, *box.shape), np.float32)
        most = 1 << (19 if self.scene.volume else 15)

        def fill(block: Box) -> None:
            field = Field(self.scene, self.space, self.scale, block, True)
            for index, plane in enumerate(self._maps(field)):
                result[index][block.within(box)] = field.crop(plane)

        threads.each(fill, box.blocks(most, width=256))
        return result

    def _maps(self, field: Field) -> list[Array]:
        light, values = self.light, field.values
        fine, middle = field.blur(values, FINE), field.blur(values, MIDDLE)
        # Unblurred differences would see the edge of the mask, so fill it in from nearby.
        sharp = field.gradient(np.where(field.present, values[:light], fine[:light]), 1)
        edges, chroma_edges = field.gradient(fine[:light], 1), field.gradient(fine[light:], 1)
        steps, chroma_steps = (
            field.gradient(middle[:light], MIDDLE),
            field.gradient(middle[light:], MIDDLE),
        )
        energy = np.empty_like(sharp)
        maps.logarithm(field.blur(sharp[None], FINE)[0], 0.3, energy)

        # Texture is the mix of slopes in four directions, spots and grain, whatever their contrast.
        level = _mean(fine[:light])
        dy, dx = field.slopes(level)
        spots, grain = level - _mean(middle[:light]), _mean(values[:light]) - level
        texture = np.abs([dy, dx, (dy + dx) * 0.7, (dy - dx) * 0.7, spots, grain * 2])
        power = dy * dy + dx * dx
        texture /= np.sqrt(2 * power + texture[4] ** 2 + texture[5] ** 2) + 1
        turns = (dx * dx - dy * dy) / (power + 1), 2 * dx * dy / (power + 1)
        shades = np.maximum(1 - np.abs(level * 0.05 - np.arange(6, dtype=np.float32)[:, None]), 0)
        both = np.sqrt(edges * edges + chroma_edges * chroma_edges)
        surroundings = np.abs(field.blur(both[None], WIDE)[0]) + 0.5

        along = [
            sharp,
            edges,
            steps,
            chroma_steps,
            field.gradient(field.blur(values[light:], WIDE), WIDE),
            np.minimum(np.sqrt(steps * steps + chroma_steps * chroma_steps) / surroundings, 2),
            field.gradient(field.blur(texture, WIDE), WIDE) * 10,
            field.gradient(np.sqrt(np.abs(field.blur(shades, WIDE)) + 0.02), WIDE) * 3,
            self.rarity.plane(field, fine),
        ]
        inside = [energy, chroma_edges, *turns]
        chroma = fine[light:] / (np.abs(fine[light:]) + 30)
        binned = [(energy + 1.2) * 3.6, *fine[:light] * ((BINS - 1) / 100), *chroma * 9.5 + 7.5]
        assert (len(along), len(inside)) == (ALONG, INSIDE)
        return along + inside + binned


class Rarity:
    """How seldom two colours lie a few pixels apart in this image, beside how common each is.

    The colours of one texture meet all the time, and those of two objects only along a line.
    The measure is pointwise mutual information, over a sample of blocks.
    """

    def __init__(self, fields: list[Field], light: int) -> None:
        self.light = light
        blurred = [field.blur(field.values, FINE) for field in fields]
        present = [fine[:, ::17][:, field.present[::17]] for field, fine in zip(fields, blurred)]
        self.ranges = []
        for values in self._axes(np.concatenate(present, axis=1)):
            ordered = np.sort(values) if len(values) else np.zeros(1)
            low, high = (
                float(ordered[len(ordered) // 100]),
                float(ordered[-1 - len(ordered) // 100]),
            )
            self.ranges.append(((low + high) / 2, max(high - low, 20)))
        self.levels = (12, 5, 5) if len(self.ranges) > 1 else (20,)
        counts = np.zeros((1 + int(np.prod(self.levels)),) * 2, np.int32)
        for field, fine in zip(fields, blurred):
            maps.count_pairs(self._codes(field, fine), field.across(), counts)
        joint = (counts + counts.T)[1:, 1:].astype(np.float32)
        joint += max(joint.sum(), 1) * 4e-7
        joint /= joint.sum()
        single = np.sqrt(np.sqrt(joint.sum(axis=0)))
        self.table = np.pad(np.minimum(single * single[:, None] * joint**-0.3125, 5), (1, 0))

    def plane(self, field: Field, fine: Array) -> Array:
        result = np.zeros(field.length, np.float32)
        maps.highest_entry(self._codes(field, fine), field.across(), self.table, result)
        return result

    def _axes(self, fine: Array) -> list[Array]:
        """Lightness and, if there is more than that, two axes of colour."""
        level = _mean(fine[: self.light])
        if self.light == 1:
            return [level, *fine[1:]]
        return [level, fine[0] - level, fine[-1] - level]

    def _codes(self, field: Field, fine: Array) -> Array:
        codes = np.zeros(field.length, np.uint16)
        for values, (centre, span), levels in zip(self._axes(fine), self.ranges, self.levels):
            codes *= levels
            codes += (
                ((values - centre) * (levels / span) + levels / 2)
                .clip(0, levels - 1)
                .astype(np.uint16)
            )
        codes += 1
        codes *= field.present
        return codes


def _mean(planes: Array) -> Array:
    result: Array = planes[0] if len(planes) == 1 else planes.sum(axis=0) / len(planes)
    return result
