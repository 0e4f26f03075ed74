"""Overrides that the engines accept and that still surprise, each beside its near misses."""

import json

import pytest

from tests.checks.refusals import CALL, DATA, NEEDS, PIN, RECALL, TLS

GUARD = "lifecycle { prevent_destroy = true }"
OTHER = 'resource "terraform_data" "other" { count = 2 };'
POOLS = 'variable "p" {;type = map(object({ %s }));default = {};};'
ZONED = POOLS % "size = string, zone = optional(string)"
UNZONED = 'variable "p" { type = map(object({ size = string })) }'
UNKNOWN = 'variable "u" {};'
LOCK = 'provider "registry.terraform.io/hashicorp/tls" { version = "4.0.5" }'
ROUTES = 'data "cloudinit_config" "c" {;dynamic "part" {;for_each = %s;content {;%s;};};};'
BY_LOCAL = "locals { r = { m = 1 } };" + ROUTES % ("local.r", "content = part.key")
CLOUD = 'provider "aws" {;%s;region = "a";};'
QUEUE = 'resource "aws_sqs_queue" "q" {;%s;};'
EMULATOR = 'provider "aws" {;%s;endpoints { sqs = "http://emulator.invalid" };}'


@pytest.fixture
def findings(module, run):
    """The findings with one code."""

    def findings(code, base, override, more=()):
        files = {"main.tf": base, "override.tf": override, **dict(more)}
        module({name: text.replace(";", "\n") for name, text in files.items()})
        found = run("check", "--notes", "--format", "json").json["diagnostics"]
        assert code is None or [each for each in found if each["severity"] == "error"] == []
        return [each for each in found if code in (None, each["code"])]

    return findings


def assert_says(found, words):
    """There is one finding, which has the words, or with no words there is none."""
    assert [words in each["message"] for each in found] == ([True] if words else [])


@pytest.mark.parametrize(
    ("base", "override", "words"),
    [
        (DATA % f"count = 2;{GUARD}", DATA % "count = 1", "`terraform_data.x[1]`"),
        (DATA % GUARD, DATA % "count = 0", "`terraform_data.x`"),
        (DATA % GUARD, DATA % "for_each = { a = 1 }", "`terraform_data.x`"),
        (DATA % "count = 1", DATA % f"count = 0;{GUARD}", "x[0]"),
        ("locals { n = 1 };" + DATA % f"count = local.n;{GUARD}", "locals { n = 0 }", "x[0]"),
        (CALL % "count = 1", RECALL % "count = 0", "`module.c[0].terraform_data.x`"),
        # Terraform, unlike OpenTofu, does not move a call to `[0]` by itself.
        (CALL % "", RECALL % "count = 1", "`module.c.terraform_data.x`"),
        (DATA % GUARD, DATA % "count = 1", ""),
        (DATA % "count = 1", DATA % "count = 0", ""),
        (DATA % GUARD, DATA % "count = 0;lifecycle { prevent_destroy = false }", ""),
        (UNKNOWN + DATA % f"count = 1;{GUARD}", DATA % "count = var.u", ""),
        (
            DATA % GUARD + 'moved {;from = terraform_data.x;to = terraform_data.x["a"];}',
            DATA % "for_each = { a = 1 }",
            "",
        ),
    ],
)
def test_protected_instance(base, override, words, findings):
    assert_says(findings("protected-instance", base, override, {"c/main.tf": DATA % GUARD}), words)


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("for_each = toset(terraform_data.other[*].id)", "until `terraform_data.other` exists"),
        ("count = length(terraform_data.other[0].id)", "the `count` of `terraform_data.x`"),
        ("count = length(terraform_data.other[*].id)", ""),
        ("for_each = { a = terraform_data.other[0].id }", ""),
        ("for_each = toset(var.u)", ""),
        ("for_each = toset(data.x_thing.d.ids)", ""),
    ],
)
def test_unknown_instances(override, words, findings):
    base = UNKNOWN + OTHER + 'data "x_thing" "d" {};' + DATA % ""
    assert_says(findings("unknown-instances", base, DATA % override), words)


