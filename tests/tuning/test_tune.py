import json

import imageio.v3 as iio
import numpy as np
import pytest

from ..files.test_volumes import phantom
from ..scenes import five_regions, quantise, sample


def count_with(run, name, flags):
    return json.loads(run("segment", name, *flags.split(), "--json").stdout)["segments"]


@pytest.mark.parametrize(
    ("image", "fewest", "most"), [(quantise(five_regions(4)), 5, 5), (sample("coins"), 25, 35)]
)
def test_the_recommended_flags_give_the_stable_count(run, image, fewest, most):
    iio.imwrite("a.png", image)
    result = run("tune", "a.png")
    assert "are stable" in result.stderr
    assert fewest <= count_with(run, "a.png", result.stdout) <= most
    assert iio.imread("a_tune.png").shape[1] > 900


def test_a_volume_and_the_users_grid(run):
    np.save("a.npy", phantom()[0])
    flags = run(
        "tune", "a.npy", "--spacing", "2.5,1,1", "--hs", "3,5", "--hr", "10,20", "-o", "b.png"
    ).stdout
    assert flags.split()[1] in ("3", "5")
    assert count_with(run, "a.npy", flags) == 4


def test_without_a_stable_run_it_says_so(run):
    iio.imwrite("a.png", np.full((30, 40), 90, np.uint8))
    result = run("tune", "a.png")
    assert (result.stdout, "no stable run" in result.stderr) == ("--hs 8 --hr 8\n", True)
