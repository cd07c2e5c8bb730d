"""The contact sheet of `tune`: a picture for each pair of bandwidths, over a chart of counts."""

import math
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..image.display import Display
from ..image.statistics import ImageStatistics
from ..outputs import pictures
from ..runtime.arrays import Array
from .search import Tuning

CELL, GAP, CAPTION, CHART = 340, 10, 24, 300
INK, FAINT, MARK = "#222222", "#dddddd", "#cdeccd"
LINES = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"


def contact_sheet(tuning: Tuning, title: str) -> Array:
    image = tuning.image
    tall, wide = (
        np.multiply(image.shape, image.relative_spacing)[1:]
        * CELL
        / max(np.multiply(image.shape, image.relative_spacing)[1:])
    )
    size = max(round(wide), 1), max(round(tall), 1)
    across, down = max(size[0], 250) + GAP, size[1] + CAPTION + GAP
    width, top = max(GAP + across * len(tuning.columns), 900), 44 + down * len(tuning.rows)
    sheet = Image.new("RGB", (width, top + CHART), "white")
    pen, show = ImageDraw.Draw(sheet), Display(ImageStatistics(image))
    pen.font = ImageFont.load_default(15)
    pen.text((GAP, 12), title, INK, ImageFont.load_default(17))
    for (hs, hr), segmented in tuning.shown.items():
        left, upper = GAP + across * tuning.columns.index(hr), 44 + down * tuning.rows.index(hs)
        middle = np.s_[image.shape[0] // 2 : image.shape[0] // 2 + 1,]
        picture = Image.fromarray(show(pictures.mean_colours(segmented)[middle])[0])
        method = Image.Resampling.NEAREST if size[0] > picture.width else Image.Resampling.LANCZOS
        sheet.paste(picture.resize(size, method), (left, upper + CAPTION))
        pen.text(
            (left, upper + 3), f"hs {hs:g}, hr {hr:g}: {segmented.partition.count} segments", INK
        )
    _chart(pen, tuning, 70, top + 30, width - 110, top + CHART - 50)
    return np.asarray(sheet)


def _chart(pen: Any, tuning: Tuning, left: int, top: int, right: int, bottom: int) -> None:
    series, decades = tuning.series, max(math.ceil(math.log10(max(tuning.counts.max(), 1))), 1)

    def x(hr: float) -> float:
        return left + (right - left) * math.log(hr / series[0]) / math.log(series[-1] / series[0])

    def y(count: float) -> float:
        return bottom - (bottom - top) * math.log10(max(count, 1)) / decades

    if run := tuning.run:
        pen.rectangle((x(series[run.start]), top, x(series[run.stop - 1]), bottom), MARK)
        pen.text((x(run.centre), top - 4), f"stable at hs {tuning.hs:g}", INK, anchor="mb")
    for decade in range(decades + 1):
        pen.line((left, y(10**decade), right, y(10**decade)), FAINT)
        pen.text((left - 8, y(10**decade)), str(10**decade), INK, anchor="rm")
    free = -math.inf
    for hr in series:
        if x(hr) > free:
            pen.text((x(hr), bottom + 8), f"{hr:g}", INK, anchor="mt")
            free = x(hr) + 1.5 * pen.textlength(f"{hr:g}") + 8
    pen.text(((left + right) / 2, bottom + 28), "hr", INK, anchor="mt")
    pen.text((GAP, top - 28), "segments", INK)
    for row, (hs, counts) in enumerate(zip(tuning.rows, tuning.counts)):
        colour = LINES[row % len(LINES)]
        pen.line([(x(hr), y(count)) for hr, count in zip(series, counts)], colour, 3, "curve")
        pen.text((right + 16, top + 20 * row), f"hs {hs:g}", colour)
