"""What the network knows of two adjacent regions: one table of terms, and their formulas."""

import math
from typing import NamedTuple

from ....runtime.arrays import Array
from ....runtime.jit import inlined, lanes
from ....runtime.jit.lanes import f32
from ..border_sums import LENGTH
from ..evidence import PERIMETER, SIZE
from .sums import (
    BINS,
    CUES,
    FRAME,
    HISTOGRAM,
    INSIDE,
    LIGHTNESS_SQUARES,
    NORMAL,
    OFFSET,
    PLACE,
    PLACES,
    VALUES,
    Along,
    Inside,
)

STANDARD_SIZE = 481 * 321  # pixels of the photos on which the weights were fitted
SHADOW = 15  # chosen: added to lightness, so that the hue of dark regions is not all noise


class Terms(NamedTuple):
    """The network takes log(term + floor). Each default is that floor, chosen as negligible.

    "Lower" and "higher" compare the two regions by the term itself.
    """

    # Means along the border.
    sharp_gradient: float = 0.5
    middle_gradient: float = 0.4
    middle_chroma_gradient: float = 0.5
    gradient_against_surroundings: float = 0.3
    texture_gradient: float = 0.5
    shade_gradient: float = 0.1
    colour_rarity: float = 0.3
    texture_rarity: float = 0.3
    weakness: float = 0.05
    # Size and shape. Sizes are shares of a photo of the standard size.
    smaller_size: float = 1e-4
    larger_size: float = 1e-3
    border_share_of_smaller: float = 0.1
    border_share_of_larger: float = 0.05
    elongation: float = 2.0
    straightness: float = 0.5
    # Colour.
    lightness_step: float = 3.0
    chroma_step: float = 3.0
    higher_variance: float = 4.0
    smaller_lightness: float = 30.0
    hue_step: float = 0.05
    # Texture.
    energy_histograms: float = 0.04
    direction_step: float = 0.05
    energy_step: float = 0.2
    lower_energy: float = 4.0
    higher_energy: float = 4.0
    lower_chroma_energy: float = 0.2
    grain_step: float = 0.02
    association_step: float = 0.03  # how seldom their textures meet anywhere in the image
    smaller_commonness: float = 0.1
    larger_commonness: float = 0.1
    # Place in the frame.
    distance_from_centre: float = 0.5
    larger_distance_from_centre: float = 0.5


FLOORS = Terms()
FRAME_TERMS = "distance_from_centre", "larger_distance_from_centre"  # which only photos have


class Colour(NamedTuple):
    """Of one region, on average."""

    lightness: float
    u: float
    v: float
    lightness_variance: float


@inlined
def colour_of(region: Array) -> Colour:
    share = f32(1) / region[SIZE]
    lightness, u, v = region[VALUES] * share, region[VALUES + 1] * share, region[VALUES + 2] * share
    lightness_variance = max(region[LIGHTNESS_SQUARES] * share - lightness * lightness, f32(0))
    return Colour(lightness, u, v, lightness_variance)


@inlined
def inside(region: Array, cue: int) -> float:
    mean: float = region[INSIDE + cue] * (f32(1) / region[SIZE])
    return mean


@inlined
def terms_of(small: Array, large: Array, border: Array, pixel_share: float) -> Terms:
    """`small` and `large` are the regions' rows. A pixel is `pixel_share` of a standard photo."""
    first, second, length = colour_of(small), colour_of(large), border[LENGTH]
    per_length = f32(1) / length
    energies = inside(small, Inside.ENERGY), inside(large, Inside.ENERGY)
    return Terms(
        sharp_gradient=border[CUES + Along.SHARP_GRADIENT] * per_length,
        middle_gradient=border[CUES + Along.MIDDLE_GRADIENT] * per_length,
        middle_chroma_gradient=border[CUES + Along.MIDDLE_CHROMA_GRADIENT] * per_length,
        gradient_against_surroundings=border[CUES + Along.GRADIENT_AGAINST_SURROUNDINGS]
        * per_length,
        texture_gradient=border[CUES + Along.TEXTURE_GRADIENT] * per_length,
        shade_gradient=border[CUES + Along.SHADE_GRADIENT] * per_length,
        colour_rarity=border[CUES + Along.COLOUR_RARITY] * per_length,
        texture_rarity=border[CUES + Along.TEXTURE_RARITY] * per_length,
        weakness=border[CUES + Along.WEAKNESS] * per_length,
        smaller_size=min(small[SIZE] * pixel_share, f32(0.5)),
        larger_size=min(large[SIZE] * pixel_share, f32(1)),
        border_share_of_smaller=length / max(small[PERIMETER], length),
        border_share_of_larger=length / max(large[PERIMETER], length),
        elongation=_elongation(small),
        straightness=hypot(border[NORMAL], border[NORMAL + 1]) * per_length,
        lightness_step=abs(first.lightness - second.lightness),
        chroma_step=hypot(first.u - second.u, first.v - second.v),
        higher_variance=max(first.lightness_variance, second.lightness_variance),
        smaller_lightness=first.lightness,
        hue_step=_hue_step(first, second),
        energy_histograms=_histogram_distance(small, large),
        direction_step=hypot(
            _step(small, large, Inside.UPRIGHT), _step(small, large, Inside.SLANTED)
        ),
        energy_step=abs(energies[0] - energies[1]),
        lower_energy=min(energies[0], energies[1]),
        higher_energy=max(energies[0], energies[1]),
        lower_chroma_energy=min(
            inside(small, Inside.CHROMA_ENERGY), inside(large, Inside.CHROMA_ENERGY)
        ),
        grain_step=hypot(_step(small, large, Inside.SPOTS), _step(small, large, Inside.GRAIN)),
        association_step=_place_distance(small, large),
        smaller_commonness=inside(small, Inside.COMMONNESS),
        larger_commonness=inside(large, Inside.COMMONNESS),
        distance_from_centre=hypot(small[OFFSET], small[OFFSET + 1]) / small[SIZE],
        larger_distance_from_centre=hypot(large[OFFSET], large[OFFSET + 1]) / large[SIZE],
    )


@inlined
def hypot(a: float, b: float) -> float:
    return math.sqrt(a * a + b * b)


@inlined
def _hue_step(first: Colour, second: Colour) -> float:
    """The change of chroma for each unit of lightness, which shading leaves much the same."""
    p, q = f32(1) / (first.lightness + f32(SHADOW)), f32(1) / (second.lightness + f32(SHADOW))
    return hypot(first.u * p - second.u * q, first.v * p - second.v * q)


@inlined
def _step(small: Array, large: Array, cue: int) -> float:
    return inside(small, cue) - inside(large, cue)


@inlined
def _place_distance(small: Array, large: Array) -> float:
    total = f32(0)
    for column in range(PLACE, PLACE + PLACES):
        here = small[column] * (f32(1) / small[SIZE])
        there = large[column] * (f32(1) / large[SIZE])
        total += (here - there) ** 2
    return math.sqrt(total)


@inlined
def _elongation(region: Array) -> float:
    ratio: float = (region[PERIMETER] + region[FRAME]) / math.sqrt(region[SIZE])
    return ratio


@inlined
def _histogram_distance(small: Array, large: Array) -> float:
    """Chi-squared, from 0 to 1."""
    sums = lanes.splat(0)
    for at in range(HISTOGRAM, HISTOGRAM + BINS, lanes.width()):
        p = lanes.load(small, at) * (f32(1) / small[SIZE])
        q = lanes.load(large, at) * (f32(1) / large[SIZE])
        sums = sums + (p - q) * (p - q) / (p + q + f32(1e-9))
    return lanes.total(sums) * f32(0.5)
