"""What the user says about the object, checked against the image."""

from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError, OptionError
from ...image.masked import MaskedImage
from ...options import DROP, KEEP
from ...runtime.arrays import Array, Box, Ints


class Hints(NamedTuple):
    keep: Array  # rows of (z, y, x)
    drop: Array
    box: Box | None


def hints_of(image: MaskedImage, keep: Any, drop: Any, box: Any, markers: Any) -> Hints:
    """Points and corners count as the image's axes do. A point overrules a marker."""
    shape = image.shape[not image.volume :]
    kept, dropped = _points("keep", keep, shape), _points("drop", drop, shape)
    if both := set(map(tuple, kept.tolist())) & set(map(tuple, dropped.tolist())):
        raise OptionError(f"the point at {_in_words(min(both))} is both kept and dropped")
    bounds, allowed = _box(box, shape), None if image.valid is None else np.asarray(image.valid)
    for point in kept:
        if bounds and not _within(point[None], bounds)[0]:
            raise OptionError(f"the point to keep at {_in_words(point)} is outside the box")
        if allowed is not None and not allowed[tuple(point)]:
            raise InputError(f"the point to keep at {_in_words(point)} is masked or transparent")
    if markers is not None:
        if np.shape(markers) != shape:
            raise InputError(
                f"the markers' shape is {np.shape(markers)}, but the image's is {shape}"
            )
        if not np.isin(markers, (0, KEEP, DROP)).all():
            raise InputError(f"markers are {KEEP} to keep, {DROP} to drop, and 0 elsewhere")
        marks = np.array(markers, np.uint8).reshape(image.shape)
        marks[tuple(kept.T)], marks[tuple(dropped.T)] = KEEP, DROP
        marks *= True if allowed is None else allowed
        kept, dropped = np.argwhere(marks == KEEP), np.argwhere(marks == DROP)
    return Hints(kept[_within(kept, bounds)] if bounds else kept, dropped, bounds)


def _points(name: str, points: Any, shape: Ints) -> Array:
    places = _numbers(name, () if points is None else points, len(shape))
    for place in places[((places < 0) | (places >= shape)).any(axis=1)]:
        size = " x ".join(map(str, shape[::-1]))
        raise InputError(f"the point to {name} at {_in_words(place)} is outside its {size} pixels")
    return np.pad(places, [(0, 0), (3 - len(shape), 0)])


def _box(box: Any, shape: Ints) -> Box | None:
    if box is None:
        return None
    corners = _numbers("box", box, len(shape))
    if len(corners) != 2 or (corners[0] == corners[1]).any():
        raise OptionError(f"a box is two opposite corners, of {len(shape)} numbers each")
    start, stop = np.sort(corners, axis=0).clip(0, shape).tolist()
    flat = 3 - len(shape)
    if not (bounds := Box((*[0] * flat, *start), (*[1] * flat, *stop))).size:
        raise InputError("the box lies outside the image")
    return bounds


def _numbers(name: str, values: Any, axes: int) -> Array:
    try:
        numbers = np.asarray_chkfinite(values, float).clip(-1e12, 1e12)
        if numbers.ndim > 1 and numbers.shape[-1] != axes:
            raise ValueError
        return np.floor(numbers).astype(np.int64).reshape(-1, axes)
    except (TypeError, ValueError):
        raise OptionError(f"{name} takes points of {axes} numbers each, not {values!r}") from None


def _within(points: Array, box: Box) -> Array:
    return np.asarray(((points >= box.start) & (points < box.stop)).all(axis=1))


def _in_words(point: Any) -> str:
    *_, y, x = point
    return f"column {x}, row {y}"
