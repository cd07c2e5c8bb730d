"""SVG, drawn by a real renderer."""

import io
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import imageio.v3 as iio
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

import msimg

from .. import naive
from ..known_answers import BLUE, DRAWINGS, GOLD, RED
from ..scenes import holes, patches, quantise, sample

pytestmark = pytest.mark.skipif(not shutil.which("rsvg-convert"), reason="it needs librsvg")


def drawn(path, zoom=1):
    content = subprocess.check_output(["rsvg-convert", "-z", str(zoom), path])
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGBA"))


def paths(path):
    return [shape.attrib for shape in ElementTree.parse(path).findall(".//{*}path")]


@pytest.mark.parametrize("zoom", [1, 2.3])
def test_a_photo_has_a_shape_for_each_segment_and_no_hairlines(run, zoom):
    result = msimg.segment(sample("coffee"))
    result.save("a.svg")
    assert len(paths("a.svg")) == result.count
    assert drawn("a.svg", zoom)[:-1, :-1, 3].min() >= 250  # a hairline is near 190
    assert naive.decibels(drawn("a.svg")[..., :3], result.mean()) > 30


@pytest.mark.parametrize("seed", range(8))
def test_any_segments_give_closed_shapes_in_their_places(run, seed):
    shape = np.random.default_rng(seed).integers(1, 60, 2)
    mask = holes(shape, seed) if seed % 2 else np.ones(shape, bool)
    result = msimg.segment(quantise(patches(shape, 3, seed) / 100), mask=mask, hs=2, min_size=1)
    result.save("a.svg")
    picture, labels = drawn("a.svg"), result.labels
    inner = ndimage.maximum_filter(labels, 5) == ndimage.minimum_filter(labels, 5)
    assert np.array_equal(picture[inner, 3] > 0, mask[inner])
    assert np.array_equal(picture[inner & mask, :3], result.mean()[inner & mask])


def test_curves_lie_where_the_blends_say_and_lines_stay_straight(run):
    large = Image.new("RGB", (1600, 800), "white")
    pen = ImageDraw.Draw(large)
    pen.ellipse((83, 75, 713, 705), BLUE)
    pen.polygon([(830, 690), (1120, 70), (1530, 610)], RED)
    msimg.segment(np.asarray(large.reduce(8))).save("a.svg")
    assert naive.decibels(drawn("a.svg", 4)[..., :3], large.reduce(2)) > 35
    shapes = {tuple(bytes.fromhex(shape["fill"][1:])): shape["d"] for shape in paths("a.svg")}
    assert set(shapes) == {(255, 255, 255), BLUE, RED}
    assert re.fullmatch("l{3,4}z", re.sub("[^a-z]", "", shapes[RED]))  # a sharp tip may be cut
    assert re.fullmatch("c{3,8}z", re.sub("[^a-z]", "", shapes[BLUE]))


def test_partial_transparency_is_kept(run):
    large = Image.new("RGBA", (800, 400))
    pen = ImageDraw.Draw(large)
    pen.ellipse((30, 30, 370, 370), (*GOLD, 255))
    pen.ellipse((430, 30, 770, 370), (*BLUE, 102))
    large.reduce(4).save("a.png")
    run("segment", "a.png", "-o", "a.svg")
    opacity = drawn("a.svg", 4)[..., 3]
    assert (opacity[200, 200], opacity[200, 600], opacity[5, 5]) == (255, 102, 0)
    assert naive.decibels(opacity, np.asarray(large)[..., 3]) > 25


@pytest.mark.parametrize("enlarged", [1, 8])
def test_pixel_art_stays_square(run, enlarged):
    sprite = DRAWINGS["sprite"]().pixels.repeat(enlarged, 0).repeat(enlarged, 1)
    msimg.segment(sprite).save("a.svg")
    assert np.array_equal(drawn("a.svg", 3)[..., :3], sprite.repeat(3, 0).repeat(3, 1))


@pytest.mark.parametrize("flags", [[], ["--soft", "--detail", "coarse"]])
def test_line_art_is_the_same_as_pixels_and_as_curves(run, flags):
    iio.imwrite("a.png", sample("chelsea"))
    for name in "b.png", "b.svg":
        run("edge", "a.png", "--width", 4, "--invert", "-o", name, *flags)
    pixels, curves = iio.imread("b.png"), drawn("b.svg")[..., 0]
    assert np.median(pixels) == 255
    assert np.corrcoef(pixels.ravel(), curves.ravel())[0, 1] > 0.85


@pytest.mark.parametrize("width", range(1, 6))
def test_a_lines_width(width):
    step = np.repeat([[0, 255]], 20, axis=1).repeat(30, axis=0).astype(np.uint8)
    lines = msimg.edge(step, width=width)
    assert np.array_equal(np.count_nonzero(lines, axis=1), [width] * 30)
    assert np.array_equal(msimg.edge(step, width=width, invert=True), 255 - lines)


def test_python_saves_what_the_command_writes(run):
    iio.imwrite("a.png", sample("coins"))
    result = msimg.segment(sample("coins"), classes=3)
    for kind in "mean", "labels", "classes", "overlay", "random", "csv", "svg":
        written = Path(run("segment", "a.png", "--classes", 3, "--emit", kind).stdout.strip())
        result.save(saved := Path(f"saved{written.suffix}"), kind)
        assert saved.read_bytes() == written.read_bytes()
    with pytest.raises(msimg.OptionError, match="pdf"):
        result.save("a.pdf")
