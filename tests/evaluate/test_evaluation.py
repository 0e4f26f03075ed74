"""References, nested blocks, schemas and child modules."""

import pytest

from tests.evaluate.hcl import block, call, data, dynamic, local, output, variable
from tests.evaluate.support import CASES, module, plain
from tfoverride.lang.errors import EvalError
from tfoverride.merge.model import Side
from tfoverride.merge.slots import Slot, meta_slot
from tfoverride.module.address import Address
from tfoverride.providers.versions import allows
from tfoverride.values.value import Mark

UNKNOWN = {"$unknown": True}
RESOURCE = Address("resource", ("x_y", "r"))


def resource(*lines):
    return block('resource "x_y" "r"', *lines)


def setting(sides, name):
    return sides.after.setting((), RESOURCE, Slot((name,), is_meta=False))


def test_static_and_generated_blocks_keep_their_order(tmp_path):
    inner = dynamic("b", "item.value", 'v = "${item.key}${b.value}"')
    main = resource(
        "a { n = 1 }", dynamic("a", "{ y = [1, 2], x = [] }", inner, iterator="item"), "a { n = 2 }"
    )
    assert plain(setting(module(tmp_path, main), "a")) == [
        {"n": 1},
        {},
        {"b": [{"v": "y1"}, {"v": "y2"}]},
        {"n": 2},
    ]


def test_unknown_for_each_makes_the_blocks_unknown(tmp_path):
    sides = module(tmp_path, variable("v") + resource("a {}", dynamic("a", "var.v")))
    assert setting(sides, "a").reason == "`var.v` has no value"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x_y.r.name", "a"),
        ("resource.x_y.r.name", "a"),
        ("[x_y.r][0].name", "a"),
        ("x_y.r.id", UNKNOWN),
        ("x_y.r.nothing", UNKNOWN),
        ("x_y.r.disk[0].size", 8),
        ("x_y.r.disk.size", 8),
        ("x_y.r.disk[0].id", UNKNOWN),
        ("x_y.r.disk[1].size", UNKNOWN),
        ("x_y.r.disk", UNKNOWN),
        ("x_y.r.pending[0].size", UNKNOWN),
    ],
)
def test_resource_without_a_schema_has_what_is_set(text, value, tmp_path):
    main = resource(
        'name = "a"', "nothing = null", "disk { size = 8 }", dynamic("pending", "var.v")
    )
    assert module(tmp_path, main + variable("v")).data(text) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("local_sensitive_file.r.filename", "1"),
        ("local_sensitive_file.r.source", None),
        ("local_sensitive_file.r.id", UNKNOWN),
        ("issensitive(local_sensitive_file.r.content)", True),
        ("[for s in archive_file.r.source : s.content]", ["a", "b"]),
    ],
)
def test_schema_settles_types_nulls_and_sets(text, value, tmp_path):
    sources = dynamic("source", '["b", "a", "b"]', "content = source.value", 'filename = "f"')
    main = block('resource "local_sensitive_file" "r"', "filename = 1", 'content = "a"')
    main += block('resource "archive_file" "r"', 'type = "zip"', 'output_path = "z"', sources)
    assert module(tmp_path, main, schema=CASES / "schemas.json").data(text) == value


def test_older_provider_may_fill_in_any_unset_attribute(tmp_path):
    optional = {"type": "string", "optional": True}
    body = {"block": {"attributes": {"id": optional | {"computed": True}, "tenancy": optional}}}
    providers = {"hashicorp/x": {"resource_schemas": {"x_y": body}}}
    files = {"schema": {"format_version": "1.0", "provider_schemas": providers}}
    sides = module(tmp_path, resource(), "", files, schema=tmp_path / "schema")
    assert sides.data("x_y.r.tenancy") == UNKNOWN


def test_only_the_argument_that_is_asked_for_is_evaluated(tmp_path):
    sides = module(tmp_path, resource("good = 1", "bad = [][0]"))
    assert sides.data("x_y.r.good") == 1
    with pytest.raises(EvalError, match=r"main\.tf:3"):
        sides.value("try(x_y.r.bad, 1)")


def test_setting_has_a_value_only_if_all_instances_agree(tmp_path):
    main = resource(
        "count = 2", "same = 1", "index = count.index", "bad = [][0]", "depends_on = []"
    )
    sides = module(tmp_path, main)
    assert plain(setting(sides, "same")) == 1
    assert plain(sides.after.setting((), RESOURCE, meta_slot("count"))) == 2
    assert setting(sides, "index") is setting(sides, "bad") is None
    assert sides.after.setting((), RESOURCE, meta_slot("depends_on")) is None


def test_default_and_final_value_of_a_variable_are_told_apart(tmp_path):
    main = variable("v", "type = number", 'default = "1"')
    after = module(tmp_path, main, "", {"terraform.tfvars": "v = 2"}).after
    assert plain(after.setting((), Address("variable", ("v",)), meta_slot("default"))) == 1
    assert plain(after.variable((), "v")) == 2


