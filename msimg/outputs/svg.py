"""Segments as SVG shapes, and their borders as SVG lines."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..files.colours import to_srgb
from ..runtime.arrays import Array
from .curves.tracing import Tracing, trace
from .pictures import merge_greys
from .segmented_file import SegmentedFile

# Smoothed edges would let the ground show as hairlines between neighbours, so a copy of the opaque
# shapes lies beneath them, with outlines this wide.
UNDERLAY = 2


def write_svg(path: Path, file: SegmentedFile) -> None:
    (segmented,), (frame,) = file.frames, file.original.frames
    tracing = trace(segmented, frame.alpha)
    colours, opacities = tracing.colours, tracing.opacities
    if icc_profile := file.original.metadata.icc_profile:
        colours = to_srgb(colours, icc_profile)
    outlines = [""] * len(colours)
    for label, chains in tracing.chains.rings:
        outlines[label] += _path_data(tracing, chains) + "z"

    def shape(label: int) -> str:
        colour = f'"#{bytes(colours[label]).hex()}"'
        rest = (
            f"stroke={colour}" if opacities[label] == 1 else f'fill-opacity="{opacities[label]:g}"'
        )
        return f'<path id="segment-{label}" fill={colour} {rest} d="{outlines[label]}"/>'

    opaque = [label for label in range(1, len(colours)) if opacities[label] == 1]
    sheer = [label for label in range(1, len(colours)) if opacities[label] < 1]
    lines, clip = [], ""
    if frame.valid is not None or len(sheer) or segmented.has_background:
        uses = (f'<use xlink:href="#segment-{label}"/>' for label in opaque)
        lines, clip = ['<clipPath id="inside">', *uses, "</clipPath>"], ' clip-path="url(#inside)"'
    lines.append(
        f'<use xlink:href="#opaque" stroke-width="{UNDERLAY}" stroke-linejoin="bevel"{clip}/>'
    )
    lines += (
        '<g stroke-width="0"><g id="opaque">',
        *map(shape, opaque),
        "</g></g>",
        *map(shape, sheer),
    )
    _write(path, file, lines)


def write_lines(path: Path, file: SegmentedFile) -> None:
    (segmented,), (frame,) = file.frames, file.original.frames
    options = segmented.settings.options
    hierarchy = segmented.hierarchy if options.soft else None
    drawn = replace(segmented, partition=segmented.regions) if hierarchy else segmented
    tracing = trace(drawn, frame.alpha)
    rims = segmented.has_background  # a blob's is drawn, but not an image's or a mask's
    inner = np.flatnonzero((tracing.chains.pairs[:, 1] > 0) | rims)
    greys = np.full(len(inner), 255)
    if hierarchy:
        merges = hierarchy.joining(tracing.chains.pairs[inner].astype(np.int32))
        greys = merge_greys(hierarchy, segmented.partition.count)[merges]
    data = defaultdict(list)
    for chain, grey in zip(inner.tolist(), greys.tolist()):
        data[grey].append(_path_data(tracing, [chain]))

    def colour(grey: int) -> str:
        return "#" + f"{255 - grey if options.invert else grey:02x}" * 3

    pen = f'stroke-width="{options.width:g}" stroke-linecap="round" stroke-linejoin="round"'
    strokes = (f'<path stroke="{colour(g)}" d="{"".join(data[g])}"/>' for g in sorted(data) if g)
    ground = f'<rect width="100%" height="100%" fill="{colour(0)}"/>'
    _write(path, file, [ground, f'<g fill="none" {pen}>', *strokes, "</g>"])


def _path_data(tracing: Tracing, chains: list[int]) -> str:
    """Relative moves between rounded points, so that no error adds up and neighbours agree."""
    parts = [tracing.pieces[n] if n >= 0 else tracing.pieces[~n][::-1, ::-1] for n in chains]
    unit = 10**tracing.decimals
    rounded: Array = np.rint(np.concatenate(parts) * unit)
    start, moves = rounded[0, 0] / unit, (rounded[:, 1:] - rounded[:, :1]) / unit
    words = [f"M{start.real:.10g} {start.imag:.10g}"]
    for row in (np.ascontiguousarray(moves).view(float) + 0.0).tolist():
        straight = row[:2] == [0, 0] and row[2:4] == row[4:]
        words.append(
            ("l%.10g %.10g" if straight else "c" + " ".join(["%.10g"] * 6))
            % tuple(row[4 * straight :])
        )
    return "".join(words).replace(" -", "-")


def _write(path: Path, file: SegmentedFile, lines: list[str]) -> None:
    _, height, width = file.frames[0].partition.shape
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    path.write_text("\n".join([f"<svg {spaces} {size}>", *lines, "</svg>\n"]), "ascii")
