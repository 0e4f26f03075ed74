"""Overrides that lose something of the base, because the engines replace whole."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.checks.ignore_comments import accepts_all_losses, unaccepted_losses
from tfoverride.checks.losses import (
    PROVISIONER,
    contents,
    lost_block_arguments,
    lost_inside,
    lost_masked_keys,
    removes_blocks,
    replaced_settings,
)
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.meta_arguments import FOR_EACH
from tfoverride.impact.analysis import Analysis
from tfoverride.merge.model import Cascade, Merge, Side, SlotChange, Target
from tfoverride.merge.slots import STATE, Entry
from tfoverride.merge.sources import implied_source, requirement
from tfoverride.providers.addresses import short_source
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.equivalence import meaning
from tfoverride.syntax.walk import is_constant, is_empty, plain_text, traversal
from tfoverride.values.printing import MASKED
from tfoverride.wording import count, listing

_SHORT_VALUE = 24


def _sides(cascade: Cascade) -> tuple[Entry, Entry]:
    assert cascade.before and cascade.after
    return cascade.before, cascade.after


def _short_value(analysis: Analysis, item: Item) -> str | None:
    """The text of an argument's value, if that is short and plain."""
    if isinstance(item, Argument) and is_constant(item.expr):
        text = analysis.redactor.text(item.expr.span)
        if len(text) <= _SHORT_VALUE and "\n" not in text:
            return text
    return None


def _setting(analysis: Analysis, name: str, item: Item) -> str:
    value = _short_value(analysis, item)
    return f"{name} = {value}" if value else name


def _unaccepted(merge: Merge, code: str, at: Entry, lost: dict[str, Item]) -> dict[str, Item]:
    return {name: lost[name] for name in unaccepted_losses(merge.module, code, at.at, lost)}


def _lost_finding(analysis: Analysis, subject: str, at: Entry, lost: dict[str, Item]) -> Finding:
    names = listing(_setting(analysis, name, item) for name, item in lost.items())
    also = tuple(Label(item.header, "no longer set") for item in list(lost.values())[:5])
    help = "repeat in the override whatever should stay"
    message = f"{subject} is replaced whole, and loses {names}"
    return Finding(message, Label(at.at, "replaces, and does not merge"), also, help, tuple(lost))


@check("lost-keys", Severity.WARNING)
def lost_keys(analysis: Analysis) -> Iterator[Finding]:
    """A map is replaced whole, so the keys that the override leaves out are gone.

    That includes a map in a nested block, such as a provider's `default_tags`. An explicit `{}`
    or `null` gives no warning, nor does a new `for_each`. The keys of a masked map are counted.

    main.tf:
        resource "aws_vpc" "main" { tags = { Name = "core", Owner = "platform" } }
    override.tf:
        resource "aws_vpc" "main" { tags = { Name = "staging" } }
    """
    for merge, target, cascade in replaced_settings(analysis):
        old, new = _sides(cascade)
        is_exempt = cascade.slot.path[0] == "required_providers" or cascade.slot == FOR_EACH
        if is_exempt or (new.argument and is_empty(new.argument.expr)):
            continue
        is_value = target.address.type in ("variable", "output")
        subject = target.address if is_value else new.items[0].name
        removed = lost_inside(analysis, merge, target, cascade, into_lists=False)
        names = [removal.name for removal in removed]
        masked = set(lost_masked_keys(analysis, merge, target, cascade)).difference(names)
        lost = unaccepted_losses(merge.module, "lost-keys", new.at, [*names, *sorted(masked)])
        shown = [name for name in lost if name not in masked]
        if unnamed := len(lost) - len(shown):
            # An accepted finding is never shown, and its comment is matched by the real names.
            if not accepts_all_losses(merge.module, "lost-keys", new.at, lost):
                lost = (*shown, *[MASKED] * unnamed)
            shown.append(count(unnamed, "masked key"))
        if lost:
            yield Finding(
                f"`{subject}` loses {listing(shown)}",
                Label(new.at, "maps are replaced whole"),
                (Label(old.at, "the base's map"),),
                "repeat in the override the keys that should stay",
                lost,
            )


