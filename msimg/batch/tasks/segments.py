"""Segmenting a file's frames, and writing each kind of output."""

from pathlib import Path

from ...errors import InputError
from ...files.reading import LoadedFile
from ...image.statistics import ImageStatistics
from ...options import Options, with_flags
from ...outputs.kinds import KINDS, writer_of
from ...outputs.segmented_file import SegmentedFile
from ...runtime import threads
from ...runtime.workspace import Workspace
from ...segmentation.segmented import SegmentedImage, segment_image
from ..task import Summary


def segment_and_write(
    loaded: LoadedFile, options: Options, targets: dict[str, Path], workspace: Workspace
) -> Summary:
    images = loaded.images
    if (len(images) > 1 or images[0].volume) and (
        flat := [name for name in targets if KINDS[name].flat]
    ):
        raise InputError(f"{min(flat)} is for one flat image, and this is a stack")
    statistics = ImageStatistics(*images)
    first = segment_image(images[0], statistics, options, workspace)
    shared = first.settings.as_options()
    frames = [first] + [segment_image(image, statistics, shared, workspace) for image in images[1:]]
    if options.classes:
        from ...segmentation.classes import classified  # which loads clustering

        frames = classified(frames, statistics, options.classes)
    file = SegmentedFile(frames, loaded.original)

    def write(kind: str, path: Path) -> None:
        writer_of(kind)(path, file)

    # In tiles, one at a time, to stay within the memory.
    threads.each(write, targets, targets.values(), limit=1 if workspace.on_disk else None)
    return _summary(frames, options.segments)


def _summary(frames: list[SegmentedImage], wanted: int | None) -> Summary:
    settings, counts = frames[0].as_dict(), [frame.partition.count for frame in frames]
    message = f"{sum(counts)} segment{'s' * (sum(counts) != 1)}"
    if wanted and (odd := set(counts) - {wanted}):
        cause = "the image has no more" if min(odd) < wanted else "islands never merge"
        message += f" (not {wanted}: {cause})"
    if classes := frames[0].classes:
        found = len(classes.colours) - 1
        message += f" in {found} class{'es' * (found != 1)}"
        message += " (its segments differ no more)" * (found != settings["classes"])
    if len(counts) > 1:
        message += f" in {len(counts)} frames"
    rule = "the hierarchy" if frames[0].hierarchy else "the textbook rule"
    return Summary(settings, sum(counts), f"{message} by {rule} {with_flags(settings)}")
