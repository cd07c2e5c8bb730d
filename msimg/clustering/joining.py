"""Joining basins that no clear dip in the density parts: a long group's pieces, and strays."""

import numpy as np

from ..runtime.arrays import Array
from .ascent import Ends
from .basins import Basins, Climber, nearest

# All chosen.
NEIGHBOURS = 10  # of each start, along whose links the density is followed
DIP = 0.4  # a pass is clear below this share of the lower peak,
CLEAR = 2.1  # and this far below it in the root of a count, whose noise is about 0.4
MOST_COUNTED = 2000  # samples; more would make ever slighter dips clear


def joined(climb: Climber, basins: Basins, starts: Array) -> Basins:
    """`starts` are the points from which the paths of `basins` began."""
    weights = np.broadcast_to(climb.density.samples.weights, len(climb.density.samples.points))
    unit = weights.sum() / min(np.count_nonzero(weights), MOST_COUNTED)
    peaks = basins.modes.densities / unit
    pairs, passes = _passes(climb, basins.labels, starts)
    owners = list(range(len(peaks)))  # a denser mode has a lower number

    def owner(mode: int) -> int:
        while owners[mode] != mode:
            owners[mode] = owners[owners[mode]]
            mode = owners[mode]
        return mode

    for i in np.argsort(-passes, kind="stable").tolist():
        higher, lower = sorted(map(owner, pairs[i].tolist()))
        if not _is_clear(peaks[lower], passes[i] / unit):
            owners[lower] = higher
    groups = np.array([owner(mode) for mode in range(len(peaks))])
    standing = np.array([_is_clear(peak, 0.0) for peak in peaks])
    standing[0] = True
    held = standing[groups[basins.labels]]
    if (strays := ~standing[groups]).any():  # which touch no group
        near = nearest(starts[held], basins.modes.points[groups[strays]])
        groups[strays] = groups[basins.labels[held][near]]
    kept, labels = np.unique(groups, return_inverse=True)
    modes = Ends(*(column[kept] for column in basins.modes))
    return Basins(modes, labels[basins.labels], basins.stops, labels[basins.stop_labels])


def _is_clear(peak: float, dip: float) -> bool:
    return bool(dip < DIP * peak and peak**0.5 - dip**0.5 > CLEAR)


def _passes(climb: Climber, labels: Array, starts: Array) -> tuple[Array, Array]:
    """For links between near starts of two basins: those basins, and the least density on it."""
    from scipy.spatial import KDTree

    count = min(NEIGHBOURS + 1, len(starts))
    others = np.reshape(KDTree(starts).query(starts, count)[1], -1)
    links = np.c_[np.arange(len(starts)).repeat(count), others]
    links = links[labels[links[:, 0]] != labels[links[:, 1]]]
    if not len(links):
        return links, np.empty(0)
    ends = starts[links]
    along = np.concatenate([ends[:, 0], ends[:, 1], ends.mean(axis=1)])
    densities = climb.density.climb(along, climb.tol, 0).densities
    return labels[links], densities.reshape(3, -1).min(axis=0)
