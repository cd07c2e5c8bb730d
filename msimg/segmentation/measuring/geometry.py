"""Each segment's size, place and shape, as scikit-image's `regionprops` defines them."""

import numpy as np

from ...image.masked import MaskedImage
from ...runtime.arrays import Array, Extent
from ...runtime.jit import compiled
from ...runtime.jit.lanes import unsigned
from ..partition import Partition, Tile
from .hulls import convex_areas

# The columns of `_add_geometry`. All but the first are three, for z, y and x.
AREA, PLACE, FACES, LOWEST, HIGHEST, COLUMNS = 0, 1, 4, 7, 10, 13
PIXEL_VARIANCE = 1 / 12  # along the side of a unit square


def places(partition: Partition, image: MaskedImage) -> dict[str, Array]:
    """The first few of `columns`."""
    return _places(_sums(partition), image.volume)


def columns(partition: Partition, image: MaskedImage, volume: bool) -> dict[str, Array]:
    """With a row for each segment, in pixels and in the file's units."""
    sums, axes = _sums(partition), range(not volume, 3)
    table, area = _places(sums, volume), sums[:, AREA]
    table["perimeter"] = np.sum([sums[:, FACES + i] for i in axes], axis=0)
    if image.calibrated:
        cell = np.prod([image.spacing[i] for i in axes])
        table["physical_area"] = area * cell
        faces = [sums[:, FACES + i] * cell / image.spacing[i] for i in axes]
        table["physical_perimeter"] = np.sum(faces, axis=0)

    spacing = np.array(image.relative_spacing)
    covariances = _covariances(partition, sums) * spacing * spacing[:, None]
    table["elongation"] = _elongations(covariances[:, not volume :, not volume :])
    if not volume:
        table["orientation"] = _orientations(covariances)
    table["solidity"] = area / convex_areas(partition, -sums[:, LOWEST:HIGHEST], sums[:, HIGHEST:])
    return table


def _sums(partition: Partition) -> Array:
    def add_geometry(tile: Tile) -> Array:
        sums = np.zeros((len(tile.labels), COLUMNS), np.int64)
        sums[:, LOWEST:] = -(1 << 62)
        _add_geometry(tile.rows.get(), tile.labels, Extent.of(tile.box, partition.shape), sums)
        return sums

    return partition.reduce([np.add] * LOWEST + [np.maximum] * (COLUMNS - LOWEST), add_geometry)[1:]


def _places(sums: Array, volume: bool) -> dict[str, Array]:
    area, axes = sums[:, AREA], list(enumerate("zyx"))[not volume :]
    table = {"label": np.arange(1, len(sums) + 1), "area": area}
    table |= {f"centroid_{name}": sums[:, PLACE + i] / area for i, name in axes}
    table |= {f"min_{name}": -sums[:, LOWEST + i] for i, name in axes}
    return table | {f"max_{name}": sums[:, HIGHEST + i] for i, name in axes}


def _covariances(partition: Partition, sums: Array) -> Array:
    """Of each segment's coordinates. They count from near its centroid, which keeps sums small."""
    area = sums[:, AREA, None]
    origins, remainders = np.divmod(sums[:, PLACE:FACES], area)

    def add_products(tile: Tile, origins: Array) -> Array:
        products = np.zeros((len(tile.labels), 3, 3), np.int64)
        _add_products(tile.rows.get(), tile.box.shape, origins - tile.box.start, products)
        return products.reshape(-1, 9)

    products = partition.reduce(np.add, add_products, np.vstack([[0, 0, 0], origins]))[1:]
    shifts = remainders / area
    return np.asarray((products / area).reshape(-1, 3, 3) - shifts[:, None] * shifts[..., None])


def _elongations(covariances: Array) -> Array:
    """The major axis over the minor one. An axis of no length counts as a pixel's side."""
    variances = np.linalg.eigvalsh(covariances)
    variances[variances <= 1e-12 * variances[:, -1:]] = PIXEL_VARIANCE
    return np.asarray(np.sqrt(variances.max(axis=1) / variances.min(axis=1)))


def _orientations(covariances: Array) -> Array:
    """The angle in radians from the y axis to the major axis, counter-clockwise."""
    yy, yx, xx = covariances[:, 1, 1], covariances[:, 1, 2], covariances[:, 2, 2]
    undecided = (yy == xx) & (yx == 0)
    return np.where(undecided, -np.pi / 4, np.arctan2(2 * yx, yy - xx) / 2)


@compiled
def _add_products(rows: Array, core: tuple[int, ...], origins: Array, products: Array) -> None:
    """Each run of a row is added at once."""
    for z in range(core[0]):
        for y in range(core[1]):
            first = 0
            for x in range(core[2]):
                row = unsigned(rows[z, y, x])
                if x + 1 < core[2] and rows[z, y, x + 1] == row:
                    continue
                count = x + 1 - first
                start = z - origins[row, 0], y - origins[row, 1], first - origins[row, 2]
                steps = count * (count - 1) // 2  # the sum of the offsets from its start
                for i in range(3):
                    for j in range(3):
                        products[row, i, j] += count * start[i] * start[j]
                    products[row, i, 2] += steps * start[i]
                    products[row, 2, i] += steps * start[i]
                products[row, 2, 2] += steps * (2 * count - 1) // 3
                first = x + 1


@compiled
def _add_geometry(rows: Array, labels: Array, extent: Extent, table: Array) -> None:
    """Area, summed coordinates, exposed faces and extent. LOWEST is negated, so all are maxima."""
    origin, core, image_shape = extent
    for z in range(core[0]):
        for y in range(core[1]):
            for x in range(core[2]):
                row = unsigned(rows[z, y, x])
                table[row, AREA] += 1
                for axis in range(3):
                    place = origin[axis] + (z, y, x)[axis]
                    table[row, PLACE + axis] += place
                    table[row, LOWEST + axis] = max(table[row, LOWEST + axis], -place)
                    table[row, HIGHEST + axis] = max(table[row, HIGHEST + axis], place)
                    table[row, FACES + axis] += (place == 0) + (place == image_shape[axis] - 1)
                    if place < image_shape[axis] - 1:
                        other = unsigned(rows[z + (axis == 0), y + (axis == 1), x + (axis == 2)])
                        if other != row and labels[other] != labels[row]:
                            table[row, FACES + axis] += 1
                            table[other, FACES + axis] += 1
