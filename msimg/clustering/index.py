"""Samples in a k-d tree: paths up their density, and cells that cover them."""

import numpy as np

from ..arrays import Array
from ..engine import threads
from ..jit import Fixed
from ..kernels import ascent, kdtree, lanes
from ..kernels.ascent import Ends
from ..kernels.profiles import support
from .samples import Samples


def unfinished(starts: Array, side: int) -> Ends:
    """Paths that have not moved. One whose window is empty keeps the typical bandwidth."""
    count = len(starts)
    return Ends(
        np.array(starts, np.float64, order="C"), np.zeros(count), np.zeros(count, np.int64),
        np.ones(count, bool), np.tile(np.eye(side), (count, 1, 1)),
    )  # fmt: skip


class Index:
    def __init__(self, samples: Samples) -> None:
        count, dims = samples.points.shape
        self.samples, self.side = samples, samples.metrics.shape[1]
        form = kdtree.PRODUCT if len(samples.groups) > 1 else kdtree.BALL
        self.form = Fixed(kdtree.ELLIPSOID if self.side > 1 else form)
        self.dims = Fixed(dims) if dims <= 4 and self.form == kdtree.BALL else dims
        self.widest = float(max(map(support, np.unique(samples.profiles).tolist())))
        metrics = samples.metrics
        sharpness = np.linalg.eigvalsh(metrics)[:, 0] if self.side > 1 else metrics[:, 0, 0]
        room = count // 8 + 64
        while not self._grow(np.ascontiguousarray(sharpness), room):
            room *= 4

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

    def _grow(self, sharpness: Array, room: int) -> bool:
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
        stops = np.empty(room + len(roots), np.int64)
        stops[: len(roots)] = roots
        closes = np.zeros(dims, bool)
        closes[np.cumsum(self.samples.groups) - 1] = True
        planes = dims + kdtree.MATRIX + (dims * dims if self.side > 1 else 0)
        tree = kdtree.Tree(
            np.empty((room, 4), np.int64), np.empty((room, 2, dims)), np.empty(room),
            np.zeros((planes, count + lanes.MOST_LANES), np.float32), closes,
        )  # fmt: skip
        # Windows hold more samples as sets grow, and then fewer, longer leaves are faster.
        leaf = int(np.clip(2 * count**0.5, 64, 1024))
        used = kdtree.split(
            self.points, self.order, sharpness, stops, len(roots), leaf, tree, self.dims
        )
        self.tree = kdtree.Tree(tree.nodes[:used], tree.boxes[:used], tree.reach[:used], *tree[3:])
        return used >= 0

    def climb(self, starts: Array, tol: float, max_iter: int) -> Ends:
        ends, dims = unfinished(starts, self.side), starts.shape[1]
        # Enough work to be worth a thread's while, and little enough to notice Ctrl-C.
        chunk = max((1 << 23) // self.points.size, 16)

        def part(first: int) -> None:
            rows = Ends(*(column[first : first + chunk] for column in ends))
            system = np.empty((dims, dims + 2))
            ascent.climb(
                self.tree, rows, self.widest, float(tol), max_iter, system, self.dims, self.form
            )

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
        kdtree.cover(
            self.tree, self.points, turns, limit, rank is None, names.view(np.float32),
            owners.view(np.float32), closest, self.dims, self.form,
        )  # fmt: skip
        seeds = self.order[owners[:count] == names]
        numbers, cells = np.empty(count, np.intp), np.empty(count, np.intp)
        numbers[seeds] = np.arange(len(seeds))
        cells[self.order] = numbers[owners[:count]]
        return seeds, cells
