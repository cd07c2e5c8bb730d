"""Removing noise and keeping detail: one step of mean shift over the features of small patches.

It works in the noise space, so its strength follows the noise at every brightness. Each patch moves
to the weighted mean of those like it nearby, and overlapping patches are averaged. A second step,
on single pixels, calms all but the leading channel, as chroma needs.
"""

import functools
import itertools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..image.masked import MaskedImage, in_all_bands, missing_samples
from ..image.noise_space import NoiseSpace
from ..image.spaces import ABSENT, RangeSpace, planes_shape, restore_masked
from ..options import KERNELS, Options
from ..runtime import threads
from ..runtime.arrays import Array, Box, Ints
from ..runtime.jit import Fixed
from ..runtime.workspace import Workspace
from . import patch_loops
from .cpu import Device
from .modes import window_of
from .window import ARRIVED, PENDING, VALUES, Paths, SampleBlock

# All chosen on noisy photos and volumes. Ranges are in deviations of the noise.
FLAT_HS, GREY_HS, VOLUME_HS = 4.0, 8.0, 3.0  # one channel leaves time for a wider window
FEATURES, GROUP = 8, 3  # of a patch; the channels that share them
PATCH_HR = 6.0
REST, SPARE = 1.5, 1.5  # a rest is noise up to this many times its expected energy, plus this
CALMING_HS, CALMING_HR = 1.5, 1.9  # the former in hs
LATER = 2  # the other channels' waves rank this many frequencies behind the leading one's
THICKEST = 2  # relative spacing up to which a patch spans slices
BLOCK, VOLUME_BLOCK = 50_000, 150_000  # pixels
SHARE = 0.3  # of an image's progress
WAVES = np.array([[1, 1, 1], [-1, 0, 1], [1, -2, 1]])  # along one axis of a patch, by frequency
ONE_STEP = Options(kernel="biweight", max_iter=1)


class _Block(NamedTuple):
    """Nested boxes, each with the margin that the one before needs."""

    own: Box
    calmed: Box  # the samples of the second step
    centres: Box  # of the patches that hold those
    known: Box  # the pixels of the patches in their windows
    padded: Box  # with a rim, which may lie beyond the image


