"""Two texts that give the same unknown are no change, and any that may not are one."""

import pytest

BASE = """
variable "on" { default = true }
variable "off" { default = false }
variable "flag" { type = bool }
variable "text" { type = string }
variable "size" { type = number }
variable "free" {}
variable "list" { type = list(string) }
variable "tags" { type = map(string) }
variable "hidden" {
  default   = "x"
  sensitive = true
}
locals { n = 1 }
resource "terraform_data" "pair" { count = 2 }
resource "terraform_data" "some" { count = var.size }
resource "terraform_data" "none" { count = 0 }
"""
NESTED = "[for a in var.list : [for b in var.list : {}]]"


@pytest.fixture
def changed(module, run):
    """The addresses that differ when an override file gives a resource another body."""

    def changed(old, new, type="terraform_data", also=""):
        block = f'resource "{type}" "a" {{\n%s\n}}\n'
        module({"main.tf": BASE + block % old, "override.tf": block % new + also})
        report = run("preview", "--format", "json").json
        assert [each for each in report["diagnostics"] if each["severity"] == "error"] == []
        return [effect["address"] for effect in report["modules"][0]["effects"]]

    return changed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("var.flag ? 1 : 0", "var.flag ? local.n : 0"),
        ("var.flag", "var.flag && var.on"),
        ("var.flag", "var.off || var.flag"),
        ("var.free ? 1 : 0", "var.free && var.on ? 1 : 0"),
        ("var.text", "var.off ? var.size : var.text"),
        ("var.size", "var.off ? 0 : var.size"),
        ("var.free", "var.off ? null : var.free"),
        ("var.free", "var.off ? terraform_data.none[0].id : var.free"),
        ('"${var.text}-1"', '"${var.on ? var.text : "b"}-1"'),
        ("terraform_data.some[0].id", "element(terraform_data.some[*].id, 0)"),
        ("terraform_data.pair[1].id", "element(terraform_data.pair[*].id, 3)"),
        ("upper(var.text)", "[upper(var.text)][0]"),
        ("[for a in var.list : upper(a)]", "[for b in var.list : upper(b)]"),
        ("try(var.free.a, 1)", "try(var.free.a, local.n)"),
        ("try({ a = var.text, b = 1 }).a", "try({ a = var.text, b = 2 }).a"),
        ("[{ a = 1, b = 1 }][var.size].a", "[{ a = 1, b = 2 }][var.size].a"),
        ("[for each in var.list : 1]", "[for each in var.list : local.n]"),
        ("var.text", "tostring(var.text)"),
        ('"a-${var.text}-1"', 'format("a-%s-%s", var.text, local.n)'),
        ('"a-${var.size}-true"', 'join("-", ["a", var.size, var.on])'),
        ('"a-${var.text}-b"', '"${format("a-%s", var.text)}${""}-b"'),
        ('"${var.text}-a-b"', '"${["${var.text}-a"][0]}-b"'),
    ],
)
def test_texts_that_come_to_the_same(changed, old, new):
    assert changed(f"input = {old}", f"input = {new}") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("var.flag ? 2 : 0", "var.flag ? local.n : 0"),
        ("var.flag", "!var.flag && var.on"),
        ("var.text", "var.off ? var.hidden : var.text"),
        # `element` wraps round.
        ("terraform_data.some[1].id", "element(terraform_data.some[*].id, 1)"),
        ("terraform_data.pair[0].id", "element(terraform_data.pair[*].id, 1)"),
        ("[for each in var.list : 2]", "[for each in var.list : local.n]"),
        ("try(var.free.a, 1)", "try(var.free.a, 2)"),
        ("var.free.a", "var.free.b"),
        ("[1, 2][var.size]", "[1, 3][var.size]"),
        ("[for n in [1] : 1 if var.flag]", "[for n in [1] : 2 if var.flag]"),
        ("{ for n in [1] : var.text => 1 }", "{ for n in [1] : var.text => 2 }"),
        ("{ (var.text) = 1 }", "{ (var.text) = 2 }"),
        (NESTED.format("a"), NESTED.format("b")),
        ("[for a, b in var.tags : a]", "[for b, a in var.tags : a]"),
        ("jsonencode(var.free)", "jsonencode(tostring(var.free))"),
        ("var.free", 'format("%s", var.free)'),
        ('"${var.text}${var.size}"', '"${var.size}${var.text}"'),
        ('"a-${var.size}"', 'format("a-%v", var.size)'),
        ('"%s${var.text}"', 'format("%%s%s", var.text, "")'),
        ('"${var.text}-b"', 'join("-", toset([var.text, "b"]))'),
        ('"${var.text}-b"', 'join("-", [var.text, "b", ""])'),
        ('"a0${var.text}"', '"a${tonumber("0${var.text}")}"'),
    ],
)
def test_texts_that_may_not(changed, old, new):
    assert changed(f"input = {old}", f"input = {new}") == ["terraform_data.a"]


def test_a_provider_takes_a_map_and_an_object_alike(changed):
    assert changed("tags = merge(var.tags)", "tags = merge(var.tags, {})", "other_disk") == []


def test_a_count_that_comes_to_the_same(changed):
    assert changed("count = var.flag ? 1 : 0", "count = var.flag && var.on ? local.n : 0") == []


DYNAMIC = 'dynamic "rule" {{\nfor_each = var.list\ncontent {{ port = {} }}\n}}'


@pytest.mark.parametrize(("port", "expected"), [("local.n", []), ("2", ["other_disk.a"])])
def test_the_content_of_a_dynamic_block_over_an_unknown(changed, port, expected):
    assert changed(DYNAMIC.format(1), DYNAMIC.format(port), "other_disk") == expected


@pytest.mark.parametrize(
    "body", ["input = [for each in var.list : local.n]", DYNAMIC.format("local.n")]
)
def test_what_only_the_body_of_a_loop_over_an_unknown_reads(changed, body):
    assert changed(body, "", "other_disk", "locals { n = 2 }") == ["other_disk.a"]


def test_what_only_an_arm_that_is_not_taken_reads(changed):
    body = 'input = var.off ? "${local.n}-" : var.text'
    assert changed(body, "", also="locals { n = 2 }") == []
