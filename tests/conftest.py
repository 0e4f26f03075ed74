import json
import os
from decimal import Decimal
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

from tfoverride.cli.main import run as run_command


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_float=Decimal)

    @property
    def words(self):
        """Both streams with their line wrapping undone."""
        return " ".join((self.out + self.err).split())


def pytest_addoption(parser):
    parser.addoption("--update", action="store_true", help="rewrite transcripts and doc examples")


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in os.environ:
        if name.startswith(("TF_", "TFOVERRIDE_", "GIT_", "PRE_COMMIT")) or name.endswith("_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("COLUMNS", "80")
    # No test may see the modules that its user has fetched.
    monkeypatch.setenv("TFOVERRIDE_CACHE_DIR", os.devnull)


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the command in this process. A bug in it fails the test with its traceback."""

    def run(*arguments, cwd=None):
        with monkeypatch.context() as patch:
            patch.setenv("TFOVERRIDE_DEBUG", "1")
            patch.chdir(cwd or Path.cwd())
            status = run_command([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Write files into a fresh directory, which becomes the working directory."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        monkeypatch.chdir(tmp_path)
        return tmp_path

    return write


@pytest.fixture
def up_to_date(request):
    """Compare a generated file with its text. With `--update`, write the file first."""

    def compare(path, text):
        if request.config.getoption("--update"):
            path.write_text(text, encoding="utf-8", newline="\n")
        assert path.read_text(encoding="utf-8") == text, "stale: run `make docs snapshots`"

    return compare
