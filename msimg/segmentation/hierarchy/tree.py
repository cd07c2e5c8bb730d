"""The tree of merges above the starting regions, and its cuts."""

import math
from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Array
from ...runtime.disjoint_sets import components
from . import agglomeration
from .border_index import empty_index
from .evidence import Evidence
from .levels import BARRED, HEIGHTS
from .starts import Cost

GROWTH = 1.1  # chosen: see `agglomeration.Scoring`


@dataclass(frozen=True)
class Hierarchy:
    """Merge i joins the starting region `children[i]` to its parent. Heights never fall."""

    parent: Array
    children: Array
    heights: Array

    @classmethod
    def build(
        cls, evidence: Evidence, cost: Cost, max_size: int | None = None, growth: float = GROWTH
    ) -> "Hierarchy":
        """Overwrites the evidence."""
        count = len(evidence.regions)
        index = empty_index(count, len(evidence.pairs))
        scoring = agglomeration.first_scoring(evidence, growth, max_size or math.inf)
        merges = agglomeration.no_merges(count)
        merged = agglomeration.agglomerate(evidence, cost, index, scoring, merges)
        children = merges.children[:merged]
        children = children[np.argsort(merges.height[children], kind="stable")]
        return cls(merges.parent, children, merges.height[children])

    @property
    def strengths(self) -> Array:
        """For each merge, 1 minus the least detail at which its boundary is drawn."""
        strengths: Array = np.interp(self.heights, HEIGHTS, np.linspace(0, 1, len(HEIGHTS)))
        return strengths

    def merges_at(self, detail: float) -> int:
        return int(np.searchsorted(self.strengths, 1 - detail))

    def merges_for(self, segments: int) -> int:
        return min(max(len(self.parent) - 1 - segments, 0), self.merges_below(BARRED))

    def merges_below(self, height: float) -> int:
        return int(np.searchsorted(self.heights, height))

    def cut(self, merges: int) -> Array:
        """Each starting region's label after this many merges."""
        children, labels = self.children[:merges], np.empty_like(self.parent)
        components(np.stack([children, self.parent[children]], axis=1), labels)
        return labels

    def joining(self, pairs: Array) -> Array:
        """The merge that brings each pair of starting regions together. There must be one."""
        when = np.full(len(self.parent), len(self.children), np.int32)
        when[self.children] = np.arange(len(self.children))
        children = np.empty(len(pairs), np.int32)
        agglomeration.separations(pairs, self.parent, when, children)
        return when.take(children)
