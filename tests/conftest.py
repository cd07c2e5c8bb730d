import logging
import os
import warnings

import pytest
from click.testing import CliRunner

from msimg.cli.main import cli


@pytest.fixture(autouse=True)
def own_records(tmp_path_factory, monkeypatch):
    """Keep the tests' results out of the user's records."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command line in this process, in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging, "lastResort", logging.lastResort)

    def invoke(*arguments, status=0, **options):
        with warnings.catch_warnings():
            result = CliRunner().invoke(
                cli, list(map(str, arguments)), catch_exceptions=False, **options
            )
        assert result.exit_code == status, result.stderr
        return result

    return invoke


os.environ.setdefault("CPL_LOG", os.devnull)  # as the command's own process has it
