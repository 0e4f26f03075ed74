"""Corners of the merge. Each verdict is what Terraform 1.15.5 or OpenTofu 1.11.5 answered."""

import pytest

RESOURCE = 'resource "terraform_data" "a" {;%s;}'
VARIABLE = 'variable "a" {;%s;}'
OUTPUT = 'output "a" {;%s;}'
CALL = 'module "m" {;%s;}'
SETTINGS = "terraform {;%s;}"
LIFECYCLE = RESOURCE % "lifecycle {;%s;}"
LOCAL_CALL = CALL % 'source = "./m"'


@pytest.fixture
def preview(module, run):
    def preview(base, override, engine="terraform"):
        texts = {"main.tf": base, "override.tf": override, "m/main.tf": VARIABLE % "default = 1"}
        module({name: text.replace(";", "\n") for name, text in texts.items()})
        return run("preview", "--format", "json", "--engine", engine).json

    return preview


@pytest.mark.parametrize(
    ("base", "override", "line", "words"),
    [
        (VARIABLE % "", VARIABLE % "description = null", 2, "Unsuitable value type"),
        (VARIABLE % "", VARIABLE % "sensitive = var.a", 2, "Variables not allowed"),
        (VARIABLE % "", VARIABLE % "default = var.x", 2, "Variables not allowed"),
        (VARIABLE % "", VARIABLE % 'type = "string"', 2, "Invalid quoted type constraints"),
        (VARIABLE % "", VARIABLE % 'type = number;default = "x"', 3, "Invalid default value"),
        (VARIABLE % "default = null", VARIABLE % "nullable = false", 1, "Invalid default value"),
        (RESOURCE % "", RESOURCE % "count = 1;for_each = {}", 3, "Invalid combination"),
        (RESOURCE % "", RESOURCE % "lifecycle {};lifecycle {}", 3, "Duplicate lifecycle block"),
        (RESOURCE % "", RESOURCE % "connection {};connection {}", 3, "Duplicate connection"),
        (RESOURCE % "", RESOURCE % "input = 1;_ {;input = 2;}", 4, "Duplicate argument"),
        (RESOURCE % "", RESOURCE % "locals {}", 2, "Reserved block type name"),
        (RESOURCE % "", RESOURCE % "depends_on = null", 2, "Invalid expression"),
        (RESOURCE % "", RESOURCE % "provider = 1", 2, "Invalid provider configuration"),
        (RESOURCE % "", RESOURCE % 'dynamic "x" {;for_each = [];content {};}', 2, "Unsupported"),
        (RESOURCE % "", LIFECYCLE % 'ignore_changes = ["*"]', 3, "Invalid ignore_changes wildcard"),
        (RESOURCE % "", LIFECYCLE % "ignore_changes = var.x", 3, "Invalid expression"),
        (RESOURCE % "", LIFECYCLE % "create_before_destroy = null", 3, "Unsuitable value type"),
        ("", SETTINGS % 'required_version = "banana"', 2, "Invalid version constraint"),
        ("", SETTINGS % "required_providers {;a = { foo = 1 };}", 3, "Invalid required_providers"),
        ("", "required_providers {}", 1, "Invalid required_providers block"),
        ("", 'resource "a" {}', 1, "Missing name for resource"),
        ("", 'provider "terraform" {;foo = 1;}', 2, "Unsupported argument"),
        ("locals {;a = 1;}", "locals {;a = 2;b {};}", 3, 'Unexpected "b" block'),
        (LOCAL_CALL, CALL % 'source = "m"', 2, "Invalid module source address"),
        (LOCAL_CALL, CALL % "providers = null", 2, "Invalid expression"),
    ],
)
def test_engine_refuses(base, override, line, words, preview):
    found = [(d["file"], d["line"], d["message"]) for d in preview(base, override)["diagnostics"]]
    assert any(place == ["override.tf", line] and words in text for *place, text in found), found


@pytest.mark.parametrize(
    ("base", "override", "engine", "outcome", "warns"),
    [
        (RESOURCE % "", RESOURCE % "lifecycle = {;a = 1;}", "terraform", "ignored", True),
        (RESOURCE % "", RESOURCE % "count {}", "terraform", "ignored", True),
        (RESOURCE % "", RESOURCE % "depends_on = []", "terraform", "ignored", False),
        (RESOURCE % "", LIFECYCLE % "ignore_changes = []", "terraform", "ignored", False),
        (LOCAL_CALL, CALL % "a {}", "terraform", "ignored", True),
        (LOCAL_CALL, CALL % "_ {;a = 3;}", "terraform", "effective", False),
        (VARIABLE % "", VARIABLE % "const = true", "terraform", "effective", False),
        (OUTPUT % "value = 1", OUTPUT % "value = null", "opentofu", "effective", False),
        (LIFECYCLE % "enabled = false", RESOURCE % "count = 1", "opentofu", "effective", False),
        (
            'provider "null" {;version = "~> 1.0";}',
            'provider "null" {;version = null;}',
            "terraform",
            "ignored",
            True,
        ),
    ],
)
def test_engine_accepts(base, override, engine, outcome, warns, preview):
    report = preview(base, override, engine)
    (block,) = report["modules"][0]["blocks"]
    layers = [layer for setting in block["settings"] for layer in setting["layers"]]
    assert [layer["outcome"] for layer in layers if layer["file"] == "override.tf"] == [outcome]
    found = [d for d in report["diagnostics"] if d["code"] != "redundant-override"]
    assert [d["severity"] for d in found] == ["warning"] * warns


