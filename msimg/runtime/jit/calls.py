"""Calling machine code from Python."""

import ctypes
import functools
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec

from .convention import RETURNED_NONE, RETURNED_VALUE, flatten, parameter_types

P = ParamSpec("P")


def compiled(function: Callable[P, int | None]) -> Callable[P, int]:
    """Mark a function that Python calls as machine code."""
    versions: dict[Hashable, Any] = {}

    @functools.wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> int:
        if keywords:
            raise TypeError(f"{function.__name__} is compiled, so it takes no keyword arguments")
        words: list[Any] = []
        description = flatten(arguments, words)
        if not (version := versions.get(description)):
            from .loader import load

            prototype = ctypes.CFUNCTYPE(ctypes.c_int, *parameter_types(description))
            version = versions[description] = prototype(load(function, description))
        result, exception = ctypes.c_int64(), ctypes.c_void_p()
        status = version(ctypes.byref(result), ctypes.byref(exception), *words)
        if status not in (RETURNED_VALUE, RETURNED_NONE):
            raise RuntimeError(f"the compiled function {function.__name__} raised an exception")
        return result.value

    return call
