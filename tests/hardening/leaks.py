"""Modules that hold the word `canary` only where it is secret."""

import json
from typing import NamedTuple


class Leak(NamedTuple):
    files: dict
    options: tuple = ()
    environment: tuple = ()


def block(header, *lines):
    return "\n".join([f"{header} {{", *(f"  {line}" for line in lines), "}\n"])


def variable(*lines):
    return block('variable "v"', *lines)


def resource(*lines):
    return block('resource "acme_db" "a"', *lines)


def pair(base, override, *options, **others):
    return Leak({"main.tf": base, "override.tf": override, **others}, options)


def replaced(*lines):
    """The lines in a base and, with other secrets, in its override."""
    return pair(resource(*lines), resource(*lines).replace("canary", "canary2"))


def in_json(base, override, **others):
    texts = (json.dumps(data, indent=1) for data in (base, override))
    return Leak(dict(zip(("main.tf.json", "override.tf.json"), texts, strict=True)) | others)


def json_replaced(body):
    base = {"resource": {"acme_db": {"a": body}}}
    return in_json(base, json.loads(json.dumps(base).replace("canary", "canary2")))


def derived(expression, declaration=None, default='"canary"'):
    """A secret variable whose override reaches a resource through `expression`."""
    base = (declaration or variable(ON, f"default = {default}")) + resource(expression)
    return pair(base, variable(f"default = {default.replace('canary', 'canary2')}"))


def guessed(*lines, default='"canary"'):
    """As `derived`, from a variable that only its name makes secret."""
    base = block('variable "token"', f"default = {default}") + resource(*lines)
    return pair(base, block('variable "token"', f"default = {default.replace('ry', 'ry2')}"))


def broken(override, base=""):
    return pair(base, override)


def given(text, name="terraform.tfvars", type="any"):
    base = variable(ON, f"type = {type}") + USER
    return pair(base, variable("default = null") + resource("b = [var.v]"), **{name: text})


ON = "sensitive = true"
USER = resource("a = var.v")
CHILD = {"m/main.tf": variable(ON) + USER + block('output "o"', "value = var.v", ON)}
SECRET_MAP = '{ canary = "canary", b = "x" }'
PRIVATE_KEY = "-----BEGIN RSA PRIVATE KEY-----"
ATTRIBUTES = {
    "pin": {"type": "dynamic", "optional": True, "sensitive": True},
    "a": {"type": "dynamic", "optional": True},
}
INNER = {"nesting_mode": "list", "block": {"attributes": ATTRIBUTES}}
BODY = {"block": {"attributes": ATTRIBUTES, "block_types": {"inner": INNER}}}
SCHEMA = {
    "format_version": "1.0",
    "provider_schemas": {
        "hashicorp/acme": {"provider": BODY, "resource_schemas": {"acme_db": BODY}}
    },
}


def with_schema(leak):
    return Leak(leak.files | {"schema.json": json.dumps(SCHEMA)}, ("--schema", "schema.json"))


def call(*lines):
    return block('module "m"', *lines)


