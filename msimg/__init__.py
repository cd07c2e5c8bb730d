"""Mean shift smoothing, segmentation and clustering."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import InputError, MsimgError, OptionError

if TYPE_CHECKING:
    from .api.cutout import cutout
    from .api.files import cutout_files, edge_files, filter_files, segment_files
    from .api.filter import filter
    from .api.segment import Segmentation, edge, segment
    from .batch.runner import Report
    from .clustering import Clustering, cluster

__version__ = "0.2.0"
__all__ = [
    "Clustering",
    "InputError",
    "MsimgError",
    "OptionError",
    "Report",
    "Segmentation",
    "cluster",
    "cutout",
    "cutout_files",
    "edge",
    "edge_files",
    "filter",
    "filter_files",
    "segment",
    "segment_files",
]

# Imported on first use, so that `msimg --help` need not load NumPy.
_HOMES = {
    "cutout": "api.cutout",
    "filter": "api.filter",
    **dict.fromkeys(["segment", "edge", "Segmentation"], "api.segment"),
    **dict.fromkeys(["cluster", "Clustering"], "clustering"),
    **dict.fromkeys(["filter_files", "segment_files", "edge_files", "cutout_files"], "api.files"),
    "Report": "batch.runner",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'msimg' has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
