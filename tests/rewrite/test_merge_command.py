import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import pytest

from tests.conformance.product import run
from tfoverride.cli.writing import print_source
from tfoverride.rewrite.export import MARKER

BASE = {"m/main.tf": "locals { a = 1 }\n", "m/override.tf": "locals { a = 2 }\n"}
posix = pytest.mark.skipif(os.name != "posix", reason="needs links and modes")


def tree(directory):
    files = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_text("utf-8") for path in files}


def below(directory, files):
    return {name.replace("m/", f"{directory}/", 1): text for name, text in files.items()}


def call(source):
    return f'module "c" {{ source = "{source}" }}\n'


def test_prints_every_file_as_hcl_with_its_name(write):
    write(BASE | {"m/b.tf.json": '{"output": {"b": {"value": "${local.a}"}}}'})
    wanted = '# ==> b.tf.json <==\noutput "b" {\n  value = local.a\n}\n\n'
    assert run("merge", "m") == (0, f"{wanted}# ==> main.tf <==\nlocals {{ a = 2 }}\n".encode(), "")


def test_a_pipe_gets_exact_bytes_and_a_terminal_no_control_characters(capsysbinary, monkeypatch):
    print_source("# \x1b[2J \udce9\r\n")
    assert capsysbinary.readouterr().out == b"# \x1b[2J \xe9\r\n"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_source("# \x1b[2J \udce9\r\n")
    assert capsysbinary.readouterr().out == b"# \\u001b[2J \\xe9\n"


def test_copies_what_the_module_needs_and_no_state(write):
    kept = {"t/a.tpl": "x", "terraform.tfvars": "", ".terraform.lock.hcl": ""}
    others = [".git/x", ".terraform/x", "a.tfstate", "a.tfstate.backup", "terraform.tfstate.d/x"]
    write(BASE | {f"m/{name}": text for name, text in (kept | dict.fromkeys(others, "")).items()})
    assert run("merge", "m", "--out", "m/new/flat").status == 0
    assert tree("m/new/flat") == kept | {"main.tf": "locals { a = 2 }\n", MARKER: ANY}


@pytest.mark.parametrize(("engine", "read"), [("terraform", "tf"), ("opentofu", "tofu")])
def test_files_that_the_engine_does_not_read_are_left_out(write, engine, read):
    for suffix in ("tf", "tofu"):
        write(
            {
                f"main.{suffix}": "locals { a = 1 }",
                f"override.{suffix}": f'locals {{ a = "{suffix}" }}',
            }
        )
    done = run("merge", "--engine", engine, "--out", "flat")
    assert tree("flat") == {f"main.{read}": f'locals {{ a = "{read}" }}', MARKER: ANY}
    assert done.errors.count("note: left out") == 2


def test_with_and_without_choose_the_files(write):
    write(BASE | {"patch/b_override.tf": "locals { b = 4 }", "patch/b.tf": "locals { b = 3 }"})
    run("merge", "m", "--with", "patch", "--without", "override.tf", "--out", "flat")
    assert tree("flat") == {"main.tf": "locals { a = 1 }\n", "b.tf": "locals { b = 4 }"}


def test_children_are_flattened_where_they_are(write):
    write({"m/main.tf": call("./c/"), **below("m/c", BASE)})
    run("merge", "m", "--out", "flat")
    assert tree("flat") == {"main.tf": call("./c/"), "c/main.tf": "locals { a = 2 }\n"}


def test_an_outside_module_is_copied_only_if_an_override_reaches_it(write):
    write(
        {"m/main.tf": call("../middle"), "middle/main.tf": call("../leaf"), **below("leaf", BASE)}
    )
    write({"m/b.tf.json": '{"module": {"b": {"source": "../plain"}}}', "plain/main.tf": ""})
    run("merge", "m", "--out", "deep/flat")
    assert tree("deep/flat") == {
        "main.tf": call("./outside_modules/middle"),
        "b.tf.json": '{"module": {"b": {"source": "../../plain"}}}',
        "outside_modules/middle/main.tf": call("../leaf"),
        "outside_modules/leaf/main.tf": "locals { a = 2 }\n",
    }


