"""Mean shift smoothing, segmentation and clustering."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import InputError, MsimgError, OptionError

if TYPE_CHECKING:
    from .batch.api import edge_files, filter_files, segment_files
    from .clustering import Clustering, cluster
    from .filtering import filter
    from .segmentation import Segmentation, edge, segment

__version__ = "0.1.0"
__all__ = [
    "Clustering",
    "InputError",
    "MsimgError",
    "OptionError",
    "Segmentation",
    "cluster",
    "edge",
    "edge_files",
    "filter",
    "filter_files",
    "segment",
    "segment_files",
]

# Imported on first use, so that `msimg --help` need not load NumPy.
_HOMES = {
    "filter": "filtering",
    **dict.fromkeys(["segment", "edge", "Segmentation"], "segmentation"),
    **dict.fromkeys(["cluster", "Clustering"], "clustering"),
    **dict.fromkeys(["filter_files", "segment_files", "edge_files"], "batch.api"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'msimg' has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
