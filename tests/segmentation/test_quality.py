"""With no flags: scenes with known answers, and reference scores on the samples."""

import numpy as np
import pytest
from scipy import ndimage

import msimg
from msimg.image.statistics import ImageStatistics
from msimg.image.user_arrays import ArrayOptions, from_array
from msimg.options import Options
from msimg.runtime.workspace import Workspace
from msimg.segmentation.hierarchy.photos.cost import list_inputs
from msimg.segmentation.hierarchy.photos.start import start
from msimg.segmentation.hierarchy.photos.terms import Terms

from .. import naive
from ..known_answers import DRAWINGS, MEASUREMENTS, Fields
from ..scenes import sample


def segments(pixels, **options):
    return msimg.segment(np.atleast_3d(pixels), channel_axis=-1, **options)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", MEASUREMENTS)
def test_each_region_of_a_measurement_is_a_segment(name, seed):
    pixels, truth = MEASUREMENTS[name](seed)
    labels = segments(pixels).labels[truth > 0]
    assert naive.best_overlaps(labels, truth[truth > 0]).min() > 0.8
    assert len(np.unique(labels)) <= 1.25 * truth.max()


def test_gain_offset_copies_and_dead_bands_make_no_difference():
    bands = Fields(0).spectra(2)
    plain = segments(bands).labels
    scaled = bands * [1e-4, -250] + [3, 1e6]
    padded = np.dstack([bands, bands[..., [0] * 7], np.zeros(plain.shape), plain * np.nan])
    for variant in scaled, padded:
        assert naive.best_overlaps(segments(variant).labels, plain).min() > 0.99


@pytest.mark.parametrize("shape", [(90, 120), (24, 50, 50)])
def test_starting_regions_do_not_leak_through_a_gradual_edge(shape):
    """The two halves meet sharply on the left, and more and more gently to the right."""
    y, x = np.indices(shape)[-2:]
    values = 120 + 40 * np.tanh((y - shape[-2] / 2) / (0.3 + 12 * (x / shape[-1]) ** 2))
    image = np.random.default_rng(0).normal(values, 1.5).astype(np.uint8)
    labels = msimg.segment(image, detail=1).labels
    assert not np.intersect1d(labels[values < 100], labels[values > 140]).size


def test_a_physical_pixel_size_keeps_the_scale_in_pixels():
    large = np.tile(sample("coins"), (3, 3))
    assert msimg.segment(large).settings["hs"] > 10
    assert msimg.segment(large, spacing=(0.3, 0.3)).settings["hs"] == 4


@pytest.mark.parametrize("name", DRAWINGS)
def test_the_flat_colours_of_a_drawing_come_back_exactly(name):
    pixels, pure = DRAWINGS[name]()
    assert np.array_equal(msimg.segment(pixels).mean()[pure], pixels[pure])


def test_a_given_minimum_size_holds_in_a_drawing():
    naive.check_segments(msimg.segment(DRAWINGS["sprite"]().pixels, min_size=5).labels, None, 5)


@pytest.mark.parametrize(
    ("name", "decibels", "most"),
    [("astronaut", 23.5, 480), ("camera", 26, 190), ("chelsea", 26, 200), ("coffee", 24.6, 310)],
)
def test_medium_is_a_faithful_picture(name, decibels, most):
    result = msimg.segment(sample(name))
    assert naive.decibels(result.mean(), sample(name)) > decibels
    assert result.count < most


def test_a_portrait_keeps_its_face():
    photo, face = sample("astronaut"), np.s_[85:160, 190:260]
    assert naive.decibels(msimg.segment(photo).mean()[face], photo[face]) > 20


@pytest.mark.parametrize(("detail", "expected"), [(0.25, 97), (0.35, 167), (0.75, 4559)])
def test_the_samples_have_their_reference_numbers_of_segments(detail, expected):
    """These follow the fitted odds closely, so a refit renews them."""
    names = "astronaut", "camera", "chelsea", "coffee"
    total = sum(msimg.segment(sample(name), detail=detail).count for name in names)
    assert total == pytest.approx(expected, rel=0.05, abs=5)


def test_every_term_varies():
    image, _ = from_array(sample("astronaut"), ArrayOptions())
    _, _, evidence, cost, _ = start(image, ImageStatistics(image), Options(), Workspace())
    inputs = np.zeros((len(evidence.pairs), len(cost.model.inputs)), np.float32)
    list_inputs(evidence, cost.model, inputs)
    assert [name for name, column in zip(Terms._fields, inputs.T) if column.std() < 0.03] == []


def collage(seed):
    """Irregular patches of the samples' textures, all of much the same mean colour."""
    textures = [
        sample("camera")[260:380, 392:512, None].repeat(3, axis=2),
        sample("camera")[0:120, 390:510, None].repeat(3, axis=2),
        sample("coffee")[280:400, 480:600],
        sample("chelsea")[0:120, 180:300],
    ]
    rng = np.random.default_rng(seed)
    centres = np.indices((2, 2)).reshape(2, -1).T * [160, 240] + rng.uniform(50, 130, (4, 2))
    offsets = np.indices((320, 480))[None] - centres[..., None, None]
    truth = np.square(offsets).sum(axis=1).argmin(axis=0)
    picture = np.empty((320, 480, 3))
    for number, chosen in enumerate(rng.permutation(4)):
        whole = np.pad(textures[chosen], [(0, 200), (0, 360), (0, 0)], "symmetric").astype(float)
        detail = whole - ndimage.gaussian_filter(whole, (8, 8, 0))
        picture[truth == number] = (detail + rng.uniform(115, 135, 3))[truth == number]
    return picture.clip(0, 255).astype(np.uint8), truth + 1


def test_coarse_parts_textures():
    scores = [
        naive.best_overlaps(msimg.segment(picture, segments=4).labels, truth).mean()
        for picture, truth in map(collage, range(6))
    ]
    assert np.mean(scores) > 0.9


def test_uneven_light_gives_few_bands_and_hides_no_cell():
    y, x = np.indices((300, 300))
    cells = np.hypot(y % 60 - 30, x % 60 - 30) < 11
    light = np.random.default_rng(0).normal(0.4 * x, 4).astype(np.float32)
    assert msimg.segment(light).count <= 15
    labels = msimg.segment(light + 25 * cells).labels
    assert naive.best_overlaps(labels, ndimage.label(cells)[0])[1:].min() > 0.9
