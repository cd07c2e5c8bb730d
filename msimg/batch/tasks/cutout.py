"""`cutout`, from one file to its object on transparency."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...files import formats
from ...files.markers import read_markers
from ...files.read_options import ReadOptions
from ...files.reading import LoadedFile
from ...image.statistics import ImageStatistics
from ...options import HintOptions, Options, take
from ...outputs.cutouts import cut_out
from ...runtime.workspace import Workspace
from ...segmentation.segmented import segment_image
from ...segmentation.selection.hints import hints_of
from ..task import Summary
from .images import ImageTask


@dataclass(frozen=True)
class CutoutTask(ImageTask):
    hints: HintOptions = field(default_factory=HintOptions)

    @property
    def method(self) -> str:
        return "cut-outs"

    def identity(self) -> list[Any]:
        *places, markers = vars(self.hints).values()
        return [*super().identity(), *map(repr, places), markers and Path(markers)]

    def work(
        self, path: Path, loaded: LoadedFile, targets: dict[str, Path], workspace: Workspace
    ) -> Summary:
        (image, *others), original, given = loaded.images, loaded.original, self.hints
        if others or image.volume:
            raise InputError("a cut-out is of one flat image, and this is a stack")
        markers = given.markers and read_markers(Path(given.markers), image)
        hints = hints_of(image, given.keep, given.drop, given.box, markers)
        statistics = ImageStatistics(image)
        segmented = segment_image(image, statistics, self.options, workspace)
        frame = cut_out(segmented, statistics, hints, original.frames[0].alpha)
        metadata = replace(original.metadata, nodata=None)
        formats.write(targets["cutout"], replace(original, frames=[frame], metadata=metadata))
        share = np.count_nonzero(np.asarray(frame.alpha)) / image.size
        what = "the object" if len(hints.keep) or hints.box else "the main subject"
        return Summary(
            {"model": self.options.model}, 1, f"cut out {what}, {share:.1%} of the image"
        )


def cutout_task(keywords: Mapping[str, Any]) -> CutoutTask:
    options = take(Options, keywords), take(ReadOptions, keywords)
    return CutoutTask("cutout", *options, hints=take(HintOptions, keywords))
