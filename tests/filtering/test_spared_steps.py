"""Looking a mode up, or summing a smooth window by rows, must not show in the result."""

import numpy as np
import pytest
from skimage import color

import msimg
from msimg.filtering import cpu, trails
from msimg.filtering.modes import ModeFinder
from msimg.filtering.settings import resolve
from msimg.filtering.window import ARRIVED
from msimg.image.statistics import ImageStatistics
from msimg.image.user_arrays import ArrayOptions, from_array
from msimg.options import Options
from msimg.runtime.arrays import Box

from .. import naive
from ..scenes import holes, patches, sample


def modes(array, sides=(999, 999, 999), **options):
    """Offsets and values, found box by box."""
    image, _ = from_array(array, ArrayOptions())
    finder = ModeFinder(image, resolve(ImageStatistics(image), Options(hr=8, **options)))
    whole = Box.of(image.shape)
    result = np.empty((3 + image.bands, *image.shape), np.float32)
    for box in whole.split(sides):
        result[:, *box.slices] = finder.modes(box)[..., : box.shape[2]]
    return result


@pytest.fixture
def settled(monkeypatch):
    """The share of each block's pixels that need no walk."""
    shares, settle = [], cpu.settle_smooth_areas

    def counting(samples, window, paths):
        settle(samples, window, paths)
        shares.append(np.mean(paths.status == ARRIVED))

    monkeypatch.setattr(cpu, "settle_smooth_areas", counting)
    return shares


@pytest.mark.parametrize(
    "options", [{"hs": 8}, {"hs": 4.6}, {"hs": 6, "max_iter": 20}, {"hs": 3, "tol": 1e-9}]
)
@pytest.mark.parametrize("volume", [False, True])
def test_following_trails_gives_every_digit_of_walking(monkeypatch, options, volume):
    array = patches((14, 20, 30), 1)[..., 0] if volume else sample("astronaut")[20:140, 150:300]
    followers, follow = [], cpu.follow_trails

    def counting(paths, *rest):
        followers.append(np.mean(paths.status >= 0))
        return follow(paths, *rest)

    monkeypatch.setattr(cpu, "follow_trails", counting)
    following = modes(array, **options)
    assert max(followers) > 0.1
    followers.clear()
    monkeypatch.setattr(trails, "LEAST_STEPS", 1000)
    assert np.array_equal(following, modes(array, **options))
    assert not followers


@pytest.mark.parametrize("options", [{"hs": 8}, {"hs": 5.3}, {"hs": 16, "fast": True}])
def test_boxes_do_not_change_a_digit(settled, options):
    photo = sample("camera")[20:160, 130:300]
    assert np.array_equal(modes(photo, **options), modes(photo, (1, 37, 53), **options))
    assert max(settled) > 0.2


@pytest.mark.parametrize("channels", [1, 3, 12])
@pytest.mark.parametrize(
    ("shape", "spacing", "hs"),
    [((20, 150), (1, 1), 5), ((30, 40), (1, 1.7), 4.3), ((10, 12, 25), (2, 1, 1.2), 3.1)],
)
def test_smooth_areas_agree_with_the_reference(settled, channels, shape, spacing, hs):
    image = np.random.default_rng(0).normal(50, 1 / channels**0.5, (*shape, channels))
    image[..., shape[-1] * 2 // 3 :, :] += 9 / channels**0.5
    mask = holes(shape) | (np.arange(shape[-1]) > 5)
    settings = {"hs": hs, "hr": 8.3, "mask": mask, "spacing": spacing}
    result = msimg.filter(image, space="raw", channel_axis=-1, **settings)
    error = np.linalg.norm(result - naive.mean_shift_filter(image, **settings), axis=-1)
    assert np.mean(error < 0.001) >= 0.99
    assert max(settled) > 0.05


def test_a_sky_agrees_with_the_reference(settled):
    photo = np.dstack([sample("camera")[30:70, 170:230]] * 3) / [255, 270, 290]
    expected = naive.mean_shift_filter(color.rgb2luv(photo), 8, 8)
    result = color.rgb2luv(msimg.filter(photo, hs=8, hr=8))
    assert np.mean(np.linalg.norm(result - expected, axis=-1) < 0.4) >= 0.99
    assert max(settled) > 0.05


def test_areas_of_one_value_keep_every_digit():
    image = np.where(np.arange(90) < 40, 0.1, 1234.567) * np.ones((60, 1))
    assert np.array_equal(msimg.filter(image, hs=7, hr=3, space="raw"), image)
