"""`msimg.segment`, its result, and `msimg.edge`."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from ..image.statistics import ImageStatistics
from ..image.user_arrays import ArrayOptions, Layout, beside, from_array
from ..options import Options, take
from ..outputs import pictures
from ..outputs.saving import save
from ..outputs.tables import table_of
from ..runtime import threads
from ..runtime.arrays import Array
from ..runtime.workspace import Workspace
from ..segmentation.graph import graph
from ..segmentation.segmented import SegmentedImage, segment_image
from ..segmentation.selection.hints import hints_of
from .keywords import EdgeArrayKeywords, Place, SegmentArrayKeywords, defaults_from

if TYPE_CHECKING:
    from ..segmentation.selection.selector import Selector


class Segmentation:
    """What `segment` returns. Its pictures and its table read the image that was segmented."""

    def __init__(
        self,
        segmented: SegmentedImage,
        statistics: ImageStatistics,
        layout: Layout,
        jobs: int | None,
    ) -> None:
        if count := segmented.settings.options.classes:
            from ..segmentation.classes import classified  # which loads clustering

            (segmented,) = classified([segmented], statistics, count)
        self._segmented, self._statistics = segmented, statistics
        self._layout, self._jobs = layout, jobs

    def __repr__(self) -> str:
        return f"<Segmentation of {self._layout.shape} into {self.count} segments>"

    @functools.cached_property
    def labels(self) -> Array:
        """uint32: 1 to `count` in raster order of first appearance, and 0 where masked."""
        with threads.budget(self._jobs):
            return self._layout.plane(self._segmented.partition.labels())

    @functools.cached_property
    def classes(self) -> Array:
        """uint32: each pixel's class from 1, the largest first, if `classes` was given."""
        with threads.budget(self._jobs):
            return self._layout.plane(pictures.class_map(self._segmented))

    @property
    def count(self) -> int:
        return self._segmented.partition.count

    @property
    def settings(self) -> dict[str, Any]:
        """The rule that was used, and every option as it was resolved."""
        return self._segmented.as_dict()

    def cut(
        self, *, detail: str | float | None = None, segments: int | None = None
    ) -> "Segmentation":
        """Another level of the hierarchy, without filtering again. Levels nest."""
        segmented = self._segmented.cut(detail, segments)
        return Segmentation(segmented, self._statistics, self._layout, self._jobs)

    def mean(self) -> Array:
        """The image with each segment in its mean colour, in the same shape and type."""
        with threads.budget(self._jobs):
            return self._layout.picture(pictures.mean_colours(self._segmented))

    def overlay(self) -> Array:
        """The boundaries over the image, as 8-bit RGB with channels last."""
        with threads.budget(self._jobs):
            picture = pictures.overlay(self._segmented)
        return self._layout.plane(picture, 3)

    def edges(self) -> Array:
        """The boundaries, as `edge` draws them."""
        with threads.budget(self._jobs):
            return self._layout.plane(pictures.edges(self._segmented))

    def table(self) -> dict[str, Array]:
        """Columns of measurements with a row for each segment, ready for `pandas.DataFrame`."""
        volume = len(self._layout.shape) == 3
        with threads.budget(self._jobs):
            return table_of(self._segmented, volume)

    def graph(self) -> dict[str, Array]:
        """Columns with a row for each touching pair: label_a < label_b, length and strength."""
        with threads.budget(self._jobs):
            return graph(self._segmented, self._statistics)

    def select(
        self, *, keep: Any = None, drop: Any = None, box: Any = None, markers: Any = None
    ) -> Array:
        """A boolean mask of one object: with no hints, the main subject. Later calls are quick.

        Parameters
        ----------
        keep, drop : sequences of (row, column), or in a volume (slice, row, column)
            Pixels that are on the object, and that are not.
        box : (top, left, bottom, right), or six numbers in a volume
            The object lies within it. Its far sides are left out, as in slicing.
        markers : array of the image's shape, without channels
            1 to keep, 2 to drop, and 0 elsewhere.
        """
        hints = hints_of(self._segmented.image, keep, drop, box, markers)
        with threads.budget(self._jobs):
            return self._layout.plane(self._selector.select(hints))

    @functools.cached_property
    def _selector(self) -> "Selector":
        from ..segmentation.selection.selector import Selector  # which loads SciPy

        return Selector(self._segmented, self._statistics)

    def save(self, path: Place, emit: str | None = None) -> None:
        """Write one kind of output, such as "labels" or "edges", in the format of the suffix.

        The default is the kind that the suffix implies, such as .svg or .csv, or else "mean".
        """
        with threads.budget(self._jobs):
            save(self._segmented, self._layout.alpha, Path(path), emit)


@defaults_from(Options, ArrayOptions)
def segment(image: Any, **keywords: Unpack[SegmentArrayKeywords]) -> Segmentation:
    """Divide an image into face-connected segments.

    With `hs` or `hr`, and neither `detail` nor `segments`, the textbook rule joins pixels whose
    modes are close. Otherwise those regions are merged further by colour, texture and boundary
    evidence, and the resulting hierarchy is cut.

    Parameters
    ----------
    detail : {"coarse", "medium", "fine"} or float from 0 to 1, optional
        The level to cut at. Raising it gives more segments. "medium", the default, is a faithful
        picture, and "coarse" is whole objects.
    segments : int, optional
        Cut at exactly this many segments, or as near as the image allows.
    superpixels : int, optional
        Give exactly this many segments of similar size, in place of a level.
    compactness : float, optional
        Raising it from 10 gives rounder superpixels, which keep to edges less.
    blobs : {"bright", "dark"}, optional
        Give each round object a label, and the background 0.
    radius : float, optional
        The blobs' usual radius in pixels. By default it is estimated.
    model : "dinov2" or a folder, optional
        For photos, weigh a pretrained network's features too. It needs the `model` extra.
    measure : array, optional
        Another image of the same size, whose bands `table()` then has too.
    classes : int, optional
        Group the segments into exactly this many classes, whose colours `mean()` then has.
    min_size : int, optional
        A region with fewer pixels joins its most similar neighbour. The default is 20, but less
        for a photo's clear marks, and 1 in a drawing. A smaller blob is left out.
    max_size : int, optional
        No segment has more pixels.

    All other arguments are those of `filter`.
    """
    return _segment(image, keywords)


@defaults_from(Options, ArrayOptions)
def edge(image: Any, **keywords: Unpack[EdgeArrayKeywords]) -> Array:
    """The segments' boundaries as closed lines, one pixel thick: uint8, 255 on 0.

    With `soft`, each boundary of the hierarchy has the grey level of its strength, and any
    threshold gives closed lines. `width` is their thickness, and `invert` gives black on white. All
    other arguments are those of `segment`.
    """
    return _segment(image, keywords).edges()


def _segment(array: Any, keywords: Mapping[str, Any]) -> Segmentation:
    options, jobs = take(Options, keywords), keywords.get("jobs")
    image, layout = from_array(array, take(ArrayOptions, keywords))
    other = keywords.get("measure")
    measured = None if other is None else beside(other, layout)
    with threads.budget(jobs):
        statistics = ImageStatistics(image)
        segmented = segment_image(image, statistics, options, Workspace())
        return Segmentation(replace(segmented, measured=measured), statistics, layout, jobs)
