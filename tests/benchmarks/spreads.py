"""Clusters of very different spread, under fixed, adaptive, mixed and multivariate kernels.

Each method gets its best bandwidth from one series, judged against the truth, so the table shows
what it can do and how easy that bandwidth is to hit.
"""

import numpy as np

from msimg.clustering import cluster

CENTRES = np.array([[0, 0], [0.7, 0], [5, 0], [20, 5]])
DEVIATIONS = np.array([0.08, 0.08, 0.6, 3.0])
BANDWIDTHS = 0.1 * 2 ** (np.arange(13) / 2)
SEEDS = range(5)


def spreads(seed, each=100):
    truth = np.arange(4 * each) % 4
    noise = np.random.default_rng(seed).normal(size=(len(truth), 2))
    return CENTRES[truth] + noise * DEVIATIONS[truth, None], truth


def fixed(points, bandwidth):
    return cluster(points, bandwidth=bandwidth)


def adaptive(points, bandwidth):
    return cluster(points, bandwidth=bandwidth, adaptive=True)


def multi_kernel(points, bandwidth):
    """The peaked biweight where points are dense, and the long Gaussian where they are sparse."""
    factors = cluster(points, bandwidth=1.0, adaptive=True).factors
    kernels = np.where(factors < 1, "biweight", "gaussian")
    return cluster(points, bandwidth=bandwidth, kernel=kernels)


def multivariate(points, bandwidth):
    """K is the 8-norm of a narrow density and a fainter one ten times as wide.

    The narrow one leads where it is high, and the wide one elsewhere. A norm of convex sums is
    convex, but no sum of one term for each point.
    """

    def terms(t):
        return np.array([np.exp(-t / 2), np.exp(-t / 200) / 4])

    def kernel(t):
        return np.linalg.norm(terms(t).sum(axis=1), 8)

    def gradient(t):
        both = terms(t)
        sums = both.sum(axis=1)
        return -((sums / np.linalg.norm(sums, 8)) ** 7 / [2, 200]) @ both

    return cluster(points, bandwidth=bandwidth, kernel=kernel, gradient=gradient, seeds="cells")


def main():
    from sklearn.metrics import adjusted_rand_score

    sets = [spreads(seed) for seed in SEEDS]

    def score(method, bandwidth):
        results = [(method(points, bandwidth), truth) for points, truth in sets]
        agreement = np.mean([adjusted_rand_score(truth, r.labels) for r, truth in results])
        return agreement, np.median([result.count for result, _ in results])

    print(f"4 clusters of deviations {DEVIATIONS.tolist()}, over {len(sets)} seeds")
    print("method               bandwidth  mean ARI  clusters  bandwidths with ARI > 0.9")
    for method in fixed, adaptive, multi_kernel, multivariate:
        scores = np.array([score(method, bandwidth) for bandwidth in BANDWIDTHS])
        best = scores[:, 0].argmax()
        print(
            f"{method.__name__:<20} {BANDWIDTHS[best]:>9.2f} {scores[best, 0]:>9.3f} "
            f"{scores[best, 1]:>9.0f}  {(scores[:, 0] > 0.9).sum()} of {len(BANDWIDTHS)}"
        )
    for method in fixed, adaptive:
        agreement, count = score(method, None)
        print(f"{method.__name__:<20} {'stable':>9} {agreement:>9.3f} {count:>9.0f}")


if __name__ == "__main__":
    main()
