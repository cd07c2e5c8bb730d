"""Bandwidths for the textbook rule, by the stability of the number of segments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..clustering.stability import Run, stable_run
from ..filtering.settings import comparable, resolve, rounded
from ..image.masked import MaskedImage
from ..image.statistics import ImageStatistics
from ..options import USUAL_MIN_SIZE, Options
from ..runtime import threads
from ..runtime.arrays import Array, Box
from ..runtime.workspace import Workspace
from ..segmentation.classical.merging import TEXTBOOK, mode_regions
from ..segmentation.classical.rounds import Smallness
from ..segmentation.segmented import SegmentedImage

SAMPLE = 160_000  # pixels
STEPS = 2.0 ** (np.arange(-6, 8) / 3)  # the series of hr, as multiples of the automatic one
TOLERANCE = 0.15  # counts this close are the same


@dataclass(frozen=True)
class Tuning:
    image: MaskedImage  # the part of the image that was tried
    sampling: str  # how it was taken, if it is not the whole
    rows: list[float]  # hs
    columns: list[float]  # the hr to show
    series: list[float]  # the hr that were counted
    counts: Array  # (row, series)
    shown: dict[tuple[float, float], SegmentedImage]
    row: int
    run: Run | None  # in that row
    hs: float
    hr: float


def tune(
    statistics: ImageStatistics,
    options: Options,
    hs: Sequence[float] | None,
    hr: Sequence[float] | None,
) -> Tuning:
    # The flags that are recommended give hr, so the space is the one that an hr implies.
    usual = resolve(
        statistics, replace(options, space=statistics.space(options.space, relative=True).name)
    )
    image, step, sampling = _sample(statistics)
    spread = (1, 1.5) if image.volume else (0.5, 1, 2)
    rows = sorted(set(hs or [rounded(usual.hs * step * factor) for factor in spread]))
    columns = sorted(set(hr or [rounded(usual.hr * factor) for factor in (0.5, 1, 2, 4)]))
    series = sorted({*columns, *(rounded(usual.hr * factor) for factor in STEPS)})
    min_size = USUAL_MIN_SIZE if options.min_size is None else options.min_size
    min_size = max(min_size // step**2, min(min_size, 4))
    compared = comparable(image, statistics, usual.space, Workspace())

    def segments(hs: float, hr: float) -> SegmentedImage:
        settings = replace(usual, hs=hs / step, hr=hr, space=replace(usual.space, unit=hr))
        regions = mode_regions(compared, settings, TEXTBOOK, Smallness(min_size), Workspace())
        return SegmentedImage(image, settings, regions, regions, None)

    grid = [(hs, hr) for hs in rows for hr in series]
    results = dict(zip(grid, threads.each(segments, *zip(*grid))))
    counts = np.reshape([results[pair].partition.count for pair in grid], (len(rows), -1))
    # One segment says nothing, and nor do specks, whose number only the minimum size limits.
    valid = image.size if image.valid is None else np.count_nonzero(image.valid[()])
    trivial = (counts <= 1) | (counts > valid / (8 * max(min_size, 4)))
    trivial |= np.less(series, math.hypot(*statistics.noise(usual.space)))
    runs = [stable_run(series, *row, TOLERANCE) for row in zip(counts, trivial)]
    widths = [series[run.stop - 1] / series[run.start] if run else 0 for run in runs]
    row = max(range(len(rows)), key=lambda i: (round(widths[i], 1), -abs(i - len(rows) // 2)))
    if widths[row] < 1.5:  # two neighbours can agree by chance
        row, run = len(rows) // 2, None
    else:
        run = runs[row]
    best = (rows[row], rounded(run.centre)) if run else (rows[row] if hs else usual.hs, usual.hr)
    shown = {pair: results[pair] for pair in grid if pair[1] in columns}
    return Tuning(image, sampling, rows, columns, series, counts, shown, row, run, *best)


def _sample(statistics: ImageStatistics) -> tuple[MaskedImage, int, str]:
    """A photo is thinned, which keeps its noise. Of anything else, a well-filled part is taken."""
    image, step, box = statistics.image, 1, Box.of(statistics.image.shape)
    if statistics.is_photo:
        step = max(round(math.sqrt(image.size / SAMPLE)), 1)
    elif image.size > 2 * SAMPLE:
        depth = min(image.shape[0], 32)
        side = math.isqrt(2 * SAMPLE // depth)
        middle = np.array(image.shape) / 2
        starts = np.maximum(middle - np.array([depth, side, side]) / 2, 0).astype(int)
        central = Box(
            tuple(starts.tolist()),
            tuple(np.minimum(starts + (depth, side, side), image.shape).tolist()),
        )
        boxes = [central, *box.split((depth, side, side))]
        valid = image.valid
        box = central if valid is None else max(boxes, key=lambda box: valid[box.slices].sum())
    pixels, present = image.read(box, (1, step, step))
    sampling = f"every {step} pixels" if step > 1 else "a part" if box.size < image.size else ""
    return replace(image, pixels=pixels.copy(), valid=present), step, sampling
