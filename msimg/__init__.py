"""Mean shift smoothing, segmentation and clustering."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import InputError, MsimgError, OptionError

if TYPE_CHECKING:
    from .filtering import filter
    from .segmentation import Segmentation, edge, segment

__version__ = "0.1.0"
__all__ = ["InputError", "MsimgError", "OptionError", "Segmentation", "edge", "filter", "segment"]

# Imported on first use, so that `msimg --help` need not load NumPy.
_HOMES = {
    "filter": "filtering",
    "segment": "segmentation",
    "edge": "segmentation",
    "Segmentation": "segmentation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'msimg' has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
