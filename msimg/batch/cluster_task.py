"""`cluster`, from one table, array, scan or image to its outputs."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..clustering import Clustering, cluster, plot
from ..engine.memory import Memory, in_words
from ..errors import InputError, OptionError, require
from ..files import formats, meshes, tables
from ..options import check_count, check_positive, kernel_name
from .task import Outcome, Output, Resources

TAGS = {"clusters": "_clusters", "palette": "_palette", "modes": "_modes", "plot": "_plot"}
IMAGE_PIXEL = 20  # bytes of working memory
FOUND_IN_FOLDERS = {".csv", ".tsv", ".xyz", *meshes.SUFFIXES, *formats.IMAGE_SUFFIXES}


@dataclass(frozen=True, kw_only=True)
class ClusterTask:
    """The fields are the command's flags."""

    bandwidth: Sequence[float] | None = None
    bandwidth_from: str | None = None  # a column, or a .npy file
    kernel: str = "flat"
    kernel_from: str | None = None
    weights: str | None = None
    adaptive: bool = False
    seeds: str = "auto"
    max_iter: int = 300
    tol: float = 1e-3
    columns: Sequence[Sequence[str]] = ()  # each group's
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    scan: bool = False
    min_size: int = 20
    axes: str | None = None
    modes: bool = False
    plot: bool = False
    palette: bool = True  # off where there is room for one output only

    def __post_init__(self) -> None:
        for width in self.bandwidth or ():
            check_positive("bandwidth", width)
        check_positive("tol", self.tol)
        check_count("max_iter", self.max_iter)
        check_count("min_size", self.min_size, least=0)
        if self.bandwidth_from and (self.bandwidth or self.adaptive or len(self.columns) > 1):
            raise OptionError("--bandwidth-from excludes --bandwidth, --adaptive and groups")
        if self.delimiter is not None and (len(self.delimiter) > 1 or self.delimiter in '"\r\n'):
            raise OptionError(f"the delimiter must be one character or tab, not {self.delimiter!r}")
        if self.plot:
            require("matplotlib", "plot", "--plot")

    def accepts(self, path: Path) -> bool:
        return formats.suffix_of(path) in FOUND_IN_FOLDERS or bool(formats.identify(path))

    def knows(self, suffix: str) -> bool:
        return suffix in FOUND_IN_FOLDERS or suffix in tables.SUFFIXES

    def outputs(self, path: Path, suffix: str | None) -> list[Output]:
        kind = self._kind(path)
        self._check_flags(kind)
        if kind == "image":
            usual = (formats.identify(path) or ("gdal", ".tif"))[1]
            allowed = [*formats.WRITERS, ".csv"]
        else:
            usual, allowed = (".ply", [".ply"]) if kind == "scan" else (".csv", [])
            allowed += ".csv", ".npy"
        if suffix and suffix not in allowed:
            raise OptionError(f"the clusters of {kind}s cannot be written as {suffix}")
        endings = {} if (kind, suffix) == ("image", ".csv") else {"clusters": suffix or usual}
        if kind == "image" and (self.palette or self.modes or not endings):
            endings["palette"] = ".csv"
        elif self.modes:
            endings["modes"] = ".csv"
        if self.plot:
            endings["plot"] = ".png"
        return [Output(name, TAGS[name], ending) for name, ending in endings.items()]

    def identity(self) -> list[Any]:
        return [asdict(self), self._bandwidth_file]

    def run(self, path: Path, targets: dict[str, Path], resources: Resources) -> Outcome:
        if (kind := self._kind(path)) == "image":
            return self._image(path, targets, resources.memory)
        return self._scan(path, targets) if kind == "scan" else self._table(path, targets)

    def _kind(self, path: Path) -> str:
        found, suffix = formats.identify(path), formats.suffix_of(path)
        if found and found[0] == "npy":
            if self.axes or _load_array(path).ndim > 2:
                return "image"
        elif suffix in formats.IMAGE_SUFFIXES or (found and suffix not in tables.SUFFIXES):
            return "image"
        return "scan" if self.scan or suffix == ".xyz" or _mesh_suffix(path) else "table"

    def _check_flags(self, kind: str) -> None:
        unused = [] if kind == "table" else ["weights", "bandwidth_from", "kernel_from"]
        unused += {"image": ["columns", "scan"], "scan": ["modes"]}.get(kind, [])
        if given := [name for name in unused if getattr(self, name)]:
            raise OptionError(f"--{given[0].replace('_', '-')} does not apply to {kind}s")
        counts, wanted = {
            "image": ({1}, "one number"),
            "scan": ({3}, "three numbers: position, normal and curvature"),
            "table": ({1, len(self.columns)}, "one number, or one for each --columns"),
        }[kind]
        if self.bandwidth and len(self.bandwidth) not in counts:
            raise OptionError(f"for {kind}s, --bandwidth is {wanted}")

    @property
    def _bandwidth_file(self) -> Path | None:
        name = self.bandwidth_from or ""
        return Path(name) if name.lower().endswith(".npy") else None

    @property
    def _options(self) -> dict[str, Any]:
        shared = {name: getattr(self, name) for name in ("adaptive", "seeds", "max_iter", "tol")}
        return {"kernel": kernel_name(self.kernel), **shared}

    def _read(self, path: Path) -> tables.Columns:
        if (formats.identify(path) or [None])[0] == "npy":
            return tables.ArrayTable(_load_array(path))
        return tables.read_table(path.read_bytes(), self.delimiter, self.decimal, self.header)

    def _table(self, path: Path, targets: dict[str, Path]) -> Outcome:
        table, options = self._read(path), self._options
        named = {"weights": self.weights, "kernel": self.kernel_from}
        named["bandwidth"] = None if self._bandwidth_file else self.bandwidth_from
        roles = {role: table.column(name) for role, name in named.items() if name}
        groups = [list(map(table.column, names)) for names in self.columns]
        columns = [j for group in groups for j in group]
        columns = columns or [j for j in table.measured if j not in roles.values()]
        if not columns:
            raise InputError("no column of numbers is left to cluster")
        points, names = table.numbers(columns), [table.names[j] for j in columns]
        if len(groups) > 1:
            options["groups"] = np.split(
                range(len(columns)), np.cumsum(list(map(len, groups)))[:-1]
            )
        if self.bandwidth:
            options["bandwidth"] = self.bandwidth if len(self.bandwidth) > 1 else self.bandwidth[0]
        elif self._bandwidth_file:
            options["bandwidth"] = _load_array(self._bandwidth_file)
        for role, j in roles.items():
            options[role] = table.texts(j) if role == "kernel" else table.numbers([j])[:, 0]
            if role != "kernel" and (bad := options[role] < 0).any():
                raise InputError(f"{table.place(int(bad.argmax()), j)}: negative, so no {role}")
        result = cluster(points, **options)
        _write_labels(targets["clusters"], table, result.labels)
        if "modes" in targets:
            values = [result.sizes, result.densities, *result.modes.T]
            _write_numbered(targets["modes"], ["points", "density", *names], values)
        if "plot" in targets:
            plot.draw(points, result, names, path.name).savefig(targets["plot"], dpi=130)
        listed = ", ".join(names) if len(names) <= 8 else f"{len(names)} columns"
        found = (
            f"{_counted(result.count, 'cluster')} of {_counted(len(points), 'point')} in {listed}"
        )
        bandwidth = None if self.bandwidth_from else result.bandwidth
        return self._outcome(found, result.count, result, bandwidth, result.stable, columns=names)

    def _scan(self, path: Path, targets: dict[str, Path]) -> Outcome:
        from ..clustering.scans import cluster_scan

        table: tables.Columns
        if suffix := _mesh_suffix(path):
            mesh = meshes.read_mesh(path.read_bytes(), suffix)
            table = tables.ArrayTable(mesh.vertices, ["x", "y", "z"])
        else:
            table = self._read(path)
            axes = [name for group in self.columns for name in group]
            if not axes and set("xyz") <= {name.casefold() for name in table.names}:
                axes = list("xyz")
            columns = list(map(table.column, axes)) or table.measured[:3]
            mesh = meshes.Mesh.cloud(table.numbers(columns))
        scan = cluster_scan(
            mesh.vertices, bandwidth=self.bandwidth, min_size=self.min_size, **self._options
        )
        if (target := targets["clusters"]).suffix.lower() == ".ply":
            colours = plot.label_colours(scan.count)[scan.labels]
            meshes.write_ply(target, mesh, scan.normals, scan.curvatures, colours, scan.labels + 1)
        else:
            _write_labels(target, table, scan.labels)
        if "plot" in targets:
            up = "y" if suffix == ".obj" else "z"  # as modellers and surveyors have it
            figure = plot.draw_scan(mesh.vertices, mesh.faces, scan.labels, path.name, up)
            figure.savefig(targets["plot"], dpi=130)
        found = f"{_counted(scan.count, 'surface')} of {_counted(len(scan.labels), 'point')}"
        return self._outcome(
            found, scan.count, scan.basins, scan.bandwidth, scan.stable, min_size=self.min_size
        )

    def _image(self, path: Path, targets: dict[str, Path], memory: Memory) -> Outcome:
        from ..clustering.colours import cluster_colours
        from ..engine.workspace import Workspace
        from ..files.reading import Reading, Source, open_stored

        source = Source(open_stored(path), Reading(axes=self.axes))
        needed = 3 * source.stored.nbytes + IMAGE_PIXEL * math.prod(source.shape[:4])
        if not memory.holds(needed):
            raise InputError(
                f"{source.size_in_words} need {in_words(needed)} of memory to cluster, "
                f"but {in_words(memory.limit)} are there"
            )
        image = source.load(Workspace())
        bandwidth = self.bandwidth[0] if self.bandwidth else None
        palette = cluster_colours(image.scenes, bandwidth=bandwidth, **self._options)
        if "clusters" in targets:
            frames = [f._replace(pixels=p) for f, p in zip(image.original.frames, palette.pictures)]
            formats.write(targets["clusters"], replace(image.original, frames=frames))
        bands, basins = palette.colours.shape[1], palette.basins
        numbered = [f"band{i + 1}" for i in range(bands)]
        if "palette" in targets:
            names = ["red", "green", "blue"] if bands == 3 else ["grey"]
            codes = np.array([f"#{bytes(colour).hex()}" for colour in palette.shown])
            names = ["pixels", "share", "hex", *(names if palette.space.perceptual else numbered)]
            shares = (palette.sizes / palette.sizes.sum()).round(6)
            values = [palette.sizes, shares, codes, *palette.colours.T]
            _write_numbered(targets["palette"], names, values)
        if "plot" in targets:
            names = ["L*", "u*", "v*"][:bands] if palette.space.perceptual else numbered
            colours = palette.shown[palette.ranks]
            figure = plot.draw(
                palette.features, basins, names, path.name, colours, palette.dominant
            )
            figure.savefig(targets["plot"], dpi=130)
        count, space = len(palette.colours), palette.space.name
        found = f"{_counted(count, 'colour')} in {space}"
        return self._outcome(found, count, basins, basins.bandwidth, palette.stable, space=space)

    def _outcome(
        self, found: str, count: int, basins: Clustering, bandwidth: Any, stable: Any, **more: Any
    ) -> Outcome:
        message = found
        if bandwidth is not None:
            message += f", with --bandwidth {','.join(f'{h:.12g}' for h in np.ravel(bandwidth))}"
        if isinstance(stable, tuple):
            lacking = [n for n, s in zip(("position", "normal", "curvature"), stable) if not s]
            message += f" (no stable run in {' or '.join(lacking)})" if lacking else " (stable)"
        elif stable is not None:
            message += " (stable)" if stable else " (no stable run of bandwidths)"
        if basins.unconverged:
            message += f"; {_counted(basins.unconverged, 'path')} reached --max-iter"
        settings = {
            "bandwidth": np.asarray(bandwidth).tolist(),
            "stable": stable,
            **self._options,
            **more,
            "converged": basins.converged,
            "unconverged": basins.unconverged,
        }
        return Outcome(settings, count, message)


def _mesh_suffix(path: Path) -> str | None:
    if (suffix := formats.suffix_of(path)) in meshes.SUFFIXES:
        return suffix
    with open(path, "rb") as file:
        return ".ply" if file.read(4) in (b"ply\n", b"ply\r") else None


def _load_array(path: Path) -> Array:
    try:
        array: Array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path.name} is not a whole .npy array of numbers: {error}") from error
    return array


def _write_labels(path: Path, table: tables.Columns, labels: Array) -> None:
    if path.suffix.lower() == ".npy":
        with open(path, "wb") as file:
            np.save(file, labels + 1)
    else:
        table.write(path, labels + 1)


def _write_numbered(path: Path, names: list[str], columns: list[Array]) -> None:
    rows = zip(range(1, len(columns[0]) + 1), *(column.tolist() for column in columns))
    tables.write_rows(path, [["label", *names], *(list(map(str, row)) for row in rows)])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