def test_an_example_can_call_the_module_around_it(write):
    write(BASE | {"m/examples/one/main.tf": call("../..")})
    run("merge", "m/examples/one", "--out", "m/flat")
    wanted = {
        "main.tf": call("./outside_modules/m"),
        "outside_modules/m/main.tf": "locals { a = 2 }\n",
    }
    assert tree("m/flat") == wanted


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('file("${path.module}/../t/a")', 'file("${path.module}/../../t/a")'),
        ('file("../t/a")', 'file("../../t/a")'),
        ('file("../t/${"a"}")', 'file("../../t/${"a"}")'),
        ('"${path.root}/.."', '"${path.root}/../.."'),
        ('"${path.module}/../m/main.tf"', '"${path.module}/main.tf"'),
        ('"${path.module}/x/../y"', '"${path.module}/x/../y"'),
        ('"${path.module}/..x"', '"${path.module}/..x"'),
    ],
)
def test_paths_that_leave_the_module_still_lead_to_their_files(write, old, new):
    def files(text):
        in_json = json.dumps({"locals": {"b": f"${{{text}}}"}})
        return {"m/main.tf": f"locals {{ a = {text} }}", "m/b.tf.json": in_json}

    write(files(old) | {"t/a": ""})
    assert "note" not in run("merge", "m", "--out", "deep/m").errors
    assert tree("deep") == files(new)


COMPUTED = [
    'locals { a = file(format("%s/../t/a", path.module)) }',
    'locals { a = file(join("/", [path.module, "..", "t", "a"])) }',
    'locals { a = file("${dirname(abspath(path.module))}/t/a") }',
    'locals { a = [for path in ["../t/a"] : fileexists(path)] }',
    "locals { a = file(var.up) }",
    'locals { a = [file("${path.module}/../t/a"), file("${path.module}/${var.up}")] }',
    'resource "x_y" "a" { anything = "../t" }',
    'resource "x_y" "a" { files = [format("%s/../t/a", path.module)] }',
]


@pytest.mark.parametrize("text", COMPUTED)
def test_a_computed_path_that_would_lead_elsewhere_is_refused(write, text):
    write({"m/main.tf": f'variable "up" {{}}\n{text}\n', "t/a": ""})
    write({"m/terraform.tfvars": 'up = "../t/a"'})
    status, _, errors = run("merge", "m", "--out", "deep/m")
    assert (status, sorted(os.listdir())) == (1, ["m", "t"])
    assert "m/main.tf:2" in errors and "would lead elsewhere" in errors
    assert run("merge", "m", "--out", "beside").status == 0


@posix
@pytest.mark.parametrize(
    "expression",
    [
        'file("${local.shared}/a")',
        '"${abspath(path.module)}/../t/a"',
        'file(join("/", [path.module, "x", "..", "main.tf"]))',
        '[file("${path.module}/link/a"), fileset(path.module, "**")]',
        '["/", "../nothing", "sh ${path.module}/../t/a"]',
    ],
)
def test_a_computed_path_that_still_leads_to_its_file_is_not(write, expression):
    text = f'resource "x_y" "a" {{ b = {expression} }}\n'
    write({"m/main.tf": text + 'locals { shared = "${path.module}/../t" }', "t/a": ""})
    os.symlink("../t", "m/link")
    subprocess.run(["git", "init", "-q"], check=True)
    assert run("merge", "m", "--out", "deep/m").status == 0


def test_a_path_that_goes_straight_to_a_provider_is_re_pointed(write):
    text = 'resource "x_y" "a" {\n  source_dir = "../t"\n  key_path = "../nothing"\n}\n'
    write({"m/main.tf": text, "t/a": ""})
    assert run("merge", "m", "--out", "deep/m").status == 0
    with open("deep/m/main.tf") as copy:
        assert copy.read() == text.replace("../t", "../../t")


def test_a_computed_path_out_of_a_module_that_is_copied_from_outside_is_refused(write):
    reads = 'locals { b = file(format("%s/../t/a", path.module)) }'
    write({"app/main.tf": call("../m"), "m/b.tf": reads, "t/a": "", **BASE})
    status, _, errors = run("merge", "app", "--out", "flat")
    assert status == 1 and "m/b.tf:1" in errors


def test_text_that_may_be_such_a_path_gets_a_note(write):
    write({"m/main.tf": 'locals { a = "../src" }'})
    assert "note: deep/m/main.tf:1: if this is" in run("merge", "m", "--out", "deep/m").errors


