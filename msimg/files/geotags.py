"""A GeoTIFF's tags, which outputs copy. GDAL interprets them, but for the plainest cases."""

import math
from html import escape, unescape
from typing import Any
from xml.etree import ElementTree

import numpy as np

from .raster import Band, Metadata

GDAL_NOTES = 42112
PIXEL_SCALE, TIE_POINTS, MATRIX, GEO_KEYS, GEO_TEXT = 33550, 33922, 34264, 34735, 34737
GEOTAGS = PIXEL_SCALE, TIE_POINTS, MATRIX, GEO_KEYS, 34736, GEO_TEXT, 50844
MODEL_KEY, RASTER_KEY, CITATION_KEY, USER_DEFINED = 1024, 1025, 3073, 32767
PIXEL_IS_AREA, PIXEL_IS_POINT = [RASTER_KEY, 0, 1, 1], [RASTER_KEY, 0, 1, 2]
_ROLES = dict(zip(Band._fields, ["description", "unittype", "scale", "offset"]))

Tags = tuple[tuple[Any, ...], ...]  # as tifffile's extratags


def tags_of(page: Any) -> Tags:
    return tuple(
        (tag.code, tag.dtype, tag.count, tag.value, True)
        for tag in page.tags
        if tag.code in GEOTAGS
    )


def with_system(tags: Tags, wkt: str) -> Tags:
    """With a coordinate system that GeoTIFF's keys cannot spell, in a citation that GDAL reads."""
    text = f"ESRI PE String = {wkt}|".encode()
    keys = [1, 1, 0, 3, MODEL_KEY, 0, 1, USER_DEFINED, *PIXEL_IS_AREA]
    keys += CITATION_KEY, GEO_TEXT, len(text), 0
    place = [tag for tag in tags if not GEO_KEYS <= tag[0] <= GEO_TEXT]
    return (*place, (GEO_KEYS, "H", len(keys), keys, True), (GEO_TEXT, "s", 0, text, True))


def is_plain(page: Any) -> bool:
    """Whether it has at most a north-up grid or control points, and one no-data value."""
    scale = page.tags.valueof(PIXEL_SCALE, (1, 1))
    several = "NODATA_VALUES" in page.tags.valueof(GDAL_NOTES, "")
    return min(scale[:2]) > 0 and MATRIX not in page.tags and not several


def plain_place(page: Any) -> Metadata:
    scale, ties = map(page.tags.valueof, (PIXEL_SCALE, TIE_POINTS))
    if scale is None or ties is None:
        return Metadata(geotags=tags_of(page))
    keys = np.reshape(page.tags.valueof(GEO_KEYS, ()), (-1, 4)).tolist()
    column, row = np.add(ties[:2], 0.5 * (PIXEL_IS_POINT in keys)).tolist()
    left, top = ties[3] - column * scale[0], ties[4] + row * scale[1]
    return placed(tags_of(page), (scale[0], 0.0, left, 0.0, -scale[1], top))


def placed(tags: Tags, transform: tuple[float, ...]) -> Metadata:
    a, b, _, d, e, _ = transform
    spacing = 1.0, math.hypot(b, e), math.hypot(a, d)
    return Metadata(geotags=tags, transform=transform, spacing=spacing)


def bands_of(page: Any) -> tuple[Band, ...]:
    """What still holds after filtering. The other notes may be statistics, or a camera's data."""
    items = ElementTree.fromstring(page.tags.valueof(GDAL_NOTES) or "<none/>")
    bands = [Band()] * page.samplesperpixel
    for field, role in _ROLES.items():
        for item in items.iterfind(f"Item[@role='{role}'][@sample]"):
            sample, kind = int(item.attrib["sample"]), type(getattr(Band(), field))
            bands[sample] = bands[sample]._replace(**{field: kind(unescape(item.text or ""))})
    return tuple(bands)


def notes_of(bands: tuple[Band, ...]) -> bytes | None:
    notes = ElementTree.Element("GDALMetadata")
    for sample, band in enumerate(bands):
        for role, value, usual in zip(_ROLES.values(), band, Band()):
            if value != usual:
                attributes = {"name": role.upper(), "sample": str(sample), "role": role}
                # GDAL unescapes each value once more after parsing.
                ElementTree.SubElement(notes, "Item", attributes).text = escape(str(value), False)
    return ElementTree.tostring(notes, "utf-8") if len(notes) else None
