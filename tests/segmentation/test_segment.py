import itertools

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

import msimg

from .. import naive
from ..scenes import five_labels, five_regions, holes, patches, quantise, sample


def random_case(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 70, 2) if seed % 3 else rng.integers(2, 20, 3))
    image = patches(shape, rng.choice([1, 3]), seed, noise=rng.uniform(0, 8))
    mask = holes(shape, seed) if seed % 2 else None
    return image, {"mask": mask, "channel_axis": -1, "min_size": int(rng.choice([1, 5, 20, 300]))}


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.parametrize("rule", [{"hs": 3.5, "hr": 5}, {}, {"hs": 9, "detail": "fine"}])
def test_guarantees_hold(seed, rule):
    image, options = random_case(seed)
    result = msimg.segment(image, **options, **rule)
    naive.check_segments(result.labels, options["mask"], options["min_size"])
    assert result.count == result.labels.max()


@pytest.mark.parametrize("rule", [{"hs": 8}, {}])
def test_degenerate_images(rule):
    for image in (
        np.ones((1, 1)),
        np.ones((1, 40)),
        np.ones((40, 1, 3)),
        np.full((50, 60), 9, np.uint8),
    ):
        assert np.all(msimg.segment(image, **rule).labels == 1)
    hidden = msimg.segment(np.ones((9, 9)), mask=np.zeros((9, 9), bool), **rule)
    assert (hidden.count, hidden.labels.any(), hidden.edges().any()) == (0, False, False)
    assert len(hidden.table()["area"]) == 0
    assert msimg.segment(five_regions(), min_size=10**9, **rule).count == 1
    assert msimg.segment(five_regions(), hs=1000, hr=500).count == 1


@pytest.mark.parametrize("rule", [{"hs": 8, "hr": 8}, {}])
def test_threads_do_not_change_the_labels(rule):
    photo = sample("coffee")
    results = [msimg.segment(photo, jobs=jobs, **rule).labels for jobs in (1, 2, 5)]
    assert all(np.array_equal(result, results[0]) for result in results)


@pytest.mark.parametrize("noise", [0, 2, 8])
@pytest.mark.parametrize("rule", [{"hs": 8}, {}])
@pytest.mark.parametrize("zoom", [1, 9])
def test_five_flat_regions_give_five(noise, rule, zoom):
    picture = five_regions(0).repeat(zoom, axis=0).repeat(zoom, axis=1)
    picture = quantise(picture + np.random.default_rng(0).normal(0, noise / 255, picture.shape))
    result = msimg.segment(picture, **rule)
    assert result.count == 5
    assert naive.agreement(result.labels[::zoom, ::zoom], five_labels()) > 0.995


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
@pytest.mark.parametrize("shape", [(200, 300), (200, 300, 3)])
def test_flat_grey_with_mild_noise_is_one_segment(dtype, shape):
    assert msimg.segment(np.random.default_rng(0).normal(128, 4, shape).astype(dtype)).count == 1


@pytest.mark.parametrize("pitch", [26, 100])
@pytest.mark.parametrize("colours", [([190], [70]), ([220, 60, 60], [60, 120, 60])])
def test_400_discs_are_all_kept(pitch, colours):
    y, x = np.indices((20 * pitch, 20 * pitch)) % pitch - pitch // 2
    picture = np.where((x * x + y * y <= 64)[..., None], *colours)
    picture = quantise((picture + np.random.default_rng(0).normal(0, 8, picture.shape)) / 255)
    assert msimg.segment(picture.squeeze()).count == 401


def test_each_coin_is_apart():
    coins = sample("coins")
    solid = ndimage.binary_fill_holes(
        coins > ndimage.median_filter(coins, 91).astype(int).clip(0, 95) + 25
    )
    found = measure.regionprops(measure.label(ndimage.binary_opening(solid, iterations=5)))
    labels = msimg.segment(coins).labels
    found = [blob for blob in found if blob.eccentricity < 0.7]  # not the lit corner
    owners = [np.bincount(labels[tuple(coin.coords.T)]).argmax() for coin in found]
    assert len(set(owners)) == len(owners) == 24
    assert np.bincount(labels.ravel())[owners].max() < 4000


def test_levels_nest_and_a_cut_equals_a_new_run():
    photo = sample("chelsea")
    result = msimg.segment(photo)
    levels = [result.cut(detail=detail) for detail in (0, "coarse", 0.4, "medium", "fine", 1)]
    assert [level.count for level in levels] == sorted({level.count for level in levels})
    for coarser, finer in itertools.pairwise(levels):
        assert naive.agreement(coarser.labels, finer.labels) == 1
    assert np.array_equal(levels[1].labels, msimg.segment(photo, detail="coarse").labels)
    assert np.array_equal(levels[3].labels, result.labels)
    with pytest.raises(msimg.OptionError, match="only the hierarchy"):
        msimg.segment(photo, hr=8).cut(detail="fine")


