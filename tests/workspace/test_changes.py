"""The changed files, and their old text, in repositories as people set them up."""

import hashlib
import os

import pytest

from tests.workspace.test_views import commit, git
from tfoverride.workspace.disk import Disk
from tfoverride.workspace.paths import shown_path
from tfoverride.workspace.snapshot import changed_since, revision_view, why_unreadable


@pytest.fixture(autouse=True)
def top(module):
    top = module({"a.tf": "one\n", "b.tf": "two\n"})
    git("init", "--quiet")
    return top


def changes(ref="HEAD"):
    """Each changed file, with its old text or the reason why it cannot be compared."""
    with Disk() as disk:
        repository = disk.repository(".")
        old = revision_view(disk, repository, repository.commit_of(ref))
        return {
            shown_path(path): why_unreadable(old, disk, path)
            or (old.read(path) if old.is_file(path) else None)
            for path in changed_since(old)
        }


def test_what_is_only_touched_downloaded_or_edited_back_has_not_changed(module):
    commit()
    module({"a.tf": "edited\n"})
    commit()
    module({"a.tf": "one\n", ".terraform/modules/m/main.tf": "", "new.tf": ""})
    os.utime("b.tf", (1, 1))
    assert changes("HEAD~") == {"new.tf": None}


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_flags_hide_no_edit(module, flag):
    module({"c.tf": "three\n"})
    commit()
    git("update-index", flag, "a.tf", "b.tf", "c.tf")
    module({"a.tf": "edited\n"})
    os.remove("c.tf")
    assert changes() == {"a.tf": b"one\n", "c.tf": b"three\n"}


def test_nested_clone_and_work_tree_are_no_change():
    commit()
    git("worktree", "add", "--quiet", "trees/review")
    git("clone", "--quiet", ".", "copy")
    assert changes() == {}


@pytest.mark.parametrize("ignore", ["all", "dirty"])
def test_submodule_gives_its_own_changed_files(module, ignore):
    module({"lib/main.tf": "old", "lib/same.tf": ""})
    git("-C", "lib", "init", "--quiet")
    git("-C", "lib", "add", "--all")
    git("-C", "lib", "commit", "--message", "First")
    git("submodule", "add", "./lib", "lib")
    commit()
    git("config", "submodule.lib.ignore", ignore)
    module({"lib/main.tf": "new"})
    assert changes() == {"lib/main.tf": b"old"}


def test_submodule_that_is_not_checked_out_is_listed():
    os.mkdir("lib")
    for digit in "12":
        git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},lib")
        git("commit", "--message", "Link")
    assert "git submodule update --init lib" in changes("HEAD~")["lib"]


@pytest.mark.parametrize("saved", [b"\n", b"\r\n"])
@pytest.mark.parametrize("setting", ["true", "input", "* eol=crlf", "* text=auto"])
def test_line_ends_that_git_converts_are_no_edit(module, setting, saved):
    commit()
    if setting.startswith("*"):
        module({".git/info/attributes": setting})
    else:
        git("config", "core.autocrlf", setting)
    module({"a.tf": b"edited" + saved, "b.tf": b"two" + saved})
    assert changes() == {"a.tf": b"one" + saved}


def test_line_ends_that_git_stores_are_an_edit(module):
    commit()
    module({"b.tf": b"two\r\n"})
    assert changes() == {"b.tf": b"two\n"}


@pytest.mark.parametrize(
    ("smudge", "old"),
    [("base64 -d", b"one\n"), ("false", "its old version cannot be read: git's `x` filter fails")],
)
def test_old_text_goes_through_the_filter(module, smudge, old):
    git("config", "filter.x.clean", "base64")
    git("config", "filter.x.smudge", smudge)
    module({".gitattributes": "*.tf filter=x"})
    commit()
    module({"a.tf": "edited\n"})
    ((name, found),) = changes().items()
    assert name == "a.tf" and found.startswith(old)


def test_locked_clone_says_so(module):
    module({".gitattributes": "a.tf filter=git-crypt", "a.tf": b"\0GITCRYPT\0one"})
    commit()
    module({"a.tf": b"\0GITCRYPT\0two"})
    assert "not unlocked" in changes()["a.tf"]


def test_large_file_comes_from_the_local_store_or_is_listed(module):
    oid = hashlib.sha256(b"large").hexdigest()
    module({"a.tf": f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 5\n"})
    commit()
    module({"a.tf": "edited"})
    assert "Git LFS has not downloaded it" in changes()["a.tf"]
    module({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": "large"})
    assert changes() == {"a.tf": b"large"}


def test_clone_without_trees_says_how_to_get_them(top, module, run, tmp_path_factory):
    commit()
    module({"a.tf": "", "b.tf": ""})
    commit()
    git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path_factory.mktemp("clone")
    git("clone", "--filter=tree:0", top.as_uri(), str(clone))
    result = run("check", "--since", "HEAD~", cwd=clone)
    assert result.status == 2 and "git fetch --refetch --no-filter" in result.words
    git("-C", str(clone), "fetch", "--refetch", "--no-filter")
    assert run("check", "--since", "HEAD~", cwd=clone).status == 0
