import pytest

from tfoverride.engines import ENGINES
from tfoverride.merge.project import Project
from tfoverride.workspace.disk import Disk


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files below a fresh working directory."""
    monkeypatch.chdir(tmp_path)

    def write_files(files):
        for name, text in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode("utf-8", "surrogateescape"))

    return write_files


@pytest.fixture
def merged(write):
    def merge_files(files, engine="terraform", schemas=None):
        write(files)
        return Project(Disk(), ENGINES[engine], schemas).merge(".")

    return merge_files
