"""`filter`, `segment` and `edge`, from one file to its outputs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ...errors import OptionError
from ...files import formats
from ...files.read_options import ReadOptions
from ...files.reading import LoadedFile, Source, open_stored
from ...filtering.smoothing import filter_image, filter_settings
from ...image.statistics import ImageStatistics
from ...options import Options, check_choice, model_file, take, with_flags
from ...outputs.kinds import KINDS, Kind, kinds_of
from ...runtime.atomic import remove
from ...runtime.memory import Memory
from ...runtime.workspace import Workspace
from ..memory_plan import MemoryPlan
from ..task import OutputName, Resources, Summary

LARGEST_PNG = 10_000_000  # pixels; it is written whole, so more might not fit the memory


@dataclass(frozen=True)
class ImageTask(ABC):
    command: str
    options: Options
    read_options: ReadOptions
    emit: Sequence[str] = ()  # the kinds that the user asked for

    def __post_init__(self) -> None:
        for name in self.emit:
            check_choice("emit", name, tuple(kinds_of(self.command)))
        if "classes" in self.emit and not self.options.classes:
            raise OptionError("--emit classes needs their number: give --classes N")

    @property
    def method(self) -> str | None:
        """How its segments are made, if it has any."""
        return self.options.rule

    def accepts(self, path: Path) -> bool:
        return formats.suffix_of(path) in formats.BY_SUFFIX or bool(formats.identify(path))

    def knows(self, suffix: str) -> bool:
        return suffix in formats.BY_SUFFIX or any(
            KINDS[name].suffix == suffix for name in kinds_of("segment")
        )

    def outputs(self, path: Path, suffix: str | None) -> list[OutputName]:
        possible = kinds_of(self.command)
        implied = [name for name in possible if suffix and KINDS[name].suffix == suffix]
        kinds = {name: KINDS[name] for name in self.emit or implied[:1] or possible[:1]}
        if self.read_options.measure and not any(kind.measures for kind in kinds.values()):
            raise OptionError("--measure adds columns to a table: give --emit csv, gpkg or geojson")
        own = [kind.suffix for kind in kinds.values()]
        rasters = None in own
        if suffix and suffix not in (formats.WRITABLE if rasters else own):
            remedy = ".png or .tif" if rasters else own[0]
            raise OptionError(f"this result cannot be written as {suffix}: use {remedy}")
        return [
            OutputName(name, kind.suffix or suffix or self._usual_suffix(path, kind))
            for name, kind in kinds.items()
        ]

    def _usual_suffix(self, path: Path, kind: Kind) -> str:
        usual = formats.result_suffix(path)
        if usual == ".png":
            return kind.in_place_of_png
        if not kind.viewed or usual == ".tif":
            return usual
        shape = Source(open_stored(path), self.read_options).shape
        if math.prod(shape[:2]) > 1:  # medical viewers show a stack best
            return usual if usual.startswith(".nii") else ".tif"
        return ".png" if math.prod(shape[:4]) < LARGEST_PNG else ".tif"

    def identity(self) -> list[Any]:
        weights = self.options.model and model_file(self.options.model)
        return [asdict(self.options), weights, *asdict(self.read_options).values()]

    def run(self, path: Path, targets: dict[str, Path], resources: Resources) -> Summary:
        source = Source(open_stored(path), self.read_options)
        plan = MemoryPlan(source, targets, self.method, resources)
        if resources.client and not plan.tiled:
            task = replace(self, read_options=self.read_options.with_absolute_paths())
            from ...runtime.cluster import run_remotely

            return run_remotely(resources.client, task._run_afresh, [(path, targets)])[0]
        with plan.workspace() as workspace:
            loaded = source.load(workspace)
            share = 1 / len(loaded.images)
            workspace = replace(workspace, progress=lambda part: resources.progress(part * share))
            return self.work(path, loaded, targets, workspace)

    def _run_afresh(self, path: Path, targets: dict[str, Path]) -> Summary:
        """On a worker, perhaps after another has died at this job and left its drafts."""
        for draft in targets.values():
            remove(draft)
        return self.run(path, targets, Resources(Memory(None)))

    @abstractmethod
    def work(
        self, path: Path, loaded: LoadedFile, targets: dict[str, Path], workspace: Workspace
    ) -> Summary: ...


class FilterTask(ImageTask):
    method = None

    def work(
        self, path: Path, loaded: LoadedFile, targets: dict[str, Path], workspace: Workspace
    ) -> Summary:
        statistics = ImageStatistics(*loaded.images)
        settings = filter_settings(statistics, self.options)
        frames = [
            frame._replace(pixels=filter_image(image, statistics, settings, workspace))
            for image, frame in zip(loaded.images, loaded.original.frames)
        ]
        formats.write(targets["filtered"], replace(loaded.original, frames=frames))
        return Summary(settings.as_dict(), None, f"filtered {with_flags(settings.as_dict())}")


class SegmentTask(ImageTask):
    """`segment` and `edge`."""

    def work(
        self, path: Path, loaded: LoadedFile, targets: dict[str, Path], workspace: Workspace
    ) -> Summary:
        # `filter` need not load these.
        from ...outputs.segmented_file import Command
        from .segments import segment_and_write

        command = Command.of(path, self.options, self.read_options)
        return segment_and_write(loaded, self.options, command, targets, workspace)


def image_task(command: str, keywords: Mapping[str, Any]) -> ImageTask:
    if keywords.get("blobs") and keywords.get("tile"):
        raise OptionError("give either blobs or tile, not both: blobs are found in the whole image")
    emit = keywords.get("emit") or ()
    kinds = emit.split(",") if isinstance(emit, str) else emit
    options = take(Options, keywords), take(ReadOptions, keywords)
    return (FilterTask if command == "filter" else SegmentTask)(command, *options, kinds)
