"""Comments travel with their setting when overrides are folded in."""

import json
import re
from random import Random

import pytest

from tests.conformance.generate import generate
from tfoverride.rewrite.errors import MergeError
from tfoverride.rewrite.flatten import as_hcl, flatten
from tfoverride.source import Source
from tfoverride.syntax.equivalence import meaning
from tfoverride.syntax.parser import parse_file

SKIP = "# checkov:skip=CKV_1:why"


def resource(body):
    return f'resource "x_y" "a" {{\n{body}}}\n'


@pytest.mark.parametrize(
    ("base", "override", "wanted"),
    [
        ("  a = 1 # old\n", "a = 2 # new\n", "  a = 2 # new\n"),
        ("  # old\n  a = 1\n", "// new\n/* too */\na = 2\n", "  // new\n  /* too */\n  a = 2\n"),
        ("  # Part.\n\n  # old\n  a = 1\n", "a = 2\n", "  # Part.\n\n  a = 2\n"),
        ("  a = 1 # same\n", "# new\na = 1 # same\n", "  # new\n  a = 1 # same\n"),
        (
            "  a = 1 # kept\n",
            "b = /* in */ 2 # new\n",
            "  a = 1 # kept\n  /* in */\n  b = 2 # new\n",
        ),
        ("  a = 1\n", "a = [\n] # new\n", "  # new\n  a = [\n  ]\n"),
        ("  b {} # old\n  # old\n  b {}\n", "b { c = 1 } # new\n", "  b { c = 1 } # new\n"),
        ("  a = 1\n", "a = 2\n\n# loose\n", "  # loose\n  a = 2\n"),
        (f"  {SKIP}\n  a = 1\n", "a = 2\n", f"  {SKIP}\n  a = 2\n"),
        ("  a = 1\n", f"{SKIP}\n", f"  {SKIP}\n  a = 1\n"),
        ("  a = 1\n", "# why\n# tfoverride:ignore lost-keys\na = 2\n", "  # why\n  a = 2\n"),
        ("  # old\n  for_each = {}\n", "count = 1\n", "  count = 1\n"),
        (
            "  lifecycle { prevent_destroy = true } # old\n",
            "# Why.\nlifecycle { prevent_destroy = false } # new\n",
            "  # Why.\n  lifecycle {\n    prevent_destroy = false # new\n  }\n",
        ),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_setting_brings_its_comments_and_takes_the_old_away(
    merged, base, override, wanted, newline
):
    base, wanted = (resource(body).replace("\n", newline) for body in (base, wanted))
    merge = merged({"main.tf": base, "override.tf": resource(override)})
    assert flatten(merge).texts == {"main.tf": wanted}


def test_a_setting_that_loses_leaves_only_what_is_about_the_block(merged):
    files = {"main.tf": resource("  a = 1\n"), "b_override.tf": resource("a = 3\n")}
    merge = merged(files | {"a_override.tf": resource(f"{SKIP}\na = 2 # lost\n")})
    assert flatten(merge).texts == {"main.tf": resource(f"  {SKIP}\n  a = 3\n")}


def test_comments_between_blocks_go_above_the_next_but_a_shared_heading_does_not(merged):
    directive = "# tflint-ignore: x\n"
    base = f"# Licence.\n\n{directive}{resource('')}locals {{\n  a = 1\n  b = 1\n}}\n"
    override = f"# Licence.\n\n# One.\n\n# Two.\n{resource('')}# Three.\nlocals {{ b = 2 }}"
    wanted = base.replace(directive, f"# One.\n# Two.\n{directive}")
    wanted = wanted.replace("b = 1", "# Three.\n  b = 2")
    assert flatten(merged({"main.tf": base, "override.tf": override})).texts == {"main.tf": wanted}


def test_comments_cross_between_the_syntaxes(merged):
    in_json = '{"resource": {"x_y": {"a": {"//": "json", "a": 1}}}}'
    native = resource('  a = [ # in\n  "# text"] # new\n')
    texts = flatten(merged({"main.tf.json": in_json, "override.tf": native})).texts
    body = json.loads(texts["main.tf.json"])["resource"]["x_y"]["a"]
    assert body == {"//": ["json", "in", "new"], "a": ["# text"]}
    texts = flatten(
        merged({"z_override.tf.json": in_json, "override.tf": resource("b {}\n")})
    ).texts
    assert texts["merged.tf"].count("# json") == 2


NESTED = {"resource": {"x_y": {"a": {"b": {"//": "why", "c": 1}}}}}


@pytest.mark.parametrize(
    ("name", "override"),
    [
        ("override.tf.json", {"//": "why", "locals": {"a": 2}}),
        ("override.tf.json", [{"//": ["", "why"]}, {"resource": {"x_y": {"a": {"d": 1}}}}]),
        ("override.tf.json", {"//": {"why": 1}, "locals": {"a": 2}}),
        ("override.tf.json", {"//": "why", "resource": {"x_y": {"a": []}}}),
        ("override.tf.json", {"//": "why"}),
        ("override.tf.json", NESTED),
        ("override.tf", "# why\n"),
        ("override.tf", "locals {\n  # why\n}\n"),
        ("override.tf", resource("lifecycle {\n  # why\n}\n")),
        ("override.tf", "# why\n# why\nlocals { a = 2 }\n"),
        ("a_override.tf", "# why\nlocals { z = 2 }\n"),
    ],
)
def test_a_comment_that_is_about_no_lost_setting_is_kept(merged, name, override):
    text = override if isinstance(override, str) else json.dumps(override)
    base = resource("  b {}\n") + "locals {\n  a = 1\n  z = 1\n}\n"
    merge = merged({"main.tf": base, "z_override.tf": "locals { z = 3 }", name: text})
    for written in (flatten(merge), as_hcl(merge)):
        assert "".join(written.texts.values()).count("why") == text.count("why")


def test_a_json_base_gets_the_comments_of_a_json_local(merged):
    override = '{"//": "top", "locals": {"//": "own", "a": 2}}'
    merge = merged({"main.tf.json": '{"locals": {"a": 1}}', "override.tf.json": override})
    (text,) = flatten(merge).texts.values()
    assert json.loads(text) == {"locals": {"//": ["top", "own"], "a": 2}}


def test_comments_on_any_line_change_no_meaning(merged, tmp_path):
    def commented(name, text):
        if name.endswith(".json") or "<<" in text or "/*" in text:
            return text
        kinds = ["\n", "\n", " # a\n", "\n// b\n", " /* c\n*/\n", "\n\n# d\n\n", f"\n{SKIP}\n"]
        return re.sub("(?m)^([^#/\r\n]*)\r?\n", lambda line: line[1] + random.choice(kinds), text)

    def meanings(files):
        texts = flatten(merged(files)).texts
        parsed = [parse_file(Source(n, text)) for n, text in texts.items() if n.endswith(".tf")]
        assert not any(each.errors for each in parsed)
        return [meaning(each.items) for each in parsed]

    compared = 0
    for seed in range(60):
        random = Random(seed)
        for path in tmp_path.glob("*.t*"):
            path.unlink()
        files = generate(random, "terraform").files
        try:
            plain = meanings(files)
        except MergeError:
            continue
        assert meanings({name: commented(name, text) for name, text in files.items()}) == plain
        compared += 1
    assert compared > 30
