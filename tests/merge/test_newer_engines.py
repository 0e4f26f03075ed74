"""Syntax that is newer than the engines we run, whether we have read of it or not."""

import json
import subprocess

import pytest

SIZE = 'variable "size" { default = 1 }\n'
RESIZE = 'variable "size" { default = 2 }\n'
DATA = 'resource "terraform_data" "a" {;%s;}'
LIFECYCLE = DATA % "lifecycle {;%s;}"
VERSION = 'terraform { required_version = "%s" };'
LANGUAGE = 'language {;compatible_with { opentofu = ">= 1.12" };};'


@pytest.fixture
def preview(module, run):
    def preview(files, engine="terraform"):
        module({name: text.replace(";", "\n") for name, text in files.items()})
        return run("preview", "--format", "json", "--engine", engine).json

    return preview


def findings(report):
    return [(found["severity"], found["code"]) for found in report["diagnostics"]]


def setting(report, name):
    settings = (s for block in report["modules"][0]["blocks"] for s in block["settings"])
    return next(found for found in settings if found["name"] == name)


@pytest.mark.parametrize(
    ("engine", "text"),
    [
        ("terraform", LIFECYCLE % "destroy = false"),
        ("opentofu", LIFECYCLE % "destroy = false"),
        ("opentofu", LIFECYCLE % "prevent_destroy = var.size > 1"),
        ("opentofu", 'variable "fixed" { const = true }'),
        ("opentofu", LANGUAGE),
        ("opentofu", "language {;edition = tofu2024;compatible_with { other = 1 };}"),
        ("terraform", DATA % "store {;input = var.size;sensitive = true;}"),
        ("terraform", LIFECYCLE % "action_trigger {;events = [];actions = [];on_failure = taint;}"),
    ],
)
def test_syntax_of_the_next_release_is_accepted_in_silence(preview, engine, text):
    assert findings(preview({"main.tf": SIZE + text, "override.tf": RESIZE}, engine)) == []


@pytest.mark.parametrize(
    ("engine", "change", "expected"),
    [
        ("terraform", "kept", [("warning", "lifecycle-destroy")]),
        ("opentofu", "replaced", []),
    ],
)
def test_only_opentofu_merges_destroy(preview, engine, change, expected):
    base = LIFECYCLE % "destroy = true"
    report = preview({"main.tf": base, "override.tf": LIFECYCLE % "destroy = false"}, engine)
    assert setting(report, "lifecycle.destroy")["change"] == change
    assert findings(report) == expected


def test_opentofu_merges_const(preview):
    files = {"main.tf": SIZE, "override.tf": 'variable "size" { const = true }'}
    assert setting(preview(files, "opentofu"), "const")["change"] == "added"


def test_language_block_is_refused_in_an_override_file(preview):
    report = preview({"main.tf": SIZE, "override.tf": LANGUAGE}, "opentofu")
    assert findings(report) == [("error", "forbidden-block")]


def test_prevent_destroy_from_a_variable_is_not_said_to_be_off(preview):
    base = SIZE + LIFECYCLE % "prevent_destroy = true"
    override = LIFECYCLE % "prevent_destroy = var.size > 0"
    assert findings(preview({"main.tf": base, "override.tf": override}, "opentofu")) == []


def test_only_terraform_has_store(preview):
    files = {"main.tf": SIZE + DATA % "store { input = 1 }", "override.tf": RESIZE}
    assert findings(preview(files, "opentofu")) == [("error", "invalid-block")]


@pytest.mark.parametrize(
    ("base", "override", "language", "change", "severities"),
    [
        ("main.tofu", "override.tofu", "", "replaced", ["note"]),
        ("main.tofu", "override.tofu", LANGUAGE, "replaced", ["warning"]),
        ("main.tf", "override.tf", "", "replaced", ["note"]),
        ("main.tf", "override.tf", LANGUAGE, "kept", ["warning"]),
        ("main.tf", "override.tofu", LANGUAGE, "replaced", []),
    ],
)
def test_opentofu_checks_required_version_by_file(
    preview, base, override, language, change, severities
):
    files = {base: language + VERSION % "~> 1.8", override: VERSION % ">= 1.8"}
    report = preview(files, "opentofu")
    assert setting(report, "required_version")["change"] == change
    assert findings(report) == [(severity, "required-version-by-file") for severity in severities]


