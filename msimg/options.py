"""What the user asked for, checked once. `None` leaves a choice to msimg."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from .errors import OptionError

T = TypeVar("T")

KERNELS = "flat", "biweight", "gaussian"
KERNEL_ALIASES = {"epanechnikov": "flat", "uniform": "flat"}
SPACES = "luv", "lab", "noise", "linear", "raw"
DEVICES = "cpu", "cuda"
SEEDS = "auto", "all", "cells"
USUAL_MIN_SIZE = 20  # pixels
DETAILS = {"coarse": 0.25, "medium": 0.5, "fine": 0.75}


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of `filter`, `segment` and `edge`. The functions and the flags take these defaults."""

    hs: float | None = None
    hr: float | None = None
    kernel: str = "flat"
    space: str | None = None
    denoise: bool = False
    fast: bool = False
    max_iter: int = 100
    tol: float = 0.01
    device: str = "cpu"
    min_size: int | None = None
    detail: str | float | None = None
    segments: int | None = None
    classes: int | None = None
    soft: bool = False
    width: float = 1
    invert: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "kernel", kernel_name(self.kernel))
        check_given(self, "max_iter", "tol", "width")
        check_choice("space", self.space, (*SPACES, None))
        check_choice("device", self.device, DEVICES)
        for name in "hs", "hr", "tol", "width":
            check_positive(name, getattr(self, name))
        for name in "max_iter", "segments", "classes":
            check_count(name, getattr(self, name))
        check_count("min_size", self.min_size, least=0)
        if self.denoise:
            for name in "kernel", "fast", "max_iter", "tol", "device", "space":
                if getattr(self, name) not in (getattr(Options, name), "noise"):
                    raise OptionError(f"denoise has its own window, so it takes no {name}")
        if self.detail is not None:
            if self.segments is not None:
                raise OptionError("give either detail or segments, not both")
            detail_level(self.detail)

    @property
    def textbook(self) -> bool:
        """Whether segments follow the textbook rule rather than the hierarchy."""
        level = self.detail is not None or self.segments is not None or self.soft
        return (self.hs is not None or self.hr is not None) and not level


@dataclass(frozen=True, kw_only=True)
class ClusterOptions:
    """Those of `cluster`."""

    bandwidth: Sequence[float] | None = None
    bandwidth_from: str | None = None  # a column, or a .npy file
    kernel: str = Options.kernel
    kernel_from: str | None = None
    weights: str | None = None
    adaptive: bool = False
    join: bool = False
    classes: int | None = None
    seeds: str = "auto"
    max_iter: int = 300
    tol: float = 1e-3
    columns: Sequence[Sequence[str]] = ()  # each group's
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    scan: bool = False
    min_size: int = 20
    axes: str | None = None
    nodata: float | None = None
    mask: str | None = None
    bands: Sequence[int] | None = None
    emit: Sequence[str] | None = None
    modes: bool = False
    plot: bool = False
    palette: bool = True  # off where only one output can be written

    def __post_init__(self) -> None:
        for width in self.bandwidth or ():
            check_positive("bandwidth", width)
        check_given(self, "max_iter", "tol", "min_size")
        check_positive("tol", self.tol)
        check_count("max_iter", self.max_iter)
        check_count("min_size", self.min_size, least=0)
        check_count("classes", self.classes)
        for name in self.emit or ():
            check_choice("emit", name, ("clusters", "labels", "palette"))
        if self.bandwidth_from and (self.bandwidth or self.adaptive or len(self.columns) > 1):
            raise OptionError("--bandwidth-from excludes --bandwidth, --adaptive and groups")
        if self.delimiter is not None and (len(self.delimiter) > 1 or self.delimiter in '"\r\n'):
            raise OptionError(f"the delimiter must be one character or tab, not {self.delimiter!r}")

    @property
    def climbing(self) -> dict[str, Any]:
        """The keywords that points, colours and scans are all clustered with."""
        shared = {name: getattr(self, name) for name in ("adaptive", "seeds", "max_iter", "tol")}
        return {"kernel": kernel_name(self.kernel), **shared}


def take(cls: type[T], keywords: Mapping[str, Any]) -> T:
    """A dataclass of options, from those of the keywords that are its fields."""
    names = [field.name for field in fields(cls)]  # type: ignore[arg-type]
    return cls(**{name: keywords[name] for name in names if name in keywords})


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


def check_given(options: Any, *names: str) -> None:
    """For these, None does not leave a choice to msimg."""
    for name in names:
        if getattr(options, name) is None:
            raise OptionError(f"{name} must be a number, not None")


def check_number(name: str, value: Any) -> None:
    if value is not None and not isinstance(value, numbers.Real):
        raise OptionError(f"{name} must be a number, not {value!r}")


def check_positive(name: str, value: Any) -> None:
    if value is not None and not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
        raise OptionError(f"{name} must be a positive, finite number, not {value!r}")


def check_count(name: str, value: Any, least: int = 1) -> None:
    if value is not None and not (isinstance(value, numbers.Integral) and int(value) >= least):
        raise OptionError(f"{name} must be a whole number of at least {least}, not {value!r}")


def flags(settings: dict[str, Any]) -> str:
    """The flags that reproduce a run with these settings."""
    defaults, words = Options(), []
    for name, value in settings.items():
        if value is None or value == getattr(defaults, name, value):
            continue
        words.append(f"--{name.replace('_', '-')}")
        if value is not True:
            words.append(f"{value:.12g}" if isinstance(value, float) else str(value))
    return " ".join(words)


def with_flags(settings: dict[str, Any]) -> str:
    """The end of a run's message."""
    if settings.get("denoised"):  # which a given hr would turn off
        return f"after denoising, with {flags(settings | {'hr': None})}"
    if settings["space"] == "linear":
        return f"(scale: 100 is {100 / settings['scale']:.5g} units) with {flags(settings)}"
    return f"with {flags(settings)}"
