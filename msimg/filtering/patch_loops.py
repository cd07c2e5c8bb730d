"""From planes to the features of each pixel's patch, and from moved features back to planes.

Planes are flat, and have a rim of ABSENT, so that a patch is a list of offsets.
"""

from typing import NamedTuple

from ..image.spaces import ABSENT
from ..runtime.arrays import Array
from ..runtime.jit import compiled, lanes
from ..runtime.jit.lanes import f32


class PatchBasis(NamedTuple):
    """Orthonormal patches, of which the first are each channel's constant one."""

    vectors: Array  # (channel, offset, feature)
    offsets: Array
    features: int
    hr: float
    usual_rest: float  # the energy outside the basis below which it is dropped as noise


@compiled
def analyse(planes: Array, basis: PatchBasis, features: Array, gains: Array) -> None:
    """Features are in units of hr. A patch's gain is the share of its rest that is kept."""
    (channels, length), reach = planes.shape, basis.offsets[-1]
    sums = lanes.local_vectors(basis.features)
    for at in range(reach, length - reach - lanes.MOST_LANES, lanes.width()):
        energy = lanes.splat(0)
        for k in range(basis.features):
            sums[k] = energy
        for c in range(channels):
            centre, total = lanes.load(planes, c * length + at), lanes.splat(0)
            centre = lanes.where(centre < f32(ABSENT), centre, 0)
            for p in range(len(basis.offsets)):
                value = lanes.load(planes, c * length + at + basis.offsets[p])
                value = lanes.where(value < f32(ABSENT), value, centre)
                total = total + (value - centre)
                energy = lanes.fma(value - centre, value - centre, energy)
                for k in range(basis.features):
                    sums[k] = lanes.fma(value, basis.vectors[c, p, k], sums[k])
            energy = energy - total * total * f32(1 / len(basis.offsets))
        present = lanes.load(planes, at) < f32(ABSENT)
        for k in range(basis.features):
            energy = energy - sums[k] * sums[k] * f32(k >= channels)
            feature = lanes.where(present, sums[k] * (f32(1) / basis.hr), ABSENT)
            lanes.store(features, k * length + at, feature)
        gain = f32(1) - basis.usual_rest / lanes.most(energy, basis.usual_rest)
        lanes.store(gains, at, gain)


@compiled
def synthesise(
    features: Array, modes: Array, gains: Array, basis: PatchBasis, planes: Array
) -> None:
    """Replace each pixel by its mean over the moved patches that hold it. Overwrites `modes`."""
    (channels, length), reach = planes.shape, basis.offsets[-1]
    for k in range(basis.features):
        for at in range(0, length, lanes.width()):
            feature = lanes.load(features, k * length + at)
            beyond_kept = lanes.load(modes, k * length + at) - lanes.load(gains, at) * feature
            lanes.store(modes, k * length + at, lanes.where(feature < f32(ABSENT), beyond_kept, 0))
    for at in range(reach, length - reach - lanes.MOST_LANES, lanes.width()):
        count = kept = lanes.splat(0)
        for offset in basis.offsets:
            present = lanes.load(features, at - offset) < f32(ABSENT)
            count = count + lanes.where(present, 1, 0)
            kept = kept + lanes.where(present, lanes.load(gains, at - offset), 0)
        for c in range(channels):
            total = lanes.splat(0)
            for p in range(len(basis.offsets)):
                part = lanes.splat(0)
                for k in range(basis.features):
                    mode = lanes.load(modes, k * length + at - basis.offsets[p])
                    part = lanes.fma(mode, basis.vectors[c, p, k], part)
                total = total + part
            value = lanes.load(planes, c * length + at)
            mean = lanes.fma(value, kept, total * basis.hr) / count
            lanes.store(planes, c * length + at, lanes.where(value < f32(ABSENT), mean, value))
