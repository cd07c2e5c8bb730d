"""NumPy's .npy, which does not say what its axes are."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ..image.masked import is_alpha
from ..runtime.arrays import Array, Ints
from ..runtime.disk import DiskArray
from .raster import ORDER, Piece, Raster, StoredImage, rearranged

SLAB = 1 << 22  # samples


def open_image(path: Path) -> StoredImage:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    shape = array.shape
    colour = array.ndim == 3 and shape[2] in (3, 4)
    on_disk = DiskArray(path, shape, array.dtype, array.offset)
    return StoredImage(
        shape,
        "YX" if array.ndim == 2 else "YXS" if colour else "?" * array.ndim,
        array.dtype,
        lambda: np.load(path),
        (lambda: slabs(on_disk.__getitem__, shape)) if array.flags.c_contiguous else None,
        alpha=colour and shape[2] == 4 and is_alpha(array[..., 3]),
    )


def slabs(
    read: Callable[[tuple[slice, ...]], Array], shape: Ints, unit: int = 1
) -> Iterator[Piece]:
    """An array in parts that are contiguous in C order, and multiples of `unit` thick."""
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= SLAB)
    step = -(-SLAB // math.prod(shape[axis + 1 :]) // unit) * unit
    for outer in np.ndindex(shape[:axis]):
        for start in range(0, shape[axis], step):
            index = (*(slice(i, i + 1) for i in outer), slice(start, start + step))
            yield (*outer, start, *[0] * (len(shape) - axis - 1)), read(index)


def as_stored(raster: Raster) -> Array:
    """The whole result, with the input's axes."""
    whole = raster.whole(raster.has_alpha)
    return rearranged(whole, ORDER, raster.stored_axes(whole.shape[4]))


def write(path: Path, raster: Raster) -> None:
    with open(path, "wb") as file:
        np.save(file, as_stored(raster))
