import pytest


@pytest.fixture(autouse=True)
def stack(module):
    module(
        {
            "main.tf": """\
                variable "size" { default = 1 }
                locals { names = { "a.b" = 1, c = 2 } }
                provider "aws" { alias = "west" }
                resource "aws_eip" "nat" {
                  for_each = local.names
                  tags     = { Name = each.key }
                  lifecycle { prevent_destroy = true }
                }
                module "app" {
                  source = "./app"
                  count  = 2
                }
                """,
            "app/main.tf": 'resource "aws_eip" "web" { domain = "vpc" }',
            "a_override.tf": 'variable "size" { default = 2 }',
            "b_override.tf": 'variable "size" { default = 3 }',
        }
    )


@pytest.mark.parametrize(
    ("typed", "address", "settings"),
    [
        ("variable.size", "var.size", ["default"]),
        ("local.names", "local.names", ["value"]),
        ("provider.aws.west", "provider.aws.west", []),
        ("aws_eip.nat.tags", "resource.aws_eip.nat", ["tags"]),
        ("aws_eip.nat.tags.Name", "resource.aws_eip.nat", ["tags"]),
        ("resource.aws_eip.nat.lifecycle", "resource.aws_eip.nat", ["lifecycle.prevent_destroy"]),
        ("module.app.source", "module.app", ["source"]),
        ("module.app[1].aws_eip.web", "module.app.resource.aws_eip.web", ["domain"]),
    ],
)
def test_address_forms(typed, address, settings, run):
    block = run("explain", typed, "--format", "json").json["block"]
    assert (block["address"], [s["name"] for s in block["settings"]]) == (address, settings)


@pytest.mark.parametrize(
    ("typed", "instances"),
    [
        ("aws_eip.nat", ['aws_eip.nat["a.b"]', 'aws_eip.nat["c"]']),
        ('aws_eip.nat["a.b"]', ['aws_eip.nat["a.b"]']),
        ("aws_eip.nat[c].tags", ['aws_eip.nat["c"]']),
        ("module.app[1].aws_eip.web", ["module.app[1].aws_eip.web"]),
    ],
)
def test_key_picks_instances(typed, instances, run):
    block = run("explain", typed, "--format", "json").json["block"]
    assert [instance["address"] for instance in block["instances"]] == instances


def test_winner_comes_first(run):
    lines = [line.split() for line in run("explain", "var.size").out.splitlines()]
    assert [line for line in lines if line[:1] in ([">"], ["x"])][:3] == [
        [">", "3", "b_override.tf:1"],
        ["x", "2", "a_override.tf:1"],
        ["x", "1", "main.tf:1"],
    ]


def test_variable_shows_where_its_value_comes_from(run):
    assert 'Value: "9", from --var' in run("explain", "var.size", "--var", "size=9").out


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("aws_eip", "resource.aws_eip.nat, module.app.resource.aws_eip.web"),
        ("var.sise", "nearest: var.size"),
        ("aws_eip.nat.tgs", "nearest: tags"),
        ("aws_eip.nat[7]", 'there are: aws_eip.nat["a.b"]'),
        ("module.app.aws_eip.wbe", "module.app.resource.aws_eip.web"),
        ("[", "there are: var.size"),
    ],
)
def test_unknown_or_partial_address_lists_the_nearest(typed, words, run):
    result = run("explain", typed)
    assert result.status == 2 and words in result.err


def test_block_in_a_broken_file_gives_the_error(module, run):
    module({"broken.tf": 'output "x" {'})
    result = run("explain", "output.x", "--format", "json")
    assert (result.status, result.json["block"]) == (1, None)
    assert "broken.tf" in [diagnostic["file"] for diagnostic in result.json["diagnostics"]]
