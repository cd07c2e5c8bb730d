import itertools

import imageio.v3 as iio
import numpy as np
import pytest

import msimg
from msimg.filtering import denoising
from msimg.image.statistics import ImageStatistics
from msimg.image.user_arrays import ArrayOptions, from_array
from msimg.runtime.workspace import Workspace

from .. import naive
from ..known_answers import DRAWINGS, MEASUREMENTS
from ..scenes import holes, patches, sample
from ..training.labelled import noisy

FACE = sample("astronaut")[40:220, 130:330]


def test_one_channel_matches_a_step_over_each_patch():
    image, _ = from_array(patches((18, 21), 1, noise=4), ArrayOptions(channel_axis=-1))
    space = ImageStatistics(image).fine_noise_space
    values = space.features(image.pixels)[0, ..., 0].astype(float)
    places, vectors, _ = denoising._basis((0, 1, 1), 1)
    basis, padded = vectors.T.astype(float), np.pad(values, 1, constant_values=np.nan)
    cut = np.dstack([padded[1 + y : 19 + y, 1 + x : 22 + x] for _, y, x in places])
    cut = np.where(np.isnan(cut), values[..., None], cut)
    features = cut @ basis
    rest = cut - features @ basis.T
    usual = denoising.REST + denoising.SPARE
    gains = 1 - usual / np.square(rest).sum(axis=2, keepdims=True).clip(usual)
    modes = naive.mean_shift_filter(features, 3, denoising.PATCH_HR, "biweight", max_iter=1)
    moved, sums = modes @ basis.T + gains * rest, np.zeros((2, 20, 23))
    for place, (_, y, x) in enumerate(places):
        sums[:, 1 + y : 19 + y, 1 + x : 22 + x] += [moved[..., place], np.ones((18, 21))]
    result = denoising.denoise(image, space, Workspace(), hs=3).pixels
    expected = sums[0, 1:-1, 1:-1] / sums[1, 1:-1, 1:-1]
    np.testing.assert_allclose(space.features(result)[0, ..., 0], expected, atol=2e-3)


@pytest.mark.parametrize(("clean", "gain"), [(FACE, 9), (FACE[..., 1], 6.5)])
def test_noise_goes_and_hr_scales_the_strength(clean, gain):
    given = noisy(clean, 0, 20)
    results = [msimg.filter(given, denoise=True, hr=hr) for hr in (0.5, None, 2)]
    assert naive.decibels(results[1], clean) > naive.decibels(given, clean) + gain
    changes = [naive.decibels(result, given) for result in results]
    assert changes == sorted(changes, reverse=True)


def test_a_clean_image_is_all_but_unchanged():
    assert naive.decibels(msimg.filter(FACE, denoise=True), FACE) > 40
    badge = DRAWINGS["badge"]().pixels
    assert np.array_equal(msimg.filter(badge, denoise=True), badge)


@pytest.mark.parametrize("name", ["dim_and_bright_cells", "radar", "many_bands", "dead_band"])
def test_noise_goes_at_every_brightness_and_in_every_band(name):
    pixels, truth = MEASUREMENTS[name](0)
    pixels = np.atleast_3d(pixels)
    result = msimg.filter(pixels, channel_axis=-1, denoise=True)
    for label, band in itertools.product(np.unique(truth), {0, pixels.shape[2] - 1}):
        before, after = (np.abs(np.diff(a[truth == label, band] * 1.0)) for a in (pixels, result))
        assert np.median(after) < 0.6 * np.median(before)


@pytest.mark.parametrize("shape", [(60, 70, 3), (14, 20, 22, 1), (1, 30, 2), (5, 4, 5)])
def test_tiles_and_masked_pixels_change_nothing(shape):
    pixels, mask = patches(shape[:-1], shape[-1], noise=5), holes(shape[:-1])
    results = []
    for fill, tile in (0, None), (1e6, 11):
        options = ArrayOptions(channel_axis=-1, mask=mask)
        image, layout = from_array(np.where(mask[..., None], pixels, fill), options)
        space = ImageStatistics(image).fine_noise_space
        results.append(layout.picture(denoising.denoise(image, space, Workspace(tile=tile)).pixels))
        assert np.all(results[-1][~mask] == fill)
    assert np.array_equal(results[0][mask], results[1][mask])


def test_the_defaults_of_a_noisy_picture_look_like_the_clean_ones():
    for picture in msimg.filter, lambda image: msimg.segment(image).mean():
        clean, rough = (naive.decibels(picture(a), FACE) for a in (FACE, noisy(FACE, 0, 20)))
        assert rough > clean - 1.5


@pytest.mark.parametrize("flags", [[], ["--denoise"]])
def test_the_printed_flags_reproduce_the_run(run, flags):
    iio.imwrite("a.png", noisy(FACE, 0, 15))
    message = run("filter", "a.png", "-o", "b.png", *flags).stderr
    run("filter", "a.png", "-o", "c.png", *message.rpartition("with ")[2].split())
    assert np.array_equal(iio.imread("b.png"), iio.imread("c.png"))
    assert "fast" in run("filter", "a.png", "--denoise", "--fast", status=2).stderr
