"""Seeded modules that pass `terraform validate` with no provider to download."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

TEAMS = ("billing", "data", "edge", "identity", "platform", "search")
NOUNS = ("bucket", "cache", "cluster", "database", "gateway", "queue", "subnet", "worker")
PURPOSES = (
    "Leave unset to inherit the value that the calling stack uses in every environment",
    "Changing this replaces the resource, so agree a maintenance window with the owning team",
    "Only read when the module creates the resource itself",
    "Production stacks are expected to set this explicitly",
)
# Variable kind -> (type constraint, default, value an override file sets).
KINDS = {
    "name": ("string", '"primary"', '"sandbox"'),
    "size": ("number", "3", "1"),
    "enabled": ("bool", "true", "false"),
    "zones": ("list(string)", '["eu-west-1a", "eu-west-1b"]', '["eu-west-1c"]'),
    "tags": ("map(string)", '{ tier = "standard" }', '{ tier = "dev", owner = "me" }'),
    "rules": (
        'map(object({\n    port     = number\n    protocol = optional(string, "tcp")\n  }))',
        "{\n    https = { port = 443 }\n  }",
        "{\n    debug = { port = 8080 }\n  }",
    ),
}
# One of each, so that later blocks always have something to refer to.
FIRST_BLOCKS = len(KINDS) + 3


@dataclass
class Module:
    """One module under construction. Blocks refer only to earlier ones: no cycles."""

    rng: random.Random
    files: dict[str, list[str]] = field(default_factory=dict)
    variables: dict[str, list[str]] = field(default_factory=dict)
    prefixes: list[str] = field(default_factory=list)
    resources: list[str] = field(default_factory=list)
    serial: int = 0

    def pick(self, items: Sequence[T]) -> T:
        # Of Random's methods, only random() keeps its sequence across Python versions.
        return items[int(self.rng.random() * len(items))]

    def new_name(self) -> str:
        self.serial += 1
        return f"{self.pick(NOUNS)}_{self.serial}"

    def var(self, kind: str) -> str:
        return f"var.{self.pick(self.variables[kind])}"

    def add(self, file: str, *lines: str) -> None:
        self.files.setdefault(file, []).append("\n".join(lines) + "\n")

    def add_variable(self, kind: str = "") -> None:
        kind = kind or self.pick(list(KINDS))
        constraint, default, _ = KINDS[kind]
        name = f"{self.new_name()}_{kind}"
        self.variables.setdefault(kind, []).append(name)
        # `terraform fmt` does not align the equals sign of a multi-line value.
        width = 0 if "\n" in default else len("description")
        self.add(
            "variables.tf",
            f'variable "{name}" {{',
            f'  description = "Sets the {name.replace("_", " ")}. {self.pick(PURPOSES)}"',
            f"  {'type':<{width}} = {constraint}",
            f"  {'default':<{width}} = {default}",
            "}",
        )

    def add_locals(self) -> None:
        name = self.new_name()
        parent = f"local.{self.pick(self.prefixes)}" if self.prefixes else self.var("name")
        self.prefixes.append(f"{name}_prefix")
        self.add(
            "locals.tf",
            "locals {",
            "  # Downstream stacks look resources up by this prefix, so keep it stable.",
            f'  {name}_prefix = substr("${{{self.var("name")}}}-${{{parent}}}", 0, 32)',
            "",
            f"  {name}_subnets = {{",
            f"    for index, zone in {self.var('zones')} :",
            f'    zone => cidrsubnet("10.0.0.0/16", 8, index) if index < {self.var("size")}',
            "  }",
            "}",
        )

    def add_resource(self) -> None:
        name = self.new_name()
        prefix = self.pick(self.prefixes)
        script = [
            "",
            "    startup_script = <<-EOT",
            "      #!/bin/sh",
            f'      echo "starting ${{local.{prefix}}} as $${{USER}}"',
            f"      %{{for zone in {self.var('zones')}~}}",
            "      register --zone ${zone}",
            "      %{endfor~}",
            "    EOT",
        ]
        self.resources.append(name)
        self.add(
            "main.tf",
            "#" * 80,
            f"# {name.replace('_', ' ').capitalize()}",
            "#" * 80,
            "",
            f'resource "terraform_data" "{name}" {{',
            f"  count = {self.var('enabled')} ? 1 : 0",
            "",
            "  input = {",
            f'    name               = "${{local.{prefix}}}-{name}"',
            f"    desired_capacity   = max({self.var('size')} - 1, 1)",
            f"    availability_zones = {self.var('zones')}",
            f"    subnets            = local.{prefix.removesuffix('_prefix')}_subnets",
            f"    open_ports         = [for rule in values({self.var('rules')}) : rule.port]",
            f'    tags               = merge({self.var("tags")}, {{ Name = "{name}" }})',
            *self.pick((script, [], [], [])),
            "  }",
            "",
            "  lifecycle {",
            "    create_before_destroy = true",
            "  }",
            "}",
        )

    def add_output(self) -> None:
        resource = self.pick(self.resources)
        self.add(
            "outputs.tf",
            f'output "{self.new_name()}_id" {{',
            f'  description = "Identifier of {resource}, or null when it is switched off"',
            f"  value       = try(terraform_data.{resource}[0].id, null)",
            "}",
        )

    def add_overrides(self) -> None:
        kind = self.pick(list(KINDS))
        variable, value = self.pick(self.variables[kind]), KINDS[kind][2]
        self.add("override.tf", f'variable "{variable}" {{', f"  default = {value}", "}")
        self.add("override.tf", "locals {", f'  {self.pick(self.prefixes)} = "scratch"', "}")
        self.add(
            self.pick(("override.tf", "dev_override.tf")),
            f'resource "terraform_data" "{self.pick(self.resources)}" {{',
            f"  triggers_replace = [{self.var('name')}]",
            "",
            "  lifecycle {",
            "    ignore_changes = [input]",
            "  }",
            "}",
        )


def build_module(seed: str, blocks: int, overridden: bool) -> dict[str, str]:
    """Return file name -> text for a module of `blocks` blocks, overrides not counted."""
    module = Module(random.Random(seed))
    for kind in KINDS:
        module.add_variable(kind)
    module.add_locals()
    module.add_resource()
    module.add_output()
    mix = (
        [module.add_variable] * 9
        + [module.add_output] * 5
        + [module.add_resource] * 4
        + [module.add_locals] * 2
    )
    for _ in range(blocks - FIRST_BLOCKS):
        module.pick(mix)()
    if overridden:
        module.add_overrides()
    return {name: "\n".join(parts) for name, parts in module.files.items()}


def write_files(directory: Path, files: dict[str, str]) -> Path:
    directory.mkdir(parents=True)
    for name, text in files.items():
        (directory / name).write_bytes(text.encode())
    return directory


def write_monorepo(top: Path, modules: int, blocks: int) -> list[Path]:
    """Every tenth module has override files. Returns those."""
    directories = [
        write_files(
            top / TEAMS[index % len(TEAMS)] / f"module-{index:04d}",
            build_module(f"0/{index}", blocks, overridden=index % 10 == 0),
        )
        for index in range(modules)
    ]
    return directories[::10]
