"""The `terraform` block. Its layers are whole files, however many blocks each has."""

from collections.abc import Iterator

from tfoverride.diagnostics import Label, error
from tfoverride.engines import OPENTOFU
from tfoverride.merge.model import Decision, Target
from tfoverride.merge.step import Step, after_each_layer, rule
from tfoverride.module.argument_kinds import flag_value
from tfoverride.module.validate import Fault
from tfoverride.syntax.body import Block

_ONE_FOR_EACH_FILE = {
    "backend": "Duplicate backend configuration",
    "cloud": "Duplicate cloud configurations",
    "encryption": "Duplicate encryption configuration",
}
_ONE_IN_THE_BASE = {
    **_ONE_FOR_EACH_FILE,
    "required_providers": "Duplicate required providers configuration",
    "provider_meta": "Duplicate provider_meta block",
}
_ENCRYPTED = ("state", "plan", "default", "remote_state_data_source")


def repeated_settings(blocks: list[Block], is_base: bool) -> Iterator[Fault]:
    """Blocks that one layer may hold only once."""
    messages = _ONE_IN_THE_BASE if is_base else _ONE_FOR_EACH_FILE
    seen: dict[tuple[str, ...], Block] = {}
    for type in messages:
        for block in (inner for outer in blocks for inner in outer.blocks(type)):
            key = (type, *block.labels) if type == "provider_meta" else (type,)
            if (first := seen.setdefault(key, block)) is not block:
                also = Label(first.header, "the first one")
                code = "duplicate-base" if is_base else "terraform-settings"
                yield block, error(code, messages[type], block.header, also, help="keep one")
    backend, cloud = seen.get(("backend",)), seen.get(("cloud",))
    if is_base and backend and cloud:
        message = "Both a backend and a cloud configuration are present"
        also = Label(cloud.header, "the cloud block")
        yield backend, error("backend-replace", message, backend.header, also, help="keep one")


@rule("terraform-settings", "terraform.language")
def terraform_settings(step: Step) -> Iterator[Decision]:
    """Settings merge one by one across all `terraform` blocks, and need no base.

    main.tf:
        terraform { required_version = ">= 1.5" }
    override.tf:
        terraform {
          backend "local" {}
        }
    """
    yield step.apply()


@rule("required-providers-entry", "terraform.required_providers.?")
def required_providers_entry(step: Step) -> Iterator[Decision]:
    """Each entry of `required_providers` is replaced whole, or added.

    A `source`, `version` or `configuration_aliases` that the override leaves out is lost. With no
    `source`, the provider becomes `hashicorp/NAME`.

    main.tf:
        terraform {
          required_providers {
            github = { source = "integrations/github", version = "~> 5.0" }
          }
        }
    override.tf:
        terraform {
          required_providers {
            github = { version = "~> 6.0" }
          }
        }
    """
    for position in range(len(step.entry.items)):
        yield step.only(position).apply()


@rule("required-version", "terraform.required_version")
def required_version(step: Step) -> Iterator[Decision]:
    """An override file's version constraints replace all earlier ones.

    Several in one file all apply.

    main.tf:
        terraform { required_version = "~> 0.12.29" }
    override.tf:
        terraform { required_version = ">= 1.5" }
    """
    yield step.apply()


@rule("backend-replace", "terraform.backend")
def backend_replace(step: Step) -> Iterator[Decision]:
    """`backend` and `cloud` replace each other, and themselves, whole.

    Two of one kind in a file are an error. With one of each, `cloud` wins.

    main.tf:
        terraform {
          backend "s3" { bucket = "example-state" }
        }
    override.tf:
        terraform {
          backend "local" {}
        }
    """
    items, blocks = step.entry.items, step.entry.blocks
    winner = max(blocks, key=lambda block: block.type == "cloud")
    yield step.only(items.index(winner)).apply()
    blame = Label(winner.header, "this wins")
    for position, item in enumerate(items):
        if item is not winner:
            reason = f"the `{winner.type}` block in the same file wins"
            yield step.only(position).ignore(reason, "keep one of the two", blame)


@rule("encryption", "terraform.encryption.*", engines=[OPENTOFU])
def encryption(step: Step) -> Iterator[Decision]:
    """In `encryption`, key providers and methods merge by argument or are added.

    `enforced = true` cannot be undone, and a `state` or `plan` block must repeat its `method`.
    Only OpenTofu has this block.

    main.tofu:
        terraform {
          encryption {
            key_provider "pbkdf2" "main" { iterations = 200000 }
          }
        }
    override.tofu:
        terraform {
          encryption {
            key_provider "pbkdf2" "main" { iterations = 600000 }
          }
        }
    """
    enforced = step.slot.is_meta and step.name == "enforced" and step.current
    if enforced and flag_value(enforced.argument) and not flag_value(step.entry.argument):
        yield step.ignore("once it is true, it cannot be turned off")
    else:
        yield step.apply()


@after_each_layer("terraform")
def require_encryption_method(target: Target, layer: int) -> None:
    pending = [b for block in dict(target.layers)[layer] for b in block.blocks("encryption")]
    for block in pending:
        pending += [b for b in block.body if isinstance(b, Block) and not b.is_empty_json]
        if block.type in _ENCRYPTED and not block.argument("method"):
            message = f"Invalid expression: this `{block.type}` block has no `method`"
            help = "repeat the `method`; an override that leaves it out unsets it"
            target.findings.append(error("encryption", message, block.header, help=help))
