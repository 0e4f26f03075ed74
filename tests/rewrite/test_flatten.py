import json
from pathlib import Path

import pytest

from tfoverride.providers.schema import Schemas
from tfoverride.rewrite.errors import MergeError
from tfoverride.rewrite.flatten import as_hcl, flatten
from tfoverride.workspace.disk import Disk

SCHEMAS = Schemas.load(Disk(), str(Path(__file__).parent.parent / "cases" / "schemas.json"))


def resource(body, type="x_y"):
    return f'resource "{type}" "a" {{\n{body}}}\n'


def json_resource(body, type="x_y"):
    return json.dumps({"resource": {type: {"a": body}}})


@pytest.mark.parametrize(
    ("base", "override", "wanted"),
    [
        ("  a   = 1 # why\n  bcd = 2\n", "a = 3\n", "  a   = 3\n  bcd = 2\n"),
        ("  a = 1\n\n  b {}\n", "c = 2\n", "  a = 1\n  c = 2\n\n  b {}\n"),
        ("\ta = 1\n", "b {\n\tc = 1\n}\n", "\ta = 1\n\n\tb {\n\t\tc = 1\n\t}\n"),
        ("  b {}\n\n  a = 1\n\n  b {}\n", "b { c = 1 }\n", "  b { c = 1 }\n\n  a = 1\n"),
        ("  a = 1 # why\n", "a = <<E\n x\nE\n", "  a = <<E\n x\nE\n"),
        ("  for_each = {}\n", "count = 1\n", "  count = 1\n"),
        ("  a = 1 /* x\n y */\n", "b = 2\n", "  a = 1 /* x\n y */\n  b = 2\n"),
        ("  count = 1\n", "_ { count = 2 }\n", "  count = 1\n\n  _ {\n    count = 2\n  }\n"),
        (
            "  lifecycle { prevent_destroy = true }\n",
            "lifecycle { ignore_changes = all }\n",
            "  lifecycle {\n    prevent_destroy = true\n    ignore_changes  = all\n  }\n",
        ),
    ],
)
def test_only_overridden_text_changes(merged, base, override, wanted):
    merge = merged({"main.tf": f"# Top.\n{resource(base)}", "override.tf": resource(override)})
    assert flatten(merge).texts == {"main.tf": f"# Top.\n{resource(wanted)}"}


def test_line_ends_follow_the_base_except_in_a_heredoc(merged):
    base = "\ufeff# caf\udce9\r\nlocals {\r\n  a = 1\r\n}"
    merge = merged({"main.tf": base, "override.tf": "locals {\na = [\n  <<E\nx\nE\n]\n}\n"})
    wanted = base.replace("1", "[\r\n    <<E\nx\nE\r\n  ]")
    assert flatten(merge).texts == {"main.tf": wanted}


def test_a_one_line_block_stays_on_one_line_if_it_can(merged):
    merge = merged({"main.tf": "locals { a = 1 }\n", "override.tf": "locals { a = 2 }\n"})
    assert flatten(merge).texts == {"main.tf": "locals { a = 2 }\n"}
    assert flatten(merge, origins=True).texts["main.tf"] == "locals {\n  a = 2 # override.tf:1\n}\n"


def test_an_origin_stands_above_what_takes_several_lines(merged):
    merge = merged({"main.tf": resource("  a = 1\n"), "override.tf": resource("  a = [\n  ]\n")})
    wanted = resource("  # override.tf:2\n  a = [\n  ]\n")
    assert as_hcl(merge, origins=True).texts == {"main.tf": wanted}