DECLARED = {
    "in the base": derived("a = var.v"),
    "in the override": pair(variable('default = "canary"') + USER, variable(ON)),
    "turned off": pair(
        variable(ON, 'default = "canary"') + USER,
        variable("sensitive = false", 'default = "canary2"'),
    ),
    "in a middle layer": pair(
        variable('default = "canary"') + USER,
        variable("sensitive = false", 'default = "canary2"'),
        **{"a_override.tf": variable(ON, 'default = "canary3"')},
    ),
    "as a string": derived("a = var.v", variable('sensitive = "true"', 'default = "canary"')),
    "ephemeral": derived("a = 1", variable("ephemeral = true", 'default = "canary"')),
    "map keys": derived("a = keys(var.v)", default=SECRET_MAP),
    "heredoc": derived("a = var.v", default="<<-EOT\n  canary\n  more canary\n  EOT"),
    "converted": pair(variable(ON, 'default = ["canary"]'), variable("type = set(string)")),
    "not convertible": pair(
        variable(ON, f"default = {SECRET_MAP}"), variable("type = map(number)")
    ),
    "not convertible, turned off": pair(
        variable(ON, f"default = {SECRET_MAP}"), variable("type = map(number)", "sensitive = false")
    ),
    "not convertible, turned on later": pair(
        variable(f"default = {SECRET_MAP}", "type = map(number)"), variable(ON)
    ),
    "optional default": pair(
        variable(ON, 'type = list(object({ a = optional(string, "canary") }))', "default = [{}]"),
        variable('type = list(object({ a = optional(string, "canary2") }))'),
    ),
    "misspelt default": pair(variable(ON), variable('defualt = "canary"')),
    "misspelt variable": pair(variable(ON), block('variable "vv"', ON, 'default = "canary"')),
    "unquoted default": pair(variable(ON), variable("default = canary")),
    "default as a block": pair(variable(ON), variable("default {", 'a = "canary"', "}")),
    "output": pair(
        block('output "o"', ON, 'value = "canary"'),
        block('output "o"', "sensitive = false", 'value = "canary2"'),
    ),
    "output of a local": pair(
        block('output "o"', ON, "value = local.l") + block("locals", 'l = "canary"'),
        block("locals", 'l = "canary2"'),
    ),
    "call": replaced('a = sensitive("canary")'),
    "call on a map": pair(resource(f"a = sensitive({SECRET_MAP})"), resource("a = { b = 1 }")),
    "call in a template": replaced('a = "x${sensitive("canary")}"'),
    "call on a local": pair(
        block("locals", 'l = "canary"') + resource("a = [sensitive(local.l)]"),
        block("locals", 'l = "canary2"'),
    ),
    "child's input": pair(call('source = "./m"', 'v = "canary"'), call('v = "canary2"'), **CHILD),
    "child's map": pair(
        call('source = "./m"', f"v = {SECRET_MAP}"), call("v = { b = 1 }"), **CHILD
    ),
    "child's input from a variable": pair(
        variable('default = "canary"') + call('source = "./m"', "v = var.v"),
        variable('default = "canary2"'),
        **CHILD,
    ),
    "grandchild's input": pair(
        call('source = "./n"', 'v = "canary"'),
        call('v = "canary2"'),
        **{"n/main.tf": variable() + call('source = "../m"', "v = var.v"), **CHILD},
    ),
    "schema": with_schema(replaced('pin = "canary"')),
    "schema, nested": with_schema(replaced("inner {", 'pin = "canary"', "}")),
    "schema, dynamic": with_schema(
        replaced('dynamic "inner" {', "for_each = [1]", "content {", 'pin = "canary"', "}", "}")
    ),
    "schema, JSON": with_schema(json_replaced({"inner": [{"pin": "canary"}]})),
    "schema, nested from a local": with_schema(
        pair(
            block("locals", 'l = "canary"') + resource("inner {", "pin = local.l", "}"),
            block("locals", 'l = "canary2"'),
        )
    ),
    "schema, provider": with_schema(
        pair(*(block('provider "acme"', f'pin = "canary{n}"') for n in "12"))
    ),
    "schema, no base": with_schema(pair("", resource('pin = "canary"'))),
}