@posix
def test_a_linked_base_becomes_a_file_and_modes_stay(write):
    write(
        {"shared.tf": "locals { a = 1 }", "m/override.tf": "locals { a = 2 }", "m/run": "", "v": ""}
    )
    os.symlink("../shared.tf", "m/main.tf")
    os.symlink("../v", "m/outer")
    os.symlink(Path("m/run").resolve(), "m/inner")
    os.chmod("shared.tf", 0o600)
    os.chmod("m/run", 0o755)
    os.mkfifo("m/pipe")
    run("merge", "m", "--out", "deep/flat")
    assert [os.lstat(f"deep/flat/{n}").st_mode for n in ("main.tf", "run")] == [0o100600, 0o100755]
    assert [os.readlink(f"deep/flat/{name}") for name in ("outer", "inner")] == ["../../v", "run"]
    assert Path("shared.tf").read_text() == "locals { a = 1 }"


@posix
@pytest.mark.parametrize(
    ("private", "mode", "modes"),
    [
        ("m/override.tf", 0o600, [0o600, 0o644, 0o600]),
        ("m/override.tf", 0o640, [0o640, 0o644, 0o640]),
        ("try/a_override.tf", 0o600, [0o644, 0o644, 0o600]),
        ("try", 0o700, [0o644, 0o644, 0o600]),
        ("m", 0o700, [0o600, 0o600, 0o600]),
    ],
)
def test_a_file_is_no_more_readable_than_what_went_into_it(write, private, mode, modes):
    write(BASE | {"m/other.tf": "", "try/a_override.tf": 'provider "a" {}'})
    for path in Path().rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
    os.chmod(private, mode)
    assert run("merge", "m", "--with", "try", "--out", "flat").status == 0
    names = ["main.tf", "other.tf", "merged.tf"]
    assert [os.stat(f"flat/{name}").st_mode & 0o777 for name in names] == modes


def test_what_git_ignores_stays_ignored_in_the_output(write):
    write(BASE | {"m/b.tf": "", "m/a [1].tfvars": "", ".gitignore": "override.tf\n/m/*.tfvars"})
    subprocess.run(["git", "init", "-q"], check=True)
    assert "main.tf" in run("merge", "m", "--out", "flat").errors
    added = subprocess.run(["git", "add", "-n", "flat"], capture_output=True, text=True).stdout
    assert added.splitlines() == ["add 'flat/.gitignore'", "add 'flat/b.tf'"]


@pytest.mark.parametrize("override", ["locals { b = 2 }", "locals { a = var.none }", "locals {"])
def test_a_module_with_an_error_is_refused(write, override):
    write(BASE | {"m/override.tf": override})
    status, output, errors = run("merge", "m", "--out", "flat")
    assert (status, output, os.listdir()) == (1, b"", ["m"])
    assert "m/override.tf:1" in errors


def test_out_must_be_new_or_empty(write):
    write(BASE | {"full/a": "mine"})
    assert [run("merge", "m", "--out", out).status for out in ("full", "full/a", "")] == [2, 2, 2]
    assert tree("full") == {"a": "mine"}
    os.mkdir("empty")
    assert run("merge", "m", "--out", "empty").status == 0
    assert list(tree("empty")) == ["main.tf"]


RUNNER_COMMANDS = """\
# ##[error]in a comment
locals {
  quoted = "a ##vso[task.complete]b $##[c"
  script = <<-EOT
    ##teamcity[message] "##[a]" ${upper("##[b]")}
    ::error::c
      ${<<INNER
    ##[d]
    INNER
    } ##[e]
  EOT
  after = "##[f]"
  size  = 1
}
"""


def test_printed_source_means_the_same_and_commands_no_runner(module, run):
    module(
        {"in/##[x].tf": RUNNER_COMMANDS, "in/b.tf": "# b", "in/override.tf": "locals { size = 2 }"}
    )
    printed = run("merge", "in").out
    for command in ("##[", "##vso[", "##teamcity[", "::error::"):
        assert command not in printed
    module({"out/main.tf": printed.encode()})
    ask = ("eval", "[local.quoted, local.script, local.after, local.size]", "--format=json")
    (original,) = run(*ask, cwd="in").json["results"]
    (respelt,) = run(*ask, cwd="out").json["results"]
    assert respelt["value"] == original["value"]
    assert original["value"][2:] == ["##[f]", 2]
