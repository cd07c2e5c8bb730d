"""The loader of compiled code."""

import json
import os
import platform
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

import msimg
from msimg.runtime import disjoint_sets
from msimg.runtime.jit import ahead, compiler, convention

from ..scenes import SAMPLES
from . import usual_calls

ARGUMENTS = np.array([[0, 2]], np.int32), np.empty(3, np.int32)


def test_keyword_arguments_are_refused():
    with pytest.raises(TypeError, match="keyword"):
        disjoint_sets.components(ARGUMENTS[0], numbers=ARGUMENTS[1])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ARRAY_FIELDS", convention.ARRAY_FIELDS[::-1]),
        ("RETURNED_NONE", -3),
        (
            "parameter_types",
            lambda description, true=convention.parameter_types: true(description)[1:],
        ),
    ],
)
def test_another_calling_convention_is_noticed(monkeypatch, name, value):
    arguments = disjoint_sets.components.__wrapped__, convention.flatten(ARGUMENTS, []), "symbol"
    assert b"symbol" in compiler.machine_code(*arguments)
    monkeypatch.setattr(convention, name, value)
    with pytest.raises(msimg.MsimgError, match=r"Numba .* has changed"):
        compiler.machine_code(*arguments)


def test_an_edit_to_an_inlined_constant_is_compiled(tmp_path):
    shutil.copytree(Path(msimg.__file__).parent, tmp_path / "msimg")
    (tmp_path / "msimg/clustering/probe.py").write_text(
        "from ..runtime.jit import compiled\nfrom ..image.constant import N\n"
        "@compiled\ndef answer(a):\n    return a + N\n"
    )
    command = [sys.executable, "-B", "-c", "from msimg.clustering.probe import *; print(answer(1))"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for constant in 1, 2:
        (tmp_path / "msimg/image/constant.py").write_text(f"N = {constant}")
        assert int(subprocess.check_output(command, cwd=tmp_path, env=environment)) == 1 + constant


def test_a_first_run_ignores_disabled_jit_needs_no_fma_and_prunes_the_cache(tmp_path):
    for number in range(20):
        (tmp_path / "msimg" / f"{number:016x}").mkdir(parents=True)
    old_processor = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": ""}
    variables = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DISABLE_JIT": "1"}
    variables |= old_processor if platform.machine() == "x86_64" else {}
    program = "import msimg, numpy; print(msimg.filter(numpy.eye(9), hr=1000).max() < 0.5)"
    command = [sys.executable, "-c", program]
    assert subprocess.check_output(command, env=os.environ | variables, text=True) == "True\n"
    assert len(list(tmp_path.glob("msimg/*"))) == 6
    codes = [zlib.decompress(path.read_bytes()) for path in tmp_path.glob("msimg/*/*")]
    assert codes
    assert not any(b"fmaf" in code for code in codes)


@pytest.mark.parametrize("job", usual_calls.JOBS)
def test_the_list_of_usual_calls_is_current(job):
    listed = json.loads(ahead.USUAL_CALLS.read_bytes())[job]
    assert listed == usual_calls.calls_of(job), "run python -m tests.runtime.usual_calls"


def test_a_helper_compiles_its_share_and_nothing_from_the_folder_is_run(tmp_path):
    (tmp_path / "numba.py").write_text("open('ran', 'w')")
    script = """if True:
        import msimg, imageio.v3, sys
        from msimg.runtime.jit import compiler
        own, compile = [], compiler.machine_code
        compiler.machine_code = lambda *call: own.append(call) or compile(*call)
        msimg.filter(imageio.v3.imread(sys.argv[1]), jobs=2)
        print(len(own))
    """
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, SAMPLES / "coffee.png"],
        cwd=tmp_path,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        capture_output=True,
        check=True,
    )
    cached = {path.name for path in tmp_path.glob("cache/msimg/*/*")}
    assert cached == set(json.loads(ahead.USUAL_CALLS.read_bytes())["filter"])
    assert 0 < int(done.stdout) < len(cached)
    assert not (tmp_path / "ran").exists()
