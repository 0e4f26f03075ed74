"""The real command, with streams, signals and surroundings that fail it."""

import os
import select
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import tfoverride
from tests.hardening.support import CLEAN, posix, resource

PRINTING = [("preview",), ("preview", "--format", "json"), ("merge",), ("--help",)]
ERASE_LINE = b"\x1b[2K"
full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


def on_import(name, statement):
    """A prelude that acts at a known point of the run."""
    return (
        "import signal, sys, time\n"
        "class Finder:\n"
        "    def find_spec(name, *_):\n"
        f"        if name == {name!r}: {statement}\n"
        "sys.meta_path.insert(0, Finder)"
    )


@posix
@pytest.mark.parametrize("command", PRINTING, ids=" ".join)
def test_closed_pipe_ends_quietly(module, spawn, command):
    module(CLEAN)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert spawn(*command, stdout=pipe) == (141, "", "")


@full_device
@pytest.mark.parametrize("command", PRINTING, ids=" ".join)
def test_full_disk_under_the_output_is_told(module, spawn, command):
    module(CLEAN)
    with open("/dev/full", "wb") as full:
        expected = "error: cannot write the output: No space left on device\n"
        assert spawn(*command, stdout=full) == (2, "", expected)


@full_device
def test_full_disk_under_both_streams_keeps_the_status(module, spawn):
    module(CLEAN)
    with open("/dev/full", "wb") as full:
        assert spawn("preview", stdout=full, stderr=full)[0] == 2


@posix
def test_streams_that_were_never_open_keep_the_status(module, spawn):
    module(CLEAN)
    assert spawn("preview", "--exit-code", preexec_fn=lambda: os.closerange(0, 3))[0] == 1


@posix
@pytest.mark.parametrize("command", [("annotate",), ("merge", "--out", "out")], ids=" ".join)
def test_full_disk_while_writing_leaves_all_as_it_was(module, spawn, command):
    directory = module(CLEAN)
    prelude = "import resource as r, sys\nr.setrlimit(r.RLIMIT_FSIZE, (9, 9))"
    status, _, err = spawn(*command, prelude=prelude, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (status, "nothing was written" in err) == (2, True)
    assert {path.name: path.read_text() for path in directory.iterdir()} == CLEAN


@pytest.mark.parametrize("name", ["click", "tfoverride.cli.preview", "tfoverride.compare.effects"])
def test_ctrl_c_ends_quietly_at_any_stage(module, spawn, name):
    module(CLEAN)
    prelude = on_import(name, "signal.raise_signal(signal.SIGINT)")
    # A background job inherits an ignored SIGINT.
    prelude += "\nsignal.signal(signal.SIGINT, signal.default_int_handler)"
    assert spawn("preview", prelude=prelude) == (130, "", "")


def test_bug_is_told_without_its_message(module, spawn):
    module(CLEAN)
    status, _, err = spawn("preview", prelude=on_import("tfoverride.pipeline", "{}['s3cr']"))
    assert (status, "a bug in tfoverride" in err, "s3cr" in err) == (3, True, False)


def test_lack_of_memory_is_told(module, spawn):
    module(CLEAN)
    prelude = on_import("tfoverride.pipeline", "raise MemoryError")
    status, _, err = spawn("preview", prelude=prelude)
    assert (status, "too large for the memory" in err) == (2, True)


@posix
def test_deleted_working_directory_is_named(module, spawn):
    directory = module(CLEAN)
    prelude = "import os\nos.mkdir('d'); os.chdir('d'); os.rmdir('../d')"
    status, _, err = spawn("preview", prelude=prelude)
    assert (status, "the working directory no longer exists" in err) == (2, True)
    assert spawn("-C", str(directory), "preview", prelude=prelude)[0] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere paths are always Unicode")
def test_ascii_locale_escapes_text_and_keeps_documents_in_utf8(module, spawn):
    call = 'module "m" {\n  source = "./é"\n}\n'
    module({"main.tf": resource('file("é")'), "é_override.tf": resource('"café"'), "é/a.tf": ""})
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    status, out, _ = spawn("preview", env=env)
    assert (status, out.isascii(), "caf\\xe9" in out) == (0, True, True)
    assert '"café"' in spawn("merge", env=env)[1]
    module({"call.tf": call})
    status, _, err = spawn("preview", env=env)
    assert (status, "set PYTHONUTF8=1" in err) == (2, True)


@pytest.mark.parametrize("command", [("preview",), ("check",), ("explain", "terraform_data.a")])
def test_narrow_terminal_loses_no_word(module, run, monkeypatch, command):
    module({"main.tf": resource("{ a = 1, b = 2 }"), "override.tf": resource("{ a = 1 }")})
    wide = run(*command)
    monkeypatch.setenv("COLUMNS", "40")
    narrow = run(*command)
    assert max(map(len, narrow.out.splitlines())) <= 40
    assert {word for word in wide.words.split() if word.isalnum()} <= set(narrow.words.split())


def test_nothing_is_written_to_the_installation_or_the_home(module, spawn, tmp_path_factory):
    module(CLEAN)
    home = tmp_path_factory.mktemp("home")
    package = Path(tfoverride.__file__).parent
    shutil.copytree(package, home / "tfoverride", ignore=shutil.ignore_patterns("__pycache__"))
    before = sorted(home.rglob("*"))
    env = dict.fromkeys(("HOME", "PYTHONPATH", "TMPDIR"), str(home))
    assert spawn("preview", env=env | {"PYTHONDONTWRITEBYTECODE": "1"})[0] == 0
    assert sorted(home.rglob("*")) == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal_and_is_wiped(module, start):
    module({"main.tf": "locals { a = [1, 2] }", "override.tf": "locals { a = [2] }"})
    ours, theirs = os.openpty()
    # An audit hook runs outside the import lock, which the status line needs to import rich.
    prelude = (
        "import sys\n"
        "def wait(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'deepdiff': sys.stdin.readline()\n"
        "sys.addaudithook(wait)"
    )
    reader, writer = os.pipe()
    streams = {"stdin": reader, "stderr": theirs}
    with start("preview", prelude=prelude, env={"TERM": "xterm"}, **streams) as process:
        os.close(theirs)
        # The run waits for a line, so it cannot end before the status has shown.
        shown = read_until(ours, b"module 1: .")
        os.write(writer, b"\n")
        out = process.stdout.read()
        with suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
    for descriptor in (ours, reader, writer):
        os.close(descriptor)
    assert (process.returncode, b"\r" in out) == (0, False)
    assert b"module 1: ." in shown
    assert shown.endswith(ERASE_LINE)


def read_until(descriptor, wanted, seconds=60):
    """What arrives up to `wanted`, or until the time is up."""
    deadline = time.monotonic() + seconds
    shown = b""
    while wanted not in shown and time.monotonic() < deadline:
        if select.select([descriptor], [], [], 1)[0]:
            shown += os.read(descriptor, 4096)
    return shown
