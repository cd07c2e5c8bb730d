"""A k-d tree of samples, each with a window of its own, and the search for those near a point.

Nodes are stored parents first, each knowing the node after its subtree, so a search needs no
stack. A leaf holds float32 offsets from its own float64 corner, so data of any extent keep their
digits.
"""

from typing import Any, NamedTuple

from ..runtime.arrays import Array
from ..runtime.jit import compiled, inlined, lanes
from ..runtime.jit.lanes import Vector, f32, unsigned

BALL, PRODUCT, ELLIPSOID = range(3)  # the forms of a window; a product has a ball for each group
START, STOP, AFTER, PROFILE = range(4)  # the columns of `Tree.nodes`
SHARPNESS, WEIGHT, MATRIX = range(3)  # the planes that follow the coordinates'
WIDEST_LEAF = 256  # in bandwidths, which float32 then resolves to five digits
# Chosen: most of a longer leaf that is wider than this would lie outside any one window.
SHORT_LEAF, WIDE_LEAF = 96, 4


class KDTree(NamedTuple):
    nodes: Array
    boxes: Array  # (node, low or high, axis)
    reach: Array  # each node's widest bandwidth, squared
    planes: Array  # (plane, sample and padding); sharpness is 1 / (widest bandwidth) ** 2
    closes: Array  # whether an axis is the last of its group


class Form(NamedTuple):
    """What may be fixed when the loops are compiled."""

    dims: int
    window: int  # BALL, PRODUCT or ELLIPSOID


class Offsets(NamedTuple):
    """A vector for each axis, from a point y to the samples x."""

    here: Any  # y, counted from the leaf's corner
    apart: Any  # x - y
    parts: Any  # H (x - y) for ellipsoids; for a product, each group's t at its last axis


class Unsorted(NamedTuple):
    """The samples that a tree is built of."""

    points: Array
    order: Array
    sharpness: Array  # for each sample, or one number for all


class Cover(NamedTuple):
    """Which seed owns each sample. Its arrays are in the tree's order."""

    limit: float  # the t within which a seed owns samples
    nearest: int  # whether a sample keeps its nearest owner rather than its first
    names: Array  # what each sample is called as an owner
    owners: Array
    closest: Array  # begins as `limit`


@compiled
def split(samples: Unsorted, stops: Array, waiting: int, leaf: int, tree: KDTree, dims: int) -> int:
    """Halve boxes until they are leaves, sorting the samples' points and order to match.

    `stops` is a stack that begins with the ends of `waiting` roots. Returns the number of nodes,
    or -1 if the tree's arrays are too short.
    """
    points, order, sharpness = samples
    count = start = 0
    while waiting:
        if count == len(tree.nodes):
            return -1
        stop = stops[waiting - 1]
        tree.nodes[count, START], tree.nodes[count, STOP] = start, stop
        axis, extent = _enclose(points, start, stop, tree.boxes, count, dims)
        bluntest = sharpest = sharpness[order[start] if len(sharpness) > 1 else 0]
        for i in range(start, stop if len(sharpness) > 1 else start):
            bluntest = min(bluntest, sharpness[order[i]])
            sharpest = max(sharpest, sharpness[order[i]])
        tree.reach[count] = 1 / bluntest
        middle = start
        widest = WIDE_LEAF if stop - start > SHORT_LEAF else WIDEST_LEAF
        if stop - start > leaf or extent * extent * sharpest > widest * widest:
            cut = tree.boxes[count, 0, axis] + extent / 2
            middle = _partition(points, order, start, stop, axis, cut, dims)
        if start < middle < stop:
            stops[waiting] = middle
            waiting += 1
        else:
            for j in range(dims):
                corner = tree.boxes[count, 0, j]
                for i in range(start, stop):
                    tree.planes[j, unsigned(i)] = points[unsigned(i), j] - corner
            while waiting and stops[waiting - 1] == stop:
                waiting -= 1
            start = stop
        count += 1
    return count


