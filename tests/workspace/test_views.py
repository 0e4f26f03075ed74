"""Each view of the files answers as a checkout of it would."""

import os
import subprocess

import pytest

from tfoverride.options import Options, View
from tfoverride.pipeline import Pipeline
from tfoverride.workspace.base import EntryKind, Unreadable
from tfoverride.workspace.disk import Disk
from tfoverride.workspace.git import GitError
from tfoverride.workspace.overlay import LaidFile, Overlay, Unsaved
from tfoverride.workspace.snapshot import Snapshot, commit_view, revision_view, working_view

LINKS = {
    "env/main.tf": "../base/main.tf",
    "env/twice.tf": "main.tf",
    "env/dangling.tf": "nowhere.tf",
    "env/loop.tf": "loop.tf",
    "shortcut": "base/deep",
}
PATHS = [
    *LINKS,
    ".",
    "base",
    "base/main.tf",
    "base/é ß.tf",
    "shortcut/a.tf",
    "shortcut/../main.tf",
    "missing",
    "missing/below",
]


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-c", "protocol.file.allow=always", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit():
    git("add", "--all")
    git("commit", "--quiet", "--message", "Change")
    return git("rev-parse", "HEAD")


@pytest.fixture
def top(module):
    top = module({"base/main.tf": "old", "base/é ß.tf": "", "base/deep/a.tf": "a", "env/x": ""})
    for name, target in LINKS.items():
        os.symlink(target, name)
    git("init", "--quiet")
    commit()
    return top


@pytest.fixture
def disk():
    with Disk() as disk:
        yield disk


def answers(view, path):
    try:
        content = view.read(path)
    except Unreadable as cause:
        content = str(cause)
    listing = dict(view.entries(path)) if view.is_directory(path) else None
    if listing:
        listing.pop(".git", None)
    return content, listing, view.exists(path), view.link_target(path), view.real_path(path)


def head_view(disk):
    repository = disk.repository(".")
    return commit_view(disk, repository, repository.commit_of("HEAD"))


def index_view(disk, repository):
    return Snapshot(disk, repository, repository.index)


@pytest.mark.parametrize("path", PATHS)
def test_every_view_of_a_clean_checkout_agrees_with_the_disk(path, top, disk):
    views = [index_view(disk, disk.repository(".")), head_view(disk), Overlay(disk, {})]
    assert [answers(view, path) for view in views] == [answers(disk, path)] * 3


def test_link_resolves_within_its_view(top, disk):
    (top / "base/main.tf").write_text("staged")
    git("add", "base")
    (top / "base/main.tf").write_text("saved")
    views = [head_view(disk), index_view(disk, disk.repository(".")), disk]
    assert [view.read("env/twice.tf") for view in views] == [b"old", b"staged", b"saved"]


def test_revision_sees_downloads_and_no_other_untracked_file(top, module, disk):
    module({"env/.terraform/environment": "prod", "env/scratch.tf": ""})
    view = head_view(disk)
    assert view.read("env/.terraform/environment") == b"prod"
    assert not view.exists("env/scratch.tf")


def test_object_past_the_limit_is_refused_and_the_next_is_read(top, disk):
    git("rm", "-r", "base")
    view = head_view(disk)
    with pytest.raises(Unreadable, match="larger than"):
        view.read("base/main.tf", most=2)
    assert view.read("base/deep/a.tf") == b"a"


def test_submodule_is_seen_at_the_commit_that_is_recorded(top, module, disk):
    module({"sub/main.tf": "first"})
    git("-C", "sub", "init", "--quiet")
    git("-C", "sub", "add", "--all")
    git("-C", "sub", "commit", "--message", "First")
    commit()
    (top / "sub/main.tf").write_text("second")
    git("-C", "sub", "commit", "--all", "--message", "Second")
    assert head_view(disk).read("sub/main.tf") == b"first"


def test_hooks_index_is_used_for_its_own_repository_only(top, module):
    module({"sub/main.tf": ""})
    git("-C", "sub", "init", "--quiet")
    git("-C", "sub", "add", "--all")
    with Disk({**os.environ, "GIT_INDEX_FILE": str(top / ".git/next-index")}) as disk:
        assert disk.is_untracked("base/main.tf")
        assert not disk.is_untracked("sub/main.tf")


def test_sparse_checkout_is_completed_from_the_index(top, disk):
    git("sparse-checkout", "set", "env")
    (top / "env/x").write_text("saved")
    view = working_view(disk, disk.repository("."))
    assert not disk.exists("env/main.tf")
    assert (view.read("env/main.tf"), view.read("env/x")) == (b"old", b"saved")


