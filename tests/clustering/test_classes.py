"""Exactly N classes of points, colours and segments; and palettes without a count."""

import csv
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import msimg
from msimg.clustering.classes import classify
from msimg.clustering.colours import MOST_CLUSTERED, cluster_colours
from msimg.image.user_arrays import ArrayOptions, from_array

from .. import naive
from ..benchmarks.clustering import blobs
from ..known_answers import DRAWINGS, Fields
from ..scenes import holes, sample


def colours(picture):
    return set(map(tuple, picture.reshape(-1, picture.shape[-1]).tolist()))


@pytest.mark.parametrize("count", [1, 5, 20])
def test_the_error_is_that_of_k_means(count):
    rng = np.random.default_rng(count)
    points, weights = rng.lognormal(size=(6000, 3)), rng.uniform(size=6000)
    labels, centres = classify(points, weights, count)
    peer = KMeans(count, n_init=2, random_state=0).fit(points, sample_weight=weights)
    assert len(np.unique(labels)) == count
    assert np.square(points - centres[labels]).sum(axis=1) @ weights < 1.1 * peer.inertia_


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_points_give_exactly_that_many(count):
    points, truth = blobs(300, 3, 2)
    result = msimg.cluster(points, classes=count)
    assert result.count == len(np.unique(result.labels)) == count
    assert np.mean(result.predict(points) == result.labels) > 0.99
    assert count != 3 or adjusted_rand_score(truth, result.labels) == 1


def test_a_drawings_palette_is_its_own_colours(run):
    pixels, pure = DRAWINGS["badge"]()
    iio.imwrite("a.png", pixels)
    for flags in [], ["--classes", 4]:
        run("cluster", "a.png", *flags)
        picture = iio.imread("a_clusters.png")
        assert len(colours(picture)) == 4
        assert np.abs(picture.astype(int) - pixels)[pure].max() <= 6


def test_a_small_thing_that_stands_out_is_kept(run):
    photo = sample("coffee").copy()
    photo[50:57, 50:57] = 0, 220, 40
    iio.imwrite("a.png", photo)
    run("cluster", "a.png")
    np.testing.assert_allclose(iio.imread("a_clusters.png")[53, 53], [0, 220, 40], atol=8)


def test_cluster_takes_a_mask_and_bands_and_writes_labels(run):
    photo, mask = sample("chelsea")[:90, :120], holes((90, 120))
    iio.imwrite("a.png", photo)
    iio.imwrite("mask.png", mask * np.uint8(255))
    flags = "--mask", "mask.png", "--bands", "3,1", "--classes", 5, "--emit", "labels,palette"
    run("cluster", "a.png", *flags)
    labels, rows = tifffile.imread("a_labels.tif"), Path("a_palette.csv").read_text().split()
    assert np.array_equal(labels > 0, mask)
    assert labels.max() == 5
    for row in csv.DictReader(rows):
        members = photo[labels == int(row["label"])]
        assert int(row["pixels"]) == len(members)
        assert float(row["band3"]) == pytest.approx(members[:, 2].mean(), abs=3)


@pytest.mark.parametrize("flags", [[], ["--tile", 50]])
def test_segments_of_one_class_need_not_touch(run, flags):
    fields = Fields(0)
    truth = (fields.truth - 1) // 3 % 2 * 2 + (fields.truth - 1) % 3 % 2
    tifffile.imwrite("a.tif", (100 * truth + fields.noise(10)).astype(np.float32))
    run("segment", "a.tif", "--classes", 4, "--emit", "classes,labels,mean,csv", *flags)
    classes, labels = tifffile.imread("a_classes.tif"), tifffile.imread("a_labels.tif")
    assert naive.best_overlaps(classes, truth).min() > 0.99
    assert len(np.unique(tifffile.imread("a_segmented.tif"))) == 4 < labels.max()
    rows = csv.DictReader(Path("a_regions.csv").read_text().split())
    assert np.array_equal(np.array([0, *(int(row["class"]) for row in rows)])[labels], classes)
    assert "--classes" in run("segment", "a.tif", "--emit", "classes", status=2).stderr


def test_a_poster_has_that_many_colours_at_every_level():
    result = msimg.segment(sample("coffee"), classes=8)
    for level in result, result.cut(detail="fine"):
        assert len(colours(level.mean())) == level.classes.max() == 8
    assert msimg.segment(np.ones((9, 9)), classes=3).classes.max() == 1


def test_a_large_measurement_keeps_a_class_too_rare_for_the_sample():
    rng, truth = np.random.default_rng(0), np.zeros((500, 600), int)
    truth[:, 250:], truth[300:, :100], truth[7:13, 400:406] = 1, 2, 3
    centres = np.array(
        [[200, 300, 900, 50], [700, 300, 200, 400], [300, 900, 500, 800], [2000] * 4]
    )
    bands = rng.normal(centres[truth], 8).astype(np.float32)
    palette = cluster_colours([from_array(bands, ArrayOptions(channel_axis=-1))[0]])
    assert len(palette.features) <= MOST_CLUSTERED < truth.size
    assert naive.same_partition(palette.labels[0][0], truth)
    assert np.abs(palette.colours - centres[[1, 0, 2, 3]]).max() < 4
