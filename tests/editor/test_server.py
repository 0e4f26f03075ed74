"""The language server, driven through its protocol."""

import gc
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.editor.client import Client, uri
from tfoverride.editor import answers, server
from tfoverride.source import Source

BASE = """\
resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  ipv6       = true

  tags = {
    Name  = "core"
    Owner = "platform"
  }
}
"""
OVERRIDE = """\
resource "aws_vpc" "main" {
  tags = {
    Name = "staging" # For now.
  }
}
"""
VPC = {"main.tf": BASE, "override.tf": OVERRIDE}
TAGS_HINT = (4, 10, '{ Name = "staging" } (override.tf:2)')
posix = pytest.mark.skipif(os.name != "posix", reason="needs links and modes")


def local(value):
    return f"locals {{\n  a = {value}\n}}\n"


@pytest.fixture
def editor(module, monkeypatch):
    """Write a project, start a server on it in this process, and open some of its files."""
    monkeypatch.setattr(server, "_AFTER_EDIT", 0)
    monkeypatch.setattr(server, "_WHEN_IDLE", 0.05)
    started = []

    def start(files, *opened, folder=".", **capabilities):
        folder = module(files) / folder
        (server_in, client_out), (client_in, server_out) = os.pipe(), os.pipe()

        def serve():
            with open(server_in, "rb") as incoming:
                server.Server(os.chdir).start_io(incoming, os.fdopen(server_out, "wb"))

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        client = Client(os.fdopen(client_in, "rb"), os.fdopen(client_out, "wb"))
        started.append((client, thread))
        client.start(folder, **capabilities)
        for path in opened:
            client.open(path)
        return client

    yield start
    for client, thread in started:
        client.stop()
        thread.join()
        assert [message for message in client.messages if "bug" in message] == []


def hints(client, path):
    return [(*at, label.removeprefix("overridden: ")) for *at, label in client.hints(path)]


def labels(client, path):
    return [label for _, _, label in hints(client, path)]


def places(locations):
    here = uri(".") + "/"
    return [(each["uri"].removeprefix(here), each["range"]["start"]["line"]) for each in locations]


def applied(action, path):
    lines = Path(path).read_bytes().decode().splitlines(keepends=True)
    for edit in reversed(action["edit"]["changes"][uri(path)]):
        assert edit["range"]["start"] == edit["range"]["end"]
        number, column = edit["range"]["start"]["line"], edit["range"]["start"]["character"]
        lines[number] = lines[number][:column] + edit["newText"] + lines[number][column:]
    return "".join(lines)


def test_it_has_the_findings_of_check_for_files_that_are_not_open(editor, run):
    (found,) = editor(VPC, "main.tf").expect("override.tf", "lost-keys")
    (wanted,) = run("check", "--format", "json").json["diagnostics"]
    assert found["message"].startswith(wanted["message"])
    assert found["range"]["start"] == {
        "line": wanted["line"] - 1,
        "character": wanted["column"] - 1,
    }
    assert places(each["location"] for each in found["relatedInformation"]) == [("main.tf", 4)]


@pytest.mark.parametrize(
    ("base", "override", "wanted"),
    [
        ("a = 1 # why\nb = 2", "a = 3\nc = 4", [(1, 5, "3 (override.tf:2)")]),
        ("a = 1", 'a = upper("x")', [(1, 5, '"X" (override.tf:2)')]),
        ("a = 1", "a = x_y.other.id", [(1, 5, "x_y.other.id (override.tf:2)")]),
        ("a = 1", f'a = "{"x" * 99}"', [(1, 5, f'"{"x" * 56}... (override.tf:2)')]),
        ("b {}\nb {}", "b { c = 1 }", [(n, 4, "b { c = 1 } (override.tf:2)") for n in (1, 2)]),
        ("b {}", "b {}\nb {}", [(1, 4, "2 b blocks (override.tf:2)")]),
        ("for_each = {}", "count = 1", [(1, 13, "not set (override.tf:1)")]),
        ("depends_on = [x_y.other]", "depends_on = []", []),
    ],
)
def test_a_replaced_setting_has_the_value_in_effect(editor, base, override, wanted):
    files = {"main.tf": base, "override.tf": override}
    files = {name: f'resource "x_y" "a" {{\n{body}\n}}\n' for name, body in files.items()}
    client = editor(files | {"other.tf": 'resource "x_y" "other" {}'}, "main.tf")
    assert [(*at, label.partition(";")[0]) for *at, label in hints(client, "main.tf")] == wanted


