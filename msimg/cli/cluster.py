"""`msimg cluster`."""

import os
from pathlib import Path
from typing import Any

import click

from ..options import SEEDS, ClusterOptions, take
from . import options
from .headings import HeadedCommand
from .options import Listed, group, option

_method = group(
    option(
        "--bandwidth",
        "The window's radius in the data's units; one for each --columns, or each column of one; "
        "or for a scan, position, normal and curvature. Raising it gives fewer clusters. "
        "[default: chosen from the data]",
        type=Listed(float),
        metavar="H,...",
    ),
    option("--adaptive", "Narrow the bandwidth where points are dense, and widen it elsewhere."),
    option(
        "--join",
        "Join a table's clusters that no clear dip in density parts. [default: if that finds more]",
    ),
    option("--classes", "Give exactly this many colours or clusters.", type=int, metavar="N"),
    options.kernel,
    option(
        "--seeds",
        "Start a path at all points, or in each cell of a tessellation, which is faster. "
        "auto uses cells for over 10,000 points.",
        type=click.Choice(SEEDS),
        default=ClusterOptions.seeds,
    ),
    option("--max-iter", "The most steps of a path.", default=ClusterOptions.max_iter, metavar="N"),
    option(
        "--tol",
        "A step this short, in bandwidths, ends a path.",
        default=ClusterOptions.tol,
        metavar="T",
    ),
)
_columns = group(
    option(
        "--columns",
        "The columns to cluster, by name or from 1. Repeat it for groups that each have their own "
        "unit and bandwidth. [default: all numbers but keys, timestamps and labels]",
        type=Listed(str),
        multiple=True,
        metavar="C,...",
    ),
    option("--weights", "The column that says how much each row counts.", metavar="C"),
    option(
        "--bandwidth-from",
        "The column of each row's bandwidth, or a .npy file of bandwidths or their matrices.",
        metavar="C|FILE",
    ),
    option("--kernel-from", "The column that names each row's kernel.", metavar="C"),
)
_reading = group(
    option("--delimiter", "What separates cells: a character, or tab.", metavar="D"),
    option("--decimal", "The decimal mark.", type=click.Choice([".", ","])),
    click.option("--header/--no-header", default=None, help="Whether a row names the columns."),
    option("--scan", "Treat a table's x, y and z as a 3-D scan, and find its surfaces."),
    option(
        "--min-size",
        "The fewest points of a scan's surface.",
        default=ClusterOptions.min_size,
        metavar="N",
    ),
    options.axes,
    options.mask,
    options.nodata,
    options.bands,
)
_extras = group(
    option(
        "--emit",
        "What to write for an image: clusters, labels, palette. [default: clusters,palette]",
        type=Listed(str),
        metavar="KIND,...",
    ),
    option(
        "--modes",
        "Also write each cluster's size, density and mode, or for a scan its plane, "
        "as NAME_modes.csv.",
    ),
    option("--plot", "Also draw the clusters, modes and paths, as NAME_plot.png."),
)


@click.command(cls=HeadedCommand)
@group(options.inputs, _method, _columns, _reading, _extras, options.batch)
def cluster(**flags: Any) -> None:
    """Cluster points, colours or 3-D scans.

    Each point is labelled, from 1, by the mode of the density that it climbs to. An INPUT is a
    table (CSV, .npy), an image, a scan (PLY, OBJ, XYZ, LAS), a folder, or - for standard input.

    \b
    Examples:
      msimg cluster points.csv                    writes points_clusters.csv
      msimg cluster points.csv --columns x,y --bandwidth 2.5 --plot
      msimg cluster photo.jpg                     writes photo_clusters.png and photo_palette.csv
      msimg cluster statue.obj                    writes statue_clusters.ply
    """
    from ..batch.tasks.cluster import ClusterTask
    from ..files.formats import suffix_of
    from .running import PIPE, run_batch

    if flags["delimiter"] in ("tab", r"\t"):
        flags["delimiter"] = "\t"
    output = flags["output"] or (PIPE if PIPE in flags["inputs"] else "")
    folder = output.endswith(("/", os.sep)) or os.path.isdir(output)
    alone = output == PIPE or (not folder and ClusterTask.knows(suffix_of(Path(output))))
    run_batch(ClusterTask(take(ClusterOptions, flags | {"palette": not alone})), flags)
