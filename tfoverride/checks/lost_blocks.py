"""Nested blocks, and their arguments, that are lost because the engines replace them whole."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.checks.gone_blocks import BlockCounts, gone_blocks, lost_cleanup, surprising_counts
from tfoverride.checks.ignore_comments import unaccepted_losses
from tfoverride.checks.losses import (
    PROVISIONER,
    ReplacedSetting,
    contents,
    lost_block_arguments,
    replaced_settings,
)
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.merge.model import SlotChange, Target
from tfoverride.merge.slots import STATE
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.equivalence import meaning
from tfoverride.syntax.walk import is_constant
from tfoverride.wording import count, listing

_SHORT_VALUE = 24
_MOST_LABELS = 5
_MOST_EXAMPLES = 3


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
        counts = surprising_counts(analysis, setting)
        if counts is None:
            continue
        gone = gone_blocks(analysis, setting)
        message = _replacement(setting.cascade.name, counts)
        if sketches := list(_sketches(analysis, gone, setting.new.blocks)):
            message += f"; gone: {listing(sketches, _MOST_EXAMPLES)}"
        help = "to add a block, repeat the base's blocks in the override"
        if kept := _kept_block_types(setting.target):
            help += f"; other types stay ({listing(kept, _MOST_EXAMPLES)})"
        yield Finding(
            message,
            Label(setting.new.at, "replaces, and does not add"),
            tuple(map(_gone_label, gone[:_MOST_LABELS])),
            help,
            lost=(setting.cascade.name,),
        )


def _replacement(name: str, counts: BlockCounts) -> str:
    blocks = count(counts.after, f"`{name}` block")
    verb = "replaces" if counts.after == 1 else "replace"
    replaced = {1: "the one", 2: "both"}.get(counts.before, f"all {counts.before}")
    return f"{blocks} {verb} {replaced} in the base"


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
    shared = {meaning([item]) for block in new for item in contents(block)}
    for block in gone:
        # Arguments with one value, as `from_port` and `to_port` often are, say no more than one.
        by_value: dict[str, str] = {}
        for item in contents(block):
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
        if lost and not surprising_counts(analysis, setting):
            subject = f"`{setting.cascade.name}`"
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
        tuple(Label(lost[name].header, "no longer set") for name in names[:_MOST_LABELS]),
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
        if gone := lost_cleanup(setting):
            cleanup = count(len(gone), "destroy-time provisioner")
            labels = [Label(block.header, "no longer runs on destroy") for block in gone]
            yield Finding(
                f"this replaces every provisioner of the base, including {cleanup}",
                Label(setting.new.at, "replaces provisioners of every type"),
                tuple(labels[:_MOST_LABELS]),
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
            subject = f"the `{setting.cascade.name}` block"
            yield _loss_of_arguments(analysis, setting, "lost-backend-settings", subject, lost)
