"""The verdicts of `REFUSED` and `ACCEPTED` are those of `plan` in both engines."""

import pytest

from tests.evaluate.hcl import block, call, data, dynamic, local, output, rule, variable
from tests.evaluate.support import CASES, Sides, module, read_json
from tfoverride.diagnostics import Severity
from tfoverride.engines import ENGINES, OPENTOFU, TERRAFORM
from tfoverride.evaluate.failures import FailureKind

CHILD = {
    "m/main.tf": block(
        'variable "a"', "default = 1", "type = number", rule("validation", "var.a != 9")
    )
    + 'variable "b" { default = 2 }\n'
    + block('variable "needed"', "nullable = false", "default = 1")
    + 'variable "unused" { default = 2 }\n'
    + output("var.a", "a")
    + output("var.b", "b")
    + output("sensitive(1)", "secret")
    + data("inner", "input = var.needed")
}
ONE, VARIABLE = local("1"), 'variable "v" { default = "a" }\n'
COUNTED, KEYED = data("r", "count = local.x"), data("r", "for_each = local.x") + local("{}")
SENSITIVE, EPHEMERAL = (f'variable "v" {{ {flag} = true }}' for flag in ("sensitive", "ephemeral"))

REFUSED = {
    "undeclared variable": (ONE, local("var.nope"), FailureKind.REFERENCE),
    "undeclared inside try": (ONE, local("try(local.nope, 1)"), FailureKind.REFERENCE),
    "undeclared in an untaken arm": (ONE, local("true ? 1 : module.nope.a"), FailureKind.REFERENCE),
    "undeclared with no instances": (
        data("r", "count = 0"),
        data("r", "input = var.no"),
        FailureKind.REFERENCE,
    ),
    "undeclared input of a call with no instances": (
        call("count = 0"),
        block('module "m"', "a = var.no"),
        FailureKind.REFERENCE,
    ),
    "each in the input of a counted call": (
        call("count = 1"),
        block('module "m"', "a = each.key"),
        FailureKind.REFERENCE,
    ),
    "bare word": (ONE, local("word"), FailureKind.REFERENCE),
    "variable by index": (ONE + VARIABLE, local('var["v"]'), FailureKind.REFERENCE),
    "count.index with no count": (
        data("r"),
        data("r", "input = count.index"),
        FailureKind.REFERENCE,
    ),
    "count.index in count": (data("r"), data("r", "count = count.index"), FailureKind.REFERENCE),
    "each in a local": (ONE, local("each.key"), FailureKind.REFERENCE),
    "self in an argument": (data("r"), data("r", "input = self.id"), FailureKind.REFERENCE),
    "unknown path attribute": (ONE, local("path.nope"), FailureKind.REFERENCE),
    "terraform.env": (ONE, local("terraform.env"), FailureKind.REFERENCE),
    "count added under a reference": (
        data("r") + output("terraform_data.r.id"),
        data("r", "count = 1"),
        FailureKind.REFERENCE,
    ),
    "key of a single resource": (
        data("r") + ONE,
        local("try(terraform_data.r[0].id, 1)"),
        FailureKind.REFERENCE,
    ),
    "attribute not in the schema": (
        data("r") + ONE,
        local("try(terraform_data.r.no, 1)"),
        FailureKind.REFERENCE,
    ),
    "two locals in a cycle": (ONE + local("local.x", "y"), local("local.y"), FailureKind.CYCLE),
    "cycle in an untaken arm": (
        ONE + local("local.x", "y"),
        local("true ? 1 : local.y"),
        FailureKind.CYCLE,
    ),
    "resource names itself": (
        data("r", "input = 1"),
        data("r", "triggers_replace = terraform_data.r.input"),
        FailureKind.CYCLE,
    ),
    "cycle through other arguments": (
        data("a", "input = 1", "triggers_replace = local.x")
        + data("b", "input = 2", "triggers_replace = terraform_data.a.input")
        + ONE,
        local("terraform_data.b.input"),
        FailureKind.CYCLE,
    ),
    "cycle through depends_on": (
        data("a", "depends_on = [terraform_data.b]") + data("b"),
        data("b", "input = terraform_data.a.id"),
        FailureKind.CYCLE,
    ),
    "cycle through a module": (call("a = local.x") + ONE, local("module.m.a"), FailureKind.CYCLE),
    "cycle through a whole module": (
        call("needed = local.x") + ONE,
        local("length(module.m)"),
        FailureKind.CYCLE,
    ),
    "cycle through a module's count": (
        call("count = local.x") + ONE,
        local("module.m[0].b"),
        FailureKind.CYCLE,
    ),
    "negative count": (COUNTED + ONE, local("-1"), FailureKind.REPETITION),
    "fractional count": (COUNTED + ONE, local("1.5"), FailureKind.REPETITION),
    "count of true": (COUNTED + ONE, local("true"), FailureKind.REPETITION),
    "for_each over a list": (KEYED, local('["a"]'), FailureKind.REPETITION),
    "for_each over an empty tuple": (KEYED, local("[]"), FailureKind.REPETITION),
    "for_each over numbers": (KEYED, local("toset([1])"), FailureKind.REPETITION),
    "for_each over null": (KEYED, local("null"), FailureKind.REPETITION),
    "for_each holding null": (KEYED, local('toset(["a", null])'), FailureKind.REPETITION),
    "sensitive for_each": (KEYED, local("sensitive({ a = 1 })"), FailureKind.REPETITION),
    "instance that is gone": (
        COUNTED + local("2") + output("terraform_data.r[1].id"),
        ONE,
        FailureKind.EXPRESSION,
    ),
    "unused local that fails": (
        ONE + local("local.x + 1", "y"),
        local('"a"'),
        FailureKind.EXPRESSION,
    ),
    "undeclared output": (call() + ONE, local("module.m.nope"), FailureKind.EXPRESSION),
    "count added to a call": (
        call() + output("module.m.a"),
        block('module "m"', "count = 1"),
        FailureKind.EXPRESSION,
    ),
    "input of the wrong type": (call("a = local.x") + ONE, local('"one"'), FailureKind.VARIABLE),
    "input that fails a validation": (call("a = local.x") + ONE, local("9"), FailureKind.VARIABLE),
    "precondition": (
        data("r", block("lifecycle", rule("precondition", "local.x == 1"))) + ONE,
        local("2"),
        FailureKind.CONDITION,
    ),
    "postcondition": (
        data("r", "input = local.x", block("lifecycle", rule("postcondition", "self.input == 1")))
        + ONE,
        local("2"),
        FailureKind.CONDITION,
    ),
    "sensitive root output": (VARIABLE + output("[var.v]"), SENSITIVE, FailureKind.EXPOSED),
    "sensitive output of a child": (
        call() + ONE + output("local.x"),
        local("module.m.secret"),
        FailureKind.EXPOSED,
    ),
    "ephemeral argument": (VARIABLE + data("r", "input = var.v"), EPHEMERAL, FailureKind.EXPOSED),
    "ephemeral output": (VARIABLE + output("var.v"), EPHEMERAL, FailureKind.EXPOSED),
    "ephemeral for_each": (
        VARIABLE + data("r", "for_each = toset([var.v])"),
        EPHEMERAL,
        FailureKind.REPETITION,
    ),
    "ephemeral input": (VARIABLE + call("unused = var.v"), EPHEMERAL, FailureKind.EXPOSED),
    "ephemeral root output": (output("1"), 'output "o" { ephemeral = true }', FailureKind.EXPOSED),
    "misspelt function with no instances": (
        data("r", "count = 0"),
        data("r", "input = uper(count.index)"),
        FailureKind.EXPRESSION,
    ),
    "attribute that only the provider sets": (
        data("r"),
        data("r", 'id = "a"'),
        FailureKind.EXPRESSION,
    ),
    "cycle through an indexed output": (
        call("a = local.x") + ONE,
        local('module.m["b"]'),
        FailureKind.CYCLE,
    ),
    "cycle through a splat": (
        call("count = 1", "a = local.x") + ONE,
        local("module.m[*].b[0]"),
        FailureKind.CYCLE,
    ),
    "missing directory": (call(), block('module "m"', 'source = "./gone"'), FailureKind.MODULE),
}
ACCEPTED = {
    "each in the input of a call with no instances": (
        call("count = 0"),
        block('module "m"', "a = each.key"),
    ),
    "count as text": (COUNTED + ONE, local('"2"')),
    "sensitive count": (COUNTED + ONE, local("sensitive(2)")),
    "empty set": (KEYED, local("toset([])")),
    "depends on itself": (data("r", "depends_on = [terraform_data.r]"), data("r", "input = 1")),
    "sensitive values in for_each": (KEYED, local("{ a = sensitive(1) }")),
    "one output feeds another input": (call("a = local.x") + ONE, local("module.m.b")),
    "the same with an instance key": (
        call("count = 1", "a = local.x") + ONE,
        local("module.m[0].b"),
    ),
    "null for an input with a default": (call("needed = local.x") + ONE, local("null")),
    "try of an instance that is gone": (
        COUNTED + ONE + output("try(terraform_data.r[0].id, 1)"),
        local("0"),
    ),
    "try of an undeclared output": (call() + ONE, local("try(module.m.nope, 1)")),
    "failure in a block with no instances": (
        data("r", "count = 0", "input = var.v[0]") + 'variable "v" { default = [1] }',
        'variable "v" { default = [] }',
    ),
    "failure in a module with no instances": (
        call("count = 0", "a = var.v") + 'variable "v" { default = 1 }',
        'variable "v" { default = 9 }',
    ),
    "override that repairs the base": (local("var.nope") + output("local.x"), ONE),
    "provisioner names its resource": (
        data("r", block('provisioner "local-exec"', "command = terraform_data.r.id")),
        data("r", "input = 1"),
    ),
    "loop variable named like a root": (ONE, local("[for var in [{ a = 1 }] : var.a]")),
}
each_engine = pytest.mark.parametrize("engine", ENGINES.values(), ids=ENGINES)