def test_an_exact_number_of_segments():
    result = msimg.segment(sample("chelsea"))
    for count in 1, 2, 17, 300:
        naive.check_segments(labels := result.cut(segments=count).labels)
        assert labels.max() == count
    assert msimg.segment(five_regions(0), segments=50).count == 5
    islands = np.arange(96) % 40 < 30
    assert msimg.segment(five_regions(), mask=np.tile(islands, (64, 1)), segments=1).count == 3


def test_a_large_photo_is_segmented_like_its_small_copy_with_sharp_boundaries():
    photo = sample("coffee")[:320, :480]
    small = msimg.segment(photo, detail="coarse")
    large = msimg.segment(ndimage.zoom(photo, (4, 4, 1), order=1), detail="coarse")
    assert 0.6 < large.count / small.count < 1.6
    assert naive.agreement(large.labels[2::4, 2::4], small.labels) > 0.8
    y, x = np.indices((2000, 2400))
    disc = (y - 1000) ** 2 + (x - 1111) ** 2 < 700**2
    assert np.array_equal(msimg.segment(np.where(disc, 200, 60).astype(np.uint8)).labels, 1 + disc)


def test_measurements_keep_their_scale_in_pixels():
    scene = sample("camera")[:256].astype(np.int16)
    assert 1.7 < msimg.segment(np.hstack([scene, scene])).count / msimg.segment(scene).count < 2.3


def test_edges_are_thin_closed_lines_between_the_segments():
    result = msimg.segment(sample("chelsea"), detail="coarse")
    lines = msimg.edge(sample("chelsea"), detail="coarse")
    assert np.array_equal(lines, result.edges())
    assert set(np.unique(lines)) == {0, 255}
    assert (
        naive.agreement(
            result.labels[lines == 0], measure.label(lines == 0, connectivity=1)[lines == 0]
        )
        == 1
    )
    step = msimg.edge(np.repeat([[0, 255]], 20, axis=1).repeat(30, axis=0).astype(np.uint8))
    assert np.array_equal(np.count_nonzero(step, axis=1), np.ones(30))


def test_any_threshold_of_soft_edges_is_a_level():
    photo = sample("coffee")
    soft, result = msimg.edge(photo, soft=True), msimg.segment(photo)
    assert (soft.max(), len(np.unique(soft)) > 150) == (255, True)
    for grey in 30, 128, 200:
        assert np.array_equal(soft >= grey, result.cut(detail=1 - grey / 255).edges() > 0)
    assert np.array_equal(msimg.edge(photo, soft=True, detail="medium") > 0, result.edges() > 0)


def test_a_colour_edge_of_equal_brightness_is_found():
    from skimage.color import lab2rgb

    halves = lab2rgb(np.repeat([[[60.0, 25, 0], [60, -25, 0]]], 40, axis=1).repeat(60, axis=0))
    assert np.all(msimg.edge(quantise(halves), soft=True)[:, 39] > 190)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64, np.int64])
def test_the_table_and_the_means_match_scikit_image(dtype):
    image, mask = patches((50, 60), 3).astype(dtype), holes((50, 60))
    result = msimg.segment(image, mask=mask, spacing=(2, 3))
    table, mean = result.table(), result.mean()
    assert np.array_equal(mean[~mask], image[~mask])
    for row, region in enumerate(measure.regionprops(result.labels, image.astype(float))):
        cells = {name: column[row] for name, column in table.items()}
        assert (cells["label"], cells["area"], cells["physical_area"]) == (
            region.label,
            region.area,
            6 * region.area,
        )
        assert (
            cells["min_y"],
            cells["min_x"],
            cells["max_y"] + 1,
            cells["max_x"] + 1,
        ) == region.bbox
        assert cells["perimeter"] == len(naive.neighbour_pairs(1 + np.pad(region.image, 1)))
        np.testing.assert_allclose([cells["centroid_y"], cells["centroid_x"]], region.centroid)
        values = image[result.labels == region.label].astype(float)
        np.testing.assert_allclose([cells[f"mean_{b}"] for b in "123"], values.mean(axis=0))
        np.testing.assert_allclose(
            [cells[f"std_{b}"] for b in "123"], values.std(axis=0), atol=1e-9
        )
        assert np.abs(mean[result.labels == region.label] - values.mean(axis=0)).max() <= 0.5


@pytest.mark.parametrize("level", [5, 250])
def test_the_overlay_shows_on_dark_and_light(level):
    picture = np.full((40, 60), level, np.uint8)
    picture[:, 30:] = abs(level - 40)
    overlay = msimg.segment(picture).overlay()
    assert np.abs(overlay[20, 27:33].mean(axis=-1) - picture[20, 27:33]).max() > 100
    assert np.all(overlay[:, :20] == level)


@pytest.mark.parametrize(
    "options",
    [
        {"detail": 2},
        {"detail": "most"},
        {"segments": 0},
        {"detail": 0.5, "segments": 3},
        {"min_size": -1},
    ],
)
def test_bad_levels_are_refused(options):
    with pytest.raises(msimg.OptionError, match=next(iter(options))):
        msimg.segment(np.ones((4, 4)), **options)
