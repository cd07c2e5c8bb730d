"""Pictures of a partition: mean colours, random colours, lines and overlays."""

import math
from typing import Any

import numpy as np

from ..errors import OptionError
from ..image.display import Display
from ..image.spaces import as_samples, restore_masked
from ..image.statistics import ImageStatistics
from ..runtime.arrays import Array, BlockArray, Box
from ..segmentation.hierarchy.tree import Hierarchy
from ..segmentation.measuring import bands
from ..segmentation.partition import Partition, Tile, painted
from ..segmentation.segmented import SegmentedImage
from .flat_colours import flat_colours

LINE = 255, 235, 0  # yellow shows on dark photos, and a dark halo makes it show on light ones


def segment_colours(segmented: SegmentedImage) -> Array:
    """A row for each label: its class's mean, its own, or in a drawing its flat colour."""
    if classes := segmented.classes:
        return np.asarray(classes.colours[classes.of_labels])
    partition, image = segmented.partition, segmented.image
    means = bands.means(partition, image)
    return flat_colours(partition, image, means) if segmented.blended else means


def mean_colours(segmented: SegmentedImage) -> BlockArray:
    """Masked pixels, missing samples and the background of blobs stay as they were."""
    partition, image = segmented.partition, segmented.image
    has_background = segmented.has_background
    with np.errstate(invalid="ignore"):  # a band that a segment lacks is put back below
        colours = as_samples(segment_colours(segmented), image.pixels.dtype)

    def part(tile: Tile, colours: Array) -> Array:
        result = image.with_missing_samples(tile.box, painted(tile, colours))
        if image.valid is None and not has_background:
            return result
        return restore_masked(result, image.pixels[tile.box.slices], painted(tile, tile.labels > 0))

    return partition.draw(part, (image.bands,), colours.dtype, colours)


def classes_of(segmented: SegmentedImage) -> Array:
    if segmented.classes is None:
        raise OptionError("there are no classes unless their number is given")
    return segmented.classes.of_labels


def class_map(segmented: SegmentedImage) -> BlockArray:
    return segmented.partition.paint(classes_of(segmented)[:, None])


def random_colours(segmented: SegmentedImage) -> BlockArray:
    """A bright colour for each segment, and black where masked."""
    colours = np.random.default_rng(0).integers(
        40, 256, (segmented.partition.count + 1, 3), np.uint8
    )
    colours[0] = 0
    return segmented.partition.paint(colours)


def edges(segmented: SegmentedImage) -> BlockArray:
    options, partition = segmented.settings.options, segmented.partition
    if segmented.hierarchy and options.soft:
        thin = soft_lines(segmented.regions, segmented.hierarchy, partition.count)
    else:
        thin = lines(segmented)
    width = max(min(round(options.width), 2 * max(partition.shape)), 1)
    if width == 1 and not options.invert:
        return thin

    def part(box: Box) -> Array:
        around = box.grown((0, width, width), partition.shape)
        greys = _thickened(thin[around.slices], width)[box.within(around)]
        return 255 - greys if options.invert else greys

    boxes = [tile.box for tile in partition.tiles]
    return partition.workspace.assemble(thin.shape, np.uint8, part, boxes)


def lines(segmented: SegmentedImage) -> BlockArray:
    """255 at each pixel whose next neighbour along an axis is in another segment, else 0."""
    differ = np.not_equal if segmented.has_background else _differ

    def part(tile: Tile) -> Array:
        labels = tile.labels.take(tile.rows.get())
        result = np.zeros(labels.shape, bool)
        for here, there in _NEIGHBOURS:
            result[here] |= differ(labels[here], labels[there])
        return tile.core(result)[..., None].view(np.uint8) * np.uint8(255)

    return segmented.partition.draw(part, (1,), np.uint8)


def soft_lines(regions: Partition, hierarchy: Hierarchy, segments: int) -> BlockArray:
    """The lines of the level with this many segments, each in the grey of its strength."""
    greys = merge_greys(hierarchy, segments)

    def part(tile: Tile) -> Array:
        labels = tile.labels.take(tile.rows.get())
        result = np.zeros(labels.shape, np.uint8)
        for here, there in _NEIGHBOURS:
            found = np.nonzero(_differ(labels[here], labels[there]))
            pairs = np.stack([labels[here][found], labels[there][found]], axis=1)
            result[found] = np.maximum(result[found], greys[hierarchy.joining(pairs)])
        return tile.core(result)[..., None]

    return regions.draw(part, (1,), np.uint8)


def merge_greys(hierarchy: Hierarchy, segments: int) -> Array:
    """For each merge, the grey of its line: 0 before the level of this many segments."""
    greys: Array = (hierarchy.strengths * 255).clip(1).astype(np.uint8)
    greys[: len(hierarchy.parent) - 1 - segments] = 0
    return greys


def overlay(segmented: SegmentedImage) -> BlockArray:
    """Boundaries over the original, as 8-bit RGB. They widen with a picture's size."""
    partition, image = segmented.partition, segmented.image
    statistics, borders = ImageStatistics(image), lines(segmented)
    show = Display(statistics, legible=True)
    width = max(round(math.sqrt(image.size) / 900), 1) if statistics.is_photo else 1

    def part(box: Box) -> Array:
        around = box.grown((0, 2 * width, 2 * width), image.shape)
        line = _spread(borders[around.slices][..., 0] > 0, width // 2, (width - 1) // 2)
        halo = _spread(line, (width + 1) // 2, (width + 1) // 2)[box.within(around)]
        result = show(image.pixels[box.slices])
        pixels = result.reshape(-1, 3)
        shaded = np.flatnonzero(halo)
        pixels[shaded] = pixels.take(shaded, axis=0) >> 1
        pixels[np.flatnonzero(line[box.within(around)])] = LINE
        return result

    boxes = [tile.box for tile in partition.tiles]
    return partition.workspace.assemble((*image.shape, 3), np.uint8, part, boxes)


_NEIGHBOURS: list[tuple[Any, Any]] = [
    (np.s_[:-1], np.s_[1:]),
    (np.s_[:, :-1], np.s_[:, 1:]),
    (np.s_[..., :-1], np.s_[..., 1:]),
]


def _differ(a: Array, b: Array) -> Array:
    result: Array = (a != b) & (a > 0) & (b > 0)
    return result


def _spread(marks: Array, before: int, after: int) -> Array:
    """Marks widened within each slice."""
    for here, there in _NEIGHBOURS[1:]:
        marks = marks.copy()
        for target, source in [(here, there)] * before + [(there, here)] * after:
            marks[target] |= marks[source]
    return marks


def _thickened(greys: Array, width: int) -> Array:
    """Drawn within each slice by a round pen. A line lies on the near side of its border."""
    height, length = greys.shape[1:3]
    padded, result = np.pad(greys, [(0, 0), (width, width), (width, width), (0, 0)]), greys.copy()
    steps = np.arange(width) - width // 2
    pen = np.hypot(*np.meshgrid(steps - steps.mean(), steps - steps.mean())) <= width / 2
    for y, x in steps[np.argwhere(pen)] + width:
        np.maximum(result, padded[:, y : y + height, x : x + length], out=result)
    return result
