"""Photos to time on, and the timers."""

import subprocess
import sys
import time
from pathlib import Path

import imageio.v3 as iio
import numpy as np

SAMPLES = Path(__file__).parents[2] / "sample_images"
MSIMG = [sys.executable, "-m", "msimg"]


def colour_photos(folder=None):
    paths = sorted(Path(folder or SAMPLES).iterdir())
    images = (
        iio.imread(path) for path in paths if path.suffix.lower() in (".png", ".jpg", ".jpeg")
    )
    return [np.ascontiguousarray(image[..., :3]) for image in images if image.ndim == 3]


def mosaic(photos, height=3000, width=4000):
    """Photos side by side at their own size, so that every part is detailed."""
    side = min(min(photo.shape[:2]) for photo in photos)
    rows, columns = -(-height // side), -(-width // side)
    tiles = [np.rot90(photos[i % len(photos)][:side, :side], i // 7) for i in range(rows * columns)]
    strips = [np.hstack(tiles[row * columns : (row + 1) * columns]) for row in range(rows)]
    return np.ascontiguousarray(np.vstack(strips)[:height, :width])


def seconds(function, repeats=3):
    """The best of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def process(command, repeats=3, **options):
    """The best time of a whole process, and its peak memory in megabytes."""
    # Started from a small process, because a child's peak counts the parent that forked it.
    watcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", watcher, *map(str, command)],
            capture_output=True,
            text=True,
            **options,
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        runs.append(tuple(map(float, done.stdout.split())))
    took, peak = min(runs)
    return took, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def each(function, photos, repeats):
    """Seconds for each photo."""
    return seconds(lambda: [function(photo) for photo in photos], repeats) / len(photos)


def in_turn(ours, theirs, photos, repeats=2):
    """The same for two functions, photo by photo, so that a busy spell slows both."""
    times = [[seconds(lambda: f(p), repeats) for f in (ours, theirs)] for p in photos]  # noqa: B023
    return np.mean(times, axis=0)


def row(name, ours, theirs=None, peer="", note=""):
    beside = f"{peer:>9}{theirs:9.4f} s{theirs / ours:7.1f}x" if theirs else " " * 28
    print(f"{name:44}{ours:8.4f} s{beside}  {note}", flush=True)
