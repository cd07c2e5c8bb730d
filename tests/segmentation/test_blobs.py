import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

import msimg
from msimg.image import fields
from msimg.segmentation.blobs import depth

from ..scenes import holes, nuclei, quantise, sample

SHAPE = 240, 280
Y, X = np.indices(SHAPE)
LIGHT = np.exp(-((Y - 90) ** 2 + (X - 80) ** 2) / 2 / 110**2)
GRAIN = np.random.default_rng(0).normal(size=SHAPE)


def f1(labels, truth):
    table = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(table, (labels, truth), 1)
    unions = table.sum(axis=0) + table.sum(axis=1)[:, None] - table
    return 2 * (table[1:, 1:] > 0.5 * unions[1:, 1:]).sum() / (labels.max() + truth.max())


def with_hot_pixels(image):
    image = image.astype(np.uint16)
    image.flat[::997] = 65535
    return image


def stained(image):
    return quantise(np.array([0.95, 0.85, 0.9]) * np.exp(image[..., None] / [-110, -90, -260]))


CHANGES = {
    "none": lambda image: image,
    "another unit": lambda image: image * 1e-9 - 5e-7,
    "uneven light": lambda image: image * (0.3 + LIGHT) + 300 * LIGHT + X,
    "heavy noise": lambda image: image + 60 * GRAIN,
    "hot pixels": with_hot_pixels,
    "one channel": lambda image: np.dstack([0 * image, 0 * image, image]),
    "stained": stained,
}


@pytest.mark.parametrize("change", CHANGES)
def test_touching_objects_are_parted_and_the_background_is_0(change):
    image, truth = nuclei(SHAPE, 24)
    result = msimg.segment(
        CHANGES[change](image), blobs="dark" if change == "stained" else "bright"
    )
    assert f1(result.labels, truth) == 1
    assert np.mean((result.labels > 0) == (truth > 0)) > 0.97
    assert np.array_equal(result.labels, measure.label(result.labels, connectivity=1))


@pytest.mark.parametrize("radius", [4, 9, 28])
def test_the_radius_is_estimated_and_reproduces_the_result(radius):
    image, truth = nuclei((16 * radius,) * 2, 8, radius, dim=0.9)
    result = msimg.segment(image, blobs="bright")
    assert result.settings["radius"] == pytest.approx(radius, rel=0.2)
    assert f1(result.labels, truth) == 1
    again = msimg.segment(image, blobs="bright", radius=result.settings["radius"])
    assert np.array_equal(again.labels, result.labels)


@pytest.mark.parametrize("side", [3, 5, 9])
def test_a_clump_is_not_taken_for_one_large_blob(side):
    centres = [(40 + 17.3 * i, 40 + 20 * j + i % 2 * 10) for i, j in np.ndindex(side, side)]
    packed = np.any([np.hypot(Y - y, X - x) < 10 for y, x in centres], axis=0)
    image = ndimage.gaussian_filter(100.0 * packed, 1) + 3 * GRAIN
    assert msimg.segment(image, blobs="bright").count == side**2


def test_dim_ones_are_found_beside_bright_ones():
    image, truth = nuclei(SHAPE, 20, noise=3, dim=0.2)
    assert f1(msimg.segment(image, blobs="bright").labels, truth) == 1


@pytest.mark.parametrize("step", [1, 3])
def test_balls_in_a_volume_with_thick_slices(step):
    image, truth = (part[::step] for part in nuclei((60, 100, 100), 8, noise=20))
    assert f1(msimg.segment(image, blobs="bright", spacing=(step, 1, 1)).labels, truth) == 1


def test_the_coins_are_counted():
    assert msimg.segment(sample("coins"), blobs="bright").count == 24


@pytest.mark.parametrize("blobs", ["bright", "dark"])
@pytest.mark.parametrize(
    "image",
    [
        0 * GRAIN,
        GRAIN,
        ndimage.gaussian_filter(GRAIN, 1),
        np.random.default_rng(0).poisson(20 + 200 * LIGHT),
        quantise(LIGHT),
        np.full(SHAPE, np.nan),
        np.ones((1, 1)),
    ],
)
def test_an_empty_field_has_none(image, blobs):
    result = msimg.segment(image, blobs=blobs)
    assert (result.count, len(result.table()["area"]), result.labels.any()) == (0, 0, False)


def test_masked_pixels_take_no_part():
    image, truth = nuclei(SHAPE, 24)
    mask = ndimage.binary_dilation(truth > 0, iterations=3) | (X < 140)
    first, second = (
        msimg.segment(np.where(mask, image, fill), blobs="bright", mask=mask) for fill in (0, 255)
    )
    assert np.array_equal(first.labels, second.labels)
    assert f1(first.labels, truth) == 1


def test_pictures_keep_the_background_and_draw_the_rims():
    image, truth = nuclei(SHAPE, 6, dim=0.9)
    result = msimg.segment(image, blobs="bright")
    outside = result.labels == 0
    assert np.array_equal(result.mean()[outside], image[outside])
    assert len(np.unique(result.mean()[result.labels == 1])) == 1
    assert measure.label(result.edges() == 0, connectivity=1).max() == 1 + truth.max()


@pytest.mark.parametrize("shape", [(1, 37, 90), (9, 14, 3)])
def test_fields_match_scipy(shape):
    field = np.random.default_rng(0).random(shape, np.float32)
    deviations, reaches = np.array([1.0, 2.0, 3.0]), np.array([1, 5, 2])
    expected = ndimage.gaussian_filter(field, deviations, mode="nearest", truncate=3)
    np.testing.assert_allclose(fields.blurred(field, deviations), expected, atol=1e-5)
    expected = ndimage.maximum_filter(field, 2 * reaches + 1, mode="nearest")
    assert np.array_equal(fields.highest(field, reaches), expected)
    expected = ndimage.zoom(field, (1, 2, 3), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(
        fields.enlarged(field, (1, 2, 3), expected.shape), expected, atol=1e-5
    )
    expected = measure.block_reduce(field, (2, 3, 4), np.nanmean, np.nan)
    np.testing.assert_allclose(fields.coarse(field, (2, 3, 4)), expected, atol=1e-5)
    inside = holes(shape)
    expected = ndimage.distance_transform_edt(inside, deviations).clip(max=7)
    np.testing.assert_allclose(depth.depths(inside, deviations, 7), expected, atol=1e-5)
