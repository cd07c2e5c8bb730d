"""The textbook rule: link pixels, join like regions, and absorb small ones.

Each round decides from the means of the round before, so tiles can take it side by side.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...filtering.modes import ModeFinder
from ...filtering.settings import FilterSettings
from ...filtering.window import VALUES
from ...image.masked import MaskedImage
from ...image.spaces import ABSENT, unrolled
from ...runtime.arrays import Array, Box, Extent, Ints
from ...runtime.workspace import Handle, Workspace
from ..partition import Partition, Tile
from . import labelling, linking, rounds
from .labelling import FIRST, SIZE, SUMS
from .rounds import Smallness
from .seams import Ports, Seams, SharedPixels, find_shared_pixels, meeting_ports

# For a box: each pixel's links to its neighbours, and the planes of values to average.
Linker = Callable[[Box], tuple[Array, Array]]


class Rule(NamedTuple):
    spatial_tolerance: float  # pixels link when their modes are this close in position, in hs,
    range_tolerance: float  # and in value, in hr
    joins: tuple[float, ...] = ()  # a round for each: regions join when their means are this close
    cell: float = math.inf  # in hr; modes in different cells of values this wide never link
    blend: float | None = None  # in hr; a pixel this far up an edge's slope joins one side
    grid: Ints | None = None  # the sides of a grid of pixels whose lines no link crosses


FILTER_SHARE = 0.7  # of an image's progress
TEXTBOOK = Rule(spatial_tolerance=0.15, range_tolerance=0.05, joins=(0.5,))


class Graph(NamedTuple):
    """A tile's regions. Rows count only the tile's own pixels."""

    table: Array
    edges: Array
    rows: Array  # the row that each of the first labels has become
    ports: Array  # the row that each port has become

    def report(self) -> Ports:
        return Ports(self.ports, self.table[self.ports])


def mode_regions(
    image: MaskedImage, settings: FilterSettings, rule: Rule, small: Smallness, workspace: Workspace
) -> Partition:
    finder = ModeFinder(image, settings)
    spatial_tolerance = min(rule.spatial_tolerance * settings.hs, 1e9)
    tolerances = linking.Tolerances(
        image.relative_spacing, spatial_tolerance, rule.range_tolerance, 1 / rule.cell
    )
    channels, margin = unrolled(image.bands), int(rule.blend is not None)

    def link(box: Box) -> tuple[Array, Array]:
        around = box.grown((margin,) * 3, image.shape)
        modes, width = finder.modes(around), around.shape[2]
        links, rows = np.empty(around.shape, np.uint8), np.zeros((3, modes.shape[3]), np.float32)
        linking.link_modes(modes, tolerances, links, rows, channels)
        if rule.blend is not None:
            modes[:, ..., width:] = ABSENT  # so that a row's ends have no neighbours beyond
            pulls = np.empty(modes.shape[1:], np.float32)
            linking.find_blends(modes, width, rule.blend, pulls, channels)
            linking.link_blends(pulls, links)
        if rule.grid:
            links &= linking.within_cells(around, rule.grid)
        if around == box:
            return links, modes[VALUES:]
        inner = box.within(around)
        return links[inner].copy(), modes[VALUES:, *inner].copy()

    return linked_regions(link, image.pixels.shape, rule.joins, small, workspace, FILTER_SHARE)


def linked_regions(
    link: Linker,
    shape: Ints,
    joins: tuple[float, ...],
    small: Smallness,
    workspace: Workspace,
    share: float = 0,
) -> Partition:
    """Merge the components that `link` gives, in an image of (z, y, x, channels)."""
    boxes, shape = workspace.tiles(shape), shape[:3]
    small = small._replace(size=min(small.size, 1 << 62))
    started = workspace.map(functools.partial(_start, link, shape, workspace), boxes, share=share)
    pixels, graphs, shared, reports = map(list, zip(*started))
    seams = None
    if len(boxes) > 1:
        counts = [len(report.rows) for report in reports]
        seams = Seams(meeting_ports(boxes, shared, counts, workspace), reports)
    for handle in shared:
        handle.drop()
    del started

    def totals() -> list[Array]:
        return seams.totals if seams else [reports[0].table]

    def advance(step: Callable[..., tuple[Handle[Graph], Ports, bool]], *more: list[Array]) -> bool:
        """Take a round in every tile, and say whether anything merged."""
        results = workspace.map(step, graphs, totals(), *more)
        for graph in graphs:
            graph.drop()
        graphs[:], news, changes = zip(*results)
        if seams:
            seams.update(list(news))
        return any(changes)

    for range_tolerance in joins:
        advance(functools.partial(_join, range_tolerance, workspace))
    # A round at least doubles every small region that has a neighbour, so few are needed.
    merging = max(small.size, small.faint_size) > 1
    while merging:
        hosts = [np.empty((0, 2), np.int64)]
        if seams:
            offers = workspace.map(functools.partial(_offer, small), graphs, totals())
            hosts = seams.least(offers)
        merging = advance(functools.partial(_absorb, small, workspace), hosts)

    finished = workspace.map(functools.partial(_finish, workspace), pixels, graphs, totals())
    for handle in pixels + graphs:
        handle.drop()
    names = np.concatenate([firsts for _, firsts in finished])
    names.sort()
    names = names[np.concatenate([[True], names[1:] != names[:-1]])]
    tiles = [
        Tile(box, rows, np.searchsorted(names, firsts).astype(np.int32))
        for box, (rows, firsts) in zip(boxes, finished)
    ]
    return Partition(shape, len(names) - 1, tiles, workspace)


def _start(
    link: Linker, shape: Ints, workspace: Workspace, box: Box
) -> tuple[Handle[Array], Handle[Graph], Handle[SharedPixels], Ports]:
    rimmed = box.with_rim(shape)
    links, values = link(rimmed)
    labels = np.empty(rimmed.shape, np.int32)
    count = labelling.label(links, labels, np.empty(rimmed.size + 2, np.int32))
    table = np.zeros((count, SUMS + len(values)), np.int64)
    edges = np.empty((3 * rimmed.size + 1, 2), np.int32)
    found = labelling.tabulate(
        labels, values, Extent.of(box, shape), table, edges, unrolled(len(values))
    )
    table[0] = 0
    table[0, FIRST] = -1
    shared_pixels, ports = find_shared_pixels(labels, box, shape)
    graph = Graph(table, edges[:found].copy(), np.arange(count, dtype=np.int32), ports)
    return (
        workspace.keep(labels),
        workspace.keep(graph),
        workspace.keep(shared_pixels),
        graph.report(),
    )


def _whole(graph: Graph, totals: Array) -> tuple[Array, Array]:
    """The table with ports' whole regions in place of their shares, and its means."""
    table = graph.table.copy() if len(totals) else graph.table
    table[graph.ports] = totals
    means = np.empty((len(table), table.shape[1] - SUMS), np.float32)
    rounds.mean_values(table, means, unrolled(means.shape[1]))
    return table, means


