"""Effects, their causes and their cost."""

import pytest

from tests.evaluate.hcl import block, call, data, local, output, variable
from tests.evaluate.support import module, plain
from tfoverride.engines import OPENTOFU
from tfoverride.records import astuple
from tfoverride.values.value import Mark

REMOTE = block('module "net"', 'source = "example/net/aws"', 'version = "1.0.0"', "size = local.x")
CHILD = {"m/main.tf": variable("n", "default = 1") + data("r", "count = var.n") + output("var.n")}


def effects(*arguments, **options):
    return {effect.address: effect for effect in module(*arguments, **options).impact().effects}


def actions(*arguments, **options):
    return {address: effect.action for address, effect in effects(*arguments, **options).items()}


def test_effects_come_in_the_order_of_a_plan(tmp_path):
    main = output("local.x") + call("n = local.x") + data("r", "count = local.x") + local("9")
    assert list(effects(tmp_path, main, local("11"), CHILD)) == [
        "terraform_data.r[9]",
        "terraform_data.r[10]",
        "module.m.terraform_data.r[9]",
        "module.m.terraform_data.r[10]",
        "output.o",
    ]


def test_through_names_only_the_overrides_that_make_the_difference(tmp_path):
    main = variable("a", "default = 1") + variable("b", "default = { k = 1, other = 1 }")
    main += data("r", "input = [var.a, var.b.k]", "triggers_replace = 1")
    override = variable("a", "default = 2") + variable("b", "default = { k = 1, other = 2 }")
    (effect,) = effects(tmp_path, main, override + data("r", "triggers_replace = 2")).values()
    assert effect.through == ("var.a",)
    assert {name: change.direct for name, change in effect.arguments.items()} == {
        "input": False,
        "triggers_replace": True,
    }


def test_override_in_a_child_is_named_with_its_path(tmp_path):
    files = CHILD | {"m/override.tf": variable("n", "default = 2")}
    impact = module(tmp_path, call('for_each = toset(["a"])'), "", files).impact()
    (effect,), (expansion,) = impact.effects, impact.expansions
    assert effect.address == 'module.m["a"].terraform_data.r[1]'
    assert (effect.block, effect.through) == ("module.m.terraform_data.r", ("module.m.var.n",))
    assert astuple(expansion)[-4:] == ("count", ["[0]"], ["[0]", "[1]"], ("module.m.var.n",))


def test_instances_of_a_removed_module_instance_are_removed(tmp_path):
    found = effects(tmp_path, call("count = local.x") + local("2"), local("1"), CHILD)
    assert {a: (e.action, e.through) for a, e in found.items()} == {
        "module.m[1].terraform_data.r[0]": ("removed", ("local.x",))
    }


def test_enabled_removes_the_only_instance(tmp_path):
    main = data("r", block("lifecycle", "enabled = local.x")) + local("true")
    impact = module(tmp_path, main, local("false"), engine=OPENTOFU).impact()
    assert [(e.address, e.action) for e in impact.effects] == [("terraform_data.r", "removed")]
    assert astuple(impact.expansions[0])[-4:-1] == ("enabled", [""], [])


def test_unknown_may_change_only_if_one_of_its_inputs_changes(tmp_path):
    main = block('resource "x_y" "r"', "count = 2", "size = local.x[count.index]")
    main += output("x_y.r[0].id", "first") + output("x_y.r[1].id", "second") + local("[1, 1]")
    found = effects(tmp_path, main, local("[1, 2]"))
    assert {a: e.action for a, e in found.items()} == {
        "x_y.r[1]": "changed",
        "output.second": "may-change",
    }
    assert "x_y.r" in found["output.second"].reason


def test_id_of_terraform_data_follows_only_its_triggers(tmp_path):
    main = data("r", "input = 1") + output("terraform_data.r.id", "id")
    main += output("terraform_data.r.output")
    assert list(effects(tmp_path, main, data("r", "input = 2")))[1:] == ["output.o"]
    assert "output.id" in effects(tmp_path, main, data("r", "triggers_replace = 2"))


def test_default_that_an_unknown_input_beats_changes_nothing(tmp_path):
    files = {"m/main.tf": variable("n", "default = 1") + data("r", "input = var.n")}
    files["m/override.tf"] = variable("n", "default = 2")
    assert effects(tmp_path, variable("v") + call("n = var.v"), "", files) == {}