@check("lost-blocks", Severity.WARNING)
def lost_blocks(analysis: Analysis) -> Iterator[Finding]:
    """Nested blocks replace all the base's blocks of their type, and do not add to them.

    main.tf:
        resource "aws_security_group" "web" {
          ingress { from_port = 443 }
          ingress { from_port = 22 }
        }
    override.tf:
        resource "aws_security_group" "web" {
          ingress { from_port = 9100 }
        }
    """
    for merge, target, cascade in replaced_settings(analysis):
        old, new = _sides(cascade)
        if sizes := _shrinks(analysis, merge, target, cascade):
            gone = _not_repeated(old, new)
            had, has = sizes
            blocks = count(has, f"`{cascade.name}` block")
            replaced = "the one" if had == 1 else "both" if had == 2 else f"all {had}"
            message = f"{blocks} {'replaces' if has == 1 else 'replace'} {replaced} in the base"
            if sketches := list(_sketches(analysis, gone, new.blocks)):
                message += f"; gone: {listing(sketches, 3)}"
            yield Finding(
                message,
                Label(new.at, "replaces, and does not add"),
                tuple(Label(block.header, "gone") for block in gone[:5]),
                "to add a block, repeat the base's blocks in the override" + _staying(target),
                lost=(cascade.name,),
            )


def _staying(target: Target) -> str:
    kept = [
        c.name
        for c in target.cascades.values()
        if c.change is SlotChange.KEPT and c.after and c.after.blocks
    ]
    return f"; other types stay ({listing(kept, 3)})" if kept else ""


def _not_repeated(old: Entry, new: Entry) -> list[Block]:
    kept = {meaning([block]) for block in new.blocks}
    return [block for block in old.blocks if meaning([block]) not in kept]


def _shrinks(
    analysis: Analysis, merge: Merge, target: Target, cascade: Cascade
) -> tuple[int, int] | None:
    """The numbers of blocks before and after, if the override seems not to know what it drops."""
    old, new = _sides(cascade)
    if not (old.blocks and new.blocks) or cascade.slot == STATE or removes_blocks(new.blocks):
        return None
    if cascade.slot == PROVISIONER and _lost_cleanup(old, new):
        return None
    had, has = len(old.blocks), len(new.blocks)
    was_dynamic, is_dynamic = (any(b.type == "dynamic" for b in e.blocks) for e in (old, new))
    if was_dynamic == is_dynamic:
        # More blocks, and none of them the base's, looks like an attempt to add.
        seems_to_add = has > had and not is_dynamic and len(_not_repeated(old, new)) == had
        return (had, has) if has < had or seems_to_add else None
    before, after = (
        analysis.configuration.value(merge, target, cascade.slot, side) for side in Side
    )
    if before and after and isinstance(before.data, tuple) and isinstance(after.data, tuple):
        had, has = len(before.data), len(after.data)
    elif is_dynamic:
        return None
    return (had, has) if has < had else None


def _sketches(analysis: Analysis, gone: list[Block], new: list[Block]) -> Iterator[str]:
    """For each block that is gone, a few of the arguments that tell it from the new ones."""
    shared = {meaning([item]) for block in new for item in contents(block)}
    for block in gone:
        own_items = (item for item in contents(block) if meaning([item]) not in shared)
        # Arguments with one value, as `from_port` and `to_port` often are, say no more than one.
        by_value: dict[str, str] = {}
        for item in own_items:
            value = _short_value(analysis, item)
            if value and "[" not in value:
                by_value.setdefault(value, f"{item.name} = {value}")
        if telling := list(by_value.values())[:3]:
            yield f"{{ {', '.join(telling)} }}"


