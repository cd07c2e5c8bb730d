"""What the user asked for, checked once. `None` leaves a choice to msimg."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

from .errors import OptionError

KERNELS = "flat", "biweight", "gaussian"
KERNEL_ALIASES = {"epanechnikov": "flat", "uniform": "flat"}
SPACES = "luv", "lab", "linear", "raw"
DEVICES = "cpu", "cuda"
DETAILS = {"coarse": 0.25, "medium": 0.5, "fine": 0.75}


@dataclass(frozen=True, kw_only=True)
class Options:
    hs: float | None = None
    hr: float | None = None
    kernel: str = "flat"
    space: str | None = None
    fast: bool = False
    max_iter: int = 100
    tol: float = 0.01
    device: str = "cpu"
    min_size: int = 20
    detail: str | float | None = None
    segments: int | None = None
    soft: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "kernel", kernel_name(self.kernel))
        check_choice("space", self.space, (*SPACES, None))
        check_choice("device", self.device, DEVICES)
        for name in "hs", "hr", "tol":
            check_positive(name, getattr(self, name))
        for name in "max_iter", "segments":
            check_count(name, getattr(self, name))
        check_count("min_size", self.min_size, least=0)
        if self.detail is not None:
            if self.segments is not None:
                raise OptionError("give either detail or segments, not both")
            detail_level(self.detail)

    @property
    def textbook(self) -> bool:
        """Whether segments follow the textbook rule rather than the hierarchy."""
        level = self.detail is not None or self.segments is not None or self.soft
        return (self.hs is not None or self.hr is not None) and not level


def kernel_name(name: str) -> str:
    check_choice("kernel", name, (*KERNELS, *KERNEL_ALIASES))
    return KERNEL_ALIASES.get(name, name)


def detail_level(detail: str | float) -> float:
    """A named or numbered level, as a number from 0 to 1."""
    level = DETAILS.get(detail) if isinstance(detail, str) else detail
    if not (isinstance(level, numbers.Real) and 0 <= float(level) <= 1):
        raise OptionError(f"detail must be coarse, medium, fine or from 0 to 1, not {detail!r}")
    return float(level)


def check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise OptionError(
            f"{name} must be one of {', '.join(filter(None, choices))}, not {value!r}"
        )


def check_positive(name: str, value: Any) -> None:
    if value is not None and not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
        raise OptionError(f"{name} must be a positive, finite number, not {value!r}")


def check_count(name: str, value: Any, least: int = 1) -> None:
    if value is not None and not (isinstance(value, numbers.Integral) and int(value) >= least):
        raise OptionError(f"{name} must be a whole number of at least {least}, not {value!r}")


def flags(summary: dict[str, Any]) -> str:
    """The flags that reproduce a run with these resolved settings."""
    usual, words = Options(), []
    for name, value in summary.items():
        if value is not None and value != getattr(usual, name, value):
            text = (
                f" {value:.12g}"
                if isinstance(value, float)
                else ""
                if value is True
                else f" {value}"
            )
            words.append(f"--{name.replace('_', '-')}{text}")
    return " ".join(words)


def with_flags(summary: dict[str, Any]) -> str:
    """The end of a run's message."""
    span = (
        f"(scale: 100 is {100 / summary['scale']:.5g} units) "
        if summary["space"] == "linear"
        else ""
    )
    return f"{span}with {flags(summary)}"
