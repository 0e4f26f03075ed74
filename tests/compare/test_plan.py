"""What the plan does to an object, and how that spreads. Both engines planned each case."""

import pytest

from tests.evaluate.support import module


def data(name, *lines):
    return f'resource "terraform_data" "{name}" {{\n' + "\n".join(lines) + "\n}\n"


def lifecycle(line):
    return f"lifecycle {{\n{line}\n}}"


def ignoring(name, step, value):
    ignored = lifecycle(f"ignore_changes = [triggers_replace{step}]")
    return data(name, f"triggers_replace = {value}", ignored)


def triggered(name, by):
    return data(name, lifecycle(f"replace_triggered_by = [terraform_data.{by}]"))


def effects(directory, main, override, files=None):
    found = module(directory, main, override, files).impact().effects
    return {effect.address.replace("terraform_data.", ""): effect for effect in found}


def actions(*arguments):
    return {address: effect.action for address, effect in effects(*arguments).items()}


READ = 'data "local_file" "f" {{\n  filename = "main.tf"\n{}\n}}\n'
READER = data("reader", "triggers_replace = data.local_file.f.content")
IGNORING = data("a", "input = { x = 1, y = 1 }", lifecycle("ignore_changes = [input.x]"))
# Each has a base, an override and the actions. `make conformance` plans them against a state.
CASES = {
    "replacement spreads": (
        data("a", "triggers_replace = 1")
        + data("b", 'triggers_replace = "id-${terraform_data.a.id}"')
        + data("c", "input = terraform_data.b.id")
        + data("d", "triggers_replace = terraform_data.c.id"),
        data("a", "triggers_replace = 2"),
        {"a": "replaced", "b": "replaced", "c": "changed"},
    ),
    "update spreads only through what it makes unknown": (
        data("a", "input = 1")
        + data("b", "triggers_replace = terraform_data.a.id")
        + data("c", "triggers_replace = terraform_data.a.output"),
        data("a", "input = 2"),
        {"a": "changed", "c": "replaced"},
    ),
    "output keeps the keys and the length of its input": (
        data("a", "input = { x = 1, y = [1, 2] }")
        + data("keys", "triggers_replace = keys(terraform_data.a.output)")
        + data("length", "count = length(terraform_data.a.output.y)")
        + data("absent", "triggers_replace = try(terraform_data.a.output.z, 0)")
        + data("part", "triggers_replace = terraform_data.a.output.y"),
        data("a", "input = { x = 2, y = [1, 2] }"),
        {"a": "changed", "part": "replaced"},
    ),
    "try around an id that exists is no change": (
        data("a", "count = 2")
        + data("all", "triggers_replace = element(terraform_data.a[*].id, 1)")
        + data("one", 'triggers_replace = try(terraform_data.a[0].id, "")')
        + data("none", 'triggers_replace = try(terraform_data.a[2].id, "")'),
        data("all", "triggers_replace = element(try(terraform_data.a[*].id, []), 1)")
        + data("one", "triggers_replace = try(terraform_data.a[0].id, null)")
        + data("none", 'triggers_replace = try(terraform_data.a[2].id, "-")'),
        {"none": "replaced"},
    ),
    "ignored argument keeps its value for readers": (
        data("a", "input = 1", lifecycle("ignore_changes = [input]"))
        + data("b", "triggers_replace = terraform_data.a.input"),
        data("a", "input = 2"),
        {"a": "ignored"},
    ),
    "ignored part keeps its value beside a changed one": (
        IGNORING
        + data("x", "triggers_replace = terraform_data.a.input.x")
        + data("y", "triggers_replace = terraform_data.a.input.y"),
        data("a", "input = { x = 2, y = 2 }"),
        {"a": "changed", "y": "replaced"},
    ),
    "ignored path has to fit both values": (
        ignoring("key", '["k"]', "tomap({ k = 1 })")
        + ignoring("name_in_map", ".k", "tomap({ k = 1 })")
        + ignoring("new_name", ".k", "{}")
        + ignoring("element", "[0].k", "[{ k = 1 }]")
        + ignoring("from_null", ".k", "null")
        + ignoring("key_in_object", '["k"]', "{ other = 1 }"),
        data("key", "triggers_replace = tomap({ k = 2 })")
        + data("name_in_map", "triggers_replace = tomap({ k = 2 })")
        + data("new_name", "triggers_replace = { k = 2 }")
        + data("element", "triggers_replace = [{ k = 2 }]")
        + data("from_null", "triggers_replace = { k = 2 }")
        + data("key_in_object", "triggers_replace = null"),
        dict.fromkeys(["key", "element", "key_in_object"], "ignored")
        | dict.fromkeys(["name_in_map", "new_name", "from_null"], "replaced"),
    ),
    "path of a trigger has to fit too": (
        data("map", "input = tomap({ k = 1 })")
        + data("object", "input = { k = 1 }")
        + triggered("key_in_map", 'map.input["k"]')
        + triggered("name_in_map", "map.input.k")
        + triggered("key_in_object", 'object.input["k"]')
        + triggered("name_in_object", "object.input.k"),
        data("map", "input = tomap({ k = 2 })") + data("object", "input = { k = 2 }"),
        {"map": "changed", "object": "changed"}
        | dict.fromkeys(["key_in_map", "name_in_object"], "replaced"),
    ),
    "replacement takes an ignored argument": (
        data("a", "input = 1", lifecycle("ignore_changes = [input]"))
        + data("b", "input = terraform_data.a.input"),
        data("a", "input = 2", "triggers_replace = 1"),
        {"a": "replaced", "b": "changed"},
    ),
    "new instance is unknown to what reads it": (
        data("a", "count = 1") + data("b", 'triggers_replace = join(",", terraform_data.a[*].id)'),
        data("a", "count = 2"),
        {"a[1]": "added", "b": "replaced"},
    ),
    "another type is another value": (
        data("a", 'triggers_replace = ["a"]') + data("b", "triggers_replace = 1"),
        data("a", 'triggers_replace = tolist(["a"])') + data("b", 'triggers_replace = "1"'),
        {"a": "replaced", "b": "replaced"},
    ),
    "type of an unknown or of an empty list counts too": (
        data("s")
        + data("a", "triggers_replace = length(terraform_data.s.id)")
        + data("b", "triggers_replace = tolist([])"),
        data("a", 'triggers_replace = true ? length(terraform_data.s.id) : "none"')
        + data("b", 'triggers_replace = slice(tolist(["a"]), 0, 0)'),
        {"a": "replaced", "b": "replaced"},
    ),
    "type of a null is an update, which spreads": (
        data("a", "input = tostring(null)")
        + data("b")
        + data("c", "input = tostring(null)", lifecycle("ignore_changes = [input]"))
        + data("d")
        + data("reader", "triggers_replace = [terraform_data.a.output == null]"),
        data("a", "input = null")
        + data("b", "triggers_replace = tonumber(null)")
        + data("c", "input = tonumber(null)")
        + data("d", "input = null"),
        {"a": "changed", "b": "changed", "reader": "replaced"},
    ),
    "value that becomes sensitive is an update": (
        data("a", 'input = "x"'),
        data("a", 'input = sensitive("x")'),
        {"a": "changed"},
    ),
    "trigger sees another type": (
        data("a", "input = [1]") + triggered("b", "a.input"),
        data("a", "input = tolist([1])"),
        {"a": "changed", "b": "replaced"},
    ),
    "other part that is sensitive is an update": (
        data("a", 'input = [sensitive("x"), "y"]'),
        data("a", 'input = ["x", sensitive("y")]'),
        {"a": "changed"},
    ),
    "list of unknowns is no tuple": (
        data("s", "input = 1") + data("a", "triggers_replace = [terraform_data.s.output]"),
        data("a", "triggers_replace = tolist([terraform_data.s.output])"),
        {"a": "replaced"},
    ),
    "read waits for what it depends on": (
        data("a", "input = 1") + READ.format("depends_on = [terraform_data.a]") + READER,
        data("a", "input = 2"),
        {"data.local_file.f": "may-change", "a": "changed", "reader": "replaced"},
    ),
    "read waits for a lost instance": (
        data("a", "count = 2") + READ.format("depends_on = [terraform_data.a]") + READER,
        data("a", "count = 1"),
        {"data.local_file.f": "may-change", "a[1]": "removed", "reader": "replaced"},
    ),
    "read waits for a resource that it refers to": (
        data("a", "input = 1")
        + 'data "local_file" "f" { filename = terraform_data.a.id == "" ? "" : "main.tf" }\n'
        + READER,
        data("a", "input = 2"),
        {"data.local_file.f": "may-change", "a": "changed", "reader": "replaced"},
    ),
    "read does not wait for a resource behind a local": (
        data("a", "input = 1")
        + 'locals { name = terraform_data.a.id == "" ? "" : "main.tf" }\n'
        + 'data "local_file" "f" { filename = local.name }\n'
        + READER,
        data("a", "input = 2"),
        {"a": "changed"},
    ),
    "read does not wait for an ignored change": (
        IGNORING + READ.format("depends_on = [terraform_data.a]") + READER,
        data("a", "input = { x = 2, y = 1 }"),
        {"a": "ignored"},
    ),
    "read waits for a module": (
        'module "m" { source = "./m" }\n' + READ.format("depends_on = [module.m]") + READER,
        'module "m" { n = 2 }',
        {"data.local_file.f": "may-change", "module.m.a": "changed", "reader": "replaced"},
    ),
    "read waits for what a module depends on": (
        data("a", "input = 1")
        + 'module "m" {\n  source = "./m"\n  n = terraform_data.a.id\n}\n'
        + READ.format("depends_on = [module.m]")
        + READER,
        data("a", "input = 2"),
        {"data.local_file.f": "may-change", "a": "changed", "reader": "replaced"},
    ),
    "read with a condition waits for all that it depends on": (
        data("a", "input = 1")
        + "locals { id = terraform_data.a.id }\n"
        + READ.format(
            lifecycle('precondition {\ncondition = local.id != ""\nerror_message = "x"\n}')
        )
        + READER,
        data("a", "input = 2"),
        {"data.local_file.f": "may-change", "a": "changed", "reader": "replaced"},
    ),
    "read does not wait for what a resource depends on": (
        data("a", "input = 1")
        + data("b", "input = terraform_data.a.id")
        + READ.format("depends_on = [terraform_data.b]")
        + READER,
        data("a", "input = 2"),
        {"a": "changed"},
    ),
}
CHILD = {"m/main.tf": 'variable "n" { default = 1 }\n' + data("a", "input = var.n")}


