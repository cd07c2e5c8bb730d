"""Every other path beside the colour photo's, at the usual size and at ten times that."""

import numpy as np
import tifffile
from scipy import ndimage

import msimg

from .common import MSIMG, colour_photos, mosaic, process, seconds

SIZES = (500, 800), (1600, 2500)


def variants(photo):
    rng, grey = np.random.default_rng(0), photo[..., 1].copy()
    bands = np.dstack([photo, 255 - photo] * 6).astype(np.uint16)[..., :32] * 16
    y, x = np.indices(grey.shape)
    yield "colour", photo, {}
    yield "grey", grey, {}
    yield "16-bit colour", photo * np.uint16(257), {}
    yield "float colour", photo / np.float32(255), {}
    yield "float measurement", grey * np.float32(3.7), {}
    yield "8 bands", bands[..., :8].copy(), {"channel_axis": -1}
    yield "32 bands", bands, {"channel_axis": -1}
    yield "masked", photo, {"mask": (y // 37 + x // 53) % 4 > 0}
    yield "pure noise", rng.integers(0, 256, photo.shape, np.uint8), {}
    yield "ramp", (255 * (x + y) / (x + y).max()).astype(np.uint8), {}
    yield "biweight", photo, {"kernel": "biweight"}
    yield "gaussian", photo, {"kernel": "gaussian"}
    yield "fast", photo, {"fast": True}


def volume(shape=(128, 256, 256)):
    rng = np.random.default_rng(0)
    blobs = ndimage.zoom(rng.normal(size=np.floor_divide(shape, 16)), 16, order=1)
    return (np.digitize(blobs, [-0.5, 0, 0.5]) * 300 + rng.normal(1000, 40, shape)).astype(
        np.uint16
    )


def per_pixel(function, image, repeats=2, **options):
    function(image[:40, :40], **{**options, "mask": None})  # compiles
    return seconds(lambda: function(image, **options), repeats) / np.prod(image.shape[:2]) * 1e9


def main(folder, work):
    photos = [mosaic(colour_photos(folder), *size) for size in SIZES]
    print(f"{'ns a pixel':20}{'filter 0.4 MP':>14}{'4 MP':>7}{'segment 0.4 MP':>16}{'4 MP':>7}")
    for (name, small, first), (_, large, second) in zip(*map(variants, photos)):
        times = [
            per_pixel(function, image, repeats, **options)
            for function in (msimg.filter, msimg.segment)
            for image, options, repeats in ((small, first, 2), (large, second, 1))
        ]
        print(
            f"{name:20}" + "".join(f"{t:{w}.0f}" for t, w in zip(times, (14, 7, 16, 7))), flush=True
        )

    print(f"\n{'ns a pixel':20}{'exact':>8}{'fast':>8}")
    for hs in 2, 4, 8, 16, 32, 64:
        times = [per_pixel(msimg.filter, photos[0], 1, hs=hs, hr=8, fast=f) for f in (False, True)]
        print(f"{f'hs {hs}':20}{times[0]:8.0f}{times[1]:8.0f}", flush=True)

    def timed(name, *arguments):
        took, peak = process([*MSIMG, *arguments, "-o", work / "out", "--force"], 2)
        print(f"{name:36}{took:7.2f} s{peak:6.0f} MB", flush=True)

    print("\nWhole processes, on 4 MP")
    tifffile.imwrite(source := work / "a.tif", photos[1])
    for kind in "mean", "labels", "overlay", "random", "csv", "svg", "gpkg", "geojson":
        timed(f"segment --emit {kind}", "segment", source, "--emit", kind)
    timed("edge", "edge", source)
    timed("edge --soft", "edge", source, "--soft")
    timed("segment --tile 1024", "segment", source, "--tile", 1024)
    timed("cluster", "cluster", source)
    timed("tune", "tune", source)
    for suffix in "png", "tif", "jpg", "webp", "avif", "bmp", "gif", "ppm", "npy", "zarr":
        msimg.filter_files(source, copy := work / f"b.{suffix}", hs=1)
        timed(f"filter --fast, {suffix} to {suffix}", "filter", copy, "--fast", "--format", suffix)
    tifffile.imwrite(source, volume(), imagej=True, metadata={"axes": "ZYX"})
    for command in "filter", "segment":
        timed(f"{command}, 256 x 256 x 128", command, source)
