"""What the writers keep when they replace a file, and when they are cut short."""

import errno
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.conformance.product import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and attributes")

BASE = "locals { a = 1 }\n"
ANNOTATED = "# tfoverride: overridden by override.tf\n" + BASE
COMMANDS = [
    ("annotate", "m"),
    ("merge", "m", "--out", "new/flat"),
    ("merge", "m", "--out", "empty"),
]


@pytest.fixture
def main(write):
    write({"m/main.tf": BASE, "m/override.tf": "locals { a = 2 }\n"})
    os.mkdir("empty")
    return Path("m/main.tf")


def everything():
    return {path: path.is_file() and path.read_text() for path in Path().rglob("*")}


def while_writing(monkeypatch, action):
    """Do something once a new file is written, and before it is in its place."""
    monkeypatch.setattr(os, "chmod", lambda *_, **__: action())


def refuse(*_):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.fixture
def set_handler():
    """Tests that run in the background start with some signals ignored."""
    handlers = {
        stop: signal.getsignal(stop) for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    yield signal.signal
    for stop, handler in handlers.items():
        signal.signal(stop, handler)


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_all_as_it_was(main, monkeypatch, set_handler, name, command):
    stop = signal.Signals[name]
    set_handler(stop, lambda *_: pytest.fail("the signal would have ended the process"))
    before = everything()
    remove_tree = shutil.rmtree

    def remove_tree_under_a_second_signal(*arguments, **keywords):
        signal.raise_signal(stop)
        remove_tree(*arguments, **keywords)

    while_writing(monkeypatch, lambda: signal.raise_signal(stop))
    monkeypatch.setattr(shutil, "rmtree", remove_tree_under_a_second_signal)
    assert run(*command).status == 130
    assert everything() == before


def test_a_hangup_under_nohup_does_not_stop_it(main, monkeypatch, set_handler):
    set_handler(signal.SIGHUP, signal.SIG_IGN)
    while_writing(monkeypatch, lambda: signal.raise_signal(signal.SIGHUP))
    assert (run("annotate", "m").status, main.read_text()) == (0, ANNOTATED)


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_failure_leaves_all_as_it_was(main, monkeypatch, command):
    before = everything()
    while_writing(monkeypatch, refuse)
    assert run(*command).status == 2
    assert everything() == before


def test_an_empty_out_is_filled_and_stays_the_same_directory(main):
    os.chmod("empty", 0o750)
    before = os.stat("empty")
    assert run("merge", "../m", "--out", ".", directory="empty").status == 0
    after = os.stat("empty")
    assert (after.st_ino, after.st_mode) == (before.st_ino, before.st_mode)
    assert os.listdir("empty") == ["main.tf"]


def test_a_file_that_appears_in_out_meanwhile_is_kept(main, write, monkeypatch):
    write({f"m/{name}.tf": "" for name in "abcxyz"})
    while_writing(monkeypatch, lambda: Path("empty/main.tf").write_text("mine"))
    assert run("merge", "m", "--out", "empty").status == 2
    assert (os.listdir("empty"), Path("empty/main.tf").read_text()) == (["main.tf"], "mine")


def test_an_edit_that_is_saved_meanwhile_is_kept(main, monkeypatch):
    edited = BASE.replace("1", "3")
    while_writing(monkeypatch, lambda: main.write_text(edited))
    status, _, errors = run("annotate", "m")
    assert (status, main.read_text()) == (1, edited)
    assert "skipped m/main.tf: it changed while annotate ran" in errors


def test_a_file_that_is_deleted_meanwhile_does_not_come_back(main, monkeypatch):
    while_writing(monkeypatch, main.unlink)
    assert (run("annotate", "m").status, os.listdir("m")) == (1, ["override.tf"])


def test_the_owner_is_kept_or_the_file_is_skipped(main, monkeypatch):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(main, 1234, 5678)
    with monkeypatch.context() as patch:
        patch.setattr(os, "chown", refuse)
        assert "cannot be given its owner" in run("annotate", "m").errors
    assert main.read_text() == BASE
    run("annotate", "m")
    assert (main.stat().st_uid, main.stat().st_gid, main.read_text()) == (1234, 5678, ANNOTATED)


def test_extended_attributes_are_kept_or_the_file_is_skipped(main, monkeypatch):
    try:
        os.setxattr(main, "user.origin", b"kept")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    with monkeypatch.context() as patch:
        patch.setattr(os, "setxattr", refuse)
        assert "cannot be given its extended attributes" in run("annotate", "m").errors
    assert main.read_text() == BASE
    run("annotate", "m")
    assert (os.getxattr(main, "user.origin"), main.read_text()) == (b"kept", ANNOTATED)
