"""`tune`, from one file to its contact sheet and the flags that it recommends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..engine.workspace import Workspace
from ..errors import OptionError
from ..files import formats
from ..files.raster import Frame, Result
from ..files.reading import Image
from ..options import check_positive, flags
from ..settings import resolve
from ..sheet import contact_sheet
from ..survey import Survey
from ..tuning import tune
from .image_tasks import ImageTask
from .task import Outcome, Output


@dataclass(frozen=True)
class TuneTask(ImageTask):
    hs: Sequence[float] | None = None
    hr: Sequence[float] | None = None
    segments = False

    def __post_init__(self) -> None:
        for name, values in ("hs", self.hs), ("hr", self.hr):
            for value in values or ():
                check_positive(name, value)

    def outputs(self, path: Path, suffix: str | None) -> list[Output]:
        if suffix and suffix not in formats.WRITERS:
            raise OptionError(f"a contact sheet cannot be written as {suffix}")
        return [Output("sheet", "_tune", suffix or ".png")]

    def identity(self) -> list[Any]:
        return [*super().identity(), self.hs, self.hr]

    def work(self, image: Image, targets: dict[str, Path], workspace: Workspace) -> Outcome:
        middle = len(image.scenes) // 2
        survey = Survey(*image.scenes[middle:], *image.scenes[:middle])
        tuning = tune(survey, self.options, self.hs, self.hr)
        chosen = resolve(survey, replace(self.options, hs=tuning.hs, hr=tuning.hr)).summary()
        settings = chosen | {"space": self.options.space, "min_size": self.options.min_size}
        count = None
        if run := tuning.run:
            count = int(tuning.counts[tuning.row, (run.start + run.stop) // 2])
            span = f"hr {tuning.series[run.start]:g} to {tuning.series[run.stop - 1]:g}"
            message = f"{count} segments are stable from {span}"
        else:
            message = "no stable run, so these are the usual bandwidths for its noise"
        message += f" (tried on {tuning.sampling})" * bool(tuning.sampling)
        sheet = contact_sheet(tuning, f"{flags(settings)}: {message}")
        formats.write(targets["sheet"], Result([Frame(sheet[None])]))
        return Outcome(settings, count, message)