@dataclass(frozen=True)
class _Denoiser:
    image: MaskedImage
    space: NoiseSpace
    hs: float
    strength: float

    @property
    def rim(self) -> Ints:
        """A patch's reach."""
        return int(self.image.volume and self.image.relative_spacing[0] <= THICKEST), 1, 1

    @property
    def calming_hs(self) -> float:
        return CALMING_HS * self.hs if len(self.space.analysis) > 1 else 0

    def denoised(self, box: Box) -> Array:
        block, channels = self._around(box), len(self.space.analysis)
        pixels, valid = self._read(block.known)
        before = np.moveaxis(self.space.features(pixels), -1, 0)
        planes = np.full(planes_shape(len(before), block.padded.shape), ABSENT, np.float32)
        np.copyto(planes[:, *block.known.within(block.padded)], before, where=valid)

        group = 1 if self.rim[0] else GROUP
        for first in range(0, channels, group):
            self._step_patches(planes[first : min(first + group, channels)], block)
        if self.calming_hs:
            hr, leading = np.float32(CALMING_HR * self.strength), planes[:channels]
            scaled = np.where(leading < ABSENT, leading / hr, leading)
            leading[1:] = self._step(scaled, self.calming_hs, block.padded, box)[1:] * hr

        own = box.within(block.known)
        change = np.where(valid[own], planes[:, *box.within(block.padded)] - before[:, *own], 0)
        result = self.space.moved(self.image, box, np.moveaxis(change, 0, -1))
        result = restore_masked(result, pixels[own], None if valid.all() else valid[own])
        return self.image.with_missing_samples(box, result)

    def _around(self, box: Box) -> _Block:
        shape, spacing, rim = self.image.shape, self.image.relative_spacing, self.rim
        calmed = box.grown([math.ceil(self.calming_hs / step) for step in spacing], shape)
        centres = calmed.grown(rim, shape)
        known = centres.grown([math.ceil(self.hs / step) + 1 for step in spacing], shape)
        start = tuple(a - n for a, n in zip(known.start, rim))
        stop = tuple(b + n for b, n in zip(known.stop, rim))
        return _Block(box, calmed, centres, known, Box(start, stop))

    def _read(self, box: Box) -> tuple[Array, Array]:
        """Pixels, and which of them have a sample in every live band."""
        pixels, valid = self.image.read(box)
        valid = np.ones(box.shape, bool) if valid is None else valid
        if self.image.may_lack_samples:
            live = pixels[..., [band.number for band in self.space.bands]]
            valid = valid & in_all_bands(~missing_samples(live, self.image.nodata))
        return pixels, valid

    def _step_patches(self, planes: Array, block: _Block) -> None:
        """Overwrites the planes. They are then right in the box that is to be calmed."""
        channels, _, height, stride = planes.shape
        places, vectors, bounds = _basis(self.rim, channels)
        usual_rests = REST * (len(places) - np.diff(bounds)) + SPARE
        basis = patch_loops.PatchBasis(
            vectors,
            bounds,
            offsets=places @ [height * stride, stride, 1],
            hr=PATCH_HR * self.strength,
            usual_rests=(usual_rests * self.strength**2).astype(np.float32),
        )
        flat, count = planes.reshape(channels, -1), Fixed(len(places))
        features = np.full((len(vectors), *planes.shape[1:]), ABSENT, np.float32)
        patches = patch_loops.Patches(features, np.zeros_like(flat))
        patch_loops.analyse(flat, basis, patches, count)
        modes = self._step(features, self.hs, block.padded, block.centres)
        patch_loops.synthesise(patches, modes, basis, flat, count)

    def _step(self, planes: Array, hs: float, padded: Box, moving: Box) -> Array:
        """The planes of a padded box, after one step from each pixel of a box within it."""
        modes = np.concatenate([np.zeros((VALUES, *planes.shape[1:]), np.float32), planes])
        status = np.full(padded.shape, ARRIVED, np.int32)
        status[moving.within(padded)] = PENDING
        endless = (-math.inf,) * 3, (math.inf,) * 3
        samples = SampleBlock(planes, padded.start, padded.shape, *endless)
        window, profile = window_of(self.image, hs, ONE_STEP), KERNELS.index(ONE_STEP.kernel)
        paths = Paths(padded.start, modes, status)
        Device(RangeSpace("noise"), window, profile).climb(samples, paths, snap=False)
        return modes[VALUES:]


def denoise(
    image: MaskedImage,
    space: NoiseSpace,
    workspace: Workspace,
    hs: float | None = None,
    strength: float = 1.0,
) -> MaskedImage:
    """Masked pixels, and those that lack a sample, come back unchanged."""
    if space.noise_free:
        return image
    denoiser = _Denoiser(image, space, hs or usual_hs(image), min(max(strength, 1e-3), 1e6))

    def part(box: Box) -> Array:
        result = np.empty((*box.shape, image.bands), image.pixels.dtype)

        def fill(block: Box) -> None:
            result[block.within(box)] = denoiser.denoised(block)

        threads.each(fill, box.blocks(VOLUME_BLOCK if image.volume else BLOCK, width=256))
        return result

    shape, dtype = image.pixels.shape, image.pixels.dtype
    pixels = workspace.assemble(shape, dtype, part, workspace.tiles(shape), share=SHARE)
    return replace(image, pixels=pixels)


def usual_hs(image: MaskedImage) -> float:
    if image.volume:
        return VOLUME_HS
    return GREY_HS if image.bands == 1 else FLAT_HS


@functools.cache
def _basis(rim: Ints, channels: int) -> tuple[Array, Array, Array]:
    """A patch's places, its vectors as (feature, place), and the bounds of each channel's.

    Those are each channel's constant patch, then the smoothest waves.
    """

    def rank(candidate: tuple[int, Array]) -> tuple[int, ...]:
        channel, frequencies = candidate
        return bool(frequencies.any()), frequencies.sum() + LATER * (channel > 0), frequencies.max()

    places = np.array(list(itertools.product(*(range(-n, n + 1) for n in rim))))
    candidates = sorted(itertools.product(range(channels), places + rim), key=rank)[:FEATURES]
    candidates.sort(key=lambda candidate: candidate[0])
    vectors = np.array(
        [WAVES[waves, places + 1].prod(axis=1) for _, waves in candidates], np.float32
    )
    bounds = np.searchsorted([channel for channel, _ in candidates], np.arange(channels + 1))
    return places, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), bounds
