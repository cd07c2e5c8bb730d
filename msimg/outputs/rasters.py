"""Pictures of segments as image files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..files import formats
from ..files.raster import Raster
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
    labels = [segmented.partition.labels() for segmented in file.frames]
    highest = max(segmented.partition.count for segmented in file.frames)
    formats.write(path, file.original.of_labels(labels, highest))


def write_classes(path: Path, file: SegmentedFile) -> None:
    highest = max(int(pictures.classes_of(segmented).max()) for segmented in file.frames)
    formats.write(
        path, file.original.of_labels(list(map(pictures.class_map, file.frames)), highest)
    )


def write_overlay(path: Path, file: SegmentedFile) -> None:
    raster = _drawing(file, pictures.overlay)
    if file.frames[0].image.bands == 3:  # the picture under the lines keeps its colours
        metadata = replace(raster.metadata, icc_profile=file.original.metadata.icc_profile)
        raster = replace(raster, metadata=metadata)
    formats.write(path, raster)


def write_random(path: Path, file: SegmentedFile) -> None:
    formats.write(path, _drawing(file, pictures.random_colours))


def write_edges(path: Path, file: SegmentedFile) -> None:
    formats.write(path, _drawing(file, pictures.edges))


def _drawing(file: SegmentedFile, draw: Callable[[SegmentedImage], BlockArray]) -> Raster:
    return file.original.drawn(list(map(draw, file.frames)))