UNKNOWN = [
    'policy_set "main" { level = "strict" }',
    LIFECYCLE % "retry_limit = 3",
    LIFECYCLE % "retry_policy { limit = attempts.most }",
    'output "a" {;value = 1;visibility = internal;}',
    'variable "a" { coercion = "none" }',
    'terraform {;state_store "x" {};}',
    DATA % "input = clampvalue(var.size, 1, 5)",
]


@pytest.mark.parametrize("engine", ["terraform", "opentofu"])
@pytest.mark.parametrize("text", [*UNKNOWN, DATA % "retention = 3"])
def test_unknown_name_in_an_ordinary_file_costs_one_note(preview, engine, text):
    base = SIZE + 'output "size" { value = var.size };' + text
    report = preview({"main.tf": base, "override.tf": RESIZE}, engine)
    assert findings(report) == [("note", "newer-syntax")]
    (note,) = report["diagnostics"]
    assert "newer engine" in note["message"] and "remove" not in note["help"]
    assert "output.size" in [effect["address"] for effect in report["modules"][0]["effects"]]


@pytest.mark.parametrize("text", UNKNOWN)
def test_unknown_name_in_an_override_file_is_an_error_with_the_hint(preview, text):
    base = SIZE + DATA % "" + ';variable "a" {};output "a" { value = 0 }'
    (found,) = preview({"main.tf": base, "override.tf": text})["diagnostics"]
    assert found["severity"] == "error"
    assert "newer engine" in found["message"] + found["help"]
    assert "remove" not in found["help"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('varaible "a" {}', "did you mean `variable`?"),
        (LIFECYCLE % "prevent_destory = true", "did you mean `prevent_destroy`?"),
        (LIFECYCLE % "enabled = true", "only OpenTofu has it"),
        ('backend "s3" {}', "it belongs inside a `terraform` block"),
        ('variable "a" {;resource "a" "b" {};}', "it belongs at the top level"),
        ('region = "eu-west-1"', "a file holds only blocks"),
        (DATA % "inptu = 1", "did you mean `input`?"),
        (DATA % "input = lenght([var.size])", "no function named `lenght`"),
        (DATA % 'input = urldecode("${var.size}")', "no function named `urldecode`"),
    ],
)
def test_a_mistake_that_we_can_name_stays_an_error(preview, text, words):
    base = SIZE + 'provider "aws" {};' + text
    (found,) = preview({"main.tf": base, "override.tf": RESIZE})["diagnostics"]
    assert found["severity"] == "error"
    assert words in found["message"] + found["help"]


def test_a_name_used_many_times_gets_one_note(preview):
    base = SIZE + "".join(f"locals {{ a{n} = clampvalue({n}) }};" for n in range(9))
    assert len(preview({"main.tf": base, "override.tf": RESIZE})["diagnostics"]) == 1


def test_the_result_of_an_unknown_function_is_unknown(preview):
    base = SIZE + 'output "a" { value = [var.size, try(clampvalue(var.size), 0)] }'
    (effect,) = preview({"main.tf": base, "override.tf": RESIZE})["modules"][0]["effects"]
    assert effect["arguments"]["value"]["after"] == [2, {"$unknown": True}]


def test_unknown_names_in_json(preview):
    base = {
        "variable": {"size": {"default": 1, "coercion": "none"}},
        "policy_set": {"main": {"level": "strict"}},
        "output": {"a": {"value": "${clampvalue(var.size)}"}},
    }
    report = preview({"main.tf.json": json.dumps(base), "override.tf": RESIZE})
    assert findings(report) == [("note", "newer-syntax")] * 3


@pytest.mark.parametrize("name", ["main.tf", "main.tf.json"])
def test_merge_keeps_unknown_names_even_in_an_overridden_block(module, run, name):
    native = "policy_set { level = 3 };" + LIFECYCLE % "retry_limit = 3"
    data = {"terraform_data": {"a": {"lifecycle": {"retry_limit": 3}}}}
    texts = {
        "main.tf": native.replace(";", "\n"),
        "main.tf.json": json.dumps({"policy_set": {"level": 3}, "resource": data}),
    }
    override = (LIFECYCLE % "prevent_destroy = true").replace(";", "\n")
    top = module({f"m/{name}": texts[name], "m/override.tf": override})
    printed = run("merge", "m")
    assert (printed.status, run("merge", "m", "--out", "flat").status) == (0, 0)
    for text in (printed.out, (top / "flat" / name).read_text("utf-8")):
        assert all(word in text for word in ("policy_set", "retry_limit", "prevent_destroy"))


