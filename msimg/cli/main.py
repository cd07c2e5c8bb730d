"""The group of commands."""

import importlib
import sys
from typing import Any

import click

from .. import __version__
from ..errors import MsimgError, OptionError
from .console import complain

COMMANDS = {
    "filter": "images",
    "segment": "images",
    "edge": "images",
    "cutout": "cutout",
    "cluster": "cluster",
    "tune": "tune",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f".{COMMANDS[cmd_name]}", __package__), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Errors take one line: status 2 for a wrong command line, and 1 for the rest."""
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            complain(error.format_message())
            sys.exit(2)
        except MsimgError as error:
            complain(str(error))
            sys.exit(2 if isinstance(error, OptionError) else 1)
        except BrokenPipeError:
            sys.exit(141)
        except OSError as error:
            complain(str(error))
            sys.exit(1)


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="msimg")
def cli() -> None:
    """Mean shift smoothing, segmentation and clustering.

    \b
    Examples:
      msimg segment photo.png          writes photo_segmented.png
      msimg filter photos/ -o smooth/  smooths a folder, keeping edges
      msimg edge photo.png --soft      writes each boundary's strength
      msimg cutout photo.png           puts the subject on transparency

    `msimg COMMAND -h` explains each command.
    """
