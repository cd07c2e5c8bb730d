"""The steps of filtering one block, on an NVIDIA GPU through numba-cuda.

Each block has a stream of its own, so one thread's transfers overlap with another's work.
"""

import functools
import importlib
import math
import threading
import warnings
from typing import Any, Self

import numpy as np

from ..errors import MsimgError, require
from ..image.spaces import planes_shape, restore_masked
from ..runtime.arrays import Array, Ints
from .cpu import Device
from .window import VALUES, Paths, SampleBlock, Variant

THREADS = 256
IN_FLIGHT = threading.Semaphore(4)  # blocks; more would only take memory


@functools.cache
def open_device() -> type[Device]:
    """Raises, naming the remedy, unless a GPU is ready."""
    require("numba_cuda", "cuda", "--device cuda")
    try:
        from numba import cuda

        cuda.current_context()
    except Exception as error:
        cause = " ".join(str(error).split())[:120]
        raise MsimgError(
            f"no usable NVIDIA GPU ({cause}): install a driver for CUDA 13, or use --device cpu"
        ) from error
    try:
        importlib.import_module(".cuda_loops", __package__)
    except AttributeError as error:
        raise MsimgError(
            f"numba-cuda does not work with NumPy {np.__version__}: install 'numpy<2.5'"
        ) from error
    warnings.filterwarnings("ignore", message=".*Grid size .* will likely result")
    return Cuda


class Cuda(Device):
    block_work = 1 << 32, 1 << 33
    largest_block = 4_000_000
    margin = 8

    def __enter__(self) -> Self:
        from numba import cuda

        from . import cuda_loops

        self.cuda, self.loops = cuda, cuda_loops
        self.stream = cuda.stream()
        IN_FLIGHT.acquire()
        return self

    def __exit__(self, *failure: Any) -> None:
        IN_FLIGHT.release()
        if "OUT_OF_MEMORY" in str(failure[1]):
            raise MsimgError(
                "the GPU is out of memory: free some, or use a small --tile or --device cpu"
            ) from failure[1]

    def upload(self, pixels: Array, valid: Array | None) -> Any:
        # A measurement needs only a subtraction and a product, which the CPU does as it copies.
        if not self.space.perceptual:
            return pixels, valid
        mask = np.ones((1, 1, 1), bool) if valid is None else valid
        return (
            pixels,
            valid,
            self._send(self.space.levels(pixels, self.space.white)),
            self._send(mask),
        )

    def download(self, array: Any) -> Array:
        result: Array = array.copy_to_host(stream=self.stream)
        self.stream.synchronize()
        return result

    def planes(self, source: Any) -> Any:
        return (
            self._decoded(source, 0)
            if self.space.perceptual
            else self._send(super().planes(source))
        )

    def starts(self, source: Any, planes: Any = None, own: tuple[slice, ...] = ()) -> Any:
        return (
            self._decoded(source, VALUES)
            if self.space.perceptual
            else self._send(super().starts(source))
        )

    def pixels(self, modes: Any, source: Any) -> Array:
        if not self.space.perceptual:
            return super().pixels(self.download(modes), source)
        original, valid = source[:2]
        pixels = self._empty(original.shape, self.space.level_type(original.dtype))
        colour = self.space.encoder(pixels.dtype)
        self._launch(self.loops.encode, original.shape[:3], modes, colour, pixels)
        return restore_masked(self.space.samples(self.download(pixels)), original, valid)

    def statuses(self, shape: Ints, status: int) -> Any:
        statuses = self._empty(shape, np.int32)
        self._launch(self.loops.fill, shape, statuses, status)
        return statuses

    def climb(self, samples: SampleBlock, paths: Paths, snap: bool) -> int:
        loops, escaped = self.loops, self._send(np.zeros(1, np.int32))
        variant = Variant(len(samples.planes), samples.shape[0] > 1, self.profile, snap)
        blocks = -(-paths.status.size // (loops.GROUPS * loops.TURNS))
        arguments = self._single((samples, self.window, paths, escaped))
        loops.climber(variant)[blocks, (loops.GROUP, loops.GROUPS), self.stream](*arguments)
        return int(self.download(escaped)[0])

    def request_modes(self, paths: Paths, leaders: Paths) -> None:
        self._launch(self.loops.request_modes, paths.status.shape, paths.status, leaders.status)

    def follow(self, samples: SampleBlock, paths: Paths, leaders: Paths) -> int:
        escaped = self._send(np.zeros(1, np.int32))
        arguments = samples, self.window.stride, paths, leaders, escaped
        self._launch(self.loops.follow_samples, paths.status.shape, *arguments)
        return int(self.download(escaped)[0])

    def _decoded(self, source: Any, spare: int) -> Any:
        levels, mask = source[2:]
        planes = self._empty(planes_shape(spare + levels.shape[3], levels.shape), np.float32)
        colour = self.space.decoder(levels.dtype)
        self._launch(self.loops.decode, planes.shape[1:], levels, mask, colour, planes)
        return planes

    def _empty(self, shape: Ints, dtype: Any) -> Any:
        return self.cuda.device_array(shape, dtype, stream=self.stream)

    def _send(self, array: Array) -> Any:
        return self.cuda.to_device(np.ascontiguousarray(array), stream=self.stream)

    def _launch(self, loop: Any, shape: Ints, *arguments: Any) -> None:
        loop[-(-math.prod(shape) // THREADS), THREADS, self.stream](*self._single(arguments))

    def _single(self, value: Any) -> Any:
        """Arguments as the CPU's loops get them: floats in single precision, arrays at hand."""
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(self._single, value))
        if isinstance(value, np.ndarray):
            return self._send(value)
        return np.float32(value) if isinstance(value, float) else value