@pytest.mark.parametrize(("main", "override", "expected"), CASES.values(), ids=CASES)
def test_actions(tmp_path, main, override, expected):
    assert actions(tmp_path, main, override, CHILD) == expected


def test_create_before_destroy_passes_to_what_a_resource_depends_on(tmp_path):
    main = data("a", "triggers_replace = 1") + data("other", "triggers_replace = 1")
    main += "locals { id = terraform_data.a.id }\n"
    main += data("b", "input = local.id", lifecycle("create_before_destroy = true"))
    override = data("a", "triggers_replace = 2") + data("other", "triggers_replace = 2")
    found = effects(tmp_path, main, override)
    assert (found["a"].create_first, found["other"].create_first) == (True, False)


@pytest.mark.parametrize(
    ("use", "differs"),
    [
        ("terraform_data.a[0].id", False),
        ("terraform_data.a[*].id", False),
        ("[for each in terraform_data.a : each.id]", False),
        ("terraform_data.a[var.n].id", False),
        ("terraform_data.a[0].input", True),
        ("terraform_data.a[*].output", True),
        ("jsonencode(terraform_data.a)", True),
    ],
)
def test_update_of_unknown_instances_reaches_only_its_attributes(tmp_path, use, differs):
    main = 'variable "n" {}\n' + data("a", "count = var.n", "input = 1")
    found = actions(tmp_path, main + data("b", f"input = {use}"), data("a", "input = 2"))
    assert (found["a"], "b" in found) == ("may-change", differs)


