"""What every format's module reads and writes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..runtime.arrays import Array, BlockArray, Ints

ORDER = "TZYXC"  # time, then space, then channels
Piece = tuple[Ints, Array]  # a part of the stored array, and where it starts


class Band(NamedTuple):
    """What a file says of one band. Its quantity is `scale` times a sample, plus `offset`."""

    name: str = ""
    unit: str = ""
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Metadata:
    """What an output inherits. Camera and GPS data have no place here, so none is passed on."""

    icc_profile: bytes | None = None
    cicp: bytes | None = None  # H.273's four code points, of which that profile was made
    white: int | None = None  # the highest level, where the samples do not fill their type
    packed: bool = False  # whether they came from a TIFF that stores no more bits than that
    dpi: tuple[float, float] | None = None  # across, down
    spacing: tuple[float, ...] | None = None  # z, y, x
    unit: str | None = None
    nodata: float | None = None
    geotags: tuple[tuple[Any, ...], ...] = ()  # as tifffile's extratags
    bands: tuple[Band, ...] = ()  # if it says anything of them
    crs: str | None = None  # as WKT
    transform: tuple[float, ...] | None = None  # map x = a col + b row + c, y = d col + e row + f
    milliseconds: list[int] = field(default_factory=list)  # of each frame, once it is read
    loops: int | None = None  # as Pillow has it
    affine: Array | None = None  # from voxels' (x, y, z, 1) to a scanner's, as NIfTI has it
    header: Any = None  # of a NIfTI file
    imagej: bool = False


@dataclass(frozen=True)
class StoredImage:
    """An image whose header has been read."""

    shape: Ints
    axes: str  # a letter of ORDER for each axis, S for a pixel's samples, or ? where it is unknown
    dtype: np.dtype[Any]
    read: Callable[[], Array]
    pieces: Callable[[], Iterator[Piece]] | None = None  # if it can be read a part at a time
    # From the stored samples of (..., C) to grey, RGB or bands, with any alpha last.
    convert: Callable[[Array], Array] | None = None
    alpha: bool = False
    visual: bool = True
    orientation: int = 1  # as in EXIF
    mask: "StoredImage | None" = None
    metadata: Metadata = field(default_factory=Metadata)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class Frame(NamedTuple):
    pixels: BlockArray  # (z, y, x, band)
    valid: BlockArray | None = None
    alpha: BlockArray | None = None
    original: BlockArray | None = None  # the input's pixels, if some may be missing


@dataclass(frozen=True)
class Raster:
    """An image to write: its frames follow each other in time and, if `slices` > 1, first in z."""

    frames: list[Frame]
    axes: str = "YXS"  # the input's, in its order
    slices: int = 1
    visual: bool = True
    labels: int | None = None  # the highest label, if it is a label image
    metadata: Metadata = field(default_factory=Metadata)

    @property
    def shape(self) -> Ints:
        """In ORDER."""
        depth, *rest = self.frames[0].pixels.shape
        return len(self.frames) // self.slices, depth * self.slices, *rest

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.frames[0].pixels.dtype

    @property
    def masked(self) -> bool:
        return any(frame.valid is not None for frame in self.frames)

    @property
    def has_alpha(self) -> bool:
        return self.frames[0].alpha is not None

    def drawn(self, pictures: Sequence[BlockArray]) -> "Raster":
        """With other frames, to which its alpha, no-data value, levels and colours do not apply."""
        return replace(
            self,
            frames=[Frame(picture, frame.valid) for picture, frame in zip(pictures, self.frames)],
            axes=self.axes.replace("C", ""),
            visual=True,
            metadata=replace(self.metadata, icc_profile=None, white=None, bands=(), nodata=None),
        )

    def of_labels(self, labels: Sequence[BlockArray], highest: int) -> "Raster":
        raster = self.drawn(labels)
        return replace(raster, labels=highest, metadata=replace(raster.metadata, nodata=0))

    def window(self, t: int, z: int, y: slice, x: slice, alpha: bool) -> tuple[Array, Array | None]:
        """Part of a slice as (y, x, band), and which of its pixels are valid.

        Masked pixels are marked so: by alpha if that is wanted, else by the no-data value, NaN or
        0. One that lacks a sample is marked enough, and keeps its others. A valid sample that has
        come to equal no-data is moved by one step.
        """
        frame, z = self.frames[t * self.slices + z % self.slices], z // self.slices
        index = slice(z, z + 1), y, x
        pixels = frame.pixels[index][0]
        valid = None if frame.valid is None else frame.valid[index][0]
        if self.labels is not None:
            return pixels, None
        floats, nodata = pixels.dtype.kind == "f", self.metadata.nodata
        if nodata is not None and (hit := pixels == nodata).any():
            if frame.original is not None:  # a band that was missing stays so
                hit &= (frame.original[index][0] != nodata) | hit.all(axis=-1, keepdims=True)
            pixels = np.where(hit, _beside(nodata, pixels.dtype), pixels)
        if valid is not None and (nodata is not None or not alpha):
            blank = nodata if nodata is not None else np.nan if floats else 0
            kept = valid if not floats else valid | ~np.isfinite(pixels).all(axis=-1)
            pixels = np.where(kept[..., None], pixels, np.array(blank, pixels.dtype))
        if alpha:
            top = self.metadata.white or full_scale(pixels.dtype)
            opaque = np.full(pixels.shape[:2], top, pixels.dtype)
            opacity = opaque if frame.alpha is None else frame.alpha[index][0]
            pixels = np.dstack([pixels, opacity if valid is None else opacity * valid])
        return pixels, valid

    def whole(self, alpha: bool) -> Array:
        """In ORDER."""
        times, depth = self.shape[:2]
        planes = [
            self.window(t, z, np.s_[:], np.s_[:], alpha)[0] for t, z in np.ndindex(times, depth)
        ]
        stack = planes[0] if len(planes) == 1 else np.stack(planes)
        return stack.reshape(times, depth, *planes[0].shape)

    def stored_axes(self, channels: int) -> str:
        """The input's axes, with that of channels added or dropped to suit this raster."""
        axes = self.axes.replace("S", "C")
        if "C" in axes and channels == 1:
            return axes.replace("C", "")
        return axes + "C" * ("C" not in axes and channels > 1)


def _beside(value: float, dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "f":
        return dtype.type(
            value * (1 - 1e-3 if dtype.itemsize == 2 else 1 - 1e-6) or np.finfo(dtype).tiny
        )
    return dtype.type(value - 1 if value == np.iinfo(dtype).max else value + 1)


def full_scale(dtype: np.dtype[Any]) -> Any:
    return np.iinfo(dtype).max if dtype.kind in "iu" else 1


def rearranged(array: Array, axes: str, wanted: str) -> Array:
    """A view with the wanted axes. Those that are added or dropped have one entry."""
    every = axes + "".join(axis for axis in wanted if axis not in axes)
    array = array.reshape(array.shape + (1,) * (len(every) - len(axes)))
    order = [every.index(axis) for axis in wanted]
    spare = [i for i, axis in enumerate(every) if axis not in wanted]
    return array.transpose(order + spare).squeeze(tuple(range(len(order), len(every))))