@pytest.mark.parametrize(
    ("reader", "words"),
    [
        (DATA % "for_each = var.p;input = each.value.zone", "loses zone"),
        ("locals { v = values(var.p) };" + DATA % "input = [for e in local.v : e.zone]", "fails"),
        (DATA % 'for_each = var.p;input = lookup(each.value, "zone", 1)', "fallback"),
        (DATA % "for_each = var.p;input = try(each.value.zone, 1)", "fallback"),
        (ROUTES % ("var.p", "content = part.value.zone"), "loses zone"),
        (DATA % "for_each = var.p;input = each.value.size", ""),
        (DATA % "for_each = var.p;input = try(each.value.never, 1)", ""),
        (DATA % "for_each = var.p;input = merge({ zone = 1 }, each.value).zone", ""),
        (DATA % "for_each = var.p;input = [for each in [] : each.value.zone]", ""),
    ],
)
def test_lost_attribute(reader, words, findings):
    assert_says(findings("lost-attribute", ZONED + reader, UNZONED), words)


def test_lost_attribute_is_accepted_by_name(findings):
    base = (
        POOLS % "size = string, a = string, b = string"
        + DATA % "input = [for e in var.p : [e.a, e.b]]"
    )
    override = "# tfoverride:ignore lost-attribute(%s);" + UNZONED
    assert_says(findings(None, base, override % "a"), "loses b,")
    assert findings(None, base, override % "a, b") == []


@pytest.mark.parametrize(
    ("override", "words"),
    [
        (DATA % "input = each.value.zoen", "has no `zoen`"),
        (DATA % "input = each.value.zone", ""),
        (DATA % "input = try(each.value.zoen, 1)", ""),
        (DATA % "input = can(each.value.zoen) ? each.value.zoen : 1", ""),
    ],
)
def test_missing_attribute(override, words, findings):
    assert_says(findings("missing-attribute", ZONED + DATA % "for_each = var.p", override), words)


def test_attribute_that_the_base_misses_too_is_not_ours(findings):
    base = ZONED + DATA % "count = 0;input = var.p.a.never"
    assert findings(None, base, DATA % "triggers_replace = 1") == []


@pytest.mark.parametrize(
    ("constraint", "words"),
    [("~> 4.1", "rules out hashicorp/tls 4.0.5"), ("~> 4.0", ""), ("4.0.5", "")],
)
def test_locked_version(constraint, words, findings):
    found = findings("locked-version", TLS, PIN % constraint, {".terraform.lock.hcl": LOCK})
    assert_says(found, words)


@pytest.mark.parametrize(
    ("ours", "theirs", "conflicts"),
    [
        ("~> 3.1.0", ">= 3.2", True),
        ("~> 3.1", ">= 3.2", False),
        ("3.1.0", "!= 3.1.0", True),
        ("> 3.1.0", "<= 3.1.1", False),
        (">= 3.1.0, != 3.1.0", "< 3.1.1", True),
        ("3.2.0-beta1", ">= 3.0", False),
    ],
)
def test_version_conflict(ours, theirs, conflicts, findings):
    found = findings(None, CALL % "", PIN % ours, {"c/main.tf": PIN % theirs})
    assert [each["code"] for each in found] == ["version-conflict"] * conflicts


def test_pin_of_another_host_is_no_conflict(findings):
    theirs = NEEDS % 'tls = { source = "example.com/hashicorp/tls", version = "1.0.0" }'
    assert findings(None, CALL % "", PIN % "2.0.0", {"c/main.tf": theirs}) == []


