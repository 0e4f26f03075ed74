"""Files and directories that are not what their names promise."""

import builtins
import errno
import json
import os

import pytest

from tests.hardening.support import CLEAN, REPORTS, posix, resource


def failure(result):
    (found,) = result.json["diagnostics"]
    assert result.status == 1
    assert result.json["modules"][0]["blocks"][0]["settings"][0]["change"] == "replaced"
    return found["file"], found["message"]


@posix
@pytest.mark.parametrize("name", ["x.tf", "x_override.tf", "x.tf.json", "terraform.tfvars"])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda name: os.mkfifo(name), "not a regular file"),
        (lambda name: os.symlink("gone", name), "links to gone, which does not exist"),
        (lambda name: os.symlink(name, name), "symbolic links"),
        (lambda name: os.symlink(".", name), "not a regular file"),
    ],
    ids=["pipe", "broken link", "looping link", "link to a directory"],
)
def test_what_is_no_file_is_named_and_the_rest_previewed(module, run, name, make, cause):
    module(CLEAN)
    make(name)
    file, message = failure(run("preview", "--format", "json"))
    assert (file, cause in message) == (name, True)
    assert [run(command).status for command in ("check", "merge")] == [1, 1]


@posix
def test_named_pipe_is_refused_as_a_trial_file(module, run):
    module(CLEAN)
    os.mkfifo("pipe")
    result = run("preview", "--with", "pipe")
    assert result.status in (1, 2)
    assert "pipe" in result.words


def test_directory_with_the_name_of_a_file_is_passed_over(module, run):
    clean = run("preview", cwd=module(CLEAN))
    os.mkdir("x.tf")
    os.mkdir("x_override.tf")
    assert run("preview") == clean


@posix
def test_walk_ends_despite_a_looping_directory_link(module, run):
    module({f"a/{name}": text for name, text in CLEAN.items()})
    os.symlink("..", "a/up")
    modules = run("preview", "-r", "--format", "json").json["modules"]
    assert [each["path"] for each in modules] == [".", "a"]


def deny(monkeypatch, owner, function, name):
    """Permissions would not stop the superuser, and differ on Windows."""
    real = getattr(owner, function)

    def guarded(path, *arguments, **keywords):
        if os.path.basename(str(path)) == name:
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path, *arguments, **keywords)

    monkeypatch.setattr(owner, function, guarded)


def test_unreadable_file_is_an_error(module, run, monkeypatch):
    module(CLEAN | {"x.tf": ""})
    deny(monkeypatch, builtins, "open", "x.tf")
    expected = "x.tf", "Failed to read file: permission denied"
    assert failure(run("preview", "--format", "json")) == expected


@pytest.mark.parametrize("command", ["preview", "check", "annotate"])
def test_unreadable_directory_is_skipped_in_a_walk(module, run, monkeypatch, command):
    module(CLEAN | {"locked/main.tf": ""})
    deny(monkeypatch, os, "scandir", "locked")
    result = run(command, "-r")
    assert (result.status, "skipped locked: Permission denied" in result.err) == (0, True)
    monkeypatch.setattr(os, "access", lambda path, _: os.path.basename(path) != "locked")
    result = run(command, "locked")
    assert (result.status, "locked: permission denied" in result.err) == (2, True)


@posix
@pytest.mark.parametrize("stem", ["a\nb", "\x1b[2J", "-rf", "caf\udce9", "a`b|<i>", "a\u202eb"])
def test_odd_file_name_is_read_and_shown_harmlessly(module, run, stem):
    name = f"{stem}_override.tf"
    try:
        module({"main.tf": resource("{ a = 1, b = 2 }"), name: resource("{ a = 1 }")})
    except OSError:
        pytest.skip("this file system refuses the name")
    for command in (*REPORTS, ("explain", "terraform_data.a"), ("annotate", "--diff")):
        result = run(*command)
        assert "_override.tf" in result.out, command
        assert not any(bad in result.out for bad in ("\x1b", "\u202e", "a\nb")), command
    assert run("check", "--format", "json", "--", name).json["diagnostics"][0]["line"] == 2
    assert run("annotate").status == run("merge", "--origins", "--out", "out").status == 0
    assert run("preview", ".").status == run("preview", "out").status == 0


@pytest.mark.parametrize("command", ["preview", "check"])
@pytest.mark.parametrize(
    "broken",
    [
        {"override.tf": "locals {"},
        {"override.tf": b"\xff\xfe\0\0"},
        {"override.tf": 'module "m" { source = "./" }', "main.tf": 'module "m" { source = "a" }'},
        CLEAN | {"terraform.tfvars": "a ="},
    ],
)
def test_broken_module_does_not_stop_the_walk(module, run, command, broken):
    losing = {"main.tf": resource("{ a = 1, b = 2 }"), "override.tf": resource("{ a = 1 }")}
    trees = {"a": broken, "b": losing}
    module({f"{top}/{name}": text for top, tree in trees.items() for name, text in tree.items()})
    found = run(command, "-r", "--format", "json").json["diagnostics"]
    assert {(d["file"][0], d["severity"]) for d in found} == {("a", "error"), ("b", "warning")}


def schema_with(block):
    provider = {"resource_schemas": {"acme_db": {"block": block}}}
    return json.dumps({"format_version": "1.0", "provider_schemas": {"hashicorp/acme": provider}})


def typed(type):
    return schema_with({"attributes": {"a": {"type": type, "optional": True}}})


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{",
        "[]",
        "{}",
        "[" * 100_000,
        b"\xff\x00\x01",
        '{"format_version": "1.0", "provider_schemas": [1]}',
        schema_with({"attributes": ["a"]}),
        schema_with({"attributes": {"a": 1}}),
        schema_with({"attributes": {"a": {"nested_type": {"attributes": 1}}}}),
        schema_with({"attributes": {"a": {}}, "block_types": {"b": {"block": {"attributes": 1}}}}),
    ],
    ids=range(11),
)
def test_malformed_schema_is_misuse(module, run, text):
    block = 'resource "acme_db" "a" {\n  a = 1\n  b {}\n}\n'
    module({"main.tf": block, "override.tf": block, "schema.json": text})
    result = run("preview", "--schema", "schema.json")
    assert (result.status, result.err.startswith("error: --schema")) == (2, True)


@pytest.mark.parametrize(
    "type", [None, 1, "text", [], ["list"], ["object", 1], ["tuple", 1], ["object", {}, 1], [[]]]
)
def test_malformed_type_in_a_schema_is_no_crash(module, run, type):
    block = 'resource "acme_db" "a" {\n  a = %d\n}\n'
    module({"main.tf": block % 1, "override.tf": block % 2, "schema.json": typed(type)})
    assert run("preview", "--schema", "schema.json").status in (0, 2)
