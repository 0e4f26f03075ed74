"""Below a limit every command works. Past it, the message names the limit."""

import re
import sys
from pathlib import Path

import pytest

from tests.hardening.support import CLEAN, REPORTS, resource
from tfoverride import limits


def both(write, suffix=".tf"):
    return {f"main{suffix}": write("1"), f"override{suffix}": write("2")}


def nested(opening, closing):
    return lambda depth: both(lambda n: resource(opening * depth + n + closing * depth))


def nested_blocks(depth):
    inner = "b {\n" * depth + "c = %s\n" + "}\n" * depth
    return both(lambda n: f'resource "acme_db" "a" {{\n{inner % n}}}\n')


def nested_json(depth):
    inner = '{"a":' * depth + "%s" + "}" * depth
    text = '{"resource": {"terraform_data": {"a": {"input": ' + inner + "}}}}"
    return both(lambda n: text % n, ".tf.json")


def nested_types(depth):
    def variable(kind, *more):
        type = f"{kind}(" * depth + "string" + ")" * depth
        return "\n".join(['variable "v" {', f"type = {type}", *more, "}\n"])

    default = "default = " + "[" * depth + "1" + "]" * depth
    user = resource("var.v")
    return {"main.tf": variable("list", default) + user, "override.tf": variable("set")}


def chained_locals(link, length, first="%s"):
    chain = "".join(f"a{n + 1} = {link.replace('@', f'local.a{n}')}\n" for n in range(length))
    base = f"locals {{\na0 = {first % 1}\n{chain}}}\n" + resource(f"local.a{length}")
    return {"main.tf": base, "override.tf": f"locals {{\na0 = {first % 2}\n}}\n"}


def nested_modules(depth):
    call = 'module "m" {\n  source = "./m"\n}\n'
    return CLEAN | {"m/" * n + "call.tf": call * (n < depth) for n in range(depth + 1)}


NESTED = {
    "lists": nested("[", "]"),
    "objects": nested("{ a = ", "}"),
    "parentheses": nested("(", ")"),
    "calls": nested("abs(", ")"),
    "templates": nested('"a${', '}"'),
    "conditionals": nested("false ? 0 : ", ""),
    "negations": nested("-", ""),
    "blocks": nested_blocks,
    "JSON": nested_json,
    "types": nested_types,
}


@pytest.mark.parametrize("kind", NESTED)
def test_two_hundred_levels_work_in_every_command(module, run, kind):
    module(NESTED[kind](200))
    address = "acme_db.a" if kind == "blocks" else "terraform_data.a"
    commands = [*REPORTS, ("merge",), ("annotate", "--diff"), ("merge", "--out", "out")]
    for format in ("text", "json"):
        commands += [(name, address, "--format", format) for name in ("explain", "eval")]
    for command in commands:
        result = run(*command)
        assert (result.status, "limit of" in result.words) == (0, False), command
    assert run("preview", "--exit-code").status == 1


@pytest.mark.parametrize("kind", NESTED)
def test_deeper_nesting_is_refused(module, run, kind):
    result = run("preview", cwd=module(NESTED[kind](10_000)))
    assert result.status == 1
    assert f"limit of {limits.NESTING} levels" in result.words


@pytest.mark.parametrize("link", [" + 0", " == 1", ".a", "[0]"])
def test_chain_works_up_to_its_limit(module, run, link):
    def preview(length):
        files = both(lambda n: resource(f"try({{ a = {n} }}{link * length}, {n})"))
        return run("preview", cwd=module(files))

    assert preview(limits.EXPRESSION_DEPTH - 10).status == 0
    refused = preview(30_000)
    assert (refused.status, f"limit of {limits.EXPRESSION_DEPTH:,}" in refused.words) == (1, True)


@pytest.mark.parametrize("name", ["a.tf", "a.tf.json"])
def test_expression_with_too_many_parts_is_refused(module, run, name):
    items = [1] * limits.EXPRESSION_PARTS
    text = f"locals {{ a = {items} }}" if name == "a.tf" else f'{{"locals": {{"a": {items}}}}}'
    refused = run("preview", cwd=module(CLEAN | {name: text}))
    assert (refused.status, f"limit of {limits.EXPRESSION_PARTS:,}" in refused.words) == (1, True)


def test_long_chain_of_locals_is_followed(module, run):
    module(chained_locals("@ + 1", 3000))
    (effect,) = run("preview", "--format", "json").json["modules"][0]["effects"]
    assert effect["arguments"]["input"] == {"before": 3001, "after": 3002}


def test_modules_nest_up_to_their_limit(module, run):
    assert run("preview", cwd=module(nested_modules(limits.MODULE_DEPTH))).status == 0
    refused = run("preview", cwd=module(nested_modules(limits.MODULE_DEPTH + 1)))
    assert (refused.status, f"limit of {limits.MODULE_DEPTH} levels" in refused.words) == (1, True)


def test_file_is_read_up_to_its_limit(module, run):
    assert run("preview", cwd=module(CLEAN | {"a.tf": b"#" * limits.FILE_BYTES})).status == 0
    refused = run("preview", cwd=module({"a.tf": b"#" * (limits.FILE_BYTES + 1)}))
    assert refused.status == 1
    assert f"limit of {limits.FILE_BYTES >> 20} MiB" in refused.words


def computed(expression):
    return {"main.tf": resource(1), "override.tf": resource(expression)}


def doubling_modules(depth):
    calls = 'module "a" { source = "./m" }\nmodule "b" { source = "./m" }\n'
    return CLEAN | {"m/" * n + "calls.tf": calls * (n < depth) for n in range(depth + 1)}


HUGE = {
    "module calls": (doubling_modules(30), limits.INSTANCES),
    "instances": (computed("1\n  count = 1000000000"), limits.INSTANCES),
    "string": (chained_locals('"${@}${@}"', 60, '"a=%s"'), limits.STRING_LENGTH),
    "value": (chained_locals("[@, @]", 60), limits.COLLECTION_SIZE),
    "number": (computed('"a${1e999999999}"'), limits.NUMBER_DIGITS),
    "steps": (
        computed("[for a in range(999) : [for b in range(999) : b if a + b < 0]]"),
        limits.EVALUATION_STEPS,
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
@pytest.mark.parametrize("kind", HUGE)
def test_huge_value_costs_a_note_and_not_the_diff(module, spawn, kind):
    files, limit = HUGE[kind]
    module(files)
    cap = "import resource as r\nr.setrlimit(r.RLIMIT_AS, (1 << 30, 1 << 30))"
    status, out, err = spawn("preview", prelude=cap)
    assert (status, err) == (0, "")
    assert "override.tf:" in out
    assert f"limit of {limit:,}" in " ".join(out.split())


def test_docs_list_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `(\w+)` \| ([\d,]+) \|", page)
    listed = {name: int(number.replace(",", "")) for name, number in rows}
    assert listed == {name: value for name, value in vars(limits).items() if name.isupper()}
