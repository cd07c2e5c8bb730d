"""Region scores on labelled photos: python -m tests.benchmarks.quality FOLDER."""

import sys

import numpy as np
from PIL import Image

import msimg

from ..naive import decibels
from ..training import labelled


def enlarged(photo):
    size = 4 * photo.shape[1], 4 * photo.shape[0]
    large = np.asarray(Image.fromarray(photo).resize(size, Image.Resampling.BICUBIC))
    return msimg.segment(large, detail="coarse").labels[2::4, 2::4]


WAYS = {
    "--detail coarse": lambda photo, _: msimg.segment(photo, detail="coarse").labels,
    "coarse, with the model": lambda photo, _: (
        msimg.segment(photo, detail="coarse", model="dinov2").labels
    ),
    "no flags": lambda photo, _: msimg.segment(photo).labels,
    "coarse, enlarged 4x": lambda photo, _: enlarged(photo),
    "coarse, noise of sigma 10": lambda photo, seed: (
        msimg.segment(labelled.noisy(photo, seed), detail="coarse").labels
    ),
    "--hs 8 --hr 12 --min-size 2500": lambda photo, _: (
        msimg.segment(photo, hs=8, hr=12, min_size=2500).labels
    ),
}


def main(folder):
    photos = labelled.load(folder)
    print(f"{'':32}covering    PRI     VI  median segments")
    for name, way in WAYS.items():
        results = [(way(photo, seed), truths) for seed, (photo, truths) in enumerate(photos)]
        scores = labelled.scores(
            [labelled.overlaps(ours, t) for t in truths] for ours, truths in results
        )
        count = np.median([ours.max() for ours, _ in results])
        print(
            f"{name:33}" + "".join(f"{score:7.3f}" for score in scores), f"{count:8.0f}", flush=True
        )
    fidelity = [decibels(msimg.segment(photo).mean(), photo) for photo, _ in photos]
    print(f"no flags, the mean picture: {np.mean(fidelity):.1f} dB")


if __name__ == "__main__":
    main(*sys.argv[1:])
