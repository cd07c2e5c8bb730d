"""An image's segments, by whichever rule the options call for."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..errors import OptionError
from ..filtering.settings import FilterSettings, comparable, range_space, resolve
from ..image.masked import MaskedImage
from ..image.statistics import ImageStatistics
from ..options import USUAL_MIN_SIZE, Options, detail_level
from ..runtime.arrays import Array
from ..runtime.workspace import Workspace
from .classical.merging import TEXTBOOK, mode_regions
from .classical.rounds import Smallness
from .hierarchy.starts import Start
from .hierarchy.tree import Hierarchy
from .partition import Partition


class Classes(NamedTuple):
    of_labels: Array  # from 1, with 0 for the masked label
    colours: Array  # each class's mean


@dataclass(frozen=True)
class SegmentedImage:
    image: MaskedImage
    settings: FilterSettings
    partition: Partition
    regions: Partition  # the finest level
    hierarchy: Hierarchy | None
    blended: bool = False  # whether it is a drawing whose flat colours blend along their edges
    classes: Classes | None = None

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
        settings = replace(self.settings, options=options)
        return replace(self, settings=settings, partition=partition, classes=None)

    def as_dict(self) -> dict[str, Any]:
        options = self.settings.options
        settings = {
            "rule": "hierarchy" if self.hierarchy else "textbook",
            **self.settings.as_dict(),
        }
        settings["min_size"] = int(options.min_size or 0)
        settings |= {"classes": options.classes, "width": options.width, "invert": options.invert}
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
        min_size = USUAL_MIN_SIZE if options.min_size is None else options.min_size
        settings = resolve(statistics, replace(options, min_size=min_size))
        compared = comparable(image, statistics, settings.space, workspace)
        regions = mode_regions(compared, settings, TEXTBOOK, Smallness(min_size), workspace)
        return SegmentedImage(image, settings, regions, regions, None)
    settings, regions, evidence, cost = start(image, statistics, options, workspace)
    blended = settings.space.perceptual and statistics.is_drawing and statistics.is_anti_aliased
    whole = SegmentedImage(
        image, settings, regions, regions, Hierarchy.build(evidence, cost), blended
    )
    unlimited = options.soft and options.detail is None and options.segments is None
    return whole.cut(1.0 if unlimited else options.detail, options.segments)


def start(
    image: MaskedImage, statistics: ImageStatistics, options: Options, workspace: Workspace
) -> Start:
    """The fitted cost knows flat pictures of the world. All else is judged against its noise."""
    picture = range_space(statistics, options).perceptual and not image.volume
    if picture and not statistics.is_drawing:
        from .hierarchy.photos.start import start
    else:
        from .hierarchy.measurements.start import start
    return start(image, statistics, options, workspace)
