"""Nested blocks, and their arguments, that are lost because the engines replace them whole."""

from collections.abc import Hashable, Iterator

from tfoverride.checks.definition import (
    MOST_LABELS,
    Finding,
    check,
    identity_of_arguments,
    overridden_blocks,
)
from tfoverride.checks.ignore_comments import unaccepted_losses
from tfoverride.checks.replaced import (
    PROVISIONER,
    ReplacedSetting,
    lost_block_arguments,
    removes_blocks,
    replaced_settings,
)
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.bodies import BodyEvaluator
from tfoverride.evaluate.instances import EvaluatedSetting
from tfoverride.evaluate.resolve import Resolver
from tfoverride.merge.model import Side, SlotChange, Target
from tfoverride.merge.slots import STATE, Entry, Slot, meta_slot
from tfoverride.module.grammar import ESCAPE
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.equivalence import meaning
from tfoverride.syntax.walk import is_constant, plain_text, traversal
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.value import Value
from tfoverride.wording import count, listing

_SHORT_VALUE = 24
_MOST_EXAMPLES = 3
_CONNECTION = meta_slot("connection")
# Each type of provisioner needs one name out of each group.
_REQUIRED: dict[str, list[tuple[str, ...]]] = {
    "local-exec": [("command",)],
    "remote-exec": [("inline", "script", "scripts")],
    "file": [("destination",), ("source", "content")],
}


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
    for setting in replaced_settings(analysis):
        counts = _surprising_counts(analysis, setting)
        if counts is None:
            continue
        gone = _gone_blocks(analysis, setting)
        message = _replacement(setting.name, *counts)
        if sketches := list(_sketches(analysis, gone, setting.new.blocks)):
            message += f"; gone: {listing(sketches, _MOST_EXAMPLES)}"
        help = "to add a block, repeat the base's blocks in the override"
        if kept := _kept_block_types(setting.target):
            help += f"; other types stay ({listing(kept, _MOST_EXAMPLES)})"
        yield Finding(
            message,
            Label(setting.new.at, "replaces, and does not add"),
            tuple(map(_gone_label, gone[:MOST_LABELS])),
            help,
            lost=(setting.name,),
        )


def _replacement(name: str, before: int, after: int) -> str:
    verb = "replaces" if after == 1 else "replace"
    replaced = {1: "the one", 2: "both"}.get(before, f"all {before}")
    return f"{count(after, f'`{name}` block')} {verb} {replaced} in the base"


def _gone_label(block: Block) -> Label:
    if block.type == "dynamic":
        return Label(block.header, "no longer generates blocks")
    return Label(block.header, "gone")


def _kept_block_types(target: Target) -> list[str]:
    kept = []
    for cascade in target.cascades.values():
        if cascade.change is SlotChange.KEPT and cascade.after and cascade.after.blocks:
            kept.append(cascade.name)
    return kept


def _sketches(analysis: Analysis, gone: list[Block], new: list[Block]) -> Iterator[str]:
    """For each block that is gone, a few of the arguments that tell it from the new ones."""
    shared = {meaning([item]) for block in new for item in block.contents}
    for block in gone:
        # Arguments with one value, as `from_port` and `to_port` often are, say no more than one.
        by_value: dict[str, str] = {}
        for item in block.contents:
            value = _short_value(analysis, item)
            if value and "[" not in value and meaning([item]) not in shared:
                by_value.setdefault(value, f"{item.name} = {value}")
        if telling := list(by_value.values())[:_MOST_EXAMPLES]:
            yield f"{{ {', '.join(telling)} }}"


def _short_value(analysis: Analysis, item: Item) -> str | None:
    """The text of an argument's value, if that is short and plain."""
    if isinstance(item, Argument) and is_constant(item.expr):
        text = analysis.redactor.text(item.expr.span)
        if len(text) <= _SHORT_VALUE and "\n" not in text:
            return text
    return None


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
    for setting in replaced_settings(analysis):
        if setting.slot in (STATE, PROVISIONER):
            continue
        lost = lost_block_arguments(setting)
        if lost and not _surprising_counts(analysis, setting):
            subject = f"`{setting.name}`"
            yield _loss_of_arguments(analysis, setting, "lost-arguments", subject, lost)


