"""`cluster`: whether an input is a table, a scan or an image, and what it gives."""

import importlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...errors import OptionError, require
from ...files import formats, las, meshes
from ...files.tables.layout import TABLE_SUFFIXES
from ...options import ClusterOptions
from ...outputs.kinds import KINDS
from ..task import OutputName, Resources, Summary
from .cluster_io import bandwidth_file, is_array, load_array

FOUND_IN_FOLDERS = {".csv", ".tsv", ".xyz", *las.SUFFIXES, *meshes.SUFFIXES, *formats.BY_SUFFIX}
WRITABLE = {
    "image": [*formats.WRITABLE, ".csv"],
    "scan": [".ply", ".csv", ".npy"],
    "table": [".csv", ".npy"],
}
_OF_TABLES = "weights", "bandwidth_from", "kernel_from", "join"
_OF_IMAGES = "nodata", "mask", "bands", "emit"
INAPPLICABLE = {
    "image": (*_OF_TABLES, "columns", "scan"),
    "scan": (*_OF_TABLES, *_OF_IMAGES, "classes"),
    "table": _OF_IMAGES,
}


@dataclass(frozen=True)
class ClusterTask:
    options: ClusterOptions

    def __post_init__(self) -> None:
        if self.options.plot:
            require("matplotlib", "plot", "--plot")

    def accepts(self, path: Path) -> bool:
        return formats.suffix_of(path) in FOUND_IN_FOLDERS or bool(formats.identify(path))

    @staticmethod
    def knows(suffix: str) -> bool:
        return suffix in FOUND_IN_FOLDERS or suffix in TABLE_SUFFIXES

    def outputs(self, path: Path, suffix: str | None) -> list[OutputName]:
        content, options = self._content(path), self.options
        self._check_options(content)
        own = las.suffix_of(path) if content == "scan" else None  # only such a scan has the records
        if suffix and suffix not in [*WRITABLE[content], *(las.SUFFIXES if own else ())]:
            raise OptionError(f"the clusters of {content}s cannot be written as {suffix}")
        image = content == "image"
        usual = formats.result_suffix(path) if image else own or WRITABLE[content][0]
        palette_only = image and suffix == ".csv"
        usual_kinds = ["palette"] if palette_only else ["clusters", *["palette"] * options.palette]
        emit = (options.emit or usual_kinds) if image else ["clusters"]
        if palette_only and set(emit) != {"palette"}:
            raise OptionError("of an image's results, only the palette can be written as .csv")
        wanted = {
            "clusters": "clusters" in emit,
            "labels": "labels" in emit,
            "palette": "palette" in emit or (image and options.modes),
            "modes": options.modes and not image,
            "plot": options.plot,
        }
        kinds = {name: KINDS[name] for name in wanted if wanted[name]}
        return [
            OutputName(
                name, kind.suffix or suffix or (kind.in_place_of_png if usual == ".png" else usual)
            )
            for name, kind in kinds.items()
        ]

    def identity(self) -> list[Any]:
        mask = self.options.mask
        return [asdict(self.options), bandwidth_file(self.options), mask and Path(mask)]

    def run(self, path: Path, targets: dict[str, Path], resources: Resources) -> Summary:
        module = importlib.import_module(f".cluster_{self._content(path)}", __package__)
        summary: Summary = module.run(path, self.options, targets, resources)
        return summary

    def _content(self, path: Path) -> str:
        suffix = formats.suffix_of(path)
        if is_array(path):
            if self.options.axes or load_array(path).ndim > 2:
                return "image"
        elif suffix in formats.BY_SUFFIX or (
            formats.identify(path) and suffix not in TABLE_SUFFIXES
        ):
            return "image"
        spatial = suffix == ".xyz" or meshes.suffix_of(path) or las.suffix_of(path)
        return "scan" if self.options.scan or spatial else "table"

    def _check_options(self, content: str) -> None:
        options = self.options
        if given := [
            name
            for name in INAPPLICABLE[content]
            if getattr(options, name) != getattr(ClusterOptions, name)
        ]:
            raise OptionError(f"--{given[0].replace('_', '-')} does not apply to {content}s")
        groups = options.columns
        per_table = {1, len(groups[0]) if len(groups) == 1 else len(groups)}
        counts, wanted = {
            "image": ({1}, "one number"),
            "scan": ({3}, "three numbers: position, normal and curvature"),
            "table": (
                per_table,
                "one number, one for each --columns, or one for each column of one",
            ),
        }[content]
        if options.bandwidth and len(options.bandwidth) not in counts:
            raise OptionError(f"for {content}s, --bandwidth is {wanted}")
