"""Units of length. Every conversion goes through `convert`, which refuses what it does not know."""

import unicodedata

from ..errors import InputError

MICROMETRE = "µm"
_PREFIXES = {"p": "pico", "n": "nano", "u": "micro", "m": "milli", "c": "centi", "d": "deci"}
_METRES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "c": 1e-2, "d": 0.1, "k": 1e3, "": 1.0}
_METRES_BY_NAME = {
    **{f"{letter}m": size for letter, size in _METRES.items()},
    **{
        f"{prefix}{metre}": _METRES[letter]
        for letter, prefix in {**_PREFIXES, "k": "kilo", "": ""}.items()
        for metre in ("meter", "metre")
    },
    "micron": 1e-6,
    **dict.fromkeys(["å", "a", "angstrom", "ångström"], 1e-10),
    **dict.fromkeys(["in", "inch", "inche"], 0.0254),
    **dict.fromkeys(["ft", "foot", "feet"], 0.3048),
}
_NO_LENGTHS = {"", "pixel", "px", "voxel", "unknown", "reference frame"}


def named(unit: str | None) -> str | None:
    """A file's unit, or None if its sizes are only proportions."""
    return None if unit is None or _plain(unit) in _NO_LENGTHS else unit


def convert(size: float, unit: str | None, wanted: str | None) -> float:
    if unit == wanted:
        return size
    return float(f"{size * _metres(unit) / _metres(wanted):.12g}")


def _metres(unit: str | None) -> float:
    if unit == "Mm" or _plain(unit or "") not in _METRES_BY_NAME:  # OME's Mm are megametres
        raise InputError(
            f"its pixel size is in {unit or 'pixels'!r}, which msimg cannot convert: "
            "correct the unit in the file"
        )
    return _METRES_BY_NAME[_plain(unit or "")]


def _plain(unit: str) -> str:
    folded = unicodedata.normalize("NFKC", unit).strip().casefold()
    return folded.replace("\N{GREEK SMALL LETTER MU}", "u").removesuffix("s")
