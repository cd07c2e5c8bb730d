"""Mean shift for points in any dimension, and its uses on colours and 3-D scans."""

from .points import cluster
from .result import Clustering

__all__ = ["Clustering", "cluster"]
