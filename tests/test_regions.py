"""The region kernels against slow references."""

import numpy as np
import pytest
import shapely
from rasterio.features import rasterize
from scipy import ndimage

from msimg.engine.workspace import Workspace
from msimg.kernels import cost, tree
from msimg.kernels.evidence import LENGTH, NORMAL, PERIMETER
from msimg.kernels.labelling import ABOVE, BEHIND, LEFT, PRESENT
from msimg.options import Options
from msimg.regions import polygons
from msimg.regions.evidence import Evidence
from msimg.regions.field import Field
from msimg.regions.hierarchy import Hierarchy
from msimg.regions.merging import linked_regions
from msimg.regions.starting import start
from msimg.scene import from_array
from msimg.spaces import Space, empty_planes
from msimg.survey import Survey

from . import naive
from .scenes import holes, patches, sample


def regions_of(classes, values, joins=(), min_size=1, tile=None):
    """The merging stage, on the components of a (z, y, x) image of classes."""

    def link(box):
        part, planes = classes[box.slices], empty_planes(1, box.shape)
        planes[0, ..., : box.shape[2]] = values[box.slices]
        links = sum(
            (part == np.roll(part, 1, axis)) * bit for axis, bit in enumerate((BEHIND, ABOVE, LEFT))
        )
        return ((links | PRESENT) * (part > 0)).astype(np.uint8), planes

    return linked_regions(link, (*classes.shape, 1), joins, min_size, Workspace(tile=tile))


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
    scene, _ = from_array(image, None, mask, None)
    from msimg.arrays import Box

    field = Field(scene, Space("raw", offset=(0.0,)), 1.0, Box((0, 5, 0), (1, 30, 50)), True)
    blurred = [
        ndimage.gaussian_filter(a, 2.5, mode="constant", radius=6)
        for a in (image * mask, 1.0 * mask)
    ]
    np.testing.assert_allclose(
        field.crop(field.blur(field.values, 2.5)[0])[0], np.divide(*blurred)[5:30], rtol=1e-4
    )


def test_the_tree_is_greedy(monkeypatch):
    """With every border scored afresh, the fast merge takes the steps of an obvious one."""
    scene, _ = from_array(sample("chelsea")[60:130, 120:220], "auto", None, None)
    _, _, evidence, model = start(scene, Survey(scene), Options(hs=4), Workspace())
    regions, borders = (
        evidence.regions.copy(),
        {tuple(p): b for p, b in zip(evidence.pairs.tolist(), evidence.borders.copy())},
    )
    hierarchy = Hierarchy.build(Evidence(*(table.copy() for table in evidence)), model)

    from msimg.jit import kernel

    @kernel
    def price(regions, a, b, border, model, terms):
        return int(cost.cost(regions, a, b, border, model, terms, 3) * 1e6)

    owner = np.arange(len(regions))
    while len(set(owner)) > 1 + 12:
        terms = np.ones(len(cost.TERMS), np.float32)
        a, b = min(borders, key=lambda pair: price(regions, *pair, borders[pair], model, terms))
        regions[a] += regions[b]
        regions[a, PERIMETER] -= 2 * borders.pop((a, b))[LENGTH]
        owner[owner == b] = a
        for pair in [pair for pair in borders if b in pair]:
            border, moved = borders.pop(pair), [a if end == b else end for end in pair]
            border[NORMAL:] *= 1 if moved[0] < moved[1] else -1
            borders[min(moved), max(moved)] = borders.get((min(moved), max(moved)), 0) + border
    sizes = evidence.regions[:, 0].astype(int)
    fast = hierarchy.cut(hierarchy.merges_for(12))
    assert tree.GROWTH > 1  # so the two may differ a little
    assert naive.agreement(fast.repeat(sizes), owner.repeat(sizes)) > 0.85
