"""Samples in a k-d tree: paths up their density, and cells that cover them."""

import numpy as np

from ..filtering.profiles import support
from ..runtime import threads
from ..runtime.arrays import Array
from ..runtime.jit import Fixed, lanes
from . import ascent, kdtree
from .ascent import Ends
from .samples import Samples

MOST_UNROLLED = 4  # dimensions
MOST_CHUNKS = 200  # of paths, each a call from Python


def unfinished(starts: Array, side: int) -> Ends:
    """Paths that have not moved. One whose window is empty keeps the typical bandwidth."""
    count = len(starts)
    return Ends(
        points=np.array(starts, np.float64, order="C"),
        densities=np.zeros(count),
        steps=np.zeros(count, np.int64),
        arrived=np.ones(count, bool),
        metrics=np.tile(np.eye(side), (count, 1, 1)),
    )


class SampleIndex:
    def __init__(self, samples: Samples) -> None:
        count, dims = samples.points.shape
        self.samples, self.side = samples, samples.metrics.shape[1]
        window = kdtree.PRODUCT if len(samples.groups) > 1 else kdtree.BALL
        if self.side > 1:
            window = kdtree.ELLIPSOID
        unrolled = dims <= MOST_UNROLLED and window == kdtree.BALL
        self.form = kdtree.Form(Fixed(dims) if unrolled else dims, Fixed(window))
        self.widest = float(max(map(support, np.unique(samples.profiles).tolist())))
        metrics = samples.metrics
        sharpness = np.linalg.eigvalsh(metrics)[:, 0] if self.side > 1 else metrics[:, 0, 0]
        capacity = count // 8 + 64
        while not self._grow(np.ascontiguousarray(sharpness), capacity):
            capacity *= 4

        def in_order(values: Array) -> Array:
            return values[self.order] if len(values) > 1 else values

        nodes, planes = self.tree.nodes, self.tree.planes[dims:, :count]
        nodes[:, kdtree.AFTER] = np.searchsorted(nodes[:, kdtree.START], nodes[:, kdtree.STOP])
        first = self.order[nodes[:, kdtree.START]]
        nodes[:, kdtree.PROFILE] = np.broadcast_to(samples.profiles, count)[first]
        planes[kdtree.SHARPNESS] = in_order(sharpness)
        planes[kdtree.WEIGHT] = in_order(samples.weights)
        if self.side > 1:
            planes[kdtree.MATRIX :] = in_order(metrics).reshape(-1, dims * dims).T

    def _grow(self, sharpness: Array, capacity: int) -> bool:
        """Build the tree, if this many nodes are enough."""
        points, profiles = self.samples.points, self.samples.profiles
        count, dims = points.shape
        # Each profile has a root of its own, so that a leaf's samples share theirs.
        if len(profiles) > 1:
            self.order = np.argsort(profiles, kind="stable")
            self.points, roots = points[self.order], np.unique(np.bincount(profiles).cumsum())
        else:
            self.order, self.points, roots = np.arange(count), points.copy(), np.array([count])
        roots = roots[roots > 0][::-1]
        stops = np.empty(capacity + len(roots), np.int64)
        stops[: len(roots)] = roots
        closes = np.zeros(dims, bool)
        closes[np.cumsum(self.samples.groups) - 1] = True
        planes = dims + kdtree.MATRIX + (dims * dims if self.side > 1 else 0)
        tree = kdtree.KDTree(
            nodes=np.empty((capacity, 4), np.int64),
            boxes=np.empty((capacity, 2, dims)),
            reach=np.empty(capacity),
            planes=np.zeros((planes, count + lanes.MOST_LANES), np.float32),
            closes=closes,
        )
        # Windows hold more samples as sets grow, and then fewer, longer leaves are faster.
        leaf = int(np.clip(2 * count**0.5, 64, 1024))
        unsorted = kdtree.Unsorted(self.points, self.order, sharpness)
        used = kdtree.split(unsorted, stops, len(roots), leaf, tree, self.form.dims)
        self.tree = kdtree.KDTree(
            tree.nodes[:used], tree.boxes[:used], tree.reach[:used], *tree[3:]
        )
        return used >= 0

    def climb(self, starts: Array, tol: float, max_iter: int) -> Ends:
        ends, dims = unfinished(starts, self.side), starts.shape[1]
        # Enough work to be worth a thread's while, and little enough to notice Ctrl-C.
        chunk = max((1 << 23) // self.points.size, len(starts) // MOST_CHUNKS, 16)
        limits = ascent.Limits(self.widest, float(tol), max_iter)

        def part(first: int) -> None:
            rows = Ends(*(column[first : first + chunk] for column in ends))
            system = np.empty((dims, dims + 2))
            ascent.climb(self.tree, rows, limits, system, self.form)

        threads.each(part, range(0, len(starts), chunk))
        return ends

    def cover(self, radius: float, rank: Array | None = None) -> tuple[Array, Array]:
        """Seeds that leave no sample further than `radius` bandwidths away, and each one's seed.

        With `rank`, the lowest is the first to become a seed, and a sample belongs to the first
        seed that reaches it. Otherwise it belongs to the nearest.
        """
        count, limit = len(self.order), float(radius) ** 2
        turns = np.arange(count) if rank is None else np.argsort(rank[self.order], kind="stable")
        closest = np.full(count + lanes.MOST_LANES, limit, np.float32)
        # Vectors hold only float32, but they carry an integer's bits unharmed.
        names, owners = self.order.astype(np.int32), np.zeros(len(closest), np.int32)
        cover = kdtree.Cover(
            limit, rank is None, names.view(np.float32), owners.view(np.float32), closest
        )
        kdtree.cover(self.tree, self.points, turns, cover, self.form)
        seeds = self.order[owners[:count] == names]
        numbers, cells = np.empty(count, np.intp), np.empty(count, np.intp)
        numbers[seeds] = np.arange(len(seeds))
        cells[self.order] = numbers[owners[:count]]
        return seeds, cells
