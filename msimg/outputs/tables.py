"""Tables with a row for each segment, or for each border."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..files.raster import Metadata
from ..image.statistics import ImageStatistics
from ..runtime.arrays import Array
from ..segmentation.graph import graph
from ..segmentation.measuring import bands, geometry
from ..segmentation.segmented import SegmentedImage
from .segmented_file import SegmentedFile

ROWS = 20_000  # formatted at a time


def table_of(segmented: SegmentedImage, volume: bool) -> dict[str, Array]:
    partition, image = segmented.partition, segmented.image
    table = geometry.columns(partition, image, volume) | bands.columns(partition, image)
    if segmented.measured:
        others = bands.columns(partition, segmented.measured)
        table |= {f"measured_{name}": column for name, column in others.items()}
    if segmented.classes:
        table["class"] = segmented.classes.of_labels[1:].astype(np.int64)
    return table


def placed_table(segmented: SegmentedImage, metadata: Metadata) -> dict[str, Array]:
    """The measurements, and the centroids in the file's coordinates if it has any."""
    table = table_of(segmented, segmented.image.volume)
    if metadata.transform:
        a, b, c, d, e, f = metadata.transform
        column, row = table["centroid_x"] + 0.5, table["centroid_y"] + 0.5
        table |= {"map_x": a * column + b * row + c, "map_y": d * column + e * row + f}
    elif metadata.affine is not None:
        voxel = [table.get(f"centroid_{axis}", 0 * table["area"]) for axis in "xyz"]
        world = metadata.affine @ [*voxel, np.ones(segmented.partition.count)]
        table |= {f"map_{axis}": values for axis, values in zip("xyz", world)}
    return table


def write_csv(path: Path, file: SegmentedFile) -> None:
    _write(path, file, lambda segmented: placed_table(segmented, file.original.metadata))


def write_graph(path: Path, file: SegmentedFile) -> None:
    statistics = ImageStatistics(*(segmented.image for segmented in file.frames))
    _write(path, file, lambda segmented: graph(segmented, statistics))


def _write(
    path: Path, file: SegmentedFile, columns: Callable[[SegmentedImage], dict[str, Array]]
) -> None:
    with open(path, "w", encoding="ascii", newline="") as text:
        for number, segmented in enumerate(file.frames):
            table = columns(segmented)
            length = len(next(iter(table.values())))
            if len(file.frames) > 1:
                table = {"frame": np.full(length, number)} | table
            if not number:
                text.write(",".join(table) + "\n")
            line = ",".join(
                "%d" if column.dtype.kind == "i" else "%.12g" for column in table.values()
            )
            for start in range(0, length, ROWS):
                rows = zip(*(column[start : start + ROWS].tolist() for column in table.values()))
                text.write("\n".join(map(line.__mod__, rows)) + "\n")
