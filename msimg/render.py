"""Pictures of a partition: mean colours, random colours, lines and overlays."""

import math
from typing import Any

import numpy as np

from .arrays import Array, Box, Grid
from .regions import measure
from .regions.hierarchy import Hierarchy
from .regions.partition import Partition, Tile, painted
from .scene import Scene
from .spaces import as_samples, restore_masked
from .survey import Survey

LINE = 255, 235, 0  # yellow shows on dark photos, and a dark halo makes it show on light ones


def mean_colours(partition: Partition, scene: Scene) -> Grid:
    """Each segment in its mean. Masked pixels stay as they were."""
    colours = as_samples(measure.means(partition, scene), scene.pixels.dtype)

    def part(tile: Tile, colours: Array) -> Array:
        result = painted(tile, colours)
        return result if scene.valid is None else restore_masked(result, *scene.read(tile.box))

    return partition.draw(part, (scene.bands,), colours.dtype, colours)


def palette(count: int) -> Array:
    """Black, then a bright colour for each label."""
    colours = np.random.default_rng(0).integers(40, 256, (count + 1, 3), np.uint8)
    colours[0] = 0
    return colours


def lines(partition: Partition) -> Grid:
    """255 at each pixel whose next neighbour along an axis is in another segment, else 0."""

    def part(tile: Tile) -> Array:
        labels = tile.labels.take(tile.rows.get())
        result = np.zeros(labels.shape, bool)
        for here, there in _NEIGHBOURS:
            result[here] |= _differ(labels[here], labels[there])
        return tile.core(result)[..., None].view(np.uint8) * np.uint8(255)

    return partition.draw(part, (1,), np.uint8)


def soft_lines(regions: Partition, hierarchy: Hierarchy, segments: int) -> Grid:
    """The lines of the level with this many segments, each in the grey of its strength."""
    greys = (hierarchy.strengths * 255).clip(1).astype(np.uint8)
    greys[: regions.count - segments] = 0

    def part(tile: Tile) -> Array:
        labels = tile.labels.take(tile.rows.get())
        result = np.zeros(labels.shape, np.uint8)
        for here, there in _NEIGHBOURS:
            found = np.nonzero(_differ(labels[here], labels[there]))
            pairs = np.stack([labels[here][found], labels[there][found]], axis=1)
            result[found] = np.maximum(result[found], greys[hierarchy.joining(pairs)])
        return tile.core(result)[..., None]

    return regions.draw(part, (1,), np.uint8)


def overlay(partition: Partition, scene: Scene) -> Grid:
    """Boundaries over the original, as 8-bit RGB. They widen with a picture's size."""
    survey, edges = Survey(scene), lines(partition)
    show = Display(survey)
    width = max(round(math.sqrt(scene.size) / 900), 1) if survey.is_photo else 1

    def part(box: Box) -> Array:
        around = box.grown((0, 2 * width, 2 * width), scene.shape)
        line = _spread(edges[around.slices][..., 0] > 0, width // 2, (width - 1) // 2)
        halo = _spread(line, (width + 1) // 2, (width + 1) // 2)[box.within(around)]
        result = show(scene.pixels[box.slices])
        pixels = result.reshape(-1, 3)
        shaded = np.flatnonzero(halo)
        pixels[shaded] = pixels.take(shaded, axis=0) >> 1
        pixels[np.flatnonzero(line[box.within(around)])] = LINE
        return result

    boxes = [tile.box for tile in partition.tiles]
    return partition.workspace.assemble((*scene.shape, 3), np.uint8, part, boxes)


class Display:
    """Turns a scene's values into 8-bit RGB: its first three bands, or its first as grey."""

    def __init__(self, survey: Survey) -> None:
        dtype = survey.scene.pixels.dtype
        self.bands = [0, 1, 2] if survey.scene.bands >= 3 else [0, 0, 0]
        if survey.is_picture:
            self.low, self.span = np.zeros(3), 1.0 if dtype.kind == "f" else np.iinfo(dtype).max
        else:
            self.low, self.span = survey.range[0][self.bands], survey.range[1]

    def __call__(self, values: Array) -> Array:
        shown = np.array(values) if values.shape[-1] == 3 else values.take(self.bands, axis=-1)
        if shown.dtype == np.uint8 and self.span == 255 and not self.low.any():
            return np.ascontiguousarray(shown)
        with np.errstate(all="ignore"):
            scaled = (shown - self.low) * (255 / self.span)
        return np.fmin(np.fmax(scaled + 0.5, 0), 255).astype(np.uint8, order="C")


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