NAMED = {
    "argument": replaced('master_password = "canary"'),
    "template": replaced('password = "canary${path.module}"'),
    "conditional": replaced('password = true ? "canary" : lower("canary")'),
    "nested block": replaced("login {", 'client_secret = "canary"', "}"),
    "key": replaced('env = { DB_PASSWORD = "canary", apiToken = "canary" }'),
    "name and value": replaced('env = [{ name = "DB_PASSWORD", value = "canary" }]'),
    "name and value block": replaced("set {", 'name = "db.password"', 'value = "canary"', "}"),
    "block of secrets": replaced("secrets {", 'db = "canary"', "}"),
    "encoded": replaced('env = jsonencode({ password = "canary" })'),
    "URL": replaced('url = "postgres://me:canary@db/x"'),
    "URL in a template": replaced('url = "postgres://me:canary@${path.module}/x"'),
    "script": replaced("script = <<EOT", "export API_TOKEN=canary", "EOT"),
    "quoted phrase": replaced("script = <<EOT", 'PASSWORD="a canary b"', "EOT"),
    "bearer": replaced("command = \"curl -H 'Authorization: Bearer canary'\""),
    "private key": replaced("pem = <<EOT", PRIVATE_KEY, "canary", "EOT"),
    "lost element": pair(resource('a = ["x", "http://u:canary@h"]'), resource('a = ["x"]')),
    "local": pair(*(block("locals", f'db_password = "canary{n}"') for n in "12")),
    "local in a password": pair(
        block("locals", 'l = "canary"') + resource("password = local.l"),
        block("locals", 'l = "canary2"'),
    ),
    "local in a secret key": pair(
        block("locals", 'l = "canary"') + resource("env = { PASSWORD = local.l }"),
        block("locals", 'l = "canary2"'),
    ),
    "backend": pair(
        *(block("terraform", 'backend "s3" {', f'secret_key = "canary{n}"', "}") for n in "12")
    ),
    "backend connection": pair(
        block("terraform", 'backend "pg" {', 'conn_str = "postgres://u:canary@h"', "}"),
        block("terraform", 'backend "azurerm" {', 'sas_token = "canary"', "}"),
    ),
    "encryption": pair(
        *(
            block(
                "terraform",
                "encryption {",
                'key_provider "pbkdf2" "k" {',
                f'passphrase = "canary{n}"',
                "}",
                "}",
            )
            for n in "12"
        ),
        "--engine=opentofu",
    ),
    "provider": pair(*(block('provider "aws"', f'access_key = "canary{n}"') for n in "12")),
    "connection": replaced("connection {", 'host = "h"', 'private_key = "canary"', "}"),
    "module source": pair(*(call(f'source = "git::https://u:canary{n}@h/r"') for n in "12")),
    "comment": replaced("login {", '# password = "canary"', 'a = "x"', "b = uuid()", "}"),
    "comment beside a secret": replaced("login {", 'password = "canary" # was canary', "}"),
    "comment in a secret": replaced("password = lower(", "# was canary", '"canary")'),
    "comment after a block": pair("", 'locals { l = 1 } # password = "canary"\n'),
    "JSON": json_replaced({"password": "canary", "env": {"TOKEN": "canary"}}),
    "JSON template": json_replaced({"a": '${sensitive("canary")}', "b": "x://u:canary@${1}"}),
    "JSON comment": json_replaced({"lifecycle": {"//": "password=canary"}, "password": "canary"}),
    "JSON comment in a block": json_replaced(
        {"connection": {"//": "password=canary", "host": "h"}, "password": "canary"}
    ),
    "JSON variable": in_json(
        {"variable": {"v": {"sensitive": True, "default": {"canary": 1}}}},
        {"variable": {"v": {"default": {"canary2": 1}}}},
    ),
    "JSON on one line": Leak(
        {"override.tf.json": '{"locals": {"token": "canary", "a": 1}, "locls": {"pwd": "canary"}}'}
    ),
    "JSON key twice": Leak(
        {"override.tf.json": '{"locals": {"token": "canary", "token": "canary"}}'}
    ),
    "JSON map key twice": Leak(
        {
            "main.tf": resource("a = 1"),
            "override.tf.json": '{"resource": {"acme_db": {"a": '
            '{"a": {"token": "canary", "b": 1, "b": 2}}}}}',
        }
    ),
    "JSON of the wrong type": Leak({"override.tf.json": '{"variable": {"token": "canary"}}'}),
}

LOCALS = [block("locals", f'l = {{ a = "canary{n}", b = "x" }}') for n in "12"]
KEY_END = "-----END RSA PRIVATE KEY-----"


def in_text(*lines):
    return replaced("a = <<-EOT", *(f"  {line}" for line in lines), "EOT")


def takes_from_local(*lines):
    return pair(LOCALS[0] + resource(*lines), LOCALS[1])


def of_type(header, *lines):
    base = block(header, *lines)
    return pair(base, base.replace("canary", "canary2"))


IN_TEXT = {
    "URL with no user": replaced('a = "redis://:canary@h"'),
    "URL with an interpolated user": replaced('a = "x://${path.root}:canary@h"'),
    "URL with signs": replaced('a = "x://u@s:canary@canary$canary&canary/canary canary@h/p"'),
    "URL with an interpolation": replaced('a = "x://u:canary${path.root}canary@h"'),
    "URL with a token": replaced('a = "https://ghp_canary01234567890123456789@h"'),
    "query": replaced('a = "https://h/?a=1&token=canary&canary"'),
    "signs": replaced('a = "PASSWORD=canary$canary&canary;canary@canary canary"'),
    "leading sign": replaced('a = "PASSWORD=$canaryX"'),
    "after an interpolation": replaced('a = "PASSWORD=${path.root}canary"'),
    "in a directive": replaced('a = "TOKEN=%{ if true }canary%{ endif }"'),
    "after escapes": replaced(r'a = "\u00e9$${a}\nDB_PASS=\"a\\\"canary\""'),
    "connection string": replaced('a = "Server=h;Password=canary;canary;Database=d"'),
    "single quotes": in_text("pwd: 'canary''s canary'"),
    "option": in_text("mysql --password canary"),
    "curl": in_text("curl -sS -u admin:canary https://example.com"),
    "element": in_text("<password>canary</password>"),
    "JSON pair": in_text('[{"name": "DB_PASSWORD",', '"value": "canary"}]'),
    "JSON in JSON": in_text(r'{"a": "{\"token\": \"canary canary\"}"}'),
    "YAML pair": in_text("- name: API_TOKEN", "  value: canary"),
    "YAML block": in_text("password: |", "  canary", "", "  canary", "user: me"),
    "key in a join": replaced(f'a = join("", ["{PRIVATE_KEY}", "canary", "canary", "{KEY_END}"])'),
    "key in a list": derived('a = join("", var.v)', variable(), f'["{PRIVATE_KEY}", "canary"]'),
    "key in a comment": replaced(
        "b {", f"# {PRIVATE_KEY}", "# canary", "# canary", f"# {KEY_END}", "a = uuid()", "}"
    ),
    "key in a long comment": replaced("b {", f"/* {PRIVATE_KEY}", " * canary", "*/", "}"),
    "heredoc in a comment": replaced("b {", "# password = <<EOT", "# canary", "# EOT", "}"),
}

