"""Seeded scenes whose right segments are known: what instruments record, and drawings."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage, spatial

SIDE = 180
Y, X = np.indices((SIDE, SIDE))
CORNER = Y + X < 45


class Scene(NamedTuple):
    pixels: np.ndarray  # with any bands last
    truth: np.ndarray  # 0 where any label will do


class Fields:
    """Nine irregular fields. Each has a rank from 0 to 8, unlike its neighbours'."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        centres = np.indices((3, 3)).reshape(2, -1).T * 60 + self.rng.uniform(15, 45, (9, 2))
        number = spatial.KDTree(centres).query(np.dstack([Y, X]))[1]
        self.truth, self.rank = number + 1, self.rng.permutation(9)[number]

    def noise(self, sigma, *bands):
        return self.rng.normal(0, sigma, (SIDE, SIDE, *bands))

    def index(self):
        return (0.1 + 0.1 * self.rank + self.noise(0.015)).astype(np.float32)

    def spectra(self, bands):
        return self.rng.uniform(500, 3000, (9, bands))[self.rank] + self.noise(40, bands)


def undeclared_fill(seed):
    fields = Fields(seed)
    return Scene(np.where(CORNER, np.float32(-9999), fields.index()), fields.truth * ~CORNER)


def hot_pixel(seed):
    fields = Fields(seed)
    pixels = fields.spectra(3).astype(np.uint16)
    pixels[7, 9] = 65535
    return Scene(pixels, fields.truth)


def dead_band(seed):
    fields = Fields(seed)
    pixels = fields.spectra(5).astype(np.float32)
    pixels[..., 2] = np.nan
    return Scene(pixels, fields.truth)


def mixed_units(seed):
    fields = Fields(seed)
    height = 200 + 300 * (fields.truth > 3) + fields.noise(2)
    return Scene(np.dstack([fields.index(), height]), fields.truth)


def many_bands(seed):
    fields = Fields(seed)
    return Scene(fields.spectra(60).astype(np.uint16), fields.truth)


def radar(seed):
    fields = Fields(seed)
    speckle = fields.rng.gamma(4.4, 1 / 4.4, Y.shape)
    return Scene((10 ** (0.4 * fields.rank - 2) * speckle).astype(np.float32), fields.truth)


def class_map(seed):
    fields = Fields(seed)
    return Scene((fields.rank + 1).astype(np.uint8), fields.truth)


def dim_and_bright_cells(seed):
    rng = np.random.default_rng(seed)
    places = np.mgrid[22:SIDE:45, 22:SIDE:45].reshape(2, -1).T + rng.uniform(-6, 6, (16, 2))
    distance, nearest = spatial.KDTree(places).query(np.dstack([Y, X]))
    truth = np.where(distance < 12, nearest + 2, 1)
    light = (truth > 1) * np.where(truth % 5, 150.0, 4000.0)
    return Scene(rng.poisson(100 + ndimage.gaussian_filter(light, 1)).astype(np.uint16), truth)


def ct_slice(seed):
    truth = 1 + (np.hypot(Y - 90, X - 90) < 80) + (np.hypot(Y - 90, X - 90) < 68)
    for label, (y, x, radius) in enumerate([(80, 60, 24), (85, 125, 16), (130, 95, 13)], 4):
        truth[np.hypot(Y - y, X - x) < radius] = label
    hounsfield = ndimage.gaussian_filter(
        np.array([0, -1000, -100, 40, 110, 180, 700.0])[truth], 0.8
    )
    return Scene(np.random.default_rng(seed).normal(hounsfield, 10).astype(np.int16), truth)


MEASUREMENTS = {
    scene.__name__: scene
    for scene in (
        undeclared_fill,
        hot_pixel,
        dead_band,
        mixed_units,
        many_bands,
        radar,
        class_map,
        dim_and_bright_cells,
        ct_slice,
    )
}

RED, BLUE, GOLD = (205, 40, 35), (25, 75, 165), (230, 170, 25)


class Drawing(NamedTuple):
    pixels: np.ndarray
    pure: np.ndarray  # where a pixel is no blend along an edge


def badge():
    zoom, font = 8, ImageFont.load_default
    large = Image.new("RGB", (260 * zoom, 100 * zoom), "white")
    pen = ImageDraw.Draw(large)
    pen.ellipse((60, 60, 740, 740), BLUE)
    pen.regular_polygon((400, 420, 230), 3, fill=GOLD)
    pen.text((820, 90), "Harbour", BLUE, font(320))
    pen.text((830, 500), "boats & sails", RED, font(190))
    cells = np.reshape(large, (100, zoom, 260, zoom, 3))
    return Drawing(np.asarray(large.reduce(zoom)), ~np.ptp(cells, axis=(1, 3)).any(axis=2))


def line_art():
    picture = Image.new("L", (120, 90), "white")
    pen = ImageDraw.Draw(picture)
    pen.line((4, 6, 110, 50), "black")
    pen.ellipse((10, 35, 55, 80), outline="black")
    pen.point([(80, 70), (90, 70)], "black")
    return Drawing(np.asarray(picture), np.ones((90, 120), bool))


def sprite():
    picture = Image.new("RGB", (14, 14), BLUE)
    pen = ImageDraw.Draw(picture)
    pen.ellipse((1, 1, 12, 12), GOLD, "black")
    pen.point([(4, 5), (9, 5)], "black")
    pen.line((5, 9, 8, 9), RED)
    return Drawing(np.asarray(picture), np.ones((14, 14), bool))


DRAWINGS = {drawing.__name__: drawing for drawing in (badge, line_art, sprite)}
