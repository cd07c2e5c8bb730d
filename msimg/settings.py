"""The filter's settings for one image, with nothing left to choose."""

import math
from dataclasses import dataclass, replace
from typing import Any

from .options import Options
from .spaces import Space
from .survey import Survey


@dataclass(frozen=True)
class Settings:
    options: Options
    hs: float
    hr: float
    space: Space  # whose unit is hr

    def summary(self) -> dict[str, Any]:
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


def resolve(survey: Survey, options: Options) -> Settings:
    """Fill in the options left open, for the filter and the textbook rule."""
    scene, space = survey.scene, survey.space(options.space)
    hs = max(4, 1.5 * max(scene.pitch)) if scene.volume else 8  # a ball must reach the next slice
    hr = options.hr
    if hr is None:  # wide enough to hold nearly all of a flat area's noisy pixels
        noise = math.hypot(*survey.noise(space)) * (1.5 + 1 / math.sqrt(scene.bands))
        hr = rounded(max(8 * survey.percent(space), noise) * narrowing(options))
    hs = options.hs or rounded(hs * narrowing(options))
    return Settings(affordable(options, hs), float(hs), float(hr), replace(space, unit=float(hr)))


def affordable(options: Options, hs: float) -> Options:
    """Reaching across very thick slices takes an hs at which the exact filter would crawl."""
    wide = options.hs is None and hs > 12 * narrowing(options)
    return replace(options, fast=True) if wide else options


def narrowing(options: Options) -> float:
    """A Gaussian's bandwidth is a deviation, and its window goes three times as far."""
    return 0.5 if options.kernel == "gaussian" else 1.0


def rounded(value: float) -> float:
    """To three digits, so that the reported flags are short and reproduce the run."""
    return float(f"{value:.3g}")