TAKEN = {
    "attribute of a local": takes_from_local("password = local.l.a"),
    "computed key": takes_from_local('password = local.l[lower("A")]'),
    "lookup": takes_from_local('password = lookup(merge(local.l, {}), "a", null)'),
    "encoded local": takes_from_local("secret_string = jsonencode(local.l)"),
    "in a URL": takes_from_local('url = "x://u:${local.l.a}@h"'),
    "for_each": takes_from_local("for_each = local.l", "password = each.value"),
    "iterator": takes_from_local(
        'dynamic "b" {', "for_each = [local.l]", "content {", "password = b.value.a", "}", "}"
    ),
    "iterator over literals": replaced(
        'dynamic "b" {',
        'for_each = ["canary", "x"]',
        "iterator = i",
        "content {",
        "password = i.value",
        "}",
        "}",
    ),
    "attribute in tfvars": pair(
        variable() + resource("password = var.v.a"),
        variable("default = null"),
        **{"terraform.tfvars": 'v = { a = "canary" }\n'},
    ),
    "optional default": pair(
        variable("default = {}") + resource("password = var.v.a"),
        variable('type = object({ a = optional(string, "canary") })'),
    ),
    "picked in a default": derived("a = var.v", variable(), '{ token = "canary" }.token'),
    "output of an instance": pair(
        call('source = "./m"', "count = 1", 'v = "canary"') + resource("token = module.m[0].o"),
        call('v = "canary2"'),
        **{"m/main.tf": variable() + block('output "o"', "value = var.v")},
    ),
    "label in the base": pair(
        resource('name = "${path.root}/db_password"', 'value = "canary"'),
        resource('value = "canary2"'),
    ),
    "labelled blocks that change places": pair(
        *(
            resource(*(f'set {{\nname = "token"\nvalue = "canary{n}"\n}}' for n in order))
            for order in ("12", "21")
        )
    ),
}

PARAMETER = 'resource "aws_ssm_parameter" "p"'
INDEXED = {
    "from a local": pair(LOCALS[0] + block(PARAMETER, "value = local.l.a"), LOCALS[1]),
    "read by another": pair(
        block(PARAMETER, 'value = "canary"') + resource("a = upper(aws_ssm_parameter.p.value)"),
        block(PARAMETER, 'value = "canary2"'),
    ),
    "no base": pair("", block(PARAMETER, 'value = "canary"')),
    "broken": broken(block(PARAMETER, 'value = "canary" 1')),
    "unmistakable name": of_type(
        'resource "aws_kms_custom_key_store" "k"', 'key_store_password = "canary"'
    ),
    "provider's token": of_type('provider "aws"', 'token = "canary"'),
    "pair": of_type(
        'resource "aws_codebuild_project" "p"',
        "environment {\nenvironment_variable {",
        'name = "GITHUB_TOKEN"\nvalue = "canary"',
        "}\n}",
    ),
    "provider from a mirror": of_type(
        'terraform {\nrequired_providers {\naws = { source = "a.example/hashicorp/aws" }\n}\n}\n'
        'resource "aws_ssm_parameter" "c"',
        "",
        'value = "canary"',
    ),
    "beta provider": of_type(
        'resource "google_kms_secret_ciphertext" "c"',
        "provider = google-beta",
        'plaintext = "canary"',
    ),
}

