"""Run Numba kernels without importing Numba.

Importing Numba and opening its cache takes longer than filtering a photo. So a kernel is compiled
once for each set of argument types (`compiler.py`) and its machine code is kept in a cache
(`loader.py`), which later runs load with llvmlite alone. Calls release the GIL.

In return a kernel allocates nothing and returns nothing or one integer. It takes C-contiguous
arrays, integers, floats (as float32, unless they are `np.float64`) and tuples of those.
"""

import ctypes
import functools
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
F = TypeVar("F", bound=Callable[..., Any])

HELPERS: list[Callable[..., Any]] = []


class Fixed(int):
    """An argument whose value is compiled into the kernel, so that loops on it unroll."""


def helper(function: F) -> F:
    """Mark a plain function as one that kernels may call. It is inlined there."""
    HELPERS.append(function)
    return function


def kernel(function: Callable[P, int | None]) -> Callable[P, int]:
    """Mark a function that Python calls as machine code."""
    versions: dict[Hashable, Any] = {}

    @functools.wraps(function)
    def call(*args: P.args, **_: P.kwargs) -> int:
        words: list[Any] = []
        kinds = _flatten(args, words)
        if kinds not in versions:
            from .loader import load

            scalars = {float: ctypes.c_float, np.float64: ctypes.c_double}
            parameters = [scalars.get(type(word), ctypes.c_int64) for word in words]
            prototype = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 2, *parameters)
            versions[kinds] = prototype(load(function, kinds))
        # Numba's calling convention: a status comes back; the result and any exception are
        # written through the first two arguments.
        result, exception = ctypes.c_int64(), ctypes.c_void_p()
        if versions[kinds](ctypes.byref(result), ctypes.byref(exception), *words) > 0:
            raise RuntimeError(f"the kernel {function.__name__} raised an exception")
        return result.value

    return call


def _flatten(value: Any, words: list[Any]) -> Hashable:
    """Append the machine words of an argument, and return a description of its type."""
    if isinstance(value, np.ndarray):
        if not (value.flags.c_contiguous and value.dtype.isnative):
            raise TypeError("kernels take C-contiguous arrays in the machine's byte order")
        words += 0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
        return "array", value.dtype.str, value.ndim
    if isinstance(value, tuple):
        return "tuple", type(value), tuple([_flatten(item, words) for item in value])
    if isinstance(value, np.float64):
        words.append(value)
        return ("float64",)
    if isinstance(value, float | np.float32):
        words.append(float(value))
        return ("float32",)
    words.append(int(value))
    return ("fixed", int(value)) if isinstance(value, Fixed) else ("int64",)