@check("lost-arguments", Severity.WARNING)
def lost_nested_arguments(analysis: Analysis) -> Iterator[Finding]:
    """A nested block is replaced whole, so the arguments that the override leaves out are gone.

    main.tf:
        resource "aws_instance" "web" {
          root_block_device {
            volume_size = 30
            encrypted   = true
          }
        }
    override.tf:
        resource "aws_instance" "web" {
          root_block_device { volume_size = 200 }
        }
    """
    for merge, target, cascade in replaced_settings(analysis):
        if cascade.slot in (STATE, PROVISIONER):
            continue
        _, new = _sides(cascade)
        lost = lost_block_arguments(cascade)
        if lost and not _shrinks(analysis, merge, target, cascade):
            lost = _unaccepted(merge, "lost-arguments", new, lost)
            yield _lost_finding(analysis, f"`{cascade.name}`", new, lost)


def _lost_cleanup(old: Entry, new: Entry) -> list[Block]:
    had, has = ([block for block in e.blocks if _runs_on_destroy(block)] for e in (old, new))
    return [b for b in _not_repeated(old, new) if b in had] if len(has) < len(had) else []


def _runs_on_destroy(provisioner: Block) -> bool:
    when = provisioner.argument("when")
    return bool(when and "destroy" in (traversal(when.expr) or [plain_text(when.expr)]))


@check("lost-provisioner", Severity.WARNING)
def lost_provisioner(analysis: Analysis) -> Iterator[Finding]:
    """Any provisioner in an override also removes the base's destroy-time provisioners.

    main.tf:
        resource "terraform_data" "job" {
          provisioner "local-exec" {
            when    = destroy
            command = "./deregister"
          }
        }
    override.tf:
        resource "terraform_data" "job" {
          provisioner "local-exec" { command = "./debug" }
        }
    """
    for _, _, cascade in replaced_settings(analysis):
        old, new = _sides(cascade)
        if cascade.slot == PROVISIONER and (gone := _lost_cleanup(old, new)):
            yield Finding(
                f"this replaces every provisioner of the base, including "
                f"{count(len(gone), 'destroy-time provisioner')}",
                Label(new.at, "replaces provisioners of every type"),
                tuple(Label(block.header, "no longer runs on destroy") for block in gone[:5]),
                "repeat the destroy-time provisioner in the override",
                lost=tuple(label for block in gone for label in block.labels),
            )


@check("lost-backend-settings", Severity.WARNING)
def lost_backend_settings(analysis: Analysis) -> Iterator[Finding]:
    """A backend is replaced whole, even by one of the same type.

    Another type of backend gives no warning, since the old settings would mean nothing to it.

    main.tf:
        terraform {
          backend "s3" {
            bucket  = "example-state"
            encrypt = true
          }
        }
    override.tf:
        terraform {
          backend "s3" { bucket = "sandbox-state" }
        }
    """
    for merge, _, cascade in replaced_settings(analysis):
        if cascade.slot == STATE and (lost := lost_block_arguments(cascade)):
            _, new = _sides(cascade)
            lost = _unaccepted(merge, "lost-backend-settings", new, lost)
            yield _lost_finding(analysis, f"the `{cascade.name}` block", new, lost)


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
    for _, _, cascade in replaced_settings(analysis):
        old, new = _sides(cascade)
        if cascade.slot.path[0] != "required_providers" or not (old.argument and new.argument):
            continue
        name, had, has = (
            new.argument.name,
            *(requirement(a.expr) for a in (old.argument, new.argument)),
        )
        at = Label(new.at, "the entry is replaced whole")
        source = plain_text(had["source"]) if "source" in had and "source" not in has else None
        if source and short_source(source) != implied_source(name):
            message = f"`{name}` loses its source {source}, and becomes {implied_source(name)}"
            also = (Label(had["source"].span, "no longer set"),)
            yield Finding(message, at, also, "repeat `source` in the override", lost=("source",))
        if (aliases := had.get("configuration_aliases")) and "configuration_aliases" not in has:
            also = (Label(aliases.span, "no longer set"),)
            message = f"`{name}` loses its configuration_aliases"
            yield Finding(message, at, also, "repeat them", lost=("configuration_aliases",))
