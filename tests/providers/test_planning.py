"""What a provider would plan for one object. `make conformance` puts the same to real plans."""

import pytest

from tests.conformance.aws_edits import PROOFS
from tfoverride.providers.behaviour import find_behaviour
from tfoverride.providers.planning import plan_object
from tfoverride.providers.supplement import SUPPLEMENT
from tfoverride.records import replace
from tfoverride.values.types import STRING
from tfoverride.values.value import from_python, unknown

SOMETHING = unknown(STRING, "a variable with no value")
RULE = {"from_port": 80, "to_port": 80, "protocol": "tcp"}
POLICY = '{"Statement": [{"Effect": "Allow", "Action": "a"}]}'


def planned(type, old, new, provider=None):
    source = "builtin/terraform" if type == "terraform_data" else type.partition("_")[0]
    names = sorted(name for name in old | new if old.get(name) is not new.get(name))
    old, new, provider = (from_python(each).data for each in (old, new, provider or {}))
    return plan_object(find_behaviour(source, type), old, new, names, provider, provider)


def verdict(plan):
    def listed(paths):
        return " ".join(".".join(map(str, path)) for path in paths)

    if plan.forced_by:
        return f"replace {listed(plan.forced_by)}"
    if plan.may_be_forced_by:
        return f"doubt {listed(plan.may_be_forced_by)}"
    if not plan.changes:
        return "nothing"
    return "update" if any(change.is_certain for change in plan.changes) else "maybe update"


@pytest.mark.parametrize(
    ("type", "name", "old", "new", "expected"),
    [
        ("aws_vpc", "cidr_block", "10.0.0.0/16", "10.1.0.0/16", "replace cidr_block"),
        ("aws_vpc", "tags", None, {"a": "b"}, "update"),
        ("aws_vpc", "newer_than_the_index", 1, 2, "doubt newer_than_the_index"),
        ("acme_disk", "size", 1, 2, "doubt size"),
        # Defaults, and what the cloud chooses.
        ("aws_iam_role", "path", None, "/", "nothing"),
        ("aws_iam_role", "path", "/service/", None, "replace path"),
        ("aws_subnet", "availability_zone", "a", None, "nothing"),
        ("aws_subnet", "availability_zone", None, "a", "doubt availability_zone"),
        ("aws_db_instance", "storage_encrypted", None, False, "nothing"),
        ("aws_db_instance", "storage_encrypted", None, True, "replace storage_encrypted"),
        ("aws_vpc", "enable_dns_support", None, False, "update"),
        ("aws_vpc", "tags", {}, {"a": None}, "nothing"),
        ("random_pet", "prefix", None, "", "replace prefix"),
        # Spellings.
        ("aws_sqs_queue", "delay_seconds", "5", 5, "nothing"),
        ("aws_lb", "security_groups", ["a", "b"], ["b", "a", "a"], "nothing"),
        ("aws_iam_policy", "policy", POLICY, POLICY.replace('"a"', ' ["a"]'), "nothing"),
        ("aws_iam_policy", "policy", POLICY, POLICY.replace('"a"', '"b"'), "update"),
        ("aws_route53_record", "name", "a.example.com", "A.example.com.", "nothing"),
        ("azurerm_resource_group", "location", "westeurope", "West Europe", "nothing"),
        ("aws_ssm_parameter", "value", "{ }", "{}", "update"),
        ("aws_ssm_parameter", "value_wo", "a", "b", "nothing"),
        # Unknowns.
        ("aws_vpc", "cidr_block", "10.0.0.0/16", SOMETHING, "doubt cidr_block"),
        ("aws_instance", "instance_type", SOMETHING, "t3.micro", "maybe update"),
        # The built-in type keeps the type of its values.
        ("terraform_data", "input", 1, "1", "update"),
        ("terraform_data", "triggers_replace", None, [], "replace triggers_replace"),
        # Nested blocks.
        ("aws_security_group", "ingress", [RULE], [RULE | {"to_port": 81}], "update"),
        ("aws_security_group", "ingress", [RULE], [RULE | {"protocol": "6"}], "nothing"),
        ("aws_security_group", "ingress", [RULE], None, "nothing"),
        ("aws_security_group", "ingress", [RULE], [], "maybe update"),
        ("aws_lambda_function", "environment", None, [{"variables": {"a": "b"}}], "update"),
        ("aws_instance", "root_block_device", None, [{"volume_size": 9}], "update"),
        (
            "aws_instance",
            "root_block_device",
            [{"encrypted": False}],
            [{"encrypted": True}],
            "replace root_block_device.0.encrypted",
        ),
        (
            "aws_instance",
            "root_block_device",
            None,
            [{"encrypted": True}],
            "doubt root_block_device.0.encrypted",
        ),
        ("aws_instance", "root_block_device", [{}], SOMETHING, "doubt root_block_device"),
    ],
)
def test_one_edit(type, name, old, new, expected):
    assert verdict(planned(type, {name: old}, {name: new})) == expected


@pytest.mark.parametrize(
    ("switch", "expected"),
    [(None, "update"), (True, "replace user_data"), (SOMETHING, "doubt user_data")],
)
def test_a_condition_reads_another_argument(switch, expected):
    same = {"user_data_replace_on_change": switch}
    plan = planned("aws_instance", same | {"user_data": "a"}, same | {"user_data": "b"})
    assert verdict(plan) == expected


@pytest.mark.parametrize(
    ("region", "expected"),
    [("eu-west-1", "nothing"), ("eu-west-2", "replace region"), (None, "doubt region")],
)
def test_an_unset_region_is_the_providers(region, expected):
    assert verdict(planned("aws_vpc", {}, {"region": "eu-west-1"}, {"region": region})) == expected


def test_an_update_gives_some_attributes_a_new_value():
    plan = planned("aws_launch_template", {"image_id": "a"}, {"image_id": "b"})
    assert plan.recomputed == {"latest_version"} and "id" not in plan.maybe_recomputed
    plan = planned("aws_lambda_function", {"timeout": 5}, {"timeout": 6})
    assert "version" in plan.maybe_recomputed and not plan.recomputed
    plan = planned("aws_lambda_function", {"memory_size": 128}, {"memory_size": 256})
    assert "version" in plan.maybe_recomputed
    plan = planned("aws_lambda_function", {}, {"tags": {"a": "b"}})
    assert "version" not in plan.maybe_recomputed


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ('[{"name": "a", "essential": true, "links": [], "environment": [B, A]}]', "nothing"),
        ('[{"name": "a", "essential": false, "environment": [A, B]}]', "replace"),
        ('[{"name": "a", "environment": [A]}]', "replace"),
    ],
)
def test_containers_are_compared_as_ecs_keeps_them(new, expected):
    def arguments(text):
        text = text.replace("A", '{"name": "A"}').replace("B", '{"name": "B"}')
        return {"container_definitions": text}

    old = arguments('[{"name": "a", "environment": [A, B]}]')
    assert verdict(planned("aws_ecs_task_definition", old, arguments(new))).split()[0] == expected


def test_each_row_of_the_supplement_names_an_argument_and_has_a_proof():
    assert PROOFS.keys() == SUPPLEMENT.keys()
    for path, fields in SUPPLEMENT.items():
        type, *names = path.split(".")
        member = find_behaviour("aws", type)
        for name in names:
            member = member.members[name]
        assert member == replace(member, **fields)
