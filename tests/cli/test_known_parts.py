"""A known change inside a string that is not wholly known."""

import pytest

TABLE = 'resource "terraform_data" "table" {}\n'
ID = "terraform_data.table.id"
FILLER = "x-" * 80
ENCODINGS = {
    "JSON": f'jsonencode({{ A = "{FILLER}", B = {ID}, C = local.action, D = "{FILLER}" }})',
    "YAML": f"yamlencode({{ Action = local.action, Resource = {ID} }})",
    "template": f'"${{{ID}}}:${{local.action}}"',
    "template file": f'templatefile("policy.tftpl", {{ action = local.action, id = {ID} }})',
    "nested": f'{{ a = [jsonencode({{ b = "${{{ID}}}/${{local.action}}" }})] }}',
}


def files(expression, old='"PutItem"', new='"DeleteTable"', name="action"):
    user = f'resource "terraform_data" "policy" {{\n  input = {expression}\n}}\n'
    return {
        "main.tf": f"{TABLE}{user}locals {{\n  {name} = {old}\n}}\n",
        "override.tf": f"locals {{\n  {name} = {new}\n}}\n",
        "policy.tftpl": "on ${id}\n%{ for n in [1] }allow ${action}%{ endfor }\n",
    }


def indirect(text):
    return text.partition("Changed indirectly")[2]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_it_is_a_change_and_its_known_part_is_shown(module, run, encoding):
    module(files(ENCODINGS[encoding]))
    (effect,) = run("preview", "--format", "json").json["modules"][0]["effects"]
    assert effect["action"] == "changed"
    assert "$unknown" in str(effect["arguments"]) and "PutItem" not in str(effect["arguments"])
    for format in ("text", "markdown"):
        shown = indirect(run("preview", "--format", format).out)
        assert "PutItem" in shown and "DeleteTable" in shown and FILLER not in shown


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_secret_in_the_known_part_stays_masked(module, run, encoding):
    module(files(ENCODINGS[encoding], 'sensitive("canary1")', 'sensitive("canary2")'))
    out = run("preview", "--full").out
    assert "canary" not in out and "(sensitive)" in indirect(out)
    assert "canary2" in indirect(run("preview", "--show-secrets").out)


@pytest.mark.parametrize(
    "expression",
    [
        f'jsonencode({{ password = "canary", a = local.action, b = {ID} }})',
        f'yamlencode({{ a = local.action, b = {ID}, token = "canary" }})',
        f'jsonencode([local.action, {{ name = "DB_PASSWORD", value = "canary" }}, {ID}])',
        f'"postgres://me:canary@${{{ID}}}/${{local.action}}"',
        f'"${{local.action}} API_TOKEN=canary ${{{ID}}}"',
    ],
)
def test_what_only_looks_like_a_secret_stays_masked_too(module, run, expression):
    module(files(expression))
    out = run("preview", "--full").out
    assert "canary" not in out and "terraform_data.policy" in indirect(out)


def test_every_place_that_differs_is_shown(module, run):
    module(files(f'"${{local.action}}1 {FILLER} ${{{ID}}} {FILLER} ${{local.action}}2"'))
    shown = indirect(run("preview").out)
    assert "DeleteTable1" in shown and "DeleteTable2" in shown


def test_a_difference_deep_inside_long_elements_is_shown(module, run):
    element = f'{{ a = "{FILLER}", z = local.action }}'
    module(files(f'[{element}, local.action == "PutItem" ? "p" : "d"]'))
    assert 'input[0].z: "PutItem" -> "DeleteTable"' in run("preview").out


def test_known_text_on_one_side_only_may_be_no_change(module, run):
    expression = f'local.action == "PutItem" ? "a-${{{ID}}}" : lower("a-${{{ID}}}")'
    module(files(expression))
    (effect,) = run("preview", "--format", "json").json["modules"][0]["effects"]
    assert effect["action"] == "may-change"