def _any_small(table: Array, small: Smallness) -> bool:
    return bool((table[:, SIZE] < max(small.size, small.faint_size)).any())


def _hosts(small: Smallness, graph: Graph, totals: Array) -> tuple[Array, Array]:
    table, means = _whole(graph, totals)
    hosts = np.empty((len(table), 2), np.int64)
    edges = graph.edges if _any_small(table[1:], small) else graph.edges[:0]
    rounds.choose_hosts(table, means, edges, small, hosts, unrolled(means.shape[1]))
    return table, hosts


def _offer(small: Smallness, handle: Handle[Graph], totals: Array) -> Array:
    """The best host that this tile knows for each of its ports."""
    if not _any_small(totals, small):
        return np.full((len(totals), 2), rounds.NOBODY)
    graph = handle.get()
    offers: Array = _hosts(small, graph, totals)[1][graph.ports]
    return offers


def _absorb(
    small: Smallness, workspace: Workspace, handle: Handle[Graph], totals: Array, port_hosts: Array
) -> tuple[Handle[Graph], Ports, bool]:
    graph = handle.get()
    table, hosts = _hosts(small, graph, totals)
    hosts[graph.ports] = port_hosts
    numbers = np.empty(len(table), np.int32)
    return _contract(graph, numbers, rounds.absorb(table, graph.edges, hosts, numbers), workspace)


def _join(
    range_tolerance: float, workspace: Workspace, handle: Handle[Graph], totals: Array
) -> tuple[Handle[Graph], Ports, bool]:
    graph = handle.get()
    means, numbers = _whole(graph, totals)[1], np.empty(len(graph.table), np.int32)
    count = rounds.join(means, graph.edges, range_tolerance, numbers, unrolled(means.shape[1]))
    return _contract(graph, numbers, count, workspace)


def _contract(
    graph: Graph, numbers: Array, count: int, workspace: Workspace
) -> tuple[Handle[Graph], Ports, bool]:
    changed = count < len(numbers)
    if changed:
        table, edges = np.zeros((count, graph.table.shape[1]), np.int64), np.empty_like(graph.edges)
        remaining = rounds.contract(graph.table, graph.edges, numbers, table, edges)
        graph = Graph(table, edges[:remaining].copy(), numbers[graph.rows], numbers[graph.ports])
    return workspace.keep(graph), graph.report(), changed


def _finish(
    workspace: Workspace, pixels: Handle[Array], handle: Handle[Graph], totals: Array
) -> tuple[Handle[Array], Array]:
    """Each pixel's row, and each row's first pixel in the whole image."""
    graph = handle.get()
    firsts = graph.table[:, FIRST].copy()
    firsts[graph.ports] = totals[:, FIRST]
    return workspace.keep(graph.rows.take(pixels.get())), firsts
