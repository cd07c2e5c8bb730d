"""LAS and LAZ scans, through an extra."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, require
from ..runtime.arrays import Array

SUFFIXES = ".las", ".laz"
COMPRESSED, FORMAT_BYTE = 0x80, 104  # a bit of the header's point format, and where that is


def suffix_of(path: Path) -> str | None:
    """That of the file's format, if it is one of these."""
    with open(path, "rb") as file:
        head = file.read(FORMAT_BYTE + 1)
    if head.startswith(b"LASF"):
        return ".laz" if head[-1] & COMPRESSED else ".las"
    return path.suffix.lower() if path.suffix.lower() in SUFFIXES else None


def read_scan(path: Path) -> Any:
    laspy = require("laspy", "las", "reading LAS or LAZ")
    try:
        with laspy.open(path) as reader:
            declared, scan = reader.header.point_count, reader.read()
    except Exception as error:  # its decoders raise whatever a damaged file leads them to
        raise InputError(f"this is not a readable LAS or LAZ file: {error}") from error
    if len(scan.points) < declared:
        raise InputError(f"it is cut short: it has {len(scan.points)} of its {declared} points")
    return scan


def write_scan(path: Path, scan: Any, labels: Array) -> None:
    """With all that it had, and a `label` for each point. An earlier one becomes `input_label`."""
    laspy = require("laspy", "las", "writing LAS or LAZ")
    columns = {"label": labels.astype(np.uint32)}
    if "label" in scan.point_format.dimension_names:
        columns["input_label"] = np.array(scan["label"])
    scan.remove_extra_dims(set(columns) & set(scan.point_format.extra_dimension_names))
    scan.add_extra_dims([laspy.ExtraBytesParams(n, values.dtype) for n, values in columns.items()])
    for name, values in columns.items():
        scan[name] = values
    scan.header.vlrs = [record for record in scan.header.vlrs if record.user_id != "copc"]
    if scan.evlrs:  # a cloud-optimised file's index would no longer hold
        scan.evlrs[:] = [record for record in scan.evlrs if record.user_id != "copc"]
    content = io.BytesIO()
    scan.write(content, do_compress=path.suffix.lower() == ".laz")
    path.write_bytes(content.getbuffer())
