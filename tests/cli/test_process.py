"""What needs a real process: pipes, terminals, signals, a full disk, and the first run."""

import contextlib
import os
import pty
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest

import msimg

from ..scenes import SAMPLES, sample

MSIMG = [sys.executable, "-m", "msimg"]
COINS = SAMPLES / "coins.png"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(msimg.__file__).parents[1]))


def call(*arguments, **options):
    return subprocess.run([*MSIMG, *map(str, arguments)], capture_output=True, **options)


def on_a_terminal(*arguments, stream):
    ours, theirs = pty.openpty()
    import termios

    termios.tcsetwinsize(theirs, (24, 100))
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: theirs}
    child = subprocess.Popen([sys.executable, *map(str, arguments)], **streams)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    return child.wait(), shown


def test_help_and_version_load_no_numerics():
    for arguments in ["--help"], ["segment", "-h"], ["--version"]:
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "msimg", *arguments],
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0
        assert ("Examples:" if "--version" not in arguments else msimg.__version__) in done.stdout
        assert " numba" not in done.stderr and " numpy" not in done.stderr


def test_shell_completion():
    words = {
        "_MSIMG_COMPLETE": "bash_complete",
        "COMP_WORDS": "msimg segment --detail c",
        "COMP_CWORD": "3",
    }
    assert call(env=os.environ | words).stdout.split() == [b"plain,coarse"]


def test_a_pipeline():
    smooth = call("filter", "-", "-o", "-", input=COINS.read_bytes()).stdout
    assert np.array_equal(iio.imread(smooth), msimg.filter(sample("coins")))
    assert call("edge", "-", "-o", "e.png", input=smooth).stdout == b"e.png\n"
    assert call("segment", "-", "--format", "csv", input=smooth).stdout.startswith(b"label,")
    assert call("filter", "-", "--format", "tif", input=smooth).stdout.startswith(b"II")
    assert os.listdir() == ["e.png"]


@pytest.mark.parametrize("output", ["-", "out"])
def test_a_closed_pipe_is_quiet(output):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*MSIMG, "filter", COINS, "-q", "-o", output], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141 if output == "-" else 0, b"")


def test_binary_data_never_goes_to_a_terminal():
    assert on_a_terminal("-m", "msimg", "filter", COINS, "-o", "-", stream="stdout") == (2, b"")


def test_the_bar_shows_on_a_terminal_only():
    script = "import msimg.cli.console as c, msimg.__main__ as m; c.PATIENCE = 0; m.main()"
    arguments = "-c", script, "filter", SAMPLES, "-o", "out"
    assert b"/5 files" in on_a_terminal(*arguments, stream="stderr")[1]
    piped = subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    assert b"/5 files" not in piped.stderr


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_an_interruption_leaves_nothing_half_done(sent, status):
    iio.imwrite("a.tif", np.tile(sample("astronaut"), (3, 3, 1)))
    child = subprocess.Popen(
        [*MSIMG, "filter", "a.tif", "--hs", "90", "--tile", "512"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while child.poll() is None and not list(Path().glob(".msimg-*/*")):
        time.sleep(0.01)
    child.send_signal(sent)
    assert b"Traceback" not in child.communicate()[1]
    assert child.returncode == status
    assert not Path("a_filtered.tif").exists()
    if sent == signal.SIGKILL:  # which allows no cleaning up, so the next run does it
        call("edge", COINS, "-o", ".")
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("name", ["b.png", "b.tif", "b.csv"])
def test_a_full_disk_keeps_the_earlier_file(name):
    call("segment", COINS, "-o", name)
    before = Path(name).read_bytes()
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))  # noqa: E731
    done = call("segment", COINS, "--detail", "fine", "-o", name, preexec_fn=limit)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert (os.listdir(), Path(name).read_bytes()) == ([name], before)


def test_simultaneous_first_runs_compile_and_later_ones_do_not_load_numba(tmp_path):
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [*MSIMG, "filter", COINS, "-o"]
    children = [
        subprocess.Popen([*command, f"{i}.png"], env=fresh, stderr=subprocess.PIPE)
        for i in range(3)
    ]
    assert b"compiling" in b"".join(child.communicate()[1] for child in children)
    later = subprocess.run(
        [sys.executable, "-X", "importtime", *command[1:], "3.png"], env=fresh, capture_output=True
    )
    assert not any(word in later.stderr for word in (b"compiling", b" numba", b" dask"))
    next((tmp_path / "cache").rglob("decode_*")).write_bytes(b"damaged")
    assert call(*command[3:], "4.png", env=fresh).returncode == 0
    assert len({Path(f"{i}.png").read_bytes() for i in range(5)}) == 1


def test_nowhere_to_write_but_the_output():
    Path("file").touch()  # no folder can be made under it, even by root
    nowhere = dict.fromkeys(
        ["HOME", "NUMBA_CACHE_DIR", "XDG_STATE_HOME"], str(Path("file/x").absolute())
    )
    assert call("filter", COINS, "-o", "b.png", env=os.environ | nowhere).returncode == 0


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it compiles for an x86 processor")
def test_narrower_vectors_give_the_same_picture():
    narrow = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
    call("filter", SAMPLES / "chelsea.png", "-o", "b.png", env=narrow)
    assert (
        np.mean(abs(iio.imread("b.png").astype(int) - msimg.filter(sample("chelsea"))) <= 1) > 0.99
    )
