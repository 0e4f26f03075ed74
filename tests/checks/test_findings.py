"""What each check says, and the ordinary overrides on which all of them keep quiet."""

import pytest

THING = 'resource "x_thing" "a" {;%s;}'
VARIABLE = 'variable "a" {;%s;}'
REQUIRED = "terraform {;required_providers {;%s;};}"
IGNORING = THING % "%s;lifecycle {;ignore_changes = %s;}"
DYNAMIC = 'dynamic "rule" {;for_each = %s;content {;port = rule.value;};}'


@pytest.fixture
def check(module, run):
    def check(base, override, *options, **more):
        files = {"main.tf": base, "override.tf": override, **more}
        module({name: text.replace(";", "\n") for name, text in files.items()})
        return run("check", "--format", "json", *options).json["diagnostics"]

    return check


@pytest.mark.parametrize(
    ("base", "override"),
    [
        (THING % "tags = { a = 1 }", THING % "tags = { a = 2, b = 3 }"),
        (THING % "tags = { a = 1 }", THING % "tags = {}"),
        (THING % "tags = { a = 1 }", THING % "tags = null"),
        (THING % "tags = { a = 1 }", THING % "tags = merge({ a = 1 }, { b = 2 })"),
        (VARIABLE % "" + ";" + THING % "tags = { a = 1 }", THING % "tags = var.a"),
        (THING % "b {;tags = { a = 1 };}", THING % "b {;tags = {};}"),
        (THING % "zones = [1, 2]", THING % "zones = [1]"),
        (THING % "for_each = { a = 1 }", THING % "for_each = { b = 1 }"),
        (THING % "rule {;port = 1;}", THING % "rule {;port = 2;}"),
        (THING % "rule {;port = 1;}", THING % "rule {;port = 1;};rule {;port = 2;}"),
        (THING % "rule {;port = 1;note = null;}", THING % "rule {;port = 2;}"),
        (THING % "rule {;port = 1;}", THING % (DYNAMIC % "[]")),
        (THING % "rule {;port = 1;};rule {;port = 2;}", THING % (DYNAMIC % "[1, 2]")),
        (IGNORING % ("size = 1", "[size]"), THING % "size = 1"),
        (IGNORING % ("tags = { a = 1, b = 1 }", '[tags["a"]]'), THING % "tags = { a = 1, b = 2 }"),
        (IGNORING % ("size = 1", "[size]"), IGNORING % ("size = 2", "[tags]")),
        (REQUIRED % 'aws = { source = "hashicorp/aws" }', REQUIRED % 'aws = { version = "6.0" }'),
        (VARIABLE % 'type = string;default = "false"', VARIABLE % "type = bool"),
        (THING % "ipv4_range = 1", THING % "ipv6_range = 1"),
    ],
)
def test_ordinary_override_gives_no_finding(base, override, check):
    assert check(base, override, "--notes", "--ignore", "redundant-override") == []


