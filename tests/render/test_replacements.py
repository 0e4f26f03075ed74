"""How a replacement, a doubt and a provider's edit read in each format."""

import pytest

from tests.render.test_formats_agree import commit

NETWORK = {
    "main.tf": """
        resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
        resource "aws_subnet" "private" {
          count  = 2
          vpc_id = aws_vpc.main.id
        }
        output "id" { value = aws_vpc.main.id }
    """,
    "override.tf": 'resource "aws_vpc" "main" { cidr_block = "172.16.0.0/16" }',
}
OLD_MAJOR = 'terraform {\n required_providers {\n aws = { version = "~> 4.0" }\n }\n}'


def in_order(text, *parts):
    positions = [" ".join(text.split()).index(part) for part in parts]
    return positions == sorted(positions)


def test_a_replacement_comes_before_those_that_it_causes_and_before_other_changes(module, run):
    module(NETWORK)
    rows = (
        "-/+ aws_vpc.main cidr_block",
        "-/+ aws_subnet.private[0], [1] vpc_id, through aws_vpc.main",
        "value: known after apply, from aws_vpc.main",
    )
    assert in_order(
        run("preview").out, "argument-replace; forces replacement", *rows, "3 to replace"
    )
    comment = run("preview", "--format", "markdown").out
    assert in_order(comment, "3 to replace", *rows[:2], "| Module |", "<details", rows[2])


def test_explain_starts_with_the_replacement(module, run):
    module(NETWORK)
    out = run("explain", "aws_subnet.private[1]").out
    assert in_order(out, "-/+ aws_subnet.private[1] vpc_id", "count >", "vpc_id forces replacement")


def test_a_change_of_an_unknown_provider_is_a_doubt_wherever_it_is_shown(module, run):
    module(
        {
            "main.tf": """
                locals { size = 1 }
                resource "acme_disk" "direct" { size = 1 }
                resource "acme_disk" "indirect" { size = local.size }
            """,
            "override.tf": 'locals { size = 2 }\nresource "acme_disk" "direct" { size = 2 }',
        }
    )
    doubts = ("the object may be replaced", "? may be replaced: size", "2 that may be replaced")
    assert in_order(run("preview").out, *doubts)


def test_another_major_version_is_named_once_for_all_roots(module, run):
    files = {**NETWORK, "versions.tf": OLD_MAJOR}
    module({f"{root}/{name}": text for root in "ab" for name, text in files.items()})
    for format in ("text", "markdown"):
        assert run("preview", "-r", "--format", format).words.count("hashicorp/aws") == 1
    (version,) = run("preview", "a", "--format", "json").json["modules"][0]["facts_from"]
    assert version.startswith("hashicorp/aws 6.")
    module({"a/versions.tf": ""})
    assert "hashicorp/aws" not in run("preview", "a").out


def test_a_providers_edit_is_told_once_with_its_objects(module, run):
    provider = 'provider "acme" {{ account = "{}" }}\n'.format
    objects = 'resource "acme_a" "x" { count = 2 }\nresource "acme_b" "y" {}'
    module({"main.tf": provider("one") + objects, "override.tf": provider("two")})
    words = run("preview").words
    assert words.count('provider.account: "one" -> "two"') == 1
    assert "for 3 objects: acme_a.x, acme_b.y" in words


def test_a_move_that_an_override_implies_is_one_move(module, run):
    block = 'resource "terraform_data" "a" {{ {} }}'.format
    module({"main.tf": block(""), "override.tf": block("count = 1")})
    words = run("preview").words
    assert "[0] moved from terraform_data.a" in words and "Destroyed" not in words
    assert "0 to add, 0 to change, 0 to replace, 0 to remove, 1 to move" in words


def test_the_calls_of_one_block_share_a_row(module, run):
    call = 'module "m{0}" {{\n source = "./child"\n team = "t{1}"\n}}\n'.format
    block = 'resource "terraform_data" "a" {{ input = {} }}\n'.format
    module(
        {
            "main.tf": "".join(call(number, number // 4) for number in range(8)),
            "child/main.tf": 'variable "team" {}\n' + block("null"),
            "child/override.tf": block("var.team"),
        }
    )
    effects = run("preview").out.partition("Changed indirectly")[2]
    assert "terraform_data.a, in 8 module calls" in effects
    assert effects.count('"t0"') == effects.count('"t1"') == 1


def test_an_ignored_argument_is_shown_as_ignored_and_never_as_a_doubt(module, run):
    block = 'resource "terraform_data" "{0}" {{\n input = local.{0}\n {1}\n}}\n'.format
    lifecycle = "lifecycle { ignore_changes = [input] }"
    module(
        {
            "main.tf": 'variable "x" {}\nlocals {\n known = 1\n open = var.x\n}\n'
            + block("known", lifecycle)
            + block("open", lifecycle),
            "override.tf": "locals {\n known = 2\n open = upper(var.x)\n}",
        }
    )
    words = run("preview").words
    assert "input: 1 -> 2 ignored for an object that exists: input" in words
    assert "may change" not in words and "0 to change" in words


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("count = 3", "count = 2", "count: 3 -> 2"),
        ("count = 3", 'for_each = toset(["a", "b", "c"])', "count -> for_each"),
        ("count = 3", "for_each = {}", "count -> for_each"),
        ('for_each = toset(["a", "b", "c"])', "count = 3", "for_each -> count"),
    ],
)
@pytest.mark.parametrize(
    "start", ['resource "terraform_data" "a" {', 'module "a" {\nsource = "./m"']
)
def test_dropped_instances_say_how_the_repetition_changes(
    start, old, new, reason, module, run, monkeypatch
):
    module({"main.tf": f"{start}\n{old}\n}}", "m/main.tf": ""})
    commit(monkeypatch)
    module({"main.tf": f"{start}\n{new}\n}}"})
    words = run("preview", "--since", "HEAD").words
    assert reason in words and "3 -> 3" not in words and "3 -> 0" not in words


def test_the_objects_of_a_deleted_call_name_it_once(module, run, monkeypatch):
    child = "".join(f'resource "terraform_data" "r{number}" {{}}\n' for number in range(4))
    module({"main.tf": 'module "a" { source = "./m" }', "m/main.tf": child})
    commit(monkeypatch)
    module({"main.tf": "locals {}"})
    words = run("preview", "--since", "HEAD").words
    assert words.count("through module.a") == 1
    assert "through module.a - module.a.terraform_data.r0 - module.a.terraform_data.r1" in words
