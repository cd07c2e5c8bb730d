"""Mean shift paths over the samples of a k-d tree, in any dimension."""

from typing import Any, NamedTuple

from ..arrays import Array
from ..jit import helper, kernel
from . import lanes
from .kdtree import (
    ELLIPSOID,
    MATRIX,
    PRODUCT,
    PROFILE,
    SHARPNESS,
    START,
    STOP,
    WEIGHT,
    Tree,
    distance,
    enter,
    next_leaf,
    plane,
)
from .lanes import Vector, f32
from .profiles import height, support, weight


class Ends(NamedTuple):
    """Where paths end, one row for each."""

    points: Array
    densities: Array
    steps: Array
    arrived: Array  # false where the limit on steps ended the path
    metrics: Array  # the mean H of the samples in the window: (path, 1, 1), or (path, axis, axis)


@kernel
def climb(
    tree: Tree, ends: Ends, widest: float, tol: float, max_iter: int, system: Array, dims: int,
    form: int,
) -> None:  # fmt: skip
    """Move `ends.points` uphill until the next step would be under `tol` bandwidths.

    `widest` is the largest support of the samples' profiles, and `system` is room for the
    equations of a step, as (axis, axis + 2).
    """
    side = dims if form == ELLIPSOID else 1
    here, apart = lanes.local_vectors(dims), lanes.local_vectors(dims)
    parts, pull = lanes.local_vectors(dims), lanes.local_vectors(dims)
    stiffness = lanes.local_vectors(side * side)
    for path in range(len(ends.points)):
        for steps in range(max_iter + 1):
            density, mass = _sum_window(
                tree, ends.points, path, widest, here, apart, parts, pull, stiffness, dims, form
            )
            ends.densities[path], ends.steps[path], ends.arrived[path] = density, steps, True
            if not mass > 0:  # an empty window
                break
            for j in range(side):
                for k in range(side):
                    system[j, k] = lanes.total(stiffness[j * side + k]) / mass
                    ends.metrics[path, j, k] = system[j, k]
            for j in range(dims):
                system[j, dims] = system[j, dims + 1] = lanes.total(pull[j]) / mass
            if form == ELLIPSOID:
                _solve(system, dims)
            length = 0.0
            for j in range(dims):
                if form != ELLIPSOID:
                    system[j, dims] /= system[0, 0]
                length += system[j, dims] * system[j, dims + 1]  # step' H step
            if not length >= tol * tol:
                break
            ends.arrived[path] = False
            for j in range(dims if steps < max_iter else 0):
                ends.points[path, j] += system[j, dims]


@helper
def _sum_window(
    tree: Tree, points: Array, path: int, widest: float, here: Any, apart: Any, parts: Any,
    pull: Any, stiffness: Any, dims: int, form: int,
) -> tuple[float, float]:  # fmt: skip
    """The density and the sum of the step's weights at `points[path]`.

    `pull` becomes the sum of L (x - y), and `stiffness` the sum of L.
    """
    zero = density = mass = lanes.splat(0)
    entries = dims * dims if form == ELLIPSOID else 1
    for j in range(dims):
        pull[j] = zero
    for j in range(entries):
        stiffness[j] = zero
    leaf = next_leaf(tree, 0, points, path, widest, dims, form)
    while leaf >= 0:
        enter(tree, leaf, points, path, here, dims)
        stop, profile = tree.nodes[leaf, STOP], tree.nodes[leaf, PROFILE]
        for at in range(tree.nodes[leaf, START], stop, lanes.width()):
            t, _ = distance(tree, at, here, apart, parts, dims, form)
            inside = (t < support(profile)) & (lanes.lane_numbers() < f32(stop - at))
            share, slope = _profile(tree, profile, t, parts, dims, form)
            own = plane(tree, dims + WEIGHT, at)
            density = density + lanes.where(inside, own * share, zero)
            slope = lanes.where(inside, own * slope, zero)
            mass = mass + slope
            if form == ELLIPSOID:
                for j in range(dims):
                    pull[j] = lanes.fma(slope, parts[j], pull[j])
                for j in range(entries):
                    entry = plane(tree, dims + MATRIX + j, at)
                    stiffness[j] = lanes.fma(slope, entry, stiffness[j])
            else:
                slope = slope * plane(tree, dims + SHARPNESS, at)
                stiffness[0] = stiffness[0] + slope
                for j in range(dims):
                    pull[j] = lanes.fma(slope, apart[j], pull[j])
        leaf = next_leaf(tree, leaf + 1, points, path, widest, dims, form)
    return lanes.total(density), lanes.total(mass)


@helper
def _profile(
    tree: Tree, profile: int, t: Vector, parts: Any, dims: int, form: int
) -> tuple[Vector, Vector]:
    """k and -k'. A product multiplies each over its groups, as the filter does."""
    one = share = slope = lanes.splat(1)
    if form != PRODUCT:
        return height(profile, t, one), weight(profile, t, one)
    for j in range(dims):
        if tree.closes[j]:
            share = share * height(profile, parts[j], one)
            slope = slope * weight(profile, parts[j], one)
    return share, slope


@helper
def _solve(system: Array, dims: int) -> None:
    """Replace column `dims` by the solution. A positive definite matrix needs no pivoting."""
    for j in range(dims):
        for i in range(dims):
            if i != j:
                factor = system[i, j] / system[j, j]
                for k in range(j, dims + 1):
                    system[i, k] -= factor * system[j, k]
    for j in range(dims):
        system[j, dims] /= system[j, j]
