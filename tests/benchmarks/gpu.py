"""The GPU beside the CPU on a 12-megapixel mosaic, transfers and colour conversion included."""

from functools import partial

import numpy as np
from skimage.color import rgb2luv

import msimg
from msimg.runtime import threads

from .common import colour_photos, mosaic, seconds


def main(folder, work):
    photo = mosaic(colour_photos(folder))
    print(f"{'':22}{'GPU':>10}{f'{threads.cores()} cores':>12}   megapixels a second")
    for options in {"hs": 8}, {"hs": 16}, {"hs": 16, "fast": True}, {"hs": 4, "kernel": "gaussian"}:
        gpu, cpu = (
            partial(msimg.filter, photo, hr=8, device=d, **options) for d in ("cuda", "cpu")
        )
        name = " ".join(f"{key} {value}" for key, value in options.items())
        print(f"{name:22}{12 / seconds(gpu, 8):10.0f}{12 / seconds(cpu, 2):12.0f}", flush=True)
    floats = photo.astype(np.float32) / 255  # so that rounding to 8 bits hides nothing
    gpu, again, cpu = (msimg.filter(floats, hs=8, hr=8, device=d) for d in ("cuda", "cuda", "cpu"))
    close = np.linalg.norm(rgb2luv(gpu) - rgb2luv(cpu), axis=-1) < 0.05 * 8
    print(
        f"within 0.05 hr of the CPU: {close.mean():.4%}; repeatable: {np.array_equal(gpu, again)}"
    )