@pytest.mark.parametrize(
    ("type", "ignored", "action"),
    [
        ("aws_vpc", 'tags["Name"]', "ignored"),
        ("aws_vpc", "tags.Name", "changed"),
        ("acme_network", 'tags["Name"]', "ignored"),
        ("acme_network", "tags.Name", "may-change"),
    ],
)
def test_key_of_a_map_is_ignored_only_in_brackets(tmp_path, type, ignored, action):
    block = f'resource "{type}" "a" {{\ntags = {{ Name = "%s" }}\n%s\n}}\n'
    main = block % ("old", lifecycle(f"ignore_changes = [{ignored}]"))
    assert actions(tmp_path, main, block % ("new", "")) == {f"{type}.a": action}


@pytest.mark.parametrize(("step", "action"), [('["k"]', "ignored"), (".k", "changed")])
def test_ignored_key_inside_a_nested_block(tmp_path, step, action):
    block = (
        'resource "aws_lambda_function" "f" {\nenvironment {\nvariables = { k = %d }\n}\n%s\n}\n'
    )
    main = block % (1, lifecycle(f"ignore_changes = [environment[0].variables{step}]"))
    assert actions(tmp_path, main, block % (2, "")) == {"aws_lambda_function.f": action}


def test_old_name_of_an_argument_is_the_same_setting(tmp_path):
    block = 'resource "random_password" "p" {{\n{}\n}}\n'.format
    main = block("length = 8\nnumber = false")
    assert actions(tmp_path, main, block("number = null\nnumeric = false")) == {}
    found = actions(tmp_path, main, block("number = null\nnumeric = true"))
    assert found == {"random_password.p": "replaced"}


