"""A picture of clusters, their modes and some of the paths that lead there."""

import colorsys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import require
from .result import Clustering, Path

MOST_POINTS, MOST_PATHS, MOST_NUMBERS = 30_000, 150, 30


def label_colours(count: int) -> Array:
    """8-bit RGB for each label. Hues a golden angle apart keep the first few distinct."""
    shades = (0.75, 0.85), (0.85, 0.95), (0.8, 0.6), (0.4, 0.9)
    colours = [
        colorsys.hsv_to_rgb((0.6 + i * 0.382) % 1, *shades[i // 3 % 4]) for i in range(count)
    ]
    return np.array(np.rint(np.array(colours) * 255), np.uint8)


def draw(
    points: Array, result: Clustering, names: Sequence[str], title: str = "",
    labels: Array | None = None, colours: Array | None = None,
) -> Any:  # fmt: skip
    """A matplotlib figure of the first `len(names)` columns.

    One column is drawn against the density, and more than two on their principal axes. If
    `labels` take the place of the result's own, the modes go unnumbered.
    """
    figure = require("matplotlib.figure", "plot", "plotting").Figure((8, 6.5), layout="constrained")
    axes, rng, dims = figure.add_subplot(), np.random.default_rng(0), len(names)
    shown = rng.permutation(len(points))[:MOST_POINTS]
    paths = result.trace(points[shown[:MOST_PATHS]])
    numbered, labels = labels is None, result.labels if labels is None else labels
    colours = label_colours(labels.max() + 1) if colours is None else colours
    centre, basis = np.zeros(dims), np.eye(dims)
    if dims > 2:
        centre = points[shown, :dims].mean(axis=0)
        basis = np.linalg.eigh(np.cov(points[shown, :dims].T, ddof=0))[1][:, :-3:-1]
        names = [f"principal axis {i} of {_listed(names)}" for i in (1, 2)]

    def flat(path: Path) -> Array:
        if dims == 1:
            return np.array([path.points[:, 0], path.densities])
        return np.asarray((path.points[:, :dims] - centre) @ basis).T

    cloud = Path(points[shown], result.density(points[shown]) if dims == 1 else np.empty(0))
    size = float(np.clip(20_000 / len(shown), 2, 25))
    axes.scatter(*flat(cloud), s=size, c=colours[labels[shown]] / 255, linewidths=0)
    for i, path in enumerate(paths):
        axes.plot(*flat(path), color="black", lw=0.5, alpha=0.45, label=None if i else "paths")
    modes = flat(Path(result.modes, result.densities))
    axes.scatter(*modes, s=90, marker="X", c="black", edgecolors="white", zorder=3, label="modes")
    for number, mode in enumerate(modes.T[: MOST_NUMBERS * numbered], 1):
        box = {"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.8}
        axes.annotate(number, mode, (7, 7), textcoords="offset points", bbox=box)
    # Names come from the user's file, where a dollar sign does not mean mathematics.
    axes.set_xlabel(_legible(names[0]), parse_math=False)
    axes.set_ylabel("density" if dims == 1 else _legible(names[1]), parse_math=False)
    axes.set_title(_legible(title), parse_math=False)
    if dims > 2 or (dims == 2 and np.ndim(result.bandwidth) == 0):
        axes.set_aspect("equal", "datalim")  # so that a round window would look round
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def _listed(names: Sequence[str]) -> str:
    text = ", ".join(names)
    return text if len(text) <= 50 else f"{len(names)} columns"


def _legible(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
