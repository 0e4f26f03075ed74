"""`replace_triggered_by`, against what both engines planned after an apply of the base."""

import pytest

from tests.evaluate.support import CASES, Sides, module

RECORDED = CASES / "triggers"
WATCHER = 'resource "null_resource" "w" {{\n  lifecycle {{ replace_triggered_by = [{}] }}\n}}\n'


def by_address(sides):
    return {effect.address: effect for effect in sides.impact().effects}


def test_replacements_are_those_of_the_recorded_plan():
    planned = set((RECORDED / "replaced.txt").read_text(encoding="utf-8").split())
    effects = by_address(Sides(RECORDED)).values()
    sure = {effect.address for effect in effects if effect.action == "replaced"}
    assert sure == planned | {
        # The record leaves out those that their own arguments replace.
        "null_resource.null",
        "random_pet.pet",
        "terraform_data.rep",
        "terraform_data.rep_with_input",
    }


@pytest.mark.parametrize(
    ("change", "trigger", "action", "condition"),
    [
        ('ami = "b"', "aws_instance.a", "replaced", ()),
        ('ami = "b"', "aws_instance.a.ami", "replaced", ()),
        ('tags = { a = "b" }', "aws_instance.a", "replaced", ()),
        ('ami = "b"', "aws_instance.a.id", "replaced", ()),
        ('ami = "b"', "aws_instance.a.public_ip", "replaced", ()),
        ("size = 1", "aws_instance.a.id", "may-change", ("aws_instance.a",)),
    ],
)
def test_replacement_is_as_sure_as_the_change_that_triggers_it(
    tmp_path, change, trigger, action, condition
):
    main = 'resource "aws_instance" "a" { ami = "a" }\n' + WATCHER.format(trigger)
    sides = module(tmp_path, main, f'resource "aws_instance" "a" {{ {change} }}')
    effect = by_address(sides)["null_resource.w"]
    assert (effect.action, effect.only_if_replaced) == (action, condition)
    assert effect.triggered_by == ("aws_instance.a",)
    assert effect.through == ("resource.aws_instance.a",)


def test_trigger_in_json_syntax_and_in_a_child_module(tmp_path):
    resources = {
        "terraform_data": {"a": {"input": "${var.n}"}},
        "null_resource": {"w": {"lifecycle": {"replace_triggered_by": ["terraform_data.a"]}}},
    }
    files = {"m/main.tf.json": {"variable": {"n": {"default": 1}}, "resource": resources}}
    sides = module(tmp_path, 'module "m" { source = "./m" }', 'module "m" { n = 2 }', files)
    effect = by_address(sides)["module.m.null_resource.w"]
    assert (effect.action, effect.triggered_by) == ("replaced", ("module.m.terraform_data.a",))


def test_trigger_that_only_an_override_writes_is_dropped(tmp_path):
    main = 'resource "terraform_data" "a" { input = 1 }\nresource "null_resource" "w" {}\n'
    override = 'resource "terraform_data" "a" { input = 2 }\n' + WATCHER.format("terraform_data.a")
    assert list(by_address(module(tmp_path, main, override))) == ["terraform_data.a"]


def test_resources_that_name_each_other_end(tmp_path):
    main = WATCHER.format("terraform_data.a") + (
        'resource "terraform_data" "a" {\n'
        "  lifecycle { replace_triggered_by = [null_resource.w] }\n}\n"
    )
    sides = module(tmp_path, main, 'resource "terraform_data" "a" { input = 2 }')
    assert "terraform_data.a" in by_address(sides)
