"""Paths up a density K(t_1, ..., t_N) that the user gives as a function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import OptionError
from ..runtime.arrays import Array
from .ascent import Ends
from .index import unfinished
from .samples import Samples


@dataclass(frozen=True)
class Multivariate:
    """Any sample may matter anywhere, so each step visits them all, one path at a time."""

    samples: Samples
    function: Callable[[Array], Any]
    gradient: Callable[[Array], Any]

    def climb(self, starts: Array, tol: float, max_iter: int) -> Ends:
        points, side = self.samples.points, self.samples.metrics.shape[1]
        metrics = np.broadcast_to(self.samples.metrics, (len(points), side, side))
        flat = metrics.reshape(len(points), -1)
        ends = unfinished(starts, side)
        for path, here in enumerate(ends.points):
            for steps in range(max_iter + 1):
                apart = points - here
                pulls = apart * flat if side == 1 else np.einsum("ijk,ik->ij", metrics, apart)
                t = np.einsum("ij,ij->i", pulls, apart)
                slopes = self._slopes(t)
                ends.steps[path], ends.arrived[path] = steps, True
                if not slopes.any():
                    break
                slopes /= slopes.sum()
                metric = ends.metrics[path] = (slopes @ flat).reshape(side, side)
                pull = slopes @ pulls
                step = pull / metric[0] if side == 1 else np.linalg.solve(metric, pull)
                if step @ pull < tol * tol:
                    break
                ends.arrived[path] = False
                if steps < max_iter:
                    here += step
            ends.densities[path] = self._value(t)
        return ends

    def _value(self, t: Array) -> float:
        value = np.asarray(self.function(t), float)
        if value.ndim or not np.isfinite(value):
            raise OptionError("the kernel function must return one finite number")
        return float(value)

    def _slopes(self, t: Array) -> Array:
        slopes: Array = -np.asarray(self.gradient(t), float)
        if slopes.shape != t.shape or not np.isfinite(slopes).all():
            raise OptionError(f"the gradient must return {len(t)} finite numbers, one for each t")
        if slopes.min() < 0:
            raise OptionError(
                f"the kernel must decrease in every t, but gradient[{slopes.argmin()}] is positive"
            )
        return slopes
