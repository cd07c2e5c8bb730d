"""What microscopes and scanners note in a TIFF: the size of a pixel, channels, and calibration."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import tifffile

from ..errors import InputError
from ..runtime.arrays import Array
from . import units
from .raster import Band, Metadata
from .units import MICROMETRE

PER_INCH = {2: 1.0, 3: 2.54}  # by the resolution's unit
POLYNOMIALS, UNCALIBRATED = range(4), 20  # ImageJ's functions: the first of degree 1 to 4
SIGNED = [-32768, 1]  # the coefficients by which it stores int16


def scale_of(file: Any, page: Any, number: int) -> Metadata:
    """Of the file's image of this number, whose first page is given."""
    across, down = page.resolution
    resolved = "XResolution" in page.tags and across > 0 and down > 0
    if file.is_ome:
        return _ome(file, number)
    if file.is_imagej and ("unit" in file.imagej_metadata or "spacing" in file.imagej_metadata):
        return _imagej(file.imagej_metadata, *((across, down) if resolved else (1, 1)))
    if file.is_svs and (found := re.search(r"\|MPP = ([\d.]+)", page.description)):
        return Metadata(spacing=(float(found[1]),) * 3, unit=MICROMETRE)
    per_inch = PER_INCH.get(page.resolutionunit) if resolved else None
    if per_inch and (file.is_ndpi or file.is_qpi):  # slides, whose resolution is the tissue's
        y, x = (units.convert(1 / (n * per_inch), "inch", MICROMETRE) for n in (down, across))
        return Metadata(spacing=(x, y, x), unit=MICROMETRE)
    dpi = (across * per_inch, down * per_inch) if per_inch else None
    return Metadata(dpi=dpi, imagej=file.is_imagej)


def _ome(file: Any, number: int) -> Metadata:
    images = _listed(tifffile.xml2dict(file.ome_metadata)["OME"]["Image"])
    pixels = images[min(number, len(images) - 1)]["Pixels"]
    channels = _listed(pixels.get("Channel") or [])
    bands = tuple(Band(str((channel or {}).get("Name", ""))) for channel in channels)
    if "PhysicalSizeX" not in pixels:
        return Metadata(bands=bands)
    keys = [f"PhysicalSize{axis if f'PhysicalSize{axis}' in pixels else 'X'}" for axis in "ZYX"]
    given = [units.named(pixels.get(f"{key}Unit", MICROMETRE)) for key in keys]
    unit = MICROMETRE if any(given) else None
    spacing = tuple(units.convert(float(pixels[key]), own, unit) for key, own in zip(keys, given))
    return Metadata(spacing=spacing, unit=unit, bands=bands)


def _listed(items: Any) -> list[Any]:
    return items if isinstance(items, list) else [items]


def _imagej(notes: dict[str, Any], across: float, down: float) -> Metadata:
    """ImageJ leaves out a z-step of 1, and the units of y and z where they are that of x."""

    def unit_of(key: str) -> str | None:
        text = str(notes.get(key, notes.get("unit", "")))
        return units.named(re.sub(r"\\u(\w{4})", lambda code: chr(int(code[1], 16)), text))

    unit = unit_of("unit")
    depth = units.convert(abs(float(notes.get("spacing", 1))) or 1.0, unit_of("zunit"), unit)
    height = units.convert(1 / down, unit_of("yunit"), unit)
    return Metadata(spacing=(depth, height, 1 / across), unit=unit, imagej=True)


def calibration_of(file: Any) -> Callable[[Array], Array] | None:
    """From the samples that ImageJ stores to the values that it shows."""
    notes = file.imagej_metadata or {}
    if notes.get("cf", UNCALIBRATED) == UNCALIBRATED:
        return None
    if notes["cf"] not in POLYNOMIALS:
        raise InputError("its ImageJ calibration is no polynomial: convert it to 32 bits in ImageJ")
    coefficients = [float(notes.get(f"c{power}", 0)) for power in range(notes["cf"] + 2)]
    dtype = np.int16 if coefficients == SIGNED else np.float32
    return lambda samples: np.polyval(coefficients[::-1], samples.astype(float)).astype(dtype)
