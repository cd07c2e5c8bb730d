"""The filter beside OpenCV's, and its kernels beside each other."""

import sys
from functools import partial

import cv2
import imageio.v3 as iio
import numpy as np
from skimage.color import rgb2luv

import msimg

from .common import MSIMG, SAMPLES, colour_photos, each, in_turn, mosaic, process, row

ABOUT = """\
msimg      every pixel's path to convergence, over a disc, in L*u*v*, at hr 8
OpenCV     pyrMeanShiftFiltering(photo, hs, 20): at most 5 steps over a square, in 8-bit RGB, and
           only where a half-size pass found edges; one thread
"""
OPENCV = """import sys, cv2
for number, name in enumerate(sys.argv[2:]):
    smooth = cv2.pyrMeanShiftFiltering(cv2.imread(name), 8, 20)
    cv2.imwrite(f"{sys.argv[1]}/opencv{number}.png", smooth)
"""


def through_python(photos, size, repeats):
    for hs in 8, 16:
        exact, peer = (
            partial(msimg.filter, hs=hs, hr=8),
            partial(cv2.pyrMeanShiftFiltering, sp=hs, sr=20),
        )
        ours, theirs = in_turn(exact, peer, photos, repeats)
        row(f"filter, hs {hs}, {size}", ours, theirs, "OpenCV")
    fast = partial(exact, fast=True)
    apart = [np.linalg.norm(rgb2luv(exact(p)) - rgb2luv(fast(p)), axis=-1) for p in photos]
    note = f"{np.mean([np.mean(error < 4) for error in apart]):.1%} within hr / 2 of exact"
    row(f"filter --fast, hs 16, {size}", each(fast, photos, 2), theirs, "OpenCV", note)


def kernels(photos):
    for kernel in "biweight", "gaussian":
        ours, flat = in_turn(partial(msimg.filter, kernel=kernel), msimg.filter, photos[::5])
        row(f"filter --kernel {kernel}", ours, note=f"{ours / flat:.1f} times the flat kernel's")


def as_processes(photos, phone, work):
    folder = work / "photos"
    folder.mkdir()
    for number in range(100):
        iio.imwrite(folder / f"{number}.jpg", photos[number % len(photos)], quality=90)
    cases = [("512 x 512 PNG", SAMPLES / "astronaut.png", 9), ("100 JPEGs", folder, 1)]
    for name, path, repeats in cases + [("the phone's JPEG", phone, 4)] * bool(phone):
        command = [*MSIMG, "filter", path, "--hs", 8, "--hr", 8, "-o", work / "out", "--force"]
        files = path.iterdir() if path.is_dir() else [path]
        ours, peak = process(command, repeats)
        theirs, _ = process([sys.executable, "-c", OPENCV, work, *files], repeats)
        row(f"filter, {name}", ours, theirs, "OpenCV", f"{peak:.0f} MB")


def main(folder, work, phone):
    print(ABOUT)
    photos = colour_photos(folder)
    print("Through Python")
    through_python(photos, f"each of {len(photos)} photos", 2)
    if phone:
        through_python([iio.imread(phone)], "the phone photo", 3)
    through_python([mosaic(photos)], "12 MP mosaic", 1)
    kernels(photos)
    print("As whole processes")
    as_processes(photos, phone, work)