@pytest.mark.parametrize(
    ("value", "native"),
    [
        ("${var.a + 1}", "var.a + 1"),
        ("${var.a\n+ 1}", "(var.a\n+ 1)"),
        ('a "${f("b")}" $${c}\n', r'"a \"${f("b")}\" $${c}\n"'),
        ("${~ var.a ~} ", '"${var.a}${""}"'),
        ("$ ${~ var.a}", r'"\u0024${var.a}"'),
        ("%{ if var.a }\\%{ endif }", r'"%{ if var.a }\\%{ endif }"'),
        ([1e3, -1, None, "for"], '[1000.0, -1, null, "for"]'),
        ({"${var.k}": 1, "for": 2}, '{\n    (var.k) = 1\n    "for"   = 2\n  }'),
    ],
)
def test_json_values_become_native(merged, value, native):
    override = json.dumps({"locals": {"a": value}})
    merge = merged({"main.tf": "locals {\n  a = 1\n}\n", "override.tf.json": override})
    assert flatten(merge).texts == {"main.tf": f"locals {{\n  a = {native}\n}}\n"}


@pytest.mark.parametrize(
    ("native", "value"),
    [
        ('"$${a} \\"b\\""', '$${a} "b"'),
        ('"a\\t${var.b}"', "a\t${var.b}"),
        ("<<-E\n  a ${var.b}\n  E", "a ${var.b}\n"),
        ("var.a ? 1 : <<E\nx\nE", "${var.a ? 1 : <<E\nx\nE\n}"),
        ("{ a = [-1, 007] }", {"a": [-1, "${007}"]}),
        ("{ a = 1, a = 2 }", "${{ a = 1, a = 2 }}"),
    ],
)
def test_native_values_go_into_a_json_base(merged, native, value):
    base = '{"locals": {"//": "kept",  "a": 1,  "b":2.50}}'
    merge = merged({"main.tf.json": base, "override.tf": f"locals {{\na = {native}\n}}\n"})
    (text,) = flatten(merge).texts.values()
    assert json.loads(text)["locals"]["a"] == value
    assert text.startswith('{"locals": {"//": "kept",  "a": ')
    assert text.endswith(',  "b":2.50}}')


def test_a_block_with_unsettled_json_moves_to_a_json_file(merged):
    base = resource('  a = var.a\n  lifecycle { ignore_changes = [a["b"]] }\n')
    files = {"main.tf": base, "merged.tofu": "", "override.tf.json": json_resource({"b": {"c": 1}})}
    merge = merged(files)
    texts = flatten(merge).texts
    assert texts["main.tf"] == "/* resource x_y a is in merged2.tf.json. */\n"
    body = {"a": "${var.a}", "lifecycle": {"ignore_changes": ['a["b"]']}, "b": {"c": 1}}
    assert json.loads(texts["merged2.tf.json"]) == json.loads(json_resource(body))
    assert "# JSON does not tell" in as_hcl(merge).texts["main.tf"]


def test_a_schema_or_a_native_spelling_keeps_the_block_native(merged):
    override = json_resource({"root_block_device": {"tags": {"a": 1}}}, "aws_instance")
    wanted = "  root_block_device {\n    tags = {\n      a = 1\n    }\n  }\n"
    for base, schemas in (("", SCHEMAS), ("  root_block_device { tags = {} }\n", None)):
        files = {"main.tf": resource(base, "aws_instance"), "override.tf.json": override}
        texts = flatten(merged(files, schemas=schemas)).texts
        assert texts == {"main.tf": resource(wanted, "aws_instance")}


def test_native_blocks_leave_a_json_base_which_might_read_them_as_an_argument(merged):
    merge = merged({"main.tf.json": json_resource({"a": 1}), "override.tf": resource("b {}\n")})
    wanted = {"main.tf.json": "{}", "merged.tf": resource("  a = 1\n\n  b {}\n")}
    assert flatten(merge) == (wanted, [])


def test_blocks_that_must_be_json_keep_their_order_and_get_a_note(merged):
    blocks = 'b { n = 1 }\ndynamic "b" {\nfor_each = []\ncontent {}\n}\nb { n = 2 }\n'
    merge = merged({"main.tf.json": json_resource({"a": {}}), "override.tf": resource(blocks)})
    texts, notes = flatten(merge)
    body = json.loads(texts["main.tf.json"], object_pairs_hook=list)[0][1][0][1][0][1]
    assert [key for key, _ in body] == ["a", "b", "dynamic", "b"]
    assert notes[0].startswith("override.tf:2: wrote `b` as JSON")


