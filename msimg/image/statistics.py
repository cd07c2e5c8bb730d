"""What is estimated once for a whole image: what it shows, its range space, and its noise."""

import functools
import itertools
import math
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..runtime.arrays import Array, Box
from . import flatness, noise_space
from .masked import MaskedImage, missing_samples
from .noise_space import NoiseSpace
from .sampling import Patches, sample_patches
from .spaces import RangeSpace

OUTLIERS = 0.5  # percent at each end of a band's range
THINNING = 5  # of the sample, where less of it is enough
HOT_PIXELS = 0.002  # of the samples
# The darkest third of a dark field stays under these shares of white, and of its own range.
DARK, EVENLY_DARK, DARK_QUANTILES = 1 / 7, 1 / 13, np.array([0.02, 1 / 3, 0.999])
NOISY, ROUGH = 0.022, 1.6  # chosen: a deviation in shares of white; the least that it gives in L*
VERY_ROUGH = 4.0  # in L*; few textures reach it
LOW_BITS = 1 << 14  # 16-bit colour that stays below this comes from an instrument


class ImageStatistics:
    def __init__(self, *frames: MaskedImage) -> None:
        """The frames of one file are measured together, so that they get the same settings."""
        self.image, self.frames = frames[0], frames

    def space(self, name: str | None, relative: bool = False) -> RangeSpace:
        """The named range space, or the one that suits the data.

        With `relative`, that is one in which black to white is 100, as a user's hr assumes.
        """
        image = self.image
        if name is None and relative:
            name = "luv" if self.is_picture else "linear"
        elif name is None:
            name = "noise" if self.is_measurement else "luv"
        if name == "noise":  # of the channels that `noise_space` makes
            return RangeSpace(name)
        if name in ("linear", "raw"):
            low, span = self.range
            scale = 100 / span if name == "linear" else 1.0
            return RangeSpace(name, scale, tuple(low.tolist()), image.nodata)
        dtype = image.pixels.dtype
        levels = self._in_unit_range if dtype.kind == "f" else dtype in (np.uint8, np.uint16)
        if image.bands not in (1, 3) or not levels:
            raise InputError(
                f"the {name} space is for grey or RGB of 8 bits, 16 bits or floats within 0..1; "
                f"use linear or raw for these {image.bands} bands of {dtype}"
            )
        return RangeSpace(name, icc_profile=image.icc_profile, white=image.white)

    @functools.cached_property
    def is_picture(self) -> bool:
        """Whether its numbers are levels from black to white."""
        image, dtype = self.image, self.image.pixels.dtype
        if not image.visual or dtype == np.uint8 or image.bands != 3:
            return image.visual and dtype == np.uint8
        if dtype == np.uint16:  # a dark 8-bit picture, widened, is still a picture
            bright = self._top >= LOW_BITS * (image.white or 65535) / 65535
            return bright or not (self._values % 257).any()
        return dtype.kind == "f" and self._in_unit_range and self._top > 1 / 32

    @functools.cached_property
    def is_measurement(self) -> bool:
        """Whether it is judged against its noise."""
        if not self.is_picture or (self.image.bands == 1 and not self.is_photo):
            return True
        return self._is_dark_field and not self.is_drawing

    @property
    def is_photo(self) -> bool:
        """Whether it may show a framed view, so that its size says how large things in it are."""
        image = self.image
        return self.is_picture and not (image.georeferenced or image.calibrated or image.volume)

    @functools.cached_property
    def is_drawing(self) -> bool:
        """Whether, as a picture, it is made of flat colours."""
        pixels, valid = self.patches
        return flatness.is_noise_free(RangeSpace.levels(pixels), valid)

    @functools.cached_property
    def is_anti_aliased(self) -> bool:
        """Whether, as a drawing, it has blends of its colours along their edges."""
        pixels, valid = self.patches
        return flatness.is_anti_aliased(RangeSpace.levels(pixels), valid)

    @functools.cached_property
    def noise_space(self) -> NoiseSpace:
        return noise_space.estimate(self.patches, self.image.nodata, self._varies, fine=False)

    @functools.cached_property
    def fine_noise_space(self) -> NoiseSpace:
        """For denoising, which must keep the fine texture that segments pass over."""
        return noise_space.estimate(self.patches, self.image.nodata, self._varies, fine=True)

    @functools.cached_property
    def is_noisy(self) -> bool:
        """Whether, as a picture, it has noise that shows."""
        # This estimate is quicker, but counts texture too. That, unlike noise, has little chroma.
        lightness, *chroma = self.noise(self.space("luv"))
        textured = 0.01 * lightness < math.hypot(*chroma) < lightness
        if lightness < (VERY_ROUGH if textured else ROUGH):
            return False
        white = self.image.full_scale
        curves = [band.curve for band in self.fine_noise_space.bands if band.curve.noisy]
        return bool(curves and np.mean([curve.usual_noise for curve in curves]) > NOISY * white)

    def _varies(self, band: int) -> bool:
        return bool(self._extremes[0][band] < self._extremes[1][band])

    @functools.cached_property
    def patches(self) -> Patches:
        return sample_patches(self.frames, noise_space.CELL)

    @functools.cached_property
    def quantiles(self) -> tuple[Array, Array, Array]:
        """Each band's lowest value, its median and its highest, outliers aside."""
        values = self._values.T.astype(np.float64, order="C")
        cut = int(values.shape[1] * OUTLIERS / 100)
        for band in values:
            if (missing := missing_samples(band, self.image.nodata)).any():
                band[missing] = 0 if missing.all() else np.median(band[~missing])
        values.sort(axis=1)
        return values[:, cut], values[:, values.shape[1] // 2], values[:, -1 - cut]

    @functools.cached_property
    def range(self) -> tuple[Array, float]:
        """Where each band's values begin, and the widest band's span, outliers aside."""
        low, _, high = self.quantiles
        with np.errstate(over="ignore"):
            span = float((high - low).max()) or self._highest - self._lowest or 1.0
        if not 1e-300 < span < 1e300:
            raise InputError(f"its values span {span:.3g}, which is too extreme to scale")
        return low, span

    def percent(self, space: RangeSpace) -> float:
        """A hundredth of the way from black to white, in the units of the space."""
        return self.range[1] / 100 if space.name == "raw" else 1.0

    def highlights(self, space: RangeSpace) -> float:
        """A picture's highest lightness, but for a few hot pixels."""
        values = self._values[::THINNING]
        return _nearly_highest(space.planes(values[None, None], None)[0, 0, 0, : len(values)])

    def noise(self, space: RangeSpace) -> Array:
        """Each channel's standard deviation of noise, in the units of the space."""
        if space.name == "noise":
            channels = self.noise_space.channels
            return np.full(channels, self.noise_space.noise / channels**0.5)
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
    def _is_dark_field(self) -> bool:
        """Whether a picture is grey on a black ground, as micrographs and scans of bodies are."""
        levels = RangeSpace.levels(self._values[::THINNING], self.image.white)
        if (levels != levels[:, :1]).any():
            return False
        ordered = np.sort(levels[:, 0]) / np.iinfo(levels.dtype).max
        low, third, high = ordered[(len(ordered) * DARK_QUANTILES).astype(int)]
        return bool(third < DARK and third - low < EVENLY_DARK * (high - low))

    @property
    def _in_unit_range(self) -> bool:
        return self._lowest >= -1e-3 and self._highest <= 1 + 1e-3

    @property
    def _top(self) -> float:
        """The highest value, but for a few hot pixels."""
        return _nearly_highest(self._values[~missing_samples(self._values, self.image.nodata)])

    @property
    def _lowest(self) -> float:
        return float(np.nan_to_num(np.fmin.reduce(self._extremes[0])))

    @property
    def _highest(self) -> float:
        return float(np.nan_to_num(np.fmax.reduce(self._extremes[1])))

    @functools.cached_property
    def _extremes(self) -> tuple[Array, Array]:
        """Each band's, over the whole image. They are NaN for a band that is missing throughout."""
        low, high = np.full((2, self.image.bands), np.nan)
        boxes = Box.of(self.image.shape).blocks(1 << 18, width=1 << 18)
        for frame, box in itertools.product(self.frames, boxes):
            pixels, valid = frame.read(box)
            for band in range(frame.bands):
                values = pixels[..., band].flatten() if valid is None else pixels[..., band][valid]
                if len(values := values[~missing_samples(values, frame.nodata)]):
                    low[band] = np.fmin(low[band], values.min())
                    high[band] = np.fmax(high[band], values.max())
        return low, high

    @functools.cached_property
    def _values(self) -> Array:
        pixels, valid = self._runs
        values = pixels.reshape(-1, self.image.bands).compress(valid.ravel(), axis=0)
        return values if len(values) else np.zeros((1, self.image.bands), pixels.dtype)

    @functools.cached_property
    def _runs(self) -> tuple[Array, Array]:
        """Short runs of pixels, spread evenly over the valid ones, and which pixels are valid."""
        pixels, valid = sample_patches(self.frames, 1)
        return pixels[:, 0], valid[:, 0]


def _nearly_highest(values: Array) -> float:
    return float(np.sort(values)[-1 - int(len(values) * HOT_PIXELS)]) if len(values) else 0.0
