"""From hints to a mask. What does not depend on the hints is worked out once."""

import numpy as np

from ...image.statistics import ImageStatistics
from ...runtime import threads
from ...runtime.arrays import Array, Box
from ...runtime.jit import compiled
from ..graph import graph, merge_strengths
from ..hierarchy.levels import HEIGHTS
from ..measuring import bands
from ..segmented import SegmentedImage
from .hints import Hints
from .places import Places, standard_face
from .subject import Regions, prominence, subject
from .walk import CERTAIN, Network, chances

# All chosen on the training photos. Lengths and areas are those in a photo of the standard size.
MOST_REGIONS, MOST_IN_VOLUME = 5000, 2500
COLOUR_STEP = 40  # between two regions' means, that halves their border's conductance
# That falls so steeply with the height at which they merge, in the tree and in that of outlines.
STEEPNESS = 1.5
# A lone hint must reach far. It goes by the outlines alone, adds to that steepness, makes its own
# region's borders conduct more, and needs less than an even chance. Further hints lessen all that.
LONE_STEEPNESS, LONE_CONDUCTANCE, LONE_CHANCE = 1.1, 9, 0.05
LEAK, FRAME_LEAK = 50, 7  # ties to the ground: of the whole area; of a pixel on the image's edge
SUBJECT_FRAME_LEAK = 3  # the latter, beside the pull of the middle
STANDING = 0.6  # is taken off that at the bottom, on which subjects often stand
OUTSIDE_LEAK = 3e4  # of the whole area, were it outside the box
LEAST_AREA = 1e-9  # of a region that the lattice misses, so that every walk ends


class Selector:
    def __init__(self, segmented: SegmentedImage, statistics: ImageStatistics) -> None:
        image = segmented.image
        if segmented.hierarchy:
            segmented = segmented.cut(None, MOST_IN_VOLUME if image.volume else MOST_REGIONS)
        partition, self.spacing = segmented.partition, image.relative_spacing
        self.count = partition.count + 1
        numbers = np.arange(self.count, dtype=np.uint16 if self.count <= 1 << 16 else np.uint32)
        self.labels: Array = np.asarray(partition.paint(numbers[:, None])).reshape(image.shape)
        self.places = Places(self.labels, self.count)

        colours = np.zeros((self.count, 1))
        if partition.count:
            means = bands.means(partition, image)
            colours = bands.features(means, segmented.settings.space, statistics)
        self.regions = Regions(self.places.areas() + LEAST_AREA, colours)

        borders = graph(segmented, statistics)
        self.pairs = np.stack([borders["label_a"], borders["label_b"]], axis=1)
        steps = np.linalg.norm(np.subtract(*colours[self.pairs.T]), axis=1) / COLOUR_STEP
        self.widths = borders["length"] * standard_face(self.labels) / (1 + steps**2)
        strengths = [borders["strength"]] * 2
        if outlines := segmented.outline_hierarchy():
            strengths[1] = merge_strengths(segmented, outlines, self.pairs)
        self.heights = np.interp(strengths, np.linspace(0, 1, len(HEIGHTS)), HEIGHTS)

    def select(self, hints: Hints) -> Array:
        """A boolean mask, as (z, y, x)."""
        kept, dropped = (self.labels[tuple(points.T)] for points in (hints.keep, hints.drop))
        chosen = self._choose(kept, dropped, hints.box)
        mask = np.zeros(self.labels.shape, bool)
        rows, flat = (part.reshape(-1, mask.shape[-1]) for part in (self.labels, mask))
        shares = (np.array_split(part, threads.count()) for part in (rows, flat))
        threads.each(lambda labels, out: _look_up(chosen, labels.ravel(), out.ravel()), *shares)
        self._divide(mask, hints, np.intersect1d(kept, dropped))
        if box := hints.box:
            inside, mask = mask[box.slices], np.zeros_like(mask)
            mask[box.slices] = inside
        mask[tuple(hints.keep.T)] = True
        return mask

    def _choose(self, kept: Array, dropped: Array, box: Box | None) -> Array:
        """Which regions belong to the object, from the regions of the hints."""
        keeps, drops = (np.bincount(labels, minlength=self.count) for labels in (kept, dropped))
        hinted, areas = keeps + drops > 0, self.regions.areas
        lone = 1 / max(hinted.sum(), 1)
        heights = np.average(self.heights, axis=0, weights=[1 - lone, 1 + lone])
        conductances = self.widths * np.exp(-(STEEPNESS + lone * LONE_STEEPNESS) * heights)
        conductances[hinted[self.pairs].any(axis=1)] *= 1 + lone**2 * LONE_CONDUCTANCE
        network = Network(self.pairs, conductances)

        to_object, to_ground = CERTAIN * keeps, CERTAIN * drops + LEAK * areas
        if len(kept) and not box:
            to_ground += FRAME_LEAK * self.places.frame
            chosen = chances(network, to_object, to_ground) > 0.5 - lone * LONE_CHANCE
        else:
            to_ground += OUTSIDE_LEAK * (areas - self.places.areas(box))
            to_ground += SUBJECT_FRAME_LEAK * (self.places.frame - STANDING * self.places.bottom)
            middle = self.places.central_areas(box)
            if not box:
                middle *= prominence(network, self.regions, to_ground)
            chosen = subject(network, self.regions, middle, to_object, to_ground)
        chosen[dropped], chosen[kept], chosen[0] = False, True, False
        return chosen

    def _divide(self, mask: Array, hints: Hints, disputed: Array) -> None:
        """In a region with both kinds of hint, each pixel follows the nearest."""
        if not len(disputed):
            return
        from scipy.spatial import KDTree

        points = np.vstack([hints.keep, hints.drop])
        pixels = np.argwhere(np.isin(self.labels, disputed))
        apart = sum(mask.shape) * max(self.spacing)  # so that no pixel looks to another region

        def placed(places: Array) -> Array:
            return np.c_[places * self.spacing, self.labels[tuple(places.T)] * apart]

        mask[tuple(pixels.T)] = KDTree(placed(points)).query(placed(pixels))[1] < len(hints.keep)


@compiled
def _look_up(chosen: Array, labels: Array, out: Array) -> None:
    for i in range(len(labels)):
        out[i] = chosen[labels[i]]
