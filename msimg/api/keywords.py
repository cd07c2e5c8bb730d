"""The keywords of the public functions. Their defaults stand in the options' dataclasses."""

import dataclasses
import functools
import inspect
import os
import typing
from collections.abc import Callable, Sequence
from typing import Any, Literal, ParamSpec, TypeAlias, TypedDict, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
Place: TypeAlias = str | os.PathLike[str]


class FilterKeywords(TypedDict, total=False):
    hs: float | None
    hr: float | None
    kernel: str
    space: str | None
    fast: bool
    max_iter: int
    tol: float
    device: str


class SegmentKeywords(FilterKeywords, total=False):
    detail: str | float | None
    segments: int | None
    superpixels: int | None
    compactness: float | None
    blobs: str | None
    radius: float | None
    model: Place | None
    min_size: int | None
    max_size: int | None


class EdgeKeywords(SegmentKeywords, total=False):
    soft: bool
    width: float
    invert: bool


class _ArrayKeywords(TypedDict, total=False):
    channel_axis: int | Literal["auto"] | None
    mask: Any
    spacing: Sequence[float] | None
    nodata: float | None
    jobs: int | None


class _BatchKeywords(TypedDict, total=False):
    mask: Place | None
    bands: Sequence[int] | None
    axes: str | None
    nodata: float | None
    recursive: bool
    format: str | None
    suffix: str | None
    force: bool
    resume: bool
    dry_run: bool
    jobs: int | None


class _FileKeywords(_BatchKeywords, total=False):
    spacing: Sequence[float] | None
    per_slice: bool
    memory: str | int | None
    tile: int | None
    scratch: Place | None
    scheduler: str | None


class _CutoutKeywords(TypedDict, total=False):
    keep: Any
    drop: Any
    box: Any
    markers: Any
    model: Place | None


class CutoutArrayKeywords(_CutoutKeywords, _ArrayKeywords): ...


class CutoutFileKeywords(_CutoutKeywords, _BatchKeywords): ...


class FilterArrayKeywords(FilterKeywords, _ArrayKeywords, total=False):
    denoise: bool


class SegmentArrayKeywords(SegmentKeywords, _ArrayKeywords, total=False):
    classes: int | None
    measure: Any


class EdgeArrayKeywords(EdgeKeywords, _ArrayKeywords): ...


class FilterFileKeywords(FilterKeywords, _FileKeywords, total=False):
    denoise: bool


class SegmentFileKeywords(SegmentKeywords, _FileKeywords, total=False):
    classes: int | None
    measure: Place | None
    emit: str | Sequence[str] | None


class EdgeFileKeywords(EdgeKeywords, _FileKeywords): ...


def defaults_from(*classes: Any) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Spell out a function's `**keywords: Unpack[...]` in its signature, and refuse any others.

    Their defaults are those of the dataclasses' fields of the same names.
    """
    defaults = {field.name: field.default for cls in classes for field in dataclasses.fields(cls)}

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        signature = inspect.signature(function)
        *parameters, unpacked = signature.parameters.values()
        (keywords,) = typing.get_args(unpacked.annotation)
        parameters += [
            inspect.Parameter(
                name, unpacked.KEYWORD_ONLY, default=defaults.get(name), annotation=kind
            )
            for name, kind in keywords.__annotations__.items()
        ]
        names = {parameter.name for parameter in parameters}

        @functools.wraps(function)
        def checked(*arguments: P.args, **given: P.kwargs) -> T:
            if unknown := given.keys() - names:
                raise TypeError(
                    f"{function.__name__}() got an unexpected keyword argument {min(unknown)!r}"
                )
            return function(*arguments, **given)

        vars(checked)["__signature__"] = signature.replace(parameters=parameters)
        return checked

    return decorate
