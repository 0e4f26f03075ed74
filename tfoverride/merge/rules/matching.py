"""Which base an override belongs to, and what happens when there is none, or two."""

import posixpath
import re
from collections.abc import Iterator

from tfoverride.diagnostics import Diagnostic, Label, error
from tfoverride.merge.model import Decision
from tfoverride.merge.step import Rule, Step, rule
from tfoverride.module.address import Address
from tfoverride.module.discover import is_nearly_override
from tfoverride.syntax.body import Block

# The engines' words for a second base. `{}` stands for the first label.
_DUPLICATE = {
    "resource": 'resource "{}" configuration',
    "data": 'data "{}" configuration',
    "ephemeral": 'ephemeral "{}" configuration',
    "action": 'action "{}" configuration',
    "check": 'check "{}" configuration',
    "module": "module call",
    "variable": "variable declaration",
    "locals": "local value definition",
    "output": "output definition",
    "provider": "provider configuration",
}

BLOCK_MATCH = Rule(
    "block-match",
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


MISSING_BASE = Rule(
    "missing-base",
    """An override needs a base in an ordinary file. An earlier override file does not count.

    Only the `terraform` block and a provider with no alias can be added by an override file.

    main.tf:
        resource "aws_subnet" "private" {}
    override.tf:
        resource "aws_subnet" "privat" { cidr_block = "10.0.1.0/24" }
    """,
)


def duplicate_base(address: Address, first: Block, second: Block) -> Diagnostic:
    """Two ordinary files cannot declare the same block, whatever the override files say.

    main.tf:
        locals { replicas = 3 }
    sandbox.tf:
        locals { replicas = 1 }
    """
    noun = _DUPLICATE[address.type].format(address.names[0])
    message = f"Duplicate {noun}: `{address.reference}` is declared twice"
    also = Label(first.header, "first declared here")
    for block in (second, first):
        name = posixpath.basename(block.source.path)
        if is_nearly_override(name) and first.source is not second.source:
            message += f", because the name {name} does not make an override file"
            help = f"rename it to {override_name(name)}"
            return error("file-name", message, second.header, also, help=help)
    help = "remove one; only a file named `override.tf` or ending in `_override.tf` may redefine it"
    return error("duplicate-base", message, second.header, also, help=help)


DUPLICATE_BASE = Rule("duplicate-base", duplicate_base.__doc__)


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
    if not step.block.bases and len(step.block.layers) == 1 and not step.entry.is_empty_json:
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
    if step.is_null:
        yield step.ignore("`null` counts as not set")
    else:
        yield step.apply()


CHECK_DATA = Rule(
    "check-data",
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
