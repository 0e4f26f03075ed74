"""What a plan would refuse, or the author would regret.

Each refusal and each of its near misses was planned by both engines, against the old side's state.
"""

import json
import subprocess

import pytest

GUARD = "lifecycle { prevent_destroy = true }"
KEY = 'resource "tls_private_key" "k" {;algorithm = "ED25519";%s;};'
OWN = 'provider "tls" {;proxy { from_env = false };};'
ALIAS = 'provider "tls" { alias = "a" };'
LIST = "count = length(%s);triggers_replace = %s[count.index]"


def data(name, body=""):
    return f'resource "terraform_data" "{name}" {{;{body};}};'


def call(name, body=""):
    return f'module "{name}" {{;source = "./c";{body};}};'


def moved(start, end):
    return f"moved {{;from = {start};to = {end};}};".replace("@", "terraform_data.")


def removed(start):
    block = f"removed {{;from = {start};lifecycle {{ destroy = false }};}};"
    return block.replace("@", "terraform_data.")


def imports(to, body=""):
    return f'import {{;to = {to};id = "x";{body};}};'.replace("@", "terraform_data.")


def listed(name, letters):
    elements = str(list(letters)).replace("'", '"')
    return data(name, LIST % (elements, elements))


@pytest.fixture
def change(module, run):
    """The diagnostics of a change. A side is the text of main.tf, or all its files."""

    def write(side):
        files = {"c/main.tf": data("x")} | (side if isinstance(side, dict) else {"main.tf": side})
        module({name: text.replace(";", "\n") for name, text in files.items()})

    def change(old, new, *options, command="preview"):
        write(old)
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for step in (["init"], ["add", "--all"], ["commit", "-m", "Start"]):
            subprocess.run(["git", *identity, *step], check=True, capture_output=True)
        write(new)
        return run(command, "--since", "HEAD", "--format", "json", *options).json["diagnostics"]

    return change


def codes(found):
    return [each["code"] for each in found if each["severity"] != "note"]


def with_child(main, child):
    return {"main.tf": main, "c/main.tf": child}


@pytest.mark.parametrize(
    ("new", "fails"),
    [
        (data("a") + data("b") + moved("@a", "@b"), True),
        (data("a", "count = 0") + data("b") + moved("@a", "@b"), True),
        (data("a", "count = 2") + data("b") + moved("@a[1]", "@b"), True),
        (call("a", "count = 0") + call("b") + moved("module.a", "module.b"), True),
        (call("a") + data("b") + moved("module.a.@x", "@b"), True),
        (with_child(call("a"), data("a") + data("b") + moved("@a", "@b")), True),
        (data("a", "count = 1") + moved("@a", "@a[0]"), False),
        (data("a", "count = 1") + data("b") + moved("@a[1]", "@b"), False),
        (call("a", "count = 1") + moved("module.a", "module.a[0]"), False),
        (call("a", "count = 1") + data("b") + moved("module.a.@x", "@b"), False),
        (with_child(call("a", "count = 0"), data("a") + data("b") + moved("@a", "@b")), False),
    ],
)
def test_move_from_an_address_that_is_still_declared(new, fails, change):
    assert codes(change("", new)) == ["moved-still-declared"] * fails


FORK = moved("@a", "@b") + moved("@a", "@c")


def errors(found):
    return [each["code"] for each in found if each["severity"] == "error"]


@pytest.mark.parametrize(
    ("new", "fails"),
    [
        (FORK, True),
        (moved("@a", "@c") + moved("@b", "@c"), True),
        (moved("@a", "@b") + moved("@b", "@c") + moved("@c", "@a"), True),
        (moved("@a", "@a"), True),
        (with_child(call("m", "count = 2"), FORK), True),
        (with_child(call("m") + moved("module.m.@a", "module.m.@c"), moved("@a", "@b")), True),
        (moved("@a", "@b") * 2, False),
        (moved("@a", "@b") + moved("@b", "@c"), False),
        (moved("@a", "@b[0]") + moved("@a", "@c"), False),
        (with_child(call("m", "count = 0"), FORK), False),
    ],
)
def test_moves_that_contradict_each_other(new, fails, change):
    assert errors(change("", new)) == ["moved-conflict"] * fails


