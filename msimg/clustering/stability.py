"""Choosing a bandwidth by stability: structure that is real survives a range of bandwidths."""

from typing import Any, NamedTuple

import numpy as np


class Run(NamedTuple):
    """The entries from `start` up to, but not including, `stop`."""

    start: int
    stop: int
    centre: float  # the geometric mean of its first and last bandwidths


def stable_run(bandwidths: Any, counts: Any, trivial: Any, tolerance: float = 0.0) -> Run | None:
    """The widest run, in log bandwidth, of two or more entries that have the same count.

    `bandwidths` are in order, rising or falling. No run holds an entry where `trivial` is true.
    Counts are the same if the largest is at most `1 + tolerance` times the smallest. Of equally
    wide runs, the first is taken.
    """
    logs = np.log(np.asarray(bandwidths, float))
    counts, trivial = np.asarray(counts, float), np.asarray(trivial, bool)
    best, widest = None, 0.0
    for start in range(len(logs)):
        rest = counts[start:]
        level = np.maximum.accumulate(rest) <= np.minimum.accumulate(rest) * (1 + tolerance)
        stop = start + int(np.logical_and.accumulate(level & ~trivial[start:]).sum())
        # The margin keeps rounding from deciding between runs of a geometric series.
        if stop > start and (width := abs(logs[stop - 1] - logs[start])) > widest + 1e-9:
            best, widest = (
                Run(start, stop, float(np.exp((logs[start] + logs[stop - 1]) / 2))),
                width,
            )
    return best
