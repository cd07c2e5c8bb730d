"""`select`, `cutout` and their hints."""

import imageio.v3 as iio
import numpy as np
import pytest
from scipy import ndimage

import msimg
from msimg import InputError, OptionError
from msimg.segmentation.selection.walk import Network, chances

from ..scenes import five_labels, five_regions, nuclei, quantise, sample

Y, X = np.indices((160, 200))
COVER = (50.5 - np.hypot(Y - 80, X - 100)).clip(0, 1)
ORANGE, BLUE = np.array([230, 120, 30]), np.array([20, 60, 200])


def ball(blur=0.7):
    """An orange disc on blue, and its true opacity."""
    opacity = ndimage.gaussian_filter(COVER, blur)[..., None]
    grain = np.random.default_rng(0).normal(0, 2, (*COVER.shape, 3))
    return quantise((opacity * ORANGE + (1 - opacity) * BLUE + grain) / 255), opacity[..., 0]


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_the_chances_are_those_of_a_walk():
    rng = np.random.default_rng(0)
    pairs = np.argwhere(np.triu(rng.random((12, 12)) < 0.4, 1))
    conductances, (to_object, to_ground) = rng.random(len(pairs)), rng.random((2, 12))
    moves = np.zeros((12, 12))
    moves[tuple(pairs.T)] = moves[tuple(pairs.T[::-1])] = conductances
    expected = np.zeros(12)
    for _ in range(500):
        expected = (moves @ expected + to_object) / (moves.sum(axis=1) + to_object + to_ground)
    assert chances(Network(pairs, conductances), to_object, to_ground) == pytest.approx(expected)


@pytest.mark.parametrize("rule", [{}, {"hs": 6, "hr": 8}, {"superpixels": 40}])
def test_a_click_takes_its_object_and_further_ones_add_and_remove(rule):
    result, truth = msimg.segment(quantise(five_regions()), **rule), five_labels()
    assert overlap(result.select(keep=[(20, 40)]), truth == 4) > 0.98
    both = result.select(keep=[(20, 40), (30, 80)], drop=[(40, 50)])
    assert overlap(both, truth >= 4) > 0.98


@pytest.mark.parametrize("seed", range(6))
def test_a_clicked_pixel_ends_on_its_side_even_beside_another(seed):
    rng, photo = np.random.default_rng(seed), sample("chelsea")[:120, :150]
    if seed == 0:
        photo = np.full_like(photo, 90)
    places = np.unique(rng.integers(0, (120, 149), (8, 2)), axis=0)
    keep, drop = places[:5], np.vstack([places[5:], places[0] + (0, 1)])
    mask = msimg.segment(photo).select(keep=keep, drop=drop)
    opacities = msimg.cutout(photo, keep=keep, drop=drop)[..., 3]
    for found, kept in (mask, True), (opacities, 255):
        assert (found[tuple(keep.T)] == kept).all()
        assert not found[tuple(drop.T)].any()


def test_a_box_confines_it_and_with_no_hints_it_is_the_subject():
    photo, opacity = ball()
    result = msimg.segment(photo)
    for box in None, (30, 50, 131, 151), (-20, 20, 500, 180):
        assert overlap(result.select(box=box), opacity > 0.5) > 0.98
    half = result.select(keep=(80, 80), box=(20, 40, 140, 120))
    assert overlap(half, (opacity > 0.5) & (X < 120)) > 0.98
    assert not msimg.cutout(photo, box=(20, 40, 140, 120))[:, 120:].any()


def test_a_subject_may_stand_on_the_frame_before_a_wall():
    figure = (np.abs(X - 90) < 35) & (Y > 70)
    photo = np.where(figure[..., None], ORANGE // 2, 200) + np.random.default_rng(0).normal(
        0, 3, (160, 200, 3)
    )
    assert overlap(msimg.segment(quantise(photo / 255)).select(), figure) > 0.98


def test_a_ball_is_selected_in_a_volume():
    volume, truth = nuclei((50, 70, 70), 4, noise=10, dim=0.7)
    centre = np.argwhere(truth == 2).mean(axis=0)
    assert overlap(msimg.segment(volume).select(keep=[centre]), truth == 2) > 0.8


