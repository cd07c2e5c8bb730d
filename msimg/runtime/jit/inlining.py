"""The plain functions that compiled ones may call."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

INLINED: list[Callable[..., Any]] = []


def inlined(function: F) -> F:
    """Let compiled functions call this one, on the CPU and the GPU. Python can still call it."""
    INLINED.append(function)
    return function
