"""Pictures of segments as image files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..files import formats
from ..files.raster import Frame, Raster
from ..runtime.arrays import BlockArray
from ..segmentation.segmented import SegmentedImage
from . import pictures
from .segmented_file import SegmentedFile


def write_mean(path: Path, file: SegmentedFile) -> None:
    frames = [
        frame._replace(pixels=pictures.mean_colours(segmented))
        for segmented, frame in zip(file.frames, file.original.frames)
    ]
    formats.write(path, replace(file.original, frames=frames))


def write_labels(path: Path, file: SegmentedFile) -> None:
    raster = _drawing(file, lambda segmented: segmented.partition.labels())
    highest = max(segmented.partition.count for segmented in file.frames)
    formats.write(
        path, replace(raster, labels=highest, metadata=replace(raster.metadata, nodata=0))
    )


def write_overlay(path: Path, file: SegmentedFile) -> None:
    raster = _drawing(
        file, lambda segmented: pictures.overlay(segmented.partition, segmented.image)
    )
    if file.frames[0].image.bands == 3:  # the picture under the lines keeps its colours
        metadata = replace(raster.metadata, icc_profile=file.original.metadata.icc_profile)
        raster = replace(raster, metadata=metadata)
    formats.write(path, raster)


def write_random(path: Path, file: SegmentedFile) -> None:
    formats.write(path, _drawing(file, pictures.random_colours))


def write_edges(path: Path, file: SegmentedFile) -> None:
    formats.write(path, _drawing(file, pictures.edges))


def _drawing(file: SegmentedFile, draw: Callable[[SegmentedImage], BlockArray]) -> Raster:
    """A raster to which the input's alpha, no-data value, levels and colours do not apply."""
    original = file.original
    return replace(
        original,
        frames=[
            Frame(draw(segmented), frame.valid)
            for segmented, frame in zip(file.frames, original.frames)
        ],
        axes=original.axes.replace("C", ""),
        visual=True,
        metadata=replace(original.metadata, icc_profile=None, white=None, bands=(), nodata=None),
    )
