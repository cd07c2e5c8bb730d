"""`msimg tune`."""

from typing import Any

import click

from ..errors import OptionError
from . import options
from .headings import HeadedCommand
from .options import Listed, group, option


@click.command(cls=HeadedCommand)
@click.argument("input", type=options.PATH)
@group(
    option(
        "-o --output",
        "The contact sheet's file or folder. [default: beside the input]",
        type=options.PATH,
        metavar="OUT",
    ),
    option("--hs", "The sheet's rows: radii in pixels.", type=Listed(float), metavar="R,..."),
    option(
        "--hr",
        "Its columns: radii in value, where black to white is 100.",
        type=Listed(float),
        metavar="R,...",
    ),
    options.filtering,
    options.min_size,
    options.reading,
    options.force,
    options.quiet,
    options.jobs,
)
def tune(**given: Any) -> None:
    """Find bandwidths at which the number of segments is stable.

    Writes a contact sheet of the textbook rule over a grid of hs and hr, and prints nothing but
    the flags that it recommends.

    \b
    Examples:
      msimg tune photo.png                        writes photo_tune.png
      msimg tune photo.png --hs 8,16,32 --hr 4,8,16
      msimg segment scan.tif $(msimg tune scan.tif)
    """
    import os
    from pathlib import Path

    from ..batch.tasks.tune import TuneTask
    from ..files.formats import is_zarr
    from ..files.read_options import ReadOptions
    from ..options import Options, flags, take
    from .running import PIPE, run_batch

    name, hs, hr = given["input"], given.pop("hs"), given.pop("hr")
    if os.path.isdir(name) and not is_zarr(Path(name)):
        raise OptionError(f"tune takes one image, and {name} is a folder")
    if (given["output"] or name) == PIPE:
        raise OptionError("standard output carries the flags, so name the sheet with -o")
    task = TuneTask("tune", take(Options, given), take(ReadOptions, given), hs=hs, hr=hr)
    (report,) = run_batch(task, given | {"inputs": [name]}, finish=False)
    words = [flags(report.settings or {})]
    for flag in (
        "bands",
        "axes",
        "spacing",
        "nodata",
    ):  # without which the file would be read otherwise
        if (value := getattr(task.read_options, flag)) is not None:
            words.append(
                f"--{flag} {','.join(map(str, value)) if isinstance(value, tuple) else value}"
            )
    print(*words, *["--per-slice"] * task.read_options.per_slice)
