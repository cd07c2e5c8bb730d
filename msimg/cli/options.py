"""The options that commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ..options import (
    BLOBS,
    DETAILS,
    DEVICES,
    KERNEL_ALIASES,
    KERNELS,
    MODEL,
    SPACES,
    USUAL_COMPACTNESS,
    USUAL_MIN_SIZE,
    Options,
)

F = TypeVar("F", bound=Callable[..., Any])


class Listed(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """Values separated by commas."""

    name = "list"

    def __init__(self, item: Callable[[str], Any]) -> None:
        self.item = item

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[Any, ...]:
        try:
            return tuple(self.item(part.strip()) for part in value.split(","))
        except ValueError:
            self.fail(f"{value!r} is not a list of numbers separated by commas", param, ctx)


def _detail(ctx: Any, param: Any, value: str | None) -> str | float | None:
    try:
        return None if value is None else float(value)
    except ValueError:
        return value


def group(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def option(names: str, help: str, **settings: Any) -> Callable[[Any], Any]:
    if not settings:
        settings = {"is_flag": True}
    return click.option(*names.split(), help=help, show_default="default" in settings, **settings)


PATH = click.Path(readable=False)

inputs = group(
    click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT..."),
    option(
        "-o --output",
        "A file, whose suffix picks the format; a folder; or - for standard output. "
        "By default results go beside their inputs.",
        type=PATH,
        metavar="OUT",
    ),
)
bandwidths = group(
    option(
        "--hs --spatial-radius hs",
        "The window's radius in pixels. Raising it flattens wider areas, and takes longer. "
        "[default: chosen for the image]",
        type=float,
        metavar="R",
    ),
    option(
        "--hr --range-radius hr",
        "The window's radius in value, where black to white is 100. Raising it smooths stronger "
        "edges away. [default: chosen for the image's noise]",
        type=float,
        metavar="R",
    ),
)
kernel = option(
    "--kernel",
    "How a sample's weight falls with distance: "
    "flat (also epanechnikov, uniform), biweight or gaussian.",
    type=click.Choice([*KERNELS, *KERNEL_ALIASES]),
    default=Options.kernel,
    metavar="K",
)
filtering = group(
    kernel,
    option(
        "--space",
        "Where values are compared. In noise, hr is in deviations of the noise; in raw, in the "
        "file's own units. [default: luv for pictures; else noise, or linear with --hr]",
        type=click.Choice(SPACES),
    ),
    option("--fast", "Approximate, at a cost that does not grow with hs."),
    option(
        "--max-iter",
        "The most steps of a path. Lowering it saves time and smooths less.",
        default=Options.max_iter,
        metavar="N",
    ),
    option(
        "--tol",
        "A step this short, in bandwidths, ends a path. Raising it saves time.",
        default=Options.tol,
        metavar="T",
    ),
    option(
        "--device",
        "Filter on the CPU or on an NVIDIA GPU.",
        type=click.Choice(DEVICES),
        default=Options.device,
    ),
)
min_size = option(
    "--min-size",
    "The fewest pixels of a segment. Raising it absorbs specks. "
    f"[default: {USUAL_MIN_SIZE}, but less for clear marks and in drawings]",
    type=int,
    metavar="N",
)
model = option(
    "--model",
    f"For photos, weigh learned features too: {MODEL}, which is downloaded once, or a folder "
    "with its weights.",
    metavar="NAME",
)
levels = group(
    model,
    min_size,
    option(
        "--detail",
        "coarse, medium, fine, or 0 to 1. Raising it gives more segments. [default: medium]",
        callback=_detail,
        shell_complete=lambda ctx, param, start: [
            name for name in DETAILS if name.startswith(start)
        ],
        metavar="D",
    ),
    option("--segments", "Exactly this many segments.", type=int, metavar="N"),
    option("--superpixels", "Exactly this many segments, of similar size.", type=int, metavar="N"),
    option(
        "--compactness",
        "Raising it gives rounder superpixels, which keep to edges less. "
        f"[default: {USUAL_COMPACTNESS:g}]",
        type=float,
        metavar="C",
    ),
    option(
        "--blobs",
        "Label each round object, such as a nucleus or a grain, and the background 0.",
        type=click.Choice(BLOBS),
    ),
    option(
        "--radius",
        "The blobs' usual radius in pixels. Lowering it parts more. [default: estimated]",
        type=float,
        metavar="R",
    ),
    option("--max-size", "The most pixels of a segment.", type=int, metavar="N"),
)
nodata = option("--nodata", "This value marks missing samples.", type=float, metavar="V")
mask = option(
    "--mask",
    "An image of the same size. Pixels that are zero in it take no part.",
    type=PATH,
    metavar="FILE",
)
bands = option(
    "--bands",
    "Use only these bands, counted from 1, such as 4,3,2.",
    type=Listed(int),
    metavar="B,...",
)
axes = option(
    "--axes", "What a file's axes are, if it does not say: ZYX, TYX, CYX, YXC...", metavar="AXES"
)
reading = group(
    mask,
    nodata,
    bands,
    axes,
    option(
        "--spacing",
        "The size of a voxel, in place of the file's.",
        type=Listed(float),
        metavar="Z,Y,X",
    ),
    option("--per-slice", "Treat a volume's slices as separate images."),
)
tiles = group(
    option(
        "--memory",
        "Work in tiles rather than use more than this, such as 2GB. [default: 70% of what is free]",
        metavar="SIZE",
    ),
    option(
        "--tile",
        "Work in tiles of this many pixels a side. The result is the same.",
        type=int,
        metavar="N",
    ),
    option(
        "--scratch",
        "The folder for tiles' temporary files. [default: the output's]",
        type=PATH,
        metavar="DIR",
    ),
    option("--scheduler", "Send the work to this Dask scheduler.", metavar="ADDRESS"),
)
jobs = option("-j --jobs", "The most threads to use. [default: all cores]", type=int, metavar="N")
force = option("--force", "Replace files that are not msimg's own results.")
quiet = option("-q --quiet", "Print errors only.")
batch = group(
    option("-r --recursive", "Search folders within folders, and mirror the tree under -o."),
    option("--format", "The outputs' format, such as png or tif.", metavar="EXT"),
    option(
        "--suffix", "What to add to each name, in place of _filtered and the like.", metavar="TEXT"
    ),
    force,
    option("--resume", "Skip what is already done for the same input and settings."),
    option("--dry-run", "List the outputs, and write nothing."),
    option("--json as_json", "Print an object for each input, in place of the outputs' paths."),
    quiet,
    jobs,
)
