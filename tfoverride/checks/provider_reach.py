"""Provider configurations that the override of another one does not reach."""

from collections.abc import Container, Iterator

from tfoverride.checks.definition import MOST_LABELS, Finding, check
from tfoverride.checks.wiring import modules_from
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.facts.providers import (
    configurations_in_use,
    has_settings,
    provider_key,
    provider_of,
)
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.wording import listing


@check("untouched-provider", Severity.NOTE, needs_values=True)
def untouched_provider(analysis: Analysis) -> Iterator[Finding]:
    """An override of a provider misses its aliases, and a child module's own provider block.

    So an override that points a provider at an emulator still leaves those on the real cloud. This
    is noted where an override changes the default configuration, or the endpoints of any
    configuration.

    main.tf:
        provider "aws" { region = "eu-west-1" }
        provider "aws" {
          alias  = "us"
          region = "us-east-1"
        }
        resource "aws_sqs_queue" "jobs" { provider = aws.us }
    override.tf:
        provider "aws" {
          endpoints { sqs = "http://localhost:4566" }
        }
    """
    seen: set[Merge] = set()
    for module in analysis.configuration.after.root.descendants():
        if module.merge in seen:
            continue
        seen.add(module.merge)
        overridden: dict[str, Target] = {}
        for block in filter(_seems_meant_for_all, module.merge.overridden):
            overridden.setdefault(_source(module.merge, block), block)
        if overridden:
            yield from _untouched_aliases(module.merge, overridden)
            yield from _untouched_children(module, overridden)


def _seems_meant_for_all(block: Target) -> bool:
    if block.address.type != "provider":
        return False
    changed = [s for s, cascade in block.cascades.items() if cascade.is_changed and not s.is_meta]
    is_default = len(block.address.names) == 1
    return any(is_default or "endpoint" in slot.name for slot in changed)


def _source(merge: Merge, provider: Target) -> str:
    return provider_key(merge, provider.address.names, Side.AFTER).source


def _untouched(
    merge: Merge, overridden: dict[str, Target], in_use: Container[Target | None]
) -> dict[Target, list[Target]]:
    """For each overridden block, its provider's blocks in `merge` that are in use and untouched."""
    found: dict[Target, list[Target]] = {}
    for provider in merge.of_type("provider"):
        block = overridden.get(_source(merge, provider))
        if block and not provider.layers and provider in in_use:
            found.setdefault(block, []).append(provider)
    return found


def _not_reached(overridden: Target, untouched: list[Target], subject: str, help: str) -> Finding:
    headers = [provider.first_block.header for provider in untouched[:MOST_LABELS]]
    return Finding(
        f"this override does not reach {subject}",
        Label(overridden.overrides[0].header, "only this configuration"),
        tuple(Label(header, "not overridden") for header in headers),
        help,
    )


def _untouched_aliases(merge: Merge, overridden: dict[str, Target]) -> Iterator[Finding]:
    users = configurations_in_use(merge)
    in_use = {merge.targets.get(address) for address in users}
    for block, used in _untouched(merge, overridden, in_use).items():
        names = listing(f"`{provider.address}`" for provider in used)
        usage = "which are in use"
        if len(used) == 1:
            usage = f"which `{users[used[0].address].address.reference}` uses"
        help = "to change another configuration too, give it a `provider` block in the override"
        yield _not_reached(block, used, f"{names}, {usage}", help)


def _untouched_children(module: ModuleCall, overridden: dict[str, Target]) -> Iterator[Finding]:
    for child in modules_from(module):
        if child is module:
            continue
        name = child.prefix.removesuffix(".")
        resources = (each for type in RESOURCE_TYPES for each in child.merge.of_type(type))
        in_use = {provider_of(child, resource, Side.AFTER).block for resource in resources}
        in_use.update(p for p in child.merge.of_type("provider") if has_settings(p, Side.AFTER))
        configured = _untouched(child.merge, overridden, in_use)
        for block, own in configured.items():
            subject = f"`{name}`, which configures `{own[0].address}` itself"
            help = f"to change that too, put an override file in {child.merge.directory}/"
            yield _not_reached(block, own, subject, help)
