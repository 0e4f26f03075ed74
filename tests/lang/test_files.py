import os

import pytest

from tfoverride.lang.errors import EvalError
from tfoverride.lang.files import FilePolicy
from tfoverride.lang.scope import Runtime
from tfoverride.values.printing import to_data
from tfoverride.workspace.disk import Disk

READERS = ["file(p)", "filebase64(p)", "fileexists(p)", "filesha256(p)", "templatefile(p, {})"]


@pytest.fixture
def repo(tmp_path):
    for name in ("repo/a.txt", "repo/.git/config", "repo-other/b.txt", "outside.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    return tmp_path / "repo"


@pytest.fixture
def inside(repo):
    return Runtime(directory=str(repo), files=FilePolicy(Disk(), [repo]))


def link(path, target):
    try:
        path.symlink_to(target)
    except OSError:
        pytest.skip("links cannot be made here")


@pytest.mark.parametrize("text", READERS)
def test_a_file_inside_the_roots_is_read(run, inside, text):
    assert run(text, inside, p="a.txt").is_known


@pytest.mark.parametrize("text", READERS)
@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("../outside.txt", "outside"),
        ("../missing.txt", "outside"),
        ("../repo-other/b.txt", "outside"),
        (".git/config", ".git"),
        ("x/../.GIT/config", ".git"),
    ],
)
def test_any_other_path_is_unknown_with_a_reason(run, inside, text, path, reason):
    assert reason in run(text, inside, p=path).reason


@pytest.mark.parametrize("text", [*READERS, 'fileset(".", "l*")'])
@pytest.mark.parametrize("target", ["../outside.txt", ".git/config"])
def test_links_are_resolved_before_the_check(run, repo, inside, text, target):
    link(repo / "link", target)
    assert not run(text, inside, p="link").is_known


def test_home_is_expanded_before_the_check(run, repo, inside, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(repo.parent))
    assert "outside" in run('file("~/outside.txt")', inside).reason


def test_a_further_root_widens_the_policy(run, repo):
    wider = Runtime(
        directory=str(repo), files=FilePolicy(Disk(), [repo, repo.parent / "outside.txt"])
    )
    assert run('file("../outside.txt")', wider).data == "text"


def test_no_file_is_read_by_default(run, repo):
    assert not run('file("a.txt")', Runtime(directory=str(repo))).is_known


def test_fileset_lists_nothing_out_of_bounds(run, repo, inside):
    assert to_data(run('fileset(p, "*.txt")', inside, p=repo.as_posix())) == ["a.txt"]
    assert to_data(run('fileset(".", "*")', inside)) == ["a.txt"]
    for pattern in ("../*", ".git/*", "**"):
        assert not run('fileset(".", p)', inside, p=pattern).is_known


def test_a_large_file_is_unknown(run, inside, monkeypatch):
    monkeypatch.setattr("tfoverride.limits.FILE_BYTES", 3)
    assert "larger than" in run('file("a.txt")', inside).reason


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_never_opened(run, repo, inside):
    os.mkfifo(repo / "pipe")
    assert "not a regular file" in run('file("pipe")', inside).reason


@pytest.mark.parametrize("path", ["missing.txt", "a\0b", "."])
def test_a_bad_path_inside_the_roots_is_an_error(run, inside, path):
    with pytest.raises(EvalError):
        run("file(p)", inside, p=path)
