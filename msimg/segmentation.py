"""Segments and edges of arrays."""

import functools
from collections.abc import Sequence
from typing import Any

from . import render
from .arrays import Array
from .engine import threads
from .engine.workspace import Workspace
from .options import Options
from .regions import measure
from .scene import ChannelAxis, Layout, from_array
from .segmenter import Segments, segment_scene
from .survey import Survey


class Segmentation:
    """What `segment` returns. Its pictures and its table read the image that was segmented."""

    def __init__(self, segments: Segments, layout: Layout, jobs: int | None) -> None:
        self._segments, self._layout, self._jobs = segments, layout, jobs

    def __repr__(self) -> str:
        return f"<Segmentation of {self._layout.shape} into {self.count} segments>"

    @functools.cached_property
    def labels(self) -> Array:
        """uint32: 1 to `count` in raster order of first appearance, and 0 where masked."""
        with threads.budget(self._jobs):
            return self._layout.plane(self._segments.partition.labels())

    @property
    def count(self) -> int:
        return self._segments.partition.count

    @property
    def settings(self) -> dict[str, Any]:
        """The rule that was used, and every option as it was resolved."""
        return self._segments.summary()

    def cut(
        self, *, detail: str | float | None = None, segments: int | None = None
    ) -> "Segmentation":
        """Another level of the hierarchy, without filtering again. Levels nest."""
        return Segmentation(self._segments.cut(detail, segments), self._layout, self._jobs)

    def mean(self) -> Array:
        """The image with each segment in its mean colour, in the same shape and type."""
        with threads.budget(self._jobs):
            return self._layout.picture(
                render.mean_colours(self._segments.partition, self._segments.scene)
            )

    def overlay(self) -> Array:
        """The boundaries over the image, as 8-bit RGB with channels last."""
        with threads.budget(self._jobs):
            picture = render.overlay(self._segments.partition, self._segments.scene)
        return self._layout.plane(picture, 3)

    def edges(self) -> Array:
        """The boundaries, as `edge` draws them."""
        with threads.budget(self._jobs):
            return self._layout.plane(self._segments.edges())

    def table(self) -> dict[str, Array]:
        """Columns of measurements with a row for each segment, ready for `pandas.DataFrame`."""
        volume = len(self._layout.shape) == 3
        with threads.budget(self._jobs):
            return measure.table(self._segments.partition, self._segments.scene, volume)


def segment(
    image: Any,
    *,
    detail: str | float | None = None,
    segments: int | None = None,
    min_size: int = 20,
    hs: float | None = None,
    hr: float | None = None,
    kernel: str = "flat",
    space: str | None = None,
    fast: bool = False,
    max_iter: int = 100,
    tol: float = 0.01,
    device: str = "cpu",
    channel_axis: ChannelAxis = "auto",
    mask: Any = None,
    spacing: Sequence[float] | None = None,
    jobs: int | None = None,
) -> Segmentation:
    """Divide an image into face-connected segments.

    With `hs` or `hr`, and neither `detail` nor `segments`, the textbook rule joins pixels whose
    modes are close. Otherwise those regions are merged further by colour, texture and boundary
    evidence, and the resulting hierarchy is cut.

    Parameters
    ----------
    detail : {"coarse", "medium", "fine"} or float from 0 to 1, optional
        The level to cut at. Raising it gives more segments. The default is "medium".
    segments : int, optional
        Cut at exactly this many segments, or as near as the image allows.
    min_size : int
        A region with fewer pixels joins its most similar neighbour.
    image, hs, hr, kernel, space, fast, max_iter, tol, device, channel_axis, mask, spacing, jobs
        As in `filter`.
    """
    options = Options(
        hs=hs, hr=hr, kernel=kernel, space=space, fast=fast, max_iter=max_iter, tol=tol,
        device=device, min_size=min_size, detail=detail, segments=segments,
    )  # fmt: skip
    return _segment(image, options, channel_axis, mask, spacing, jobs)


def edge(
    image: Any,
    *,
    channel_axis: ChannelAxis = "auto",
    mask: Any = None,
    spacing: Sequence[float] | None = None,
    jobs: int | None = None,
    soft: bool = False,
    **options: Any,
) -> Array:
    """The segments' boundaries as closed lines, one pixel thick: uint8, 255 on 0.

    With `soft`, each boundary of the hierarchy has the grey level of its strength, and any
    threshold gives closed lines. All other arguments are those of `segment`.
    """
    return _segment(image, Options(soft=soft, **options), channel_axis, mask, spacing, jobs).edges()


def _segment(
    image: Any,
    options: Options,
    channel_axis: ChannelAxis,
    mask: Any,
    spacing: Sequence[float] | None,
    jobs: int | None,
) -> Segmentation:
    scene, layout = from_array(image, channel_axis, mask, spacing)
    with threads.budget(jobs):
        return Segmentation(segment_scene(scene, Survey(scene), options, Workspace()), layout, jobs)