def test_installed_module_constrains_and_needs_providers(findings):
    record = {"Key": "c", "Source": "a/b/c", "Version": "1.0.0", "Dir": ".terraform/modules/c"}
    installed = {
        ".terraform/modules/modules.json": json.dumps({"Modules": [record]}),
        ".terraform/modules/c/main.tf": NEEDS
        % 'tls = { version = ">= 4", configuration_aliases = [tls.a] }',
    }
    base = 'module "c" {;source = "a/b/c";providers = { tls.a = tls };}'
    override = PIN % "< 4" + RECALL % "providers = { tls = tls }"
    codes = {each["code"] for each in findings(None, base, override, installed)}
    assert codes >= {"version-conflict", "provider-wiring"}


@pytest.mark.parametrize(
    ("base", "override", "words"),
    [
        (BY_LOCAL, "locals { r = { m = 1, a = 2 } }", "come out as 2, 1"),
        (BY_LOCAL, "locals { r = merge({ m = 1 }, { a = 2 }) }", "order of its keys"),
        (BY_LOCAL, "locals { r = { a = 2, m = 1 } }", ""),
        (BY_LOCAL, "locals { r = { m = 1, z = 2 } }", ""),
        (BY_LOCAL, "locals { r = { z = 2, m = 1 } }", ""),
        (BY_LOCAL.replace("cloudinit_config", "x_thing"), "locals { r = { m = 1, a = 2 } }", ""),
    ],
)
def test_key_that_sorts_before_those_above_it(base, override, words, findings):
    assert_says(findings("block-order", base, override), words)


@pytest.mark.parametrize(
    ("base", "override", "words"),
    [
        ('count = 2;input = { Name = "n${count.index}", a = 1 }', "{ a = count.index }", "Name"),
        ("count = 2;input = count.index == 1 ? { a = 1, b = 1 } : { a = 1 }", "{ a = 2 }", "s b"),
        ("count = var.u;input = merge({ Name = count.index }, var.u)", "{ a = 1 }", "Name"),
        ("count = 1;input = merge(tomap({ Team = 1 }), var.u)", "{ a = 1 }", "loses Team"),
        ("count = 1;input = merge(sensitive({ Team = 1 }), var.u)", "{ a = 1 }", ""),
        ("for_each = { a = 1, b = 2 };input = { (each.key) = 1 }", "{ (each.key) = 2 }", ""),
        ("count = 2;input = merge({ Name = count.index }, var.u)", "merge(var.u, { a = 1 })", ""),
    ],
)
def test_keys_lost_by_instance(base, override, words, findings):
    found = findings("lost-keys", UNKNOWN + DATA % base, DATA % f"input = {override}")
    assert_says(found, words)


def test_keys_lost_in_a_second_call_only(findings):
    base = CALL % "t = {}" + 'module "d" {;source = "./c";t = { Team = 1 };}'
    child = {
        "c/main.tf": 'variable "t" {};' + DATA % "input = merge({ a = 1 }, var.t)",
        "c/override.tf": DATA % "input = { a = 2 }",
    }
    assert_says(findings("lost-keys", base, "", child), "loses Team")


def test_block_of_a_set_that_is_generated_again_is_not_gone(findings):
    group = 'resource "aws_security_group" "g" {;%s;}'
    base = group % "ingress { from_port = 443 };ingress { from_port = 22 }"
    rules = 'dynamic "ingress" {;for_each = [443];content { from_port = ingress.value };}'
    (found,) = findings("lost-blocks", base, group % rules)
    assert found["message"].endswith("gone: { from_port = 22 }")


@pytest.mark.parametrize(
    ("passed", "use", "codes"),
    [
        ("", "", ["cut-off-variable"]),
        ("t = 1", "", ["cut-off-input"]),
        ("t = 1", 'output "t" { value = local.t }', []),
    ],
)
def test_variable_of_a_child_that_is_cut_off(passed, use, codes, findings):
    base = 'variable "t" { default = 0 };locals { t = var.t };' + DATA % "input = local.t" + use
    child = {"c/main.tf": base, "c/override.tf": DATA % "input = 2"}
    assert [each["code"] for each in findings(None, CALL % passed, "", child)] == codes


