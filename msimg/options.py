"""What the user asked for, checked once. `None` leaves a choice to msimg."""

import math
import numbers
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from .errors import OptionError

T = TypeVar("T")

KERNELS = "flat", "biweight", "gaussian"
KERNEL_ALIASES = {"epanechnikov": "flat", "uniform": "flat"}
SPACES = "luv", "lab", "noise", "linear", "raw"
DEVICES = "cpu", "cuda"
SEEDS = "auto", "all", "cells"
KEEP, DROP = 1, 2  # in an array of markers
MODEL = "dinov2"
BLOBS = "bright", "dark"
USUAL_MIN_SIZE = 20  # pixels
SIZE_RATIO = 4  # chosen: the default min_size is at most max_size over this
USUAL_COMPACTNESS = 10.0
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
    max_size: int | None = None
    detail: str | float | None = None
    segments: int | None = None
    superpixels: int | None = None
    compactness: float | None = None
    blobs: str | None = None
    radius: float | None = None
    model: str | None = None  # its name, or a folder with its weights
    classes: int | None = None
    soft: bool = False
    width: float = 1
    invert: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "kernel", kernel_name(self.kernel))
        check_given(self, "max_iter", "tol", "width")
        check_choice("space", self.space, (*SPACES, None))
        check_choice("device", self.device, DEVICES)
        check_choice("blobs", self.blobs, (*BLOBS, None))
        for name in "hs", "hr", "tol", "width", "compactness", "radius":
            check_positive(name, getattr(self, name))
        for name in "max_iter", "segments", "classes", "superpixels", "max_size":
            check_count(name, getattr(self, name))
        check_count("min_size", self.min_size, least=0)
        if self.detail is not None:
            detail_level(self.detail)
        if self.model is not None:
            object.__setattr__(self, "model", str(self.model))
            model_file(self.model)
        self._check_combinations()

    def _check_combinations(self) -> None:
        for name, others, reason in _EXCLUDED:
            for other in others if self._has(name) else ():
                if self._has(other) and (name, getattr(self, other)) != ("denoise", "noise"):
                    raise OptionError(f"give either {name} or {other}, not both: {reason}")
        for name, needed in ("compactness", "superpixels"), ("radius", "blobs"):
            if self._has(name) and not self._has(needed):
                raise OptionError(f"{name} describes {needed}, so give that too")
        if self.max_size and self.min_size and 2 * self.min_size > self.max_size + 1:
            raise OptionError(
                "max_size must be at least twice min_size, or some segments cannot be split"
            )

    def _has(self, name: str) -> bool:
        return bool(getattr(self, name) != getattr(Options, name))

    @property
    def rule(self) -> str:
        """How segments are made."""
        if self.blobs or self.superpixels:
            return "blobs" if self.blobs else "superpixels"
        level = self.detail is not None or self.segments is not None or self.soft or self.model
        bandwidths = self.hs is not None or self.hr is not None
        return "textbook" if bandwidths and not level else "hierarchy"

    def with_min_size(self, usual: int) -> "Options":
        """With that, unless another is given or `max_size` leaves no room for it."""
        if self.min_size is not None:
            return self
        if self.max_size:
            usual = min(usual, self.max_size // SIZE_RATIO)
        return replace(self, min_size=max(usual, 1))


_OF_THE_WINDOW = "kernel", "fast", "max_iter", "tol", "device", "space"
# An option, those that make no sense beside it, and why.
_EXCLUDED = (
    ("denoise", _OF_THE_WINDOW, "denoising has its own window"),
    ("detail", ("segments",), "each chooses the level"),
    ("superpixels", ("detail", "segments", "soft"), "superpixels have no levels"),
    ("blobs", ("superpixels",), "blobs leave the background out, and superpixels cover it"),
    ("blobs", ("detail", "segments", "soft"), "blobs have no levels"),
    ("blobs", ("hs", "hr", *_OF_THE_WINDOW), "blobs are not filtered, and radius sets their scale"),
    ("model", ("superpixels", "blobs"), "the model guides only the hierarchy"),
    ("blobs", ("max_size",), "a smaller radius is what parts large blobs"),
)


@dataclass(frozen=True, kw_only=True)
class HintOptions:
    """Those of `cutout`. Points are (row, column), and a box is its two corners."""

    keep: Any = None
    drop: Any = None
    box: Any = None
    markers: Any = None  # an array, or for files a path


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


def model_file(model: str) -> Path | None:
    """The weights in a folder that the user names, or None for the model's own name."""
    if model == MODEL:
        return None
    if not (path := Path(model, "model.safetensors")).is_file():
        raise OptionError(f"model must be {MODEL}, or a folder with its {path.name}, not {model!r}")
    return path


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


def flags(settings: dict[str, Any], any_name: bool = False) -> str:
    """The flags that reproduce a run with these settings: those of `Options`, or any."""
    defaults, words = {field.name: field.default for field in fields(Options)}, []
    for name, value in settings.items():
        if value is None or value == defaults.get(name, None if any_name else value):
            continue
        words.append(f"--{name.replace('_', '-')}")
        if value is not True:
            items = value if isinstance(value, tuple | list) else [value]
            texts = (f"{item:.12g}" if isinstance(item, float) else str(item) for item in items)
            words.append(shlex.quote(",".join(texts)))
    return " ".join(words)


def with_flags(settings: dict[str, Any]) -> str:
    """The end of a run's message."""
    if settings.get("denoised"):  # which a given hr would turn off
        return f"after denoising, with {flags(settings | {'hr': None})}"
    if settings.get("space") == "linear":
        return f"(scale: 100 is {100 / settings['scale']:.5g} units) with {flags(settings)}"
    return f"with {flags(settings)}"
