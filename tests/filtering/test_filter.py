from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from skimage import color

import msimg
from msimg.image.spaces import RangeSpace

from .. import naive
from ..scenes import five_regions, holes, patches, quantise, sample


@pytest.mark.parametrize("kernel", ["flat", "biweight", "gaussian"])
@pytest.mark.parametrize("channels", [1, 3, 7])
@pytest.mark.parametrize(("shape", "spacing"), [((22, 37), (1.3, 1)), ((7, 9, 14), (2, 1, 1.2))])
def test_agrees_with_the_reference(kernel, channels, shape, spacing):
    image, mask = patches(shape, channels), holes(shape)
    settings = {"hs": 2.3 if kernel == "gaussian" else 4.6, "hr": 8.3, "kernel": kernel}
    settings |= {"mask": mask, "spacing": spacing}
    result = msimg.filter(image, space="raw", channel_axis=-1, **settings)
    error = np.linalg.norm(result - naive.mean_shift_filter(image, **settings), axis=-1)
    assert np.mean(error < 0.05 * 8.3) >= 0.99
    assert np.array_equal(result[~mask], image[~mask])


@pytest.mark.parametrize(
    ("channels", "hs", "max_iter"), [(12, 3.3, 100), (3, 50, 100), (3, 9.5, 2)]
)
def test_many_channels_wide_windows_and_few_steps(channels, hs, max_iter):
    image = patches((20, 41), channels, noise=1)
    result = msimg.filter(image, hs=hs, hr=9, space="raw", channel_axis=-1, max_iter=max_iter)
    expected = naive.mean_shift_filter(image, hs, 9, max_iter=max_iter)
    assert np.mean(np.linalg.norm(result - expected, axis=-1) < 0.45) >= 0.99


@pytest.mark.parametrize(("space", "convert"), [("luv", color.rgb2luv), ("lab", color.rgb2lab)])
def test_a_photo_agrees_with_the_reference(space, convert):
    photo = sample("astronaut")[100:130, 200:240] / 255
    expected = naive.mean_shift_filter(convert(photo), 5, 8)
    result = convert(msimg.filter(photo, hs=5, hr=8, space=space))
    assert np.mean(np.linalg.norm(result - expected, axis=-1) < 0.4) >= 0.99


@pytest.mark.parametrize(("name", "convert"), [("luv", color.rgb2luv), ("lab", color.rgb2lab)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_colour_spaces_match_scikit_image_and_come_back(name, convert, dtype):
    top = np.iinfo(dtype).max
    pixels = np.random.default_rng(0).integers(0, top + 1, (1, 90, 101, 3)).astype(dtype)
    pixels[0, 0, :2] = [[0], [top]]
    planes = RangeSpace(name).planes(pixels, None)
    assert np.abs(np.moveaxis(planes[..., :101], 0, -1) - convert(pixels)).max() < 0.01
    back = RangeSpace(name).pixels(planes, pixels, None)
    assert np.abs(back.astype(int) - pixels).max() <= top // 30000


@pytest.mark.parametrize("fast", [False, True])
def test_threads_do_not_change_the_result(fast):
    photo = sample("chelsea")
    results = [msimg.filter(photo, hs=6, fast=fast, jobs=jobs) for jobs in (1, 2, 7)]
    assert all(np.array_equal(result, results[0]) for result in results)


def test_calls_from_several_threads():
    images = [patches((40, 50), 3, seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(msimg.filter, images))
    assert all(map(np.array_equal, together, map(msimg.filter, images)))


def test_fast_is_close_to_exact():
    photo = sample("chelsea")
    exact, fast = (color.rgb2luv(msimg.filter(photo, hs=16, hr=8, fast=f)) for f in (False, True))
    assert 0.88 <= np.mean(np.linalg.norm(exact - fast, axis=-1) < 4) < 1


@pytest.mark.parametrize("fast", [False, True])
def test_a_thin_line_and_a_step_survive_while_noise_goes(fast):
    clean = np.full((60, 80), 60.0)
    clean[:, 40:], clean[21, :] = 140, 230
    noisy = quantise((clean + np.random.default_rng(0).normal(0, 4, clean.shape)) / 255)
    error = msimg.filter(noisy, fast=fast) - clean
    assert error.std() < 1.2
    assert np.abs(error).max() < 13


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "u2", ">i2", "u4", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1, 3), (5, 6, 7), (9, 9, 4)])
def test_constant_images_come_back(dtype, shape):
    image = np.ones(shape, dtype)
    for fast in False, True:
        result = msimg.filter(image, fast=fast)
        assert result.dtype == image.dtype
        np.testing.assert_allclose(result, image, atol=1e-4)


def test_masked_pixels_do_not_bleed():
    image, mask = quantise(five_regions()), holes((64, 96))
    other = np.where(mask[..., None], image, image + 5)
    assert np.array_equal(
        msimg.filter(image, mask=mask)[mask], msimg.filter(other, mask=mask)[mask]
    )
    assert np.array_equal(msimg.filter(image, mask=np.zeros((64, 96), bool)), image)


def test_alpha_nan_and_masked_arrays_are_masks():
    image, mask = five_regions(), holes((64, 96))
    expected = msimg.filter(image, mask=mask)[mask]
    with_alpha = msimg.filter(np.dstack([image, mask]))
    assert np.array_equal(with_alpha[mask][:, :3], expected)
    assert np.array_equal(with_alpha[..., 3], mask)
    spoilt = np.where(mask[..., None], image, [np.nan, np.inf, 0])
    assert np.array_equal(msimg.filter(spoilt)[mask], expected)
    assert np.array_equal(msimg.filter(np.ma.masked_invalid(spoilt))[mask], expected)


def test_memory_order_and_channel_axis_do_not_matter_and_the_input_is_kept():
    image = quantise(five_regions())
    expected = msimg.filter(image)
    image.flags.writeable = False
    assert np.array_equal(image, quantise(five_regions()))
    assert np.array_equal(msimg.filter(np.asfortranarray(image)), expected)
    first = msimg.filter(np.moveaxis(image, 2, 0), channel_axis=0)
    assert np.array_equal(np.moveaxis(first, 0, 2), expected)


def test_measurements_keep_their_offset_and_their_outliers():
    image = patches((40, 40), 1)[..., 0]
    image[3, 3], image[9, 9] = 1e6, -3e38
    plain, shifted = msimg.filter(image), msimg.filter(image + 1e9)
    assert (plain[3, 3], plain[9, 9]) == (1e6, -3e38)
    assert np.median(np.abs(shifted - 1e9 - plain)) < 1e-3
    assert np.median(np.abs(plain - image)) > 0.5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"hs": 0}, "hs"),
        ({"hs": float("inf")}, "hs"),
        ({"hr": -1}, "hr"),
        ({"hr": float("nan")}, "hr"),
        ({"kernel": "box"}, "kernel"),
        ({"max_iter": 0}, "max_iter"),
        ({"jobs": 0}, "jobs"),
        ({"mask": np.ones((3, 3))}, "mask"),
        ({"spacing": (1, 0)}, "spacing"),
        ({"channel_axis": 5}, "channel_axis"),
        ({"space": "luv"}, "luv"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        msimg.filter(np.full((8, 8), 500.0), **options)


@pytest.mark.parametrize("image", [np.ones(5), np.ones((0, 4)), np.ones((4, 4), complex)])
def test_bad_arrays_are_refused(image):
    with pytest.raises(msimg.InputError):
        msimg.filter(image)
