"""Files that hold less, or more, than they seem to; and formats that are only named."""

import io
import struct
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from PIL import Image

from msimg.files import png_writer
from msimg.files.meshes import read_mesh

from ..scenes import sample

PHOTO = sample("coffee")[100:228, 200:328]


def encoded(suffix, pixels=PHOTO, **options):
    return iio.imwrite("<bytes>", pixels, extension=suffix, plugin="pillow", **options)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".ppm", ".webp"])
def test_piped_frames_are_not_taken_for_one(run, suffix):
    frames = b"".join(encoded(suffix, np.roll(PHOTO, shift, 0)) for shift in range(3))
    assert "stream of several" in run("filter", "-", input=frames, status=1).stderr
    run("filter", "-", input=encoded(suffix) + bytes(9))


def test_an_animation_of_unknown_length_is_named(run):
    content = encoded(".png", np.stack([PHOTO, PHOTO[::-1]]))
    at = content.index(b"acTL") - 4
    piped = content[:at] + png_writer._chunk(b"acTL", b"\xff" * 4 + bytes(4)) + content[at + 20 :]
    assert "unknown length" in run("filter", "-", input=piped, status=1).stderr


def test_an_animations_hidden_image_is_passed_over(run):
    first, *rest = (Image.new("RGB", (20, 10), colour) for colour in ("red", "lime", "blue"))
    first.save("a.png", save_all=True, append_images=rest, default_image=True)
    run("filter", "a.png")
    assert iio.imread("a_filtered.png", index=None)[:, 0, 0].tolist() == [[0, 255, 0], [0, 0, 255]]


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_with_a_hole_is_refused_but_stray_bytes_are_not(run, options):
    content = encoded(".jpg", quality=90, **options)
    Path("a.jpg").write_bytes(content[: len(content) // 2] + content[len(content) // 2 + 700 :])
    assert "damaged" in run("filter", "a.jpg", status=1).stderr
    Path("a.jpg").write_bytes(content[:-2] + bytes(20) + content[-2:])
    run("filter", "a.jpg")


@pytest.mark.parametrize("layout", [{"tile": (32, 32)}, {"rowsperstrip": 8}])
def test_a_tiff_with_too_few_parts_is_refused(run, layout):
    tifffile.imwrite("a.tif", PHOTO, compression="zlib", metadata=None, **layout)
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        file.pages.first.tags["ImageLength"].overwrite(4000)
    assert "damaged" in run("filter", "a.tif", status=1).stderr


@pytest.mark.parametrize("command", ["segment", "cluster"])
@pytest.mark.parametrize(
    ("name", "content", "called"),
    [
        ("a.mp4", b"\0\0\0 ftypisom" + bytes(99), "video"),
        ("clip", b"\x1aE\xdf\xa3" + bytes(99), "video"),
        ("a.pcd", b"# .PCD v0.7\nFIELDS x y z\n1 2 3\n4 5 6\n", "PCD"),
        ("a.xlsx", b"PK\x03\x04" + bytes(99), "spreadsheet"),
    ],
)
def test_a_known_format_is_named_in_its_refusal(run, command, name, content, called):
    Path(name).write_bytes(content)
    assert called in run(command, name, status=1).stderr


def test_pillows_size_guard_is_left_alone(run, monkeypatch):
    assert Image.MAX_IMAGE_PIXELS
    Path("a.jpg").write_bytes(encoded(".jpg"))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    run("filter", "a.jpg")
    with pytest.raises(Image.DecompressionBombError):
        Image.open(io.BytesIO(encoded(".jpg")))


def test_relative_corners_count_back_from_their_own_place():
    triangle = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3/1 -2/1 -1/1\n"
    assert read_mesh(triangle * 2, ".obj").faces.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_binary_mesh_of_mixed_faces_names_the_cause(run):
    lines = ["ply", "format binary_little_endian 1.0", "element vertex 5"]
    lines += [f"property float {axis}" for axis in "xyz"]
    lines += "element face 2", "property list uchar int vertex_indices", "end_header", ""
    faces = struct.pack("<B3iB4i", 3, 0, 1, 2, 4, 1, 2, 3, 4)
    Path("a.ply").write_bytes(
        "\n".join(lines).encode() + np.eye(5, 3, dtype="<f4").tobytes() + faces
    )
    assert "triangles and quads" in run("cluster", "a.ply", status=1).stderr
