import numpy as np
import pytest
from sklearn.cluster import MeanShift
from sklearn.metrics import adjusted_rand_score

import msimg
from msimg.clustering import cluster
from msimg.clustering.stability import stable_run

from ..benchmarks.clustering import blobs
from ..benchmarks.spreads import spreads

KERNELS = "flat", "biweight", "gaussian"
PROFILES = {  # k and -k'
    "flat": (lambda t: (1 - t) * (t < 1), lambda t: 1.0 * (t < 1)),
    "biweight": (lambda t: (1 - t) ** 2 * (t < 1), lambda t: 2 * (1 - t) * (t < 1)),
    "gaussian": (
        lambda t: (np.exp(-t / 2) - np.exp(-4.5)) * (t < 9),
        lambda t: np.exp(-t / 2) / 2 * (t < 9),
    ),
}


class Naive:
    """The formulas, densely and in doubles, with kernels normalised by quadrature."""

    def __init__(self, points, bandwidth, kernel="flat", weights=None):
        count, dims = points.shape
        if np.ndim(bandwidth) < 2:
            bandwidth = np.reshape(bandwidth, (-1, 1, 1)) ** 2 * np.eye(dims)
        self.points, self.names = points, np.broadcast_to(kernel, count)
        self.inverses = np.broadcast_to(np.linalg.inv(bandwidth), (count, dims, dims))
        radii = (np.arange(30_000) + 0.5) / 10_000
        shells = {1: 2, 2: 2 * np.pi, 3: 4 * np.pi, 5: 8 * np.pi**2 / 3}[dims] * radii ** (dims - 1)
        volumes = {name: k(radii**2) @ shells / 10_000 for name, (k, _) in PROFILES.items()}
        weights = np.ones(count) if weights is None else weights
        self.scales = weights / weights.sum() * np.sqrt(np.linalg.det(self.inverses))
        self.scales /= [volumes[name] for name in self.names]

    def terms(self, y, which):
        t = np.einsum("ij,ijk,ik->i", y - self.points, self.inverses, y - self.points)
        return self.scales * sum(p[which](t) * (self.names == n) for n, p in PROFILES.items())

    def density(self, y):
        return self.terms(y, 0).sum()

    def step(self, y):
        pulls = self.terms(y, 1)[:, None, None] * self.inverses
        return np.linalg.solve(pulls.sum(axis=0), np.einsum("ijk,ik->j", pulls, self.points))


def random_options(case, count, dims, rng):
    roots = rng.normal(size=(count, dims, dims))
    matrices = roots @ roots.mT + np.eye(dims)
    weights = rng.exponential(size=count) * (np.arange(count) != 7)
    mixed = rng.choice(KERNELS, count)
    return {
        "weights": {"bandwidth": 1.9, "weights": weights},
        "widths": {"bandwidth": rng.uniform(1, 3, count)},
        "matrix": {"bandwidth": matrices[0]},
        "matrices": {"bandwidth": matrices},
        "mixed": {"bandwidth": 1.9, "kernel": mixed},
        "everything": {"bandwidth": matrices, "kernel": mixed, "weights": weights},
    }[case]


@pytest.mark.parametrize("case", ["weights", "widths", "matrix", "matrices", "mixed", "everything"])
@pytest.mark.parametrize(("dims", "kernel"), [(2, "flat"), (3, "gaussian"), (5, "biweight")])
def test_paths_follow_the_formula_rise_and_converge(case, dims, kernel):
    points = blobs(150, 3, dims, seed=dims, gap=4)[0]
    options = {"kernel": kernel} | random_options(case, 150, dims, np.random.default_rng(dims))
    result, naive = cluster(points, paths=True, **options), Naive(points, **options)
    assert (result.converged, result.unconverged) == (150, 0)
    assert [len(path.points) - 1 for path in result.paths] == result.steps.tolist()
    for path in result.paths:
        assert np.all(np.diff(path.densities) >= -1e-5 * path.densities[1:])
    for path in result.paths[::15]:
        densities = np.array([naive.density(y) for y in path.points])
        np.testing.assert_allclose(path.densities, densities, rtol=1e-4)
        assert np.all(np.diff(densities) > 0)
        for here, there in zip(path.points, path.points[1:]):
            np.testing.assert_allclose(there, naive.step(here), atol=1e-4)
    np.testing.assert_allclose(result.densities, list(map(naive.density, result.modes)), rtol=1e-4)
    assert np.all(np.diff(result.densities) <= 0)


@pytest.mark.parametrize("case", ["weights", "widths", "matrices"])
def test_flat_paths_end_on_a_fixed_point(case):
    points = blobs(300, 3, 2, gap=4)[0]
    options = random_options(case, 300, 2, np.random.default_rng(1))
    result, naive = cluster(points, paths=True, tol=1e-5, **options), Naive(points, **options)
    assert result.unconverged == 0
    for path in result.paths[::10]:
        end = naive.step(path.points[-1])
        assert np.array_equal(naive.step(end), end)


