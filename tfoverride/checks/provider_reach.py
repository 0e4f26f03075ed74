"""Provider configurations that the override of another one does not reach."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.checks.provider_configurations import (
    has_settings,
    identity,
    modules_from,
    named_providers,
)
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.impact.analysis import Analysis
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.module.address import RESOURCE_TYPES, Address
from tfoverride.wording import listing

_MOST_LABELS = 5


@check("untouched-provider", Severity.NOTE, needs_values=True)
def untouched_provider(analysis: Analysis) -> Iterator[Finding]:
    """A provider override reaches one configuration, and not its aliases or a child's own.

    So an override that points a provider at an emulator still leaves those on the real cloud.
    This is noted where an override changes the default configuration, or any one's endpoints.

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
        by_source: dict[str, Target] = {}
        for block in filter(_seems_meant_for_all, module.merge.overridden):
            by_source.setdefault(_source(module.merge, block), block)
        for source, block in by_source.items():
            yield from _untouched_aliases(module.merge, source, block)
            yield from _untouched_children(module, source, block)


def _seems_meant_for_all(block: Target) -> bool:
    if block.address.type != "provider":
        return False
    changed = [s for s, cascade in block.cascades.items() if cascade.is_changed and not s.is_meta]
    is_default = len(block.address.names) == 1
    return any(is_default or "endpoint" in slot.name for slot in changed)


def _source(merge: Merge, provider: Target) -> str:
    return identity(merge, provider.address.names, Side.AFTER)[0]


def _untouched(merge: Merge, source: str) -> Iterator[Target]:
    for provider in merge.of_type("provider"):
        if not provider.layers and _source(merge, provider) == source:
            yield provider


def _untouched_aliases(merge: Merge, source: str, overridden: Target) -> Iterator[Finding]:
    untouched = list(_untouched(merge, source))
    users = _first_users(merge) if untouched else {}
    used = [provider for provider in untouched if provider.address in users]
    if not used:
        return
    names = listing(f"`{provider.address}`" for provider in used)
    usage = "which are in use"
    if len(used) == 1:
        usage = f"which `{users[used[0].address].address.reference}` uses"
    yield Finding(
        f"this override does not reach {names}, {usage}",
        Label(overridden.overrides[0].header, "only this configuration"),
        tuple(Label(each.first_block.header, "not overridden") for each in used[:_MOST_LABELS]),
        "to change another one too, add a `provider` block with its `alias` to the override",
    )


def _first_users(merge: Merge) -> dict[Address, Target]:
    """For each configuration, a resource that uses it or a call that passes it on."""
    users: dict[Address, Target] = {}
    for block in merge.targets.values():
        named = named_providers(block, Side.AFTER)
        for reference in named:
            users.setdefault(reference.address, block)
        if not named and block.address.type in RESOURCE_TYPES:
            implied = block.address.names[0].partition("_")[0]
            users.setdefault(Address("provider", (implied,)), block)
    return users


def _untouched_children(module: ModuleCall, source: str, overridden: Target) -> Iterator[Finding]:
    for child in modules_from(module):
        if child is module:
            continue
        own = [each for each in _untouched(child.merge, source) if has_settings(each, Side.AFTER)]
        if own:
            yield Finding(
                f"this override does not reach `{child.prefix.removesuffix('.')}`, which "
                f"configures `{own[0].address}` itself",
                Label(overridden.overrides[0].header, "only this configuration"),
                tuple(Label(p.first_block.header, "not overridden") for p in own[:_MOST_LABELS]),
                f"to change that too, put an override file in {child.merge.directory}/",
            )
