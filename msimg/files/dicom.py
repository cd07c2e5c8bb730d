"""DICOM files and series, through an extra. Only pixels and geometry are taken from them."""

import functools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, MsimgError, require
from ..runtime.arrays import Array
from . import formats
from .raster import Metadata, Piece, StoredImage

UNEVEN = 0.05  # of the step between slices
TO_NIFTI = np.diag([-1, -1, 1, 1])  # DICOM's x and y run to the left and the back


class _Plane(NamedTuple):
    path: Path
    header: Any
    frame: int

    def get(self, group: str, name: str, default: Any = None) -> Any:
        """An attribute. An enhanced file has it in a group, for each frame or for all."""
        own = self.header.get("PerFrameFunctionalGroupsSequence", [])[self.frame : self.frame + 1]
        for groups in *own, *self.header.get("SharedFunctionalGroupsSequence", []):
            if groups.get(group) and (value := groups.get(group)[0].get(name)) is not None:
                return value
        return default if (value := self.header.get(name)) is None else value

    @property
    def position(self) -> Any:
        return self.get("PlanePositionSequence", "ImagePositionPatient")

    @property
    def directions(self) -> Array:
        """Of its x and y."""
        cosines = self.get("PlaneOrientationSequence", "ImageOrientationPatient", np.eye(2, 3))
        return np.reshape(np.array(cosines, float), (2, 3))

    @property
    def rescaling(self) -> tuple[float, float]:
        group = "PixelValueTransformationSequence"
        slope, intercept = (
            self.get(group, "RescaleSlope", 1),
            self.get(group, "RescaleIntercept", 0),
        )
        return float(slope), float(intercept)


def files_of(path: Path) -> list[Path]:
    return formats.dicom_files(sorted(path.iterdir())) if path.is_dir() else [path]


def is_series(files: list[Path]) -> bool:
    """Whether some of a folder's files are slices of one volume."""
    try:
        headers = list(map(_header, files))
    except Exception:  # reading the folder will then name the cause, once
        return True
    placed = (header for header in headers if "ImagePositionPatient" in header)
    return max(Counter(h.get("SeriesInstanceUID") for h in placed).values(), default=0) > 1


def open_image(path: Path) -> StoredImage:
    planes = _planes(files_of(path))
    first, stacked = planes[0].header, len(planes) > 1 and _positions(planes) is not None
    metadata = _geometry(planes, stacked)
    indexed = first.PhotometricInterpretation == "PALETTE COLOR"
    shape = len(planes), first.Rows, first.Columns, 3 if indexed else first.SamplesPerPixel
    dtype = np.dtype(np.uint8) if indexed else _rescaled_type(planes)

    @functools.lru_cache(1)
    def frames_of(file: Path) -> Array:
        dataset, pixels = _pydicom().dcmread(file), _pydicom().pixels
        try:
            samples: Array = dataset.pixel_array
        except (RuntimeError, NotImplementedError) as error:  # which names the decoder to install
            raise MsimgError(" ".join(str(error).split())) from error
        if indexed:
            samples = pixels.apply_color_lut(samples, dataset)
            samples = samples >> 8 * (int(samples.max()) > 255)
        elif "ModalityLUTSequence" in dataset:
            samples = pixels.apply_modality_lut(samples, dataset)
        return samples.reshape(-1, *shape[1:])

    def pieces() -> Iterator[Piece]:
        for number, plane in enumerate(planes):
            slope, intercept = plane.rescaling
            samples = frames_of(plane.path)[plane.frame] * slope + intercept
            yield (number, 0, 0, 0), samples.astype(dtype)[None]

    def read() -> Array:
        return np.concatenate([piece for _, piece in pieces()])

    return StoredImage(shape, "ZYXS" if stacked else "TYXS", dtype, read, pieces, metadata=metadata)


def _pydicom() -> Any:
    return require("pydicom", "dicom", "reading DICOM")


def _header(path: Path) -> Any:
    return _pydicom().dcmread(path, stop_before_pixels=True)