@pytest.mark.parametrize("blur", [0, 1])
def test_the_edge_is_soft_and_has_no_fringe(blur):
    photo, opacity = ball(blur)
    cut = msimg.cutout(photo, keep=[(80, 100)])
    rim = (opacity > 0.02) & (opacity < 0.98)
    assert np.abs(cut[..., 3] / 255 - opacity)[rim].mean() < 0.06
    assert np.abs(cut[..., :3] - ORANGE)[cut[..., 3] > 0].max() < 30
    assert not cut[cut[..., 3] == 0].any()
    assert np.array_equal(cut[..., :3][opacity > 0.999], photo[opacity > 0.999])


@pytest.mark.parametrize("form", ["grey", "16 bits", "float", "translucent"])
def test_a_cut_out_keeps_its_type_and_its_transparency(form):
    photo, opacity = ball()
    image, top = {
        "grey": (photo[..., 0], 255),
        "16 bits": (photo * np.uint16(257), 65535),
        "float": (photo / np.float32(255), 1),
        "translucent": (np.dstack([photo, np.full_like(photo[..., 0], 100)]), 100),
    }[form]
    cut = msimg.cutout(image)
    assert (cut.dtype, cut[80, 100, -1]) == (image.dtype, top)
    assert overlap(cut[..., -1] > top / 2, opacity > 0.5) > 0.98


@pytest.mark.parametrize(
    ("hints", "error", "cause"),
    [
        ({"keep": [(80, 200)]}, InputError, "column 200, row 80 is outside its 200 x 160"),
        ({"drop": [(-1, 5)]}, InputError, "outside"),
        ({"keep": [(5, 5)], "drop": [(5, 5)]}, OptionError, "both"),
        ({"keep": [(1, 2, 3), (4, 5, 6)]}, OptionError, "2 numbers"),
        ({"keep": [(5, 5)], "box": (9, 9, 50, 50)}, OptionError, "outside the box"),
        ({"box": (5, 5, 5, 50)}, OptionError, "opposite corners"),
        ({"box": (500, 5, 600, 50)}, InputError, "outside the image"),
        ({"markers": np.ones((9, 9))}, InputError, "shape"),
        ({"markers": X}, InputError, "1 to keep"),
    ],
)
def test_bad_hints_are_named(hints, error, cause):
    with pytest.raises(error, match=cause):
        msimg.cutout(ball()[0], **hints)


def test_the_command_takes_x_before_y(run):
    iio.imwrite("a.jpg", quantise(five_regions()), quality=98, subsampling=0)
    assert run("cutout", "a.jpg", "--keep", "40,20").stdout == "a_cutout.png\n"
    assert overlap(iio.imread("a_cutout.png")[..., 3] > 127, five_labels() == 4) > 0.97
    (report,) = msimg.cutout_files("a.jpg", "b.png", keep=[(20, 40)])
    assert np.array_equal(iio.imread(report.outputs[0]), iio.imread("a_cutout.png"))
    assert "already" not in run("cutout", "a.jpg", "--box", "28,4,60,36", "--resume").stderr
    assert overlap(iio.imread("a_cutout.png")[..., 3] > 127, five_labels() == 4) > 0.97
    assert (
        "transparent" in run("cutout", "a.jpg", "--keep", "40,20", "-o", "c.jpg", status=1).stderr
    )
    assert "X,Y" in run("cutout", "a.jpg", "--keep", "40", status=2).stderr


@pytest.mark.parametrize(
    "form", ["on the photo", "as JPEG", "on white", "clear", "grey", "numbers"]
)
def test_scribbles_as_people_save_them(run, form):
    photo, marks = quantise(five_regions()), np.zeros((64, 96), np.uint8)
    marks[14:18, 36:52], marks[20:40, 80:84], marks[40:44, 30:60] = 1, 1, 2
    pens, drawn = np.array([[255, 255, 255], [0, 255, 0], [255, 0, 0]], np.uint8)[marks], marks > 0
    over_photo = np.where(drawn[..., None], pens, photo)
    name = "marks.jpg" if form == "as JPEG" else "marks.png"
    forms = {
        "on white": pens,
        "clear": np.dstack([pens, drawn * np.uint8(255)]),
        "grey": np.array([128, 255, 0], np.uint8)[marks],
        "numbers": marks,
    }
    iio.imwrite("a.png", photo)
    iio.imwrite(name, forms.get(form, over_photo))
    run("cutout", "a.png", "--markers", name)
    assert overlap(iio.imread("a_cutout.png")[..., 3] > 127, five_labels() >= 4) > 0.97
    assert "no scribbles" in run("cutout", "a.png", "--markers", "a.png", status=1).stderr
