"""A picture of clusters, their modes and some of the paths that lead there."""

import colorsys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import require
from ..runtime.arrays import Array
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
    points: Array,
    result: Clustering,
    names: Sequence[str],
    title: str = "",
    colours: Array | None = None,
    marked: Array | None = None,
) -> Any:
    """A matplotlib figure, with all modes, or those `marked`, numbered from 1.

    One column is drawn against the density, and more than two on their principal axes.
    """
    figure, dims, labels = _figure(8), len(names), result.labels
    axes, shown = figure.add_subplot(), _thinned(len(points))
    paths = result.trace(points[shown[:MOST_PATHS]])
    colours = label_colours(result.count) if colours is None else colours
    centre, basis = np.zeros(dims), np.eye(dims)
    if dims > 2:
        centre = points[shown].mean(axis=0)
        basis = np.linalg.eigh(np.cov(points[shown].T, ddof=0))[1][:, :-3:-1]
        names = [f"principal axis {i} of {_listed(names)}" for i in (1, 2)]

    def flat(path: Path) -> Array:
        if dims == 1:
            return np.array([path.points[:, 0], path.densities])
        return np.asarray((path.points - centre) @ basis).T

    cloud = Path(points[shown], result.density(points[shown]) if dims == 1 else np.empty(0))
    size = float(np.clip(20_000 / len(shown), 2, 25))
    axes.scatter(*flat(cloud), s=size, c=colours[labels[shown]] / 255, linewidths=0)
    for i, path in enumerate(paths):
        axes.plot(*flat(path), color="black", lw=0.5, alpha=0.45, label=None if i else "paths")
    modes = flat(Path(result.modes, result.densities))[:, slice(None) if marked is None else marked]
    axes.scatter(*modes, s=90, marker="X", c="black", edgecolors="white", zorder=3, label="modes")
    for number, mode in enumerate(modes.T[:MOST_NUMBERS], 1):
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


def draw_scan(points: Array, faces: Array, labels: Array, title: str = "", up: str = "z") -> Any:
    """A matplotlib figure of a scan's surfaces, from two sides."""
    figure, shown = _figure(13), _thinned(len(points))
    colours = label_colours(labels.max() + 1)[labels] / 255
    size, extent = float(np.clip(60_000 / len(shown), 2, 25)), np.ptp(points, axis=0)
    for place, azimuth in (1, -60), (2, 120):
        axes = figure.add_subplot(1, 2, place, projection="3d")
        axes.view_init(30, azimuth, vertical_axis=up)
        if 0 < len(faces) <= 2 * MOST_POINTS:
            mesh = axes.plot_trisurf(*points.T, triangles=faces, antialiased=False, shade=False)
            mesh.set_facecolor(colours[faces[:, 0]] * _lighting(points[faces])[:, None])
        else:
            axes.scatter(*points[shown].T, s=size, c=colours[shown], linewidths=0, depthshade=False)
        axes.set_box_aspect(extent.clip(extent.max() / 20), zoom=0.9)
        axes.set(xlabel="x", ylabel="y", zlabel="z")
        axes.locator_params(nbins=4)
    figure.suptitle(_legible(title), parse_math=False)
    return figure


def _lighting(triangles: Array) -> Array:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facing = np.abs(normals @ [0.48, 0.6, 0.64]) / np.linalg.norm(normals, axis=1).clip(1e-300)
    return np.asarray(0.6 + 0.39 * facing)


def _figure(inches: float) -> Any:
    figures = require("matplotlib.figure", "plot", "plotting")
    return figures.Figure((inches, 6.5), layout="constrained")


def _thinned(count: int) -> Array:
    return np.random.default_rng(0).permutation(count)[:MOST_POINTS]


def _listed(names: Sequence[str]) -> str:
    text = ", ".join(names)
    return text if len(text) <= 50 else f"{len(names)} columns"


def _legible(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
