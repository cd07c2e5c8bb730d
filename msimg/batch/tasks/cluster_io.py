"""Reading, writing and reporting that tables, scans and images share in `cluster`."""

from pathlib import Path
from typing import Any

import numpy as np

from ...clustering import Clustering
from ...errors import InputError
from ...files import formats, unsupported
from ...files.tables.cells import write_rows
from ...files.tables.columns import ArrayTable, Columns
from ...files.tables.layout import read_table
from ...options import ClusterOptions
from ...runtime.arrays import Array
from ..task import Summary

PLOT_DPI = 130


def is_array(path: Path) -> bool:
    return formats.identify(path) == formats.FORMATS["npy"]


def bandwidth_file(options: ClusterOptions) -> Path | None:
    name = options.bandwidth_from or ""
    return Path(name) if name.lower().endswith(".npy") else None


def read_columns(path: Path, options: ClusterOptions) -> Columns:
    if is_array(path):
        return ArrayTable(load_array(path))
    unsupported.refuse_if_known(path)
    return read_table(path.read_bytes(), options.delimiter, options.decimal, options.header)


def load_array(path: Path) -> Array:
    try:
        array: Array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path.name} is not a whole .npy array of numbers: {error}") from error
    return array


def spread_out(values: Array, present: Array) -> Array:
    """The rows of the points that took part, among rows of zeros for the others."""
    result = np.zeros((len(present), *values.shape[1:]), values.dtype)
    result[present] = values
    return result


def write_labels(path: Path, table: Columns, labels: Array) -> None:
    if path.suffix.lower() == ".npy":
        with open(path, "wb") as file:
            np.save(file, labels)
    else:
        table.write(path, labels)


def write_numbered(path: Path, names: list[str], columns: list[Array]) -> None:
    rows = zip(range(1, len(columns[0]) + 1), *(column.tolist() for column in columns))
    write_rows(path, [["label", *names], *(list(map(str, row)) for row in rows)])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def summarise(
    found: str, count: int, basins: Clustering, settings: dict[str, Any], flags: str = ""
) -> Summary:
    """`settings` begin with the bandwidth and whether it is stable. `flags` go before its own."""
    message, bandwidth, stable = found, settings["bandwidth"], settings["stable"]
    flags += f"--classes {settings['classes']} " if settings.get("classes") else ""
    if bandwidth is not None:
        message += f", with {flags}--bandwidth {','.join(f'{h:.12g}' for h in np.ravel(bandwidth))}"
    if isinstance(stable, tuple):
        message += " (from its spacing and noise)"
    elif stable is not None:
        message += " (stable)" if stable else " (no stable run of bandwidths)"
    if basins.unconverged:
        message += f"; {counted(basins.unconverged, 'path')} reached --max-iter"
    paths = {"converged": basins.converged, "unconverged": basins.unconverged}
    return Summary(settings | {"bandwidth": np.asarray(bandwidth).tolist()} | paths, count, message)
