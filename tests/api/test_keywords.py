"""The public names, and their keywords beside the command line's flags."""

import inspect
from pathlib import Path

import numpy as np
import pytest

import msimg
from msimg.cli import images
from msimg.options import Options


@pytest.mark.parametrize("command", ["filter", "segment", "edge"])
def test_a_file_function_takes_its_commands_flags_with_the_same_defaults(command):
    context = getattr(images, command).make_context(command, ["a.png"])
    flags = {
        name: value
        for name, value in context.params.items()
        if name not in ("as_json", "quiet", "inputs")
    }
    parameters = inspect.signature(getattr(msimg, f"{command}_files")).parameters
    assert {name: p.default for name, p in parameters.items() if name != "inputs"} == flags


def test_array_functions_show_their_defaults():
    parameters = inspect.signature(msimg.segment).parameters
    assert (parameters["tol"].default, parameters["channel_axis"].default) == (Options.tol, "auto")


@pytest.mark.parametrize(
    ("function", "keyword"),
    [
        ("filter", "min_size"),
        ("segment", "soft"),
        ("edge", "tile"),
        ("filter_files", "detail"),
        ("filter_files", "emit"),
        ("segment_files", "soft"),
        ("segment_files", "recorded"),
        ("edge_files", "emit"),
    ],
)
def test_a_keyword_that_does_not_apply_is_refused(function, keyword):
    with pytest.raises(TypeError, match=keyword):
        getattr(msimg, function)(np.ones((3, 3)), **{keyword: 1})


@pytest.mark.parametrize("name", msimg.__all__)
def test_each_public_name_is_there_and_in_the_reference(name):
    assert getattr(msimg, name).__name__ == name
    assert f"`{name}" in (Path(__file__).parents[2] / "docs/python.md").read_text()
