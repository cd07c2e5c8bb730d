"""The compiled loops over regions against slow references."""

import json

import numpy as np
import pytest
import shapely
from rasterio.features import rasterize
from scipy import ndimage

from msimg.image.spaces import RangeSpace, empty_planes
from msimg.image.statistics import ImageStatistics
from msimg.image.user_arrays import ArrayOptions, from_array
from msimg.options import Options
from msimg.outputs import polygons
from msimg.runtime.arrays import Box
from msimg.runtime.jit import compiled
from msimg.runtime.workspace import Workspace
from msimg.segmentation.classical.labelling import ABOVE, BEHIND, LEFT, PRESENT
from msimg.segmentation.classical.merging import linked_regions
from msimg.segmentation.classical.rounds import Smallness
from msimg.segmentation.hierarchy.border_sums import LENGTH
from msimg.segmentation.hierarchy.evidence import PERIMETER, SIZE, Evidence
from msimg.segmentation.hierarchy.photos import network
from msimg.segmentation.hierarchy.photos.cost import list_inputs, merge_cost
from msimg.segmentation.hierarchy.photos.network import log_odds
from msimg.segmentation.hierarchy.photos.padded_block import PaddedBlock
from msimg.segmentation.hierarchy.photos.start import start
from msimg.segmentation.hierarchy.photos.sums import CUES, NORMAL
from msimg.segmentation.hierarchy.photos.terms import Terms
from msimg.segmentation.hierarchy.tree import GROWTH, Hierarchy

from .. import naive
from ..scenes import holes, patches, sample