@pytest.mark.parametrize(
    ("files", "engine"),
    [
        ({"stack/.opentofu-version": "1.12.6"}, "opentofu"),
        ({".opentofu-version": "1.12.6"}, "opentofu"),
        ({".opentofu-version": "1.12.6", "stack/.terraform-version": "1.15.5"}, "terraform"),
        (
            {
                ".opentofu-version": "1.12.6",
                "stack/.terraform.lock.hcl": 'provider "registry.terraform.io/hashicorp/aws" {}',
            },
            "terraform",
        ),
        ({"other/.opentofu-version": "1.12.6"}, "terraform"),
    ],
)
def test_the_nearest_version_file_names_the_engine(module, run, files, engine):
    module({"stack/main.tf": SIZE, "stack/override.tf": RESIZE, **files})
    subprocess.run(["git", "init", "-q"], check=True)
    assert run("preview", "--format", "json", cwd="stack").json["modules"][0]["engine"] == engine


def test_a_reference_to_an_unknown_block_is_unknown(preview):
    base = SIZE + 'policy_set "main" {};output "a" { value = [var.size, policy_set.main.id] }'
    report = preview({"main.tf": base, "override.tf": RESIZE})
    assert findings(report) == [("note", "newer-syntax")]
    (effect,) = report["modules"][0]["effects"]
    assert effect["arguments"]["value"]["after"] == [2, {"$unknown": True}]


def test_caller_exists_only_in_an_action(preview):
    action = 'action "example_notify" "a" {;config { text = %s };}'
    override = action % '"${caller.id}/${var.size}"'
    assert findings(preview({"main.tf": SIZE + action % 1, "override.tf": override})) == []
    report = preview({"main.tf": DATA % "", "override.tf": DATA % "input = caller.id"})
    assert findings(report) == [("error", "invalid-reference")]


def test_an_unknown_function_in_a_template_is_no_error(preview):
    output = 'output "a" { value = templatefile("t.tftpl", { n = var.size }) }'
    files = {"main.tf": SIZE + output, "t.tftpl": "${clampvalue(n)}", "override.tf": RESIZE}
    report = preview(files)
    assert findings(report) == []
    assert [effect["action"] for effect in report["modules"][0]["effects"]] == ["may-change"]


@pytest.mark.parametrize(
    ("engine", "expression", "value"),
    [
        ("terraform", 'contains(["a", null], tostring(null))', True),
        ("terraform", 'contains(["a"], tostring(null))', False),
        ("terraform", "merge(true ? null : { a = 1 })", {}),
        ("opentofu", 'yamldecode("<<: [{a: 1, b: 1}, {b: 2}]")', {"a": 1, "b": 2}),
    ],
)
def test_call_that_only_one_next_release_accepts(module, run, engine, expression, value):
    module({"main.tf": f"locals {{ x = {expression} }}"})
    (other,) = {"terraform", "opentofu"} - {engine}
    (accepted,) = run("eval", "local.x", "--format=json", "--engine", engine).json["results"]
    (refused,) = run("eval", "local.x", "--format=json", "--engine", other).json["results"]
    assert accepted["value"] == value and "error" in refused


def test_unknown_type_constructor_makes_only_its_part_unknown(preview, run):
    variable = 'variable "v" {;type = object({ a = union(string, number), b = number });%s;};'
    report = preview(
        {
            "main.tf": variable % 'default = { a = 1, b = "1" }',
            "override.tf": 'variable "v" { default = { a = 1, b = "2" } }',
        }
    )
    assert findings(report) == [("note", "newer-syntax")]
    a, b = run("eval", "var.v.a", "var.v.b", "--format=json").json["results"]
    assert a["unknown"] and b["value"] == 2
    assert "union(string, number)" in run("merge").out
    report = preview({"override.tf": variable % ""})
    assert ("error", "invalid-argument") in findings(report)
