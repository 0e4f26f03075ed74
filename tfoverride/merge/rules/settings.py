"""The `terraform` block. Its layers are whole files, however many blocks each has."""

from collections.abc import Iterator, Mapping, Sequence

from tfoverride.diagnostics import Diagnostic, Label, Severity, error
from tfoverride.engines import OPENTOFU
from tfoverride.merge.ledger import Ledger
from tfoverride.merge.model import Decision, MatchedBlock, OverrideLayer
from tfoverride.merge.slots import Entry
from tfoverride.merge.step import Step, rule
from tfoverride.module.argument_kinds import flag_value
from tfoverride.module.validate import ItemError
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


def repeated_settings(settings: MatchedBlock) -> Iterator[ItemError]:
    """An error for each further block of a type that one layer may hold only once."""
    yield from _repeated(settings.bases, _ONE_IN_THE_BASE, "duplicate-base")
    backends = _nested(settings.bases, "backend")
    clouds = _nested(settings.bases, "cloud")
    if backends and clouds:
        message = "Both a backend and a cloud configuration are present"
        also = Label(clouds[0].header, "the cloud block")
        problem = error("backend-replace", message, backends[0].header, also, help="keep one")
        yield ItemError(backends[0], problem)
    for layer in settings.layers:
        yield from _repeated(layer.blocks, _ONE_FOR_EACH_FILE, "terraform-settings")


def _repeated(
    blocks: Sequence[Block], messages: Mapping[str, str], code: str
) -> Iterator[ItemError]:
    for type, message in messages.items():
        first_of: dict[tuple[str, ...], Block] = {}
        for block in _nested(blocks, type):
            # Each provider may have its `provider_meta`, but two backends clash whatever they are.
            key = block.labels if type == "provider_meta" else ()
            first = first_of.setdefault(key, block)
            if first is not block:
                also = Label(first.header, "the first one")
                yield ItemError(block, error(code, message, block.header, also, help="keep one"))


def _nested(blocks: Sequence[Block], type: str) -> list[Block]:
    return [inner for outer in blocks for inner in outer.blocks(type)]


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
    for each in step.each_item():
        yield each.apply()


@rule("required-version-by-file", "terraform.required_version", engines=[OPENTOFU])
def required_version_by_file(step: Step) -> Iterator[Decision]:
    """From 1.12, OpenTofu checks `required_version` in each `.tofu` file alone, and in no other.

    So an override cannot lift the constraint of a `.tofu` file, and one in a `.tf` file does
    nothing. This is a warning if the module has a `language` block, which needs 1.12. Otherwise
    an earlier version may run it, so the merge follows `required-version` and this is a note.
    It was read in the source of 1.12.6, and not run.

    main.tofu:
        terraform { required_version = "~> 1.8.0" }
    override.tofu:
        terraform { required_version = ">= 1.8" }
    """
    current = step.current
    if step.asks_for_nothing:
        return
    is_certain = step.module.has_language_block
    if not _is_in_tofu_file(step.entry):
        reason = "OpenTofu 1.12 and later ignore it outside a `.tofu` file"
        help = "to constrain OpenTofu, write it in a `.tofu` file"
        if is_certain:
            yield step.ignore(reason, help)
            return
    elif current and _is_in_tofu_file(current):
        reason = "OpenTofu 1.12 and later still check the constraint that it replaces"
        help = step.edit_the_base
    else:
        return
    severity = Severity.WARNING if is_certain else Severity.NOTE
    message = f"this `required_version` cannot be relied on: {reason}"
    also = (Label(current.at, "the earlier constraint"),) if current else ()
    yield step.apply(
        reason, Diagnostic(step.rule, severity, message, Label(step.entry.at), also, help)
    )


def _is_in_tofu_file(entry: Entry) -> bool:
    return entry.file.endswith((".tofu", ".tofu.json"))


@rule("required-version", "terraform.required_version")
def required_version(step: Step) -> Iterator[Decision]:
    """An override file's version constraints replace all earlier ones.

    If one file has several `required_version` arguments, they all apply.

    main.tf:
        terraform { required_version = "~> 0.12.29" }
    override.tf:
        terraform { required_version = ">= 1.5" }
    """
    yield step.apply()


@rule("backend-replace", "terraform.backend")
def backend_replace(step: Step) -> Iterator[Decision]:
    """A `backend` or `cloud` block replaces any earlier one whole, of either kind.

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
    blocks = step.entry.blocks
    clouds = [block for block in blocks if block.type == "cloud"]
    winner = (clouds or blocks)[0]
    steps = {each.entry.items[0]: each for each in step.each_item()}
    yield steps.pop(winner).apply()
    reason = f"the `{winner.type}` block in the same file wins"
    for loser in steps.values():
        yield loser.ignore(reason, "keep one of the two", Label(winner.header, "this wins"))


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
    is_flag = step.slot.is_meta and step.name == "enforced"
    was_enforced = is_flag and step.current is not None and flag_value(step.current.argument)
    if was_enforced and not flag_value(step.entry.argument):
        yield step.ignore("once it is true, it cannot be turned off")
    else:
        yield step.apply()


def require_encryption_method(ledger: Ledger, layer: OverrideLayer) -> None:
    """An override that names what is encrypted must name the method again."""
    pending = _nested(layer.blocks, "encryption")
    for block in pending:
        pending += [b for b in block.body if isinstance(b, Block) and not b.is_empty_json]
        if block.type in _ENCRYPTED and not block.argument("method"):
            message = f"Invalid expression: this `{block.type}` block has no `method`"
            help = "repeat the `method`; an override that leaves it out unsets it"
            ledger.findings.append(error("encryption", message, block.header, help=help))
