"""The formats: which one a file's content has, and which module handles it."""

import contextlib
import importlib
import json
import logging
import os
import re
import zlib
from pathlib import Path
from typing import Any

from .raster import Result

# By the first bytes. Each is (the module, the suffix of results made from such a file).
_SIGNATURES = {
    rb"\x89PNG": ("png", ".png"),
    rb"II[*+]\0|MM\0[*+]": ("tiff", ".tif"),
    rb"\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0": ("pillow", ".png"),
    rb"....ftyp(avi[fs]|(mif1|msf1).{4,24}avi[fs])": ("pillow", ".png"),
    rb"....ftyp(hei[cxms]|hev[cx]|mif1|msf1)": ("heic", ".png"),
    rb"P[1-7]\s": ("pnm", ".png"),
    rb"\x93NUMPY": ("npy", ".npy"),
    rb".{344}n\+1\0|....n\+2\0": ("nifti", ".nii"),
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51|\s*(<\?xml[^>]*>\s*)?<VRTDataset|EHFA_HEADER": (
        "gdal",
        ".tif",
    ),
}
WRITERS = {
    ".png": "png",
    ".tif": "tiff_writer",
    ".tiff": "tiff_writer",
    ".npy": "npy",
    ".nii": "nifti",
    ".nii.gz": "nifti",
    ".zarr": "zarr",
    **dict.fromkeys([".jpg", ".jpeg", ".webp", ".avif", ".bmp", ".gif"], "pillow"),
    **dict.fromkeys([".pnm", ".ppm", ".pgm", ".pam"], "pnm"),
}
STREAMED = ".tif", ".tiff", ".zarr"  # are written without holding the whole image
# A file so named is meant as an image, so being unreadable is a failure, not a reason to skip it.
IMAGE_SUFFIXES = {*WRITERS, ".heic", ".heif", ".pbm", ".jp2", ".vrt"}


def suffix_of(path: Path) -> str:
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


def stem_of(path: Path) -> str:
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
    """The file, and any others that it is made of, as a VRT is."""
    with contextlib.suppress(Exception):  # whatever is wrong is reported when it is read
        if (identify(path) or [None])[0] == "gdal":
            return [path, *module("gdal").files_of(path)]
    return [path]


def _has_side_files(path: Path) -> bool:
    """Whether a mask, a no-data value or georeferencing lies beside it, where GDAL looks."""
    suffix = path.suffix.lower()
    worlds = ".wld", f"{suffix}w", f"{suffix[:2]}{suffix[-1:]}w"
    stem = str(path)[: len(str(path)) - len(suffix)]
    if any(map(os.path.isfile, [f"{path}.msk", *(stem + world for world in worlds if suffix)])):
        return True
    with contextlib.suppress(OSError):
        notes = Path(f"{path}.aux.xml").read_bytes()
        return bool(re.search(rb"<(NoDataValue|SRS|GeoTransform|GCPList)", notes))
    return False


def identify(path: Path) -> tuple[str, str] | None:
    """The module that reads this file, and the suffix of its results; None if it is no image."""
    if path.is_dir():
        return ("zarr", ".zarr") if is_zarr(path) else None
    with open(path, "rb") as file:
        head = file.read(4096)
    if head.startswith(b"\x1f\x8b\x08"):
        with contextlib.suppress(zlib.error):
            found = _match(zlib.decompressobj(31).decompress(head, 400))
            return ("nifti", ".nii.gz") if found and found[0] == "nifti" else None
    found = _match(head)
    if found and found[0] in ("png", "tiff", "pillow") and _has_side_files(path):
        return "gdal", ".tif"
    return found


def _match(head: bytes) -> tuple[str, str] | None:
    return next((kind for sign, kind in _SIGNATURES.items() if re.match(sign, head, re.S)), None)


def module(name: str) -> Any:
    """A reader has `open_image(path) -> Stored`, and a writer has `write(path, result)`."""
    return importlib.import_module(f".{name}", __package__)


def write(path: Path, result: Result) -> None:
    name = WRITERS[suffix_of(path)]
    if result.metadata.geotags and name != "tiff_writer":
        logging.getLogger("msimg").info(
            f"{suffix_of(path)} does not keep georeferencing; .tif does"
        )
    module(name).write(path, result)
