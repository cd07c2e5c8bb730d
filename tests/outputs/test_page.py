"""The page for exploring levels, in Chromium. These are skipped where that is not on PATH."""

import shlex
import shutil
import subprocess
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import msimg

from ..scenes import five_labels, five_regions, holes, nuclei, quantise, sample

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="it needs Chromium")
PIXELS = "c => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser):
    """Opens a page, and afterwards checks that it raised nothing and loaded nothing."""
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def open_page(path):
        page.goto(Path(path).absolute().as_uri())
        page.wait_for_selector("#command:not(:empty)")
        return page

    yield open_page
    page.close()
    assert not errors
    assert len([url for url in requests if not url.startswith(("data:", "blob:"))]) == 1


def shown(page, shape):
    return np.array(page.eval_on_selector("canvas", PIXELS), np.uint8).reshape(*shape[:2], 4)[
        ..., :3
    ]


def result_of(run, page, name="command"):
    _, *words = shlex.split(page.text_content(f"#{name}"))
    return iio.imread(run(*words).stdout.removesuffix("\n"))


def at(page, x, y, shape):
    box = page.locator("canvas").bounding_box()
    return box["x"] + (x + 0.5) / shape[1] * box["width"], box["y"] + (y + 0.5) / shape[0] * box[
        "height"
    ]


@pytest.mark.parametrize(
    "flags", ["", "--segments 37 --min-size 30 --mask m.png", "--detail 0.333"]
)
def test_the_sliders_segments_are_those_of_the_command_that_it_shows(run, opened, flags):
    photo = sample("astronaut")[40:190, 150:330]
    iio.imwrite("a.png", photo)
    iio.imwrite("m.png", holes(photo.shape[:2]) | (np.arange(180) > 60))
    run("segment", "a.png", "--emit", "html", *flags.split())
    page, counts = opened("a_explore.html"), set()
    assert " ".join(flags.split()[:2]) in page.text_content("#command")
    for stop in None, 0, 25, 62, 100:
        if stop is not None:
            page.fill("#level", str(stop))
        page.check("[value=outlines]")
        assert np.array_equal(
            shown(page, photo.shape)[..., 0], np.atleast_3d(result_of(run, page))[..., 0]
        )
        page.check("[value=means]")
        means = result_of(run, page)
        errors = np.abs(shown(page, photo.shape) - means[..., :3].astype(int))
        assert errors[means[..., -1] > 0].max() <= 1
        counts.add(page.text_content("#count"))
    assert len(counts) >= 4


def test_hovering_shows_the_tables_row(run, opened):
    result = msimg.segment(photo := sample("coffee"), detail="coarse")
    result.save("a.html")
    page = opened("a.html")
    page.mouse.move(*at(page, 300, 140, photo.shape))
    cells = page.locator("#measurements td").all_text_contents()
    row = {name: values[result.labels[140, 300] - 1] for name, values in result.table().items()}
    assert len(cells) == 2 * 11
    assert list(map(float, cells[1::2])) == pytest.approx([row[n] for n in cells[::2]], rel=1e-4)


def test_clicks_make_a_command_and_a_name_stays_text(run, opened):
    name = "-<!--<script>$(touch x)`y` 'a' \"b\" $data é.png"
    iio.imwrite(name, photo := quantise(five_regions()))
    run("segment", f"./{name}", "-o", "a.html")
    page = opened("a.html")
    assert page.title() == page.text_content("h1") == name
    page.mouse.click(*at(page, 40, 20, photo.shape))
    page.mouse.click(*at(page, 60, 40, photo.shape), button="right")
    page.mouse.click(*at(page, 5, 5, photo.shape))
    page.locator("#points button").last.click()
    line = page.text_content("#cutout")
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {line}"], text=True).splitlines()
    assert words == ["msimg", "cutout", f"./{name}", "--keep", "40,20", "--drop", "60,40"]
    assert np.mean((result_of(run, page, "cutout")[..., 3] > 127) == (five_labels() == 4)) > 0.99


def test_a_large_image_is_shown_smaller_but_counts_in_its_own_pixels(run, opened):
    iio.imwrite("a.tif", photo := quantise(five_regions(0)).repeat(30, 0).repeat(30, 1))
    run("segment", "a.tif", "--emit", "html", "--tile", 1000)
    page = opened("a_explore.html")
    page.mouse.move(*at(page, 1200, 600, photo.shape))
    assert page.locator("#measurements td").all_text_contents()[2:4] == ["area", str(720 * 720)]
    page.mouse.click(*at(page, 1200, 600, photo.shape))
    point = page.text_content("#cutout").split()[-1].split(",")
    assert list(map(int, point)) == pytest.approx([1200, 600], abs=4)
    assert Path("a_explore.html").stat().st_size < 500_000


def test_a_rule_without_levels_has_one_stop(run, opened):
    iio.imwrite("a.png", image := nuclei((150, 170), 8)[0])
    run("segment", "a.png", "--blobs", "bright", "--emit", "html")
    page = opened("a_explore.html")
    assert (page.text_content("#count"), page.is_disabled("#level")) == ("8 segments", True)
    page.check("[value=outlines]")
    assert np.array_equal(shown(page, image.shape)[..., 0], result_of(run, page))
