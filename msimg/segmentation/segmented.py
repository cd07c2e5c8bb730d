"""An image's segments, by whichever rule the options call for."""

from dataclasses import dataclass, replace
from typing import Any

from ..errors import OptionError
from ..filtering.settings import FilterSettings, resolve
from ..image.masked import MaskedImage
from ..image.statistics import ImageStatistics
from ..options import Options, detail_level
from ..runtime.workspace import Workspace
from .classical.merging import TEXTBOOK, mode_regions
from .hierarchy.starts import start
from .hierarchy.tree import Hierarchy
from .partition import Partition


@dataclass(frozen=True)
class SegmentedImage:
    image: MaskedImage
    settings: FilterSettings
    partition: Partition
    regions: Partition  # the finest level
    hierarchy: Hierarchy | None

    def cut(self, detail: str | float | None, segments: int | None) -> "SegmentedImage":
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

    def as_dict(self) -> dict[str, Any]:
        options = self.settings.options
        settings = {
            "rule": "hierarchy" if self.hierarchy else "textbook",
            **self.settings.as_dict(),
        }
        settings["min_size"] = int(options.min_size)
        if self.hierarchy:
            settings |= {
                "detail": options.detail,
                "segments": options.segments,
                "soft": options.soft,
            }
        return settings


def segment_image(
    image: MaskedImage, statistics: ImageStatistics, options: Options, workspace: Workspace
) -> SegmentedImage:
    if options.textbook:
        settings = resolve(statistics, options)
        regions = mode_regions(image, settings, TEXTBOOK, options.min_size, workspace)
        return SegmentedImage(image, settings, regions, regions, None)
    settings, regions, evidence, model = start(image, statistics, options, workspace)
    whole = SegmentedImage(image, settings, regions, regions, Hierarchy.build(evidence, model))
    unlimited = options.soft and options.detail is None and options.segments is None
    return whole.cut(1.0 if unlimited else options.detail, options.segments)
