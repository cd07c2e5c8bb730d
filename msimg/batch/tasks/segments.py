"""Segmenting a file's frames, and writing each kind of output."""

from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...files.reading import LoadedFile
from ...image.statistics import ImageStatistics
from ...options import Options, with_flags
from ...outputs.kinds import KINDS, writer_of
from ...outputs.segmented_file import Command, SegmentedFile
from ...runtime import threads
from ...runtime.workspace import Workspace
from ...segmentation.segmented import SegmentedImage, segment_frames
from ..task import Summary

WORDS = {
    "hierarchy": ("segment", " by the hierarchy"),
    "textbook": ("segment", " by the textbook rule"),
    "superpixels": ("superpixel", ""),
    "blobs": ("blob", ""),
}


def segment_and_write(
    loaded: LoadedFile,
    options: Options,
    command: Command,
    targets: dict[str, Path],
    workspace: Workspace,
) -> Summary:
    images = loaded.images
    if (len(images) > 1 or images[0].volume) and (
        flat := [name for name in targets if KINDS[name].flat]
    ):
        raise InputError(f"{min(flat)} is for one flat image, and this is a stack")
    statistics = ImageStatistics(*images)
    frames = segment_frames(statistics, options, workspace)
    if loaded.measured:
        frames = [replace(frame, measured=other) for frame, other in zip(frames, loaded.measured)]
    if options.classes:
        from ...segmentation.classes import classified  # which loads clustering

        frames = classified(frames, statistics, options.classes)
    file = SegmentedFile(frames, loaded.original, command)

    def write(kind: str, path: Path) -> None:
        writer_of(kind)(path, file)

    # In tiles, one at a time, to stay within the memory.
    threads.each(write, targets, targets.values(), limit=1 if workspace.on_disk else None)
    return _summary(frames, options)


def _summary(frames: list[SegmentedImage], options: Options) -> Summary:
    settings, counts = frames[0].as_dict(), [frame.partition.count for frame in frames]
    noun, manner = WORDS[options.rule]
    message = f"{sum(counts)} {noun}{'s' * (sum(counts) != 1)}"
    wanted = options.segments or options.superpixels
    if wanted and (odd := set(counts) - {wanted}):
        message += f" (not {wanted}: {_obstacle(min(odd) < wanted, options)})"
    if classes := frames[0].classes:
        found = len(classes.colours) - 1
        message += f" in {found} class{'es' * (found != 1)}"
        message += " (its segments differ no more)" * (found != settings["classes"])
    if len(counts) > 1:
        message += f" in {len(counts)} frames"
    return Summary(settings, sum(counts), f"{message}{manner} {with_flags(settings)}")


def _obstacle(too_few: bool, options: Options) -> str:
    if too_few:
        return "--min-size allows no more" if options.min_size else "the image has no more"
    return "--max-size allows no fewer" if options.max_size else "islands never merge"
