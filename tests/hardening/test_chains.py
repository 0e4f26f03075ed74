"""A secret passes through random chains of functions, locals and modules, and never shows.

Forward, it is written as a secret and used as ordinary. Backward, it is the other way round.
"""

import base64
import json
import random
from typing import NamedTuple

import pytest

from tests.hardening.leaks import block
from tests.hardening.support import REPORTS

OLD = "canaryOld7"
NEW = "canaryNew7"


class SchemaOrigin(NamedTuple):
    """Where a secret is written: an expression, and any files.

    `@` stands for the secret, and `#` for a name that differs between the base and the override.
    """

    expression: str
    files: tuple = ()


ORIGINS = [
    SchemaOrigin('{ password = "@" }.password'),
    SchemaOrigin('{ DB_PASS = "@" }["DB_PASS"]'),
    SchemaOrigin('values({ apiToken = "@" })[0]'),
    SchemaOrigin('jsonencode([{ name = "DB_PASSWORD", value = "@" }])'),
    SchemaOrigin('[for e in [{ name = "${path.root}_TOKEN", value = "@" }] : e.value][0]'),
    SchemaOrigin('yamlencode({ secrets = { db = "@" } })'),
    SchemaOrigin('"TOKEN=a$b&c @"'),
    SchemaOrigin('"redis://:p s$@\\u0040cache"'),
    SchemaOrigin('"db://${path.root}:@\\u0040host"'),
    SchemaOrigin('join("\\n", ["-----BEGIN PRIVATE KEY-----", "@", "-----END PRIVATE KEY-----"])'),
    SchemaOrigin('templatefile("a.tpl", { password = "@" })', (("a.tpl", "mysql -p${password}"),)),
    SchemaOrigin('templatefile("#.tpl", {})', (("#.tpl", '${base64encode("TOKEN=@")}'),)),
    SchemaOrigin('templatefile("#.tpl", { a = 1 })', (("#.tpl", "a=${a}\nexport API_KEY=@\n"),)),
    SchemaOrigin('yamldecode(file("#.yaml")).db.password', (("#.yaml", "db:\n  password: @\n"),)),
    SchemaOrigin('jsondecode(file("#.json"))[0].token', (("#.json", '[{"token": "@"}]'),)),
    SchemaOrigin('csvdecode(file("#.csv"))[0].pwd', (("#.csv", "user,pwd\nme,@\n"),)),
    SchemaOrigin('file("#.env")', (("#.env", "A=1\nSECRET_KEY=@\n"),)),
    SchemaOrigin('filebase64("#.env")', (("#.env", "SECRET_KEY=@\n"),)),
    SchemaOrigin("var.#_password"),
    SchemaOrigin("var.#.password"),
    SchemaOrigin("var.#_picked"),
]
# Nothing but its use shows that one of these is a secret.
PLAIN_ORIGINS = [
    SchemaOrigin('"@"'),
    SchemaOrigin('{ a = "@" }.a'),
    SchemaOrigin('["@"][0]'),
    SchemaOrigin('yamldecode(file("#.yaml")).a', (("#.yaml", "a: @\n"),)),
]
VARIABLE_FILE = '#_password = "@"\n# = { password = "@" }\n#_picked = { token = "@" }.token\n'

