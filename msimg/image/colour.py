"""Pictures to and from CIE L*u*v* and L*a*b*, fused with the layout that the filter reads."""

from typing import NamedTuple

from ..runtime.arrays import Array
from ..runtime.jit import compiled, inlined, lanes
from ..runtime.jit.lanes import Vector, f32, unsigned, where

WHITE = 0.95047, 1.0, 1.08883  # D65
WHITE_U = 4 * WHITE[0] / (WHITE[0] + 15 + 3 * WHITE[2])
WHITE_V = 9 / (WHITE[0] + 15 + 3 * WHITE[2])
KNEE, SLOPE, TOE = 216 / 24389, 841 / 108, 4 / 29  # the straight part of the lightness curve
ENCODING_STEPS = 4096
FINER = 16  # for 8 bits there are so many times more, which spares interpolating

Triple = tuple[Vector, Vector, Vector]


class Colour(NamedTuple):
    """One direction of a picture's conversion."""

    # Decoding: the linear light of each level. Encoding: the level, plus a half if it is to be
    # rounded, at ENCODING_STEPS even steps of the square root of linear light.
    curve: Array
    matrix: tuple[float, ...]  # between linear RGB and XYZ, row by row
    lightness: float  # the factors that lightness and chroma are multiplied by
    chroma: float
    lab: int


@inlined
def _times(m: tuple[float, ...], a: Vector, b: Vector, c: Vector) -> Triple:
    return (
        a * m[0] + b * m[1] + c * m[2],
        a * m[3] + b * m[4] + c * m[5],
        a * m[6] + b * m[7] + c * m[8],
    )


@inlined
def _compress(t: Vector) -> Vector:
    """The CIE's cube root with a straight foot: a guess, then a step of Halley's and Newton's."""
    top = lanes.most(t, f32(KNEE))
    root = lanes.sqrt(lanes.sqrt(top))
    root = root * (root * f32(0.45) + f32(0.56))
    cube = root * root * root
    root = root * (cube + top + top) / (cube + cube + top)
    root = (root + root + top / (root * root)) * f32(1 / 3)
    return where(t < f32(KNEE), t * f32(SLOPE) + f32(TOE), root)


@inlined
def _expand(f: Vector) -> Vector:
    return where(f < f32(6 / 29), (f - f32(TOE)) * f32(1 / SLOPE), f * f * f)


@inlined
def to_features(colour: Colour, r: Vector, g: Vector, b: Vector, channels: int) -> Triple:
    """From linear light. Grey is given in `r`, and its result is the first."""
    x, y, z = _times(colour.matrix, r, g, b) if channels == 3 else (r, r, r)
    fy = _compress(y)
    lightness = fy * f32(116) - f32(16)
    if channels == 1:
        u = v = lightness
    elif colour.lab:
        u = (_compress(x * f32(1 / WHITE[0])) - fy) * f32(500)
        v = (fy - _compress(z * f32(1 / WHITE[2]))) * f32(200)
    else:
        share = f32(1) / lanes.most(x + y * f32(15) + z * f32(3), f32(1e-20))
        u = lightness * f32(13) * (x * f32(4) * share - f32(WHITE_U))
        v = lightness * f32(13) * (y * f32(9) * share - f32(WHITE_V))
    return lightness * colour.lightness, u * colour.chroma, v * colour.chroma


@inlined
def _position(linear: Vector) -> Vector:
    return lanes.sqrt(lanes.least(lanes.most(linear, f32(0)), f32(1))) * f32(ENCODING_STEPS)


@inlined
def from_features(colour: Colour, lightness: Vector, u: Vector, v: Vector, channels: int) -> Triple:
    """To positions in the encoding curve."""
    lightness, u, v = lightness * colour.lightness, u * colour.chroma, v * colour.chroma
    fy = (lightness + f32(16)) * f32(1 / 116)
    r = g = b = y = _expand(fy)
    if channels == 3:
        if colour.lab:
            x = _expand(fy + u * f32(1 / 500)) * f32(WHITE[0])
            z = _expand(fy - v * f32(1 / 200)) * f32(WHITE[2])
        else:
            share = f32(1 / 13) / lanes.most(lightness, f32(1e-6))
            u, v = u * share + f32(WHITE_U), v * share + f32(WHITE_V)
            quarter = y / lanes.most(v * f32(4), f32(1e-6))
            x, z = quarter * u * f32(9), quarter * (f32(12) - u * f32(3) - v * f32(20))
        r, g, b = _times(colour.matrix, x, y, z)
    return _position(r), _position(g), _position(b)


@inlined
def level_at(curve: Array, position: float) -> float:
    if len(curve) > FINER * ENCODING_STEPS:
        return curve[unsigned(int(position * f32(FINER) + f32(0.5)))]
    step = unsigned(int(position))
    level: float = curve[step] + (curve[step + 1] - curve[step]) * (position - f32(step))
    return level


@compiled
def decode(pixels: Array, colour: Colour, planes: Array, channels: int) -> None:
    """Fill (channel, z, y, x and padding) from (z, y, x, channel). The padding is undefined."""
    depth, height, width, _ = pixels.shape
    stride = planes.shape[3]
    plane = depth * height * stride if channels == 3 else 0
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                lanes.keep_rolled()  # or it would gather, which is slower
                for c in range(channels):
                    planes[c, z, y, x] = colour.curve[pixels[z, y, x, c]]
            for c in range(channels):
                for x in range(width, stride):
                    planes[c, z, y, x] = 0
            first = (z * height + y) * stride
            for at in range(first, first + width, lanes.width()):
                r, g = lanes.load(planes, at), lanes.load(planes, at + plane)
                lightness, u, v = to_features(
                    colour, r, g, lanes.load(planes, at + 2 * plane), channels
                )
                _store(planes, at, plane, lightness, u, v)


@compiled
def encode(planes: Array, colour: Colour, pixels: Array, channels: int) -> None:
    """The reverse of `decode`. It overwrites `planes`."""
    depth, height, width, _ = pixels.shape
    stride = planes.shape[3]
    plane = depth * height * stride if channels == 3 else 0
    for z in range(depth):
        for y in range(height):
            first = (z * height + y) * stride
            for at in range(first, first + width, lanes.width()):
                lightness, u = lanes.load(planes, at), lanes.load(planes, at + plane)
                r, g, b = from_features(
                    colour, lightness, u, lanes.load(planes, at + 2 * plane), channels
                )
                _store(planes, at, plane, r, g, b)
            for x in range(width):
                lanes.keep_rolled()
                for c in range(channels):
                    pixels[z, y, x, c] = level_at(colour.curve, planes[c, z, y, x])


@inlined
def _store(planes: Array, at: int, plane: int, a: Vector, b: Vector, c: Vector) -> None:
    lanes.store(planes, at + 2 * plane, c)
    lanes.store(planes, at + plane, b)
    lanes.store(planes, at, a)  # last, since grey has one plane for all three
