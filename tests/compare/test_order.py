"""When generated blocks count as reordered, and what is said about it."""

import pytest

from tests.evaluate.hcl import block, call, dynamic, local, variable
from tests.evaluate.support import CASES, Sides, module, plain
from tfoverride.values.value import Mark

ELEVEN = str(list("abcdefghijk")).replace("'", '"')


def resource(*lines):
    return block('resource "x_y" "r"', *lines)


def parts(collection):
    return resource(dynamic("part", collection, "name = part.value"))


def orders(found):
    return ["".join(plain(label)[-1] for label in side) for side in (found.before, found.after)]


def place(span):
    return span.source.path.rpartition("/")[2], span.text


@pytest.mark.parametrize(
    ("case", "before", "after", "walks", "at"),
    [
        ("by-name-to-by-id", "ABCD", "CBDA", "map", "keyed"),
        ("eleventh-rule", "ADBCEFGHIJ", "ADKBCEFGHIJ", "map", "default"),
        ("list-to-set", "ADBCEFGHIJK", "BCKDAEFGHIJ", "set", "for_each"),
        ("zero-padded-fix", "ADKBCEFGHIJ", "ADBCEFGHIJK", "map", "for_each"),
    ],
)
def test_recorded_case_gives_both_orders_and_the_cause(case, before, after, walks, at):
    (found,) = Sides(CASES / "values" / f"order-{case}" / "module").impact().reorderings
    assert orders(found) == [before, after]
    assert found.walks == walks
    assert place(found.at) == ("override.tf", at)


def test_insertion_moves_nothing():
    assert Sides(CASES / "values/order-insert-in-middle/module").impact().reorderings == []


def test_map_by_name_is_walked_in_key_order():
    (found,) = Sides(CASES / "reports/dynamic-order-changed-by-map/module").impact().reorderings
    assert [plain(label) for label in found.after] == ["app", "mount", "users"]
    assert (found.at.line, found.walks) == (3, "map")


def test_set_typed_blocks_have_no_order_under_a_schema():
    folder = CASES / "values/set-typed-block/module"
    assert Sides(folder, schema=CASES / "schemas.json").impact().reorderings == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["a", "b", "c"]', '["c"]'),
        ('["a", "b"]', '["d", "c"]'),
        ('{ a = "x", b = "y" }', '{ a = "y", b = "x", c = "z" }'),
        ('toset(["b", "c"])', 'toset(["b", "c", "a"])'),
        ("[]", '{ for n in ["b", "a"] : n => n }'),
        ("var.unset", f"{{ for i, n in {ELEVEN} : i => n }}"),
    ],
    ids=["removed", "all new", "map values", "set already", "none before", "unknown before"],
)
def test_change_that_moves_no_block_is_quiet(before, after, tmp_path):
    main = parts("local.x") + variable("unset") + local(before)
    assert module(tmp_path, main, local(after)).impact().reorderings == []


def test_type_that_becomes_a_set_is_blamed(tmp_path):
    main = parts("var.v") + variable("v", "type = list(string)", 'default = ["b", "a"]')
    (found,) = module(tmp_path, main, variable("v", "type = set(string)")).impact().reorderings
    assert (orders(found), place(found.at)) == (["ba", "ab"], ("override.tf", "type"))


def test_static_blocks_are_matched_with_generated_ones(tmp_path):
    main = resource('part { name = "b" }', 'part { name = "a" }')
    (found,) = module(tmp_path, main, parts('toset(["b", "a"])')).impact().reorderings
    assert orders(found) == ["ba", "ab"]


def test_new_blocks_keyed_by_position_are_out_of_order_from_the_eleventh(tmp_path):
    override = parts(f"{{ for i, n in {ELEVEN} : i => n }}")
    (found,) = module(tmp_path, resource(), override).impact().reorderings
    assert orders(found) == ["", "abkcdefghij"]


def test_list_is_followed_into_a_child_and_reported_once(tmp_path):
    main = call("count = 2", "v = { for i, n in local.x : i => n }") + local('["a", "b"]')
    files = {"m/main.tf": variable("v") + parts("var.v")}
    (found,) = module(tmp_path, main, local(ELEVEN), files).impact().reorderings
    assert (found.block, place(found.at)) == ("module.m.x_y.r", ("override.tf", "x"))


def test_blocks_inside_another_block_are_compared(tmp_path):
    main = resource(block("outer", dynamic("part", "local.x", "name = part.value")))
    sides = module(tmp_path, main + local('["b", "a"]'), local('toset(["b", "a"])'))
    assert [found.name for found in sides.impact().reorderings] == ["outer.part"]


def test_secret_keys_and_labels_stay_marked(tmp_path):
    main = parts("local.x") + local('["a", "b"]')
    override = local('sensitive({ 731 = "a", 4242 = "b" })')
    (found,) = module(tmp_path, main, override).impact().reorderings
    assert all(label.has(Mark.SENSITIVE) for label in found.after)