# Each takes the string `@` and gives a string from which the secret can be had back.
FUNCTIONS = [
    "upper(@)",
    "lower(@)",
    "strrev(@)",
    "base64encode(@)",
    "urlencode(@)",
    "jsonencode(@)",
    "yamlencode({ a = @ })",
    "jsondecode(jsonencode({ a = [@] })).a[0]",
    "yamldecode(yamlencode([@]))[0]",
    '"<${@}>"',
    '"%{ for x in [@] }${x}%{ endfor }"',
    '"%{ if true }${@}%{ endif }"',
    'format("%s-%s", "a", @)',
    'formatlist("%s", [@])[0]',
    'join("", split("a", @))',
    'replace(@, "z", "y")',
    'regex("(?s).*", @)',
    "substr(@, 0, -1)",
    "trimspace(@)",
    "indent(2, @)",
    "keys({ (@) = 1 })[0]",
    "keys({ for x in [@] : x => 1 })[0]",
    "keys(zipmap([@], [1]))[0]",
    "keys(transpose({ a = [@] }))[0]",
    "[for k, v in { (@) = 1 } : k][0]",
    "[for x in toset([@]) : x][0]",
    "one([{ a = @ }][*].a)",
    "one(setunion([@], []))",
    'setproduct([@], ["a"])[0][0]',
    "sort([@])[0]",
    "distinct(compact([@]))[0]",
    "flatten([[@]])[0]",
    "element(concat([], reverse([@])), 0)",
    "chunklist([@], 1)[0][0]",
    "slice(coalescelist([], [@]), 0, 1)[0]",
    'matchkeys([@], ["a"], ["a"])[0]',
    'lookup({}, "a", @)',
    'lookup(tomap({ a = @ }), "a")',
    "merge({ b = 1 }, { a = @ }).a",
    "values({ a = @ })[0]",
    'coalesce(null, "", @)',
    "coalesce([@]...)",
    "try({}.a, @)",
    '(true ? @ : "")',
    "tostring(@)",
    'templatefile("${path.root}/pass.tpl", { a = @ })',
]
# A resource that shows the string `@`, in a value or in the address of an instance.
USES = [
    ("input = @",),
    ("input = { a = [@] }",),
    ("for_each = toset([@])", "input = each.key"),
    ("for_each = { a = @ }", "input = each.value"),
    ('input = "${@}-${terraform_data.other.id}"',),
    ("input = jsonencode([@, terraform_data.other.id])",),
]
# A resource that takes the string `@` as a secret, or as a part of one.
SECRET_USES = [
    ("input = { password = @ }",),
    ('input = { api_keys = ["${@}-1"] }',),
    ('input = "mysql -u app -p${@}"',),
    ('input = join("", ["TOKEN=", @])',),
    ('input = templatefile("login.tpl", { a = @ })',),
    ("input = [for x in [{ a = @ }] : { password = x.a }]",),
    ('input = { kind = "Secret", data = { a = @ } }',),
    ("for_each = { a = { pin = @ } }", "input = { password = each.value.pin }"),
]
# Keys stay readable, so a secret that passes through one is not followed back.
THROUGH_VALUES = [each for each in FUNCTIONS if not each.startswith(("keys(", "[for k,"))]


def filled(text, secret, name):
    return text.replace("#", name).replace("@", secret)


class Chain:
    """The files of a module in which an override changes a secret, far from where it is used."""

    def __init__(self, seed, is_backward=False):
        self.random = random.Random(seed)
        self.functions = THROUGH_VALUES if is_backward else FUNCTIONS
        self.files = {"pass.tpl": "${a}", "main.tf": 'resource "terraform_data" "other" {}\n'}
        self.files["login.tpl"] = "password: ${a}"
        self.names = []
        origin = self.random.choice(PLAIN_ORIGINS) if is_backward else ORIGINS[seed % len(ORIGINS)]
        first = self.through_functions("\0")
        self.write_origin(origin, first, "main.tf", OLD, "old")
        self.write_origin(origin, first, "override.tf", NEW, "new")
        expression = "local.start"
        for number in range(self.random.randint(1, 3)):
            hop = self.random.choice([self.through_local, self.through_module])
            expression = hop(self.through_functions(expression), f"n{number}")
            self.names.append(expression)
        use = self.random.choice(SECRET_USES if is_backward else USES)
        lines = [line.replace("@", expression) for line in use]
        self.add("main.tf", block('resource "terraform_data" "r"', *lines))
        if not is_backward:
            self.add("main.tf", block('output "o"', f"value = {expression}"))

    def add(self, path, text):
        self.files[path] = self.files.get(path, "") + text

    def write_origin(self, origin, around, path, secret, name):
        expression = around.replace("\0", filled(origin.expression, secret, name))
        self.add(path, block("locals", f"start = {expression}"))
        for file, text in origin.files:
            self.files[filled(file, secret, name)] = filled(text, secret, name)
        self.add("terraform.tfvars", filled(VARIABLE_FILE, secret, name))
        for suffix in ("", "_password", "_picked"):
            self.add("main.tf", block(f'variable "{name}{suffix}"'))

    def through_functions(self, expression):
        for function in self.random.sample(self.functions, self.random.randint(0, 3)):
            expression = function.replace("@", expression)
        return expression

    def through_local(self, expression, name):
        self.add("main.tf", block("locals", f"{name} = {expression}"))
        return f"local.{name}"

    def through_module(self, expression, name):
        self.add("main.tf", block(f'module "{name}"', f'source = "./{name}"', f"v = {expression}"))
        inner = self.through_functions("var.v")
        self.add(f"{name}/main.tf", block('variable "v"', "type = string"))
        self.add(f"{name}/main.tf", block('output "o"', f"value = {inner}"))
        return f"module.{name}.o"

    def commands(self):
        yield from ((*report, "--full") for report in REPORTS if report[0] == "preview")
        yield from ((*report, "--notes") for report in REPORTS if report[0] == "check")
        for format in ("text", "json"):
            yield "explain", "terraform_data.r", "--format", format
            yield "explain", "local.start", "--format", format
            yield "eval", "local.start", *self.names, "--format", format


