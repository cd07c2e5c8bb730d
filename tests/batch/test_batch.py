"""Folders, names, reruns and reports, through the command line."""

import json
import os
import shutil
import stat
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest

import msimg

from ..scenes import five_regions, quantise

PICTURE = quantise(five_regions())


def save(*names):
    for shift, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(
            iio.imwrite(
                "<bytes>", np.roll(PICTURE, shift, axis=1), extension=Path(name).suffix.lower()
            )
        )


def files(folder="."):
    return sorted(str(path) for path in Path(folder).rglob("*") if path.is_file())


def reports(result):
    return {report["input"]: report for report in map(json.loads, result.stdout.splitlines())}


def test_default_names(run):
    save("a.jpg")
    assert run("filter", "a.jpg").stdout == "a_filtered.png\n"
    assert run("edge", "a.jpg").stdout == "a_edges.png\n"
    written = run("segment", "a.jpg", "--emit", "mean,labels,overlay,random,csv,svg").stdout.split()
    assert written == [
        "a_segmented.png",
        "a_labels.tif",
        "a_overlay.png",
        "a_random.png",
        "a_regions.csv",
        "a_regions.svg",
    ]
    assert run("filter", "a.jpg", "--suffix", "-8", "--format", "tif").stdout == "a-8.tif\n"
    run("segment", "a.jpg", "-o", "table.csv")
    assert Path("table.csv").read_text().startswith("label,area,")


def test_folders_are_mirrored_and_what_is_passed_over_is_counted(run):
    save("in/a.png", "in/deep/b.JPG", "in/.hidden.png", "c.png")
    shutil.copy("c.png", "in/unnamed")
    Path("in/notes.txt").write_text("no image")
    Path("in/deep/loop").symlink_to("..")
    result = run("filter", "in", "c.png", "-r", "-o", "in/out")
    expected = [
        "in/out/a_filtered.png",
        "in/out/c_filtered.png",
        "in/out/deep/b_filtered.png",
        "in/out/unnamed_filtered.png",
    ]
    assert sorted(result.stdout.split()) == files("in/out") == expected
    assert "1 hidden" in result.stderr and "1 .txt" in result.stderr
    assert len(run("edge", "in", "-r", "-o", "in/out").stdout.split()) == 3
    assert len(run("edge", "in", "-o", "flat").stdout.split()) == 2


@pytest.mark.parametrize(
    "stem", ["a b", "[a]*", "new\nline", "写真", "-dash", os.fsdecode(b"caf\xe9")]
)
def test_any_name_works(run, stem):
    save(f"in/{stem}.png")
    (report,) = reports(run("filter", "in", "--json")).values()
    assert report["outputs"] == [f"in/{stem}_filtered.png"]
    assert len(run("filter", "in").stderr.splitlines()) == 2  # the earlier result, and the run


def test_inputs_of_one_stem_get_distinct_results(run):
    save("x/a.jpg", "x/a.png", "y/a.png", "y/A.png")
    assert sorted(run("filter", "x").stdout.split()) == [
        "x/a_jpg_filtered.png",
        "x/a_png_filtered.png",
    ]
    run("filter", "x", "y", "x/a.png", "-o", "out")
    assert len({name.lower() for name in files("out")}) == 4


def test_an_input_is_never_overwritten(run):
    save("a.png", "mask.png")
    before = Path("a.png").read_bytes()
    Path("soft.png").symlink_to("a.png")
    os.link("a.png", "a_filtered.png")
    for name in "a.png", "soft.png", "a_filtered.png", "mask.png":
        assert (
            "input"
            in run("filter", "a.png", "--mask", "mask.png", "-o", name, "--force", status=2).stderr
        )
    assert "input" in run("filter", "a.png", "--force", status=1).stderr
    assert "input" in run("filter", "a.png", "--suffix", "", "--force", status=1).stderr
    assert Path("a.png").read_bytes() == before


def test_a_glob_can_be_run_twice_and_results_can_be_inputs(run):
    save("a.png", "b.png")
    run("filter", "a.png", "-o", "smooth.png")
    for _ in range(2):
        assert sorted(run("segment", *files()).stdout.split()) == [
            "a_segmented.png",
            "b_segmented.png",
        ]
    run("filter", "a.png", "b.png", "-o", "out")
    assert len(run("segment", "out").stdout.split()) == 2


@pytest.mark.parametrize("kind", ["mean", "labels", "csv", "svg", "gpkg"])
def test_only_an_unedited_result_of_the_same_input_is_replaced(run, kind):
    save("x/a.png", "y/a.png")
    command = "segment", "-o", "out", "--emit", kind
    output = Path(run(*command, "x/a.png").stdout.strip())
    first = output.read_bytes()
    run(*command, "x/a.png", "--segments", 2)
    assert output.read_bytes() != first
    assert "--force" in run(*command, "y/a.png", status=1).stderr
    output.write_bytes(edited := output.read_bytes()[:-2] + b"9\n")
    assert "--force" in run(*command, "x/a.png", status=1).stderr
    assert output.read_bytes() == edited
    run(*command, "x/a.png", "--force")
    assert files("out") == [str(output)]