def regions_of(classes, values, joins=(), min_size=1, tile=None):
    """The merging stage, on the components of a (z, y, x) image of classes."""

    def link(box):
        part, planes = classes[box.slices], empty_planes(1, box.shape)
        planes[0, ..., : box.shape[2]] = values[box.slices]
        links = sum(
            (part == np.roll(part, 1, axis)) * bit for axis, bit in enumerate((BEHIND, ABOVE, LEFT))
        )
        return ((links | PRESENT) * (part > 0)).astype(np.uint8), planes

    return linked_regions(
        link, (*classes.shape, 1), joins, Smallness(min_size), Workspace(tile=tile)
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("tile", [None, 7])
def test_merging_follows_the_rule(seed, tile):
    rng = np.random.default_rng(seed)
    shape = (1, 25, 30) if seed % 2 else (6, 9, 11)
    classes, values = rng.integers(0, 6, shape), rng.integers(0, 4096, shape) / 1024
    labels = regions_of(classes, values, (0.2,), 9, tile).labels()[..., 0]
    assert np.array_equal(labels, naive.merge(classes, values, 0.2, 9))


@pytest.mark.parametrize("seed", range(6))
def test_polygons_are_valid_share_borders_and_give_the_labels_back(seed, monkeypatch):
    monkeypatch.setattr(polygons, "SIDE", 13 if seed % 2 else 100)
    classes = np.random.default_rng(seed).choice(4, (1, 30, 40), p=[0.05, 0.65, 0.2, 0.1])
    partition = regions_of(classes, classes)
    labels = partition.labels()[0, ..., 0]
    names, shapes = map(np.concatenate, zip(*polygons.polygons(partition)))
    assert sorted(names) == list(range(1, partition.count + 1))
    assert np.all(shapely.is_valid(shapes) & (shapely.get_type_id(shapes) == 3))
    assert shapely.get_num_interior_rings(shapes).any()
    assert shapely.coverage_is_valid(shapes)
    assert np.array_equal(rasterize(zip(shapes, names), labels.shape), labels)


def test_a_masked_blur_matches_scipy():
    image, mask = patches((40, 50), 1)[..., 0], holes((40, 50))
    scene, _ = from_array(image, ArrayOptions(mask=mask))
    field = PaddedBlock(scene, RangeSpace("raw", offset=(0.0,)), 1.0, Box((0, 5, 0), (1, 30, 50)))
    blurred = [
        ndimage.gaussian_filter(a, 2.5, mode="constant", radius=6)
        for a in (image * mask, 1.0 * mask)
    ]
    np.testing.assert_allclose(
        field.crop(field.blur(field.values, 2.5)[0])[0], np.divide(*blurred)[5:30], rtol=1e-4
    )


@compiled
def list_costs(evidence, model, costs):
    regions, pairs, borders, _ = evidence
    for i in range(len(pairs)):
        costs[i] = merge_cost(regions, pairs[i, 0], pairs[i, 1], borders[i], model)


@compiled
def list_odds(fitted, inputs, odds):
    for i in range(len(odds)):
        odds[i] = log_odds(fitted, inputs[i])


def test_the_compiled_network_is_the_one_in_its_file():
    image, _ = from_array(sample("chelsea")[60:130, 120:220], ArrayOptions())
    _, _, evidence, cost, _ = start(image, ImageStatistics(image), Options(), Workspace())
    inputs = np.zeros((len(evidence.pairs), len(cost.model.inputs)), np.float32)
    odds = np.empty(len(inputs), np.float32)
    list_inputs(evidence, cost.model, inputs)
    list_odds(cost.model.network, inputs, odds)
    fitted = json.loads(network.weights_file(0).read_text())
    units = fitted["biases"] + sum(
        np.outer(values - fitted["terms"][name]["mean"], fitted["terms"][name]["weights"])
        for name, values in zip(Terms._fields, inputs.T)
    )
    assert odds.std() > 0.3
    np.testing.assert_allclose(
        odds, np.maximum(units, 0) @ fitted["output"] + fitted["constant"], atol=1e-3
    )


def obvious_merges(evidence, model):
    """Each region's owner after every merge, with all borders scored afresh for each."""
    regions, owner = evidence.regions.copy(), np.arange(len(evidence.regions))
    borders = dict(zip(map(tuple, evidence.pairs.tolist()), evidence.borders.copy()))
    while borders:
        pairs, sums = np.array(list(borders), np.int32), np.array(list(borders.values()))
        costs = np.empty(len(pairs), np.float32)
        list_costs(Evidence(regions, pairs, sums, evidence.directed), model, costs)
        a, b = pairs[costs.argmin()].tolist()
        regions[a] += regions[b]
        regions[a, PERIMETER] -= 2 * borders.pop((a, b))[LENGTH]
        owner = np.where(owner == b, a, owner)
        for pair in [pair for pair in borders if b in pair]:
            border, moved = borders.pop(pair), [a if end == b else end for end in pair]
            border[NORMAL:CUES] *= 1 if moved[0] < moved[1] else -1
            borders[min(moved), max(moved)] = borders.get((min(moved), max(moved)), 0) + border
        yield owner


def test_scoring_lazily_is_close_to_scoring_afresh_which_is_greedy():
    image, _ = from_array(sample("chelsea")[60:130, 120:220], ArrayOptions())
    _, _, evidence, cost, _ = start(image, ImageStatistics(image), Options(hs=4), Workspace())
    afresh, lazy = (
        Hierarchy.build(evidence.copy(), cost, growth=growth) for growth in (1.0, GROWTH)
    )
    # Heights reorder the merges, so compare the sets that the two ever form.
    expected = {
        frozenset(np.flatnonzero(owner == name))
        for owner in obvious_merges(evidence, cost.model)
        for name in set(owner)
    }
    for merges in range(1, len(afresh.children) + 1):
        labels = afresh.cut(merges)
        assert {frozenset(np.flatnonzero(labels == name)) for name in set(labels)} <= expected
    sizes = evidence.regions[:, SIZE].astype(int)
    cuts = [tree.cut(tree.merges_for(12)).repeat(sizes) for tree in (lazy, afresh)]
    assert naive.agreement(*cuts) > 0.85