@pytest.mark.parametrize("case", ["weights", "widths", "matrices"])
def test_a_multivariate_kernel_that_is_not_a_sum(case):
    """The norm of two sums is convex, and its paths are not those of any one sum."""
    points, truth = blobs(60, 2, 2, gap=12)
    bandwidth = random_options(case, 60, 2, np.random.default_rng(2))["bandwidth"]
    half = np.arange(60) % 4 < 2

    def sums(t):
        return np.exp(-t) @ half, np.exp(-t) @ ~half

    def gradient(t):
        return -np.exp(-t) * np.where(half, *sums(t)) / np.hypot(*sums(t))

    result = cluster(
        points, bandwidth=bandwidth, kernel=lambda t: np.hypot(*sums(t)), gradient=gradient,
        paths=True,
    )  # fmt: skip
    assert result.unconverged == 0
    assert all(np.all(np.diff(path.densities) > 0) for path in result.paths)
    assert adjusted_rand_score(truth, result.labels) > 0.9
    around = result.modes[0] + 0.05 * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    assert np.all(result.density(around) < result.densities[0])


def test_a_plain_sum_as_a_function_matches_its_name():
    points, (k, slope) = blobs(80, 3, 2, gap=5)[0], PROFILES["biweight"]
    named = cluster(points, bandwidth=2.5, kernel="biweight")
    given = cluster(
        points, bandwidth=2.5, kernel=lambda t: k(t).sum(), gradient=lambda t: -slope(t)
    )
    assert np.array_equal(named.labels, given.labels)
    np.testing.assert_allclose(named.modes, given.modes, atol=0.01)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_product_kernel_multiplies_its_groups(kernel):
    points = blobs(200, 2, 3)[0] * [1, 100, 1]
    result = cluster(points, bandwidth=[250, 2], groups=[[1], [2, 0]], kernel=kernel, paths=True)
    slope = PROFILES[kernel][1]
    for path in result.paths[::20]:
        squares = ((points - path.points[0]) / [2, 250, 2]) ** 2
        weights = slope(squares[:, 1]) * slope(squares[:, 0] + squares[:, 2])
        np.testing.assert_allclose(path.points[1], weights @ points / weights.sum(), atol=0.01)
    automatic = cluster(points, groups=[[1], [2, 0]], kernel=kernel)
    assert automatic.count == 2
    assert automatic.bandwidth[0] > 10 * automatic.bandwidth[1]


@pytest.mark.parametrize(("kernel", "bandwidth"), [("gaussian", 1.0), ("biweight", 2.6)])
@pytest.mark.parametrize("turn", [0, 0.7, np.pi / 2])
def test_a_start_on_the_saddle_makes_no_third_mode(kernel, bandwidth, turn):
    blob = np.random.default_rng(0).normal(0, 0.3, (100, 2))
    blob += 2 * np.array([np.cos(turn), np.sin(turn)])
    points = np.vstack([[0, 0], blob, -blob])
    result = cluster(points, bandwidth=bandwidth, kernel=kernel)
    assert result.steps[0] == 0
    assert sorted(result.sizes) == [100, 101]


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_ring_terminates(kernel):
    angles = np.arange(720) * np.pi / 360
    result = cluster(np.c_[np.cos(angles), np.sin(angles)], bandwidth=0.2, kernel=kernel)
    assert result.unconverged == 0
    np.testing.assert_allclose(np.linalg.norm(result.modes, axis=1), 1, atol=0.03)
    gaps = np.linalg.norm(result.modes[:, None] - result.modes, axis=2) + np.eye(result.count)
    assert gaps.min() > 0.1999


def test_the_limit_on_steps_is_counted():
    result = cluster(blobs(200, 2, 2)[0], bandwidth=1, kernel="gaussian", max_iter=2, paths=True)
    assert result.unconverged > 100
    assert result.converged + result.unconverged == 200
    assert max(len(path.points) for path in result.paths) == 3


@pytest.mark.parametrize(("dims", "bandwidth"), [(2, 2.5), (3, 2.5), (16, 6.5)])
@pytest.mark.parametrize("seeds", ["all", "cells"])
def test_agrees_with_scikit_learn(dims, bandwidth, seeds):
    points = blobs(300, 4, dims)[0]
    rival = MeanShift(bandwidth=bandwidth, seeds=points[:60]).fit(points)
    result = cluster(points, bandwidth=bandwidth, seeds=seeds)
    assert adjusted_rand_score(rival.labels_, result.labels) >= 0.99
    assert (
        np.linalg.norm(
            rival.cluster_centers_[rival.labels_] - result.modes[result.labels], axis=1
        ).max()
        < 0.3
    )


def test_large_sets_start_from_cells_whatever_the_threads():
    points, truth = blobs(30_000, 4, 3)
    results = [cluster(points, bandwidth=2.5, jobs=jobs) for jobs in (1, 3)]
    assert len(results[0].starts) < 3000
    assert adjusted_rand_score(truth, results[0].labels) > 0.999
    assert np.array_equal(results[0].labels, results[1].labels)
    assert np.array_equal(results[0].modes, results[1].modes)


