"""The filter's settings for one image, with nothing left to choose."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ..image.masked import MaskedImage
from ..image.spaces import RangeSpace
from ..image.statistics import ImageStatistics
from ..options import Options
from ..runtime.arrays import Array
from ..runtime.workspace import Workspace

USUAL_HS, VOLUME_HS = 8, 4
SLICES = 1.5  # a window spans at least this many of the coarsest spacing
USUAL_HR = 8  # where black to white is 100
LEAST_NOISE_HR = 3  # in deviations of noise


@dataclass(frozen=True)
class FilterSettings:
    options: Options
    hs: float
    hr: float
    space: RangeSpace  # whose unit is hr
    denoised: bool = False  # whether a noisy picture is denoised first

    def as_options(self) -> Options:
        """Options that give these settings for any image."""
        return replace(self.options, hs=self.hs, hr=self.hr, space=self.space.name)

    def as_dict(self) -> dict[str, Any]:
        """The resolved options, and the space's units for each of the file's."""
        options = self.options
        return {
            "hs": self.hs,
            "hr": self.hr,
            "space": self.space.name,
            "scale": self.space.scale if self.space.name in ("linear", "raw") else None,
            "denoise": bool(options.denoise),
            "denoised": self.denoised,
            "kernel": options.kernel,
            "fast": bool(options.fast),
            "max_iter": int(options.max_iter),
            "tol": float(options.tol),
            "device": options.device,
        }


def resolve(statistics: ImageStatistics, options: Options) -> FilterSettings:
    """Fill in the options left open, for the filter and the textbook rule."""
    image, space = statistics.image, range_space(statistics, options)
    hs = max(VOLUME_HS, SLICES * max(image.relative_spacing)) if image.volume else USUAL_HS
    hr = options.hr
    if hr is None:
        least = LEAST_NOISE_HR if space.name == "noise" else USUAL_HR * statistics.percent(space)
        hr = rounded(max(least, noise_reach(statistics.noise(space))) * narrowing(options.kernel))
    hs = options.hs or rounded(hs * narrowing(options.kernel))
    return FilterSettings(
        affordable(options, hs), float(hs), float(hr), replace(space, unit=float(hr))
    )


def is_usual(image: MaskedImage, options: Options) -> bool:
    """Whether a picture takes the same compiled loops as most photos."""
    colour = image.bands == 3 and image.pixels.dtype == "uint8" and not image.volume
    return colour and options.kernel == "flat" and options.device == "cpu"


def range_space(statistics: ImageStatistics, options: Options) -> RangeSpace:
    return statistics.space(options.space, relative=options.hr is not None)


def noise_reach(deviations: Array) -> float:
    """An hr wide enough to hold nearly all of a flat area's noisy pixels."""
    return math.hypot(*deviations) * (1.5 + 1 / math.sqrt(len(deviations)))


def comparable(
    image: MaskedImage, statistics: ImageStatistics, space: RangeSpace, workspace: Workspace
) -> MaskedImage:
    """The image whose bands the space takes."""
    return statistics.noise_space.image(image, workspace) if space.name == "noise" else image


def affordable(options: Options, hs: float) -> Options:
    """Reaching across very thick slices takes an hs at which the exact filter would crawl."""
    wide = options.hs is None and hs > 12 * narrowing(options.kernel)
    return replace(options, fast=True) if wide else options


def narrowing(kernel: str) -> float:
    """A Gaussian's bandwidth is a deviation, and its window goes three times as far."""
    return 0.5 if kernel == "gaussian" else 1.0


def rounded(value: float) -> float:
    """To three digits, so that the reported flags are short and reproduce the run."""
    return float(f"{value:.3g}")