DERIVED = {
    "function": derived("a = upper(var.v)"),
    "template": derived('a = "x-${var.v}"'),
    "key": derived("a = { (var.v) = 1 }"),
    "loop": derived("a = { for k, v in var.v : k => v }", default=SECRET_MAP),
    "set": derived("a = toset([var.v])"),
    "encoding": derived("a = yamlencode({ b = var.v })"),
    "failing function": derived("a = tonumber(var.v)"),
    "failing index": derived("a = { b = 1 }[var.v]"),
    "failing lookup": derived("a = lookup({ b = 1 }, var.v)"),
    "failing file": derived("a = file(var.v)"),
    "file outside": derived('a = file("/${var.v}")'),
    "failing pattern": derived('a = regex("(${var.v}", "")'),
    "failing template": derived("a = templatestring(var.v, {})", default='"$${canary}"'),
    "failing attribute": derived("a = var.v.canar", default=SECRET_MAP),
    "failing conversion": derived("a = true ? var.v : { b = [] }", default=SECRET_MAP),
    "key twice": derived("a = { for v in [1, 2] : var.v => v }"),
    "refused for_each": derived("for_each = toset([var.v])"),
    "guessed function": guessed("a = upper(var.token)"),
    "guessed for_each": guessed("for_each = toset([var.token])", "a = each.key"),
    "guessed for_each map": guessed("for_each = var.token", "a = each.value", default=SECRET_MAP),
    "for_each, turned off": pair(
        variable(ON, 'default = "canary"') + resource("for_each = toset([var.v])", "a = each.key"),
        variable("sensitive = false"),
    ),
    "block order": guessed(
        'dynamic "b" {',
        "for_each = var.token",
        "content {",
        "a = b.key",
        "}",
        "}",
        default='["canary", "a"]',
    ),
    "block order by type": pair(
        variable(ON, "type = list(string)", 'default = ["canary2", "canary"]')
        + resource('dynamic "b" {', "for_each = var.v", "content {", "a = b.value", "}", "}"),
        variable("type = set(string)"),
    ),
    "validation": derived(
        "a = 1",
        variable(
            ON,
            'default = "canary"',
            "validation {",
            "condition = length(var.v) == 6",
            'error_message = "Not ${var.v}."',
            "}",
        ),
    ),
}

GIVEN = {
    "tfvars": given('v = "canary"\n'),
    "JSON tfvars": given('{"v": {"canary": 1}}', "a.auto.tfvars.json"),
    "tfvars of the wrong type": given(f"v = {SECRET_MAP}\n", type="map(number)"),
    "tfvars unquoted": given("v = canary\n"),
    "tfvars broken": given('v = "canary\n'),
    "tfvars broken in a map": given("v = {\n  canary = 1 2\n}\n"),
    "tfvars with a block": given('v {\n  a = "canary"\n}\nv { a = "canary" }\n'),
    "tfvars set twice": given('v = "canary"\nv = "canary2"\n'),
    "option": given("")._replace(options=("--var", 'v="canary"')),
    "environment": given("", type="string")._replace(environment=(("TF_VAR_v", "canary"),)),
}

BROKEN = {
    "no closing quote": broken(resource('password = "canary')),
    "no quotes": broken(resource("password = canary canary")),
    "curly quotes": broken(resource("password = “canary”")),
    "bad escape": broken(resource('password = "can\\qary canary"')),
    "stray interpolation": broken(resource('password = "x${canary canary}"')),
    "stray call": broken(resource("password = canary(1 2)")),
    "no equals sign": broken(resource('password "canary"')),
    "colon": broken(resource('password: "canary"')),
    "set twice": broken(resource('password = "canary"', 'password = "canary2"')),
    "of a sensitive variable": broken(variable('default = "canary" 1'), variable(ON)),
    "of a child's input": pair(call('source = "./m"'), call('v = "canary" 1'), **CHILD),
    "of a schema's attribute": with_schema(broken(resource('pin = "canary" 1'), resource())),
    "that declares it sensitive": broken(variable('default = "canary"'), variable(ON, "1")),
    "with a URL": broken(resource('url = "x://u:canary@h" 1')),
    "on one line": broken('locals { token = "canary", a = 1 }\n'),
    "outside a block": broken('password = "canary"\n'),
    "after a block": broken('locals { a = 1 } token = "canary"\n'),
    "heredoc with no end": broken("locals {\n  token = <<EOT\ncanary"),
    "JSON": Leak({"override.tf.json": '{"locals": {"token": "canary",}}'}),
    "JSON over lines": Leak({"override.tf.json": '{"locals": {"token":\n"canary" 1}}'}),
}

LEAKS = {
    f"{kind}: {name}": leak
    for kind, group in {
        "declared": DECLARED,
        "named": NAMED,
        "in text": IN_TEXT,
        "taken": TAKEN,
        "indexed": INDEXED,
        "derived": DERIVED,
        "given": GIVEN,
        "broken": BROKEN,
    }.items()
    for name, leak in group.items()
}
