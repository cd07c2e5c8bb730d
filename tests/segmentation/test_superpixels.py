"""Superpixels, and the largest size under each rule."""

import numpy as np
import pytest
from skimage import measure, segmentation

import msimg
from msimg import OptionError

from ..scenes import five_labels, five_regions, holes, patches, quantise, sample

RULES = [{}, {"detail": "coarse"}, {"hs": 6, "hr": 12}, {"superpixels": 12}]


def sizes(labels):
    return np.bincount(labels.ravel())[1:]


def check_labels(labels):
    """Connected, and numbered in raster order."""
    assert np.array_equal(labels, measure.label(labels, connectivity=1))


def impurity(labels, truth):
    table = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(table, (labels, truth), 1)
    return 1 - table.max(axis=1).sum() / truth.size


@pytest.mark.parametrize("seed", range(24))
def test_there_are_exactly_that_many_of_similar_size(seed):
    rng = np.random.default_rng(seed)
    volume = seed % 3 == 2
    shape = tuple(rng.integers(2, 30, 3) if volume else rng.integers(1, 140, 2))
    image = patches(shape, int(rng.choice([1, 3, 9])), seed, noise=rng.uniform(0, 20))
    image = quantise(image / 100) if seed % 2 else image.astype(np.float32)
    count = int(np.prod(shape) ** rng.uniform(0, 1))
    spacing = (rng.uniform(0.3, 5), 1, 1) if volume else None
    labels = msimg.segment(image, superpixels=count, channel_axis=-1, spacing=spacing).labels
    check_labels(labels)
    assert labels.max() == count
    assert sizes(labels).max() <= 4 * labels.size / count + 1


def test_a_flat_image_and_a_mask_are_divided_evenly():
    mask = np.hypot(*(np.indices((90, 120)) - 45)) < 40
    labels = msimg.segment(np.full(mask.shape, 7, np.uint8), superpixels=50, mask=mask).labels
    check_labels(labels)
    assert np.array_equal(labels > 0, mask)
    assert labels.max() == 50
    assert sizes(labels).max() < 2.5 * sizes(labels).mean()


@pytest.mark.parametrize("gain", [None, 1e-4, 1e5])
def test_they_keep_to_edges_whatever_the_unit(gain):
    image = five_regions(8)
    image = quantise(image) if gain is None else (image + 2) * gain
    assert impurity(msimg.segment(image, superpixels=23).labels, five_labels()) < 0.002


def test_they_follow_a_photo_more_closely_than_slic():
    photo = sample("coffee")
    objects = msimg.segment(photo, detail=0.35).labels
    ours, peer = msimg.segment(photo, superpixels=200).labels, segmentation.slic(photo, 260)
    assert impurity(ours, objects) < 0.7 * impurity(peer, objects)


def test_compactness_shortens_the_borders():
    results = (msimg.segment(sample("coffee"), superpixels=200, compactness=c) for c in (2, 10, 60))
    loose, usual, tight = (result.graph()["length"].sum() for result in results)
    assert loose > 1.03 * usual > 1.03**2 * tight


def test_a_given_min_size_holds_before_their_number():
    photo = sample("coffee")[:100, :150]
    some, few = (msimg.segment(photo, superpixels=100, min_size=n).labels for n in (60, 400))
    assert (some.max(), sizes(some).min() >= 60) == (100, True)
    assert (few.max() < 40, sizes(few).min() >= 400) == (True, True)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("rule", RULES)
def test_no_segment_passes_the_largest_size(rule, seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(8, 24, 3) if seed % 4 == 3 else rng.integers(40, 120, 2))
    image = quantise(patches(shape, 3 if seed % 2 else 1, seed, noise=seed % 3) / 100)
    most, mask = int(rng.choice([1, 7, 90, 600])), holes(shape, seed) if seed > 3 else None
    result = msimg.segment(image, **rule, max_size=most, mask=mask, channel_axis=-1)
    check_labels(result.labels)
    assert sizes(result.labels).max() <= most


@pytest.mark.parametrize("rule", RULES)
def test_both_sizes_hold_together_and_pieces_are_not_needlessly_small(rule):
    labels = msimg.segment(sample("coffee"), **rule, min_size=100, max_size=500).labels
    assert 100 <= sizes(labels).min() <= 280 < sizes(labels).mean() < sizes(labels).max() <= 500


def test_the_textbook_rule_splits_only_what_is_too_large():
    free, bounded = (
        msimg.segment(sample("coffee"), hs=8, hr=12, max_size=most).labels for most in (None, 2000)
    )
    pieces = np.bincount(np.unique(np.c_[free.ravel(), bounded.ravel()], axis=0)[:, 0])[1:]
    assert pieces.sum() == bounded.max()
    assert np.array_equal(pieces > 1, sizes(free) > 2000)


def test_every_level_keeps_the_bound():
    result = msimg.segment(sample("coffee"), max_size=5000)
    for level in result.cut(detail=0), result.cut(segments=1):
        assert 2500 < sizes(level.labels).max() <= 5000
    assert msimg.edge(sample("coffee"), max_size=5000, soft=True).max() == 255


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"superpixels": 9, "segments": 9}, "no levels"),
        ({"superpixels": 9, "blobs": "dark"}, "background"),
        ({"superpixels": 0}, "at least 1"),
        ({"compactness": 5}, "superpixels"),
        ({"radius": 5}, "blobs"),
        ({"blobs": "bright", "hr": 5}, "radius sets"),
        ({"blobs": "bright", "detail": "fine"}, "no levels"),
        ({"blobs": "grey"}, "bright, dark"),
        ({"min_size": 50, "max_size": 60}, "twice"),
    ],
)
def test_a_senseless_combination_says_why(options, reason):
    with pytest.raises(OptionError, match=reason):
        msimg.segment(np.ones((9, 9)), **options)
