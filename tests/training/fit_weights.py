"""Fit the hierarchy's weights to labelled photos, and rewrite their file.

    python -m tests.training.fit_weights FOLDER

Borders are sampled from all levels of the current weights' hierarchies, and a logistic regression
predicts the share of people who keep their two sides apart. That is repeated, since the weights
decide which borders arise. Last, the constant puts the best scores at height 0, the coarse level.
"""

import sys
from pathlib import Path

import numpy as np
from skimage.color import rgb2gray

from msimg.image.masked import ArrayOptions, from_array
from msimg.image.statistics import ImageStatistics
from msimg.options import Options
from msimg.runtime import threads
from msimg.runtime.workspace import Workspace
from msimg.segmentation.hierarchy import cost, weights
from msimg.segmentation.hierarchy.cost import TERMS
from msimg.segmentation.hierarchy.starts import start
from msimg.segmentation.hierarchy.sums import LENGTH, NORMAL, PERIMETER, SIZE, Evidence
from msimg.segmentation.hierarchy.tree import Hierarchy

from . import labelled

LEVELS = 2000, 500, 250, 120, 60, 30, 15, 8, 4  # segments
CONSTANT = TERMS.index("constant")


class Example:
    def __init__(self, photo, truths):
        scene, _ = from_array(photo, ArrayOptions())
        _, regions, self.evidence, self.model = start(
            scene, ImageStatistics(scene), Options(), Workspace()
        )
        self.channels = scene.bands
        self.overlaps = [labelled.overlaps(regions.labels(), truth) for truth in truths]

    def hierarchy(self, vector):
        copy = Evidence(*(table.copy() for table in self.evidence))
        return Hierarchy.build(copy, self.model._replace(weights=vector.astype(np.float32)))

    def samples(self, vector):
        """For borders at each level: their terms, the answer, and how much each matters."""
        hierarchy, rows = self.hierarchy(vector), []
        for level in LEVELS:
            labels = hierarchy.cut(hierarchy.merges_for(level))
            regions, pairs, borders = contracted(self.evidence, labels)
            terms = np.ones((len(pairs), len(TERMS)), np.float32)
            cost.list_terms(regions, pairs, borders, self.model, terms, self.channels)
            owners = np.array([summed(table, labels).argmax(axis=1) for table in self.overlaps])
            apart = (owners[:, pairs[:, 0]] != owners[:, pairs[:, 1]]).mean(axis=0)
            matter = np.minimum(regions[pairs, SIZE].min(axis=1) / 1500, 1)
            rows.append(np.column_stack([np.log(terms), apart, matter]))
        return np.concatenate(rows)


def summed(table, labels):
    return np.column_stack([np.bincount(labels, column) for column in table.T])


def contracted(evidence, labels):
    """The evidence about merged regions."""
    pairs, borders = labels[evidence.pairs], evidence.borders.copy()
    borders[pairs[:, 0] > pairs[:, 1], NORMAL:] *= -1
    pairs.sort(axis=1)
    between = pairs[:, 0] != pairs[:, 1]
    pairs, which = np.unique(pairs[between], axis=0, return_inverse=True)
    regions, borders = summed(evidence.regions, labels), summed(borders[between], which)
    regions[:, PERIMETER] = np.bincount(pairs.ravel(), borders[:, LENGTH].repeat(2), len(regions))
    return regions.astype(np.float32), np.ascontiguousarray(pairs), borders.astype(np.float32)


def regress(rows, ridge=20):
    terms, answer, matter = rows[:, :-2], rows[:, -2], rows[:, -1]
    centre = np.average(terms, axis=0, weights=matter) * (np.arange(len(TERMS)) != CONSTANT)
    terms, vector = terms - centre, np.zeros(len(TERMS))
    for _ in range(8):  # Newton's method
        chance = 1 / (1 + np.exp(-terms @ vector))
        curvature = (terms.T * (matter * chance * (1 - chance))) @ terms + ridge * np.eye(
            len(TERMS)
        )
        vector += np.linalg.solve(
            curvature, terms.T @ (matter * (answer - chance)) - ridge * vector
        )
    vector[CONSTANT] -= centre @ vector
    return vector


def best_level(examples, vector):
    """The height that is best by all three scores, and the scores there."""
    heights, hierarchies = np.arange(-0.8, 1.1, 0.1), [e.hierarchy(vector) for e in examples]
    scores = []
    for height in heights:
        cuts = [h.cut(np.searchsorted(h.heights, height)) for h in hierarchies]
        tables = [[summed(t, cut) for t in e.overlaps] for e, cut in zip(examples, cuts)]
        scores.append(labelled.scores(tables))
    smooth = np.array([np.convolve(score, np.ones(5) / 5, "valid") for score in zip(*scores)])
    best = np.argmax([1, 0.5, -0.15] @ smooth)
    return heights[best + 2], smooth[:, best]


def fit(photos, known):
    clean = threads.each(Example, *zip(*photos))
    rough = [
        (labelled.noisy(photo, i, 4 + i % 11), truths) for i, (photo, truths) in enumerate(photos)
    ]
    examples = clean + threads.each(Example, *zip(*rough))
    vector = np.array([known.get(term, 0.0) for term in TERMS])
    for _ in range(2):
        vector = regress(np.concatenate([example.samples(vector) for example in examples]))
    height, scores = best_level(clean, vector)
    print("covering, PRI and VI on these photos:", scores.round(4))
    vector[CONSTANT] -= height
    return "".join(f'    "{t}": {w:.3f},\n' for t, w in zip(TERMS, vector) if abs(w) > 5e-4)


def main(folder):
    photos = labelled.load(folder)
    greys = [(np.rint(rgb2gray(photo) * 255).astype(np.uint8), truths) for photo, truths in photos]
    with threads.budget(None):
        colour, plain = fit(photos, weights.COLOUR), fit(greys, weights.PLAIN)
    Path(weights.__file__).write_text(
        '"""The weights of `cost.py`, written by `tests/training/fit_weights.py`."""\n\n'
        f"COLOUR = {{\n{colour}}}\n\n"
        f"# For grey pictures and for measurements.\nPLAIN = {{\n{plain}}}\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
