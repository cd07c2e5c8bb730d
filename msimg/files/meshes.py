"""Meshes and point clouds: PLY and OBJ in, and a coloured, labelled PLY out."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError, require
from ..runtime.arrays import Array

SUFFIXES = ".ply", ".obj"
_PLY_TYPES = {"<f8": "double", "<f4": "float", "|u1": "uchar", "<i4": "int"}


class Mesh(NamedTuple):
    vertices: Array
    faces: Array  # triangles; none in a point cloud

    @classmethod
    def cloud(cls, vertices: Array) -> "Mesh":
        return cls(vertices, np.empty((0, 3), np.int32))


def suffix_of(path: Path) -> str | None:
    """That of the file's format, if it is a mesh."""
    if path.suffix.lower() in SUFFIXES:
        return path.suffix.lower()
    with open(path, "rb") as file:
        return ".ply" if file.read(4) in (b"ply\n", b"ply\r") else None


def read_mesh(content: bytes, suffix: str) -> Mesh:
    """The vertices in the file's order, and its faces. Materials and textures are left alone."""
    kind = suffix.lower().lstrip(".")
    trimesh = require("trimesh", "mesh", f"reading {kind.upper()}")
    try:
        loaded = trimesh.load(
            io.BytesIO(_plain_obj(content) if kind == "obj" else content),
            file_type=kind,
            process=False,
            maintain_order=True,
            skip_materials=True,
            fix_texture=False,
        )
        vertices = np.asarray(getattr(loaded, "vertices", []), np.float64)
        faces = np.asarray(getattr(loaded, "faces", []), np.int32).reshape(-1, 3)
    except Exception as error:  # trimesh's parsers raise whatever a damaged file leads them to
        cause = str(error)
        if "unexpected length" in cause:
            cause = "it is cut short, or mixes faces such as triangles and quads: triangulate it"
        raise InputError(f"this is not a readable {kind.upper()} file: {cause}") from error
    if not len(vertices):
        raise InputError(f"this {kind.upper()} file has no vertices")
    declared = loaded.metadata.get("_ply_raw", {}).get("vertex", {}).get("length", 0)
    if len(vertices) < declared or faces.max(initial=0) >= len(vertices):
        raise InputError(f"this {kind.upper()} file is cut short: some of its vertices are missing")
    return Mesh(vertices, faces)


def _plain_obj(content: bytes) -> bytes:
    """Vertices and faces alone, since groups and materials would split the mesh."""
    kept, vertices = [], 0
    for line in content.decode("utf-8-sig", "replace").replace("\\\n", " ").splitlines():
        kind, *words = line.split("#")[0].split() or [""]
        if kind == "v":
            vertices += 1
            kept.append(" ".join([kind, *words]))
        elif kind == "f":  # a negative number counts back from the last vertex so far
            numbers = [word.split("/")[0] for word in words]
            corners = [str(vertices + 1 + int(n)) if n[:1] == "-" else n for n in numbers]
            kept.append(" ".join([kind, *corners]))
    return "\n".join([*kept, ""]).encode("ascii", "replace")


def write_ply(
    path: Path, mesh: Mesh, normals: Array, curvatures: Array, colours: Array, labels: Array
) -> None:
    """Positions are written as doubles: trimesh's floats would cost map coordinates a metre."""
    columns = {
        **dict(zip("xyz", mesh.vertices.T.astype("<f8"))),
        **dict(zip(("nx", "ny", "nz"), normals.T.astype("<f4"))),
        **dict(zip(("red", "green", "blue"), colours.T.astype("u1"))),
        "curvature": curvatures.astype("<f4"),
        "label": labels.astype("<i4"),
    }
    vertices = np.empty(len(labels), [(name, values.dtype) for name, values in columns.items()])
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    for name, values in columns.items():
        vertices[name] = values
        header.append(f"property {_PLY_TYPES[values.dtype.str]} {name}")
    faces = np.empty(len(mesh.faces), [("corners", "u1"), ("vertices", "<i4", 3)])
    faces["corners"], faces["vertices"] = 3, mesh.faces
    if len(faces):
        header += f"element face {len(faces)}", "property list uchar int vertex_indices"
    with path.open("wb") as file:
        file.write("\n".join([*header, "end_header", ""]).encode())
        file.writelines([vertices.tobytes(), faces.tobytes()])
