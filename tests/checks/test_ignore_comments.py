"""Accepting a loss by name, and accepting a finding in JSON."""

import json

import pytest

BASE = """
resource "x_thing" "a" {
  tags = { Team = "a", Owner = "b", Role = "c" }
  disk {
    size      = 1
    encrypted = true
    labels {
      a = 1
      b = 2
    }
  }
}
"""


def findings(run):
    found = run("check", "--notes", "--format", "json").json["diagnostics"]
    return [(each["code"], *each["lost"]) for each in found]


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ("lost-keys", []),
        ("lost-keys(Owner, Role)", []),
        ('lost-keys("Owner",Role) on purpose', []),
        ("lost-keys(Owner), lost-keys(Role)", []),
        ("lost-keys (the workers have no owner)", []),
        ("lost-keys(Owner)", [("lost-keys", "Role")]),
        ("lost-keys()", [("lost-keys", "Owner", "Role")]),
        ("lost-blocks(Owner, Role)", [("unused-ignore",), ("lost-keys", "Owner", "Role")]),
    ],
)
def test_names_limit_what_a_comment_accepts(codes, expected, module, run):
    override = f'resource "x_thing" "a" {{\n# tfoverride:ignore {codes}\ntags = {{ Team = 1 }}\n}}'
    module({"main.tf": BASE, "override.tf": override})
    assert findings(run) == expected


@pytest.mark.parametrize(
    ("names", "lost"),
    [("encrypted", "labels.b"), ("labels", "encrypted"), ("labels.b", "encrypted")],
)
def test_accepted_argument_is_left_out_of_the_message(names, lost, module, run):
    override = f"""
    resource "x_thing" "a" {{
      disk {{ # tfoverride:ignore lost-arguments({names})
        size = 2
        labels {{ a = 1 }}
      }}
    }}
    """
    module({"main.tf": BASE, "override.tf": override})
    assert findings(run) == [("lost-arguments", lost)]
    assert names not in run("check", "--format", "concise").out


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("tfoverride:ignore lost-keys", []),
        ("# tfoverride:ignore lost-keys(Owner)", [("lost-keys", "Role")]),
        (["A reason.", "tfoverride:ignore lost-keys"], []),
        ("Only a comment.", [("lost-keys", "Owner", "Role")]),
    ],
)
def test_json_comment_is_about_its_own_block(comment, expected, indent, module, run):
    blocks = {"a": {"tags": {"Team": "z"}, "//": comment}, "b": {"tags": {"x": 2}}}
    module(
        {
            "main.tf": BASE + 'resource "x_thing" "b" { tags = { x = 1, y = 2 } }',
            "override.tf.json": json.dumps({"resource": {"x_thing": blocks}}, indent=indent),
        }
    )
    assert findings(run) == [*expected, ("lost-keys", "y")]


def test_file_that_only_restates_is_redundant_unless_it_undoes_an_earlier_one(module, run):
    module({"main.tf": "locals { a = 1 }", "b_override.tf": "locals { a = (1) }"})
    assert findings(run) == [("redundant-override",)]
    module({"a_override.tf": "locals { a = 2 }"})
    assert findings(run) == [("shadowed",)]
