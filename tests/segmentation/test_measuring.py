"""The table's shapes and extremes, other images' bands, and the graph."""

from collections import Counter

import numpy as np
import pytest
from skimage import measure

import msimg
from msimg import InputError

from ..scenes import five_labels, five_regions, holes, nuclei, patches, quantise, sample


def scene(seed, **options):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(8, 20, 3) if seed % 3 == 2 else rng.integers(20, 70, 2))
    image = patches(shape, 2, seed, noise=6).astype(np.float32)
    mask = holes(shape, seed) if seed % 2 else None
    return image, msimg.segment(image, channel_axis=-1, mask=mask, **options)


@pytest.mark.filterwarnings("ignore:Failed to get convex hull")
@pytest.mark.parametrize("seed", range(9))
def test_shapes_and_extremes_match_regionprops(seed):
    spacing = (2.0, 1.0, 1.5)[seed % 3 != 2 :] if seed > 5 else None
    image, result = scene(seed, segments=40, min_size=1 + seed, spacing=spacing)
    table = result.table()
    for row, region in enumerate(measure.regionprops(result.labels, image, spacing=spacing)):
        assert [table["min_1"][row], table["min_2"][row]] == region.intensity_min.tolist()
        assert [table["max_1"][row], table["max_2"][row]] == region.intensity_max.tolist()
        if region.area_convex:  # scikit-image gives none to what is flat in a volume
            assert table["solidity"][row] == pytest.approx(region.solidity)
        variances = region.inertia_tensor_eigvals
        if np.linalg.matrix_rank(region.coords - region.coords[0]) == result.labels.ndim:
            ratio = region.axis_major_length / region.axis_minor_length
            assert table["elongation"][row] == pytest.approx(ratio)
        if result.labels.ndim == 2 and variances[0] > 1.001 * variances[1]:
            assert np.sin(table["orientation"][row] - region.orientation) == pytest.approx(
                0, abs=1e-6
            )
    assert all(np.isfinite(column).all() for column in table.values())


def test_a_line_and_a_dot_have_a_finite_elongation():
    image = np.zeros((30, 30), np.uint8)
    image[5, 3:23], image[20, 20] = 200, 200
    assert msimg.segment(image).table()["elongation"][1:] == pytest.approx([20, 1], rel=0.01)


def test_extremes_of_a_boolean_image():
    table = msimg.segment(five_labels() == 4).table()
    assert table["min_1"].tolist() == table["max_1"].tolist() == [0, 1]


def test_another_image_is_measured_without_its_gaps():
    other = np.random.default_rng(0).normal(size=(2, 64, 96))
    other[1, :, :30] = np.nan
    result = msimg.segment(five_regions(), segments=5, measure=other)
    table = result.table()
    for row in range(5):
        first, second = other[:, result.labels == row + 1]
        assert table["measured_std_1"][row] == pytest.approx(first.std())
        known = second[~np.isnan(second)]
        expected = [known.mean(), known.max()] if len(known) else [np.nan] * 2
        found = [table["measured_mean_2"][row], table["measured_max_2"][row]]
        assert found == pytest.approx(expected, nan_ok=True)
    hidden = np.ma.array(five_labels(), mask=five_labels() == 2)
    means = msimg.segment(five_regions(), segments=5, measure=hidden).table()["measured_mean_1"]
    assert means == pytest.approx([np.nan, 1, 3, 5, 4][:2] + [4, 5, 3], nan_ok=True)
    with pytest.raises(InputError, match="shape to measure"):
        msimg.segment(five_regions(), measure=other[:, 1:])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rule", [{"segments": 30}, {"hs": 3, "hr": 9}, {"superpixels": 30}])
def test_the_graph_has_every_border_with_its_length(seed, rule):
    result, expected = scene(seed, **rule)[1], Counter()
    for axis in range(result.labels.ndim):
        turned = result.labels.swapaxes(0, axis)
        pairs = np.sort([turned[1:].ravel(), turned[:-1].ravel()], axis=0).T.tolist()
        expected.update((a, b) for a, b in pairs if 0 < a < b)
    graph = result.graph()
    assert list(zip(zip(graph["label_a"], graph["label_b"]), graph["length"])) == sorted(
        expected.items()
    )
    assert ((graph["strength"] >= 0) & (graph["strength"] <= 1)).all()


def test_a_border_lasts_until_the_detail_that_its_strength_says():
    result = msimg.segment(sample("coffee"))
    graph, coarse = result.graph(), np.zeros(result.count + 1, int)
    coarse[result.labels] = result.cut(detail=0.3).labels
    kept = coarse[graph["label_a"]] != coarse[graph["label_b"]]
    assert 0 < kept.mean() < 1
    assert np.array_equal(kept, graph["strength"] >= 0.7)


def test_between_superpixels_strength_tells_edges_from_none():
    result = msimg.segment(quantise(five_regions()), superpixels=40)
    graph, owners = result.graph(), np.zeros(41, int)
    owners[result.labels] = five_labels()
    edges = owners[graph["label_a"]] != owners[graph["label_b"]]
    assert graph["strength"][~edges].max() < 0.2 < 0.8 < graph["strength"][edges].min()


def test_only_blobs_that_touch_are_in_the_graph():
    assert len(msimg.segment(nuclei((200, 200), 10)[0], blobs="bright").graph()["length"]) == 5
