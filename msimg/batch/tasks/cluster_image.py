"""`cluster` on an image's colours."""

import math
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ...clustering import plot
from ...clustering.colours import Palette, cluster_colours
from ...errors import InputError
from ...files import formats
from ...files.colours import to_srgb
from ...files.read_options import ReadOptions
from ...files.reading import Source, open_stored
from ...image.masked import MaskedImage
from ...image.spaces import restore_masked
from ...options import ClusterOptions, take
from ...runtime.arrays import Array, Box
from ...runtime.memory import in_words
from ...runtime.workspace import Workspace
from ..task import Resources, Summary
from .cluster_io import (
    PLOT_DPI,
    counted,
    summarise,
    write_numbered,
)

PIXEL = 30  # bytes of working memory


def run(
    path: Path, options: ClusterOptions, targets: dict[str, Path], resources: Resources
) -> Summary:
    reading = take(ReadOptions, asdict(options))
    source, memory = Source(open_stored(path), reading), resources.memory
    needed = 3 * source.stored.nbytes + PIXEL * math.prod(source.shape[:4])
    if not memory.holds(needed):
        raise InputError(
            f"{source.size_in_words} need {in_words(needed)} of memory to cluster, "
            f"but {in_words(memory.limit)} are there"
        )
    loaded = source.load(Workspace())
    bandwidth = options.bandwidth[0] if options.bandwidth else None
    palette = cluster_colours(
        loaded.images, bandwidth=bandwidth, classes=options.classes, **options.climbing
    )

    if icc_profile := loaded.original.metadata.icc_profile:  # hex codes and plots are sRGB
        palette = replace(palette, shown=to_srgb(palette.shown, icc_profile))

    if "clusters" in targets:
        frames = [
            frame._replace(pixels=_painted(image, labels, palette.colours))
            for frame, image, labels in zip(loaded.original.frames, loaded.images, palette.labels)
        ]
        formats.write(targets["clusters"], replace(loaded.original, frames=frames))
    if "labels" in targets:
        planes = [labels[..., None] for labels in palette.labels]
        formats.write(targets["labels"], loaded.original.of_labels(planes, len(palette.colours)))
    if "palette" in targets:
        _write_palette(targets["palette"], palette)
    if "plot" in targets:
        names, colours = (
            _band_names(palette, ["L*", "u*", "v*"], "L*"),
            palette.shown[palette.ranks],
        )
        figure = plot.draw(
            palette.features, palette.basins, names, path.name, colours, palette.dominant
        )
        figure.savefig(targets["plot"], dpi=PLOT_DPI)

    count, space = len(palette.colours), palette.space.name
    settings = {
        "bandwidth": palette.basins.bandwidth,
        "stable": palette.stable,
        **options.climbing,
        "space": space,
        "classes": options.classes,
    }
    return summarise(f"{counted(count, 'colour')} in {space}", count, palette.basins, settings)


def _painted(image: MaskedImage, labels: Array, colours: Array) -> Array:
    box, rows = Box.of(image.shape), np.concatenate([colours[:1], colours])
    return restore_masked(image.with_missing_samples(box, rows.take(labels, 0)), *image.read(box))


def _write_palette(path: Path, palette: Palette) -> None:
    names = ["pixels", "share", "hex", *_band_names(palette, ["red", "green", "blue"], "grey")]
    codes = np.array([f"#{bytes(colour).hex()}" for colour in palette.shown])
    shares = (palette.sizes / palette.sizes.sum()).round(6)
    write_numbered(path, names, [palette.sizes, shares, codes, *palette.colours.T])


def _band_names(palette: Palette, colour: list[str], grey: str) -> list[str]:
    bands = palette.colours.shape[1]
    if palette.space.perceptual:
        return colour if bands == 3 else [grey]
    return [f"band{number}" for number in palette.band_numbers or range(1, bands + 1)]
