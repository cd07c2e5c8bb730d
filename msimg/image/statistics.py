"""What is estimated once for a whole image: its range space, its range and its noise."""

import functools
import itertools
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..runtime.arrays import Array, Box
from .masked import MaskedImage
from .spaces import RangeSpace

SAMPLE_SIZE = 1 << 16  # pixels
RUN = 16  # noise is measured along runs of this many pixels
OUTLIERS = 0.5  # percent at each end of a band's range
LOW_BITS = 1 << 14  # 16-bit colour that stays below this comes from an instrument


class ImageStatistics:
    def __init__(self, *frames: MaskedImage) -> None:
        """The frames of one file are measured together, so that they get the same settings."""
        self.image, self.frames = frames[0], frames

    def space(self, name: str | None) -> RangeSpace:
        """The named range space, or the one that suits the data."""
        image = self.image
        name = name or ("luv" if self.is_picture else "linear")
        if name in ("linear", "raw"):
            low, span = self.range
            return RangeSpace(name, 100 / span if name == "linear" else 1.0, tuple(low.tolist()))
        dtype = image.pixels.dtype
        levels = self._in_unit_range if dtype.kind == "f" else dtype in (np.uint8, np.uint16)
        if image.bands not in (1, 3) or not levels:
            raise InputError(
                f"the {name} space is for grey or RGB of 8 bits, 16 bits or floats within 0..1; "
                f"use linear or raw for these {image.bands} bands of {dtype}"
            )
        return RangeSpace(name, icc_profile=image.icc_profile)

    @functools.cached_property
    def is_picture(self) -> bool:
        image, dtype = self.image, self.image.pixels.dtype
        if not image.visual or dtype == np.uint8 or image.bands != 3:
            return image.visual and dtype == np.uint8
        if dtype == np.uint16:  # a dark 8-bit picture, widened, is still a picture
            return self._extremes[1] >= LOW_BITS or not (self._values % 257).any()
        return dtype.kind == "f" and self._in_unit_range and self._extremes[1] > 1 / 32

    @property
    def is_photo(self) -> bool:
        """Whether it shows a framed view, so that its size says how large things in it are."""
        return self.is_picture and not (self.image.georeferenced or self.image.volume)

    @functools.cached_property
    def range(self) -> tuple[Array, float]:
        """Where each band's values begin, and the widest band's span, outliers aside."""
        values = self._values.T.astype(np.float64, order="C")
        cut = int(values.shape[1] * OUTLIERS / 100)
        for band in values:
            if (missing := band == self.image.nodata).any():
                band[missing] = 0 if missing.all() else np.median(band[~missing])
        values.sort(axis=1)
        low, high = values[:, cut], values[:, -1 - cut]
        with np.errstate(over="ignore"):
            span = float((high - low).max()) or self._extremes[1] - self._extremes[0] or 1.0
        if not 1e-300 < span < 1e300:
            raise InputError(f"its values span {span:.3g}, which is too extreme to scale")
        return low, span

    def percent(self, space: RangeSpace) -> float:
        """A hundredth of the way from black to white, in the units of the space."""
        return self.range[1] / 100 if space.name == "raw" else 1.0

    def noise(self, space: RangeSpace) -> Array:
        """Each channel's standard deviation of noise, in the units of the space."""
        pixels, valid = self._runs
        clipped = [
            (pixels == end).all(axis=(1, 2)) for end in (self._values.min(), self._values.max())
        ]
        pixels = pixels[valid.all(axis=1) & ~clipped[0] & ~clipped[1]]
        if not len(pixels) or pixels.shape[1] < 3:
            return np.zeros(self.image.bands)
        unit = 1.0 if space.perceptual else self.range[1] * space.scale
        planes = replace(space, unit=unit).planes(pixels.reshape(1, 1, -1, pixels.shape[2]), None)
        runs = planes[:, 0, 0, : pixels[..., 0].size].reshape(-1, *pixels.shape[:2])
        bends = np.sort(np.abs(runs[..., 2:] + runs[..., :-2] - 2 * runs[..., 1:-1]), axis=2)
        # Leave out a run's largest bends, which are edges. Texture raises most runs, so take a
        # quiet one. The factor makes the result right for Gaussian noise.
        kept = -(-5 * bends.shape[2] // 7)
        usual = np.sort(np.einsum("crx->cr", bends[..., :kept]), axis=1) / kept
        deviations: Array = 1.04 * unit * usual[:, len(pixels) // 4].astype(float)
        return deviations

    @property
    def _in_unit_range(self) -> bool:
        return self._extremes[0] >= -1e-3 and self._extremes[1] <= 1 + 1e-3

    @functools.cached_property
    def _extremes(self) -> tuple[float, float]:
        ends = []
        boxes = Box.of(self.image.shape).blocks(1 << 20, width=1 << 20)
        for frame, box in itertools.product(self.frames, boxes):
            pixels, valid = frame.read(box)
            values = pixels if valid is None else pixels[valid]
            ends += [float(values.min()), float(values.max())] if values.size else []
        return min(ends, default=0.0), max(ends, default=0.0)

    @functools.cached_property
    def _values(self) -> Array:
        pixels, valid = self._runs
        return pixels[valid] if valid.any() else np.zeros((1, self.image.bands), pixels.dtype)

    @functools.cached_property
    def _runs(self) -> tuple[Array, Array]:
        """Short runs of pixels, spread evenly over the valid ones, and which pixels are valid."""
        chosen = _spread(np.arange(len(self.frames)), 16)
        pixels, valid = zip(*(_sample(self.frames[i], len(chosen)) for i in chosen))
        return np.concatenate(pixels), np.concatenate(valid)


def _sample(image: MaskedImage, frames: int) -> tuple[Array, Array]:
    depth, height, width = image.shape
    rows = np.arange(depth * height)
    if image.valid is not None:
        used = np.zeros((depth, height), bool)
        for box in Box.of(image.shape).blocks(1 << 22, width=1 << 22):
            used[box.slices[:2]] |= image.valid[box.slices].any(axis=2)
        rows = rows[used.ravel()] if used.any() else rows[:1]
    rows = _spread(rows, 128 // frames)
    length = min(RUN, width)
    starts = np.minimum(np.arange(0, width, length), width - length)
    columns = starts[:, None] + np.arange(length)
    runs, masks = [], []
    for z, y in zip(*np.divmod(rows, height)):
        pixels, valid = image.read(Box((z, y, 0), (z + 1, y + 1, width)))
        chosen = columns if valid is None else columns[valid[0, 0][columns].any(axis=1)]
        chosen = _spread(chosen, SAMPLE_SIZE // RUN // len(rows) // frames)
        runs.append(pixels[0, 0].take(chosen, axis=0))
        masks.append(np.ones(chosen.shape, bool) if valid is None else valid[0, 0][chosen])
    return np.concatenate(runs), np.concatenate(masks)


def _spread(items: Array, most: int) -> Array:
    if len(items) <= most:
        return items
    return items[((np.arange(most) + 0.5) * len(items) / most).astype(int)]
