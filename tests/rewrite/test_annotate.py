import os
import subprocess
from pathlib import Path

import pytest

from tests.conformance.product import run

NOTE = "# tfoverride: overridden by override.tf\n"
OVERRIDE = {"override.tf": 'locals { a = 2 }\ndata "x" "y" {}\n'}
DATA = 'data "x" "y" {}\n'
LOCAL = "locals { a = 1 }\n"
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and any file name")


def read(path="main.tf"):
    return Path(path).read_bytes().decode("utf-8", "surrogateescape")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "annotated",
    [
        f"{NOTE}{DATA}{NOTE}{LOCAL}",
        f"\ufeff{NOTE}{DATA}\n# caf\udce9\n{NOTE}{LOCAL.strip()}",
        f"{NOTE}{DATA}locals {{ # why\n  b = 0\n\t{NOTE}\ta = 1\n}}\n",
        f"{NOTE}{LOCAL}check c {{\n  {NOTE}  {DATA}}}\n",
        f"# A.\n{NOTE}# tfoverride:ignore lost-keys\n# Why.\n{DATA}{NOTE}#tfsec:ignore:x\n{LOCAL}",
        f"{NOTE}/* one\ntwo */ {DATA}/*\n{NOTE}*/\n{NOTE}{LOCAL}",
        f"{NOTE}{DATA}locals {{\n  b = <<E\n{NOTE}E\n  {NOTE}  a = 1\n}}\n",
        f"{NOTE}{DATA}{NOTE}locals {{ /* one\ntwo */ a = 1 }}\n",
    ],
)
def test_comments_are_added_once_and_removed_without_trace(write, annotated, newline):
    # The text of the comment inside a heredoc or another comment is not ours.
    plain = annotated.replace(f"{NOTE}E", "\0E").replace(f"{NOTE}*/", "\0*/")
    for margin in ("  ", "\t", ""):
        plain = plain.replace(margin + NOTE, "")
    plain, annotated = (t.replace("\0", NOTE).replace("\n", newline) for t in (plain, annotated))
    write({"main.tf": plain, **OVERRIDE})
    assert (run("annotate", "--check").status, read()) == (1, plain)
    assert (run("annotate").status, read()) == (0, annotated)
    assert (run("annotate"), run("annotate", "--check").status) == ((0, b"", ""), 0)
    assert (run("annotate", "--remove").status, read()) == (0, plain)


@posix
def test_files_are_named_in_order_and_odd_names_are_quoted(write):
    names = ["a, b\n*_override.tf", "größe_override.tf", "\udcff_override.tf"]
    write({"main.tf": LOCAL, **dict.fromkeys(names, LOCAL)})
    run("annotate")
    listed = r'"a, b\n*_override.tf", größe_override.tf, "\udcff_override.tf"'
    assert read() == f"# tfoverride: overridden by {listed}\n{LOCAL}"
    assert run("annotate", "--check").status == 0
    run("annotate", "--remove")
    assert read() == LOCAL


def test_a_comment_is_updated_in_place_and_goes_with_its_override(write):
    write({"main.tf": f"{NOTE}# Mine.\n{LOCAL}{NOTE}{DATA}{NOTE.strip()}", "a_override.tf": LOCAL})
    run("annotate")
    assert read() == f"# tfoverride: overridden by a_override.tf\n# Mine.\n{LOCAL}{DATA}"
    os.remove("a_override.tf")
    run("annotate", "a_override.tf")
    assert read() == f"# Mine.\n{LOCAL}{DATA}"


def test_the_diff_shows_no_value_and_writes_nothing(write):
    base = 'locals {\n  b = "secret"\n  a = "secret"\n}\ndata "x" "y" { z = "secret" }\n'
    write({"main.tf": base, **OVERRIDE})
    status, output, _ = run("annotate", "--diff")
    hunks = f'@@ line 3 @@\n+  {NOTE}   a = ...\n@@ line 5 @@\n+{NOTE} data "x" "y" {{\n'
    assert (status, output.decode(), read()) == (0, f"--- main.tf\n+++ main.tf\n{hunks}", base)


def test_several_paths_and_whole_trees(write):
    for directory in ("a", "b", "b/c"):
        write({f"{directory}/main.tf": LOCAL, f"{directory}/override.tf": LOCAL})
    write({"broken/main.tf": "{"})
    run("annotate", "a/override.tf", "a/main.tf", "b")
    assert [NOTE in read(f"{d}/main.tf") for d in ("a", "b", "b/c")] == [True, True, False]
    assert (run("annotate", "-r").status, read("b/c/main.tf")) == (0, NOTE + LOCAL)


def test_a_module_with_an_error_is_left_alone_but_can_be_cleared(write):
    write({"main.tf": NOTE + DATA, "override.tf": LOCAL})
    assert (run("annotate").status, read()) == (1, NOTE + DATA)
    assert (run("annotate", "--remove").status, read()) == (0, DATA)


@posix
def test_json_and_linked_bases_are_skipped_and_modes_stay(write):
    write({"m/a.tf.json": '{"locals": {"a": 1}}', "shared.tf": DATA, "m/b.tf": "locals { b = 1 }"})
    write({"m/override.tf": f"{LOCAL}{DATA}locals {{ b = 2 }}"})
    os.symlink("../shared.tf", "m/link.tf")
    os.chmod("m/b.tf", 0o640)
    status, _, errors = run("annotate", "m")
    assert (status, read("shared.tf"), os.stat("m/b.tf").st_mode & 0o777) == (0, DATA, 0o640)
    assert "skipped m/a.tf.json" in errors
    assert "skipped m/link.tf" in errors
    assert sorted(os.listdir("m")) == ["a.tf.json", "b.tf", "link.tf", "override.tf"]


def test_an_override_file_that_git_does_not_track_is_not_named(write):
    write({"main.tf": LOCAL, "override.tf": LOCAL, "my_override.tf": LOCAL})
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "-f", "main.tf", "override.tf"], check=True)
    assert "skipped my_override.tf: git does not track it" in run("annotate").errors
    assert read() == NOTE + LOCAL
