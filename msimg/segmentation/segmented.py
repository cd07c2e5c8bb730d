"""An image's segments, by whichever rule the options call for."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..errors import InputError, OptionError
from ..filtering.settings import FilterSettings, comparable, range_space, resolve
from ..image.masked import MaskedImage
from ..image.statistics import ImageStatistics
from ..options import USUAL_MIN_SIZE, Options, detail_level
from ..runtime.arrays import Array
from ..runtime.workspace import Workspace
from .classical.merging import TEXTBOOK, mode_regions
from .classical.rounds import Smallness
from .hierarchy.compact.splitting import within_max_size
from .hierarchy.evidence import Evidence
from .hierarchy.starts import Cost, Start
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
    measured: MaskedImage | None = None  # another image, whose bands the table has too
    evidence: tuple[Evidence, Cost] | None = None  # a photo's, for `outline_hierarchy`

    @property
    def has_background(self) -> bool:
        """Whether label 0 is also what lies between the segments, and not only what is masked."""
        return bool(self.settings.options.blobs)

    def cut(self, detail: str | float | None, segments: int | None) -> "SegmentedImage":
        """Another level of the same hierarchy."""
        if self.hierarchy is None:
            raise OptionError("only the hierarchy has levels: segment with detail or segments")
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

    def outline_hierarchy(self) -> Hierarchy | None:
        """The tree that a photo's odds alone give, which heeds no marks within objects."""
        if self.evidence is None:
            return None
        evidence, cost = self.evidence
        return Hierarchy.build(evidence.copy(), cost)

    def as_options(self) -> Options:
        """Options that give these settings for any image."""
        return self.settings.options if self.has_background else self.settings.as_options()

    def as_dict(self) -> dict[str, Any]:
        options = self.settings.options
        settings: dict[str, Any] = {"rule": options.rule}
        if options.blobs:
            settings |= {"blobs": options.blobs, "radius": options.radius}
        else:
            settings |= self.settings.as_dict() | {"max_size": options.max_size}
        settings["min_size"] = options.min_size and int(options.min_size)
        settings |= {"classes": options.classes, "width": options.width, "invert": options.invert}
        return settings | {name: getattr(options, name) for name in _OWN.get(options.rule, ())}


_OWN = {
    "hierarchy": ("detail", "segments", "soft", "model"),
    "superpixels": ("superpixels", "compactness"),
}


def segment_frames(
    statistics: ImageStatistics, options: Options, workspace: Workspace
) -> list[SegmentedImage]:
    """All with the same settings."""
    first, *others = statistics.frames
    segmented = segment_image(first, statistics, options, workspace)
    shared = segmented.as_options()
    return [segmented, *(segment_image(image, statistics, shared, workspace) for image in others)]


def segment_image(
    image: MaskedImage, statistics: ImageStatistics, options: Options, workspace: Workspace
) -> SegmentedImage:
    if options.rule != "hierarchy":
        settings, regions = _one_level(image, statistics, options, workspace)
        return SegmentedImage(image, settings, regions, regions, None)
    settings, regions, evidence, cost, outline_cost = start(image, statistics, options, workspace)
    blended = settings.space.perceptual and statistics.is_drawing and statistics.is_anti_aliased
    kept = (evidence.copy(), outline_cost) if outline_cost and not workspace.on_disk else None
    hierarchy = Hierarchy.build(evidence, cost, options.max_size)
    whole = SegmentedImage(image, settings, regions, regions, hierarchy, blended, evidence=kept)
    unlimited = options.soft and options.detail is None and options.segments is None
    return whole.cut(1.0 if unlimited else options.detail, options.segments)


def _one_level(
    image: MaskedImage, statistics: ImageStatistics, options: Options, workspace: Workspace
) -> tuple[FilterSettings, Partition]:
    if options.blobs:
        from .blobs.finding import blobs

        return blobs(image, statistics, options, workspace)
    if options.superpixels:
        from .hierarchy.compact.superpixels import superpixels

        return superpixels(image, statistics, options, workspace)
    settings = resolve(statistics, options.with_min_size(USUAL_MIN_SIZE))
    compared = comparable(image, statistics, settings.space, workspace)
    smallest = Smallness(settings.options.min_size or 0)
    regions = mode_regions(compared, settings, TEXTBOOK, smallest, workspace)
    return settings, within_max_size(regions, image, settings.options)


def start(
    image: MaskedImage, statistics: ImageStatistics, options: Options, workspace: Workspace
) -> Start:
    """The fitted cost knows flat pictures of the world. All else is judged against its noise."""
    if options.model:
        if image.volume or not statistics.is_picture or options.space not in (None, "luv", "lab"):
            raise InputError("the model knows only flat pictures, so leave --model out for this")
        options = replace(options, space=options.space or "luv")
    picture = range_space(statistics, options).perceptual and not image.volume
    if options.model or (picture and not statistics.is_drawing):
        from .hierarchy.photos.start import start
    else:
        from .hierarchy.measurements.start import start
    return start(image, statistics, options, workspace)
