"""Fit the photo hierarchy's network to labelled photos, and rewrite its weights.

    python -m tests.training.fit_weights FOLDER [MODEL]

Borders are sampled from all levels of each photo's hierarchy, and the network learns the share of
people who keep their two sides apart and draw a line there. That is repeated, since the network
decides which borders arise; the first round has none. Last, the constant puts the best scores at
the coarse level.
"""

import functools
import json
import sys

import numpy as np
from PIL import Image
from scipy import ndimage, sparse

from msimg.image.statistics import ImageStatistics
from msimg.image.user_arrays import ArrayOptions, from_array
from msimg.options import Options
from msimg.pretrained.features import LAYERS
from msimg.runtime import threads
from msimg.runtime.workspace import Workspace
from msimg.segmentation.hierarchy.border_sums import LENGTH
from msimg.segmentation.hierarchy.evidence import PERIMETER, Evidence
from msimg.segmentation.hierarchy.levels import COARSE
from msimg.segmentation.hierarchy.photos import cost, network
from msimg.segmentation.hierarchy.photos.learned import PER_LAYER
from msimg.segmentation.hierarchy.photos.start import start
from msimg.segmentation.hierarchy.photos.sums import CUES, NORMAL
from msimg.segmentation.hierarchy.tree import Hierarchy

from . import descent, labelled

LEVELS = 2000, 700, 300, 150, 80, 50, 30, 20, 12, 8, 5, 3  # segments
ROUNDS, EPOCHS = 4, 5
FULL_LENGTH = 150  # pixels; a shorter border matters in proportion
NEAR = 3  # pixels from a person's line
SHARE_OF_LINES = 0.3  # in a long border's answer. Slivers beside a line are near it too
LEAST_CHANCE = 0.1  # of being sampled


class Example:
    def __init__(self, model, photo, truths):
        image, _ = from_array(photo, ArrayOptions())
        _, regions, self.evidence, self.cost, _ = start(
            image, ImageStatistics(image), Options(space="luv", model=model), Workspace()
        )
        self.overlaps = [labelled.overlaps(regions.labels(), truth) for truth in truths]
        self.lines = lengths_on_lines(regions.labels()[0, ..., 0], self.evidence.pairs, truths)

    def hierarchy(self, fitted):
        model = self.cost.model._replace(network=as_network(fitted, framed=True))
        return Hierarchy.build(self.evidence.copy(), self.cost._replace(model=model))

    def samples(self, fitted, seed):
        """For some borders at each level: their inputs, the answer, and how much each matters."""
        hierarchy, rng, rows = self.hierarchy(fitted), np.random.default_rng(seed), []
        overlaps, earlier = self.overlaps, None
        evidence = self.evidence._replace(borders=np.c_[self.evidence.borders, self.lines])
        for level in LEVELS:
            labels = hierarchy.cut(hierarchy.merges_for(level))
            step = labels if earlier is None else labels[np.unique(earlier, return_index=True)[1]]
            evidence, earlier = contracted(evidence, step), labels
            overlaps = [summed(table, step) for table in overlaps]
            importance = np.minimum(evidence.borders[:, LENGTH] / FULL_LENGTH, 1)
            chance = importance.clip(LEAST_CHANCE)
            chosen = rng.random(len(chance)) < chance
            pairs = evidence.pairs[chosen]
            inputs = np.zeros((len(pairs), len(self.cost.model.inputs)), np.float32)
            cost.list_inputs(
                evidence._replace(pairs=pairs, borders=evidence.borders[chosen]),
                self.cost.model,
                inputs,
            )
            apart = np.mean([apartness(table, pairs) for table in overlaps], axis=0)
            drawn = evidence.borders[chosen, -1] / evidence.borders[chosen, LENGTH]
            apart += SHARE_OF_LINES * importance[chosen] * (drawn - apart)
            rows.append(
                np.column_stack(
                    [inputs[:, : len(fitted["terms"])], apart, (importance / chance)[chosen]]
                )
            )
        return np.concatenate(rows).astype(np.float32)


def apartness(overlaps, pairs):
    """For one person, from 0 to 1: half for different main segments, half for all that differs."""
    first, second = (overlaps / overlaps.sum(axis=1, keepdims=True).clip(1))[pairs.T]
    return (first.argmax(axis=1) != second.argmax(axis=1)) / 2 + abs(first - second).sum(axis=1) / 4


def lengths_on_lines(labels, pairs, truths):
    """How much of each border lies on a person's line, on average."""
    near = np.zeros(labels.shape)
    for truth in truths:
        lines = ndimage.maximum_filter(truth, 2) != ndimage.minimum_filter(truth, 2)
        near += ndimage.maximum_filter(lines, 2 * NEAR - 1) / len(truths)
    keys, lengths = pairs @ [1 << 32, 1], np.zeros(len(pairs))
    for here, there in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
        differ = labels[here] != labels[there]
        faces = np.sort([labels[here][differ], labels[there][differ]], axis=0).astype(int)
        borders = np.searchsorted(keys, [1 << 32, 1] @ faces)
        lengths += np.bincount(borders, near[here][differ], len(pairs))
    return lengths


