"""Which base an override belongs to, and what happens when there is none, or two."""

import os
import re
from collections.abc import Iterator, Mapping

from tfoverride.catalogue import add_page
from tfoverride.diagnostics import Diagnostic, Label, error
from tfoverride.merge.model import Decision, Target
from tfoverride.merge.step import Step, page, rule
from tfoverride.module.address import Address, referenced_address
from tfoverride.module.discover import is_nearly_override
from tfoverride.module.load import ConfigFile, Module
from tfoverride.syntax.body import Block
from tfoverride.syntax.walk import traversal
from tfoverride.wording import nearest

# The engines' words for a missing base and for a second one.
_NOUNS = {
    "resource": ("resource", 'resource "{}" configuration'),
    "data": ("data resource", 'data "{}" configuration'),
    "ephemeral": ("ephemeral resource", 'ephemeral "{}" configuration'),
    "action": ("resource", 'action "{}" configuration'),
    "check": ("check", 'check "{}" configuration'),
    "module": ("module call", "module call"),
    "variable": ("base variable declaration", "variable declaration"),
    "locals": ("base local value definition", "local value definition"),
    "output": ("base output definition", "output definition"),
    "provider": ("base provider configuration", "provider configuration"),
}

add_page(
    "block-match",
    __name__,
    """An override block changes the base block with the same type and labels.

    What the override leaves out stays as it is.

    main.tf:
        resource "aws_vpc" "main" {
          cidr_block       = "10.0.0.0/16"
          instance_tenancy = "default"
        }
    override.tf:
        resource "aws_vpc" "main" { cidr_block = "172.16.0.0/16" }
    """,
)


@page("missing-base")
def missing_base(
    unmatched: Target, targets: Mapping[Address, Target], module: Module
) -> Diagnostic:
    """An override needs a base in an ordinary file; an earlier override file is none.

    Only the `terraform` block and a provider with no alias can be added by an override file.

    main.tf:
        resource "aws_subnet" "private" {}
    override.tf:
        resource "aws_subnet" "privat" { cidr_block = "10.0.1.0/24" }
    """
    address = unmatched.address
    word = "for" if address.type == "provider" else "to"
    message = (
        f"Missing {_NOUNS[address.type][0]} {word} override: "
        f"`{address.reference}` is not declared in an ordinary file"
    )
    at = Label(unmatched.first_block.header, "nothing to override")
    if found := _moved(address, targets, module) or _similar(address, targets):
        other, label, help = found
        return error("missing-base", message, at, Label(other.first_block.header, label), help=help)
    help = "correct the name, or move the block to an ordinary file"
    for hidden, twin in module.listing.hidden_by.items():
        help += f"; {hidden} is not read, because {twin} hides it"
    return error("missing-base", message, at, help=help)


def as_accident(finding: Diagnostic, file: ConfigFile) -> Diagnostic:
    """A missing base, in a file in which nothing has one."""
    suffix = file.name[file.name.rindex("_override") :]
    return finding._replace(
        help=f"nothing in {file.name} has a base, so it may be an override file only by accident "
        f"of its name: rename it so that it does not end in `{suffix}`, or else {finding.help}"
    )


def _moved(
    address: Address, targets: Mapping[Address, Target], module: Module
) -> tuple[Target, str, str] | None:
    moves = {}
    for item in (item for file in module.base_files for item in file.items):
        if isinstance(item, Block) and item.type == "moved":
            old, new = (a and traversal(a.expr) for a in map(item.argument, ("from", "to")))
            if old and new:
                moves[referenced_address(old)] = referenced_address(new)
    current: Address | None = address
    while current in moves and current not in targets:
        current = moves.pop(current)
    if current is None or current not in targets:
        return None
    help = f"a `moved` block renamed it: override `{current.reference}`"
    return targets[current], "moved here", help


def _similar(address: Address, targets: Mapping[Address, Target]) -> tuple[Target, str, str] | None:
    """The same name on another kind of block, or else a near name on the same kind."""
    *kind, name = address.names
    others = [other for other, target in targets.items() if target.bases and other.names]
    peers = {o.names[-1]: o for o in others if (o.type, [*o.names[:-1]]) == (address.type, kind)}
    found = [peers[near] for near in nearest(name, peers)]
    found += [o for o in others if o.names == address.names]
    if kind and not found:
        types = {o.names[0]: o for o in others if o.type == address.type and o.names[-1] == name}
        found += [types[near] for near in nearest(kind[0], types, cutoff=0.85)]
    if not found:
        return None
    return targets[found[0]], "a similar name", f"did you mean `{found[0].reference}`?"


@page("duplicate-base")
def duplicate_base(address: Address, first: Block, second: Block) -> Diagnostic:
    """Two ordinary files cannot declare the same block, whatever the override files say.

    main.tf:
        locals { replicas = 3 }
    sandbox.tf:
        locals { replicas = 1 }
    """
    noun = _NOUNS[address.type][1].format(address.names[0])
    message = f"Duplicate {noun}: `{address.reference}` is declared twice"
    also = Label(first.header, "first declared here")
    for name in (os.path.basename(block.source.path) for block in (second, first)):
        if is_nearly_override(name) and first.source is not second.source:
            message += f", because the name {name} does not make an override file"
            help = f"rename it to {override_name(name)}"
            return error("file-name", message, second.header, also, help=help)
    help = "remove one; only a file named `override.tf` or ending in `_override.tf` may redefine it"
    return error("duplicate-base", message, second.header, also, help=help)


def override_name(near_miss: str) -> str:
    """The override file's name that is closest to this one."""
    stem, suffix = re.split(r"(?=\.(?:tf|tofu)(?:\.json)?$)", near_miss)
    rest = re.sub(r"(?i)over+ides?", "", stem).strip("-_. ")
    return f"{rest}_override{suffix}" if rest else f"override{suffix}"


@rule("local-by-name", "locals.*")
def local_by_name(step: Step) -> Iterator[Decision]:
    """A local is replaced by name, whichever `locals` block holds it.

    The new expression cannot refer to the old value.

    main.tf:
        locals { zones = ["a", "b"] }
    override.tf:
        locals { zones = ["a"] }
    """
    yield step.apply()


@rule("provider-default-added", "provider.*")
def provider_default_added(step: Step) -> Iterator[Decision]:
    """An override file can add a provider block that has no alias.

    main.tf:
        resource "aws_vpc" "main" {}
    override.tf:
        provider "aws" { region = "eu-west-1" }
    """
    target = step.target
    if not target.bases and len(target.layers) == 1 and not step.entry.is_empty_json:
        yield step.apply()


@rule("provider-by-alias", "provider.version")
def provider_by_alias(step: Step) -> Iterator[Decision]:
    """Provider blocks match on name and `alias`, and merge as resources do.

    `version` is replaced, but not by `null`.

    main.tf:
        provider "aws" {
          alias   = "west"
          version = "~> 5.0"
        }
    override.tf:
        provider "aws" {
          alias   = "west"
          version = "~> 6.0"
        }
    """
    yield step.ignore("`null` counts as not set") if step.is_null else step.apply()


add_page(
    "check-data",
    __name__,
    """A top-level `data` override also matches a `data` block inside a `check` block.

    main.tf:
        check "up" {
          data "http" "site" { url = "https://example.com" }
          assert {
            condition     = data.http.site.status_code == 200
            error_message = "The site is down."
          }
        }
    override.tf:
        data "http" "site" { url = "https://example.org" }
    """,
)