def spellings(secret):
    """The secret in each case and direction, plain and at each offset in Base64."""
    plain = {secret, secret.upper(), secret.lower()}
    plain |= {text[::-1] for text in plain}
    encoded = set()
    for text in plain:
        for offset in range(3):
            encoded.add(base64.b64encode(b"x" * offset + text.encode()).decode()[4:-4])
    return plain | encoded


def strings_in(result):
    """Pieces of the values that `eval` shows, however often the chain has encoded the secret."""
    values = [each["value"] for each in result.json["results"]]
    return {json.dumps(value)[1:-1][:40] for value in values}


@pytest.mark.parametrize("seed", range(3 * len(ORIGINS)))
def test_secret_is_masked_at_the_end_of_any_chain(seed, module, run, monkeypatch):
    chain = Chain(seed)
    module(chain.files)
    monkeypatch.setenv("COLUMNS", "400")
    evaluate = ("eval", "local.start", *chain.names, "--format", "json", "--show-secrets")
    new = strings_in(run(*evaluate))
    old = strings_in(run(*evaluate, "--before"))
    wanted = spellings(OLD) | spellings(NEW) | (old ^ new)
    for command in chain.commands():
        result = run(*command)
        # The override cuts the old secret's variable off, and that warning must be masked too.
        is_cut_off = command[0] == "check" and "cut-off-input" in result.words
        assert result.status == int(is_cut_off), result.words
        assert [text for text in wanted if text in result.words] == [], command
    assert run("eval", chain.names[-1]).out == "(sensitive value)\n"


@pytest.mark.parametrize("seed", range(200, 260))
def test_secret_is_masked_at_the_start_of_any_chain(seed, module, run):
    chain = Chain(seed, is_backward=True)
    chain.files["terraform.tfvars"] = ""
    module(chain.files)
    wanted = spellings(OLD) | spellings(NEW)
    for command in ("preview", "--no-values"), ("explain", "local.start", "--format", "json"):
        shown = run(*command).words
        assert "local.start" in shown and [text for text in wanted if text in shown] == []
    names = ["local.start", *chain.names]
    assert run("eval", *names).out == "(sensitive value)\n" * len(names)


@pytest.mark.parametrize("seed", range(100, 100 + len(ORIGINS)))
def test_mask_changes_no_result(seed, module, run):
    module(Chain(seed).files)

    def results(*options):
        report = run("preview", "--format", "json", *options).json
        effects = report["modules"][0]["effects"]
        changes = [(e["address"].partition("[")[0], e["action"], *e["arguments"]) for e in effects]
        return sorted(changes), [finding["code"] for finding in report["diagnostics"]]

    changes, codes = results("--show-secrets")
    assert ("output.o", "changed", "value") in changes
    assert results() == (changes, codes)
