"""What a change means, where the diff alone does not say."""

from collections.abc import Iterator

from tfoverride.merge.model import Cascade, Merge, Side, Target
from tfoverride.merge.rules.resources import ignores_all
from tfoverride.merge.slots import STATE, Entry
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.module.argument_kinds import flag_value

# What it means when a flag is turned on, and off. `guard-off` speaks for the missing ones.
_FLAGS = {
    "lifecycle.create_before_destroy": (
        "a replacement now creates the new object before it destroys the old",
        "a replacement now destroys the old object before it creates the new",
    ),
    "lifecycle.prevent_destroy": ("a plan that would destroy or replace this now fails", None),
    "nullable": (None, "a null that is passed in now gives the default"),
}


def remarks(target: Target, cascade: Cascade) -> Iterator[str]:
    name = cascade.slot.name
    if not (cascade.slot.is_meta and cascade.after and cascade.is_changed):
        return
    if name in _FLAGS:
        old, new = (flag_value(target.argument(name, side), name == "nullable") for side in Side)
        if old != new and (remark := _FLAGS[name][not new]):
            yield remark
    elif name == "lifecycle.ignore_changes" and ignores_all(cascade.after):
        yield "once the resource exists, changes to all its arguments are now ignored"
    elif name == "provisioner":
        yield "provisioners run only when the resource is created or destroyed"
    elif name in ("count", "for_each") and cascade.before is None:
        yield "the instances' addresses change, and references now need a key"


def notices(merge: Merge) -> Iterator[str]:
    """What belongs at the top, as it concerns the whole module."""
    settings = merge.targets.get(TERRAFORM_BLOCK)
    cascade = settings.cascades.get(STATE) if settings and settings.layers else None
    if cascade and cascade.after and _store(cascade.before) != _store(cascade.after):
        new, old = _store(cascade.after), _store(cascade.before)
        yield f"State goes to {new}, and not to {old}: {cascade.after.at.place}."


def _store(entry: Entry | None) -> str:
    if entry is None:
        return "the local backend"
    block = entry.blocks[0]
    return f"the {block.labels[0]} backend" if block.labels else "the `cloud` workspace"
