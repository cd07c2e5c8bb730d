"""What a GeoTIFF's tags say of its place and its bands."""

import math
import re
from typing import Any

import numpy as np

from .raster import Metadata

GDAL_NOTES = 42112
PIXEL_SCALE, TIE_POINTS, MATRIX, GEO_KEYS = 33550, 33922, 34264, 34735
GEOTAGS = PIXEL_SCALE, TIE_POINTS, MATRIX, GEO_KEYS, 34736, 34737, 50844


def georeferencing(page: Any) -> Metadata:
    tags = tuple(
        (tag.code, tag.dtype, tag.count, tag.value, True)
        for tag in page.tags
        if tag.code in GEOTAGS
    )
    scale, ties, matrix = map(page.tags.valueof, (PIXEL_SCALE, TIE_POINTS, MATRIX))
    if matrix is not None:
        a, b, _, c, d, e, _, f = np.ravel(matrix)[:8].tolist()
    elif scale is not None and ties is not None:
        a, b, d, e = scale[0], 0.0, 0.0, -scale[1]
        c, f = ties[3] - ties[0] * a, ties[4] - ties[1] * e
    else:
        return Metadata(geotags=tags)
    keys = np.reshape(page.tags.valueof(GEO_KEYS, ()), (-1, 4)).tolist()
    if [1025, 0, 1, 2] in keys:  # the coordinates are those of pixels' centres
        c, f = c - (a + b) / 2, f - (d + e) / 2
    spacing = 1.0, math.hypot(b, e), math.hypot(a, d)
    return Metadata(geotags=tags, transform=(a, b, c, d, e, f), spacing=spacing)


def band_notes(page: Any) -> str | None:
    """What still holds after filtering. The rest may be statistics, or a camera's data."""
    pattern = r'<Item [^>]*role="(?:scale|offset|unittype|description)"[^>]*>[^<]*</Item>'
    items = re.findall(pattern, page.tags.valueof(GDAL_NOTES, ""))
    return f"<GDALMetadata>{''.join(items)}</GDALMetadata>" if items else None
