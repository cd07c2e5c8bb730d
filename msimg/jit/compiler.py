"""From a kernel's Python source to machine code that needs nothing of Numba to run."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import types
from numba.extending import overload

from . import HELPERS, simd  # noqa: F401  (importing simd teaches Numba the vector type)

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_registered: set[Callable[..., Any]] = set()


def machine_code(function: Callable[..., Any], kinds: Any, symbol: str, target: Any) -> bytes:
    """An object file that exports `function` as `symbol`, and nothing else."""
    for helper in set(HELPERS) - _registered:
        _register(helper)
    signature = tuple(map(_numba_type, kinds[2]))
    compiled = numba.njit(**_OPTIONS)(function)
    compiled.compile(signature)
    module = llvm.parse_assembly(compiled.inspect_llvm(signature))
    for item in [*module.functions, *module.global_variables]:
        if item.name == compiled.overloads[signature].fndesc.mangled_name:
            item.name = symbol
        elif not item.is_declaration:
            item.linkage = "internal"
        elif item.name.startswith(("numba_", "NRT_", "Py")):
            raise TypeError(f"the kernel {function.__name__} needs {item.name} at run time")
    return bytes(target.emit_object(module))


def _register(helper: Callable[..., Any]) -> None:
    # Preferring literals passes `Fixed` values on, so a helper's loops unroll too.
    options = {**_OPTIONS, "forceinline": True}
    overload(helper, options, strict=False, prefer_literal=True)(lambda *_: helper)
    _registered.add(helper)


def _numba_type(kind: Any) -> Any:
    match kind:
        case "array", dtype, ndim:
            return types.Array(numba.from_dtype(np.dtype(dtype)), ndim, "C")
        case "tuple", cls, items:
            members = list(map(_numba_type, items))
            return types.BaseTuple.from_types(members, None if cls is tuple else cls)
        case "fixed", value:
            return types.literal(value)
    return getattr(types, kind[0])