def test_a_hint_and_a_hover_say_what_forces_a_replacement(editor):
    base = 'resource "terraform_data" "a" {\n  triggers_replace = 1\n}\n'
    client = editor({"main.tf": base, "override.tf": base.replace("1", "2")}, "main.tf")
    assert labels(client, "main.tf") == ["2 (override.tf:2); forces replacement"]
    assert "forces replacement" in client.at("hover", "main.tf", 1, 4)["contents"]["value"]


def test_a_hover_is_what_explain_says_with_the_rule(editor, run):
    markdown = {"hover": {"contentFormat": ["markdown"]}}
    client = editor(VPC, "main.tf", "override.tf", textDocument=markdown)
    text = client.at("hover", "main.tf", 5, 4)["contents"]["value"]
    explained = run("explain", "aws_vpc.main.tags").out
    assert " ".join(text.split()).startswith(f"```text {' '.join(explained.split())}")
    assert "argument-replace: " in text
    assert client.at("hover", "override.tf", 1, 0)["contents"]["value"] == text
    assert client.at("hover", "main.tf", 1, 4) is None


def test_definitions_lead_to_the_winner_and_back_to_the_base(editor):
    files = VPC | {"a_override.tf": 'resource "aws_vpc" "main" {\n  tags = {}\n  new = 1\n}\n'}
    client = editor(files, *files)
    for path, line, wanted in [
        ("main.tf", 4, [("override.tf", 1)]),
        ("a_override.tf", 1, [("override.tf", 1)]),
        ("override.tf", 1, [("main.tf", 4)]),
        ("a_override.tf", 2, [("main.tf", 0)]),
        ("override.tf", 0, [("main.tf", 0)]),
        ("main.tf", 0, [("a_override.tf", 0), ("override.tf", 0)]),
        ("main.tf", 1, []),
    ]:
        assert places(client.at("definition", path, line, 3)) == wanted


def test_a_finding_is_accepted_by_name_or_its_keys_are_restored(editor):
    client = editor(VPC, "override.tf")
    restore, accept = client.actions("override.tf", 1)
    assert (restore["title"], accept["title"]) == ("Restore Owner", "Accept lost-keys(Owner)")
    restored = OVERRIDE.replace("Name", 'Owner = "platform"\n    Name')
    accepted = OVERRIDE.replace("tags", "# tfoverride:ignore lost-keys(Owner)\n  tags")
    assert [applied(each, "override.tf") for each in (restore, accept)] == [restored, accepted]
    assert client.actions("override.tf", 0) == []


@pytest.mark.parametrize(
    ("base", "override", "restored"),
    [
        ('t = { "a.b/c" = 1, d = 2 }', "t = { d = 3 }", 't = { "a.b/c" = 1, d = 3 }'),
        ("t = { a = { b = 1, c = 2 } }", "t = { a = { c = 3 } }", "t = { a = { b = 1, c = 3 } }"),
        ("n { t = { a = 1, b = 2 } }", "n { t = { b = 3 } }", "n { t = { a = 1, b = 3 } }"),
        ("t = local.a", "t = { b = 3 }", "t = merge(local.a, { b = 3 })"),
        ('t = { password = "canary", b = 2 }', "t = { b = 3 }", None),
    ],
)
def test_keys_are_restored_wherever_the_base_has_them(editor, base, override, restored):
    def resource(body):
        return f'resource "x_y" "a" {{\r\n  {body}\r\n}}\r\n'

    files = {"main.tf": resource(base), "override.tf": resource(override)}
    files = {name: text.encode() for name, text in files.items()}
    client = editor(files | {"locals.tf": local("{ a = 1 }")}, "override.tf")
    *restoring, _ = client.actions("override.tf", 1)
    wanted = [resource(restored)] if restored else []
    assert [applied(action, "override.tf") for action in restoring] == wanted


@pytest.mark.parametrize("comment", [{}, {"//": "mine"}, {"//": ["mine"]}])
def test_both_actions_work_in_json(editor, comment):
    def file(body):
        return json.dumps({"resource": {"x_y": {"a": body}}})

    override = file(comment | {"t": {"b": 3}})
    files = {"main.tf.json": file({"t": {"a": 1, "b": 2}}), "override.tf.json": override}
    client = editor(files, "override.tf.json")
    restored, accepted = (
        applied(a, "override.tf.json") for a in client.actions("override.tf.json", 0)
    )
    assert restored == file(comment | {"t": {"a": 1, "b": 3}})
    ignore = "tfoverride:ignore lost-keys(a)"
    assert accepted == file({"//": [ignore, "mine"] if comment else ignore, "t": {"b": 3}})


