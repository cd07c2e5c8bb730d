"""The noise space, and no-data values."""

import csv
import json

import numpy as np
import pytest
import tifffile

import msimg
from msimg.image import noise_curve
from msimg.image.projection import project

from .. import naive
from ..known_answers import CORNER, MEASUREMENTS, Fields


@pytest.mark.parametrize("law", ["constant", "photons", "speckle"])
def test_the_curve_makes_noise_one_at_every_level(law):
    rng = np.random.default_rng(0)
    levels = np.geomspace(50, 20_000, 7)[:, None, None, None]
    deviations = {"constant": 3 + 0 * levels, "photons": levels**0.5, "speckle": levels / 10}[law]
    cells = rng.normal(levels, deviations, (7, 300, 4, 4))
    curve = noise_curve.noisy_curve(cells.reshape(-1, 4, 4))
    np.testing.assert_allclose(curve.forward(cells).std(axis=(1, 2, 3)), 1, rtol=0.2)
    np.testing.assert_allclose(curve.backward(curve.forward(cells)), cells)


def test_projection_is_a_matrix_product():
    matrix, planes = (np.random.default_rng(0).normal(size=shape) for shape in [(3, 7), (7, 50)])
    np.testing.assert_allclose(project(matrix, planes), matrix @ planes, atol=1e-5)


@pytest.mark.parametrize("name", ["undeclared_fill", "mixed_units", "many_bands", "hot_pixel"])
def test_the_filter_removes_noise_and_keeps_steps(name):
    pixels, truth = MEASUREMENTS[name](0)
    pixels = np.atleast_3d(pixels)
    smooth = msimg.filter(pixels, channel_axis=-1)
    for region in (truth == label for label in range(1, truth.max() + 1)):
        before, after = (np.abs(a[region] - np.median(pixels[region], 0)) for a in (pixels, smooth))
        assert np.all(np.quantile(after, 0.9, axis=0) < 0.4 * np.quantile(before, 0.9, axis=0))


def test_a_given_hr_is_still_in_hundredths_of_the_range():
    pixels = Fields(0).index()
    assert msimg.segment(pixels).settings["space"] == "noise"
    assert np.array_equal(msimg.filter(pixels, hr=5), msimg.filter(pixels, hr=5, space="linear"))


@pytest.mark.parametrize("command", [["filter"], ["segment"], ["edge", "--soft"]])
@pytest.mark.parametrize("name", ["radar", "class_map"])
def test_the_printed_flags_reproduce_a_run(run, command, name):
    tifffile.imwrite("a.tif", MEASUREMENTS[name](0).pixels)
    message = run(*command, "a.tif", "-o", "first.tif").stderr
    run(command[0], "a.tif", "-o", "again.tif", *message.rpartition(" with ")[2].split())
    assert np.array_equal(tifffile.imread("first.tif"), tifffile.imread("again.tif"))


def test_no_data_is_masked_and_enters_no_mean(run):
    fields = Fields(0)
    bands = fields.spectra(2).astype(np.int16)
    bands[CORNER], bands[100:104, :, 1] = -1, -1
    np.save("a.npy", bands)
    flags = "--axes", "YXC", "--nodata", -1, "--emit", "labels,csv", "--json"
    assert json.loads(run("segment", "a.npy", *flags).stdout)["segments"] >= 9
    labels = np.load("a_labels.npy")
    naive.check_segments(labels, ~CORNER)
    with open("a_regions.csv") as file:
        for row in csv.DictReader(file):
            values = bands[labels == int(row["label"]), 1]
            known = values[values != -1]
            expected = known.mean() if len(known) else np.nan
            assert float(row["mean_2"]) == pytest.approx(expected, nan_ok=True)
    smooth = msimg.filter(bands, channel_axis=-1, nodata=-1)
    assert np.array_equal(smooth == -1, bands == -1)


def test_a_no_data_value_that_the_samples_cannot_hold_is_refused():
    with pytest.raises(msimg.InputError, match="uint8"):
        msimg.filter(np.ones((5, 5), np.uint8), nodata=-9999)
