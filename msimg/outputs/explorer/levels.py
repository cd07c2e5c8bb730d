"""The levels that the page offers, and every segment of them as a node of one tree."""

from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...options import DETAILS, detail_level
from ...runtime.arrays import Array
from ...segmentation.measuring import bands, geometry
from ...segmentation.partition import Partition
from ...segmentation.segmented import SegmentedImage

STOPS = 100  # of the slider, after the first
USUAL_MOST, MOST = 30_000, 300_000  # segments of the finest level; of the one that was asked for


class Levels(NamedTuple):
    """The nodes are 0 for masked pixels, the finest level's segments, and one for each merge."""

    finest: Partition
    flags: list[str]  # for each level, the coarsest first
    ends: list[int]  # for each level, the first node that is not yet made
    current: int
    parents: Array  # for each node; its own number if it has none
    columns: dict[str, Array]  # of each node's measurements


def levels_of(segmented: SegmentedImage) -> Levels:
    hierarchy, partition = segmented.hierarchy, segmented.partition
    if partition.count > MOST:
        raise InputError(f"a page holds {MOST:,} segments, not {partition.count:,}: lower --detail")
    if hierarchy is None:
        leaves = np.arange(partition.count + 1)
        return Levels(partition, [""], [len(leaves)], 0, leaves, _columns(segmented, partition, []))

    names = {level: name for name, level in DETAILS.items()}
    options, regions = segmented.settings.options, segmented.regions
    details = [stop / STOPS for stop in range(STOPS + 1)]
    if options.detail is not None:
        details = sorted({*details, detail_level(options.detail)})
    stops = {f"--detail {names.get(d, f'{d:.12g}')}": hierarchy.merges_at(d) for d in details}
    if options.detail is None:
        own = f"--segments {options.segments}"
        stops[own] = regions.count - partition.count
    else:
        own = list(stops)[details.index(detail_level(options.detail))]
    least = regions.count - max(USUAL_MOST, partition.count)
    flags = sorted((flag for flag in stops if stops[flag] >= least), key=lambda flag: -stops[flag])

    first, last = stops[flags[-1]], stops[flags[0]]
    labels = hierarchy.cut(first)
    finest, children = regions.merged(labels), hierarchy.children[first:last]
    merges = _as_nodes(labels[children], labels[hierarchy.parent[children]], finest.count)
    parents = np.arange(finest.count + 1 + len(merges))
    parents[merges] = parents[finest.count + 1 :, None].copy()
    ends = [finest.count + 1 + stops[flag] - first for flag in flags]
    columns = _columns(segmented, finest, merges.tolist())
    return Levels(finest, flags, ends, flags.index(own), parents, columns)


def _as_nodes(children: Array, parents: Array, count: int) -> Array:
    """The two nodes that each merge joins, from the labels that stand for them."""
    nodes, merges = list(range(count + 1)), []
    for node, (child, parent) in enumerate(zip(children.tolist(), parents.tolist()), count + 1):
        merges.append((nodes[child], nodes[parent]))
        nodes[parent] = node
    return np.array(merges, int).reshape(-1, 2)


def _columns(
    segmented: SegmentedImage, finest: Partition, merges: list[list[int]]
) -> dict[str, Array]:
    """Those of the table's that follow from a segment's parts."""
    table = geometry.places(finest, segmented.image)
    means = bands.means(finest, segmented.image)[1:]
    numbers = segmented.image.band_numbers or range(1, segmented.image.bands + 1)
    averaged = {name: table[name] for name in ("centroid_x", "centroid_y")}
    averaged |= {f"mean_{number}": values for number, values in zip(numbers, means.T)}
    values = np.column_stack(list(averaged.values()))
    weights = table["area"][:, None] * ~np.isnan(values)
    sums = _up_the_tree(np.add, np.dstack([np.nan_to_num(values) * weights, weights]), merges)
    sides = [-table["min_x"], -table["min_y"], table["max_x"], table["max_y"]]
    corners = np.abs(_up_the_tree(np.maximum, np.column_stack(sides), merges))
    with np.errstate(invalid="ignore"):
        columns = dict(zip(averaged, (sums[..., 0] / sums[..., 1]).T))
    return {
        "area": sums[:, 0, 1],
        **dict(zip(("min_x", "min_y", "max_x", "max_y"), corners.T)),
    } | columns


def _up_the_tree(how: np.ufunc, leaves: Array, merges: list[list[int]]) -> Array:
    rows = np.pad(leaves, [(1, len(merges))] + [(0, 0)] * (leaves.ndim - 1))
    for node, (first, second) in enumerate(merges, len(leaves) + 1):
        how(rows[first], rows[second], out=rows[node])
    return rows
