"""`filter`, `segment` and `edge`, from one file to its outputs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from ..engine.memory import Memory
from ..engine.workspace import Workspace
from ..errors import OptionError
from ..files import formats
from ..files.reading import Image, Reading, Source, open_stored
from ..filtering import filter_scene
from ..options import Options, check_choice, with_flags
from ..settings import resolve
from ..survey import Survey
from .room import Room
from .task import Outcome, Output, Resources

TAGS = {
    "filtered": "_filtered",
    "edges": "_edges",
    "mean": "_segmented",
    "labels": "_labels",
    "overlay": "_overlay",
    "random": "_random",
    **dict.fromkeys(["csv", "svg", "geojson", "gpkg"], "_regions"),
}
EMITS = tuple(TAGS)[2:]


@dataclass(frozen=True)
class ImageTask:
    options: Options
    reading: Reading
    kinds: ClassVar[Sequence[str]]
    segments: ClassVar[bool] = True

    def accepts(self, path: Path) -> bool:
        return formats.suffix_of(path) in formats.IMAGE_SUFFIXES or bool(formats.identify(path))

    def knows(self, suffix: str) -> bool:
        return suffix in formats.IMAGE_SUFFIXES or TAGS.get(suffix[1:]) == "_regions"

    def outputs(self, path: Path, suffix: str | None) -> list[Output]:
        return self._outputs(self.kinds, path, suffix)

    def _outputs(self, kinds: Sequence[str], path: Path, suffix: str | None) -> list[Output]:
        rasters = [kind for kind in kinds if TAGS[kind] != "_regions"]
        if suffix and (suffix not in formats.WRITERS if rasters else suffix[1:] not in kinds):
            remedy = ".png or .tif" if rasters else f".{kinds[0]}"
            raise OptionError(f"this result cannot be written as {suffix}: use {remedy}")
        usual = (formats.identify(path) or ("gdal", ".tif"))[1]
        endings = dict.fromkeys(rasters, suffix or usual)
        if "labels" in rasters and not suffix and usual == ".png":
            endings["labels"] = ".tif"
        return [Output(kind, TAGS[kind], endings.get(kind, f".{kind}")) for kind in kinds]

    def identity(self) -> list[Any]:
        return [asdict(self.options), *asdict(self.reading).values()]

    def run(self, path: Path, targets: dict[str, Path], resources: Resources) -> Outcome:
        source = Source(open_stored(path), self.reading)
        room = Room(source, list(targets.values()), self.segments, resources)
        if resources.client and not room.tiled:
            mask = self.reading.mask and self.reading.mask.absolute()
            task = replace(self, reading=replace(self.reading, mask=mask))
            future = resources.client.submit(
                _run_on_worker, _Parcel(task, path, targets), pure=False
            )
            outcome: Outcome = future.result()
            return outcome
        with room.workspace() as workspace:
            image = source.load(workspace)
            share = 1 / len(image.scenes)
            workspace = replace(workspace, progress=lambda part: resources.progress(part * share))
            return self.work(image, targets, workspace)

    def work(self, image: Image, targets: dict[str, Path], workspace: Workspace) -> Outcome:
        raise NotImplementedError


@dataclass
class _Parcel:
    task: ImageTask
    path: Path
    targets: dict[str, Path]


def _run_on_worker(parcel: _Parcel) -> Outcome:
    return parcel.task.run(parcel.path, parcel.targets, Resources(Memory(None)))


class FilterTask(ImageTask):
    kinds = ("filtered",)
    segments = False

    def work(self, image: Image, targets: dict[str, Path], workspace: Workspace) -> Outcome:
        settings = resolve(Survey(*image.scenes), self.options)
        frames = [
            frame._replace(pixels=filter_scene(scene, settings, workspace))
            for scene, frame in zip(image.scenes, image.original.frames)
        ]
        formats.write(targets["filtered"], replace(image.original, frames=frames))
        summary = settings.summary()
        return Outcome(summary, None, f"filtered {with_flags(summary)}")


class EdgeTask(ImageTask):
    kinds = ("edges",)

    def work(self, image: Image, targets: dict[str, Path], workspace: Workspace) -> Outcome:
        from .emitting import segment_and_emit

        return segment_and_emit(image, self.options, targets, workspace)


@dataclass(frozen=True)
class SegmentTask(EdgeTask):
    emit: Sequence[str] = ()

    def __post_init__(self) -> None:
        for kind in self.emit:
            check_choice("emit", kind, EMITS)

    def outputs(self, path: Path, suffix: str | None) -> list[Output]:
        implied = suffix[1:] if suffix and suffix[1:] in EMITS else "mean"
        return self._outputs(list(dict.fromkeys(self.emit)) or [implied], path, suffix)