@pytest.mark.parametrize(
    ("new", "fails"),
    [
        (data("a", "count = 0") + removed("@a"), True),
        (call("m") + removed("module.m"), True),
        (call("m", "count = 0") + removed("module.m.@x"), True),
        (with_child(call("m"), data("a") + removed("@a")), True),
        (call("m") + removed("module.m.@y"), False),
        (data("b") + moved("@a", "@b") + removed("@a"), False),
    ],
)
def test_removal_of_what_is_still_declared(new, fails, change):
    assert errors(change("", new)) == ["removed-still-declared"] * fails


def test_a_contradiction_that_was_there_before_is_not_the_changes(change):
    old = FORK + data("x") + removed("@x")
    assert errors(change(old, old + data("y"))) == []


def test_an_override_that_gives_a_module_its_first_instance_brings_its_moves(module, run):
    files = with_child(call("m", "count = 0"), FORK) | {"override.tf": 'module "m" { count = 1 }'}
    module({name: text.replace(";", "\n") for name, text in files.items()})
    assert errors(run("check", "--format", "json").json["diagnostics"]) == ["moved-conflict"]


@pytest.mark.parametrize(
    ("new", "fails"),
    [
        (data("a", "count = 1") + imports("@a"), True),
        (data("a", "count = 1") + imports("@a[1]"), True),
        (data("a") + imports("@a[0]"), True),
        (imports("@a"), True),
        (call("a", "count = 1") + imports("module.a.@x"), True),
        (data("a", "count = 1") + imports("@a[each.value]", "for_each = [0, 1]"), True),
        (data("a", "count = 2") + imports("@a[each.value]", "for_each = [0, 1]"), False),
        (data("a", "count = 0") + imports("@a", "for_each = []"), False),
        ('variable "n" {};' + data("a", "count = var.n") + imports("@a[1]"), False),
        ('variable "n" { default = 0 };' + data("a", "count = var.n") + imports("@a[0]"), False),
        ('module "far" { source = "a/b/c" };' + imports("module.far.@a"), False),
    ],
)
def test_import_whose_target_does_not_fit(new, fails, change):
    assert codes(change("", new)) == ["import-target"] * fails


@pytest.mark.parametrize(("engine", "severity"), [("terraform", "warning"), ("opentofu", "error")])
def test_only_terraform_passes_over_an_import_that_is_done(engine, severity, change):
    old, new = (data("a", f"count = {count}") + imports("@a[1]") for count in (2, 1))
    (found,) = change(old, new, "--engine", engine)
    assert (found["code"], found["severity"]) == ("import-target", severity)


def test_a_statement_that_an_override_breaks_names_the_override(module, run):
    main = "locals { n = 1 };" + data("a", "count = local.n") + data("b") + moved("@a[1]", "@b")
    module({"main.tf": main.replace(";", "\n"), "override.tf": "locals { n = 2 }"})
    (found,) = run("check", "--format", "json").json["diagnostics"]
    assert "override.tf" in [place["file"] for place in found["related"]]


@pytest.mark.parametrize(
    ("old", "new", "fails"),
    [
        (with_child(call("a"), OWN + KEY % ""), "", True),
        (with_child(call("a"), 'provider "tls" {};' + KEY % ""), "", True),
        (with_child(call("a"), OWN + KEY % ""), with_child(OWN + call("a"), ""), True),
        (ALIAS + KEY % "provider = tls.a", "", True),
        (ALIAS + KEY % "provider = tls.a", ALIAS, False),
        (ALIAS + KEY % "provider = tls.a", KEY % "", False),
        (OWN + KEY % "", "", False),
        (
            with_child(call("a"), OWN + KEY % ""),
            with_child(call("b") + moved("module.a", "module.b"), OWN + KEY % ""),
            False,
        ),
    ],
)
def test_provider_that_goes_with_its_objects(old, new, fails, change):
    assert codes(change(old, new)) == ["provider-removed"] * fails


