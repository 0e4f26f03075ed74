"""What `explain` says beyond a block's own text: providers, generated blocks and dropped lines."""

import pytest

PROVIDERS = """
    provider "aws" { region = "a" }
    provider "aws" {
      alias  = "west"
      region = "b"
    }
"""
DEFAULT = 'provider "aws" { region = "c" }'
WEST = 'provider "aws" {\n alias = "west"\n region = "c"\n}'
RENAMED = 'terraform {\n required_providers { cloud = { source = "hashicorp/aws" } }\n}\n'


def bucket(body=""):
    return f'resource "aws_s3_bucket" "b" {{ {body} }}\n'


def provider_of(run, address):
    return run("explain", address, "--format", "json").json["block"].get("provider")


@pytest.mark.parametrize(
    ("body", "override", "expected"),
    [
        ("", DEFAULT, "provider.aws"),
        ("", WEST, None),
        ("provider = aws.west", DEFAULT, None),
        ("provider = aws.west", WEST, "provider.aws.west"),
        ("", f"{WEST}\n{bucket('provider = aws.west')}", "provider.aws.west"),
    ],
)
def test_a_provider_is_named_if_it_is_overridden(module, run, body, override, expected):
    module({"main.tf": PROVIDERS + bucket(body), "override.tf": override})
    places = [{"file": "override.tf", "line": 1}]
    found = provider_of(run, "aws_s3_bucket.b")
    assert found == (expected and {"address": expected, "overrides": places})
    said = f"Uses {expected}, which is overridden at override.tf:1."
    assert (said in run("explain", "aws_s3_bucket.b").words) == bool(expected)


@pytest.mark.parametrize(
    ("passed", "child", "override", "expected"),
    [
        ("", bucket(), DEFAULT, "provider.aws"),
        ("", RENAMED + bucket("provider = cloud"), DEFAULT, "provider.aws"),
        ("", 'provider "aws" {}\n' + bucket(), DEFAULT, None),
        ("", 'provider "aws" { region = "own" }\n' + bucket(), DEFAULT, None),
        ("providers = { aws = aws.west }", bucket(), DEFAULT, None),
        ("providers = { aws = aws.west }", bucket(), WEST, "provider.aws.west"),
    ],
)
def test_a_childs_provider_is_followed_to_its_caller(
    module, run, passed, child, override, expected
):
    call = f'module "m" {{\n source = "./m"\n {passed}\n}}\n'
    module({"main.tf": PROVIDERS + call, "override.tf": override, "m/main.tf": child})
    found = provider_of(run, "module.m.aws_s3_bucket.b")
    assert (found and found["address"]) == expected


def test_a_long_generated_block_shows_all_its_arguments(module, run):
    arguments = "".join(f"argument_{number} = rule.value + {number}\n" for number in range(20))
    dynamic = f'dynamic "rule" {{\n for_each = [100]\n content {{\n{arguments}}}\n}}'
    module({"main.tf": f'resource "example_thing" "x" {{\n{dynamic}\n}}'})
    assert "rule[0].argument_19 = 119" in run("explain", "example_thing.x").out


def test_only_the_first_line_of_what_is_lost_is_marked(module, run):
    base = "locals {\nm = {\nk = {\na = 1\n}\na = {\nb = 1\n}\n}\nl = [\n1,\n2,\n]\n}"
    module({"main.tf": base, "override.tf": "locals {\nm = { k = { a = 1 } }\nl = [2]\n}"})
    out = run("explain", "local.m").out + run("explain", "local.l").out
    marked = [
        line.removesuffix("dropped").strip() for line in out.splitlines() if "dropped" in line
    ]
    assert marked == ["a = {", "1,"]
