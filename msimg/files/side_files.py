"""The files beside a picture in which GDAL looks for its place, its mask and its no-data value."""

import contextlib
import os
import re
from pathlib import Path

SUFFIXES = ".msk", ".ovr"  # of side files that would pass for images themselves
# Files with these endings often hold other things, so their content decides.
_CONTENTS = {
    ".aux.xml": rb"<(NoDataValue|SRS|GeoTransform|GCPList|Description|Scale|Offset|UnitType)"
    rb'|NODATA_VALUES|domain="RPC"',
    ".tab": rb"(?i)^!table",
    ".aux": rb"^EHFA",
}


def beside(path: Path) -> list[Path]:
    """Their endings may be in either case. Listing the folder for each input would be quadratic."""
    suffix = path.suffix.lower()
    stem = str(path)[: len(str(path)) - len(suffix)]
    worlds = [f"{suffix}w", f"{suffix[:2]}{suffix[-1]}w"] if suffix else []
    names = [(str(path), ending) for ending in (".aux.xml", ".msk", ".aux")]
    names += [(stem, ending) for ending in (*worlds, ".wld", ".tab", ".aux", ".rpb", "_rpc.txt")]
    return [
        Path(start + spelling)
        for start, ending in names
        for spelling in (ending, ending.upper())
        if os.path.isfile(start + spelling) and _matters(start + spelling, ending)
    ]


def _matters(name: str, ending: str) -> bool:
    with contextlib.suppress(OSError):
        return ending not in _CONTENTS or bool(
            re.search(_CONTENTS[ending], Path(name).read_bytes())
        )
    return True
