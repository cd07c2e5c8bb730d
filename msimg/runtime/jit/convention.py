"""Numba's private calling convention, which `compiler.py` checks whenever it compiles.

A function returns a status. Its first two arguments point to where its result and any exception
are written. The rest are the machine words of its own arguments, with tuples and arrays unpacked.
"""

import ctypes
import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

RETURNED_VALUE, RETURNED_NONE = 0, -2  # the statuses of success
ARRAY_FIELDS = "meminfo", "parent", "nitems", "itemsize", "data", "shape", "strides"
_PLAIN = {int: ("int64",), float: ("float32",)}  # the commonest arguments, spared the tests


class Fixed(int):
    """An argument whose value is compiled into the function, so that loops on it unroll."""


class Named(NamedTuple):
    """A function, with a `repr` that is the same in every process."""

    function: Callable[..., Any]

    def __repr__(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}"


def flatten(value: Any, words: list[Any]) -> Hashable:
    """Append the machine words of an argument, and return a description of its type."""
    if plain := _PLAIN.get(type(value)):
        words.append(value)
        return plain
    if isinstance(value, np.ndarray):
        if not (value.flags.c_contiguous and value.dtype.isnative):
            raise TypeError("compiled code takes C-contiguous arrays in the machine's byte order")
        words += 0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
        return "array", _code(value.dtype), value.ndim
    if isinstance(value, tuple):
        return "tuple", type(value), tuple([flatten(item, words) for item in value])
    if callable(value):  # it is compiled in, so its word is never read
        words.append(0)
        return "function", Named(value)
    if isinstance(value, np.float64):
        words.append(value)
        return ("float64",)
    if isinstance(value, float | np.float32):
        words.append(float(value))
        return ("float32",)
    words.append(int(value))
    return ("fixed", int(value)) if isinstance(value, Fixed) else ("int64",)


@functools.cache
def _code(dtype: np.dtype[Any]) -> str:
    return dtype.str


def parameter_types(description: Any) -> list[Any]:
    """The C types of a function's parameters, from the description of its arguments."""
    return [ctypes.c_void_p, ctypes.c_void_p, *_word_types(description)]


def _word_types(description: Any) -> list[Any]:
    pointer, integer = ctypes.c_void_p, ctypes.c_int64
    match description:
        case "array", _, ndim:
            return [pointer, pointer, integer, integer, pointer, *[integer] * (2 * ndim)]
        case "function", _:
            return [pointer]
        case "tuple", _, items:
            return [word for item in items for word in _word_types(item)]
    return [{"float32": ctypes.c_float, "float64": ctypes.c_double}.get(description[0], integer)]