@each_engine
@pytest.mark.parametrize("name", REFUSED)
def test_what_the_engines_refuse_is_a_failure(name, engine, tmp_path):
    main, override, kind = REFUSED[name]
    failures = module(tmp_path, main, override, CHILD, engine=engine).impact().failures
    assert [failure.kind for failure in failures] == [kind]


@each_engine
@pytest.mark.parametrize("name", ACCEPTED)
def test_what_the_engines_accept_is_no_failure(name, engine, tmp_path):
    assert module(tmp_path, *ACCEPTED[name], CHILD, engine=engine).impact().failures == []


@each_engine
@pytest.mark.parametrize(
    "path",
    sorted([*CASES.glob("merge/*/expected.json"), *CASES.glob("reports/*/expected.json")]),
    ids=lambda path: path.parent.name,
)
def test_recorded_module_fails_only_where_the_engine_does(path, engine):
    expected = read_json(path.read_text("utf-8"))
    schema = CASES / "schemas.json" if expected.get("needs_schema") else None
    sides, result = Sides(path.parent / "module", engine, schema=schema), expected[engine.name]
    merges = sides.project.family(sides.merge)
    if any(found.severity is Severity.ERROR for merge in merges for found in merge.diagnostics):
        assert not result["valid"]
        return
    spans = [s for f in sides.impact().failures for s in (f.span, *(r.span for r in f.related))]
    places = {(span.source.path.rpartition("module/")[2], span.line) for span in spans}
    if result["valid"]:
        assert not places
    elif result.get("stage") in ("validate", "plan"):
        needs_state = ("Instance cannot be destroyed",)
        errors = [error for error in result["errors"] if error["summary"] not in needs_state]
        assert {(error["file"], error["line"]) for error in errors} <= places


