"""Segmenting a file's frames, and writing each kind of result."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import render
from ..arrays import Array, Grid
from ..engine import threads
from ..engine.workspace import Workspace
from ..errors import InputError
from ..files import formats
from ..files.raster import Frame, Metadata, Result
from ..files.reading import Image
from ..options import Options, with_flags
from ..regions import measure
from ..segmenter import Segments, segment_scene
from ..survey import Survey
from .task import Outcome

SHAPES = "svg", "geojson", "gpkg"


def segment_and_emit(
    image: Image, options: Options, targets: dict[str, Path], workspace: Workspace
) -> Outcome:
    if (len(image.scenes) > 1 or image.scenes[0].volume) and (kinds := targets.keys() & SHAPES):
        raise InputError(f"{min(kinds)} is for one flat image, and this is a stack")
    survey = Survey(*image.scenes)
    first = segment_scene(image.scenes[0], survey, options, workspace)
    settled = replace(first.settings.options, hs=first.settings.hs, hr=first.settings.hr)
    results = [first] + [
        segment_scene(scene, survey, settled, workspace) for scene in image.scenes[1:]
    ]

    def emit(kind: str, path: Path) -> None:
        if kind == "csv" or kind in SHAPES:
            _emit_regions(kind, path, results, image.original.metadata)
        else:
            formats.write(path, _raster(kind, results, image.original))

    if workspace.on_disk:  # one at a time, to stay within the memory
        list(map(emit, targets, targets.values()))
    else:
        threads.each(emit, targets, targets.values())

    summary, counts = first.summary(), [result.partition.count for result in results]
    message = f"{sum(counts)} segment{'s' * (sum(counts) != 1)}"
    if options.segments and (odd := set(counts) - {options.segments}):
        cause = "the image has no more" if min(odd) < options.segments else "islands never merge"
        message += f" (not {options.segments}: {cause})"
    message += f" in {len(counts)} frames" * (len(counts) > 1)
    rule = "the hierarchy" if first.hierarchy else "the textbook rule"
    return Outcome(summary, sum(counts), f"{message} by {rule} {with_flags(summary)}")


def _raster(kind: str, results: list[Segments], original: Result) -> Result:
    def draw(result: Segments) -> Grid:
        partition = result.partition
        if kind == "mean":
            return render.mean_colours(partition, result.scene)
        if kind == "overlay":
            return render.overlay(partition, result.scene)
        if kind == "random":
            return partition.paint(render.palette(partition.count))
        return partition.labels() if kind == "labels" else result.edges()

    frames = [
        frame._replace(pixels=draw(result)) for result, frame in zip(results, original.frames)
    ]
    if kind == "mean":
        return replace(original, frames=frames)
    # The rest are drawings, to which the input's alpha, no-data value and profile do not apply.
    profile = (
        original.metadata.profile if kind == "overlay" and results[0].scene.bands == 3 else None
    )
    metadata = replace(
        original.metadata, profile=profile, band_notes=None, nodata=0 if kind == "labels" else None
    )
    return replace(
        original,
        frames=[Frame(frame.pixels, frame.valid) for frame in frames],
        axes=original.axes.replace("C", ""),
        visual=True,
        labels=max(result.partition.count for result in results) if kind == "labels" else None,
        metadata=metadata,
    )


def _emit_regions(kind: str, path: Path, results: list[Segments], metadata: Metadata) -> None:
    from ..files import regions

    if kind == "svg":
        (result,) = results
        colours = render.Display(Survey(result.scene))(
            measure.means(result.partition, result.scene)
        )
        regions.write_svg(path, result.partition, colours, metadata.profile)
    elif kind == "csv":
        frames = range(len(results)) if len(results) > 1 else [None]
        regions.write_csv(path, (_table(r, metadata, t) for r, t in zip(results, frames)))
    else:
        regions.write_layer(
            path, results[0].partition, _table(results[0], metadata, None), metadata
        )


def _table(result: Segments, metadata: Metadata, frame: int | None) -> dict[str, Array]:
    table = measure.table(result.partition, result.scene, result.scene.volume)
    if metadata.transform:
        a, b, c, d, e, f = metadata.transform
        column, row = table["centroid_x"] + 0.5, table["centroid_y"] + 0.5
        table |= {"map_x": a * column + b * row + c, "map_y": d * column + e * row + f}
    elif metadata.header is not None and (
        metadata.header["sform_code"] or metadata.header["qform_code"]
    ):
        voxel = [table.get(f"centroid_{axis}", 0 * table["area"]) for axis in "xyz"]
        world = metadata.header.get_best_affine() @ [*voxel, np.ones(result.partition.count)]
        table |= {f"map_{axis}": values for axis, values in zip("xyz", world)}
    return table if frame is None else {"frame": np.full(result.partition.count, frame)} | table