def test_partial_clone_says_what_it_lacks_and_fetches_nothing(top, tmp_path_factory, monkeypatch):
    first = git("rev-parse", "HEAD")
    (top / "base/main.tf").write_text("new")
    commit()
    git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path_factory.mktemp("clone")
    git("clone", "--filter=blob:none", top.as_uri(), str(clone))
    monkeypatch.chdir(clone)
    objects = git("count-objects", "-v")
    with Disk() as disk:
        view = revision_view(disk, disk.repository("."), first)
        with pytest.raises(GitError, match=r"partial clone lacks a version of base/main\.tf"):
            view.read("base/main.tf")
        assert view.read("base/deep/a.tf") == b"a"
    assert git("count-objects", "-v") == objects


def test_overlay_adds_and_removes_files_and_names_their_origin(top, disk):
    laid = {disk.location("base/override.tf"): LaidFile(disk, "base/deep/a.tf")}
    view = Overlay(disk, laid, [disk.location("base/main.tf")])
    assert view.entries("base")["override.tf"] is EntryKind.FILE
    assert "main.tf" not in view.entries("base") and not view.exists("env/main.tf")
    assert view.read("base/override.tf") == b"a"
    assert view.origin("base/override.tf") == "base/deep/a.tf"


def test_unsaved_text_shows_through_links_and_keeps_the_file_its_own(top, disk):
    view = Unsaved(disk, {str(top / "env/twice.tf"): "typed", str(top / "env/new.tf"): "new"})
    assert [view.source(path).text for path in ("base/main.tf", "env/main.tf")] == ["typed"] * 2
    assert view.source("env/new.tf").path == "env/new.tf" and "new.tf" in view.entries("env")
    assert view.is_untracked("env/new.tf") and not view.is_untracked("base/main.tf")


def test_ignored_files_are_told_from_untracked_and_tracked_ones(top, module, disk):
    names = ["new/private.tf", "new/main.tf", "scratch/a/b.tf", "base/main.tf", "env/linked.tf"]
    module({".gitignore": "private.tf\n/scratch\n/base\n", **dict.fromkeys(names[:3], "")})
    os.symlink("../new/private.tf", "env/linked.tf")
    assert list(map(disk.is_ignored, names)) == [True, False, True, False, True]


@pytest.mark.parametrize("attributes", [".gitattributes", ".git/info/attributes"])
@pytest.mark.parametrize(
    ("name", "smudge", "is_encrypted"),
    [
        ("git-crypt", None, True),
        ("sops", "base64 -d", True),
        ("lfs", "git-lfs smudge", False),
        ("fmt", "cat", False),
        ("fmt", None, False),
    ],
)
def test_which_filters_encrypt(top, module, disk, attributes, name, smudge, is_encrypted):
    module({attributes: f"base/*.tf filter={name}\n"})
    if smudge:
        git("config", f"filter.{name}.smudge", smudge)
    assert disk.is_encrypted("base/é ß.tf") == disk.is_encrypted("env/main.tf") == is_encrypted
    assert not disk.is_encrypted("env/x")


@pytest.mark.parametrize("name", ["lfs", "git-crypt"])
def test_without_git_a_file_that_may_be_encrypted_counts_as_such(top, module, name):
    module({".gitattributes": f"*.zip filter={name}"})
    assert Disk({"PATH": str(top)}).is_encrypted("base/main.tf") == (name != "lfs")


def test_submodule_that_is_not_checked_out_is_named(top, disk):
    (top / "lib").mkdir()
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    git("commit", "--message", "Link")
    for view in (disk, head_view(disk), Overlay(disk, {})):
        assert view.absent_submodule("lib/pool") == disk.real_path("lib")
        assert view.absent_submodule("base/missing") is None


def test_findings_do_not_depend_on_the_working_directory(module, monkeypatch, tmp_path_factory):
    lossy = {
        "main.tf": "locals { t = { a = 1, b = 2 } }",
        "override.tf": "locals { t = { a = 1 } }",
    }
    top = module(
        {f"{directory}/{name}": lossy[name] for directory in ("child", "quiet") for name in lossy}
        | {"app/main.tf": 'module "m" {\n  source = "../child"\n}\n'}
        | {".tfoverride.toml": '[[module]]\npath = "quiet"\nignore = ["lost-keys"]\n'}
    )
    for directory in (top, top / "app", tmp_path_factory.mktemp("elsewhere"), top.anchor):
        monkeypatch.chdir(directory)
        disk = Disk()
        disk.folder = str(top)
        report = Pipeline(disk, Options()).check([str(top / "app"), str(top / "quiet")], View())
        found = [(each.code, disk.location(each.file)) for each in report.diagnostics]
        assert found == [("lost-keys", str(top / "child/override.tf"))]