@pytest.mark.parametrize(
    "user",
    [
        data("d", "for_each = local.used;provider = terraform.x[each.key]"),
        call("d", "for_each = local.used;providers = { terraform = terraform.x[each.key] }"),
    ],
)
@pytest.mark.parametrize(("kept", "fails"), [('"a"', True), ('"a", "b"', False)])
@pytest.mark.parametrize("command", ["preview", "check"])
def test_provider_instance_that_goes_with_its_objects(user, kept, fails, command, change):
    def side(used, configured):
        provider = f'provider "terraform" {{;alias = "x";for_each = toset([{configured}]);}};'
        main = f"locals {{;n = 1;used = toset([{used}]);}};{provider}{user}"
        return {"main.tofu": main, "override.tf": "locals { n = 2 }"}

    found = change(side('"a", "b"', '"a", "b"'), side('"a"', kept), command=command)
    assert codes(found) == ["provider-removed"] * fails


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (data("a", f"count = 2;{GUARD}"), data("a", f"count = 1;{GUARD}"), "a plan fails"),
        (data("a", "triggers_replace = 1"), data("a", f"triggers_replace = 2;{GUARD}"), "replaces"),
        (
            data("a", f"count = 2;{GUARD}"),
            data("b", f"count = 1;{GUARD}") + moved("@a", "@b"),
            "a plan fails",
        ),
        (data("a", GUARD), "", "goes with its block"),
        (data("a", GUARD), data("b", GUARD) + moved("@a", "@b"), ""),
        (data("a", GUARD), "removed {;from = terraform_data.a;lifecycle { destroy = true };}", ""),
        (data("a", f"count = 2;{GUARD}"), data("a", "count = 1"), ""),
        (data("a", f"input = 1;{GUARD}"), data("a", f"input = 2;{GUARD}"), ""),
    ],
)
@pytest.mark.parametrize("command", ["preview", "check"])
def test_guard_under_a_change(old, new, words, command, change):
    base = "locals { a = 1 };"
    old, new = ({"main.tf": base + each, "override.tf": "locals { a = 2 }"} for each in (old, new))
    found = [each for each in change(old, new, command=command) if each["severity"] != "note"]
    assert [words in each["message"] for each in found] == [True] * bool(words)


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (data("gateway") + moved("@a", "@gatewy"), "did you mean `terraform_data.gateway`?"),
        (data("b", "for_each = { x = 1 }") + moved("@a", '@b["y"]'), "correct `to`"),
        (data("c") + moved("@a", "@b") + moved("@b", "@c"), ""),
        (data("a") + data("b", "count = 0") + moved("@never", "@b[0]"), ""),
        (moved("@a", "@b") + "removed {;from = terraform_data.b;}", ""),
    ],
)
def test_new_move_that_ends_nowhere(new, words, change):
    found = [each for each in change(data("a"), new) if each["code"] == "moved-to-nowhere"]
    assert [words in each["help"] for each in found] == [True] * bool(words)


PAIR = data("%s", "input = 1") + data("%s", "input = terraform_data.%s.id")
KEYED = 'for_each = toset(["p", "q"]);triggers_replace = each.key'
RENAMES = {
    "block": (data("a", "count = 2"), data("b", "count = 2"), moved("@a", "@b")),
    "two that refer to each other": (
        PAIR % ("a", "b", "a"),
        PAIR % ("c", "d", "c"),
        moved("@a", "@c") + moved("@b", "@d"),
    ),
    "count to for_each": (
        listed("a", "qp"),
        data("a", KEYED),
        moved("@a[0]", '@a["q"]') + moved("@a[1]", '@a["p"]'),
    ),
    "into a block that exists": (
        data("a", "for_each = { p = 1 };input = 1") + data("b", "for_each = { q = 1 };input = 1"),
        data("b", "for_each = { p = 1, q = 1 };input = 1"),
        moved('@a["p"]', '@b["p"]'),
    ),
    "module": (call("a"), call("b"), moved("module.a", "module.b")),
    "module gets keys": (
        call("a"),
        call("a", "for_each = { k = 1 }"),
        moved("module.a", 'module.a["k"]'),
    ),
    "into a module": (data("x"), call("a"), moved("@x", "module.a.@x")),
    "companion": (
        data("a", "input = 1") + KEY % "",
        with_child(call("m"), data("x", "input = 1") + KEY % "rsa_bits = 2048"),
        moved("@a", "module.m.@x") + moved("tls_private_key.k", "module.m.tls_private_key.k"),
    ),
    "inside a module": (
        call("a", "count = 2"),
        with_child(call("a", "count = 2"), data("y")),
        moved("@x", "@y"),
    ),
    "shifted list": (
        listed("a", "pqr"),
        listed("a", "pr"),
        moved("@a[0]", "@a_v2[0]") + moved("@a[2]", "@a_v2[1]"),
    ),
    "list with a new head": (
        listed("a", "qr"),
        listed("a", "pqr"),
        moved("@a[0]", "@a_v2[1]") + moved("@a[1]", "@a_v2[2]"),
    ),
    "list that loses its tail": (listed("a", "pqr"), listed("a", "pq"), ""),
    "another object": (data("a", "input = 1"), data("b", "input = 2"), ""),
    "moved already": (data("a"), data("b") + moved("@a", "@b"), ""),
}


