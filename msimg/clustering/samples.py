"""Users' points, weights and bandwidths: checked, and brought into units of the bandwidth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError, OptionError
from ..filtering.profiles import BIWEIGHT, FLAT, GAUSSIAN_FLOOR
from ..options import KERNELS, check_positive, kernel_name
from ..runtime.arrays import Array, Ints

LIGHTEST = 1e-24  # relative to the heaviest sample; float32 sums would lose a lighter one
FARTHEST = 1e150  # in bandwidths; squared distances must stay finite


@dataclass(frozen=True)
class Samples:
    """Points in a frame where a typical bandwidth is 1. An array of one entry serves all."""

    points: Array
    metrics: Array  # H: (sample, 1, 1) for balls, or (sample, axis, axis)
    weights: Array  # w c, up to one factor
    profiles: Array
    groups: Ints  # how many axes each factor of a product kernel has

    @classmethod
    def plain(cls, points: Array, metrics: Array, groups: Ints) -> "Samples":
        return cls(points, metrics, np.ones(1), np.array([FLAT]), groups)


@dataclass(frozen=True)
class Normalisation:
    """From the user's units to those of `Samples`, and back."""

    origin: Array
    units: Array
    columns: Array  # the user's column for each axis, so that groups are contiguous
    log_gain: float  # turns a sum over `Samples` into a probability density

    def into(self, points: Array) -> Array:
        result: Array = points.take(self.columns, axis=1)
        with np.errstate(over="ignore"):
            result -= self.origin
            result /= self.units
        if not max(result.max(), -result.min()) < FARTHEST:
            raise OptionError("the bandwidth is too small for numbers of this size")
        return result

    def back(self, points: Array) -> Array:
        result: Array = (points * self.units + self.origin)[:, np.argsort(self.columns)]
        return result

    def densities(self, sums: Array) -> Array:
        with np.errstate(over="ignore"):
            result: Array = sums * np.exp(min(self.log_gain, 700.0))
        return result


def as_numbers(values: Any, name: str) -> Array:
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "buifO":
            raise TypeError(f"their type is {array.dtype}")
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from error


def unmasked(values: Any) -> tuple[Array, Array | None]:
    """Points, and which rows a masked array hides. Those become copies of a row that it shows."""
    if not isinstance(values, np.ma.MaskedArray) or not (values.ndim and values.size):
        return as_points(values), None
    hidden = np.asarray(np.ma.getmaskarray(values).reshape(len(values), -1).any(axis=1))
    if hidden.all():
        raise InputError("every point is masked")
    rows = np.where(hidden, hidden.argmin(), np.arange(len(values)))
    return as_points(values.data[rows]), hidden


def as_points(values: Any) -> Array:
    """As (point, column). A single axis holds points in one dimension."""
    if np.ma.is_masked(values):
        raise InputError("these points cannot be masked: leave those rows out")
    points = as_numbers(values, "points")
    if points.ndim not in (1, 2) or not points.size:
        raise InputError(f"points must be (rows, columns) and not empty, not {points.shape}")
    points = points.reshape(len(points), -1)
    if not (finite := np.isfinite(points)).all():
        row, column = np.argwhere(~finite)[0]
        raise InputError(f"points must be finite, but [{row}, {column}] is {points[row, column]}")
    return points


def as_weights(values: Any, count: int) -> Array:
    if values is None:
        return np.ones(1)
    weights = as_numbers(values, "weights")
    if weights.shape != (count,):
        raise InputError(f"weights must be one for each of {count} points, not {weights.shape}")
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        fault = "negative" if weights[bad[0]] < 0 else "not finite"
        raise InputError(f"weights[{bad[0]}] is {fault}: {weights[bad[0]]}")
    if not weights.any():
        raise InputError("the weights are all zero")
    return np.asarray(weights / weights.max())


def as_profiles(kernel: str | Sequence[str], count: int) -> Array:
    if isinstance(kernel, str):
        return np.array([KERNELS.index(kernel_name(kernel))])
    if np.shape(kernel) != (count,):
        raise OptionError(f"kernel must be one name, or one for each of {count} points")
    names, which = np.unique(np.asarray(kernel, str), return_inverse=True)
    return np.array([KERNELS.index(kernel_name(str(name))) for name in names])[which]


def as_groups(groups: Sequence[Sequence[int]] | None, dims: int) -> list[Array]:
    if groups is None:
        return [np.arange(dims)]
    parts = [np.atleast_1d(group) for group in groups]
    whole = all(part.ndim == 1 and part.dtype.kind in "iu" and len(part) for part in parts)
    if not (whole and sorted(int(j) for part in parts for j in part) == list(range(dims))):
        raise OptionError(f"groups must hold each of the columns 0 to {dims - 1} once")
    return parts


