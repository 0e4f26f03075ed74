"""Built-in provisioners that an override leaves without an argument that they need."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check, overridden_blocks
from tfoverride.checks.losses import PROVISIONER
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.merge.model import Side, Target
from tfoverride.merge.slots import Entry, Slot, meta_slot
from tfoverride.module.grammar import ESCAPE
from tfoverride.syntax.body import Block

_CONNECTION = meta_slot("connection")
# Each type of provisioner needs one name out of each group.
_REQUIRED: dict[str, list[tuple[str, ...]]] = {
    "local-exec": [("command",)],
    "remote-exec": [("inline", "script", "scripts")],
    "file": [("destination",), ("source", "content")],
}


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
