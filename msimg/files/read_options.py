"""The options for reading images, checked once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import OptionError
from ..image.masked import full_spacing
from ..options import check_number
from .raster import ORDER


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user says about the inputs."""

    mask: Path | None = None
    measure: Path | None = None
    bands: Sequence[int] | None = None  # from 1
    axes: str | None = None
    spacing: Sequence[float] | None = None
    per_slice: bool = False
    nodata: float | None = None

    def __post_init__(self) -> None:
        check_number("nodata", self.nodata)
        for name in "mask", "measure":
            if (path := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(path))
        axes = (self.axes or "YX").upper().replace("S", "C")
        if len(set(axes)) < len(axes) or not {"Y", "X"} <= set(axes) <= set(ORDER):
            raise OptionError(
                f"axes must be Y, X and any of T, Z and C, each once, not {self.axes!r}"
            )
        if self.bands is not None and min(self.bands, default=0) < 1:
            raise OptionError("bands are counted from 1")
        if self.spacing is not None:
            full_spacing(self.spacing, min(max(len(self.spacing), 2), 3))

    def with_absolute_paths(self) -> "ReadOptions":
        mask, measure = (path and path.absolute() for path in (self.mask, self.measure))
        return replace(self, mask=mask, measure=measure)
