import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from skimage.color import rgb2luv

import msimg
from msimg.filtering.devices import device_named

from .. import naive
from ..scenes import SAMPLES, holes, patches, sample

needs_the_extra = pytest.mark.skipif(
    importlib.util.find_spec("numba_cuda") is None, reason="the cuda extra is not installed"
)


def python(*arguments, **environment):
    command, root = [sys.executable, *map(str, arguments)], Path(__file__).parents[2]
    return subprocess.run(
        command, cwd=root, env=os.environ | environment, capture_output=True, text=True
    )


@pytest.fixture
def card():
    try:
        device_named("cuda")
    except msimg.MsimgError as error:
        pytest.skip(str(error))


@needs_the_extra
@pytest.mark.parametrize(("check", "simulated"), [("simulate", "1"), ("compile_for_hopper", "0")])
def test_without_a_card(check, simulated):
    done = python("-m", "tests.filtering.cuda_checks", check, NUMBA_ENABLE_CUDASIM=simulated)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("hidden", ["", "sys.modules['numba_cuda'] = None"])
def test_a_missing_card_or_extra_is_one_line_and_no_fallback(tmp_path, hidden):
    script = f"import sys\n{hidden}\nfrom msimg.__main__ import main; main()"
    arguments = "filter", SAMPLES / "coins.png", "-o", tmp_path, "--device", "cuda"
    done = python("-c", script, *arguments, CUDA_VISIBLE_DEVICES="")
    (line,) = done.stderr.splitlines()[-1:]
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "'.[cuda]'" in line or (not hidden and "--device cpu" in line)


def test_nothing_imports_cuda_unasked():
    script = "import sys, numpy, msimg; msimg.segment(numpy.eye(9)); print(*sys.modules)"
    modules = python("-c", script).stdout.split()
    assert "msimg.filtering.modes" in modules
    assert not {"numba.cuda", "msimg.filtering.cuda"} & set(modules)


@pytest.mark.parametrize("options", [{}, {"fast": True, "hs": 16}, {"kernel": "gaussian", "hs": 4}])
def test_a_card_agrees_with_the_cpu_and_with_itself(card, options):
    photo, options = sample("astronaut"), {"hs": 8, "hr": 8, **options}
    gpu = msimg.filter(photo, device="cuda", **options)
    assert np.array_equal(gpu, msimg.filter(photo, device="cuda", jobs=3, **options))
    precise = [rgb2luv(msimg.filter(photo / 255, device=d, **options)) for d in ("cpu", "cuda")]
    assert np.mean(np.linalg.norm(precise[0] - precise[1], axis=-1) < 0.4) >= 0.999


@pytest.mark.parametrize(("shape", "channels"), [((70, 90), 1), ((40, 50), 12), ((12, 30, 40), 4)])
@pytest.mark.parametrize("fast", [False, True])
def test_a_card_takes_bands_volumes_and_masks(card, shape, channels, fast):
    image = patches(shape, channels)
    options = {"hs": 4.6, "mask": holes(shape), "channel_axis": -1, "fast": fast}
    cpu, gpu = (
        msimg.filter(image, hr=12, space="raw", device=d, **options) for d in ("cpu", "cuda")
    )
    assert np.mean(np.linalg.norm(cpu - gpu, axis=-1) < 0.6) >= 0.999


def test_a_card_segments_alike_in_tiles(card):
    from msimg.image.statistics import ImageStatistics
    from msimg.image.user_arrays import ArrayOptions, from_array
    from msimg.options import Options
    from msimg.runtime.workspace import Workspace
    from msimg.segmentation.segmented import segment_image

    photo = sample("coffee")
    labels = msimg.segment(photo, device="cuda").labels
    naive.check_segments(labels, min_size=20)
    scene, _ = from_array(photo, ArrayOptions())
    tiled = segment_image(
        scene, ImageStatistics(scene), Options(device="cuda"), Workspace(tile=130)
    )
    assert np.array_equal(tiled.partition.labels()[0, ..., 0], labels)
