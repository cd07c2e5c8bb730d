"""The kernel profiles k(t), where t is a squared distance in bandwidths.

The filter, its GPU version and clustering all take them from here. `t` is a vector or a number,
and must lie inside the profile's support.
"""

import math

from ..runtime.jit import inlined, lanes
from ..runtime.jit.lanes import Vector, f32

FLAT, BIWEIGHT, GAUSSIAN = range(3)  # in the order of options.KERNELS
GAUSSIAN_FLOOR = math.exp(-4.5)  # brings k to zero where it is cut, or the density could fall
# A polynomial whose eighth power is within 0.03% of exp(-u / 2) for u in -9..9, fitted.
EIGHTH_ROOT = 0.9999857, -0.06248503, 0.001954426, -4.147662e-05, 6.257991e-07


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
    """The product of two weights, up to a constant factor, with `a` given as t less the support."""
    if profile == FLAT:
        return one
    if profile == BIWEIGHT:
        return a * (b - one)
    u = a + b  # one exponential serves both
    root = lanes.fma(u, f32(EIGHTH_ROOT[4]), f32(EIGHTH_ROOT[3]))
    root = lanes.fma(lanes.fma(root, u, f32(EIGHTH_ROOT[2])), u, f32(EIGHTH_ROOT[1]))
    root = lanes.fma(root, u, f32(EIGHTH_ROOT[0]))
    root = root * root
    root = root * root
    return root * root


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