def test_an_error_cannot_be_accepted(editor):
    client = editor({"main.tf": "", "override.tf": local(1)}, "override.tf")
    client.until(lambda: client.diagnostics)
    assert client.actions("override.tf", 1) == []


def test_it_is_silent_in_a_module_with_no_override(editor):
    client = editor({"a/main.tf": BASE, **{f"b/{n}": t for n, t in VPC.items()}}, "a/main.tf")
    assert (hints(client, "a/main.tf"), client.at("hover", "a/main.tf", 4, 3)) == ([], None)
    client.edit("a/main.tf", "resource {")
    client.open("b/main.tf")
    client.expect("b/override.tf", "lost-keys")
    assert (list(client.diagnostics), client.messages) == ([uri("b/override.tf")], [])


def test_unsaved_text_counts_until_its_file_is_closed(editor):
    refreshes = {"inlayHint": {"refreshSupport": True}}
    client = editor({"main.tf": BASE}, "main.tf", workspace=refreshes)
    client.open("override.tf", OVERRIDE)
    assert hints(client, "main.tf") == [TAGS_HINT]
    client.edit("override.tf", OVERRIDE.replace("staging", "prod"))
    assert "prod" in labels(client, "main.tf")[0]
    client.expect("override.tf", "lost-keys")
    client.until(lambda: "workspace/inlayHint/refresh" in client.requests)
    client.tell("didClose", "override.tf")
    client.expect("override.tf")
    assert hints(client, "main.tf") == []


def test_a_file_that_another_program_adds_or_deletes_is_noticed(editor):
    client = editor({"main.tf": BASE}, "main.tf")
    assert hints(client, "main.tf") == []
    Path("override.tf").write_text(OVERRIDE)
    client.expect("override.tf", "lost-keys")
    os.remove("override.tf")
    assert hints(client, "main.tf") == []
    client.expect("override.tf")


def test_an_edit_of_a_child_reaches_its_callers(editor):
    call = 'module "c" {\n  source = "../child"\n}\n'
    files = {"app/main.tf": call, "app/override.tf": 'module "c" { size = 1 }'}
    client = editor(files | {"child/main.tf": 'variable "size" { default = 2 }'}, "child/main.tf")
    client.edit("child/main.tf", "")
    client.expect("app/override.tf", "unknown-argument")
    client.edit("child/main.tf", 'variable "size" { default = 3 }')
    client.expect("app/override.tf")


def test_a_syntax_error_leaves_the_other_files_as_they_were(editor):
    client = editor(VPC, "main.tf", "override.tf")
    client.edit("override.tf", OVERRIDE.replace('"staging"', '"stag'))
    client.expect("override.tf", "syntax")
    assert hints(client, "main.tf") == [TAGS_HINT]
    client.edit("override.tf", OVERRIDE)
    client.edit("main.tf", BASE.replace('"main" {', '"main'))
    client.expect("main.tf", "syntax")
    client.expect("override.tf", "lost-keys")
    assert hints(client, "main.tf") == []
    client.edit("main.tf", "\n" + BASE)
    client.expect("main.tf")
    assert hints(client, "main.tf")[0][0] == 5


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 14), ("utf-16", 11), ("utf-32", 10)])
def test_columns_count_in_the_editor_s_encoding(editor, encoding, column):
    base = "\ufeff# \f\u2028\r\n" + local('"ü😀"\r')
    files = {"a b#/main.tf": base.encode(), "a b#/override.tf": local(2)}
    client = editor(files, "a b#/main.tf", general={"positionEncodings": [encoding]})
    assert hints(client, "a b#/main.tf") == [(2, column, "2 (override.tf:2)")]
    (found,) = client.at("definition", "a b#/main.tf", 2, 2)
    assert found["uri"] == uri("a b#/override.tf")


@posix
def test_a_shared_file_has_the_hints_of_each_module_that_links_to_it(editor, module):
    module({"base/main.tf": local(1), "dev/override.tf": local(2), "prod/override.tf": local(3)})
    for name in ("dev", "prod"):
        os.symlink("../base/main.tf", f"{name}/main.tf")
    os.symlink("dev", "linked")
    client = editor({}, "base/main.tf", "linked/main.tf")
    wanted = ["2 (../dev/override.tf:2)", "3 (../prod/override.tf:2)"]
    assert labels(client, "base/main.tf") == wanted
    assert labels(client, "linked/main.tf") == ["2 (override.tf:2)"]


