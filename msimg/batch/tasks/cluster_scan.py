"""`cluster` on a mesh or a point cloud."""

from pathlib import Path

from ...clustering import plot
from ...clustering.scans import cluster_scan
from ...files import meshes, tables
from ...options import ClusterOptions
from ..task import Resources, Summary
from .cluster_io import PLOT_DPI, counted, read_columns, summarise, write_labels


def run(
    path: Path, options: ClusterOptions, targets: dict[str, Path], resources: Resources
) -> Summary:
    mesh, table = _read(path, options)
    scan = cluster_scan(
        mesh.vertices, bandwidth=options.bandwidth, min_size=options.min_size, **options.climbing
    )

    if (target := targets["clusters"]).suffix.lower() == ".ply":
        colours = plot.label_colours(scan.count)[scan.labels]
        meshes.write_ply(target, mesh, scan.normals, scan.curvatures, colours, scan.labels + 1)
    else:
        write_labels(target, table, scan.labels)
    if "plot" in targets:
        up = "y" if meshes.suffix_of(path) == ".obj" else "z"  # as modellers and surveyors have it
        figure = plot.draw_scan(mesh.vertices, mesh.faces, scan.labels, path.name, up)
        figure.savefig(targets["plot"], dpi=PLOT_DPI)

    found = f"{counted(scan.count, 'surface')} of {counted(len(scan.labels), 'point')}"
    settings = {"bandwidth": scan.bandwidth, "stable": scan.stable, **options.climbing}
    return summarise(found, scan.count, scan.basins, settings | {"min_size": options.min_size})


def _read(path: Path, options: ClusterOptions) -> tuple[meshes.Mesh, tables.Columns]:
    if suffix := meshes.suffix_of(path):
        mesh = meshes.read_mesh(path.read_bytes(), suffix)
        return mesh, tables.ArrayTable(mesh.vertices, ["x", "y", "z"])
    table = read_columns(path, options)
    axes = [name for group in options.columns for name in group]
    if not axes and set("xyz") <= {name.casefold() for name in table.names}:
        axes = list("xyz")
    columns = list(map(table.column, axes)) or table.measured[:3]
    return meshes.Mesh.cloud(table.numbers(columns)), table
