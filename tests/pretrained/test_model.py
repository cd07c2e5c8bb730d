"""`--model`. Tests that need its weights are skipped where the hub cannot be reached."""

import os
import subprocess
import sys

import imageio.v3 as iio
import numpy as np
import pytest

import msimg
from msimg.pretrained import dinov2, weights

from ..scenes import SAMPLES, five_regions, quantise, sample

# Values 0, 100 and 383 at (layer, row, column), from Dinov2Model of transformers 5.27.
REFERENCE = {
    (3, 0, 0): [-0.041, 0.007, -0.074],
    (6, 9, 17): [0.057, -0.032, -0.209],
    (9, 19, 31): [0.107, -0.154, -0.374],
    (12, 5, 20): [-0.884, 2.788, 0.408],
}


@pytest.fixture(scope="module")
def folder():
    try:
        return weights._downloaded().parent
    except msimg.MsimgError as error:
        pytest.skip(str(error))


def test_the_features_are_the_reference_implementations(folder):
    outputs = list(dinov2.layers(sample("chelsea")[:280, :448], weights.load(str(folder))))
    for (layer, row, column), expected in REFERENCE.items():
        found = outputs[layer - 1][row, column, [0, 100, 383]]
        assert found == pytest.approx(expected, rel=0.005, abs=0.002)


def test_it_changes_the_merging_but_not_the_regions(folder):
    plain, learned = (msimg.segment(sample("chelsea"), model=name) for name in (None, "dinov2"))
    assert np.array_equal(plain.cut(detail=1).labels, learned.cut(detail=1).labels)
    fur = np.s_[20:280, 60:330]
    shares = [
        np.bincount(labels.ravel()).max() / labels.size
        for labels in (result.cut(segments=6).labels[fur] for result in (plain, learned))
    ]
    assert shares[1] > 0.8
    assert not np.array_equal(plain.cut(segments=6).labels, learned.cut(segments=6).labels)


def test_tiles_threads_and_a_folder_change_nothing(run, folder):
    iio.imwrite("a.png", sample("coffee")[:150, :200])
    run("edge", "a.png", "--soft", "--model", "dinov2", "-o", "whole.png")
    run("edge", "a.png", "--soft", "--model", folder, "--tile", 60, "-j", 1, "-o", "tiled.png")
    assert np.array_equal(iio.imread("whole.png"), iio.imread("tiled.png"))


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (40, 30, 4)])
def test_odd_pictures(folder, shape):
    picture = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert msimg.segment(picture, model="dinov2", segments=1).count == 1


def test_offline_the_message_names_the_remedy(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    words = "segment", SAMPLES / "coins.png", "--model", "dinov2", "-o", tmp_path
    done = subprocess.run(
        [sys.executable, "-m", "msimg", *words], env=offline, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "--model FOLDER" in done.stderr.splitlines()[-1]


def test_nothing_of_it_is_imported_without_the_flag():
    code = "import msimg, numpy, sys; msimg.cutout(numpy.eye(9), keep=(1, 1)); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "msimg.outputs.matting" in modules
    assert not {"huggingface_hub", "safetensors", "msimg.pretrained"} & set(modules)


def test_what_it_cannot_use_is_named(tmp_path):
    photo = quantise(five_regions())
    with pytest.raises(msimg.OptionError, match="must be dinov2, or a folder"):
        msimg.segment(photo, model=tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(msimg.MsimgError, match="damaged"):
        msimg.segment(photo, model=tmp_path)
    with pytest.raises(msimg.InputError, match="flat pictures"):
        msimg.segment(np.ones((9, 9, 9)), model="dinov2")
