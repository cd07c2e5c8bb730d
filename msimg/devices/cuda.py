"""The steps of filtering one block, on an NVIDIA GPU through numba-cuda.

Each block has a stream of its own, so one thread's transfers overlap with another's kernels.
"""

import functools
import math
import threading
import warnings
from typing import Any, Self

import numpy as np

from ..arrays import Array, Ints
from ..errors import MsimgError, require
from ..kernels.window import Samples
from ..spaces import planes_shape, restore_masked
from .cpu import Device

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
        from . import cuda_kernels  # noqa: F401
    except AttributeError as error:
        raise MsimgError(
            f"numba-cuda does not work with NumPy {np.__version__}: install 'numpy<2.5'"
        ) from error
    warnings.filterwarnings("ignore", message=".*Grid size .* will likely result")
    return Cuda


class Cuda(Device):
    block_work = 1 << 32, 1 << 33
    margin = 8

    def __enter__(self) -> Self:
        from numba import cuda

        from . import cuda_kernels

        self.cuda, self.kernels = cuda, cuda_kernels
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
        if (
            not self.space.perceptual
        ):  # a subtraction and a product, which the CPU does as it copies
            return pixels, valid
        mask = np.ones((1, 1, 1), bool) if valid is None else valid
        return pixels, valid, self._send(self.space.levels(pixels)), self._send(mask)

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

    def starts(self, source: Any) -> Any:
        return (
            self._decoded(source, 3)
            if self.space.perceptual
            else self._send(super().starts(source))
        )

    def pixels(self, modes: Any, source: Any) -> Array:
        if not self.space.perceptual:
            return super().pixels(self.download(modes), source)
        original, valid = source[:2]
        pixels = self._empty(original.shape, self.space.level_type(original.dtype))
        colour = self.space.encoder(pixels.dtype)
        self._launch(self.kernels.encode, original.shape[:3], modes, colour, pixels)
        return restore_masked(self.download(pixels), original, valid)

    def fates(self, shape: Ints, fate: int) -> Any:
        fates = self._empty(shape, np.int32)
        self._launch(self.kernels.fill, shape, fates, fate)
        return fates

    def climb(self, samples: Samples, origin: Ints, modes: Any, fate: Any, snap: bool) -> int:
        kernels, escaped = self.kernels, self._send(np.zeros(1, np.int32))
        climb = kernels.climber(len(samples.planes), samples.shape[0] > 1, snap, self.profile)
        blocks = -(-fate.size // (kernels.GROUPS * kernels.TURNS))
        arguments = self._single((samples, self.window, origin, modes, fate, escaped))
        climb[blocks, (kernels.GROUP, kernels.GROUPS), self.stream](*arguments)
        return int(self.download(escaped)[0])

    def request_modes(self, fate: Any, sample_fate: Any) -> None:
        self._launch(self.kernels.request_modes, fate.shape, fate, sample_fate)

    def follow(
        self,
        samples: Samples,
        origin: Ints,
        modes: Any,
        fate: Any,
        sample_modes: Any,
        sample_fate: Any,
    ) -> int:
        escaped = self._send(np.zeros(1, np.int32))
        self._launch(
            self.kernels.follow_samples, fate.shape,
            samples, self.window.stride, origin, modes, fate, sample_modes, sample_fate, escaped,
        )  # fmt: skip
        return int(self.download(escaped)[0])

    def _decoded(self, source: Any, spare: int) -> Any:
        levels, mask = source[2:]
        planes = self._empty(planes_shape(spare + levels.shape[3], levels.shape), np.float32)
        colour = self.space.decoder(levels.dtype)
        self._launch(self.kernels.decode, planes.shape[1:], levels, mask, colour, planes)
        return planes

    def _empty(self, shape: Ints, dtype: Any) -> Any:
        return self.cuda.device_array(shape, dtype, stream=self.stream)

    def _send(self, array: Array) -> Any:
        return self.cuda.to_device(np.ascontiguousarray(array), stream=self.stream)

    def _launch(self, kernel: Any, shape: Ints, *arguments: Any) -> None:
        kernel[-(-math.prod(shape) // THREADS), THREADS, self.stream](*self._single(arguments))

    def _single(self, value: Any) -> Any:
        """Arguments as the CPU's kernels get them: floats in single precision, arrays at hand."""
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(self._single, value))
        if isinstance(value, np.ndarray):
            return self._send(value)
        return np.float32(value) if isinstance(value, float) else value
