"""The kernel profiles k(t), where t is a squared distance in bandwidths.

The filter, its GPU version and clustering all take them from here. `t` is a vector or a number,
and must lie inside the profile's support.
"""

import math

from ..runtime.jit import inlined
from ..runtime.jit.lanes import Vector, f32

FLAT, BIWEIGHT, GAUSSIAN = range(3)  # in the order of options.KERNELS
GAUSSIAN_FLOOR = math.exp(-4.5)  # brings k to zero where it is cut, or the density could fall


@inlined
def support(profile: int) -> Vector:
    """The t at which the window ends."""
    return f32(9) if profile == GAUSSIAN else f32(1)


@inlined
def weight(profile: int, t: Vector, one: Vector) -> Vector:
    """-k'(t), a sample's weight in the step. `one` is 1 in the type of `t`."""
    if profile == FLAT:
        return one
    if profile == BIWEIGHT:
        return (one - t) * f32(2)
    return _decay(t) * f32(0.5)


@inlined
def joint_weight(profile: int, a: Vector, b: Vector, one: Vector) -> Vector:
    """The product of two weights, up to a constant factor."""
    if profile == GAUSSIAN:  # one exponential instead of two
        root = _decay((a + b) * f32(0.5))
        return root * root
    return weight(profile, a, one) * weight(profile, b, one)


@inlined
def height(profile: int, t: Vector, one: Vector) -> Vector:
    """k(t), a sample's share of the density."""
    if profile == FLAT:
        return one - t
    if profile == BIWEIGHT:
        return (one - t) * (one - t)
    return _decay(t) - f32(GAUSSIAN_FLOOR)


@inlined
def _decay(t: Vector) -> Vector:
    """exp(-t / 2) for t in 0..9 to six digits: the fourth power of a series about t = 4.5."""
    u = f32(0.5625) - t * f32(0.125)
    series = u * f32(1 / 5040) + f32(1 / 720)
    series = (((series * u + f32(1 / 120)) * u + f32(1 / 24)) * u + f32(1 / 6)) * u + f32(0.5)
    root = ((series * u + f32(1)) * u + f32(1)) * f32(0.569782824730923)
    square = root * root
    return square * square
