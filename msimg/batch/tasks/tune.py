"""`tune`, from one file to its contact sheet and the flags that it recommends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...errors import OptionError
from ...files import formats
from ...files.raster import Frame, Raster
from ...files.reading import LoadedFile
from ...filtering.settings import resolve
from ...image.statistics import ImageStatistics
from ...options import check_positive, flags
from ...runtime.workspace import Workspace
from ...tuning.contact_sheet import contact_sheet
from ...tuning.search import tune
from ..task import OutputName, Summary
from .images import ImageTask


@dataclass(frozen=True)
class TuneTask(ImageTask):
    hs: Sequence[float] | None = None
    hr: Sequence[float] | None = None

    def __post_init__(self) -> None:
        for name, values in ("hs", self.hs), ("hr", self.hr):
            for value in values or ():
                check_positive(name, value)

    def outputs(self, path: Path, suffix: str | None) -> list[OutputName]:
        if suffix and suffix not in formats.WRITABLE:
            raise OptionError(f"a contact sheet cannot be written as {suffix}")
        return [OutputName("contact_sheet", suffix or ".png")]

    def identity(self) -> list[Any]:
        return [*super().identity(), self.hs, self.hr]

    def work(
        self, path: Path, loaded: LoadedFile, targets: dict[str, Path], workspace: Workspace
    ) -> Summary:
        middle = len(loaded.images) // 2
        statistics = ImageStatistics(*loaded.images[middle:], *loaded.images[:middle])
        tuning = tune(statistics, self.options, self.hs, self.hr)
        chosen = resolve(statistics, replace(self.options, hs=tuning.hs, hr=tuning.hr)).as_dict()
        settings = chosen | {"space": self.options.space, "min_size": self.options.min_size}
        count = None
        if run := tuning.run:
            count = int(tuning.counts[tuning.row, (run.start + run.stop) // 2])
            span = f"hr {tuning.series[run.start]:g} to {tuning.series[run.stop - 1]:g}"
            message = f"{count} segments are stable from {span}"
        else:
            message = "no stable run, so these are the usual bandwidths for its noise"
        message += f" (tried on {tuning.sampling})" * bool(tuning.sampling)
        picture = contact_sheet(tuning, f"{flags(settings)}: {message}")
        formats.write(targets["contact_sheet"], Raster([Frame(picture[None])]))
        return Summary(settings, count, message)