@pytest.mark.parametrize("count", range(2, 13))
def test_blobs_are_counted_at_any_scale(count):
    for dims, scale in (2, 1e-6), (3, 1e6), (16, 10.0 ** (count - 7)):
        points, truth = blobs(60 * count, count, dims, seed=count, gap=8)
        result = cluster((points + 1e6) * scale)
        assert (result.count, result.stable) == (count, True)
        assert adjusted_rand_score(truth, result.labels) > 0.99


@pytest.mark.parametrize(
    "points",
    [blobs(n, 1, dims)[0] for n, dims in [(1, 2), (30, 2), (500, 2), (5000, 3)]]
    + [np.ones((50, 3))],
)
def test_without_a_stable_run_there_is_one_cluster(points):
    result = cluster(points)
    assert (result.count, result.stable) == (1, False)


def test_distant_outliers_cost_no_digits():
    points, truth = blobs(600, 3, 2)
    far = cluster(np.vstack([points, points + 1e11, [1e30, 0]]), bandwidth=2.5)
    assert adjusted_rand_score([*truth, *truth + 3, 6], far.labels) == 1
    assert cluster(np.vstack([points, [1e9, 0]])).sizes.tolist() == [200, 200, 200, 1]


def test_weights_count_as_copies_and_weightless_points_are_labelled():
    points, copies = blobs(90, 3, 2)[0], np.arange(90) % 4
    points[0] = 500
    weighted = cluster(points, bandwidth=3, weights=copies)
    repeated = cluster(points.repeat(copies, axis=0), bandwidth=3)
    np.testing.assert_allclose(weighted.modes, repeated.modes, atol=1e-4)
    assert np.array_equal(weighted.labels.repeat(copies), repeated.labels)


def test_adaptive_bandwidths_separate_clusters_of_very_different_spread():
    points, truth = spreads(0)
    result = cluster(points, adaptive=True)
    assert adjusted_rand_score(truth, result.labels) > 0.95
    assert np.median(result.factors[truth == 3]) > 10 * np.median(result.factors[truth == 0])
    assert adjusted_rand_score(truth, cluster(points).labels) < 0.8


def test_new_points_are_labelled_by_their_basin():
    points = blobs(400, 4, 2, gap=4)[0]
    result = cluster(points, bandwidth=1.5)
    assert np.array_equal(result.predict(points), result.labels)
    assert result.predict(result.modes[1]).tolist() == [1]
    assert result.predict([[1e6, 1e6]])[0] == result.modes.sum(axis=1).argmax()
    with pytest.raises(msimg.InputError, match="2 columns"):
        result.predict(np.ones((4, 3)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bandwidth": 0}, "bandwidth must be a positive"),
        ({"bandwidth": "wide"}, "bandwidth"),
        ({"bandwidth": [1, 2]}, "give groups"),
        ({"bandwidth": [1, -1, 1]}, r"bandwidth\[1\]"),
        ({"bandwidth": 1e-200}, "too small"),
        ({"bandwidth": [[1, 2], [2, 1]]}, "not positive definite"),
        ({"bandwidth": [[1, 0.5], [0, 1]]}, "not symmetric"),
        ({"bandwidth": [np.eye(2), np.eye(2), -np.eye(2)]}, "sample 2 is not positive definite"),
        ({"weights": [1, -2, 1]}, r"weights\[1\] is negative"),
        ({"weights": [0, 0, 0]}, "all zero"),
        ({"weights": [1, 1]}, "weights"),
        ({"kernel": ["flat", "box", "flat"]}, "'box'"),
        ({"kernel": np.sum}, "gradient"),
        ({"kernel": np.sum, "gradient": np.ones_like, "bandwidth": 1}, "must decrease"),
        ({"groups": [[0], [0]]}, "groups"),
        ({"groups": [[0], [1]], "bandwidth": [1, 2, 3]}, "2 groups"),
        ({"adaptive": True, "bandwidth": [1, 2, 3]}, "adaptive"),
        ({"seeds": "some"}, "seeds"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(msimg.MsimgError, match=cause):
        cluster([[0, 0], [1, 0], [5, 5]], **options)


@pytest.mark.parametrize("points", [[], [[1, np.nan]], [["a"]], [[1, 2], [3]], np.ones((2, 2, 2))])
def test_bad_points_are_refused(points):
    with pytest.raises(msimg.InputError, match="points must"):
        cluster(points)


def test_the_stable_run_is_the_widest_that_is_not_trivial():
    widths, counts = 2.0 ** np.arange(9), np.array([50, 48, 47, 3, 3, 1, 1, 1, 1])
    assert stable_run(widths, counts, counts == 1) == (3, 5, pytest.approx(128**0.5))
    assert stable_run(widths, counts, counts == 1, tolerance=0.1) == (0, 3, pytest.approx(2))
    assert stable_run(widths, counts, counts < 4) is None