def kinds(*arguments, **options):
    return [failure.kind for failure in module(*arguments, **options).impact().failures]


@pytest.mark.parametrize(
    ("main", "override", "refuser"),
    [
        (VARIABLE + data("r", "count = length(var.v)"), EPHEMERAL, TERRAFORM),
        (KEYED, local("setsubtract([1], [1])"), OPENTOFU),
        (ONE, local("tofu.workspace"), TERRAFORM),
    ],
)
@each_engine
def test_one_engine_refuses_what_the_other_accepts(main, override, refuser, engine, tmp_path):
    assert bool(kinds(tmp_path, main, override, engine=engine)) == (engine is refuser)


@pytest.mark.parametrize("value", ["null", "sensitive(true)", '"maybe"'])
def test_enabled_must_be_a_plain_bool(value, tmp_path):
    main = data("r", block("lifecycle", "enabled = local.x")) + local("true")
    assert kinds(tmp_path, main, local(value), engine=OPENTOFU) == [FailureKind.REPETITION]


@pytest.mark.parametrize(("items", "found"), [("[]", []), ("[1]", [FailureKind.REFERENCE])])
@pytest.mark.parametrize("reference", ["each.value", "var.nope"])
def test_content_is_checked_only_when_it_is_generated(reference, items, found, tmp_path):
    main = block('resource "x_y" "r"', dynamic("part", "local.x", f"a = {reference}"))
    assert kinds(tmp_path, main + local("{}"), local(items)) == found