def _loss_of_arguments(
    analysis: Analysis, setting: ReplacedSetting, code: str, subject: str, lost: dict[str, Item]
) -> Finding:
    at = setting.new.at
    names = unaccepted_losses(setting.merge.module, code, at, lost)
    shown = []
    for name in names:
        value = _short_value(analysis, lost[name])
        shown.append(f"{name} = {value}" if value else name)
    return Finding(
        f"{subject} is replaced whole, and loses {listing(shown)}",
        Label(at, "replaces, and does not merge"),
        tuple(Label(lost[name].header, "no longer set") for name in names[:MOST_LABELS]),
        "repeat in the override whatever should stay",
        names,
    )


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
    for setting in replaced_settings(analysis):
        if gone := _lost_cleanup(setting):
            cleanup = count(len(gone), "destroy-time provisioner")
            labels = [Label(block.header, "no longer runs on destroy") for block in gone]
            yield Finding(
                f"this replaces every provisioner of the base, including {cleanup}",
                Label(setting.new.at, "replaces provisioners of every type"),
                tuple(labels[:MOST_LABELS]),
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
    for setting in replaced_settings(analysis):
        if setting.slot == STATE and (lost := lost_block_arguments(setting)):
            subject = f"the `{setting.name}` block"
            yield _loss_of_arguments(analysis, setting, "lost-backend-settings", subject, lost)


def _not_repeated(setting: ReplacedSetting) -> list[Block]:
    """The base's blocks that the override does not write again."""
    kept = {meaning([block]) for block in setting.new.blocks}
    return [block for block in setting.old.blocks if meaning([block]) not in kept]


def _lost_cleanup(setting: ReplacedSetting) -> list[Block]:
    """The destroy-time provisioners that are gone, if fewer of those are left."""
    if setting.slot != PROVISIONER:
        return []
    before = list(filter(_runs_on_destroy, setting.old.blocks))
    after = list(filter(_runs_on_destroy, setting.new.blocks))
    if len(after) >= len(before):
        return []
    return list(filter(_runs_on_destroy, _not_repeated(setting)))


def _runs_on_destroy(provisioner: Block) -> bool:
    when = provisioner.argument("when")
    if when is None:
        return False
    return traversal(when.expr) == ("destroy",) or plain_text(when.expr) == "destroy"


def _surprising_counts(analysis: Analysis, setting: ReplacedSetting) -> tuple[int, int] | None:
    """How many blocks there are before and after, if the override seems not to know of a loss."""
    old = setting.old.blocks
    new = setting.new.blocks
    if not (old and new) or setting.slot == STATE or removes_blocks(new) or _lost_cleanup(setting):
        return None
    is_generated = _has_dynamic(new)
    is_surprising = len(new) < len(old)
    if _has_dynamic(old) != is_generated:
        pairs = _known_pairs(analysis, setting)
        counts = [(len(before.value.data), len(after.value.data)) for before, after in pairs]
        if counts or is_generated:
            return next(((before, after) for before, after in counts if after < before), None)
    elif len(new) > len(old) and not is_generated:
        # More blocks, and none of them the base's, looks like an attempt to add.
        is_surprising = len(_gone_blocks(analysis, setting)) == len(old)
    return (len(old), len(new)) if is_surprising else None


def _has_dynamic(blocks: list[Block]) -> bool:
    return any(block.type == "dynamic" for block in blocks)


def _known_pairs(
    analysis: Analysis, setting: ReplacedSetting
) -> list[tuple[EvaluatedSetting, EvaluatedSetting]]:
    """The instances in which both sides have a known number of blocks."""
    return [
        pair
        for pair in setting.evaluated(analysis.configuration)
        if all(side.failure is None and isinstance(side.value.data, tuple) for side in pair)
    ]


def _gone_blocks(analysis: Analysis, setting: ReplacedSetting) -> list[Block]:
    """The base's blocks that some instance has no equal of, as far as values can tell."""
    old = setting.old.blocks
    candidates = _not_repeated(setting)
    # An override that only leaves blocks out has nothing that could take their place.
    only_omits = len(old) - len(candidates) == len(setting.new.blocks) and not _has_dynamic(old)
    pairs = _known_pairs(analysis, setting) if candidates and not only_omits else []
    gone: set[Block] = set()
    try:
        for before, after in pairs:
            kept = _identities(after.value)
            unsettled = [block for block in candidates if block not in gone]
            gone.update(block for block in unsettled if _identities(_alone(before, block)) - kept)
    except LimitExceeded:
        return candidates
    return [block for block in candidates if block in gone or not pairs]


def _alone(whole: EvaluatedSetting, block: Block) -> Value:
    """What one block of a setting gives. The setting's own value does not tell, if it is a set."""
    part = EvaluatedSetting(whole.instance, whole.slot)
    scope = Resolver(part, whole.block.module, whole.instance).scope
    body = BodyEvaluator(part, checks_references=False)
    return body.value([block], scope, whole.block.target.known_schema, whole.slot.path)


def _identities(blocks: Value) -> set[Hashable]:
    return {identity_of_arguments(block.data) for block in blocks.elements}


@check("incomplete-provisioner", Severity.ERROR)
def incomplete_provisioner(analysis: Analysis) -> Iterator[Finding]:
    """A provisioner or its `connection` lacks a required argument.

    Both are replaced whole, so an override has to repeat `command`, `destination` or `host`.

    main.tf:
        resource "terraform_data" "job" {
          provisioner "local-exec" { command = "./configure" }
        }
    override.tf:
        resource "terraform_data" "job" {
          provisioner "local-exec" { working_dir = "scripts" }
        }
    """
    for _, resource in overridden_blocks(analysis):
        provisioners = resource.entry(PROVISIONER)
        if provisioners is None:
            continue
        if provisioners.layer:
            for block in provisioners.blocks:
                yield from _missing_arguments(resource, block)
        yield from _missing_host(resource, provisioners)


def _missing_arguments(resource: Target, provisioner: Block) -> Iterator[Finding]:
    bodies = [provisioner, *provisioner.blocks(ESCAPE)]
    written = {item.name for body in bodies for item in body.body}
    for names in _REQUIRED.get(provisioner.labels[0] if provisioner.labels else "", ()):
        if written.isdisjoint(names):
            subject = f'provisioner "{provisioner.labels[0]}"'
            yield _missing(resource, PROVISIONER, provisioner, subject, names)


def _missing_host(resource: Target, provisioners: Entry) -> Iterator[Finding]:
    """The engines look at a `connection` only for a provisioner, and of whatever type."""
    shared = resource.entry(_CONNECTION)
    if shared and shared.blocks:
        # A provisioner's own `connection` is merged into this one, and cannot supply `host`.
        connections = shared.blocks
        overrides = [entry for entry in (shared, provisioners) if entry.layer]
    else:
        connections = [own for block in provisioners.blocks for own in block.blocks("connection")]
        overrides = [provisioners] if provisioners.layer else []
    for connection in connections:
        if overrides and not connection.argument("host"):
            finding = _missing(resource, _CONNECTION, connection, "connection", ("host",))
            yield finding.naming(overrides[0].at)


def _missing(
    resource: Target, slot: Slot, block: Block, subject: str, names: tuple[str, ...]
) -> Finding:
    wanted = " or ".join(f"`{name}`" for name in names)
    message = f"Missing required argument: `{subject}` has no {wanted}"
    base = resource.entry(slot, Side.BEFORE)
    for old in base.blocks if base else []:
        lost = next(filter(None, map(old.argument, names)), None)
        if lost and old.labels == block.labels:
            help = f"the base's block is replaced whole, so repeat `{lost.name}` in the override"
            return Finding(message, Label(block.header), (Label(lost.header, "lost"),), help)
    return Finding(message, Label(block.header), help=f"set {wanted}")
