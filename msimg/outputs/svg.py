"""Segments as SVG shapes in their mean colours."""

from pathlib import Path

import numpy as np
import shapely

from ..files.colours import to_srgb
from ..image.display import Display
from ..image.statistics import ImageStatistics
from .pictures import segment_colours
from .polygons import polygons
from .segmented_file import SegmentedFile

SMOOTHING = 1.1  # pixels; enough to turn a staircase into a slope


def write_svg(path: Path, file: SegmentedFile) -> None:
    (segmented,) = file.frames
    partition, icc_profile = segmented.partition, file.original.metadata.icc_profile
    colours = Display(ImageStatistics(segmented.image))(segment_colours(segmented))
    if icc_profile:
        colours = to_srgb(colours, icc_profile)
    shapes = np.empty(partition.count, object)
    for names, batch in polygons(partition):
        shapes[names - 1] = batch
    if partition.count:
        shapes = shapely.coverage_simplify(shapes, SMOOTHING, simplify_boundary=False)
    rings, owners = shapely.get_rings(shapes, return_index=True)
    numbers = shapely.get_coordinates(rings).astype(int).ravel().tolist()
    ends = (2 * np.cumsum(shapely.get_num_coordinates(rings))).tolist()
    outlines = [""] * partition.count
    for owner, start, end in zip(owners.tolist(), [0, *ends], ends):
        outlines[owner] += f"M{' '.join(map(str, numbers[start : end - 2]))}Z"
    _, height, width = partition.shape
    with open(path, "w", encoding="ascii") as text:
        # Smoothed edges would let the background show as hairlines between neighbours.
        text.write(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" fill-rule="evenodd" shape-rendering="crispEdges">\n'
        )
        for label, outline in enumerate(outlines, 1):
            fill = bytes(colours[label]).hex()
            text.write(f'<path id="segment-{label}" fill="#{fill}" d="{outline}"/>\n')
        text.write("</svg>\n")
