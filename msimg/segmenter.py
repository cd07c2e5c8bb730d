"""A scene's segments, by whichever rule the options call for."""

from dataclasses import dataclass, replace
from typing import Any

from . import render
from .arrays import Grid
from .engine.workspace import Workspace
from .errors import OptionError
from .options import Options, detail_level
from .regions.hierarchy import Hierarchy
from .regions.merging import TEXTBOOK, mode_regions
from .regions.partition import Partition
from .regions.starting import start
from .scene import Scene
from .settings import Settings, resolve
from .survey import Survey


@dataclass(frozen=True)
class Segments:
    scene: Scene
    settings: Settings
    partition: Partition
    regions: Partition  # the finest level
    hierarchy: Hierarchy | None

    def cut(self, detail: str | float | None, segments: int | None) -> "Segments":
        """Another level of the same hierarchy."""
        if self.hierarchy is None:
            raise OptionError("the textbook rule has one level: segment with detail or segments")
        if detail is None and segments is None:
            detail = "medium"
        options = replace(self.settings.options, detail=detail, segments=segments)
        if detail is None:
            merges = self.hierarchy.merges_for(segments or 1)
        else:
            merges = self.hierarchy.merges_at(detail_level(detail))
        partition = self.regions.merged(self.hierarchy.cut(merges))
        return replace(self, settings=replace(self.settings, options=options), partition=partition)

    def edges(self) -> Grid:
        options = self.settings.options
        if self.hierarchy and options.soft:
            return render.soft_lines(self.regions, self.hierarchy, self.partition.count)
        return render.lines(self.partition)

    def summary(self) -> dict[str, Any]:
        options = self.settings.options
        summary = {"rule": "hierarchy" if self.hierarchy else "textbook", **self.settings.summary()}
        summary["min_size"] = int(options.min_size)
        if self.hierarchy:
            summary |= {
                "detail": options.detail,
                "segments": options.segments,
                "soft": options.soft,
            }
        return summary


def segment_scene(scene: Scene, survey: Survey, options: Options, workspace: Workspace) -> Segments:
    if options.textbook:
        settings = resolve(survey, options)
        regions = mode_regions(scene, settings, TEXTBOOK, options.min_size, workspace)
        return Segments(scene, settings, regions, regions, None)
    settings, regions, evidence, model = start(scene, survey, options, workspace)
    whole = Segments(scene, settings, regions, regions, Hierarchy.build(evidence, model))
    unlimited = options.soft and options.detail is None and options.segments is None
    return whole.cut(1.0 if unlimited else options.detail, options.segments)
