"""Clustering beside scikit-learn's MeanShift, and the memory that a million points take."""

import subprocess
import sys
import time

import numpy as np

from msimg.clustering import cluster

BANDWIDTHS = {2: 2.0, 3: 2.0, 16: 6.0}  # for blobs of deviation 1


def blobs(count, clusters, dims, seed=0, gap=10):
    """Points in unit Gaussians whose centres are at least `gap` apart, and their blobs."""
    rng, centres = np.random.default_rng(seed), []
    while len(centres) < clusters:
        centre = rng.uniform(0, 1.6 * gap * clusters ** (1 / dims), dims)
        if all(np.linalg.norm(centre - other) > gap for other in centres):
            centres.append(centre)
    truth = np.arange(count) % clusters
    points = rng.normal(size=(count, dims))
    points += np.array(centres)[truth]
    return points, truth


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def compare(count, dims):
    from sklearn.cluster import MeanShift
    from sklearn.metrics import adjusted_rand_score
    from threadpoolctl import threadpool_limits

    points, bandwidth, binned = blobs(count, 5, dims)[0], BANDWIDTHS[dims], count > 10_000
    options = {"bandwidth": bandwidth, "seeds": "cells" if binned else "all"}
    runs = [timed(cluster, points, **options) for _ in range(4)]
    ours, result = min(runs, key=lambda run: run[0])
    # In 16 dimensions it starts OpenMP threads for every step, which stall on a busy machine.
    with threadpool_limits(1):
        theirs, rival = timed(MeanShift(bandwidth=bandwidth, bin_seeding=binned).fit, points)
    print(
        f"{count:>9,} {dims:>4} {'cells' if binned else 'all':>6} {ours:>8.3f} {theirs:>13.2f} "
        f"{theirs / ours:>6.0f}x {adjusted_rand_score(result.labels, rival.labels_):>6.3f}",
        flush=True,
    )


def overlapping():
    """What starting from cells costs where basins meet in dense data."""
    from sklearn.metrics import adjusted_rand_score

    points = blobs(10_000, 6, 2, gap=3)[0]
    labels = [cluster(points, bandwidth=1.2, seeds=seeds).labels for seeds in ("all", "cells")]
    print(f"overlapping blobs, cells against all points: ARI {adjusted_rand_score(*labels):.3f}")


def million(dims):
    """Print the seconds and this process's peak memory, the points included."""
    import resource

    points = blobs(1_000_000, 5, dims)[0]
    cluster(points[:100], bandwidth=1.0)  # loads the compiled code
    seconds, result = timed(cluster, points, bandwidth=BANDWIDTHS[dims])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 1e6 if sys.platform == "darwin" else 1e6 / 1024
    print(f"1,000,000 points in {dims}-D: {seconds:.2f} s, {peak:.0f} MB, {result.count} clusters")


def main():
    # First, since a child's peak memory starts from its parent's.
    for dims in BANDWIDTHS:
        code = f"from tests.benchmarks.clustering import million; million({dims})"
        subprocess.run([sys.executable, "-c", code], check=True)
    print("   points dims  seeds  msimg s scikit-learn s   ratio    ARI")
    for count in 10_000, 100_000:
        for dims in BANDWIDTHS:
            compare(count, dims)
    overlapping()


if __name__ == "__main__":
    main()
