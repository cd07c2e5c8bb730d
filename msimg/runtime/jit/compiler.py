"""From a function's Python source to machine code that needs nothing of Numba to run."""

import ctypes
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import types
from numba.core import callconv, datamodel, registry
from numba.extending import overload

from ...errors import MsimgError
from . import convention, processor, simd  # noqa: F401  (simd teaches Numba the vector type)
from .inlining import INLINED

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # they serve array expressions, and only cost time here
    "_nrt": False,
}
_C_TYPES = {"i64": ctypes.c_int64, "float": ctypes.c_float, "double": ctypes.c_double}
_registered: set[Callable[..., Any]] = set()


def machine_code(function: Callable[..., Any], description: Any, symbol: str) -> bytes:
    """An object file that exports `function` as `symbol`, and nothing else."""
    # NUMBA_DISABLE_JIT is meant for the user's own functions, and these have no other way to run.
    disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
    try:
        return _machine_code(function, description, symbol)
    finally:
        numba.config.DISABLE_JIT = disabled


def _machine_code(function: Callable[..., Any], description: Any, symbol: str) -> bytes:
    for callee in set(INLINED) - _registered:
        _register(callee)
    signature = tuple(_numba_type(description))
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher.compile(signature)
    module = llvm.parse_assembly(dispatcher.inspect_llvm(signature))
    for item in [*module.functions, *module.global_variables]:
        if item.name == dispatcher.overloads[signature].fndesc.mangled_name:
            _check_convention(item, description)
            item.name = symbol
        elif not item.is_declaration:
            item.linkage = "internal"
        elif item.name.startswith(("numba_", "NRT_", "Py")):
            raise TypeError(f"the function {function.__name__} needs {item.name} at run time")
    return bytes(processor.target().emit_object(module))


def _check_convention(function: Any, description: Any) -> None:
    """Calling code that follows another convention would corrupt memory."""
    array = datamodel.default_manager[types.float32[::1]]
    returned = str(next(function.global_value_type.elements))
    parameters = [
        ctypes.c_void_p if parameter.type.is_pointer else _C_TYPES.get(str(parameter.type))
        for parameter in function.arguments
    ]
    agreements = {
        "statuses": returned == "i32"
        and callconv.RETCODE_OK.constant == convention.RETURNED_VALUE
        and callconv.RETCODE_NONE.constant == convention.RETURNED_NONE,
        "arrays": tuple(array._fields) == convention.ARRAY_FIELDS,
        "arguments": parameters == convention.parameter_types(description),
    }
    for part, agrees in agreements.items():
        if not agrees:
            raise MsimgError(
                f"Numba {numba.__version__} has changed how compiled code passes {part}, so msimg "
                f"cannot call it: upgrade msimg, or install 'numba<{numba.__version__}'"
            )


def _register(function: Callable[..., Any]) -> None:
    # Preferring literals passes `Fixed` values on, so an inlined function's loops unroll too.
    options = {**_OPTIONS, "forceinline": True}
    overload(function, options, strict=False, prefer_literal=True)(lambda *_: function)
    _registered.add(function)


def _numba_type(description: Any) -> Any:
    match description:
        case "array", dtype, ndim:
            return types.Array(numba.from_dtype(np.dtype(dtype)), ndim, "C")
        case "tuple", cls, items:
            members = list(map(_numba_type, items))
            if cls is tuple:
                return types.BaseTuple.from_types(members)
            return types.NamedTuple(members, cls)  # `from_types` would turn Fixed into int64
        case "function", named:
            typing_context = registry.cpu_target.typing_context
            typing_context.refresh()
            return typing_context.resolve_value_type(named.function)
        case "fixed", value:
            return types.literal(value)
    return getattr(types, description[0])
