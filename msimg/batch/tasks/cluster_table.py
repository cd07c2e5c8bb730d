"""`cluster` on a table or an array of points."""

from pathlib import Path
from typing import Any

import numpy as np

from ...clustering import cluster, plot
from ...errors import InputError
from ...files import tables
from ...options import ClusterOptions
from ..task import Resources, Summary
from .cluster_io import (
    PLOT_DPI,
    bandwidth_file,
    counted,
    load_array,
    read_columns,
    summarise,
    write_labels,
    write_numbered,
)

MOST_LISTED = 8  # columns named in the message


def run(
    path: Path, options: ClusterOptions, targets: dict[str, Path], resources: Resources
) -> Summary:
    table = read_columns(path, options)
    roles = _roles(table, options)
    groups = [list(map(table.column, names)) for names in options.columns]
    columns = [j for group in groups for j in group]
    columns = columns or [j for j in table.measured if j not in roles.values()]
    if not columns:
        raise InputError("no column of numbers is left to cluster")
    points, names = table.numbers(columns), [table.names[j] for j in columns]
    result = cluster(points, **_keywords(table, options, groups, roles))

    write_labels(targets["clusters"], table, result.labels)
    if "modes" in targets:
        values = [result.sizes, result.densities, *result.modes.T]
        write_numbered(targets["modes"], ["points", "density", *names], values)
    if "plot" in targets:
        plot.draw(points, result, names, path.name).savefig(targets["plot"], dpi=PLOT_DPI)

    listed = ", ".join(names) if len(names) <= MOST_LISTED else f"{len(names)} columns"
    found = f"{counted(result.count, 'cluster')} of {counted(len(points), 'point')} in {listed}"
    bandwidth = None if options.bandwidth_from else result.bandwidth
    settings = {
        "bandwidth": bandwidth,
        "stable": result.stable,
        **options.climbing,
        "columns": names,
    }
    return summarise(found, result.count, result, settings)


def _roles(table: tables.Columns, options: ClusterOptions) -> dict[str, int]:
    """The columns that give a keyword of `cluster` for each row."""
    names = {"weights": options.weights, "kernel": options.kernel_from}
    if not bandwidth_file(options):
        names["bandwidth"] = options.bandwidth_from
    return {role: table.column(name) for role, name in names.items() if name}


def _keywords(
    table: tables.Columns, options: ClusterOptions, groups: list[list[int]], roles: dict[str, int]
) -> dict[str, Any]:
    keywords = options.climbing
    if len(groups) > 1:
        ends = np.cumsum(list(map(len, groups)))
        keywords["groups"] = np.split(range(ends[-1]), ends[:-1])
    if widths := options.bandwidth:
        keywords["bandwidth"] = widths if len(widths) > 1 else widths[0]
    elif file := bandwidth_file(options):
        keywords["bandwidth"] = load_array(file)
    for role, j in roles.items():
        keywords[role] = table.texts(j) if role == "kernel" else table.numbers([j])[:, 0]
        if role != "kernel" and (negative := keywords[role] < 0).any():
            raise InputError(f"{table.place(int(negative.argmax()), j)}: negative, so no {role}")
    return keywords
