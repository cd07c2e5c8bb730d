"""msimg beside OpenCV, scikit-image, vtracer and Orfeo ToolBox."""

import os
import shutil
import sys
from functools import partial

import cv2
import imageio.v3 as iio
import numpy as np
import tifffile
import vtracer
from skimage.color import rgb2luv
from skimage.segmentation import felzenszwalb

import msimg

from ..training.labelled import noisy
from .common import MSIMG, SAMPLES, colour_photos, mosaic, process, seconds

ABOUT = """\
msimg      every pixel's path to convergence, over a disc, in L*u*v*, at hr 8
OpenCV     pyrMeanShiftFiltering(photo, hs, 20): at most 5 steps over a square, in 8-bit RGB, and
           only where a half-size pass found edges; one thread; no segments
           fastNlMeansDenoisingColored(photo, None, 10, 10), for noise of sigma 10; all cores
skimage    felzenszwalb(photo, 400, 0.8, 2500): graph merging with no mean shift; one thread
vtracer    its defaults: colour layers and splines
OTB        LargeScaleMeanShift -spatialr 8 -ranger 20: mean shift in RGB, then segments; all cores
"""
OPENCV = """import sys, cv2
for number, name in enumerate(sys.argv[2:]):
    smooth = cv2.pyrMeanShiftFiltering(cv2.imread(name), 8, 20)
    cv2.imwrite(f"{sys.argv[1]}/opencv{number}.png", smooth)
"""


def row(name, ours, theirs=None, peer="", note=""):
    beside = f"{peer:>9}{theirs:9.4f} s{theirs / ours:7.1f}x" if theirs else " " * 28
    print(f"{name:44}{ours:8.4f} s{beside}  {note}", flush=True)


def each(function, photos, repeats):
    """Seconds for each photo."""
    return seconds(lambda: [function(photo) for photo in photos], repeats) / len(photos)


def through_python(photos, size, repeats):
    for hs in 8, 16:
        exact = partial(msimg.filter, hs=hs, hr=8)
        theirs = each(partial(cv2.pyrMeanShiftFiltering, sp=hs, sr=20), photos, 1)
        row(f"filter, hs {hs}, {size}", each(exact, photos, repeats), theirs, "OpenCV")
    fast = partial(exact, fast=True)
    apart = [np.linalg.norm(rgb2luv(exact(p)) - rgb2luv(fast(p)), axis=-1) for p in photos]
    note = f"{np.mean([np.mean(error < 4) for error in apart]):.1%} within hr / 2 of exact"
    row(f"filter --fast, hs 16, {size}", each(fast, photos, 3), theirs, "OpenCV", note)
    theirs = each(partial(felzenszwalb, scale=400, sigma=0.8, min_size=2500), photos, 1)
    ours = each(lambda photo: msimg.segment(photo).labels, photos, 3)
    row(f"segment, {size}", ours, theirs, "skimage")


def denoising_and_tracing(photos, large, work):
    for size, clean in (f"each of {len(photos)} photos", photos), ("12 MP mosaic", [large]):
        rough = [noisy(photo, seed) for seed, photo in enumerate(clean)]
        theirs = each(lambda a: cv2.fastNlMeansDenoisingColored(a, None, 10, 10), rough, 1)
        ours = each(partial(msimg.filter, denoise=True), rough, 2)
        row(f"filter --denoise, {size}", ours, theirs, "OpenCV")
    files = [str(work / f"traced{number}.png") for number in range(min(len(photos), 20))]
    for file, photo in zip(files, photos):
        iio.imwrite(file, photo)
    theirs = each(lambda f: vtracer.convert_image_to_svg_py(f, str(work / "peer.svg")), files, 1)
    ours = each(lambda file: msimg.segment_files(file, work / "traced.svg"), files, 2)
    row(f"segment to SVG, each of {len(files)} PNGs", ours, theirs, "vtracer")


def as_processes(photos, large, work):
    def compare(name, ours, theirs=None, peer="", repeats=3):
        took, peak = process([*MSIMG, *ours, "-o", work / "out", "--force"], repeats + 1)
        other = theirs and process(theirs, 1 if peer == "OTB" else repeats)[0]
        row(name, took, other, peer, f"{peak:.0f} MB")

    small, big, folder = SAMPLES / "astronaut.png", work / "large.png", work / "photos"
    cv2.imwrite(str(big), large[..., ::-1])
    tifffile.imwrite(work / "large.tif", large)
    folder.mkdir()
    for number in range(100):
        iio.imwrite(folder / f"{number}.jpg", photos[number % len(photos)], quality=90)
    opencv, textbook = [sys.executable, "-c", OPENCV, work], ["--hs", 8, "--hr", 8]
    compare("filter, 512 x 512 PNG", ["filter", small, *textbook], [*opencv, small], "OpenCV", 9)
    compare("filter, 12 MP PNG", ["filter", big, *textbook], [*opencv, big], "OpenCV", 1)
    compare(
        "filter, 100 JPEGs",
        ["filter", folder, *textbook],
        [*opencv, *folder.iterdir()],
        "OpenCV",
        1,
    )
    compare("segment, 512 x 512 PNG", ["segment", small], repeats=9)
    compare("segment, 12 MP PNG", ["segment", big])
    otb = shutil.which("otbcli_LargeScaleMeanShift") and [
        *["otbcli_LargeScaleMeanShift", "-in", work / "large.tif", "-spatialr", 8, "-ranger", 20],
        *["-mode", "raster", "-mode.raster.out", work / "otb.tif", "uint32"],
    ]
    ours = ["segment", work / "large.tif", *textbook, "--emit", "labels"]
    compare("segment --hs 8 --hr 8, 12 MP TIFF", ours, otb, "OTB", 1)
    for command in "filter", "segment":
        fresh = os.environ | {"NUMBA_CACHE_DIR": str(work / command)}
        row(f"{command}, first run", process([*MSIMG, command, small, "-o", work], 1, env=fresh)[0])


def main(folder, work):
    print(ABOUT)
    photos = colour_photos(folder)
    large = mosaic(photos)
    for warming in msimg.filter, partial(msimg.filter, fast=True), msimg.segment:
        warming(photos[0])
    print("Through Python")
    through_python(photos, f"each of {len(photos)} photos", 2)
    through_python([large], "12 MP mosaic", 1)
    denoising_and_tracing(photos, large, work)
    print("As whole processes")
    as_processes(photos, large, work)
