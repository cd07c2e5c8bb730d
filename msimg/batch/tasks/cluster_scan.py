"""`cluster` on a mesh or a point cloud."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...clustering import plot
from ...clustering.scans import cluster_scan
from ...errors import InputError
from ...files import las, meshes
from ...files.tables.columns import ArrayTable, Columns
from ...image.masked import in_all_bands
from ...options import ClusterOptions
from ..task import Resources, Summary
from .cluster_io import (
    PLOT_DPI,
    counted,
    read_columns,
    spread_out,
    summarise,
    write_labels,
    write_numbered,
)

AXES = ["x", "y", "z"]


class _Input(NamedTuple):
    mesh: meshes.Mesh
    table: Columns
    las: Any = None


def run(
    path: Path, options: ClusterOptions, targets: dict[str, Path], resources: Resources
) -> Summary:
    mesh, table, records = _read(path, options)
    present = in_all_bands(np.isfinite(mesh.vertices))  # depth cameras write NaN for no echo
    if not present.any():
        raise InputError("none of its points has a position")
    points = mesh.vertices[present]
    scan = cluster_scan(
        points, bandwidth=options.bandwidth, min_size=options.min_size, **options.climbing
    )

    target, labels = targets["clusters"], spread_out(scan.labels + 1, present)
    if target.suffix.lower() == ".ply":
        colours = plot.label_colours(scan.count)[scan.labels]
        columns = (spread_out(part, present) for part in (scan.normals, scan.curvatures, colours))
        normals, curvatures, colours = columns
        meshes.write_ply(target, mesh, normals, curvatures, colours, labels)
    elif target.suffix.lower() in las.SUFFIXES:
        las.write_scan(target, records, labels)
    else:
        write_labels(target, table, labels)
    if "modes" in targets:
        write_numbered(targets["modes"], list(scan.planes), list(scan.planes.values()))
    if "plot" in targets:
        up = "y" if meshes.suffix_of(path) == ".obj" else "z"  # as modellers and surveyors have it
        faces = mesh.faces if present.all() else mesh.faces[:0]
        figure = plot.draw_scan(points, faces, scan.labels, path.name, up)
        figure.savefig(targets["plot"], dpi=PLOT_DPI)

    found = f"{counted(scan.count, 'surface')} of {counted(len(points), 'point')}"
    found += f" ({np.sum(~present):,} more have no position, and label 0)" * (not present.all())
    settings = {"bandwidth": scan.bandwidth, "stable": scan.stable, **options.climbing}
    return summarise(found, scan.count, scan.basins, settings | {"min_size": options.min_size})


def _read(path: Path, options: ClusterOptions) -> _Input:
    if las.suffix_of(path):
        records = las.read_scan(path)
        return _Input(meshes.Mesh.cloud(records.xyz), ArrayTable(records.xyz, AXES), records)
    if suffix := meshes.suffix_of(path):
        mesh = meshes.read_mesh(path.read_bytes(), suffix)
        return _Input(mesh, ArrayTable(mesh.vertices, AXES))
    table = read_columns(path, options)
    axes = [name for group in options.columns for name in group]
    if not axes and set(AXES) <= {name.casefold() for name in table.names}:
        axes = AXES
    columns = list(map(table.column, axes)) or table.measured[:3]
    return _Input(meshes.Mesh.cloud(table.numbers(columns, gaps=True)), table)
