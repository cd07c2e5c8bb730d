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


def resolve(survey: Survey, options: Options, hs: float = 8, hr: float = 8) -> Settings:
    """Fill in the options left open. `hs` and `hr` suit a clean, flat picture."""
    scene, space = survey.scene, survey.space(options.space)
    if scene.volume:  # a ball holds more samples than a disc, but must reach the next slice
        hs = max(hs / 2, 1.5 * max(scene.pitch))
    if options.kernel == "gaussian":  # whose bandwidth is a deviation, and whose window is 3 wide
        hs, hr = hs / 2, hr / 2
    if options.hr is None:
        hr *= survey.range[1] / 100 if space.name == "raw" else 1
        hr = max(hr, survey.noise(space) * noise_margin(scene.bands, options.kernel))
    hs, hr = float(options.hs or rounded(hs)), float(options.hr or rounded(hr))
    return Settings(options, hs, hr, replace(space, unit=hr))


def noise_margin(bands: int, kernel: str) -> float:
    """How many times the noise a window must be to hold nearly all of a flat area's pixels."""
    return (1.5 + 1 / math.sqrt(bands)) * (0.6 if kernel == "gaussian" else 1)


def rounded(value: float) -> float:
    """To three digits, so that the reported flags are short and reproduce the run."""
    return float(f"{value:.3g}")
