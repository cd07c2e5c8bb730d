"""`msimg.filter`."""

from typing import Any, Unpack

from ..filtering.smoothing import filter_image, filter_settings
from ..image.statistics import ImageStatistics
from ..image.user_arrays import ArrayOptions, from_array
from ..options import Options, take
from ..runtime import threads
from ..runtime.arrays import Array
from ..runtime.workspace import Workspace
from .keywords import FilterArrayKeywords, defaults_from


@defaults_from(Options, ArrayOptions)
def filter(image: Any, **keywords: Unpack[FilterArrayKeywords]) -> Array:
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
        edges away. The default is 8 in a picture, which is denoised first if it is noisy. In a
        measurement it follows the noise.
    kernel : {"flat", "biweight", "gaussian"}
        How a sample's weight falls with its distance.
    space : {"luv", "lab", "noise", "linear", "raw"}, optional
        Where values are compared. The default is "luv" for pictures. For measurements it is
        "noise", or "linear" if `hr` is given. In "noise", `hr` is in deviations of the noise, and
        in "raw", in the image's own units.
    denoise : bool
        Remove noise and keep detail, in place of flattening. `hr` then scales the strength, from 1.
    fast : bool
        Use an approximation whose cost does not grow with `hs`.
    max_iter, tol
        A path ends after `max_iter` steps, or after a step shorter than `tol` bandwidths.
    device : {"cpu", "cuda"}
        Where the paths are computed.
    channel_axis : int or None, optional
        The axis of the channels, all of which count as data; None if there is none. By default,
        a three-axis array whose last axis has 3 or 4 entries is RGB or RGBA. Beyond 8 bits, a
        fourth that never reaches full scale is data.
    mask : array of the image's shape without channels, optional
        Only pixels where it is true take part. Nor do transparent or wholly missing ones.
    spacing : sequence of float, optional
        The distance between pixels along each axis.
    nodata : float, optional
        The value that marks missing samples. A pixel that has it in every channel is masked.
    jobs : int, optional
        The most threads to use. The default is all cores.

    Returns
    -------
    array of the same shape and type, in which masked pixels are unchanged
    """
    options = take(Options, keywords)
    masked, layout = from_array(image, take(ArrayOptions, keywords))
    with threads.budget(keywords.get("jobs")):
        statistics = ImageStatistics(masked)
        settings = filter_settings(statistics, options)
        return layout.picture(filter_image(masked, statistics, settings, Workspace()))