def test_count_displaces_enabled(preview):
    report = preview(LIFECYCLE % "enabled = false", RESOURCE % "count = 1", "opentofu")
    changes = {s["name"]: s["change"] for s in report["modules"][0]["blocks"][0]["settings"]}
    assert changes == {"lifecycle.enabled": "removed", "count": "added"}


def test_same_meaning_in_other_words_is_restated(preview):
    report = preview(
        RESOURCE % 'input = { a = 1, "b" = (2) }', RESOURCE % "input = {;b = 2;a : 1;}"
    )
    assert report["modules"][0]["blocks"][0]["settings"][0]["change"] == "restated"


def test_argument_over_blocks_is_uncertain_without_a_schema(preview):
    table = 'resource "acme_route_table" "a" {;%s;}'
    report = preview(table % "route {}", table % "route = []")
    assert report["modules"][0]["blocks"][0]["settings"][0]["layers"][-1]["uncertain"] is True
    assert "may have no effect" in report["diagnostics"][0]["message"]


@pytest.mark.parametrize(
    ("base", "name", "help"),
    [
        (
            RESOURCE.replace('"a"', '"private"') % "",
            "privat",
            "did you mean `terraform_data.private`?",
        ),
        (
            RESOURCE % "" + ";moved {;from = terraform_data.old;to = terraform_data.a;}",
            "old",
            "a `moved` block renamed it: override `terraform_data.a`",
        ),
    ],
)
def test_missing_base_points_at_the_likely_block(base, name, help, preview):
    (error,) = preview(base, f'resource "terraform_data" "{name}" {{}}')["diagnostics"]
    assert (error["code"], error["help"]) == ("missing-base", help)
    assert error["related"][0]["file"] == "main.tf"


def test_duplicate_caused_by_a_file_name_says_so(module, run):
    module({"main.tf": "locals { a = 1 }", "my-override.tf": "locals { a = 2 }"})
    said = run("check").words
    assert "the name my-override.tf does not make an override file" in said
    assert "rename it to my_override.tf" in said


def test_link_counts_by_its_own_name(module, run):
    directory = module({"main.tf": "locals { a = 1 }", "shared/other.tf": "locals { a = 2 }"})
    (directory / "dev_override.tf").symlink_to("shared/other.tf")
    assert run("eval", "local.a").out == "2\n"


@pytest.mark.parametrize(("written", "is_uncertain"), [("[]", True), ("null", True), ("{}", False)])
def test_nothing_over_json_objects_may_be_no_blocks(written, is_uncertain, module, run):
    thing = '{"resource": {"x_thing": {"a": {"rule": %s}}}}'
    module({"main.tf.json": thing % '[{"port": 1}]', "override.tf.json": thing % written})
    (block,) = run("preview", "--format", "json").json["modules"][0]["blocks"]
    assert block["settings"][0]["layers"][-1]["uncertain"] == is_uncertain


def test_each_dropped_block_gets_its_own_warning(preview):
    report = preview(RESOURCE % "", RESOURCE % "extra {};extra {}")
    assert [diagnostic["line"] for diagnostic in report["diagnostics"]] == [2, 3]


def test_resource_with_enabled_and_for_each_is_unknown_to_references(module, run):
    texts = {
        "main.tofu": LIFECYCLE % "enabled = true",
        "override.tf": RESOURCE % "for_each = { a = 1 }",
    }
    module({name: text.replace(";", "\n") for name, text in texts.items()})
    (result,) = run("eval", "--format", "json", "length(terraform_data.a)").json["results"]
    assert result == {
        "unknown": True,
        "reason": "`terraform_data.a` has both `enabled` and `for_each`",
    }


def test_variables_share_a_default_only_if_they_are_written_alike(module, run):
    bodies = [
        'type = number;default = "07"',
        'type = string;default = "07"',
        "default = <<E;a;E",
        "default = <<E;b;E",
        'type = number;default = "07"',
    ]
    text = "".join(f'variable "v{n}" {{;{body};}};' for n, body in enumerate(bodies))
    module({"main.tf": text.replace(";", "\n")})
    found = run("eval", "--format", "json", "[var.v0, var.v1, var.v2, var.v3, var.v4]").json
    assert found["results"][0]["value"] == [7, "07", "a\n", "b\n", 7]


def test_each_of_two_alike_variables_gets_its_own_error(preview):
    body = 'type = number;default = "x"'
    base = VARIABLE % body + ";" + VARIABLE.replace('"a"', '"b"') % body
    assert [found["line"] for found in preview(base, "")["diagnostics"]] == [3, 7]
