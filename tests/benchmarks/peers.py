"""Segmenting, denoising and tracing beside OpenCV, scikit-image, vtracer and Orfeo ToolBox."""

import os
import shutil
from functools import partial

import cv2
import imageio.v3 as iio
import tifffile
import vtracer
from skimage.segmentation import felzenszwalb

import msimg

from ..training.labelled import noisy
from .common import MSIMG, SAMPLES, colour_photos, each, in_turn, mosaic, process, row

ABOUT = """\
OpenCV     fastNlMeansDenoisingColored(photo, None, 10, 10), for noise of sigma 10; all cores
skimage    felzenszwalb(photo, 400, 0.8, 2500): graph merging with no mean shift; one thread
vtracer    its defaults: colour layers and splines
OTB        LargeScaleMeanShift -spatialr 8 -ranger 20: mean shift in RGB, then segments; all cores
"""


def segmenting(photos, size, repeats):
    peer = partial(felzenszwalb, scale=400, sigma=0.8, min_size=2500)
    row(
        f"segment, {size}",
        *in_turn(lambda a: msimg.segment(a).labels, peer, photos, repeats),
        "skimage",
    )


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


def as_processes(large, work):
    def compare(name, ours, theirs=None, peer="", repeats=3):
        took, peak = process([*MSIMG, *ours, "-o", work / "out", "--force"], repeats + 1)
        other = theirs and process(theirs, 1 if peer == "OTB" else repeats)[0]
        row(name, took, other, peer, f"{peak:.0f} MB")

    small, big = SAMPLES / "astronaut.png", work / "large.jpg"
    iio.imwrite(big, large, quality=90)
    tifffile.imwrite(work / "large.tif", large)
    compare("segment, 512 x 512 PNG", ["segment", small], repeats=9)
    compare("segment, 12 MP JPEG", ["segment", big])
    otb = shutil.which("otbcli_LargeScaleMeanShift") and [
        *["otbcli_LargeScaleMeanShift", "-in", work / "large.tif", "-spatialr", 8, "-ranger", 20],
        *["-mode", "raster", "-mode.raster.out", work / "otb.tif", "uint32"],
    ]
    ours = ["segment", work / "large.tif", "--hs", 8, "--hr", 8, "--emit", "labels"]
    compare("segment --hs 8 --hr 8, 12 MP TIFF", ours, otb, "OTB", 1)
    for command in "filter", "segment":
        fresh = os.environ | {"NUMBA_CACHE_DIR": str(work / command)}
        row(f"{command}, first run", process([*MSIMG, command, small, "-o", work], 1, env=fresh)[0])


def main(folder, work):
    print(ABOUT)
    photos = colour_photos(folder)
    large = mosaic(photos)
    print("Through Python")
    segmenting(photos, f"each of {len(photos)} photos", 2)
    msimg.segment(large)  # compiles
    segmenting([large], "12 MP mosaic", 1)
    denoising_and_tracing(photos, large, work)
    print("As whole processes")
    as_processes(large, work)
