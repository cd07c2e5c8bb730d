"""What a hierarchy is built from: its starting regions, the evidence about them, and a cost."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from ...filtering.settings import FilterSettings
from ...options import Options
from ..partition import Partition
from .evidence import Evidence

LOOSENESS = 10  # chosen: starting regions come out as well from paths that end this much sooner


class Cost(NamedTuple):
    # `function(regions, a, b, border, model)` is `@inlined`, and gives a height of `levels.py`.
    function: Callable[..., float]
    model: Any


class Start(NamedTuple):
    settings: FilterSettings
    regions: Partition
    evidence: Evidence
    cost: Cost
    outline_cost: Cost | None = None  # a photo's, which weighs only the outlines of objects


def loosened(options: Options) -> Options:
    return replace(options, tol=options.tol * LOOSENESS)