def test_unknown_instances_give_one_effect_for_the_block(tmp_path):
    main = variable("v") + data("r", "count = var.v * local.x") + local("1")
    (effect,) = effects(tmp_path, main, local("2")).values()
    assert (effect.address, effect.action) == ("terraform_data.r", "may-change")
    assert (effect.reason, effect.through) == ("`var.v` has no value", ("local.x",))


def test_change_inside_a_module_with_unknown_instances_may_happen(tmp_path):
    main = variable("v") + call("count = var.v", "n = local.x") + local("1")
    assert actions(tmp_path, main, local("2"), CHILD) == {
        "module.m[*].terraform_data.r[1]": "may-change"
    }


def test_call_that_cannot_be_read_shows_its_changed_inputs(tmp_path):
    override = local("2") + block('module "net"', 'version = "2.0.0"')
    found = effects(tmp_path, REMOTE + local("1") + output("module.net.id"), override)
    changes = found["module.net"].arguments
    assert {name: (plain(c.before), plain(c.after)) for name, c in changes.items()} == {
        "version": ("1.0.0", "2.0.0"),
        "size": (1, 2),
    }
    assert "not installed" in found["module.net"].reason
    assert found["output.o"].action == "may-change"


def test_override_inside_an_installed_module_is_followed(tmp_path):
    record = {"Key": "net", "Source": "registry.terraform.io/example/net/aws", "Version": "1.0.0"}
    files = {
        ".terraform/modules/modules.json": {
            "Modules": [record | {"Dir": ".terraform/modules/net"}]
        },
        ".terraform/modules/net/main.tf": variable("size") + data("r", "input = var.size"),
        ".terraform/modules/net/override.tf": data("r", "input = 5"),
    }
    found = actions(tmp_path, REMOTE + local("1"), "", files)
    assert found == {"module.net.terraform_data.r": "changed"}


def test_base_that_fails_alone_is_unknown_with_a_reason(tmp_path):
    impact = module(tmp_path, local("[][0]") + output("local.x"), local("1")).impact()
    assert impact.failures == []
    assert "main.tf:1" in impact.effects[0].arguments["value"].before.reason


def test_null_and_no_argument_are_the_same(tmp_path):
    assert effects(tmp_path, data("r"), data("r", "input = null")) == {}


def test_list_and_tuple_with_the_same_elements_are_the_same(tmp_path):
    assert effects(tmp_path, local("[1]") + output("local.x"), local("tolist([1])")) == {}


@pytest.mark.parametrize(
    "files",
    [
        {"more.tf": output("local./* why */x")},
        {"more.tf.json": '{"output": {"o": {"value": "${local.\\u0078}"}}}'},
        {"more.tf": output('"é${local.x}"')},
    ],
)
def test_reference_is_found_however_it_is_spelt(files, tmp_path):
    assert list(effects(tmp_path, local("1"), local("2"), files)) == ["output.o"]


def test_keys_of_a_masked_collection_stay_out_of_addresses(tmp_path):
    def mask(merge, target, name, value):
        return value.marked(Mark.MASKED if target.address.type == "locals" else 0)

    main = data("r", "for_each = local.x", "input = each.key") + local("{}")
    impact = module(tmp_path, main, local("{ canary = 1 }"), mask=mask).impact()
    assert impact.effects[0].address == "terraform_data.r[(sensitive)]"
    assert impact.effects[0].arguments["input"].after.has(Mark.MASKED)
    assert impact.expansions[0].after == ["[(sensitive)]"]


def steps_spent(directory, main):
    sides = module(directory, main + local("1", "x0"), local("2", "x0"))
    assert sides.impact().effects
    budget = sides.after.runtime.budget
    return budget.steps - budget.left


def test_untouched_blocks_are_not_evaluated(tmp_path):
    untouched = "".join(data(f"r{n}", "count = 50", "input = count.index") for n in range(50))
    alone = steps_spent(tmp_path, output("local.x0"))
    assert steps_spent(tmp_path, output("local.x0") + untouched) == alone


def test_work_grows_in_step_with_a_long_chain(tmp_path):
    def chain(length):
        links = (local(f"local.x{n} + local.x{n}  * 0", f"x{n + 1}") for n in range(length))
        return "".join(links) + output(f"local.x{length}")

    assert steps_spent(tmp_path, chain(2000)) <= 10 * steps_spent(tmp_path, chain(200))
