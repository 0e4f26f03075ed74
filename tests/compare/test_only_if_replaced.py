"""Which differences need a replacement to happen, where nothing knows the provider."""

import pytest

from tests.evaluate.support import module

VPC = 'resource "acme_vpc" "a" { cidr_block = "10.0.0.0/16" }\n'
NEW_TAG = 'resource "acme_vpc" "a" { tags = { a = "b" } }\n'
NEW_DNS = 'resource "acme_vpc" "a" { enable_dns_support = false }\n'
SUBNETS = 'resource "acme_subnet" "s" {\n  for_each = toset(["x", "y"])\n}\n'
ON_VPC = ("acme_vpc.a",)
ON_SUBNETS = ('acme_subnet.s["x"]', 'acme_subnet.s["y"]')


def condition(directory, main, override, expression, files=None):
    main += f'output "o" {{ value = {expression} }}\n'
    effects = module(directory, main, override, files).impact().effects
    (effect,) = [effect for effect in effects if effect.address == "output.o"]
    assert effect.action == "may-change"
    return effect.only_if_replaced


@pytest.mark.parametrize(
    ("override", "expression", "expected"),
    [
        (NEW_TAG, "acme_vpc.a.id", ON_VPC),
        (NEW_TAG, "acme_vpc.a.tags_all", ()),
        (NEW_TAG, "[acme_vpc.a.id, acme_vpc.a.tags_all]", ()),
        (NEW_DNS, "md5(acme_vpc.a.arn)", ON_VPC),
        (NEW_DNS, "acme_vpc.a.ipv6_association_id", ()),
    ],
)
def test_attribute_that_an_update_keeps(tmp_path, override, expression, expected):
    assert condition(tmp_path, VPC, override, expression) == expected


def test_condition_passes_through_resources_and_data_sources(tmp_path):
    main = VPC + 'resource "acme_subnet" "s" { vpc_id = acme_vpc.a.id }\n'
    main += 'data "acme_route_table" "t" { subnet_id = acme_subnet.s.id }\n'
    assert condition(tmp_path, main, NEW_TAG, "data.acme_route_table.t.routes") == ON_VPC


def test_condition_names_a_block_in_place_of_many_instances(tmp_path):
    main = 'resource "acme_vpc" "a" { count = 40 }\n'
    assert condition(tmp_path, main, NEW_TAG, "acme_vpc.a[*].id") == ("acme_vpc.a",)


def test_data_source_is_read_again_with_no_replacement(tmp_path):
    main = 'data "acme_vpc" "a" { tags = { a = "a" } }\n'
    assert condition(tmp_path, main, main.replace('= "a"', '= "b"'), "data.acme_vpc.a.id") == ()


def test_replacement_that_is_sure_is_no_condition(tmp_path):
    main = 'resource "terraform_data" "a" { triggers_replace = 1 }\n'
    assert condition(tmp_path, main, main.replace("1", "2"), "terraform_data.a.id") == ()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("values(acme_subnet.s)[*].id", ON_SUBNETS),
        ("{ for key, subnet in acme_subnet.s : key => subnet.arn }", ON_SUBNETS),
        ("[for key in keys(acme_subnet.s) : acme_subnet.s[key].id]", ON_SUBNETS),
        ("[for subnet in acme_subnet.s : subnet.tags_all]", ()),
        ("[for subnet in acme_subnet.s : md5(jsonencode(subnet))]", ()),
        ("local.one.id", ON_SUBNETS[:1]),
        ("local.all.y.id", ON_SUBNETS[1:]),
        ("local.mixed.ids[1]", ON_SUBNETS[1:]),
        ("module.m.id", ON_SUBNETS[:1]),
        ('terraform_data.each["y"].input', ON_SUBNETS[1:]),
    ],
)
def test_attribute_is_followed_through_whole_objects(tmp_path, expression, expected):
    main = SUBNETS + (
        "locals {\n"
        '  one   = acme_subnet.s["x"]\n'
        "  all   = acme_subnet.s\n"
        "  mixed = {\n"
        "    tags   = local.one.tags\n"
        '    ids    = ["", acme_subnet.s["y"].id]\n'
        "    by_key = { for key, subnet in acme_subnet.s : key => subnet.id }\n"
        "  }\n"
        "}\n"
        'module "m" {\n  source = "./m"\n  subnet = local.one\n}\n'
        'resource "terraform_data" "each" {\n for_each = acme_subnet.s\n input = each.value.id\n}\n'
    )
    files = {"m/main.tf": 'variable "subnet" {}\noutput "id" { value = var.subnet.id }\n'}
    override = 'resource "acme_subnet" "s" { tags = { a = "b" } }\n'
    assert condition(tmp_path, main, override, expression, files) == expected
