"""From a file of any format to images: upright, with axes in order and masks applied."""

import contextlib
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, MsimgError
from ..image.masked import (
    MaskedImage,
    as_nodata,
    check_samples,
    dead_bands,
    full_spacing,
    in_all_bands,
    validity,
)
from ..runtime.arrays import Array, BlockArray, Box, Ints
from ..runtime.workspace import Workspace
from . import colours, formats, side_files, unsupported
from .raster import ORDER, Frame, Metadata, Raster, StoredImage, rearranged
from .read_options import ReadOptions

MOST_PIXELS = 100_000_000_000
MEASURED = "the file to measure,"


@dataclass(frozen=True)
class LoadedFile:
    """A file's images, one for each frame, and the file as a raster, whose form results copy."""

    images: list[MaskedImage]
    original: Raster
    measured: Sequence[MaskedImage] = ()  # for each image, that of the file to measure


@contextlib.contextmanager
def naming(role: str, path: Path) -> Iterator[None]:
    """For errors in a file that goes with the input."""
    try:
        yield
    except (MsimgError, OSError) as error:
        raise InputError(f"{role} {path}: {getattr(error, 'strerror', None) or error}") from error


@contextlib.contextmanager
def _decoding() -> Iterator[None]:
    """Decoders fail on a damaged file in every way there is."""
    try:
        yield
    except (MsimgError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError(f"the image is damaged or of an unsupported kind: {error}") from error


class Source:
    """A file whose header has been read and accepted."""

    def __init__(self, stored: StoredImage, options: ReadOptions) -> None:
        self.stored, self.options, self.axes = stored, options, _axes(stored, options)
        check_samples(stored.dtype, stored.shape)
        sizes = dict(zip(self.axes.replace("S", "C"), stored.shape))
        self.shape: Ints = tuple(sizes.get(axis, 1) for axis in ORDER)
        if math.prod(self.shape[:4]) > MOST_PIXELS:
            raise InputError(f"{self.size_in_words} is past the limit of {MOST_PIXELS:,} pixels")
        self.streams = stored.pieces is not None and stored.orientation not in range(2, 9)
        self.measured: Source | None = None
        if options.measure:
            with naming(MEASURED, options.measure):
                self.measured = self._companion(options.measure, options.per_slice)
                _check_same_place(self.measured.stored.metadata, stored.metadata)

    @property
    def nbytes(self) -> int:
        return self.stored.nbytes + (self.measured.nbytes if self.measured else 0)

    @property
    def upright_shape(self) -> Ints:
        depth, height, width = self.shape[1:4]
        turned = self.stored.orientation in range(5, 9)
        return (depth, width, height) if turned else (depth, height, width)

    @property
    def size_in_words(self) -> str:
        return (
            " x ".join(str(n) for i, n in enumerate(self.shape[3::-1]) if n > 1 or i < 2)
            + " pixels"
        )

    def load(self, workspace: Workspace) -> LoadedFile:
        stored, options = self.stored, self.options
        with _decoding():
            arrays = self._arrays(workspace)
        masks = list(self._masks(workspace))
        split = arrays[0].shape[0] if options.per_slice else 1
        frames = [
            self._frame(array, [mask[t % len(mask)] for mask in masks], z, split, workspace)
            for t, array in enumerate(arrays)
            for z in range(split)
        ]
        bands = frames[0].pixels.shape[3]
        visual = self._is_visual(bands)
        if options.mask and all(frame.valid is None for frame in frames):
            logging.getLogger("msimg").info(f"the mask {options.mask} has no black pixels")
        metadata = stored.metadata
        if len(metadata.bands) != self.shape[4]:  # as where OME has one channel for all of RGB
            metadata = replace(metadata, bands=())
        icc_profile = colours.usable_icc_profile(metadata.icc_profile, bands) if visual else None
        metadata = replace(metadata, icc_profile=icc_profile)
        if options.bands is not None:
            chosen = tuple(metadata.bands[n - 1] for n in options.bands if metadata.bands)
            metadata = replace(metadata, icc_profile=None, bands=chosen)
        if stored.orientation in range(5, 9) and metadata.dpi:
            metadata = replace(metadata, dpi=metadata.dpi[::-1])
        if options.spacing is not None:
            if len(options.spacing) < 3 and frames[0].pixels.shape[0] > 1:
                raise InputError("it is a volume, so --spacing takes three numbers: Z,Y,X")
            metadata = replace(
                metadata, spacing=full_spacing(options.spacing, len(options.spacing))
            )
        nodata = self._nodata(frames[0].pixels.dtype)
        metadata = replace(metadata, nodata=nodata[0] if nodata else metadata.nodata)
        images = [
            MaskedImage(
                frame.pixels,
                frame.valid,
                metadata.spacing or (1.0, 1.0, 1.0),
                visual,
                metadata.icc_profile,
                georeferenced=bool(metadata.geotags),
                calibrated=bool(metadata.spacing),
                nodata=nodata,
                white=metadata.white,
                band_numbers=tuple(options.bands or ()),
            )
            for frame in frames
        ]
        original = Raster(frames, self._kept_axes(), split, visual, None, metadata)
        return LoadedFile(images, original, self._measured(len(images), workspace))

    def _measured(self, count: int, workspace: Workspace) -> list[MaskedImage]:
        if not (self.measured and self.options.measure):
            return []
        with naming(MEASURED, self.options.measure):
            images = self.measured.load(workspace).images
        return [replace(images[i % len(images)], measured_only=True) for i in range(count)]

    def _companion(self, path: Path, per_slice: bool = False) -> "Source":
        """A file of the same size. Axes that it does not name are taken to be this one's."""
        stored, own = open_stored(path), self._kept_axes().replace("S", "C")
        spatial = own.replace("C", "")
        fitting = [axes for axes in (spatial, own) if len(axes) == len(stored.axes)]
        fitting += [spatial + "C"] * (stored.shape[:-1] == self.stored.shape)
        axes = fitting[0] if fitting and "?" in stored.axes else None
        other = Source(stored, ReadOptions(axes=axes, per_slice=per_slice))
        if other.upright_shape != self.upright_shape or other.shape[0] not in (1, self.shape[0]):
            raise InputError(
                f"it has {other.size_in_words}, but the image has {self.size_in_words}"
            )
        return other

    def _is_visual(self, bands: int) -> bool:
        """Channels on separate pages are not red, green and blue, unless the user picks them."""
        stored = self.stored
        paged = self.shape[4] > 1 and stored.axes.endswith("YX") and "S" not in stored.axes
        return ((stored.visual and not paged) or self.options.bands is not None) and bands in (1, 3)

    def _nodata(self, dtype: np.dtype[Any]) -> tuple[float, ...]:
        """The file's own value, then the user's."""
        declared = self.stored.metadata.nodata
        own = () if declared is None or math.isnan(declared) else (declared,)
        return own + as_nodata(self.options.nodata, dtype)

    def _kept_axes(self) -> str:
        return self.axes.replace("T", "") if self.shape[0] == 1 else self.axes

    def _arrays(self, workspace: Workspace) -> list[BlockArray]:
        """The stored samples of each time point, as (z, y, x, sample)."""
        stored, axes = self.stored, self.axes.replace("S", "C")
        native = stored.dtype.newbyteorder("=")
        if workspace.on_disk and self.streams and stored.pieces:
            arrays = [workspace.empty(self.shape[1:], native) for _ in range(self.shape[0])]
            for corner, piece in stored.pieces():
                t, *start = (dict(zip(axes, corner)).get(axis, 0) for axis in ORDER)
                for array, part in zip(arrays[t:], rearranged(piece, axes, ORDER)):
                    index = tuple(slice(a, a + n) for a, n in zip(start, part.shape))
                    if part.shape[3] < self.shape[4]:  # one plane of several
                        pixels = array[index[:3]]
                        pixels[..., index[3]], part = part, pixels
                    array[index[:3]] = part
            return arrays
        whole = _upright(rearranged(stored.read(), axes, ORDER), stored.orientation)
        return [workspace.hold(np.ascontiguousarray(frame, native)) for frame in whole]

    def _masks(self, workspace: Workspace) -> Iterator[list[BlockArray]]:
        """The file's own mask and the user's, each with an array for one time point or for all."""
        if own := self.stored.mask:
            with _decoding():
                yield Source(
                    replace(own, orientation=self.stored.orientation), ReadOptions()
                )._arrays(workspace)
        if path := self.options.mask:
            with naming("the mask", path):
                frames = self._companion(path).load(workspace).original.frames
            yield [frame.pixels for frame in frames]
            if all(frame.valid is not None for frame in frames):
                yield [frame.valid for frame in frames if frame.valid is not None]

    def _frame(
        self, array: BlockArray, masks: list[BlockArray], z: int, split: int, workspace: Workspace
    ) -> Frame:
        """One time point, or slice `z` of it if it is `split`."""
        stored, bands = self.stored, self.options.bands
        has_alpha = stored.alpha and (self.options.axes is None or stored.axes != "YXS")
        shape = (1 if split > 1 else array.shape[0], *array.shape[1:3])

        def index(box: Box) -> tuple[slice, ...]:
            return (slice(z, z + 1), *box.slices[1:]) if split > 1 else box.slices

        def read(box: Box) -> tuple[Array, Array | None]:
            """The bands that are used, and any alpha."""
            pixels, alpha = array[index(box)], None
            if stored.convert:
                pixels = stored.convert(pixels)
            if has_alpha:
                pixels, alpha = pixels[..., :-1], pixels[..., -1]
            if bands is not None:
                if max(bands) > pixels.shape[3]:
                    raise InputError(
                        f"it has {pixels.shape[3]} bands, so there is no band {max(bands)}"
                    )
                pixels = pixels[..., np.subtract(bands, 1)]
            return pixels, alpha

        probe = read(Box((0, 0, 0), (1, 1, 1)))[0]
        nodata = self._nodata(probe.dtype)
        changed = stored.convert or has_alpha or bands is not None or split > 1
        if not (changed or masks or nodata or probe.dtype.kind == "f"):
            return Frame(array)
        pixels = workspace.empty((*shape, probe.shape[3]), probe.dtype) if changed else array
        valid = workspace.empty(shape, bool)
        alpha = workspace.empty(shape, probe.dtype) if has_alpha else None

        def fill(box: Box, dispensable: Array) -> int:
            """Returns the number of valid pixels."""
            values, opacity = read(box)
            shown = [mask[index(box)] != 0 for mask in masks]
            shown = [mask if mask.ndim == 3 else ~in_all_bands(~mask) for mask in shown]
            present = validity(values, [opacity, *shown], nodata, dispensable)
            valid[box.slices] = np.ones(box.shape, bool) if present is None else present
            if changed:
                pixels[box.slices] = values
            if alpha is not None:
                alpha[box.slices] = opacity
            return box.size if present is None else int(present.sum())

        boxes = workspace.slabs(pixels.shape)
        dispensable = np.full(probe.shape[3], not self._is_visual(probe.shape[3]))
        count = sum(workspace.map(fill, boxes, [dispensable] * len(boxes)))
        if not (
            count or dispensable.all()
        ):  # perhaps only because of a band that is NaN throughout
            dead = np.all(workspace.map(lambda box: dead_bands(read(box)[0]), boxes), axis=0)
            count = sum(workspace.map(fill, boxes, [dead] * len(boxes)))
        return Frame(pixels, valid if count < math.prod(shape) else None, alpha, pixels)


def open_stored(path: Path) -> StoredImage:
    found = formats.identify(path)
    if found is None and not path.stat().st_size:
        raise InputError("the file is empty")
    with _decoding():
        if found:
            stored: StoredImage = formats.module(found.reader).open_image(path)
            if found.side_files and (files := side_files.beside(path)):
                purpose = f"reading its side file {files[0].name}"
                return formats.module("gdal").placed(stored, path, purpose)
            return stored
        if formats.suffix_of(path) not in formats.BY_SUFFIX:
            with contextlib.suppress(MsimgError, OSError):
                return formats.module("gdal").open_image(path)
    unsupported.refuse_if_known(path)
    raise InputError("it is not an image in a format that msimg reads")


def _check_same_place(first: Metadata, second: Metadata) -> None:
    if first.transform and second.transform:
        pixel = max(map(abs, second.transform[:2]))
        if not np.allclose(first.transform, second.transform, rtol=1e-9, atol=pixel / 100):
            raise InputError("it lies elsewhere on the map: warp it to the image's grid first")


def _axes(stored: StoredImage, options: ReadOptions) -> str:
    axes, count = stored.axes, len(stored.shape)
    if not 2 <= count <= 5:
        raise InputError(f"an image has 2 to 5 axes, but its shape is {stored.shape}")
    if options.axes is not None:
        given = options.axes.upper().replace("S", "C")
        if len(given) == count:
            return given
        if "?" in axes or axes[0] != "T":  # a picture's axes are never in doubt
            raise InputError(f"--axes {options.axes} does not fit its shape, {stored.shape}")
    if axes in ("?YX", "???", "?YXS") and (options.per_slice or len(options.spacing or ()) == 3):
        return "ZYX" + axes[3:]
    if axes in ("???", "?YX") and 1 in stored.shape[::2]:
        return "ZYX" if stored.shape[0] == 1 else "YXC"
    if "?" in axes or ("C" in axes and "S" in axes):
        example = (
            "ZYX for a volume, TYX for frames, or CYX or YXC for bands"
            if count == 3
            else "ZYXC or TZYX"
        )
        raise InputError(
            f"it does not say what the axes of its shape {stored.shape} are: "
            f"name them with --axes, such as {example}"
        )
    return axes


def _upright(frames: Array, orientation: int) -> Array:
    if orientation in (5, 6, 7, 8):
        frames = frames.swapaxes(2, 3)
    down, across = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return frames[:, :, :: -1 if down else 1, :: -1 if across else 1]
