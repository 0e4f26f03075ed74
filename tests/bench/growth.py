"""Modules that grow in one way each. `scale` is 1 or 10."""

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


def modules(directory, scale):
    write_monorepo(directory, 50 * scale, 60)


GROWTH = (blocks, override_files, nested_blocks, list_length, modules)
