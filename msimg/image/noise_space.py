"""The `noise` range space, in which measurements are compared: its unit is one deviation of noise.

Each band goes through its `NoiseCurve`. The bands are then whitened by the covariance of their
noise, and reduced to their leading components.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..runtime import threads
from ..runtime.arrays import Array, Box
from ..runtime.workspace import Workspace
from . import noise_curve
from .flatness import is_noise_free
from .masked import MaskedImage, in_all_bands, missing_samples
from .noise_curve import LARGEST, NoiseCurve
from .projection import project
from .sampling import Patches, spread
from .spaces import as_samples, restore_masked

# All chosen.
CELL = 4  # the side of the cells in which noise is measured
MOST_VALUES = 1 << 19  # of the sample, over all bands
MOST_FINE_VALUES = 1 << 17  # the same for denoising a picture, so that it stays quick
USUAL_COMPONENTS, MOST_COMPONENTS = 6, 12
STRONG = 20  # variances of noise; beyond the usual components, only those with more are kept
COPY = 1 - 1e-6  # the correlation from which a band is another's copy
LEAST_VARIANCE = 0.02  # of noise in any direction, so that whitening cannot blow up rounding
SMOOTHED, CORRELATED = 0.4, 2.0  # such variances, below and above which they are no chance
EMPTY = 0.05  # a component with less variance than this holds nothing, not even noise
BLOCK_VALUES = 1 << 17


class _Band(NamedTuple):
    number: int
    curve: NoiseCurve


@dataclass(frozen=True)
class NoiseSpace:
    bands: list[_Band]  # all but the dead ones, which are constant or missing throughout
    nodata: tuple[float, ...]
    analysis: Array  # (component, band)
    synthesis: Array  # (band, component)
    # If components were dropped, the length of a pixel's rest where that is only noise. A last
    # channel then holds the rest's length, so that a rare spectrum still stands out.
    usual_rest: float | None
    rest_gain: float
    noise: float  # the length of the noise, over all channels
    noise_free: bool

    @property
    def channels(self) -> int:
        return len(self.analysis) + (self.usual_rest is not None)

    def image(self, image: MaskedImage, workspace: Workspace) -> MaskedImage:
        """An image whose bands are this space's channels."""

        def part(box: Box) -> Array:
            return self._in_blocks(
                box,
                self.channels,
                np.float32,
                lambda block: self.features(image.pixels[block.slices]),
            )

        shape = (*image.shape, self.channels)
        pixels = workspace.assemble(shape, np.float32, part, workspace.slabs(image.pixels.shape))
        return MaskedImage(pixels, image.valid, image.spacing, visual=False)

    def moved(self, image: MaskedImage, box: Box, change: Array) -> Array:
        """The pixels of a box after their channels have changed by (z, y, x, channel)."""

        def part(block: Box) -> Array:
            pixels, valid = image.read(block)
            return restore_masked(self._moved(pixels, change[block.within(box)]), pixels, valid)

        return self._in_blocks(box, image.bands, image.pixels.dtype, part)

    def _in_blocks(
        self, box: Box, bands: int, dtype: "np.typing.DTypeLike", part: Callable[[Box], Array]
    ) -> Array:
        result = np.empty((*box.shape, bands), dtype)

        def fill(block: Box) -> None:
            result[block.within(box)] = part(block)

        threads.each(fill, box.blocks(max(BLOCK_VALUES // max(len(self.bands), 1), 4096)))
        return result

    def features(self, pixels: Array) -> Array:
        """From (z, y, x, band) to (z, y, x, channel)."""
        mapped = _mapped(self.bands, self.nodata, pixels)
        features = project(self.analysis, mapped)
        if self.usual_rest is not None:
            length = _length(mapped - project(self.synthesis, features))
            features = np.vstack([features, (length - self.usual_rest) * self.rest_gain])
        return features.T.reshape(*pixels.shape[:3], -1)

    def _moved(self, pixels: Array, change: Array) -> Array:
        mapped = _mapped(self.bands, self.nodata, pixels)
        change = change.reshape(-1, self.channels).T[: len(self.analysis)]
        steps = project(self.synthesis, change)
        if self.usual_rest is not None:  # drop the rest where it is noise
            rest = mapped - project(self.synthesis, project(self.analysis, mapped))
            steps -= rest * np.clip(3 - 2 * _length(rest) / self.usual_rest, 0, 1)
        result = pixels.copy()
        for (number, curve), start, step in zip(self.bands, mapped.astype(float), steps):
            moved = curve.backward(start + step).reshape(pixels.shape[:3])
            with np.errstate(all="ignore"):
                if pixels.itemsize > 2:  # adding the change keeps the digits that float32 lacks
                    moved += pixels[..., number] - curve.backward(start).reshape(moved.shape)
                result[..., number] = as_samples(moved, pixels.dtype)
        return result


def estimate(
    patches: Patches, nodata: tuple[float, ...], varies: Callable[[int], bool], fine: bool
) -> NoiseSpace:
    """`varies` says whether a band, constant in the patches, is so nowhere else.

    Fine texture counts as noise, unless the space is to be `fine`.
    """
    most = MOST_FINE_VALUES if fine and patches.pixels.shape[3] <= 3 else MOST_VALUES
    count = max(most // patches.pixels[:1].size, 64) if len(patches.pixels) else 0
    pixels, valid = (spread(part, count) for part in patches)
    present = valid[..., None] & ~missing_samples(pixels, nodata)
    bands = []
    for number in np.flatnonzero(present.any(axis=(0, 1, 2))).tolist():
        values = pixels[..., number].astype(float).clip(-LARGEST, LARGEST)
        known = present[..., number]
        if values[known].min() < values[known].max() or varies(number):
            bands.append(_Band(number, _curve(values, known, fine)))
    if not bands:
        return NoiseSpace([], nodata, np.zeros((1, 0)), np.zeros((0, 1)), None, 0.0, 1.0, True)
    mapped = _mapped(bands, nodata, pixels).T.reshape(*valid.shape, -1).astype(float)
    whole = in_all_bands(present[..., [band.number for band in bands]])
    return _whitened(bands, nodata, _cells(mapped, whole), fine)


def _curve(values: Array, known: Array, fine: bool) -> NoiseCurve:
    cells = _cells(values[..., None], known)[..., 0]
    if (cells == cells[:, :1, :1]).all() or is_noise_free(values[..., None], known):
        return noise_curve.noise_free_curve(values[known])
    return noise_curve.noisy_curve(cells, fine)


def _cells(values: Array, known: Array) -> Array:
    """The cells of (patch, y, x, band) in which every pixel is known."""
    side = min(CELL, values.shape[2])
    spans = [np.s_[:, :, x : x + side] for x in range(0, values.shape[2] - side + 1, side)]
    return np.concatenate([values[span][known[span].all(axis=(1, 2))] for span in spans])


def _whitened(
    bands: list[_Band], nodata: tuple[float, ...], cells: Array, fine: bool
) -> NoiseSpace:
    noisy = np.array([band.curve.noisy for band in bands])
    varying = (cells != cells[:, :1, :1])[..., noisy].any(axis=(1, 2, 3))  # so not fill
    if not varying.any():
        identity = np.eye(len(bands))
        return NoiseSpace(bands, nodata, identity, identity, None, 0.0, 1.0, not noisy.any())
    cells = cells[varying]
    energies, _ = noise_curve.cell_noise(cells[..., noisy])
    quiet = cells[energies <= 2 * np.median(energies)]  # without edges or outliers
    pixels = quiet.reshape(-1, len(bands))
    distinct = _distinct(pixels)
    samples = noise_curve.fine_noise(quiet) if fine else noise_curve.differences(quiet)
    covariance = _covariance(samples.reshape(-1, len(bands)))
    covariance[~noisy], covariance[:, ~noisy] = 0, 0
    covariance[~noisy, ~noisy] = 1  # their curves have set their unit
    # With few cells for many bands, chance would decide which directions look quiet.
    least = max(LEAST_VARIANCE, len(bands) / len(pixels))
    variances, axes = np.linalg.eigh(covariance[np.ix_(distinct, distinct)])
    variances = _without_texture(variances) if fine else variances
    whitening = np.zeros((len(variances), len(bands)))
    whitening[:, distinct] = (axes / np.sqrt(variances.clip(least))).T

    centre = pixels.mean(axis=0)
    signal = _covariance(pixels - centre) + covariance * 1e-3
    signal[~noisy, ~noisy] += 1e3  # whatever the sample shows of them, they are kept
    variances, axes = np.linalg.eigh(whitening @ signal @ whitening.T)
    held = max(int(np.sum(variances > EMPTY)), 1)
    strong = int(np.sum(variances > STRONG))
    kept = min(held, max(strong, USUAL_COMPONENTS), MOST_COMPONENTS)
    analysis = axes[:, ::-1][:, :kept].T @ whitening
    synthesis = signal @ analysis.T / variances[::-1][:kept].clip(1e-12)
    noise = np.trace((analysis * noisy) @ covariance @ (analysis * noisy).T)
    if held == kept:
        return NoiseSpace(bands, nodata, analysis, synthesis, None, 0.0, float(noise) ** 0.5, False)

    # The components describe differences from the centre, so the rest is measured from there.
    bands = [_Band(number, curve.less(mean)) for (number, curve), mean in zip(bands, centre)]
    rest = np.eye(len(bands)) - synthesis @ analysis
    usual = float(np.trace(rest @ covariance @ rest.T)) ** 0.5
    lengths = np.linalg.norm((quiet - centre) @ rest.T, axis=-1, keepdims=True)
    gain = float(noise_curve.cell_noise(lengths)[0].mean().clip(LEAST_VARIANCE)) ** -0.5
    return NoiseSpace(
        bands, nodata, analysis, synthesis, usual, gain, float(noise + 1) ** 0.5, False
    )


def _without_texture(variances: Array) -> Array:
    """Of the noise along its axes, where the bands' own is 1.

    Texture lies mostly along one axis, so the others tell the noise better. But a camera or JPEG
    leaves chroma next to none in high frequencies, which says nothing of the lower ones.
    """
    usual = float(np.median(variances))
    usual = min(usual, 1) if len(variances) > 2 and usual > SMOOTHED else 1
    return np.where(variances > CORRELATED, variances, usual)


def _distinct(pixels: Array) -> Array:
    """Which bands are no copy of an earlier one."""
    centred = pixels - pixels.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0).clip(1e-30)
    copies: Array = np.triu(np.abs(centred.T @ centred) > COPY, 1).any(axis=0)
    return ~copies


def _covariance(centred: Array) -> Array:
    return np.asarray(centred.T @ centred / len(centred))


def _mapped(bands: list[_Band], nodata: tuple[float, ...], pixels: Array) -> Array:
    """As (band, pixel)."""
    pixels = pixels.reshape(-1, pixels.shape[-1])
    mapped = np.empty((len(bands), len(pixels)), np.float32)
    for row, (number, curve) in zip(mapped, bands):
        values = np.ascontiguousarray(pixels[:, number])
        row[:] = curve.forward(values)
        row[missing_samples(values, nodata)] = curve.mapped[0] - noise_curve.FAR
    return mapped


def _length(vectors: Array) -> Array:
    total = np.zeros(vectors.shape[1], np.float32)
    for row in vectors:  # in a fixed order
        total += row * row
    return np.sqrt(total)
