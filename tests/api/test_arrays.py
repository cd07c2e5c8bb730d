"""Arrays and keywords as Python users pass them."""

import pickle

import numpy as np
import pytest

import msimg

from ..scenes import five_regions, holes, quantise

PICTURE = quantise(five_regions())
POINTS = np.random.default_rng(0).normal([[0, 0]] * 50 + [[9, 9]] * 50)


@pytest.mark.parametrize(
    "keywords", [{"channel_axis": "last"}, {"channel_axis": 1.5}, {"max_iter": None}, {"tol": None}]
)
def test_meaningless_values_are_refused(keywords):
    with pytest.raises(msimg.OptionError, match=next(iter(keywords))):
        msimg.segment(PICTURE, **keywords)


@pytest.mark.parametrize("keywords", [{}, {"hs": 4}])
def test_results_can_be_pickled(keywords):
    result = msimg.segment(np.dstack([PICTURE, holes((64, 96)) * np.uint8(255)]), **keywords)
    assert np.array_equal(pickle.loads(pickle.dumps(result)).mean(), result.mean())
    clusters = msimg.cluster(POINTS)
    assert np.array_equal(pickle.loads(pickle.dumps(clusters)).predict(POINTS), clusters.labels)


def test_a_masked_array_stays_masked():
    hidden = ~holes((64, 96))
    image = np.ma.array(PICTURE[..., 0], mask=hidden)
    for result in msimg.filter(image), msimg.segment(image).mean():
        assert np.array_equal(result.mask, hidden)
    assert np.array_equal(msimg.filter(image).data, msimg.filter(image.data, mask=~hidden))


def test_masked_points_take_no_part():
    points = np.ma.masked_equal(np.r_[POINTS, [[-9999, 0]] * 30], -9999)
    result = msimg.cluster(points)
    assert result.sizes.tolist() == [50, 50]
    assert result.labels.mask.tolist() == [False] * 100 + [True] * 30


def test_a_fourth_band_is_alpha_only_if_it_is_opaque_somewhere():
    bands = np.dstack([PICTURE, holes((64, 96))]).astype(np.uint16)
    assert msimg.segment(bands * 30).labels.all()
    assert not msimg.segment(bands * np.uint16([257, 257, 257, 65535])).labels.all()