@pytest.mark.parametrize("name", RENAMES)
def test_moved_blocks_ready_to_paste(name, change):
    old, new, expected = RENAMES[name]
    pasted = " ".join(each["paste"] for each in change(old, new) if each["code"] == "missing-move")
    assert pasted.split() == expected.replace(";", " ").split()


def test_guard_goes_with_a_call_whose_instances_are_unknown(change):
    old = with_child('variable "n" {};' + call("a", "count = var.n"), data("x", GUARD))
    (found,) = change(old, with_child('variable "n" {}', data("x", GUARD)))
    assert "destroys `module.a.terraform_data.x`" in found["message"]


def test_output_that_stops_being_sensitive(change):
    output = 'output "o" {;value = 1;%s;}'
    (found,) = change(output % "sensitive = true", output % "")
    assert (found["code"], found["severity"]) == ("guard-off", "note")


@pytest.mark.parametrize(("ignored", "is_noted"), [("acl", True), ("title", False)])
def test_ignore_changes_of_an_override_that_names_a_removed_argument(ignored, is_noted, change):
    board = 'resource "x_board" "a" {;%s;};'
    override = {"override.tf": board % f"lifecycle {{ ignore_changes = [{ignored}] }}"}
    old, new = ({"main.tf": board % body} | override for body in ("title = 1;acl = 1", "title = 1"))
    assert [each["code"] for each in change(old, new)] == ["stale-ignore-changes"] * is_noted


RULES = 'resource "x_thing" "a" {;rule {;%s;};rule {;%s;};}'


@pytest.mark.parametrize(
    ("first", "second", "line"),
    [
        ("a = 1;b = 2", "a = 1;b = 2", 8),
        ("a = 1;b = 3", "a = 1;b = 3", 4),
        ("a = 1;b = 2", "a = 1;", 6),
    ],
)
def test_masked_edit_points_at_the_edited_block(first, second, line, change):
    override = {"override.tf": 'resource "x_thing" "a" {;rule { a = 0 };}'}
    old = {"main.tf": RULES % ("a = 1;b = 2", "a = 1;b = 3")} | override
    found = change(old, {"main.tf": RULES % (first, second)} | override, command="check")
    assert [each["line"] for each in found if each["code"] == "masked-edit"] == [line]


def test_guard_in_an_installed_module_whose_call_loses_its_instance(module, run):
    record = {"Key": "c", "Source": "a/b/c", "Version": "1.0.0", "Dir": ".terraform/modules/c"}
    files = {
        ".terraform/modules/modules.json": json.dumps({"Modules": [record]}),
        ".terraform/modules/c/main.tf": data("x", GUARD),
        "main.tf": 'module "c" {;source = "a/b/c";count = 1;}',
        "override.tf": 'module "c" { count = 0 }',
    }
    module({name: text.replace(";", "\n") for name, text in files.items()})
    assert codes(run("check", "--format", "json").json["diagnostics"]) == ["protected-instance"]
