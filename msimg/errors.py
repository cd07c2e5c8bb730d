"""The errors that a user can act on. Each message names the cause in one line."""

import importlib
from typing import Any


class MsimgError(Exception):
    """Anything that msimg refuses or cannot do."""


class InputError(MsimgError, ValueError):
    """An array or a file that cannot be processed as it is."""


class OptionError(MsimgError, ValueError):
    """An option, or a combination of options, that makes no sense."""


def require(module: str, extra: str, purpose: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MsimgError(
            f"{purpose} needs the '{extra}' extra ({error}): "
            f"run pip install '.[{extra}]' in msimg's source folder"
        ) from error
