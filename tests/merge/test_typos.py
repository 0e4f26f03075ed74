import pytest

from tfoverride.wording import misspelling_of


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("file_permision", "file_permission"),
        ("lifecyle", "lifecycle"),
        ("life_cycle", "lifecycle"),
        ("for_eahc", "for_each"),
        ("foreach", "for_each"),
        ("inptu", "input"),
        ("cuont", "count"),
        ("tgas", "tags"),
        ("instance_typ", "instance_type"),
        ("instanceType", "instance_type"),
        ("cidr_blok", "cidr_block"),
        ("provisoner", "provisioner"),
    ],
)
def test_typo_is_recognised(written, meant):
    assert misspelling_of(written, ["ami", meant]) == meant


@pytest.mark.parametrize(
    ("written", "other"),
    [
        ("ipv6_cidr_block", "ipv4_cidr_block"),
        ("cidr_blocks", "cidr_block"),
        ("max_size", "min_size"),
        ("tag", "tags"),
        ("private_ip", "private_id"),
        ("egress", "ingress"),
        ("enabled", "enable"),
        ("mount", "count"),
        ("provider_id", "provider"),
    ],
)
def test_names_that_providers_really_have_side_by_side_are_not_typos(written, other):
    assert misspelling_of(written, [other]) is None
