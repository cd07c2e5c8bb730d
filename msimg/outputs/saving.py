"""Writing one output of an array's segments."""

from pathlib import Path

from ..errors import InputError, OptionError
from ..files import formats
from ..files.raster import Frame, Metadata, Raster
from ..files.read_options import ReadOptions
from ..options import check_choice
from ..runtime.arrays import Array
from ..runtime.atomic import check_whole, replacing
from ..segmentation.segmented import SegmentedImage
from .kinds import KINDS, writer_of
from .segmented_file import Command, SegmentedFile


def save(segmented: SegmentedImage, alpha: Array | None, path: Path, kind: str | None) -> None:
    suffix, image = formats.suffix_of(path), segmented.image
    written = [name for name in KINDS if KINDS[name].writer]
    kind = kind or next((name for name in written if KINDS[name].suffix == suffix), "mean")
    kind = "lines" if (kind, suffix) == ("edges", KINDS["lines"].suffix) else kind
    check_choice("emit", kind, tuple(written))
    if suffix not in ([KINDS[kind].suffix] if KINDS[kind].suffix else formats.WRITABLE):
        raise OptionError(f"{kind} cannot be written as {suffix or 'a name without a suffix'}")
    if KINDS[kind].flat and image.volume:
        raise InputError(f"{kind} is for one flat image, and this is a volume")
    metadata = Metadata(
        spacing=image.spacing if image.calibrated else None,
        nodata=image.nodata[0] if image.nodata else None,
    )
    frame = Frame(image.pixels, image.valid, alpha, image.pixels)
    original = Raster([frame], "ZYXS"[not image.volume :], visual=image.visual, metadata=metadata)
    with replacing(path.resolve(), path.name) as draft:
        command = Command.of(Path("IMAGE"), segmented.as_options(), ReadOptions())
        writer_of(kind)(draft, SegmentedFile([segmented], original, command))
        check_whole(draft)
