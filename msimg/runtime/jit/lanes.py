"""Operations on vectors of float32, defined here for a vector of one lane.

In compiled code they act on as many lanes as the processor has (`simd.py`), as do the arithmetic
operators and `<`; a number beside a vector stands in every lane. A formula written with them
therefore serves vectors on the CPU, single numbers on the GPU, and plain Python.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Array
from .inlining import inlined

Vector: TypeAlias = Any
f32: Any = np.float32
MOST_LANES = 16  # rows that are read as vectors are padded by this much


def width() -> int:
    return 1


def lane_numbers() -> Vector:
    return f32(0)


def splat(value: float) -> Vector:
    return f32(value)


def load(array: Array, at: int) -> Vector:
    """The lanes that start at a flat index."""
    return array.flat[at]


def load_halves(array: Array, at: int, apart: int) -> Vector:
    """Half of the lanes from a flat index, and the rest from `apart` further on."""
    return array.flat[at]


def store(array: Array, at: int, value: Vector) -> None:
    array.flat[at] = value


def local_vectors(count: int) -> Any:
    """Room for vectors: in registers if `count` is known when compiling, else on the stack."""
    return [f32(0)] * count


def sum_each(vectors: Any, at: int) -> Vector:
    """In lane i, the sum of the lanes of `vectors[at + i]`, always added in the same order."""
    return vectors[at]


def total(value: Vector) -> float:
    """The sum of the lanes, always added in the same order."""
    return float(value)


def wait_for_all() -> None:
    """Where lanes are threads, order the reads and writes of all before this point."""


def keep_rolled() -> None:
    """Stop the compiler from unrolling the enclosing loop, whose set-up would cost more."""


def floor(value: Vector) -> Vector:
    return f32(math.floor(value))


def least(a: Vector, b: Vector) -> Vector:
    return min(a, b)


def most(a: Vector, b: Vector) -> Vector:
    return max(a, b)


def fma(a: Vector, b: Vector, c: Vector) -> Vector:
    return a * b + c


def sqrt(value: Vector) -> Vector:
    return f32(math.sqrt(value))


def where(condition: Any, yes: Vector, no: Vector) -> Vector:
    return yes if condition else no


def either(condition: bool, yes: int, no: int) -> int:
    """A choice between two integers with no branch, for a condition that cannot be predicted."""
    return yes if condition else no


def add_where(condition: Any, weight: Vector, term: Vector, total: Vector) -> Vector:
    return weight * term + total if condition else total


@inlined
def unsigned(index: int) -> int:
    """An index that is not negative, in a form that lets the compiler see so."""
    return int(index) & 0x3FFF_FFFF_FFFF_FFFF


@inlined
def log(value: Vector) -> Vector:
    """The natural logarithm, within 0.001 from 1e-7 to 1e7, and still rising beyond."""
    root = sqrt(sqrt(sqrt(sqrt(value))))
    z = (root - f32(1)) / (root + f32(1))
    u = z * z
    series = ((u * f32(32 / 11) + f32(32 / 9)) * u + f32(32 / 7)) * u + f32(32 / 5)
    return ((series * u + f32(32 / 3)) * u + f32(32)) * z
