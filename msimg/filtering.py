"""Smoothing that keeps edges."""

from collections.abc import Sequence
from typing import Any

from .arrays import Array, Grid
from .engine import threads
from .engine.workspace import Workspace
from .modes import ModeFinder
from .options import Options
from .scene import ChannelAxis, Scene, from_array
from .settings import Settings, resolve
from .survey import Survey


def filter(
    image: Any,
    *,
    hs: float | None = None,
    hr: float | None = None,
    kernel: str = "flat",
    space: str | None = None,
    fast: bool = False,
    max_iter: int = 100,
    tol: float = 0.01,
    device: str = "cpu",
    channel_axis: ChannelAxis = "auto",
    mask: Any = None,
    spacing: Sequence[float] | None = None,
    jobs: int | None = None,
) -> Array:
    """Give each pixel the value of the mode that its mean shift path reaches.

    Parameters
    ----------
    image : array of (rows, columns) or (slices, rows, columns), with or without channels
        Any real type. It is not modified.
    hs : float, optional
        The window's radius in pixels of the finest axis. Raising it flattens wider areas.
        The default is 8, or about 4 in a volume.
    hr : float, optional
        The window's radius in value, where black to white is 100. Raising it smooths stronger
        edges away. The default is 8, or more in a noisy image.
    kernel : {"flat", "biweight", "gaussian"}
        How a sample's weight falls with its distance.
    space : {"luv", "lab", "linear", "raw"}, optional
        Where values are compared. The default is "luv" for pictures and "linear" for
        measurements. In "raw", `hr` is in the image's own units.
    fast : bool
        Use an approximation whose cost does not grow with `hs`.
    max_iter, tol
        A path ends after `max_iter` steps, or after a step shorter than `tol` bandwidths.
    device : {"cpu", "cuda"}
        Where the paths are computed.
    channel_axis : int or None, optional
        The axis of the channels, all of which count as data; None if there is none. By default,
        a three-axis array whose last axis has 3 or 4 entries is RGB or RGBA.
    mask : array of the image's shape without channels, optional
        Only pixels where it is true take part. Nor do transparent, NaN and infinite ones.
    spacing : sequence of float, optional
        The distance between pixels along each axis.
    jobs : int, optional
        The most threads to use. The default is all cores.

    Returns
    -------
    array of the same shape and type, in which masked pixels are unchanged
    """
    options = Options(
        hs=hs, hr=hr, kernel=kernel, space=space, fast=fast, max_iter=max_iter, tol=tol,
        device=device,
    )  # fmt: skip
    scene, layout = from_array(image, channel_axis, mask, spacing)
    with threads.budget(jobs):
        return layout.picture(filter_scene(scene, resolve(Survey(scene), options), Workspace()))


def filter_scene(scene: Scene, settings: Settings, workspace: Workspace) -> Grid:
    finder = ModeFinder(scene, settings)
    shape = scene.pixels.shape
    return workspace.assemble(
        shape, scene.pixels.dtype, finder.filtered, workspace.tiles(shape), share=0.9
    )
