"""Modules that grow in one way each. `scale` is 1 or 10."""

import json

from tests.bench.history import commit_all
from tests.bench.monorepo import build_module, write_files, write_monorepo


def blocks(directory, scale):
    write_files(directory, build_module("0/0", 400 * scale, overridden=True))


def override_files(directory, scale):
    numbers = range(100 * scale)
    block = 'resource "terraform_data" "r{}" {{\n  input = {{ a = {} }}\n}}\n'.format
    files = {f"n{n}_override.tf": block(n, 2) + f"locals {{ last = {n} }}\n" for n in numbers}
    base = "".join(block(n, 1) for n in numbers) + "locals { last = -1 }\n"
    write_files(directory, {"main.tf": base, **files})


def nested_blocks(directory, scale):
    def resource(ports):
        rules = "".join(f'  rule {{\n    port = {p}\n    note = "r{p}"\n  }}\n' for p in ports)
        return f'resource "example_firewall" "main" {{\n{rules}}}\n'

    size = 300 * scale
    write_files(
        directory, {"main.tf": resource(range(size)), "override.tf": resource(range(1, size))}
    )


def list_length(directory, scale):
    def variable(numbers):
        items = "".join(f'    {{ id = {n}, name = "n{n}" }},\n' for n in numbers)
        return f'variable "items" {{\n  default = [\n{items}  ]\n}}\n'

    user = 'resource "terraform_data" "a" {\n  input = [for i in var.items : upper(i.name)]\n}\n'
    size = 1000 * scale
    files = {"main.tf": variable(range(size)) + user, "override.tf": variable(range(1, size + 2))}
    write_files(directory, files)


def _word(number):
    """A different run of letters for each number. Names with digits are never taken for typos."""
    return "".join(chr(ord("a") + int(digit)) for digit in f"{number:05}")


def _lines(template, scale):
    return "".join(template.format(_word(n)) for n in range(200 * scale))


def missing_bases(directory, scale):
    base = _lines('resource "terraform_data" "subnet_{}" {{}}\n', scale)
    override = _lines('resource "terraform_data" "subent_{}" {{}}\n', scale)
    write_files(directory, {"main.tf": base, "override.tf": override})


def missing_locals(directory, scale):
    base = _lines("locals {{ subnet_{} = 1 }}\n", scale)
    override = _lines("locals {{ subent_{} = 2 }}\n", scale)
    write_files(directory, {"main.tf": base, "override.tf": override})


def missing_references(directory, scale):
    base = _lines("locals {{ subnet_{} = 1 }}\n", scale)
    override = _lines("locals {{ subnet_{0} = local.subent_{0} }}\n", scale)
    write_files(directory, {"main.tf": base, "override.tf": override})


def new_arguments(directory, scale):
    resource = 'resource "example_thing" "main" {{\n{}}}\n'.format
    base = resource(_lines("  old{} = 1\n", scale))
    override = resource(_lines("  oldest{} = 2\n", scale))
    write_files(directory, {"main.tf": base, "override.tf": override})


def unknown_inputs(directory, scale):
    inputs = _lines("  subent_{} = 2\n", scale)
    files = {
        "main.tf": 'module "net" {\n  source = "./net"\n}\n',
        "override.tf": f'module "net" {{\n{inputs}}}\n',
    }
    write_files(directory, files)
    variables = _lines('variable "subnet_{}" {{ default = 1 }}\n', scale)
    write_files(directory / "net", {"main.tf": variables})


def findings_on_one_line(directory, scale):
    def minified(value):
        locals_ = {f"map{n}": value for n in range(400 * scale)}
        return json.dumps({"locals": locals_}, separators=(",", ":"))

    files = {"main.tf.json": minified({"a": 1, "b": 2}), "override.tf.json": minified({"a": 3})}
    write_files(directory, files)


def _table(scale, size):
    """A local with one entry for each instance. The override changes the `size` of the first."""
    rows = [
        f'    k{n} = {{ name = "n{n}", size = {1 if n else size} }}\n'
        for n in range(int(100 * scale))
    ]
    return f"locals {{\n  table = {{\n{''.join(rows)}  }}\n}}\n"


def _instances_that_use(directory, scale, expression, rest=""):
    users = f"""
resource "terraform_data" "user" {{
  count = length(local.table)
  input = {expression}
}}
"""
    files = {"main.tf": _table(scale, 1) + users + rest, "override.tf": _table(scale, 2)}
    write_files(directory, files)


def lookups(directory, scale):
    expression = """[
    lookup(local.table, "k${count.index}", null),
    lookup(sensitive(local.table), "k${count.index}"),
    element(keys(local.table), count.index),
    values(local.table)[count.index],
    length(keys(local.table)),
    contains(keys(local.table), "k${count.index}"),
    index(keys(local.table), "k${count.index}"),
  ]"""
    _instances_that_use(directory, scale, expression)


def splats(directory, scale):
    expression = """[
    element(terraform_data.source[*].id, count.index),
    length(terraform_data.source.*.input),
    [for row in local.table : row.size][count.index],
    [for row in local.table : row.size if row.name == "n${count.index}"],
  ]"""
    sources = """
resource "terraform_data" "source" {
  count = length(local.table)
  input = local.table["k${count.index}"]
}
"""
    _instances_that_use(directory, scale, expression, sources)


def conversions(directory, scale):
    expression = """[
    (count.index < 0 ? {} : local.table)["k${count.index}"],
    tomap(local.table)["k${count.index}"],
    tolist(toset(keys(local.table)))[count.index],
    jsondecode(jsonencode(local.table))["k${count.index}"],
  ]"""
    _instances_that_use(directory, scale, expression)


