"""Formats that people bring and msimg does not read, so that a refusal can name them."""

import re
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError


class _Known(NamedTuple):
    name: str
    signature: bytes | None  # a pattern of its first bytes
    suffixes: str
    remedy: str


_FRAMES = "export its frames as images, as ffmpeg does"
_CLOUD, _TIFF = "convert it to PLY, LAS or XYZ", "convert it to OME-TIFF"
_PICTURE, _TABLE = "export it as PNG or TIFF", "save the table as CSV UTF-8"
_VIDEO = rb"....ftyp(iso.|mp4.|qt  |M4V |avc1|3g..)|\x1aE\xdf\xa3|RIFF....AVI |YUV4MPEG2|FLV\x01"
_KNOWN = [
    _Known("a video", _VIDEO, ".mp4 .mov .mkv .webm .avi .mpg .mpeg .m4v .wmv .mts", _FRAMES),
    _Known("a PCD point cloud", rb"# \.PCD|VERSION 0?\.\d\s+FIELDS", ".pcd", _CLOUD),
    _Known("an E57 point cloud", rb"ASTM-E57", ".e57", _CLOUD),
    _Known("an STL mesh", rb"solid .*facet normal", ".stl", _CLOUD),
    _Known("a glTF scene", rb"glTF", ".glb .gltf", _CLOUD),
    _Known("a PDF document", rb"%PDF-", ".pdf", _PICTURE),
    _Known("an SVG drawing", rb"\s*(<[?!][^>]*>\s*)*<svg", ".svg .svgz", _PICTURE),
    _Known("a Photoshop file", rb"8BPS", ".psd", _PICTURE),
    _Known("an OpenEXR image", rb"v/1\x01", ".exr", _PICTURE),
    _Known("a JPEG XL image", rb"\0\0\0\x0cJXL ", ".jxl", _PICTURE),
    _Known("a camera's raw file", rb"....ftypcrx |FUJIFILMCCD", ".cr3 .raf .orf .rw2", _PICTURE),
    _Known("a Zeiss CZI file", rb"ZISRAWFILE", ".czi", _TIFF),
    _Known("a Nikon ND2 file", rb"\xda\xce\xbe\x0a", ".nd2", _TIFF),
    _Known("a Leica LIF file", None, ".lif", _TIFF),
    _Known("an MRC map", rb".{208}MAP ", ".mrc", _TIFF),
    _Known("an NRRD volume", rb"NRRD000", ".nrrd .nhdr", "convert it to NIfTI"),
    _Known("a MetaImage volume", rb"ObjectType = Image", ".mha .mhd", "convert it to NIfTI"),
    _Known("an HDF5 file", rb"\x89HDF", ".h5 .hdf5", "save one of its arrays as .npy"),
    _Known("a spreadsheet", None, ".xlsx .xls .ods", _TABLE),
    _Known("a Parquet table", rb"PAR1\x15", ".parquet", _TABLE),
    _Known("a ZIP archive", rb"PK\x03\x04", ".zip .npz", "unpack it"),
]
HEAD = 4096  # bytes


def refuse_if_known(path: Path) -> None:
    with open(path, "rb") as file:
        head = file.read(HEAD)
    for name, signature, suffixes, remedy in _KNOWN:
        if path.suffix.lower() in suffixes.split() or (
            signature and re.match(signature, head, re.S)
        ):
            raise InputError(f"it is {name}, which msimg does not read: {remedy}")


def refuse_stream(path: Path, end: int) -> None:
    """If another image of the same format follows the one that has this end."""
    with open(path, "rb") as file:
        signature = file.read(2)
        file.seek(end)
        if end and file.read(2) == signature:
            raise InputError(
                "it is a stream of several images, as ffmpeg pipes frames: "
                "write them to a folder, and name that"
            )