@inlined
def _enclose(
    points: Array, start: int, stop: int, boxes: Array, node: int, dims: int
) -> tuple[int, float]:
    """Set a node's box, and return its longest axis and that axis's length."""
    axis, extent = 0, 0.0
    for j in range(dims):
        # Working inwards from both ends keeps two chains of comparisons in flight.
        low = high = other_low = other_high = points[start, j]
        for i in range((stop - start + 1) // 2):
            a, b = points[unsigned(start + i), j], points[unsigned(stop - 1 - i), j]
            low, high = a if a < low else low, a if a > high else high
            other_low = b if b < other_low else other_low
            other_high = b if b > other_high else other_high
        low, high = min(low, other_low), max(high, other_high)
        boxes[node, 0, j], boxes[node, 1, j] = low, high
        if high - low > extent:
            axis, extent = j, high - low
    return axis, extent


@inlined
def _partition(
    points: Array, order: Array, start: int, stop: int, axis: int, cut: float, dims: int
) -> int:
    """Put the points below `cut` first. Swapping always is cheaper than an unpredictable branch."""
    middle = start
    for index in range(start, stop):
        i, m = unsigned(index), unsigned(middle)
        middle += points[i, unsigned(axis)] < cut
        order[i], order[m] = order[m], order[i]
        for j in range(dims):
            points[i, j], points[m, j] = points[m, j], points[i, j]
    return middle


@inlined
def next_leaf(tree: KDTree, node: int, points: Array, row: int, limit: float, form: Form) -> int:
    """From `node` on, the first leaf where t at `points[row]` may be under `limit`, or -1."""
    while node < len(tree.nodes):
        node = unsigned(node)
        gap = widest = 0.0
        for j in range(form.dims):
            below = tree.boxes[node, 0, j] - points[row, j]
            above = points[row, j] - tree.boxes[node, 1, j]
            outside = below if below > above else above
            outside = outside if outside > 0 else 0.0
            gap += outside * outside
            if form.window == PRODUCT and tree.closes[j]:
                gap, widest = 0.0, max(gap, widest)
        if gap + widest > limit * tree.reach[node]:
            node = tree.nodes[node, AFTER]
        elif tree.nodes[node, AFTER] == node + 1:
            return node
        else:
            node += 1
    return -1


@inlined
def plane(tree: KDTree, number: int, at: int) -> Vector:
    return lanes.load(tree.planes, number * tree.planes.shape[1] + at)


@inlined
def enter(tree: KDTree, leaf: int, points: Array, row: int, here: Any, dims: int) -> None:
    """Set `here` to `points[row]`, counted from the leaf's corner."""
    for j in range(dims):
        here[j] = lanes.splat(points[row, j] - tree.boxes[leaf, 0, j])


@inlined
def distance(tree: KDTree, at: int, offsets: Offsets, form: Form) -> tuple[Vector, Vector]:
    """For the samples from `at` on, t and the squared distance: of a product, the largest group's.

    It fills the offsets' `apart` and `parts`.
    """
    (here, apart, parts), dims = offsets, form.dims
    squared = widest = lanes.splat(0)
    sharpness = plane(tree, dims + SHARPNESS, at)
    for j in range(dims):
        apart[j] = plane(tree, j, at) - here[j]
        squared = lanes.fma(apart[j], apart[j], squared)
        if form.window == PRODUCT and tree.closes[j]:
            parts[j] = squared * sharpness
            squared, widest = lanes.splat(0), lanes.most(squared, widest)
    if form.window == PRODUCT:
        squared = widest
    if form.window != ELLIPSOID:
        return squared * sharpness, squared
    t = lanes.splat(0)
    for j in range(dims):
        row = lanes.splat(0)
        for k in range(dims):
            row = lanes.fma(plane(tree, dims + MATRIX + j * dims + k, at), apart[k], row)
        parts[j] = row
        t = lanes.fma(row, apart[j], t)
    return t, squared


@compiled
def cover(tree: KDTree, points: Array, turns: Array, result: Cover, form: Form) -> None:
    """Let each sample in turn, unless it has an owner, own those within the limit of it.

    The limit must hold in the bandwidths of both.
    """
    (limit, nearest, names, owners, closest), dims = result, form.dims
    here = lanes.local_vectors(dims)
    offsets = Offsets(here, lanes.local_vectors(dims), lanes.local_vectors(dims))
    for turn in range(len(turns)):
        seed = unsigned(turns[turn])
        if closest[seed] < limit:
            continue
        sharpness, name = tree.planes[dims + SHARPNESS, seed], lanes.splat(names[seed])
        leaf = next_leaf(tree, 0, points, seed, limit, form)
        while leaf >= 0:
            enter(tree, leaf, points, seed, here, dims)
            stop = tree.nodes[leaf, STOP]
            for at in range(tree.nodes[leaf, START], stop, lanes.width()):
                t, squared = distance(tree, at, offsets, form)
                t, before = lanes.most(t, squared * sharpness), lanes.load(closest, at)
                won = (t < before) & (lanes.lane_numbers() < f32(stop - at))
                lanes.store(closest, at, lanes.where(won, t * f32(nearest), before))
                lanes.store(owners, at, lanes.where(won, name, lanes.load(owners, at)))
            leaf = next_leaf(tree, leaf + 1, points, seed, limit, form)