def module_instances(directory, scale):
    """Each instance is passed the whole collection, to be converted and searched for secrets."""
    call = """
module "user" {
  source   = "./user"
  for_each = local.table
  key      = each.key
  table    = local.table
}
"""
    child = """
variable "key" {}
variable "table" {
  type = map(object({ name = string, size = string, zone = optional(string, "a") }))
}
resource "terraform_data" "user" {
  input = var.table[var.key]
}
"""
    write_files(directory, {"main.tf": _table(scale, 1) + call, "override.tf": _table(scale, 2)})
    write_files(directory / "user", {"main.tf": child})


def edited_blocks(directory, scale):
    """Every nested block has one changed line, and their order is reversed."""

    def resource(ports, note):
        rule = '  rule {{\n    port = {0}\n    name = "r{0}"\n    note = {1}\n  }}\n'.format
        return f'resource "example_firewall" "main" {{\n{"".join(rule(p, note) for p in ports)}}}\n'

    ports = range(300 * scale)
    files = {"main.tf": resource(ports, 1), "override.tf": resource(reversed(ports), 2)}
    write_files(directory, files)


def lines_of_one_block(directory, scale):
    def resource(changed):
        lines = "".join(f"    a{n} = {n if n % 7 else changed}\n" for n in range(1500 * scale))
        return f'resource "example_pool" "main" {{\n  settings {{\n{lines}  }}\n}}\n'

    write_files(directory, {"main.tf": resource(1), "override.tf": resource(2)})


def ignore_comments(directory, scale):
    """Each overridden block loses a key. Half of the comments accept that, and half are unused."""
    block = 'resource "terraform_data" "r{}" {{\n{}  input = {{ {} }}\n}}\n'.format
    comments = ("  # tfoverride:ignore lost-keys\n", "  # tfoverride:ignore shadowed\n")
    numbers = range(200 * scale)
    base = "".join(block(n, "", "a = 1, b = 2") for n in numbers)
    override = "".join(block(n, comments[n % 2], "a = 3") for n in numbers)
    write_files(directory, {"main.tf": base, "override.tf": override})


def roots_with_one_child(directory, scale):
    """Every root is involved through the override file of a module that they all call."""
    child = {"main.tf": "locals { size = 1 }\n", "override.tf": "locals { size = 2 }\n"}
    write_files(directory / "child", child)
    for number in range(50 * scale):
        call = f'module "m{number}" {{\n  source = "../child"\n}}\n'
        write_files(directory / f"root-{number}", {"main.tf": call})


def providers(directory, scale):
    """Each provider configuration has a user of its own, and an override."""
    provider = 'provider "aws" {{\n  alias  = "{0}"\n  region = "REGION"\n}}\n'
    user = 'resource "aws_vpc" "{0}" {{\n  provider = aws.{0}\n}}\n'
    base = _lines(provider.replace("REGION", "eu-west-1") + user, scale)
    override = _lines(provider.replace("REGION", "us-east-1"), scale)
    write_files(directory, {"main.tf": base, "override.tf": override})


def modules(directory, scale):
    write_monorepo(directory, 50 * scale, 60)


def _units(directory, scale, shared, unit):
    """Units of one overridden module. `unit` reads its own entry from the files of `shared`."""
    write_files(directory, shared)
    base = 'variable "size" {}\nresource "terraform_data" "a" {\n  input = var.size\n}\n'
    override = 'resource "terraform_data" "a" {\n  input = var.size + 1\n}\n'
    write_files(directory / "module", {"main.tf": base, "override.tf": override})
    for number in range(30 * scale):
        text = 'terraform {\n  source = "../module"\n}\n' + unit.replace("NAME", f"u{number}")
        write_files(directory / f"u{number}", {"terragrunt.hcl": text})
    # Outside git, a unit may read no data file above it.
    commit_all(directory)


def units_with_one_include(directory, scale):
    entry = '    u{0} = {{ size = {0}, name = upper("u{0}"), zones = ["a", "b"] }}\n'.format
    table = "".join(map(entry, range(150 * scale)))
    unit = """
include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}
inputs = { size = include.root.locals.table.NAME.size }
"""
    _units(directory, scale, {"root.hcl": f"locals {{\n  table = {{\n{table}  }}\n}}\n"}, unit)


def units_with_one_yaml_file(directory, scale):
    entry = "u{0}:\n  size: {0}\n  name: u{0}\n  zones: [a, b]\n".format
    unit = 'inputs = { size = yamldecode(file("../units.yaml")).NAME.size }\n'
    _units(directory, scale, {"units.yaml": "".join(map(entry, range(30 * scale)))}, unit)


def module_tables(directory, scale):
    """The settings have one `[[module]]` table for each module."""
    names = [f"m{number}" for number in range(50 * scale)]
    table = '[[module]]\npath = "{0}"\nworkspace = "{0}"\n'.format
    write_files(directory, {".tfoverride.toml": "".join(map(table, names))})
    files = {"main.tf": "locals { size = 1 }\n", "override.tf": "locals { size = 2 }\n"}
    for name in names:
        write_files(directory / name, files)


GROWTH = (
    blocks,
    override_files,
    nested_blocks,
    edited_blocks,
    lines_of_one_block,
    list_length,
    missing_bases,
    missing_locals,
    missing_references,
    new_arguments,
    unknown_inputs,
    findings_on_one_line,
    lookups,
    splats,
    conversions,
    module_instances,
    ignore_comments,
    roots_with_one_child,
    providers,
    modules,
    units_with_one_include,
    units_with_one_yaml_file,
    module_tables,
)
