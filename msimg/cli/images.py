"""`msimg filter`, `segment` and `edge`."""

from typing import Any

import click

from ..options import Options
from ..outputs.kinds import kinds_of
from . import options
from .headings import HeadedCommand
from .options import Listed, group, option

_kinds = kinds_of("segment")
_first = group(options.inputs, options.bandwidths, options.filtering)
_last = group(options.reading, options.tiles, options.batch)


@click.command(cls=HeadedCommand)
@_first
@option("--denoise", "Remove noise and keep detail. --hr then scales its strength, from 1.")
@_last
def filter(**flags: Any) -> None:
    """Smooth images and keep their edges.

    Each pixel takes the value of the mode that its mean shift path reaches.
    An INPUT is a file, a folder, or - for standard input.

    \b
    Examples:
      msimg filter photo.jpg                      writes photo_filtered.png
      msimg filter photo.jpg --hs 32 --hr 12 --fast
      msimg filter night.jpg --denoise
      msimg filter scans/ -r -o smooth/
      cat a.png | msimg filter - -o - > b.png
    """
    _run("filter", flags)


@click.command(cls=HeadedCommand)
@group(_first, options.levels)
@option(
    "--classes",
    "Group the segments into exactly this many classes, whether they touch or not.",
    type=int,
    metavar="N",
)
@option(
    "--emit",
    f"What to write: {', '.join(_kinds)}. [default: {_kinds[0]}]",
    type=Listed(str),
    metavar="KIND,...",
)
@option(
    "--measure",
    "Another image of the same size, whose bands the table has too.",
    type=options.PATH,
    metavar="FILE",
)
@_last
def segment(**flags: Any) -> None:
    """Divide images into segments.

    Mean shift regions are merged by colour, texture and boundary evidence, down to the chosen
    detail. With --hs or --hr, and neither --detail nor --segments, the textbook rule is used
    instead. An INPUT is a file, a folder, or - for standard input.

    \b
    Examples:
      msimg segment photo.jpg                     writes photo_segmented.png
      msimg segment photo.jpg --detail coarse --emit overlay,labels,csv
      msimg segment photo.jpg --segments 200 -o poster.svg
      msimg segment photo.jpg --classes 8         a poster in eight colours
      msimg segment photo.jpg --superpixels 500 --emit labels,graph
      msimg segment nuclei.tif --blobs bright --emit csv,overlay
      msimg segment scene.tif --hs 8 --hr 8 --min-size 50 --emit gpkg
    """
    _run("segment", flags)


@click.command(cls=HeadedCommand)
@group(_first, options.levels)
@option(
    "--soft", "Draw every boundary in the grey of its strength. Any threshold gives closed lines."
)
@option(
    "--width", "The lines' thickness in pixels.", type=float, default=Options.width, metavar="W"
)
@option("--invert", "Draw black on white.")
@_last
def edge(**flags: Any) -> None:
    """Draw the boundaries of segments.

    The lines are closed, one pixel thick, and white on black. The segments are those of
    `msimg segment`. An INPUT is a file, a folder, or - for standard input.

    \b
    Examples:
      msimg edge photo.jpg                        writes photo_edges.png
      msimg edge photo.jpg --detail coarse
      msimg edge photo.jpg --soft -o strength.png
      msimg edge photo.jpg --width 2 --invert -o lines.svg
    """
    _run("edge", flags)


def _run(command: str, flags: dict[str, Any]) -> None:
    from ..batch.tasks.images import image_task
    from .running import run_batch

    run_batch(image_task(command, flags), flags)
