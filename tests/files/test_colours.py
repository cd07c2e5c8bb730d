"""Levels that do not fill their type, and colour descriptions."""

import csv
import io
from pathlib import Path

import imagecodecs
import imageio.v3 as iio
import netpbmfile
import numpy as np
import pillow_heif
import pytest
import rasterio
import tifffile
from PIL import Image, ImageCms

from msimg.files import png_writer

from ..scenes import COLOURS, five_labels, five_regions, quantise, sample
from .test_formats import write_map

FLAT = COLOURS[five_labels() - 1].astype(np.uint8)
P3_RED, AS_SRGB = (211, 61, 52), (230, 40, 40)


def column(path, name):
    with open(path) as file:
        return [row[name] for row in csv.DictReader(file)]


def shown(path):
    """The first pixel in sRGB, as Pillow's colour management shows it."""
    with Image.open(path) as image:
        if profile := image.info.get("icc_profile"):
            target = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), target, outputMode="RGB")
        return image.convert("RGB").getpixel((0, 0))


def write_png(name, colour, chunk, content):
    plain = imagecodecs.png_encode(np.full((20, 30, len(colour)), colour, np.uint8))
    Path(name).write_bytes(plain[:33] + png_writer._chunk(chunk, content) + plain[33:])


@pytest.mark.parametrize("top", [15, 1000, 1023])
def test_a_pnm_shows_and_measures_as_it_did(run, top):
    levels = quantise(five_regions(0), top)
    netpbmfile.imwrite("a.ppm", levels, magicnumber="P6", maxval=top)
    run("segment", "a.ppm", "--emit", "mean,csv")
    picture = imagecodecs.imread("a_segmented.png")
    np.testing.assert_allclose(picture / np.iinfo(picture.dtype).max, levels / top, atol=3e-3)
    assert float(column("a_regions.csv", "mean_3")[0]) == levels[0, 0, 2]
    run("filter", "a.ppm", "-o", "b.ppm")
    with netpbmfile.NetpbmFile("b.ppm") as file:
        assert file.maxval == top
        assert np.array_equal(file.asarray(), levels)


@pytest.mark.parametrize(("bits", "bands"), [(12, 3), (4, 1), (1, 1)])
@pytest.mark.parametrize("zoom", [1, 4])
def test_a_packed_tiff_keeps_its_numbers_and_its_bits(run, bits, bands, zoom):
    levels = quantise(five_regions(0)[..., :bands], 2**bits - 1).repeat(zoom, axis=1)
    write_map(
        "a.tif",
        np.moveaxis(levels, 2, 0),
        nbits=bits,
        photometric="RGB" if bands == 3 else "MINISBLACK",
    )
    run("segment", "a.tif")
    with rasterio.open("a_segmented.tif") as result:
        assert result.tags(1, "IMAGE_STRUCTURE")["NBITS"] == str(bits)
        assert np.array_equal(np.moveaxis(result.read(), 0, 2), levels)


@pytest.mark.parametrize("colour", [(55,), (55, 55, 55)])
def test_gamma_is_used_and_carried(run, colour):
    write_png("a.png", colour, b"gAMA", (100_000).to_bytes(4))
    for name in "b.png", "b.gif", "b.ppm", "b.webp":
        run("filter", "a.png", "-o", name)
        np.testing.assert_allclose(shown(name), 128, atol=1)
    write_png("a.png", colour, b"gAMA", (45_455).to_bytes(4))
    run("filter", "a.png", "-o", "b.png")
    assert "icc_profile" not in Image.open("b.png").info


@pytest.mark.parametrize("name", ["a.png", "a.heic"])
def test_code_points_are_used_and_carried(run, name):
    write_png("a.png", P3_RED, b"cICP", bytes([12, 13, 0, 1]))
    codes = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}
    pillow_heif.from_pillow(Image.new("RGB", (64, 64), P3_RED)).save("a.heic", quality=95, **codes)
    for output in "b.png", "b.jpg", "b.bmp":
        run("filter", name, "-o", output)
        np.testing.assert_allclose(shown(output), AS_SRGB, atol=4)
    assert b"cICP\x0c\x0d" in Path("b.png").read_bytes()


def test_hdr_is_carried(run):
    iio.imwrite("a.avif", FLAT)
    head, box, rest = Path("a.avif").read_bytes().partition(b"nclx")
    Path("a.avif").write_bytes(head + box + bytes([0, 9, 0, 16]) + rest[4:])
    run("filter", "a.avif")
    assert b"cICP\x09\x10" in Path("a_filtered.png").read_bytes()
    assert Image.open("a_filtered.png").info["icc_profile"]


def test_a_palettes_hex_is_srgb(run):
    write_png("a.png", P3_RED, b"cICP", bytes([12, 13, 0, 1]))
    run("cluster", "a.png")
    (code,) = column("a_palette.csv", "hex")
    np.testing.assert_allclose(list(bytes.fromhex(code[1:])), AS_SRGB, atol=1)


def test_an_overlay_can_be_looked_at(run):
    dark = (sample("coffee")[:200, :200] // 12).astype(np.uint16)
    dark[:12] = 250  # a cloud
    write_map("a.tif", np.moveaxis(dark, 2, 0) * 40)
    np.save("b.npy", sample("coins") / 7)
    np.save("c.npy", np.stack([sample("coins")[:30, :40]] * 5))
    assert run("segment", "b.npy", "--emit", "overlay").stdout.split() == ["b_overlay.png"]
    assert run("segment", "c.npy", "--emit", "overlay", "--axes", "ZYX").stdout == "c_overlay.tif\n"
    run("segment", "a.tif", "--emit", "overlay")
    assert np.median(tifffile.imread("a_overlay.tif")) > 30
