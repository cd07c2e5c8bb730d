"""The kinds of output. This table loads no numerics, so that the commands' help can read it."""

import importlib
from typing import Any, NamedTuple


class Kind(NamedTuple):
    command: str
    tag: str  # what follows the input's stem in the default name
    # For segments, the `module.function` in this package that takes a path and a `SegmentedFile`.
    writer: str | None = None
    suffix: str | None = None  # if it has a format of its own; else it is a raster in any format
    in_place_of_png: str = ".png"  # a raster's default suffix, where other results are PNG
    viewed: bool = False  # whether it is only looked at, so that an array's format will not do
    flat: bool = False  # whether it is for one flat image only
    text: bool = False  # whether it may go to a terminal
    in_memory: bool = False  # whether its own format needs the whole result at once
    measures: bool = False  # whether it holds the table of measurements


# A command's first kind is its default.
KINDS = {
    "filtered": Kind("filter", "_filtered"),
    "mean": Kind("segment", "_segmented", "rasters.write_mean"),
    "labels": Kind("segment", "_labels", "rasters.write_labels", in_place_of_png=".tif"),
    "classes": Kind("segment", "_classes", "rasters.write_classes", in_place_of_png=".tif"),
    "overlay": Kind("segment", "_overlay", "rasters.write_overlay", viewed=True),
    "random": Kind("segment", "_random", "rasters.write_random", viewed=True),
    "csv": Kind("segment", "_regions", "tables.write_csv", ".csv", text=True, measures=True),
    "graph": Kind("segment", "_graph", "tables.write_graph", ".csv", text=True),
    "svg": Kind(
        "segment", "_regions", "svg.write_svg", ".svg", flat=True, text=True, in_memory=True
    ),
    "geojson": Kind(
        "segment",
        "_regions",
        "layers.write_geojson",
        ".geojson",
        flat=True,
        text=True,
        measures=True,
    ),
    "gpkg": Kind(
        "segment", "_regions", "layers.write_geopackage", ".gpkg", flat=True, measures=True
    ),
    "html": Kind("segment", "_explore", "explorer.page.write_page", ".html", flat=True, text=True),
    "edges": Kind("edge", "_edges", "rasters.write_edges"),
    "lines": Kind(
        "edge", "_edges", "svg.write_lines", ".svg", flat=True, text=True, in_memory=True
    ),
    "cutout": Kind("cutout", "_cutout"),
    "contact_sheet": Kind("tune", "_tune"),
    "clusters": Kind("cluster", "_clusters"),
    "palette": Kind("cluster", "_palette", suffix=".csv", text=True),
    "modes": Kind("cluster", "_modes", suffix=".csv", text=True),
    "plot": Kind("cluster", "_plot", suffix=".png"),
}
TEXT_SUFFIXES = {kind.suffix for kind in KINDS.values() if kind.text}


def kinds_of(command: str) -> list[str]:
    return [name for name, kind in KINDS.items() if kind.command == command]


def writer_of(name: str) -> Any:
    """Imported only now, since some writers load heavy libraries."""
    module, _, function = str(KINDS[name].writer).rpartition(".")
    return getattr(importlib.import_module(f".{module}", __package__), function)
