"""The filter's settings for one image, with nothing left to choose."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ..image.spaces import RangeSpace
from ..image.statistics import ImageStatistics
from ..options import Options


@dataclass(frozen=True)
class FilterSettings:
    options: Options
    hs: float
    hr: float
    space: RangeSpace  # whose unit is hr

    def as_dict(self) -> dict[str, Any]:
        """The resolved options, and the space's units for each of the file's."""
        options = self.options
        return {
            "hs": self.hs,
            "hr": self.hr,
            "space": self.space.name,
            "scale": None if self.space.perceptual else self.space.scale,
            "kernel": options.kernel,
            "fast": bool(options.fast),
            "max_iter": int(options.max_iter),
            "tol": float(options.tol),
            "device": options.device,
        }


def resolve(statistics: ImageStatistics, options: Options) -> FilterSettings:
    """Fill in the options left open, for the filter and the textbook rule."""
    image, space = statistics.image, statistics.space(options.space)
    hs = (
        max(4, 1.5 * max(image.relative_spacing)) if image.volume else 8
    )  # a ball must reach the next slice
    hr = options.hr
    if hr is None:  # wide enough to hold nearly all of a flat area's noisy pixels
        noise = math.hypot(*statistics.noise(space)) * (1.5 + 1 / math.sqrt(image.bands))
        hr = rounded(max(8 * statistics.percent(space), noise) * narrowing(options.kernel))
    hs = options.hs or rounded(hs * narrowing(options.kernel))
    return FilterSettings(
        affordable(options, hs), float(hs), float(hr), replace(space, unit=float(hr))
    )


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
