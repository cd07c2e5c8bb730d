"""What every writer of segments is given."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from ..files.raster import Raster
from ..files.read_options import ReadOptions
from ..options import Options, flags
from ..segmentation.segmented import SegmentedImage


class Command(NamedTuple):
    """The parts of a command line that gives the segments again, all but `name` quoted for a shell.

    It is for the input's own folder, so that a result tells nothing of the user's other folders.
    """

    name: str
    input: str
    reading: str
    method: str  # without the level
    model: str

    @classmethod
    def of(cls, path: Path, options: Options, read_options: ReadOptions) -> "Command":
        def nearby(other: Path) -> str:
            beside = other.absolute().parent == path.absolute().parent
            text = other.name if beside or other.is_absolute() else str(other)
            return "./" * text.startswith("-") + text

        mask, bands, spacing = read_options.mask, read_options.bands, read_options.spacing
        reading = {"mask": mask and nearby(mask), "bands": bands, "axes": read_options.axes}
        method = asdict(options) | dict.fromkeys(["detail", "segments", "classes", "model"])
        return cls(
            path.name,
            shlex.quote(nearby(path)),
            flags(reading | {"nodata": read_options.nodata}, any_name=True),
            flags(method | {"spacing": spacing}, any_name=True),
            flags({"model": options.model and nearby(Path(options.model))}),
        )


class SegmentedFile(NamedTuple):
    frames: list[SegmentedImage]
    original: Raster  # the input, whose form and metadata results copy
    command: Command
