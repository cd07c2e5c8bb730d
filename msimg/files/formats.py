"""The formats: one table of them, and which one a file has."""

import contextlib
import importlib
import json
import logging
import os
import re
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from . import side_files
from .raster import Raster


class Format(NamedTuple):
    # A file so named is meant as an image, so being unreadable is a failure, not a reason to skip.
    suffixes: tuple[str, ...]
    signature: bytes | None  # a pattern of its first bytes
    # The module with `open_image(path) -> StoredImage`, and with `files_of(path)` if an image may
    # be made of several files.
    reader: str
    writer: str | None  # the module with `write(path, raster)`
    result_suffix: str = ".png"  # of the results that are made from such a file
    streamed: bool = False  # whether it is written without holding the whole image
    side_files: bool = False  # whether GDAL looks for georeferencing and masks beside it
    georeferenced: bool = False  # whether its writer keeps georeferencing


def _picture(suffixes: tuple[str, ...], signature: bytes) -> Format:
    return Format(suffixes, signature, "pillow", "pillow", side_files=True)


# The first whose signature matches is a file's format.
FORMATS = {
    # A DICOM file's preamble may pose as a TIFF.
    "dicom": Format((".dcm", ".dicom", ".ima"), rb".{128}DICM", "dicom", None, ".nii.gz"),
    "png": Format((".png",), rb"\x89PNG", "png", "png_writer", side_files=True),
    "tiff": Format(
        (".tif", ".tiff"),
        rb"II[*+]\0|MM\0[*+]",
        "tiff",
        "tiff_writer",
        ".tif",
        streamed=True,
        side_files=True,
        georeferenced=True,
    ),
    "jpeg": _picture((".jpg", ".jpeg"), rb"\xff\xd8\xff"),
    "gif": _picture((".gif",), rb"GIF8[79]a"),
    "webp": _picture((".webp",), rb"RIFF....WEBP"),
    "bmp": _picture((".bmp",), rb"BM....\0\0\0\0"),
    "avif": _picture((".avif",), rb"....ftyp(avi[fs]|(mif1|msf1).{4,24}avi[fs])"),
    "heic": Format((".heic", ".heif"), rb"....ftyp(hei[cxms]|hev[cx]|mif1|msf1)", "heic", None),
    "pbm": Format((".pbm",), rb"P[14]\s", "pnm", None),
    "pnm": Format((".pnm", ".ppm", ".pgm", ".pam"), rb"P[23567]\s", "pnm", "pnm"),
    "npy": Format((".npy",), rb"\x93NUMPY", "npy", "npy", ".npy"),
    "nifti": Format((".nii", ".nii.gz"), rb".{344}n\+1\0|....n\+2\0", "nifti", "nifti", ".nii"),
    "zarr": Format((".zarr",), None, "zarr", "zarr", ".zarr", streamed=True),
    "jpeg 2000": Format((".jp2",), rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", "gdal", None, ".tif"),
    "vrt": Format((".vrt",), rb"\s*(<\?xml[^>]*>\s*)?<VRTDataset", "gdal", None, ".tif"),
    "erdas": Format((), rb"EHFA_HEADER", "gdal", None, ".tif"),
    "gdal": Format((), None, "gdal", None, ".tif"),  # whatever else it reads
}
BY_SUFFIX = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}
WRITABLE = {suffix: format for suffix, format in BY_SUFFIX.items() if format.writer}
HEAD = 4096  # bytes; enough for every signature


def suffix_of(path: Path) -> str:
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


def stem_of(path: Path) -> str:
    if os.path.isdir(path) and not is_zarr(path):  # a series, whose name may be all dots and digits
        return path.name
    stem = path.name[: len(path.name) - len(suffix_of(path))]
    return stem[:-4] if stem.lower().endswith(".ome") else stem


def is_zarr(path: Path) -> bool:
    return (path / "zarr.json").is_file() or any(
        (path / n).is_file() for n in (".zarray", ".zgroup")
    )


def is_zarr_group(path: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return json.loads((path / "zarr.json").read_bytes()).get("node_type") == "group"
    return os.path.isfile(path / ".zgroup")


def parts_of(path: Path) -> list[Path]:
    """The files that an input is made of: itself, its side files, and such as a VRT's sources."""
    parts = [path]
    with contextlib.suppress(Exception):  # whatever is wrong is reported when it is read
        if found := identify(path):
            parts += side_files.beside(path) if found.side_files else []
            reader = module(found.reader)
            more = reader.files_of(path) if hasattr(reader, "files_of") else []
            parts = more if found.reader == "dicom" else parts + more
    return parts


def dicom_files(paths: list[Path]) -> list[Path]:
    """Those that are DICOM images. Such files often have no suffix, or a number for one."""
    dicom, found = FORMATS["dicom"], []
    for path in paths:
        unclaimed = BY_SUFFIX.get(suffix_of(path), dicom) == dicom and path.name != "DICOMDIR"
        with contextlib.suppress(OSError):
            if unclaimed and path.name[0] != "." and path.is_file() and identify(path) == dicom:
                found.append(path)
    return found


def identify(path: Path) -> Format | None:
    """A file's format, by its content; None if it is no image. A plain folder is a series."""
    if path.is_dir():
        return FORMATS["zarr" if is_zarr(path) else "dicom"]
    with open(path, "rb") as file:
        head = file.read(HEAD)
    if head.startswith(b"\x1f\x8b\x08"):
        with contextlib.suppress(zlib.error):
            found = _match(zlib.decompressobj(31).decompress(head, HEAD))
            return found._replace(result_suffix=".nii.gz") if found == FORMATS["nifti"] else None
    return _match(head)


def result_suffix(path: Path) -> str:
    found = identify(path)
    if found is None or (found.side_files and side_files.beside(path)):
        return FORMATS["gdal"].result_suffix
    return found.result_suffix


def _match(head: bytes) -> Format | None:
    for format in FORMATS.values():
        if format.signature and re.match(format.signature, head, re.S):
            return format
    return None


def module(name: str) -> Any:
    """A reader or a writer, imported only when a file needs it."""
    return importlib.import_module(f".{name}", __package__)


def write(path: Path, raster: Raster) -> None:
    suffix = suffix_of(path)
    format = WRITABLE[suffix]
    if raster.metadata.geotags and not format.georeferenced:
        logging.getLogger("msimg").info(f"{suffix} does not keep georeferencing; .tif does")
    module(str(format.writer)).write(path, raster)
