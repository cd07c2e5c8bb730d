"""Convolution of planes that are each held as one flat, padded row of a two-axis array."""

from ..runtime.arrays import Array
from ..runtime.jit import compiled, inlined, lanes

RUN = 4 * lanes.MOST_LANES  # the samples that are summed at once


@inlined
def convolve_inline(planes: Array, taps: Array, step: int, out: Array) -> None:
    """Along one axis. `out` is left as it was where the taps would leave the row."""
    count, length = planes.shape
    reach, width = len(taps) // 2 * step, lanes.width()
    for plane in range(count):
        last = (plane + 1) * length - reach - 4 * width
        for start in range(plane * length + reach, last + 4 * width, 4 * width):
            at = min(start, last)
            a = b = c = d = lanes.splat(0)  # four sums, so that their latencies overlap
            for k in range(len(taps)):
                source, tap = at - reach + k * step, lanes.splat(taps[k])
                a = lanes.fma(lanes.load(planes, source), tap, a)
                b = lanes.fma(lanes.load(planes, source + width), tap, b)
                c = lanes.fma(lanes.load(planes, source + 2 * width), tap, c)
                d = lanes.fma(lanes.load(planes, source + 3 * width), tap, d)
            lanes.store(out, at, a)
            lanes.store(out, at + width, b)
            lanes.store(out, at + 2 * width, c)
            lanes.store(out, at + 3 * width, d)


convolve = compiled(convolve_inline)
