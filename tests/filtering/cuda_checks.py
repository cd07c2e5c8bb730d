"""Checks that `test_cuda.py` runs in a process of their own, each by its name."""

import sys
from types import SimpleNamespace

import numpy as np

import msimg

from .. import naive
from ..scenes import five_regions, holes, patches, quantise


def simulate():
    """Run the real loops on tiny inputs."""
    cases = [((7, 9), 3, "flat"), ((6, 7), 1, "gaussian"), ((3, 4, 5), 2, "biweight")]
    for shape, channels, kernel in cases:
        image = patches(shape, channels)
        settings = {"hs": 1.3 if kernel == "gaussian" else 2.4, "hr": 8.3, "kernel": kernel}
        settings |= {"mask": holes(shape), "spacing": (1.5, 1, 1.1)[-len(shape) :]}
        result = msimg.filter(image, space="raw", channel_axis=-1, device="cuda", **settings)
        assert np.abs(result - naive.mean_shift_filter(image, **settings)).max() < 0.05 * 8.3
    photo, mask = quantise(five_regions()[4:12, 20:29]), holes((8, 9))
    for picture, options in (photo, {"fast": True, "mask": mask}), (photo[..., 0], {}):
        cpu, gpu = (
            msimg.filter(picture, hs=3.2, hr=4, device=d, **options) for d in ("cpu", "cuda")
        )
        assert np.abs(cpu.astype(int) - gpu).max() <= 1
        assert not np.array_equal(gpu, picture)


def compile_for_hopper():
    """Compile every loop for a real architecture, with the arguments that a run would pass."""
    from numba import cuda
    from numba.cuda import dispatcher
    from numba.cuda.typing.typeof import typeof

    from msimg.filtering import cuda_loops as loops
    from msimg.filtering.window import Paths, SampleBlock, Variant, Window
    from msimg.image.spaces import RangeSpace

    # Device functions are compiled for the current card, so stand in for one.
    dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))
    one, ints = np.float32(1), (1, 1, 1)
    planes, status = np.zeros((3, 1, 1, 1), "f"), np.zeros(ints, np.int32)
    pixels, count = np.zeros((*ints, 3), np.uint8), np.zeros(1, np.int32)
    samples = SampleBlock(planes, ints, ints, (one,) * 3, (one,) * 3)
    window = Window(one, (one,) * 3, (one,) * 3, ints, ints, (one,) * 3, one, 1)
    colour = (
        RangeSpace("luv")
        .decoder(pixels.dtype)
        ._replace(matrix=(one,) * 9, lightness=one, chroma=one)
    )
    paths = Paths(ints, planes, status)
    for kernel, arguments in [
        (loops.climber(Variant(3, False, 0, False)), (samples, window, paths, count)),
        (loops.climber(Variant(7, True, 2, True)), (samples, window, paths, count)),
        (loops.fill, (status, 1)),
        (loops.decode, (pixels, status > 0, colour, planes)),
        (loops.encode, (planes, colour, pixels)),
        (loops.request_modes, (status, status)),
        (loops.follow_samples, (samples, ints, paths, paths, count)),
    ]:
        code, _ = cuda.compile_ptx(kernel.py_func, tuple(map(typeof, arguments)), cc=(9, 0))
        assert ".target sm_90" in code
        assert ("bar.warp.sync" in code) == (kernel.py_func.__name__ == "climb")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