def test_a_source_module_has_the_hints_of_its_terragrunt_units(editor):
    unit = """\
        terraform { source = "../app" }
        generate "a" {
          path      = "a_override.tf"
          if_exists = "overwrite"
          contents  = <<-E
            locals { a = 2 }
          E
        }
    """
    files = {"app/main.tf": local(1), "unit/terragrunt.hcl": unit}
    client = editor(files, *files)
    assert labels(client, "app/main.tf") == ["2 (../unit/terragrunt.hcl:6)"]
    assert places(client.at("definition", "unit/terragrunt.hcl", 5, 14)) == [("app/main.tf", 1)]


def test_the_units_of_a_stack_are_found_from_a_folder_below_the_top(editor, module):
    stack = 'unit "u" {\n  source = "../template"\n  path = "u"\n}\n'
    files = {"live/terragrunt.stack.hcl": stack, "app/main.tf": local(1)}
    files["template/terragrunt.hcl"] = 'terraform { source = "${get_repo_root()}/app" }'
    top = module(files | {"template/override.tf": local(2)})
    subprocess.run(["git", "init", "-q"], check=True)
    client = editor({}, top / "app/main.tf", folder="app")
    assert labels(client, top / "app/main.tf") == ["2 (../template/override.tf:2)"]


def test_no_answer_holds_a_secret(editor):
    def resource(number):
        body = f'password = "canary{number}"\ntoken = {{ key{number} = "canary" }}'
        return f'resource "x_y" "a" {{\n{body}\nurl = "x:${{var.pin}}"\n}}\n'

    pin = 'variable "pin" {\nsensitive = true\ndefault = "canary"\n}\n'
    files = {"main.tf": resource(1), "override.tf": resource(2), "pin.tf": pin}
    client = editor(files, *files)
    assert labels(client, "main.tf")[0].startswith("(sensitive)")
    for line in range(4):
        assert client.at("hover", "main.tf", line, 1)
        client.actions("override.tf", line)
    client.expect("override.tf", "lost-keys")
    assert b"canary" not in client.heard


def test_bad_settings_give_one_message_until_they_are_mended(editor):
    client = editor(VPC | {".tfoverride.toml": "engin = 1"}, "main.tf")
    assert hints(client, "main.tf") == []
    assert client.at("hover", "main.tf", 4, 3) is None
    (message,) = client.messages
    assert ".tfoverride.toml:1" in message
    Path(".tfoverride.toml").write_text("")
    assert hints(client, "main.tf") == [TAGS_HINT]


@posix
def test_a_file_that_cannot_be_read_gets_an_error(editor, tmp_path):
    os.symlink("nowhere", tmp_path / "broken.tf")
    editor(VPC, "main.tf").expect("broken.tf", "unreadable")


def test_a_bug_is_told_without_its_text_and_the_server_goes_on(editor, monkeypatch):
    monkeypatch.setattr(answers, "hover", lambda *_: {}["canary"])
    client = editor(VPC, "main.tf")
    assert client.at("hover", "main.tf", 4, 3) is None
    assert "KeyError at" in client.messages.pop()
    client.notify("textDocument/didOpen", wrong="canary")
    assert client.at("completion", "main.tf", 0, 0)["code"]
    assert hints(client, "main.tf") == [TAGS_HINT]
    assert b"canary" not in client.heard


def test_only_the_texts_of_the_last_few_edits_are_kept(editor):
    client = editor(VPC, "main.tf")
    for number in range(30):
        client.edit("main.tf", f"{BASE}# Edit {number}.")
        assert hints(client, "main.tf") == [TAGS_HINT]
    gc.collect()
    kept = [each.text for each in gc.get_objects() if type(each) is Source]
    numbers = [int(number) for text in kept for number in re.findall(r"# Edit (\d+)", text)]
    assert min(numbers) >= 15


def test_the_command_speaks_only_the_protocol_from_any_directory(module):
    folder = module(VPC)
    command = [sys.executable, "-m", "tfoverride", "lsp"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=folder.anchor, **pipes) as process, ExitStack() as stack:
        # After a failure, closing the pipes would wait for ever for the client's thread.
        stack.callback(process.kill)
        client = Client(process.stdout, process.stdin)
        abilities = client.start(None)
        client.open("main.tf")
        assert hints(client, "main.tf") == [TAGS_HINT]
        client.expect("override.tf", "lost-keys")
        client.stop()
        assert (process.wait(), process.stderr.read()) == (0, b"")
    assert not {"completionProvider", "documentFormattingProvider"} & abilities.keys()


def test_without_the_extra_the_command_names_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    status, _, errors = run("lsp")
    assert (status, "tfoverride[lsp]" in errors) == (2, True)
