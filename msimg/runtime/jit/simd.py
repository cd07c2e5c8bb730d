"""`lanes.py` on real vectors. The one file that writes LLVM instructions."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from . import lanes
from .processor import has_fused_multiply_add, has_wide_vectors

FUSED = has_fused_multiply_add()
AVX512 = has_wide_vectors()
LANES = 16 if AVX512 else 8  # on NEON, LLVM uses two registers for each vector
INT, FLOAT = ir.IntType(32), ir.FloatType()
FLOATS = ir.VectorType(FLOAT, LANES)


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.llvm = ir.VectorType(element, LANES)
        super().__init__(f"lanes_{element}")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, kind.llvm)


vector, mask = Lanes(FLOAT), Lanes(ir.IntType(1))


class Code:
    """The function being compiled."""

    def __init__(self, context: Any, builder: Any, signature: Any) -> None:
        self.context, self.ir, self.types = context, builder, signature.args

    def pick(self, a: Any, b: Any, order: Iterable[int]) -> Any:
        order = list(order)
        return self.ir.shuffle_vector(a, b, ir.VectorType(INT, len(order))(order))

    def vector(self, value: Any, kind: Any) -> Any:
        if isinstance(kind, Lanes):
            return value
        number = self.context.cast(self.ir, value, kind, types.float32)
        first = self.ir.insert_element(FLOATS(ir.Undefined), number, INT(0))
        return self.pick(first, first, [0] * LANES)

    def call(self, name: str, *args: Any) -> Any:
        kind = ir.FunctionType(FLOATS, [FLOATS] * len(args))
        function = cgutils.get_or_insert_function(self.ir.module, kind, f"llvm.{name}.v{LANES}f32")
        return self.ir.call(function, args)

    def fma(self, *args: Any) -> Any:
        """Where the processor has none, an exact one would be a library call for each lane."""
        return self.call("fma" if FUSED else "fmuladd", *args)

    def address(self, array: Any, at: Any) -> Any:
        data = self.context.make_array(self.types[0])(self.context, self.ir, array).data
        return self.ir.bitcast(self.ir.gep(data, [at]), FLOATS.as_pointer())


def define(function: Any, result: Any, arity: int, emit: Callable[..., Any]) -> None:
    """Compile calls of `function` to what `emit(code, *arguments)` writes."""
    typers = [lambda: result, lambda a: result, lambda a, b: result, lambda a, b, c: result]
    type_callable(function)(lambda _: typers[arity])
    lower_builtin(function, *[types.Any] * arity)(
        lambda context, builder, signature, args: emit(Code(context, builder, signature), *args)
    )


def define_lanewise(function: Any, result: Any, emit: Callable[..., Any]) -> None:
    """The same for a function of vectors, which takes numbers too if one argument is a vector."""

    def typer(a: Any, b: Any = None, c: Any = None, d: Any = None) -> Any:
        return result if any(isinstance(kind, Lanes) for kind in (a, b, c, d)) else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = Code(context, builder, signature)
        return emit(code, *map(code.vector, args, signature.args))

    type_callable(function)(lambda _: typer)
    if function.__module__ == lanes.__name__:
        lower_builtin(function, types.VarArg(types.Any))(lower)
    else:
        for pair in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(function, *pair)(lower)


def _load_halves(code: Code, array: Any, at: Any, apart: Any) -> Any:
    half = ir.VectorType(FLOAT, LANES // 2).as_pointer()
    addresses = (code.address(array, index) for index in (at, code.ir.add(at, apart)))
    low, high = (
        code.ir.load(code.ir.bitcast(a, half), align=4, typ=half.pointee) for a in addresses
    )
    return code.pick(low, high, range(LANES))


def _store(code: Code, array: Any, at: Any, value: Any) -> Any:
    code.ir.store(value, code.address(array, at), align=4)
    return code.context.get_dummy_value()


def _sum_each(code: Code, vectors: Any, at: Any) -> Any:
    """Each round halves the lanes of every sum and packs two vectors into one."""
    first = code.ir.gep(vectors, [at])
    rows = [code.ir.load(code.ir.gep(first, [INT(i)])) for i in range(LANES)]
    while len(rows) > 1:
        span = LANES // len(rows)
        low = [i - span + LANES if i & span else i for i in range(LANES)]
        high = [i + LANES if i & span else i + span for i in range(LANES)]
        pairs = zip(rows[::2], rows[1::2])
        rows = [code.ir.fadd(code.pick(a, b, low), code.pick(a, b, high)) for a, b in pairs]
    return rows[0]


def _total(code: Code, value: Any) -> Any:
    half = LANES
    while half := half // 2:
        low, high = range(half), range(half, 2 * half)
        value = code.ir.fadd(code.pick(value, value, low), code.pick(value, value, high))
    return code.ir.extract_element(value, INT(0))


def _keep_rolled(code: Code) -> Any:
    nothing = code.ir.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    for attribute in "noduplicate", "nounwind", "inaccessiblememonly":
        set.add(nothing.attributes, attribute)
    return code.context.get_dummy_value()


def _either(code: Code, condition: Any, *choices: Any) -> Any:
    cast = code.context.cast
    yes, no = (cast(code.ir, *pair, types.int64) for pair in zip(choices, code.types[1:]))
    chosen = code.ir.select(condition, yes, no)
    chosen.set_metadata("unpredictable", code.ir.module.add_metadata([]))
    return chosen


def _add_where(code: Code, condition: Any, weight: Any, term: Any, total: Any) -> Any:
    if AVX512:  # one masked instruction; elsewhere, zeroing the weight beats a blend for each sum
        return code.ir.select(condition, code.fma(weight, term, total), total)
    return code.fma(code.ir.select(condition, weight, FLOATS(None)), term, total)


def _choose(comparison: str) -> Callable[..., Any]:
    return lambda code, a, b: code.ir.select(code.ir.fcmp_ordered(comparison, a, b), a, b)


define(lanes.width, types.intp, 0, lambda code: code.context.get_constant(types.intp, LANES))
define(lanes.lane_numbers, vector, 0, lambda _: FLOATS([float(i) for i in range(LANES)]))
define(lanes.splat, vector, 1, lambda code, value: code.vector(value, code.types[0]))
define(lanes.load, vector, 2, lambda code, *at: code.ir.load(code.address(*at), align=4))
define(lanes.load_halves, vector, 3, _load_halves)
define(lanes.store, types.none, 3, _store)
define(lanes.local_vectors, types.CPointer(vector), 1, lambda code, n: code.ir.alloca(FLOATS, n))
define(lanes.sum_each, vector, 2, _sum_each)
define(lanes.total, types.float32, 1, _total)
define(lanes.either, types.int64, 3, _either)
define(lanes.keep_rolled, types.none, 0, _keep_rolled)
define_lanewise(lanes.floor, vector, lambda code, value: code.call("floor", value))
define_lanewise(lanes.least, vector, _choose("<"))
define_lanewise(lanes.most, vector, _choose(">"))
define_lanewise(lanes.fma, vector, lambda code, *args: code.fma(*args))
define_lanewise(lanes.sqrt, vector, lambda code, value: code.call("sqrt", value))
define_lanewise(lanes.where, vector, lambda code, *args: code.ir.select(*args))
define_lanewise(lanes.add_where, vector, _add_where)
define_lanewise(operator.add, vector, lambda code, a, b: code.ir.fadd(a, b))
define_lanewise(operator.sub, vector, lambda code, a, b: code.ir.fsub(a, b))
define_lanewise(operator.mul, vector, lambda code, a, b: code.ir.fmul(a, b))
define_lanewise(operator.truediv, vector, lambda code, a, b: code.ir.fdiv(a, b))
define_lanewise(operator.lt, mask, lambda code, a, b: code.ir.fcmp_ordered("<", a, b))
define_lanewise(operator.and_, mask, lambda code, a, b: code.ir.and_(a, b))
define_lanewise(operator.or_, mask, lambda code, a, b: code.ir.or_(a, b))