@pytest.mark.parametrize(
    ("base", "override", "code", "words"),
    [
        (
            THING % "a = { b = { c = 1, d = 2 } }",
            THING % "a = { b = { c = 1 } }",
            "lost-keys",
            "b.d",
        ),
        (
            THING % "b {;t = { c = 1, d = 2 };}",
            THING % "b {;t = { c = 1 };}",
            "lost-keys",
            "`b` loses t.d",
        ),
        (
            "locals {;t = { c = 1, d = 2 };};" + THING % "a {;b {;t = local.t;};}",
            THING % "a {;b {;t = { c = 1 };};}",
            "lost-keys",
            "`a` loses b.t.d",
        ),
        (
            VARIABLE % "default = { b = 1, c = 2 }",
            VARIABLE % "default = { b = 1 }",
            "lost-keys",
            "`var.a`",
        ),
        (THING % "a = { __b = 1, c = 2 }", THING % "a = { c = 2 }", "lost-keys", "loses __b"),
        (
            "locals {;t = { a = 1, b = 2 };};" + THING % "tags = local.t",
            THING % "tags = { a = 1 }",
            "lost-keys",
            "loses b",
        ),
        (
            THING % "a {;b {;c = 1;d = 2;};}",
            THING % "a {;b {;c = 1;};}",
            "lost-arguments",
            "b.d = 2",
        ),
        (THING % (DYNAMIC % "[1, 2, 3]"), THING % "rule {;port = 1;}", "lost-blocks", "all 3"),
        (IGNORING % ("size = 1", "all"), THING % "size = 2", "hidden-change", "`size`"),
        (
            IGNORING % ("tags = { a = 1 }", '[tags["a"]]'),
            THING % "tags = { a = 2 }",
            "hidden-change",
            "`tags.a`",
        ),
        (
            IGNORING % ("disk {;size = 1;}", "[disk[0].size]"),
            THING % "disk {;size = 2;}",
            "hidden-change",
            "`disk.0.size`",
        ),
        (THING % "", THING % "size = 1" + ";" + THING % "size = 2", "shadowed", "override.tf:5"),
        (
            REQUIRED % "aws = { configuration_aliases = [aws.west] }",
            REQUIRED % 'aws = { version = "6.0" }',
            "lost-provider-source",
            "configuration_aliases",
        ),
    ],
)
def test_finding_names_what_is_at_stake(base, override, code, words, check):
    (found,) = check(base, override)
    assert (found["code"], found["severity"], found["file"]) == (code, "warning", "override.tf")
    assert words in found["message"]
    assert found["related"] and found["help"]


def test_input_equal_to_the_new_default_hides_nothing(check):
    inputs = {"terraform.tfvars": "a = 2"}
    assert check(VARIABLE % "default = 1", VARIABLE % "default = 2", **inputs) == []


TAGS, FEWER = THING % "tags = { a = 1, b = 2 }", "tags = { a = 1 }"


@pytest.mark.parametrize(
    "lines",
    [
        f"{FEWER} # tfoverride:ignore lost-keys",
        f"// tfoverride:ignore lost-keys;{FEWER}",
        f"# tfoverride:ignore shadowed, lost-keys as agreed;# with the owner;{FEWER}",
    ],
)
def test_comment_accepts_a_finding(lines, check):
    assert check(TAGS, THING % lines) == []


@pytest.mark.parametrize(
    "lines",
    [
        f"# tfoverride:ignore lost-keys;;{FEWER}",
        f"size = 1 # tfoverride:ignore lost-keys;{FEWER}",
        'tags = { a = "# tfoverride:ignore lost-keys" }',
    ],
)
def test_comment_elsewhere_accepts_nothing(lines, check):
    assert [found["code"] for found in check(TAGS, THING % lines)] == ["lost-keys"]


def test_error_cannot_be_accepted(check):
    override = "# tfoverride:ignore missing-base;" + THING % ""
    found = check("", override, "--ignore", "missing-base", "--notes")
    assert [d["code"] for d in found] == ["unused-ignore", "missing-base"]


def test_option_accepts_a_code(check):
    assert check(TAGS, THING % FEWER, "--ignore", "lost-keys") == []


def test_unknown_code_is_refused_with_the_nearest(check, run):
    found = check(TAGS, THING % f"{FEWER} # tfoverride:ignore lost-key")
    assert [d["help"] for d in found if d["code"] == "unknown-ignore"] == [
        "did you mean `lost-keys`?"
    ]
    result = run("check", "--ignore", "lost-key")
    assert result.status == 2 and "`lost-keys`" in result.err


def test_a_secret_map_counts_its_lost_keys_without_values_too(check, run):
    base = VARIABLE % "sensitive = true;default = { kept = 1, hidden_name = 2 }"
    (found,) = check(base, VARIABLE % "default = { kept = 1 }")
    assert found["message"] == "`var.a` loses 1 masked key"
    report = run("preview", "--no-values", "--format", "json")
    assert report.json["diagnostics"] == [found] and "hidden_name" not in report.out