@pytest.mark.parametrize(
    ("main", "override"),
    [
        (
            variable("v") + data("r", "count = var.v", "input = local.x[0]") + local("[1]"),
            local("[]"),
        ),
        (variable("v") + call("count = var.v", "a = local.x") + ONE, local("9")),
        (variable("v", rule("validation", "var.v > local.x")) + ONE, local("2")),
        (block('resource "x_y" "r"', 'ids = ["a"]') + KEYED, local("x_y.r.ids")),
        (block('data "x_y" "r"') + KEYED, local("false ? data.x_y.r.ids : []")),
        (block('resource "x_y" "r"', "o = { a = 1 }") + ONE, local("x_y.r.o.optional")),
        (block('provider "x"') + ONE, block('provider "x"', "region = var.nope")),
    ],
    ids=["count", "module count", "variable", "set", "other arm", "object", "unused provider"],
)
def test_what_we_do_not_know_is_no_failure(main, override, tmp_path):
    assert kinds(tmp_path, main, override, CHILD) == []


def test_index_past_the_end_is_certain_without_a_schema(tmp_path):
    subnets = block('resource "x_y" "r"', "count = local.x", "tags = {}") + local("3")
    main = subnets + local("x_y.r[*].id", "ids") + output("local.ids[2]")
    assert kinds(tmp_path, main, local("2")) == [FailureKind.EXPRESSION]


def test_null_for_a_required_argument_is_a_failure(tmp_path):
    header = 'data "terraform_remote_state" "r"'
    found = kinds(tmp_path, block(header, 'backend = "local"'), block(header, "backend = null"))
    assert found == [FailureKind.EXPRESSION]


@pytest.mark.parametrize(
    ("root", "found"), [("", []), (block('provider "x"'), [FailureKind.EXPOSED])]
)
def test_module_that_others_may_call_can_return_a_secret(root, found, tmp_path):
    assert kinds(tmp_path, variable("v") + output("var.v") + root, SENSITIVE) == found


@pytest.mark.parametrize("root", ["", block('provider "x"')])
def test_module_can_fail_on_its_defaults(root, tmp_path):
    main = variable("v", "default = null") + ONE + output("var.v.size + local.x") + root
    impact = module(tmp_path, main, local("2")).impact()
    assert impact.failures == []
    assert [missing.variables for missing in impact.missing_inputs] == [("var.v",)]


def test_failure_points_at_the_override_that_causes_it(tmp_path):
    main = local("[1, 2]") + local("local.x", "y") + output("local.y[1]")
    (failure,) = module(tmp_path, main, local("[1]")).impact().failures
    assert failure.span.text == "local.y[1]"
    assert [label.span.source.path.rpartition("/")[2] for label in failure.related] == [
        "override.tf"
    ]


def test_message_holds_no_key_of_a_secret(tmp_path):
    main = variable("v", "sensitive = true", "type = map(string)")
    files = {"terraform.tfvars": 'v = { canary = "text" }'}
    sides = module(tmp_path, main, variable("v", "type = map(number)"), files)
    (failure,) = sides.impact().failures
    assert "a number is required" in failure.message
    assert "canary" not in failure.message
