"""Cut-outs beside OpenCV's GrabCut, a further click, and whole processes with the model.

The objects are those of the labelled photos beside the folder, if it is one's `images`.
"""

import cv2
import imageio.v3 as iio
import numpy as np

import msimg

from ..training import labelled
from .common import MSIMG, SAMPLES, colour_photos, mosaic, process, row, seconds


def objects(folder):
    """In each photo that has one, the largest segment that a person drew clear of the frame."""
    for photo, truths in labelled.load(folder.parent) if folder else ():
        truth = min(truths, key=np.max)
        shares = np.bincount(truth.ravel()) / truth.size
        rims = np.bincount(
            np.r_[truth[[0, -1]].ravel(), truth[:, [0, -1]].ravel()], None, len(shares)
        )
        if (eligible := shares * ((shares > 0.03) & (shares < 0.5) & (rims < 100))).any():
            yield photo, truth == eligible.argmax()


def grab_cut(photo, box):
    (top, left, bottom, right), mask = box, np.zeros(photo.shape[:2], np.uint8)
    rectangle = left, top, right - left, bottom - top
    cv2.grabCut(photo, mask, rectangle, None, None, 5, cv2.GC_INIT_WITH_RECT)
    return mask % 2 == 1


WAYS = {
    "msimg": lambda photo, box: msimg.cutout(photo, box=box)[..., 3] > 127,
    "model": lambda photo, box: msimg.cutout(photo, box=box, model="dinov2")[..., 3] > 127,
    "GrabCut": grab_cut,
}


def from_boxes(cases):
    boxes = [np.r_[np.argwhere(t).min(axis=0), np.argwhere(t).max(axis=0) + 1] for _, t in cases]
    for name, way in WAYS.items():
        masks, photos = [], [photo for photo, _ in cases]
        way(photos[0], boxes[0].tolist())
        took = seconds(lambda: masks.extend(map(way, photos, np.array(boxes).tolist())), 1)  # noqa: B023
        overlap = np.mean([(m & t).sum() / (m | t).sum() for m, (_, t) in zip(masks, cases)])
        row(
            f"{name}, from a box, each of {len(cases)}",
            took / len(cases),
            note=f"IoU {overlap:.3f}",
        )


def main(folder, work):
    if cases := list(objects(folder)):
        from_boxes(cases)
    photos = colour_photos(folder)
    large = mosaic(photos)
    for name, photo in ("a photo", photos[0]), ("12 MP", large):
        select = msimg.segment(photo).select
        row(f"a further click, {name}", seconds(lambda: select(keep=[(150, 150)]), 5))  # noqa: B023
    iio.imwrite(work / "large.jpg", large, quality=90)
    for name, file in (
        ("512 x 512 PNG", SAMPLES / "astronaut.png"),
        ("12 MP JPEG", work / "large.jpg"),
    ):
        for words in (
            "cutout",
            "segment --emit html",
            "segment --model dinov2",
            "cutout --model dinov2",
        ):
            took, peak = process([*MSIMG, *words.split(), file, "-o", work / "out", "--force"], 3)
            row(f"{words}, {name}", took, note=f"{peak:.0f} MB")
