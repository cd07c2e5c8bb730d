"""`cluster` on a table or an array of points."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...clustering import Clustering, cluster, plot
from ...clustering.columns import measures_nothing, scales
from ...clustering.result import in_units
from ...errors import InputError
from ...files.tables.columns import Columns
from ...filtering.settings import rounded
from ...options import ClusterOptions
from ...runtime.arrays import Array
from ..task import Resources, Summary
from .cluster_io import (
    PLOT_DPI,
    bandwidth_file,
    counted,
    load_array,
    read_columns,
    spread_out,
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
    columns, points, present = _points(table, options, roles)
    names = [table.names[j] for j in columns]
    result = _cluster(points, names, options, _keywords(table, options, roles, present))

    write_labels(targets["clusters"], table, spread_out(result.labels + 1, present))
    if "modes" in targets:
        values = [result.sizes, result.densities, *result.modes.T]
        write_numbered(targets["modes"], ["points", "density", *names], values)
    if "plot" in targets:
        plot.draw(points, result, names, path.name).savefig(targets["plot"], dpi=PLOT_DPI)

    used = {*columns, *roles.values()}
    left_out = [name for j, name in enumerate(table.names) if not (options.columns or j in used)]
    found = f"{counted(result.count, 'cluster')} of {counted(len(points), 'point')}"
    found += f" in {_listed(names)}" + f" (left out: {_listed(left_out)})" * bool(left_out)
    settings = {
        "bandwidth": None if options.bandwidth_from else result.bandwidth,
        "stable": result.stable,
        **options.climbing,
        "join": result.joined,
        "classes": options.classes,
        "columns": names,
    }
    # A given bandwidth would bring keys back, and one for each column needs them named.
    measured = [j for j in table.measured if j not in roles.values()]
    named = not options.columns and (columns != measured or np.ndim(result.bandwidth) == 1)
    flags = f"--columns {shlex.quote(','.join(map(table.reference, columns)))} " * named
    return summarise(found, result.count, result, settings, flags + "--join " * result.joined)


def _listed(names: list[str]) -> str:
    shown = [name or "one without a name" for name in names]
    return ", ".join(shown) if len(names) <= MOST_LISTED else f"{len(names)} columns"


def _roles(table: Columns, options: ClusterOptions) -> dict[str, int]:
    """The columns that give a keyword of `cluster` for each row."""
    names = {"weights": options.weights, "kernel": options.kernel_from}
    if not bandwidth_file(options):
        names["bandwidth"] = options.bandwidth_from
    return {role: table.column(name) for role, name in names.items() if name}


def _points(
    table: Columns, options: ClusterOptions, roles: dict[str, int]
) -> tuple[list[int], Array, Array]:
    """The columns to cluster, their values, and which rows have any."""
    columns = [table.column(name) for group in options.columns for name in group]
    columns = columns or [j for j in table.measured if j not in roles.values()]
    if not columns:
        raise InputError("no column of numbers is left to cluster")
    values = table.numbers(columns)
    present = ~np.isnan(values[:, 0])
    values = values[present]
    if not (options.columns or options.bandwidth or options.bandwidth_from):
        kept = [
            i for i, j in enumerate(columns) if not measures_nothing(table.names[j], values[:, i])
        ]
        if kept:
            columns, values = [columns[i] for i in kept], values[:, kept]
    return columns, values, present


def _keywords(
    table: Columns, options: ClusterOptions, roles: dict[str, int], present: Array
) -> dict[str, Any]:
    keywords = options.climbing | {"join": options.join, "classes": options.classes}
    if len(options.columns) > 1:
        ends = np.cumsum(list(map(len, options.columns)))
        keywords["groups"] = np.split(range(ends[-1]), ends[:-1])
    if file := bandwidth_file(options):
        keywords["bandwidth"] = load_array(file)
    for role, j in roles.items():
        values = np.array(table.texts(j)) if role == "kernel" else table.numbers([j])[:, 0]
        if role != "kernel" and (negative := values < 0).any():
            raise InputError(f"{table.place(int(negative.argmax()), j)}: negative, so no {role}")
        keywords[role] = values[present]
    return keywords


def _cluster(
    points: Array, names: list[str], options: ClusterOptions, keywords: dict[str, Any]
) -> Clustering:
    """Its bandwidth is one number, one for each group of columns, or one for each column."""
    widths = options.bandwidth
    if widths and len(widths) > 1 and "groups" not in keywords:
        return _stretched(points, np.array(widths), keywords)
    if widths:
        return cluster(points, bandwidth=widths if len(widths) > 1 else widths[0], **keywords)
    if "bandwidth" in keywords or "groups" in keywords:
        return cluster(points, **keywords)
    if ((units := scales(names, points)) == 1).all():
        return cluster(points, **keywords)
    chosen = cluster(points / units, **keywords)
    # Again with the rounded bandwidths, so that the reported flags reproduce the run.
    units = np.array([rounded(chosen.bandwidth * unit) for unit in units])
    result = _stretched(points, units, keywords | {"join": chosen.joined})
    return replace(result, stable=chosen.stable)


def _stretched(points: Array, widths: Array, keywords: dict[str, Any]) -> Clustering:
    return in_units(cluster(points / widths, bandwidth=1.0, **keywords), widths)