def test_unknown_instances_give_their_reason(tmp_path):
    after = module(tmp_path, variable("v") + resource("for_each = var.v")).after
    assert after.instances((), RESOURCE).reason == "`var.v` has no value"


def test_mask_sees_every_value_by_name(tmp_path):
    seen = set()

    def mask(merge, target, name, value):
        seen.add((str(target.address), name))
        return value.marked(Mark.MASKED if name == "login.word" else 0)

    main = resource("login { word = module.m.o }") + call("v = local.x") + local("1")
    sides = module(tmp_path, main, "", {"m/main.tf": variable("v") + output("var.v")}, mask=mask)
    assert setting(sides, "login").contains(Mark.MASKED)
    assert seen >= {
        ("local.x", "value"),
        ("module.m", "v"),
        ("var.v", "default"),
        ("output.o", "value"),
    }


def test_paths_and_files_are_relative_to_the_root_module(tmp_path):
    child = output('[path.root, path.module, file("${path.module}/note"), file("note")]')
    files = {"m/main.tf": child, "m/note": "inner", "note": "outer"}
    sides = module(tmp_path, call(), "", files)
    assert sides.data("module.m.o") == [".", "m", "inner", "outer"]
    assert sides.after.path_of(sides.project.family(sides.merge)[1]) == ("m",)


def test_computed_source_is_followed_on_each_side(tmp_path):
    main = block('module "m"', 'source = "./${local.x}"') + local('"a"')
    sides = module(
        tmp_path, main, local('"b"'), {"a/main.tf": output("1"), "b/main.tf": output("2")}
    )
    assert [sides.data("module.m.o", side) for side in Side] == [1, 2]
    assert [
        (e.address, e.through)
        for e in module(tmp_path, main + output("module.m.o"), local('"b"')).impact().effects
    ] == [("output.o", ("local.x",))]


def test_uncertain_merge_is_unknown(tmp_path):
    sides = module(tmp_path, resource("a { n = 1 }"), resource("a = []"))
    assert "both spellings" in setting(sides, "a").reason


def test_resource_names_come_from_the_built_in_schema(tmp_path):
    sides = module(tmp_path, data("r", "input = 1"))
    wanted = {"id": UNKNOWN, "input": 1, "output": UNKNOWN, "triggers_replace": None}
    assert sides.data("terraform_data.r") == wanted


def installed(directory, source, recorded, override="", folder=".terraform/modules/m"):
    record = {"Key": "m", "Source": recorded, "Version": "1.2.3", "Dir": folder}
    files = {
        ".terraform/modules/modules.json": {"Modules": [record]},
        f"{folder}/main.tf": output("1"),
    }
    return module(directory, block('module "m"', f'source = "{source}"'), override, files)


@pytest.mark.parametrize(
    ("source", "recorded"),
    [
        ("a/b/aws//sub", "registry.opentofu.org/a/b/aws//sub"),
        ("github.com/a/b?ref=v1", "git::https://github.com/a/b.git?ref=v1"),
        ("git@example.com:a/b.git", "git::ssh://git@example.com/a/b.git"),
    ],
)
def test_installed_module_is_read(source, recorded, tmp_path):
    assert installed(tmp_path, source, recorded).data("module.m.o") == 1


@pytest.mark.parametrize(
    ("change", "reason"), [('version = "2.0.0"', "version"), ('source = "c/d/aws"', "source")]
)
def test_installed_module_serves_only_the_side_that_asks_for_it(change, reason, tmp_path):
    sides = installed(tmp_path, "a/b/aws", "a/b/aws", block('module "m"', change))
    assert sides.data("module.m.o", Side.BEFORE) == 1
    assert f"another {reason} (run `tfoverride fetch`)" in sides.value("module.m.o").reason


def test_record_that_points_elsewhere_is_not_followed(tmp_path):
    sides = installed(tmp_path, "a/b/aws", "a/b/aws", folder="elsewhere")
    assert "not installed" in sides.value("module.m.o").reason


@pytest.mark.parametrize("text", ["", "[]", '{"Modules": [1]}', '{"Modules": [{"Key": "m"}]}'])
def test_broken_record_counts_as_not_installed(text, tmp_path):
    files = {".terraform/modules/modules.json": text}
    sides = module(tmp_path, block('module "m"', 'source = "a/b/aws"'), "", files)
    assert "not installed" in sides.value("module.m.o").reason


@pytest.mark.parametrize(
    ("constraint", "is_allowed"),
    [
        ("1.2.3", True),
        ("~> 1.1", True),
        ("~> 1.1.0", False),
        (">= 1, < 1.2.3", False),
        ("!= 1.2.3", False),
        ("<= v1.10", True),
    ],
)
def test_version_constraint(constraint, is_allowed):
    assert allows(constraint, "1.2.3") == is_allowed