def summed(table, labels):
    ones = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    return ones @ table


def contracted(evidence, labels):
    """The evidence about merged regions."""
    pairs, borders = labels[evidence.pairs], evidence.borders.copy()
    borders[pairs[:, 0] > pairs[:, 1], NORMAL:CUES] *= -1
    pairs.sort(axis=1)
    between = pairs[:, 0] != pairs[:, 1]
    keys, which = np.unique(pairs[between] @ [len(labels), 1], return_inverse=True)
    pairs = np.stack(np.divmod(keys, len(labels)), axis=1).astype(np.int32)
    regions, borders = summed(evidence.regions, labels), summed(borders[between], which)
    regions[:, PERIMETER] = np.bincount(pairs.ravel(), borders[:, LENGTH].repeat(2), len(regions))
    return Evidence(
        regions.astype(np.float32), pairs, borders.astype(np.float32), evidence.directed
    )


def as_network(fitted, framed):
    layers = (len(fitted["terms"]) - network.TERM_COUNT) // PER_LAYER
    return network.as_network(fitted, framed, layers)


def as_fitted(names, means, hidden, biases, output, constant):
    """In the form of weights.json."""

    def short(values):
        return np.round(np.array(values, float), 4).tolist()

    terms = {
        name: {"mean": short(mean), "weights": short(row)}
        for name, mean, row in zip(names, means, hidden)
    }
    return {
        "terms": terms,
        "biases": short(biases),
        "output": short(output),
        "constant": short(constant),
    }


def unfitted(layers):
    names, units = network.floors_of(layers), np.zeros(network.UNITS)
    return as_fitted(names, np.zeros(len(names)), [units] * len(names), units, units, -20)


def scores_by_height(examples, fitted, heights):
    def tables(example):
        tree = example.hierarchy(fitted)
        cuts = [tree.cut(np.searchsorted(tree.heights, height)) for height in heights]
        return [[summed(table, cut) for table in example.overlaps] for cut in cuts]

    return np.array([labelled.scores(level) for level in zip(*threads.each(tables, examples))])


def best_height(examples, fitted):
    """By all three scores, each smoothed over neighbouring heights; and the scores there."""
    heights = COARSE + np.arange(-0.6, 1.1, 0.1)
    scores = scores_by_height(examples, fitted, heights)
    smooth = np.array([np.convolve(score, np.ones(5) / 5, "valid") for score in scores.T])
    best = np.argmax([1, 2, -0.1] @ smooth)
    return heights[best + 2], smooth[:, best]


def variants(number, photo, truths):
    """Other forms in which users bring such a photo."""
    grey = np.asarray(Image.fromarray(photo).convert("L"))
    yield labelled.noisy(photo, number, 3 + number % 12), truths
    yield labelled.noisy(grey, number, number % 4 * 2), truths
    for zoom in 0.75, 1.25:
        size = round(zoom * photo.shape[1]), round(zoom * photo.shape[0])
        resized = [
            np.asarray(Image.fromarray(t).resize(size, Image.NEAREST))[:, ::-1] for t in truths
        ]
        yield np.asarray(Image.fromarray(photo).resize(size, Image.LANCZOS))[:, ::-1], resized


def fit(clean, varied, fitted):
    examples, rounds = clean + varied, []
    for number in range(ROUNDS):
        seeds = [(number, i) for i in range(len(examples))]
        rounds.append(
            np.concatenate(threads.each(Example.samples, examples, [fitted] * len(examples), seeds))
        )
        rows = np.concatenate(rounds[1:] or rounds)
        fitted = as_fitted(
            fitted["terms"],
            *descent.fit(rows[:, :-2], rows[:, -2], rows[:, -1], network.UNITS, EPOCHS),
        )
    height, scores = best_height(clean, fitted)
    print("covering, PRI and VI on these photos:", scores.round(4))
    return fitted | {"constant": round(fitted["constant"] + COARSE - height, 4)}


def write(path, fitted):
    """With a line for each term."""
    text = (
        json.dumps(fitted)
        .replace("]}, ", "]},\n")
        .replace("]}}, ", "]}},\n")
        .replace("], ", "],\n")
    )
    path.write_text(text + "\n")


def main(folder, model=None):
    photos, layers = labelled.load(folder), len(LAYERS) if model else 0
    # The terms may be new, so the old weights cannot be read.
    cost.fitted_network = lambda framed, layers: as_network(unfitted(layers), framed)
    others = [variant for number, pair in enumerate(photos) for variant in variants(number, *pair)]
    example = functools.partial(Example, model)
    with threads.budget(None):
        clean, varied = (threads.each(example, *zip(*pairs)) for pairs in (photos, others))
        write(network.weights_file(layers), fit(clean, varied, unfitted(layers)))


if __name__ == "__main__":
    main(*sys.argv[1:])
