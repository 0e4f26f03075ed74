"""How the difference inside one value reads."""

import deepdiff
import pytest

ID = "terraform_data.table.id"
LONG = "x" * 110


def statement(action, resource='"*"'):
    return f'{{ Effect = "Allow", Sid = "{LONG}", Action = {action}, Resource = {resource} }}'


def policy(*statements):
    return f'jsonencode({{ Version = "2012-10-17", Statement = [{", ".join(statements)}] }})'


READ = statement('["s3:Get", "s3:List"]', ID)
LOGS = '{ Effect = "Deny", Action = "logs:*" }'
CASES = {
    "an element in a document with an unknown": (
        policy(LOGS, READ),
        policy(LOGS, statement('["s3:Get", "s3:List", "s3:Put"]', ID)),
        ["input, as JSON:", '+ Statement[1].Action[2]: "s3:Put"'],
    ),
    "an edited statement beside a new one": (
        policy(READ),
        policy(LOGS, statement('["s3:Get"]', ID)),
        [
            "input, as JSON:",
            '+ Statement[0]: { Action = "logs:*", Effect = "Deny" }',
            '- Statement[1].Action[1]: "s3:List"',
        ],
    ),
    "another order": (
        policy(LOGS, READ),
        policy(READ, LOGS),
        ["input, as JSON:", "Statement: reordered only"],
    ),
    "an emptied policy": (
        policy(statement('"sts:*"', ID)),
        policy(),
        [
            "input, as JSON:",
            '- Statement[0].Action: "sts:*"',
            '- Statement[0].Effect: "Allow"',
            '- Statement[0].Resource: "(unknown)"',
            f'- Statement[0].Sid: "{LONG}"',
        ],
    ),
    "a new document": ("null", "jsonencode({ a = 1.5 })", ["input, as JSON:", "+ a: 1.5"]),
    "new text that only looks like a document": (
        "null",
        f'"{{ \\"a\\": {LONG}{LONG}"',
        ["input:", "- null", f'+ "{{ "a": {LONG}{LONG}"'],
    ),
    "a document in a document": (
        "{ a = jsonencode({ b = jsonencode({ c = 1 }) }) }",
        "{ a = jsonencode({ b = jsonencode({ c = 2 }) }) }",
        ["input.a, as JSON: b, as JSON:", "c: 1 -> 2"],
    ),
    "layout": (
        "jsonencode({ a = 1 })",
        '"{ \\"a\\": 1 }"',
        ["input: the same JSON in another layout"],
    ),
    "YAML with an unknown": (
        f'"id: ${{{ID}}}\\npod:\\n  replicas: 2\\n"',
        f'"id: ${{{ID}}}\\npod:\\n  replicas: 3\\n"',
        ["input, as YAML:", "pod.replicas: 2 -> 3"],
    ),
    "a comment in YAML": (
        '"# old\\na: 1\\n"',
        '"# new\\na: 1\\n"',
        ["input, by line:", "- 1: # old", "+ 1: # new"],
    ),
    "YAML with an alias": (
        '"a: &x [1]\\nb: *x\\n"',
        '"a: &x [2]\\nb: *x\\n"',
        ["input, by line:", "- 1: a: &x [1]", "+ 1: a: &x [2]"],
    ),
    "a script": (
        '"#!/bin/sh\\necho a: b\\n"',
        '"#!/bin/sh\\necho a: b\\nrm \\"$1\\"\\n"',
        ["input, by line:", '+ 3: rm "$1"'],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_an_edit_reads_as_the_part_that_differs(case, module, run):
    old, new, expected = CASES[case]
    base = 'resource "terraform_data" "table" {}\nresource "terraform_data" "a" { input = local.v }'
    module({"main.tf": f"{base}\nlocals {{ v = {old} }}", "override.tf": f"locals {{ v = {new} }}"})
    section = run("preview").out.partition("~   terraform_data.a ")[2].partition("\n\n")[0]
    assert [" ".join(line.split()) for line in section.splitlines()[1:]] == expected


def test_a_value_is_shown_only_where_its_source_does_not_say_it(module, run):
    def files(name, literal, looped):
        return {
            name: f"""
                resource "terraform_data" "literal" {{ input = jsonencode({{ a = "{literal}" }}) }}
                resource "terraform_data" "looped" {{
                  input = jsonencode([for each in {looped} : {{ who = each }}])
                }}
            """
        }

    names = {"names.tf": 'locals {\n some = ["ci"]\n none = []\n}'}
    module(files("main.tf", "x", "local.some") | files("override.tf", "y", "local.none") | names)
    effects = run("preview").words.partition("Changed indirectly")[2]
    assert '- [0]: { who = "ci" }' in effects and "terraform_data.literal" not in effects


def test_instances_that_change_alike_are_compared_once(module, run, monkeypatch):
    calls = []
    compare = deepdiff.DeepDiff
    monkeypatch.setattr(deepdiff, "DeepDiff", lambda *a, **k: calls.append(a) or compare(*a, **k))
    resource = f"""
        resource "terraform_data" "a" {{
          count = 50
          input = concat(local.zones, ["{LONG}${{count.index}}"])
        }}
    """
    base = resource + 'locals { zones = ["old", "kept"] }'
    module({"main.tf": base, "override.tf": 'locals { zones = ["kept", "new"] }'})
    assert '(50 instances) - input[0]: "old" + input[1]: "new"' in run("preview").words
    # One is for the elements that the local loses.
    assert len(calls) == 2


@pytest.mark.parametrize("wrap", ["{}", "[{}]"])
def test_numbers_that_round_alike_keep_their_digits(wrap, module, run):
    old, new = "123456789012345678901", "123456789012345678902"
    base, override = (f"locals {{ v = {wrap.format(number)} }}" for number in (old, new))
    reader = 'resource "terraform_data" "a" { input = local.v }'
    module({"main.tf": base, "reader.tf": reader, "override.tf": override})
    assert f"{old} -> {new}" in run("preview").words