def test_input_that_a_swapped_module_lacks_names_the_source(findings):
    children = {"c/main.tf": 'variable "n" {}', "d/main.tf": DATA % ""}
    (found,) = findings("dropped-argument", CALL % "n = 1", RECALL % 'source = "./d"', children)
    assert [(each["file"], each["line"]) for each in found["related"]] == [("override.tf", 2)]


@pytest.mark.parametrize(
    ("more", "override", "words"),
    [
        (QUEUE % "provider = aws.us", EMULATOR % "", "`provider.aws.us`"),
        (CALL % "providers = { aws = aws.us }", EMULATOR % "", "which `module.c` uses"),
        (QUEUE % "", EMULATOR % 'alias = "us"', "reach `provider.aws`,"),
        (QUEUE % "", EMULATOR % "", ""),
        (QUEUE % "", CLOUD.replace('"a"', '"b"') % 'alias = "us"', ""),
        (QUEUE % "provider = aws.us", EMULATOR % "" + ";" + EMULATOR % 'alias = "us"', ""),
    ],
)
def test_untouched_provider(more, override, words, findings):
    base = CLOUD % "" + CLOUD % 'alias = "us"' + more
    assert_says(findings("untouched-provider", base, override, {"c/main.tf": QUEUE % ""}), words)


@pytest.mark.parametrize(
    ("override", "words"),
    [
        (DATA % "input = 1", "put an override file in c/"),
        ('variable "deep" { default = 1 }', "in c/d/, or set this input in the call"),
        (RECALL % "locals { a = 1 }", "put an override file in c/"),
        ('module "far" {;lifecycle { prevent_destroy = true };}', "call a local copy"),
    ],
)
def test_override_that_is_aimed_at_a_child_is_told_where_to_go(override, words, findings):
    children = {
        "c/main.tf": DATA % "" + 'module "d" { source = "./d" }',
        "c/d/main.tf": 'variable "deep" { default = 0 }',
    }
    base = CALL % "" + 'module "far" { source = "a/b/c" }'
    errors = [f for f in findings(None, base, override, children) if f["severity"] == "error"]
    assert [words in error["help"] for error in errors] == [True]


@pytest.mark.parametrize(("count", "advises_zero"), [("0", False), ("var.u", False), ("1", True)])
def test_advice_names_only_an_instance_that_exists(count, advises_zero, findings):
    base = UNKNOWN + DATA % "" + 'output "o" { value = terraform_data.x.id }'
    (found,) = findings(None, base, DATA % f"count = {count}")
    assert ("x[0]" in found["help"]) == advises_zero


@pytest.mark.parametrize(
    ("base", "override", "child"),
    [
        ("locals { a = 1 };" + 'output "o" { value = local.a }', "locals { a = sensitive(1) }", ""),
        (CALL % "", RECALL % 'source = "./d"', DATA % "input = var.undeclared"),
        (CALL % "", RECALL % 'source = "./d"', DATA % 'input = 1 + "a"'),
        (CALL % "", RECALL % 'source = "./d"', 'variable "required" {}'),
        (CALL % "" + 'output "o" { value = module.c.o }', RECALL % 'source = "./d"', DATA % ""),
        (CALL % "" + 'output "o" { value = module.c.o }', RECALL % "count = 0", ""),
        (
            'variable "v" { default = 1 };' + DATA % "input = var.v",
            'variable "v" { ephemeral = true }',
            "",
        ),
    ],
)
def test_error_names_the_override_that_causes_it(base, override, child, findings):
    children = {"c/main.tf": 'output "o" { value = 1 }', "d/main.tf": child}
    (error,) = [f for f in findings(None, base, override, children) if f["severity"] == "error"]
    assert "override.tf" in [place["file"] for place in (error, *error["related"])]
