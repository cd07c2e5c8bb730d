"""Bandwidths for the textbook rule, by the stability of the number of segments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array, Box
from .engine import threads
from .engine.workspace import Workspace
from .options import Options
from .regions.merging import TEXTBOOK, mode_regions
from .regions.partition import Partition
from .scene import Scene
from .settings import resolve, rounded
from .stability import Run, stable_run
from .survey import Survey

SAMPLE = 160_000  # pixels
STEPS = 2.0 ** (np.arange(-6, 8) / 3)  # the series of hr, as multiples of the automatic one
TOLERANCE = 0.15  # counts this close are the same


@dataclass(frozen=True)
class Tuning:
    scene: Scene  # the part of the image that was tried
    sampling: str  # how it was taken, if it is not the whole
    rows: list[float]  # hs
    columns: list[float]  # the hr to show
    series: list[float]  # the hr that were counted
    counts: Array  # (row, series)
    shown: dict[tuple[float, float], Partition]
    row: int
    run: Run | None  # in that row
    hs: float
    hr: float


def tune(
    survey: Survey, options: Options, hs: Sequence[float] | None, hr: Sequence[float] | None
) -> Tuning:
    usual = resolve(survey, options)
    scene, step, sampling = _sample(survey)
    spread = (1, 1.5) if scene.volume else (0.5, 1, 2)
    rows = sorted(set(hs or [rounded(usual.hs * step * factor) for factor in spread]))
    columns = sorted(set(hr or [rounded(usual.hr * factor) for factor in (0.5, 1, 2, 4)]))
    series = sorted({*columns, *(rounded(usual.hr * factor) for factor in STEPS)})
    min_size = max(options.min_size // step**2, min(options.min_size, 4))

    def segments(hs: float, hr: float) -> Partition:
        settings = replace(usual, hs=hs / step, hr=hr, space=replace(usual.space, unit=hr))
        return mode_regions(scene, settings, TEXTBOOK, min_size, Workspace())

    grid = [(hs, hr) for hs in rows for hr in series]
    results = dict(zip(grid, threads.each(segments, *zip(*grid))))
    counts = np.reshape([results[pair].count for pair in grid], (len(rows), -1))
    # One segment says nothing, and nor do specks, whose number only the minimum size limits.
    valid = scene.size if scene.valid is None else np.count_nonzero(scene.valid[()])
    trivial = (counts <= 1) | (counts > valid / (8 * max(min_size, 4)))
    trivial |= np.less(series, math.hypot(*survey.noise(usual.space)))
    runs = [stable_run(series, *row, TOLERANCE) for row in zip(counts, trivial)]
    widths = [series[run.stop - 1] / series[run.start] if run else 0 for run in runs]
    row = max(range(len(rows)), key=lambda i: (round(widths[i], 1), -abs(i - len(rows) // 2)))
    if widths[row] < 1.5:  # two neighbours can agree by chance
        row, run = len(rows) // 2, None
    else:
        run = runs[row]
    best = (rows[row], rounded(run.centre)) if run else (rows[row] if hs else usual.hs, usual.hr)
    shown = {pair: results[pair] for pair in grid if pair[1] in columns}
    return Tuning(scene, sampling, rows, columns, series, counts, shown, row, run, *best)


def _sample(survey: Survey) -> tuple[Scene, int, str]:
    """A photo is thinned, which keeps its noise. Of anything else, a well-filled part is taken."""
    scene, step, box = survey.scene, 1, Box.of(survey.scene.shape)
    if survey.is_photo:
        step = max(round(math.sqrt(scene.size / SAMPLE)), 1)
    elif scene.size > 2 * SAMPLE:
        depth = min(scene.shape[0], 32)
        side = math.isqrt(2 * SAMPLE // depth)
        middle = np.array(scene.shape) / 2
        starts = np.maximum(middle - np.array([depth, side, side]) / 2, 0).astype(int)
        central = Box(
            tuple(starts.tolist()),
            tuple(np.minimum(starts + (depth, side, side), scene.shape).tolist()),
        )
        boxes = [central, *box.split((depth, side, side))]
        valid = scene.valid
        box = central if valid is None else max(boxes, key=lambda box: valid[box.slices].sum())
    pixels, present = scene.read(box, (1, step, step))
    sampling = f"every {step} pixels" if step > 1 else "a part" if box.size < scene.size else ""
    return replace(scene, pixels=pixels.copy(), valid=present), step, sampling