def test_a_check_block_moves_with_its_data_block(merged):
    base = 'check "c" {\n  data "x_y" "a" {}\n}\n'
    override = '{"data": {"x_y": {"a": {"b": {}}}}}'
    texts = flatten(merged({"main.tf": base, "override.tf.json": override})).texts
    assert json.loads(texts["merged.tf.json"]) == {"check": {"c": json.loads(override)}}


def test_settings_go_to_the_terraform_block_that_has_their_kind(merged):
    providers = "terraform {\n  required_providers {\n    a = {}\n  }\n}\n"
    override = 'terraform { required_version = "> 1" }\nterraform { required_version = "< 9" }\n'
    files = {"a.tf": "terraform {}\n", "b.tf": providers}
    texts = flatten(
        merged(files | {"override.tf": override + providers.replace("a =", "b =")})
    ).texts
    assert texts == {
        "a.tf": 'terraform {\n  required_version = "> 1"\n}\n',
        "b.tf": providers.replace("a = {}", "a = {}\n    b = {}"),
        "merged.tf": 'terraform {\n  required_version = "< 9"\n}\n',
    }


def test_each_version_constraint_of_one_file_gets_a_block(merged):
    override = "\n".join(f'terraform {{\n  required_version = "> {n}"\n}}\n' for n in range(3))
    assert flatten(merged({"override.tf": override})).texts == {"merged.tf": override}


def test_empty_blocks_that_an_override_adds_are_kept(merged):
    override = 'terraform {\n  encryption {\n    method "unencrypted" "a" {}\n  }\n}\n'
    override += '\nprovider "a" {}\n'
    assert flatten(merged({"override.tf": override}, "opentofu")).texts == {"merged.tf": override}


def test_a_module_with_nothing_left_keeps_one_file(merged):
    assert flatten(merged({"override.tf": ""})).texts == {"merged.tf": ""}


def test_the_comments_of_annotate_go_with_the_override_files(merged):
    base = "locals {\n  # tfoverride: overridden by override.tf\n  a = 1\n}\n"
    merge = merged({"main.tf": base, "override.tf": "locals { a = 2 }"})
    assert flatten(merge).texts == {"main.tf": "locals {\n  a = 2\n}\n"}


@pytest.mark.parametrize(
    ("base", "override"), [("b {}\n", "b = []\n"), ("permission = 1\n", "permision = 2\n")]
)
def test_what_only_a_schema_settles_is_refused(merged, base, override):
    with pytest.raises(MergeError, match=r"override\.tf:2") as refusal:
        flatten(merged({"main.tf": resource(base), "override.tf": resource(override)}))
    assert "--schema" in refusal.value.diagnostics[0].help


def test_enabled_beats_for_each_unless_the_block_is_referred_to(merged):
    base = resource("  lifecycle { enabled = true }\n")
    files = {"main.tf": base, "override.tf": resource("for_each = {}\n")}
    assert flatten(merged(files, "opentofu")).texts == {"main.tf": base}
    with pytest.raises(MergeError, match=r"use\.tf:1: `x_y\.a` cannot be written"):
        flatten(merged({"use.tf": "locals { a = x_y.a }"}, "opentofu"))


def test_an_empty_json_list_is_only_printed_as_left_out(merged):
    merge = merged({"main.tf": resource("b {}\n"), "override.tf.json": json_resource({"b": []})})
    with pytest.raises(MergeError, match="only the provider's schema tells"):
        flatten(merge)
    texts, (note,) = as_hcl(merge)
    assert texts == {"main.tf": resource("b {}\n")}
    assert "--schema" in note
