"""Differences in text that no plan shows, each beside a like one that a plan may show."""

import pytest

from tests.evaluate.support import module

PET = 'resource "random_pet" "p" {}\nresource "random_pet" "q" {}\n'
USER = 'output "o" { value = cloud_thing.a.status }\n'
NOTHING = 'dynamic "rule" {\n  for_each = []\n  content { port = 1 }\n}'


def thing(*lines):
    return 'resource "cloud_thing" "a" {\n' + "\n".join(lines) + "\n}\n"


def rule(*lines):
    return "rule {\n" + "\n".join(lines) + "\n}"


def changed(*arguments):
    return [effect.address for effect in module(*arguments).impact().effects]


@pytest.mark.parametrize(
    ("base", "override"),
    [
        ("", "name = null"),
        ("", NOTHING),
        (rule("port = 1"), rule("port = 1", "name = null")),
        (rule("inner { a = null }"), rule("inner {}", NOTHING)),
        (rule("pet = random_pet.p.id"), rule("pet = random_pet.p.id", "name = null")),
        (rule("pet = random_pet.p.id"), NOTHING + "\n" + rule("pet = random_pet.p.id")),
        ('names = ["a"]', 'names = tolist(["a"])'),
    ],
)
def test_provider_sees_no_difference(tmp_path, base, override):
    assert changed(tmp_path, PET + thing(base) + USER, thing(override)) == []


@pytest.mark.parametrize(
    ("base", "override"),
    [
        ('name = "a"', "name = null"),
        (rule("port = 1"), NOTHING),
        ("", rule("name = null")),
        ("", "names = []"),
        ("input = {}", "input = { a = null }"),
        (rule("pet = random_pet.p.id"), rule("pet = random_pet.q.id", "name = null")),
    ],
)
def test_provider_sees_a_difference(tmp_path, base, override):
    found = changed(tmp_path, PET + thing(base) + USER, thing(override))
    assert found == ["cloud_thing.a", "output.o"]


def test_empty_dynamic_block_of_a_set_is_no_block(tmp_path):
    main = 'resource "aws_security_group" "a" {}\noutput "o" { value = aws_security_group.a.id }\n'
    override = 'resource "aws_security_group" "a" {\n' + NOTHING.replace("rule", "ingress") + "\n}"
    assert changed(tmp_path, main, override) == []


def test_null_reaches_the_variable_of_a_module(tmp_path):
    child = {"m/main.tf": 'variable "n" { default = 1 }\n' + thing("size = var.n")}
    found = changed(tmp_path, 'module "m" { source = "./m" }', 'module "m" { n = null }', child)
    assert found == ["module.m.cloud_thing.a"]


def test_timeouts_change_the_resource_and_nothing_that_uses_it(tmp_path):
    main = thing("count = 1", 'timeouts { create = "1m" }')
    main += 'output "o" { value = cloud_thing.a[*].status }\n'
    assert changed(tmp_path, main, thing('timeouts { create = "2m" }')) == ["cloud_thing.a[0]"]


def swapped(directory, old, new):
    main = PET + 'module "m" {\n  source = "./v1"\n  pet = random_pet.p.id\n}\n'
    main += 'output "o" { value = module.m.o }\n'
    shared = 'variable "pet" {}\n' + USER
    files = {"v1/main.tf": shared + old, "v2/main.tf": shared + new}
    files |= {"v1/text": "one ${pet}", "v2/text": "two ${pet}"}
    return changed(directory, main, 'module "m" { source = "./v2" }', files)


def test_equal_resource_in_another_source_is_no_effect(tmp_path):
    text = "locals { name = upper(var.pet) }\n" + thing("name = local.name", rule("a = var.pet"))
    assert swapped(tmp_path, text, "# The same.\n" + text.replace(" = ", "  =  ")) == []


FROM_FILE = thing('name = md5(templatefile("${path.module}/text", { pet = var.pet }))')
WITH_LOCAL = "locals { n = 1 }\n" + thing("name = substr(var.pet, local.n, 1)")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (thing("name = upper(var.pet)"), thing("name = lower(var.pet)")),
        (WITH_LOCAL, WITH_LOCAL.replace("n = 1", "n = 2")),
        (FROM_FILE, FROM_FILE),
    ],
)
def test_unknown_that_another_source_derives_otherwise_may_change(tmp_path, old, new):
    assert swapped(tmp_path, old, new) == ["module.m.cloud_thing.a", "output.o"]
