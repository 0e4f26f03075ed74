"""Which provider block a resource gets. Each answer is from both engines' `graph -type=plan`."""

import pytest

ROOT = """
    provider "aws" { region = "eu-west-1" }
    provider "aws" { alias = "west" }
    provider "random" {}
    module "child" {
      source = "./child"
      %s
    }
"""
OVERRIDE = """
    provider "aws" { region = "us-east-1" }
    provider "aws" {
      alias  = "west"
      region = "us-west-1"
    }
"""


@pytest.mark.parametrize(
    ("in_call", "in_child", "reached_by"),
    [
        ("", "", "provider.aws"),
        ("providers = { random = random }", "", "provider.aws"),
        ("providers = { aws = aws.west }", "", "provider.aws.west"),
        ("providers = { aws = aws.west }", 'provider "aws" {}', "provider.aws.west"),
        ("", 'provider "aws" {}', None),
        ("", 'provider "aws" { version = "~> 5.0" }', None),
        ("", 'provider "aws" { region = "eu-north-1" }', None),
    ],
)
def test_explain_and_check_agree_on_what_an_override_reaches(
    module, run, in_call, in_child, reached_by
):
    child = f'{in_child}\nresource "aws_vpc" "main" {{}}'
    module({"main.tf": ROOT % in_call, "override.tf": OVERRIDE, "child/main.tf": child})
    block = run("explain", "module.child.aws_vpc.main", "--format", "json").json["block"]
    assert (block.get("provider") or {}).get("address") == reached_by
    assert ("does not reach `module.child`" in run("check", "--notes").words) == (not reached_by)


def test_a_default_is_inherited_by_its_source_through_a_module_with_none(module, run):
    inner = """
        terraform {
          required_providers {
            amazon = { source = "hashicorp/aws" }
          }
        }
        resource "aws_vpc" "main" { provider = amazon }
    """
    module(
        {
            "main.tf": ROOT % "",
            "override.tf": OVERRIDE,
            "child/main.tf": 'module "inner" { source = "../inner" }',
            "inner/main.tf": inner,
        }
    )
    found = run("explain", "module.child.module.inner.aws_vpc.main", "--format", "json").json
    assert found["block"]["provider"]["address"] == "provider.aws"
