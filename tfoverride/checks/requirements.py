"""Overrides of `required_providers`: versions that others rule out, and parts that are lost."""

from collections.abc import Iterator

from tfoverride.checks.definition import MOST_LABELS, Finding, check
from tfoverride.checks.replaced import replaced_settings
from tfoverride.checks.wiring import modules_from
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.meta_arguments import SOURCE, VERSION
from tfoverride.facts.providers import requirements, source_of
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.slots import Entry
from tfoverride.merge.sources import REQUIRED_PROVIDERS, implied_source, requirement_part
from tfoverride.module.discover import LOCK_FILE
from tfoverride.providers.addresses import full_source, short_source
from tfoverride.providers.lock_file import LockFile
from tfoverride.providers.versions import allows, can_be_met, is_constraint
from tfoverride.records import Record
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.walk import plain_text
from tfoverride.wording import listing
from tfoverride.workspace.paths import join

_SOURCE = "source"
_ALIASES = "configuration_aliases"


class _Pin(Record):
    """One constraint on a provider's version. `override` is the line that brings it in, if any."""

    source: str
    constraint: str
    span: Span
    override: Span | None


@check("version-conflict", Severity.ERROR, needs_values=True)
def version_conflict(analysis: Analysis) -> Iterator[Finding]:
    """No version of a provider meets both an overridden constraint and the others.

    An override replaces the constraint of its own module only. One version must suit all the
    modules, and the `version` of each `provider` block too.

    main.tf:
        module "names" { source = "./names" }
    names/main.tf:
        terraform {
          required_providers {
            random = { version = ">= 3.5" }
          }
        }
    override.tf:
        terraform {
          required_providers {
            random = { version = "< 3.0" }
          }
        }
    """
    for source, pins in _overridden_pins(analysis).items():
        if can_be_met(pin.constraint for pin in pins):
            continue
        overridden = [pin for pin in pins if pin.override]
        base = [pin.constraint for pin in pins if not pin.override]
        if not can_be_met(base):
            continue  # No override is to blame.
        # Constraints that are written alike are tried once.
        distinct = {pin.constraint: pin for pin in overridden}.values()
        blamed = next((p for p in distinct if not can_be_met([p.constraint, *base])), overridden[0])
        yield _conflict(source, blamed, [pin for pin in pins if pin is not blamed])


def _conflict(source: str, blamed: _Pin, others: list[_Pin]) -> Finding:
    message = f"no version of {short_source(source)} meets `{blamed.constraint}`"
    help = "correct the constraint"
    rivals: list[_Pin] = []
    if can_be_met([blamed.constraint]):
        rivals = [pin for pin in others if not can_be_met([blamed.constraint, pin.constraint])]
        rivals = rivals or others
        constraints = dict.fromkeys(f"`{pin.constraint}`" for pin in rivals)
        message += f" and also {listing(constraints, MOST_LABELS)}"
        help = "an override replaces only its own module's constraint; loosen one of them"
    also = tuple(Label(pin.span, "this still holds") for pin in rivals[:MOST_LABELS])
    assert blamed.override
    return Finding(message, Label(blamed.span), also, help).naming(blamed.override)


@check("locked-version", Severity.WARNING, needs_values=True)
def locked_version(analysis: Analysis) -> Iterator[Finding]:
    """An overridden constraint rules out the provider version that the lock file selects.

    `init` then fails until it is run with `-upgrade`, which rewrites the lock file for everyone.

    .terraform.lock.hcl:
        provider "registry.terraform.io/hashicorp/random" { version = "3.6.0" }
    main.tf:
        resource "random_pet" "name" {}
    override.tf:
        terraform {
          required_providers {
            random = { version = "~> 3.7" }
          }
        }
    """
    configuration = analysis.configuration
    lock_file = LockFile(configuration.workspace, join(configuration.root.directory, LOCK_FILE))
    for source, pins in _overridden_pins(analysis).items():
        locked = lock_file.selection(source)
        if locked is None or not can_be_met(pin.constraint for pin in pins):
            continue
        # How a range treats a pre-release depends on the constraints beside it.
        if "-" in locked.version or not is_constraint(locked.version):
            continue
        for pin in pins:
            if pin.override and not allows(pin.constraint, locked.version):
                yield Finding(
                    f"`{pin.constraint}` rules out {short_source(source)} {locked.version}, which "
                    "the lock file selects",
                    Label(pin.override, "`init` fails on this"),
                    (Label(locked.span, "locked here"),),
                    "run `init -upgrade`, and commit the lock file only if all have this override",
                )
                break


def _overridden_pins(analysis: Analysis) -> dict[str, list[_Pin]]:
    """All the constraints on each provider that an override constrains, by source address."""
    # Downloaded modules are read only if an override may have changed a constraint.
    if not any(_may_pin(block) for merge in analysis.merges for block in merge.overridden):
        return {}
    pins: dict[str, list[_Pin]] = {}
    for module in modules_from(analysis.configuration.after.root):
        for pin in _pins_of(module):
            pins.setdefault(pin.source, []).append(pin)
    return {source: found for source, found in pins.items() if any(p.override for p in found)}


def _may_pin(block: Target) -> bool:
    changed = (slot for slot, cascade in block.cascades.items() if cascade.is_changed)
    return any(slot in (SOURCE, VERSION) or slot.path[0] == REQUIRED_PROVIDERS for slot in changed)


def _pins_of(module: ModuleCall) -> Iterator[_Pin]:
    merge = module.merge
    swap = module.source_override
    for name, entry, expr in _written_constraints(merge):
        constraint = expr.digits if isinstance(expr, tree.Number) else plain_text(expr)
        if constraint and is_constraint(constraint):
            source = full_source(source_of(merge, name, Side.AFTER), merge.engine.registry)
            override = entry.at if entry.layer else swap
            yield _Pin(source, " ".join(constraint.split()), expr.span, override)


def _written_constraints(merge: Merge) -> Iterator[tuple[str, Entry, tree.Expr]]:
    for name, entry in requirements(merge, Side.AFTER).items():
        if version := requirement_part(entry, "version"):
            yield name, entry, version
    for provider in merge.of_type("provider"):
        if (pin := provider.entry(VERSION)) and pin.argument:
            yield provider.address.names[0], pin, pin.argument.expr


@check("lost-provider-source", Severity.WARNING)
def lost_provider_source(analysis: Analysis) -> Iterator[Finding]:
    """A provider requirement is replaced whole, and with no `source` it means `hashicorp/NAME`.

    Lost `configuration_aliases` are reported here too.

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
    for setting in replaced_settings(analysis):
        if setting.slot.path[0] != REQUIRED_PROVIDERS:
            continue
        name = setting.slot.path[-1]
        at = Label(setting.new.at, "the entry is replaced whole")

        written = requirement_part(setting.old, _SOURCE)
        if written and not requirement_part(setting.new, _SOURCE):
            source = plain_text(written)  # not secret: an address
            if source and short_source(source) != implied_source(name):
                message = f"`{name}` loses its source {source}, and becomes {implied_source(name)}"
                also = (Label(written.span, "no longer set"),)
                yield Finding(message, at, also, "repeat `source` in the override", (_SOURCE,))

        aliases = requirement_part(setting.old, _ALIASES)
        if aliases and not requirement_part(setting.new, _ALIASES):
            also = (Label(aliases.span, "no longer set"),)
            yield Finding(f"`{name}` loses its {_ALIASES}", at, also, "repeat them", (_ALIASES,))
