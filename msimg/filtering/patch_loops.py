"""From planes to the features of each pixel's patch, and from moved features back to planes.

Planes are flat, and have a rim of ABSENT, so that a patch is a list of offsets.
"""

from typing import NamedTuple

from ..image.spaces import ABSENT
from ..runtime.arrays import Array
from ..runtime.jit import compiled, lanes
from ..runtime.jit.lanes import f32


class PatchBasis(NamedTuple):
    """Orthonormal patches, each of one channel. A channel's first is its constant one."""

    vectors: Array  # (feature, offset)
    bounds: Array  # channel c has the features from `bounds[c]` up to `bounds[c + 1]`
    offsets: Array
    hr: float
    usual_rests: Array  # each channel's energy outside the basis, below which that is noise


class Patches(NamedTuple):
    features: Array  # planes, in units of hr
    gains: Array  # for each channel, the share of a patch's rest that is kept


@compiled
def analyse(planes: Array, basis: PatchBasis, patches: Patches, places: int) -> None:
    (channels, length), reach = planes.shape, basis.offsets[-1]
    steps = lanes.local_vectors(places)  # from the centre, for which an absent pixel stands
    for c in range(channels):
        first, usual_rest = basis.bounds[c], basis.usual_rests[c]
        for at in range(reach, length - reach - lanes.MOST_LANES, lanes.width()):
            centre, energy = lanes.load(planes, c * length + at), lanes.splat(0)
            for p in range(places):
                value = lanes.load(planes, c * length + at + basis.offsets[p])
                steps[p] = lanes.where(value + centre < f32(ABSENT), value - centre, 0)
                energy = lanes.fma(steps[p], steps[p], energy)
            for k in range(first, basis.bounds[c + 1]):
                feature = lanes.splat(0)
                for p in range(places):
                    feature = lanes.fma(steps[p], basis.vectors[k, p], feature)
                energy = energy - feature * feature
                feature = lanes.fma(centre, f32(k == first) / basis.vectors[first, 0], feature)
                feature = lanes.where(centre < f32(ABSENT), feature * (f32(1) / basis.hr), ABSENT)
                lanes.store(patches.features, k * length + at, feature)
            gain = f32(1) - usual_rest / lanes.most(energy, usual_rest)
            lanes.store(patches.gains, c * length + at, gain)


@compiled
def synthesise(
    patches: Patches, modes: Array, basis: PatchBasis, planes: Array, places: int
) -> None:
    """Replace each pixel by its mean over the moved patches that hold it. Overwrites `modes`."""
    (channels, length), reach, (features, gains) = planes.shape, basis.offsets[-1], patches
    for c in range(channels):
        for k in range(basis.bounds[c], basis.bounds[c + 1]):
            for at in range(0, length, lanes.width()):
                feature = lanes.load(features, k * length + at)
                kept = lanes.load(gains, c * length + at) * feature
                beyond = lanes.load(modes, k * length + at) - kept
                lanes.store(modes, k * length + at, lanes.where(feature < f32(ABSENT), beyond, 0))
        for at in range(reach, length - reach - lanes.MOST_LANES, lanes.width()):
            count = gain = total = lanes.splat(0)
            for p in range(places):
                centre = at - basis.offsets[p]
                count = count + lanes.where(lanes.load(features, centre) < f32(ABSENT), 1, 0)
                gain = gain + lanes.load(gains, c * length + centre)
            for k in range(basis.bounds[c], basis.bounds[c + 1]):
                for p in range(places):
                    mode = lanes.load(modes, k * length + at - basis.offsets[p])
                    total = lanes.fma(mode, basis.vectors[k, p], total)
            value = lanes.load(planes, c * length + at)
            mean = lanes.fma(value, gain, total * basis.hr) / count
            lanes.store(planes, c * length + at, lanes.where(value < f32(ABSENT), mean, value))
