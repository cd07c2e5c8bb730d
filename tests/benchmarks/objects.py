"""Superpixels beside SLIC, and blobs beside Otsu's threshold with a watershed."""

from functools import partial

import numpy as np
from scipy import ndimage
from skimage import feature, filters, segmentation

import msimg

from ..scenes import nuclei
from .common import colour_photos, each, mosaic, row, seconds


def watershed(image):
    smooth = filters.gaussian(image.astype(float), 1)
    inside = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(inside), 1)
    peaks = feature.peak_local_max(depth, 6, labels=inside, exclude_border=False)
    markers = np.zeros(image.shape, int)
    markers[tuple(peaks.T)] = np.arange(len(peaks)) + 1
    return segmentation.watershed(-depth, markers, mask=inside)


def labels(image, **options):
    return msimg.segment(image, **options).labels


def main(folder, work):
    photos = colour_photos(folder)[:20]
    cases = [("a photo", photos, count) for count in (200, 500, 2000)]
    cases += [("1.2 MP", [mosaic(photos, 1000, 1200)], 2000)]
    cases += [("12 MP", [mosaic(photos)], count) for count in (500, 20_000)]
    for name, images, count in cases:
        theirs = each(partial(segmentation.slic, n_segments=count), images, 1)
        ours = each(partial(labels, superpixels=count), images, 2)
        row(f"--superpixels {count}, {name}", ours, theirs, "SLIC")
    field, stack = nuclei((256, 256), 30)[0], nuclei((64, 128, 128), 16)[0]
    images = [np.tile(field, (times, times)) for times in (1, 4, 16)] + [np.tile(stack, (1, 2, 2))]
    for image in images:
        repeats = 9 if image.size < 1e6 else 2
        ours = seconds(partial(labels, image, blobs="bright"), repeats)
        name = f"--blobs, {' x '.join(map(str, image.shape))}"
        row(name, ours, seconds(partial(watershed, image), repeats - 1), "watershed")