def test_the_users_own_file_is_kept_unless_named(run):
    save("a.png", "a_filtered.png")
    assert "--force" in run("filter", "a.png", status=1).stderr
    Path("a_filtered.png").chmod(0o600)
    run("filter", "a.png", "-o", "a_filtered.png")
    assert np.array_equal(iio.imread("a_filtered.png"), msimg.filter(PICTURE))
    assert stat.S_IMODE(os.stat("a_filtered.png").st_mode) == 0o600
    run("edge", "a.png")
    assert os.stat("a_edges.png").st_mode == os.stat("a.png").st_mode


def test_resume_skips_only_what_is_done(run):
    save("in/a.png", "in/b.png", "in/c.png", "in/d.png")
    first = reports(run("segment", "in", "--json"))
    Path("in/a_segmented.png").unlink()
    save("in/b.png")
    Path("in").rename("moved")
    again = reports(run("segment", "moved", "--resume", "--json"))
    assert [again[f"moved/{name}.png"]["status"] for name in "abcd"] == [
        "ok",
        "ok",
        "skipped",
        "skipped",
    ]
    assert again["moved/c.png"]["settings"] == first["in/c.png"]["settings"]
    other = reports(run("segment", "moved", "--resume", "--json", "--detail", "fine"))
    assert {report["status"] for report in other.values()} == {"ok"}


def test_one_bad_file_does_not_stop_the_rest(run):
    save("a.png", "c.png")
    Path("b.png").write_text("no image")
    found = reports(run("segment", "a.png", "b.png", "gone.png", "c.png", "--json", status=1))
    assert [found[f"{name}.png"]["status"] for name in ("a", "b", "gone", "c")] == [
        "ok",
        "failed",
        "failed",
        "ok",
    ]
    assert list(found["a.png"]) == [
        "input",
        "status",
        "outputs",
        "settings",
        "segments",
        "seconds",
        "error",
    ]
    assert (found["a.png"]["segments"], found["a.png"]["settings"]["rule"]) == (5, "hierarchy")
    assert "No such file" in found["gone.png"]["error"]


def test_nothing_found_is_a_failure(run):
    Path("empty").mkdir()
    assert "nothing" in run("filter", "empty", status=1).stderr


@pytest.mark.parametrize(
    "flags",
    [
        "--hs 0", "--hr -1", "--hr nan", "--hs x", "--kernel box", "--detail 7", "--emit all",
        "--detail fine --segments 3", "-j 0", "--memory lots", "--tile 0", "--format doc",
        "--emit mean,csv -o b.png", "--emit csv -o b.png", "--format tif -o b.png", "--axes QQ",
        "--spacing 0,1", "--suffix ../x", "--unknown", "-o - --json",
    ],
)  # fmt: skip
def test_a_wrong_command_line_gets_one_line_and_no_file(run, flags):
    save("a.png")
    assert len(run("segment", "a.png", *flags.split(), status=2).stderr.splitlines()) == 1
    assert os.listdir() == ["a.png"]


def test_quiet_and_dry_run(run):
    save("a.png")
    assert run("filter", "a.png", "-o", "out", "--dry-run").stdout == "out/a_filtered.png\n"
    assert os.listdir() == ["a.png"]
    assert run("filter", "a.png", "-q").stderr == ""


@pytest.mark.parametrize(
    "flags", [[], ["--hr", 6], ["--segments", 3, "--fast", "--kernel", "gaussian"]]
)
def test_the_reported_flags_reproduce_the_run(run, flags):
    noisy = quantise(five_regions(12).repeat(5, axis=0).repeat(5, axis=1))
    iio.imwrite("a.png", noisy)
    message = run("segment", "a.png", "-o", "b.png", *flags).stderr.splitlines()[-1]
    assert ("textbook rule" if "--hr" in flags else "hierarchy") in message
    run("segment", "a.png", "-o", "c.png", *message.partition(" with ")[2].split())
    assert Path("b.png").read_bytes() == Path("c.png").read_bytes()


def test_too_many_segments_are_explained(run):
    save("a.png")
    assert "no more" in run("segment", "a.png", "--segments", 5000).stderr


def test_the_python_functions_do_the_same(run):
    save("in/a.png", "in/b.png")
    done = msimg.segment_files("in", "out", emit=["labels", "csv"], detail="coarse")
    assert [(report.status, report.segments, len(report.outputs)) for report in done] == [
        ("ok", msimg.segment(iio.imread(f"in/{name}.png"), detail="coarse").count, 2)
        for name in "ab"
    ]
    msimg.filter_files(Path("in/a.png"), "b.png", hs=4)
    assert np.array_equal(iio.imread("b.png"), msimg.filter(PICTURE, hs=4))
    with pytest.raises(msimg.MsimgError, match=r"gone\.png"):
        msimg.edge_files(["gone.png", "in/a.png"])
    assert Path("in/a_edges.png").exists()
    with pytest.raises(TypeError, match="radius"):
        msimg.filter_files("in", radius=3)
