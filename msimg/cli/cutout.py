"""`msimg cutout`."""

from typing import Any

import click

from . import options
from .headings import HeadedCommand
from .options import Listed, group, option


class Places(Listed):
    """X,Y pairs, as the (row, column) pairs that the library takes."""

    def __init__(self, count: int) -> None:
        super().__init__(float)
        self.count = count

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[Any, ...]:
        numbers = super().convert(value, param, ctx)
        if len(numbers) != 2 * self.count:
            self.fail(f"{value!r} is not {param.metavar}", param, ctx)
        return tuple(number for x, y in zip(numbers[::2], numbers[1::2]) for number in (y, x))


_point = {"type": Places(1), "multiple": True, "metavar": "X,Y"}
_hints = group(
    option("--keep", "A point on the object, from the top left. It may be repeated.", **_point),
    option("--drop", "A point that is not on it. It may be repeated.", **_point),
    option("--box", "The object lies within these corners.", type=Places(2), metavar="X0,Y0,X1,Y1"),
    option(
        "--markers",
        "An image of the same size, with green scribbles to keep and red ones to drop.",
        type=options.PATH,
        metavar="FILE",
    ),
)
_reading = group(options.mask, options.nodata, options.bands, options.axes)


@click.command(cls=HeadedCommand)
@group(options.inputs, _hints, options.model, _reading, options.batch)
def cutout(**flags: Any) -> None:
    """Cut an object out, onto transparency.

    With no hints it takes the main subject. `msimg segment photo.jpg --emit html` writes a page
    on which to click points. An INPUT is a file, a folder, or - for standard input.

    \b
    Examples:
      msimg cutout photo.jpg                      writes photo_cutout.png
      msimg cutout photo.jpg --keep 240,160 --drop 30,200
      msimg cutout photo.jpg --box 100,20,380,300 --model dinov2
    """
    from ..batch.tasks.cutout import cutout_task
    from .running import run_batch

    run_batch(cutout_task(flags), flags)
