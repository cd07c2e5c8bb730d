"""Mean shift paths over the samples of a k-d tree, in any dimension."""

from typing import Any, NamedTuple

from ..filtering.profiles import height, support, weight
from ..runtime.arrays import Array
from ..runtime.jit import compiled, inlined, lanes
from ..runtime.jit.lanes import Vector, f32
from .kdtree import (
    ELLIPSOID,
    MATRIX,
    PRODUCT,
    PROFILE,
    SHARPNESS,
    START,
    STOP,
    WEIGHT,
    Form,
    KDTree,
    Offsets,
    distance,
    enter,
    next_leaf,
    plane,
)


class Ends(NamedTuple):
    """Where paths end, one row for each."""

    points: Array
    densities: Array
    steps: Array
    arrived: Array  # false where the limit on steps ended the path
    metrics: Array  # the mean H of the samples in the window: (path, 1, 1), or (path, axis, axis)


class Limits(NamedTuple):
    support: float  # the largest t at which any sample's profile ends
    tol: float
    max_iter: int


class Sums(NamedTuple):
    """Vectors of sums over a window."""

    pull: Any  # of L (x - y)
    stiffness: Any  # of L


@compiled
def climb(tree: KDTree, ends: Ends, limits: Limits, system: Array, form: Form) -> None:
    """Move `ends.points` uphill until the next step would be under `tol` bandwidths.

    `system` is working space for the equations of a step, as (axis, axis + 2).
    """
    (widest, tol, max_iter), dims = limits, form.dims
    side = dims if form.window == ELLIPSOID else 1
    offsets = Offsets(
        lanes.local_vectors(dims), lanes.local_vectors(dims), lanes.local_vectors(dims)
    )
    pull, stiffness = lanes.local_vectors(dims), lanes.local_vectors(side * side)
    sums = Sums(pull, stiffness)
    for path in range(len(ends.points)):
        for steps in range(max_iter + 1):
            density, mass = _sum_window(tree, ends.points, path, widest, offsets, sums, form)
            ends.densities[path], ends.steps[path], ends.arrived[path] = density, steps, True
            if not mass > 0:  # an empty window
                break
            for j in range(side):
                for k in range(side):
                    system[j, k] = lanes.total(stiffness[j * side + k]) / mass
                    ends.metrics[path, j, k] = system[j, k]
            for j in range(dims):
                system[j, dims] = system[j, dims + 1] = lanes.total(pull[j]) / mass
            if form.window == ELLIPSOID:
                _solve(system, dims)
            length = 0.0
            for j in range(dims):
                if form.window != ELLIPSOID:
                    system[j, dims] /= system[0, 0]
                length += system[j, dims] * system[j, dims + 1]  # step' H step
            if not length >= tol * tol:
                break
            ends.arrived[path] = False
            for j in range(dims if steps < max_iter else 0):
                ends.points[path, j] += system[j, dims]


@inlined
def _sum_window(
    tree: KDTree, points: Array, path: int, widest: float, offsets: Offsets, sums: Sums, form: Form
) -> tuple[float, float]:
    """Fill the sums at `points[path]`, and return the density and the sum of the step's weights."""
    (here, apart, parts), (pull, stiffness), dims = offsets, sums, form.dims
    zero = density = mass = lanes.splat(0)
    entries = dims * dims if form.window == ELLIPSOID else 1
    for j in range(dims):
        pull[j] = zero
    for j in range(entries):
        stiffness[j] = zero
    leaf = next_leaf(tree, 0, points, path, widest, form)
    while leaf >= 0:
        enter(tree, leaf, points, path, here, dims)
        stop, profile = tree.nodes[leaf, STOP], tree.nodes[leaf, PROFILE]
        for at in range(tree.nodes[leaf, START], stop, lanes.width()):
            t, _ = distance(tree, at, offsets, form)
            inside = (t < support(profile)) & (lanes.lane_numbers() < f32(stop - at))
            share, slope = _profile(tree, profile, t, parts, form)
            own = plane(tree, dims + WEIGHT, at)
            density = density + lanes.where(inside, own * share, zero)
            slope = lanes.where(inside, own * slope, zero)
            mass = mass + slope
            if form.window == ELLIPSOID:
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
        leaf = next_leaf(tree, leaf + 1, points, path, widest, form)
    return lanes.total(density), lanes.total(mass)


@inlined
def _profile(
    tree: KDTree, profile: int, t: Vector, parts: Any, form: Form
) -> tuple[Vector, Vector]:
    """k and -k'. A product multiplies each over its groups, as the filter does."""
    one = share = slope = lanes.splat(1)
    if form.window != PRODUCT:
        return height(profile, t, one), weight(profile, t, one)
    for j in range(form.dims):
        if tree.closes[j]:
            share = share * height(profile, parts[j], one)
            slope = slope * weight(profile, parts[j], one)
    return share, slope


@inlined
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