def as_bandwidths(
    bandwidth: Any, shape: Ints, groups: list[Array], grouped: bool
) -> tuple[Array, Array]:
    """Each axis's unit, and the samples' H in those units."""
    count, dims = shape
    try:
        widths = as_numbers(bandwidth, "bandwidth")
    except InputError:
        raise OptionError(f"bandwidth must be made of numbers, not {bandwidth!r}") from None
    if widths.ndim == 0 or (grouped and widths.shape == (len(groups),)):
        for width in widths.ravel().tolist():
            check_positive("bandwidth", width)
        units = np.broadcast_to(widths, len(groups))
        return np.repeat(units, list(map(len, groups))), np.ones((1, 1, 1))
    if grouped:
        raise OptionError(f"bandwidth must be one number for each of the {len(groups)} groups")
    if widths.shape == (count,):
        if len(bad := np.flatnonzero(~(np.isfinite(widths) & (widths > 0)))):
            check_positive(f"bandwidth[{bad[0]}]", float(widths[bad[0]]))
        unit = np.exp(np.log(widths).mean())
        return np.full(dims, unit), ((unit / widths) ** 2)[:, None, None]
    if widths.shape in ((dims, dims), (count, dims, dims)):
        return _invert(widths.reshape(-1, dims, dims))
    raise OptionError(
        f"bandwidth must be a number or have the shape ({count},), ({dims}, {dims}) or "
        f"({count}, {dims}, {dims}), not {widths.shape}; for one for each column, give groups"
    )


def _invert(matrices: Array) -> tuple[Array, Array]:
    def demand(good: Any, quality: str) -> None:
        if not good.all():
            which = f" of sample {good.argmin()}" if len(matrices) > 1 else ""
            raise OptionError(f"the bandwidth matrix{which} is not {quality}")

    demand(np.isfinite(matrices).all(axis=(1, 2)), "finite")
    diagonals = matrices.diagonal(axis1=1, axis2=2)
    demand((diagonals > 0).all(axis=1), "positive definite")
    units = np.exp(np.log(diagonals).mean(axis=0) / 2)
    matrices = matrices / np.outer(units, units)
    skew = np.abs(matrices - matrices.mT).max(axis=(1, 2))
    demand(skew <= 1e-6 * matrices.max(axis=(1, 2)), "symmetric, so not positive definite")
    spectrum = np.linalg.eigvalsh(matrices)
    demand(spectrum[:, 0] > 1e-14 * spectrum[:, -1], "positive definite")
    demand(spectrum[:, 0] > 1e-6 * spectrum[:, -1], "usable: it is over 1000 times as long as wide")
    return units, np.linalg.inv(matrices)


def normalised(
    points: Array,
    units: Array,
    metrics: Array,
    weights: Array,
    profiles: Array,
    groups: list[Array],
) -> tuple[Samples, Normalisation]:
    count, dims = points.shape
    columns, sizes = np.concatenate(groups), tuple(map(len, groups))
    volumes = np.array([sum(_log_volume(p, size) for size in sizes) for p in range(len(KERNELS))])
    balls = metrics.shape[1] == 1
    log_det = np.log(metrics[:, 0, 0]) * dims if balls else np.linalg.slogdet(metrics)[1]
    with np.errstate(divide="ignore"):
        logs = np.log(weights) + log_det / 2 - volumes[profiles]
    total = weights.sum() * count / len(weights)
    log_gain = logs.max() - math.log(total) - np.log(units).sum()
    scaled = np.where(weights > 0, np.exp(logs - logs.max()).clip(LIGHTEST), 0)
    thinned = points[:: -(-count // 101), columns]
    origin = np.sort(thinned, axis=0)[len(thinned) // 2]
    normalisation = Normalisation(origin, units, columns, float(log_gain))
    return Samples(normalisation.into(points), metrics, scaled, profiles, sizes), normalisation


def _log_volume(profile: int, dims: int) -> float:
    """The logarithm of the integral of k(|x| ** 2) over all space."""
    half = dims / 2
    ball = half * math.log(math.pi) - math.lgamma(half + 1)
    if profile == FLAT:
        return ball - math.log(half + 1)
    if profile == BIWEIGHT:
        return ball + math.log(2 / ((half + 1) * (half + 2)))
    # The series of the incomplete gamma function, whose first term the floor cancels.
    series = np.cumprod(4.5 / (half + np.arange(1, 40))).sum()
    return ball + dims * math.log(3) + math.log(GAUSSIAN_FLOOR * series)