@pytest.mark.parametrize(
    ("type", "name", "action"),
    [("aws_vpc", "tags", "ignored"), ("null_resource", "triggers", "changed")],
)
def test_first_key_of_a_map_is_ignored_and_leaves_it_empty(tmp_path, type, name, action):
    block = f'resource "{type}" "a" {{\n%s\n}}\n'
    main = block % lifecycle(f'ignore_changes = [{name}["k"]]')
    assert actions(tmp_path, main, block % f"{name} = {{ k = 1 }}") == {f"{type}.a": action}


def test_new_object_has_its_defaults_in_the_plan(tmp_path):
    password = 'resource "random_password" "p" { length = %d }\n'
    readers = [data(n, f"triggers_replace = random_password.p.{n}") for n in ("special", "result")]
    found = actions(tmp_path, password % 8 + "".join(readers), password % 9)
    assert found == {"random_password.p": "replaced", "result": "replaced"}


def test_null_element_of_a_map_is_no_sure_replacement(tmp_path):
    pet = 'resource "random_pet" "p" { keepers = %s }\n'
    (effect,) = effects(tmp_path, pet % "{ a = 1 }", pet % "{ a = 1, b = null }").values()
    assert (effect.action, effect.may_be_forced_by) == ("changed", ("keepers",))


def test_object_that_the_engine_moves_to_its_first_key_is_kept(tmp_path):
    main = data("a") + 'output "id" { value = terraform_data.a[*].id }\n'
    found = effects(tmp_path, main, data("a", "count = 1"))
    assert list(found) == ["a", "a[0]"]
    assert (found["a"].keeps_object, found["a"].moved_to) == (True, "terraform_data.a[0]")


AWS = """
provider "aws" { region = "eu-west-1" }
resource "aws_sns_topic" "plain" {}
resource "aws_sns_topic" "own" {
  region = "eu-west-1"
  tags   = { Team = "own" }
}
resource "aws_route" "untagged" {}
resource "terraform_data" "other" { input = aws_sns_topic.own.arn }
module "unread" { source = "example/unread/aws" }
"""


def provider(line):
    return f'provider "aws" {{\n{line}\n}}\n'


def test_default_tags_update_the_objects_that_take_them(tmp_path):
    found = effects(tmp_path, AWS, provider('default_tags { tags = { Team = "all" } }'))
    assert {name: each.action for name, each in found.items()} == {
        "aws_sns_topic.plain": "changed",
        "module.unread": "may-change",
    }
    assert list(found["aws_sns_topic.plain"].arguments) == ["tags_all"]
    assert found["aws_sns_topic.plain"].through == ("provider.aws",)


def test_another_region_concerns_the_objects_that_name_none(tmp_path):
    found = effects(tmp_path, AWS, provider('region = "us-east-1"'))
    assert set(found) == {"aws_sns_topic.plain", "aws_route.untagged", "module.unread"}
    topic = found["aws_sns_topic.plain"]
    assert topic.arguments["provider.region"].after.data == "us-east-1"
    assert topic.forced_by or topic.may_be_forced_by


def test_how_a_provider_retries_concerns_no_object(tmp_path):
    assert effects(tmp_path, AWS, provider("max_retries = 3")) == {}


@pytest.mark.parametrize(("file", "expected"), [("main.tf", []), ("other.tf", ["module.m.a"])])
def test_data_source_under_another_name_gives_the_same(tmp_path, file, expected):
    old = 'data "local_file" "old" { filename = "main.tf" }\n'
    old += data("a", "input = data.local_file.old.content")
    files = {"v1/main.tf": old, "v2/main.tf": old.replace("old", "new").replace("main.tf", file)}
    main = 'module "m" { source = "./v1" }'
    found = actions(tmp_path, main, main.replace("v1", "v2"), files)
    assert [address for address in found if "local_file" not in address] == expected


def test_reason_is_that_of_the_unknown_that_differs(tmp_path):
    main = 'variable "a" {}\nvariable "b" {}\n' + data("r", "input = [var.a, var.b.x]")
    found = effects(tmp_path, main, data("r", "input = [var.a, var.b.y]"))
    assert found["r"].reason == "`var.b` has no value"