def _planes(files: list[Path]) -> list[_Plane]:
    """In spatial order, if they have positions."""
    headers = {file: header for file in files if "Rows" in (header := _header(file))}
    if not headers:
        raise InputError("it holds no DICOM image")
    if (count := len({header.get("SeriesInstanceUID") for header in headers.values()})) > 1:
        raise InputError(f"it holds {count} DICOM series: put each in a folder of its own")
    planes = [
        _Plane(file, header, frame)
        for file, header in headers.items()
        for frame in range(int(header.get("NumberOfFrames") or 1))
    ]
    sizes = {(header.Rows, header.Columns) for header in headers.values()}
    if len(sizes) > 1 or np.ptp([plane.directions for plane in planes], axis=0).max() > 1e-3:
        raise InputError("its slices differ in size or direction, so they are not one volume")
    if (positions := _positions(planes)) is None:
        return planes
    return [planes[i] for i in np.argsort(positions @ np.cross(*planes[0].directions))]


def _positions(planes: list[_Plane]) -> Array | None:
    """None if they are frames in time."""
    first = planes[0]
    if len(planes) > 1 and all(plane.path == first.path for plane in planes):
        step, offsets = map(first.header.get, ("SpacingBetweenSlices", "GridFrameOffsetVector"))
        if "PerFrameFunctionalGroupsSequence" not in first.header:  # it has one position at most
            if not (step or offsets):
                return None
            heights = [offsets[p.frame] if offsets else p.frame * step for p in planes]
            along = np.outer(np.array(heights, float), np.cross(*first.directions))
            return np.array(first.position or (0, 0, 0), float) + along
    if any(plane.position is None for plane in planes):
        return None
    return np.array([plane.position for plane in planes], float)


def _geometry(planes: list[_Plane], stacked: bool) -> Metadata:
    first, positions = planes[0], _positions(planes)
    pixel = first.get("PixelMeasuresSequence", "PixelSpacing") or first.header.get(
        "ImagerPixelSpacing"
    )
    down, across = map(float, pixel or (1, 1))
    normal = np.cross(*first.directions)
    step = normal * float(first.get("PixelMeasuresSequence", "SliceThickness") or 1)
    if stacked and positions is not None:
        _check_even(np.diff(positions @ normal))
        step = (positions[-1] - positions[0]) / (len(planes) - 1)  # slanted, if the gantry was
    elif not pixel:
        return Metadata()
    affine, (x, y) = np.eye(4), first.directions
    affine[:3, :3] = np.transpose([x * across, y * down, step])
    affine[:3, 3] = 0 if positions is None else positions[0]
    spacing = float(step @ normal), down, across
    return Metadata(spacing=spacing, unit="mm", affine=TO_NIFTI @ affine)


def _check_even(gaps: Array) -> None:
    if gaps.min() < 1e-3:
        raise InputError("it has several images at one position, such as echoes or time points")
    if np.ptp(gaps) > UNEVEN * np.median(gaps):
        raise InputError(
            f"its slices are from {gaps.min():.3g} to {gaps.max():.3g} mm apart: are some missing?"
        )


def _rescaled_type(planes: list[_Plane]) -> np.dtype[Any]:
    """The stored type if values are not rescaled, else one that holds them all."""
    header, rescalings = planes[0].header, {plane.rescaling for plane in planes}
    if header.BitsAllocated > 16 or "ModalityLUTSequence" in header:
        return np.dtype(np.float32)
    signed = bool(header.PixelRepresentation)
    if rescalings == {(1, 0)}:
        return np.dtype(f"{'i' if signed else 'u'}{max(header.BitsAllocated // 8, 1)}")
    ends = np.array([0, 2**header.BitsStored - 1]) - signed * 2 ** (header.BitsStored - 1)
    fits = all(np.abs(ends * slope + intercept).max() < 2**15 for slope, intercept in rescalings)
    whole = all(number.is_integer() for rescaling in rescalings for number in rescaling)
    return np.dtype(np.int16 if fits and whole else np.float32)
