"""Maps of the evidence for boundaries: gradients, texture, and how unusual a pair of colours is.

Values are on a scale where black to white is 100. The first channels are lightness, or the bands
of a measurement; any others are chroma.
"""

import numpy as np

from ...image.masked import MaskedImage
from ...image.spaces import RangeSpace
from ...runtime import threads
from ...runtime.arrays import Array, Box
from . import stencils
from .padded_block import FINE, MIDDLE, WIDE, PaddedBlock
from .sums import ALONG, BINNED, BINS, INSIDE


class Cues:
    def __init__(
        self,
        image: MaskedImage,
        space: RangeSpace,
        scale: float,
        lightness_channels: int,
        ahead: bool,
    ) -> None:
        """`scale` is how many pixels stand for one of a photo of the standard size.

        With `ahead`, the whole image's planes are made now.
        """
        self.image, self.space, self.scale, self.lightness_channels = (
            image,
            space,
            scale,
            lightness_channels,
        )
        blocks = Box.of(image.shape).blocks(80_000, width=512)
        chosen = np.linspace(0, len(blocks) - 1, min(len(blocks), 7)).round().astype(int)
        self.rarity = Rarity(
            [PaddedBlock(image, space, scale, blocks[i], False) for i in chosen], lightness_channels
        )
        self.whole = self._make(Box.of(image.shape)) if ahead else None

    def planes(self, box: Box) -> Array:
        """(cue, z, y, x), in the order that `sums.py` lists."""
        if self.whole is None:
            return self._make(box)
        return np.ascontiguousarray(self.whole[:, *box.slices])

    def _make(self, box: Box) -> Array:
        result = np.empty((BINNED + 1 + self.image.bands, *box.shape), np.float32)
        most = 1 << (19 if self.image.volume else 15)

        def fill(block: Box) -> None:
            padded = PaddedBlock(self.image, self.space, self.scale, block, True)
            for index, plane in enumerate(self._maps(padded)):
                result[index][block.within(box)] = padded.crop(plane)

        threads.each(fill, box.blocks(most, width=256))
        return result

    def _maps(self, padded: PaddedBlock) -> list[Array]:
        lightness_channels, values = self.lightness_channels, padded.values
        fine, middle = padded.blur(values, FINE), padded.blur(values, MIDDLE)
        # Unblurred differences would see the edge of the mask, so fill it in from nearby.
        sharp = padded.gradient(
            np.where(padded.present, values[:lightness_channels], fine[:lightness_channels]), 1
        )
        edges, chroma_edges = (
            padded.gradient(fine[:lightness_channels], 1),
            padded.gradient(fine[lightness_channels:], 1),
        )
        steps, chroma_steps = (
            padded.gradient(middle[:lightness_channels], MIDDLE),
            padded.gradient(middle[lightness_channels:], MIDDLE),
        )
        energy = np.empty_like(sharp)
        stencils.logarithm(padded.blur(sharp[None], FINE)[0], 0.3, energy)

        # Texture is the mix of slopes in four directions, spots and grain, whatever their contrast.
        level = _mean(fine[:lightness_channels])
        dy, dx = padded.slopes(level)
        spots, grain = (
            level - _mean(middle[:lightness_channels]),
            _mean(values[:lightness_channels]) - level,
        )
        texture = np.abs([dy, dx, (dy + dx) * 0.7, (dy - dx) * 0.7, spots, grain * 2])
        power = dy * dy + dx * dx
        texture /= np.sqrt(2 * power + texture[4] ** 2 + texture[5] ** 2) + 1
        turns = (dx * dx - dy * dy) / (power + 1), 2 * dx * dy / (power + 1)
        shades = np.maximum(1 - np.abs(level * 0.05 - np.arange(6, dtype=np.float32)[:, None]), 0)
        both = np.sqrt(edges * edges + chroma_edges * chroma_edges)
        surroundings = np.abs(padded.blur(both[None], WIDE)[0]) + 0.5

        along = [
            sharp,
            edges,
            steps,
            chroma_steps,
            padded.gradient(padded.blur(values[lightness_channels:], WIDE), WIDE),
            np.minimum(np.sqrt(steps * steps + chroma_steps * chroma_steps) / surroundings, 2),
            padded.gradient(padded.blur(texture, WIDE), WIDE) * 10,
            padded.gradient(np.sqrt(np.abs(padded.blur(shades, WIDE)) + 0.02), WIDE) * 3,
            self.rarity.plane(padded, fine),
        ]
        inside = [energy, chroma_edges, *turns]
        chroma = fine[lightness_channels:] / (np.abs(fine[lightness_channels:]) + 30)
        binned = [
            (energy + 1.2) * 3.6,
            *fine[:lightness_channels] * ((BINS - 1) / 100),
            *chroma * 9.5 + 7.5,
        ]
        assert (len(along), len(inside)) == (ALONG, INSIDE)
        return along + inside + binned


class Rarity:
    """How seldom two colours lie a few pixels apart in this image, beside how common each is.

    The colours of one texture meet all the time, and those of two objects only along a line.
    The measure is pointwise mutual information, over a sample of blocks.
    """

    def __init__(self, blocks: list[PaddedBlock], lightness_channels: int) -> None:
        self.lightness_channels = lightness_channels
        blurred = [padded.blur(padded.values, FINE) for padded in blocks]
        present = [fine[:, ::17][:, padded.present[::17]] for padded, fine in zip(blocks, blurred)]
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
        for padded, fine in zip(blocks, blurred):
            stencils.count_pairs(self._codes(padded, fine), padded.across(), counts)
        joint = (counts + counts.T)[1:, 1:].astype(np.float32)
        joint += max(joint.sum(), 1) * 4e-7
        joint /= joint.sum()
        single = np.sqrt(np.sqrt(joint.sum(axis=0)))
        self.table = np.pad(np.minimum(single * single[:, None] * joint**-0.3125, 5), (1, 0))

    def plane(self, padded: PaddedBlock, fine: Array) -> Array:
        result = np.zeros(padded.length, np.float32)
        stencils.highest_entry(self._codes(padded, fine), padded.across(), self.table, result)
        return result

    def _axes(self, fine: Array) -> list[Array]:
        """Lightness and, if there is more than that, two axes of colour."""
        level = _mean(fine[: self.lightness_channels])
        if self.lightness_channels == 1:
            return [level, *fine[1:]]
        return [level, fine[0] - level, fine[-1] - level]

    def _codes(self, padded: PaddedBlock, fine: Array) -> Array:
        codes = np.zeros(padded.length, np.uint16)
        for values, (centre, span), levels in zip(self._axes(fine), self.ranges, self.levels):
            codes *= levels
            codes += (
                ((values - centre) * (levels / span) + levels / 2)
                .clip(0, levels - 1)
                .astype(np.uint16)
            )
        codes += 1
        codes *= padded.present
        return codes


def _mean(planes: Array) -> Array:
    result: Array = planes[0] if len(planes) == 1 else planes.sum(axis=0) / len(planes)
    return result
