"""What a change means, where the diff alone does not say."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfoverride.compare.analysis import Analysis
from tfoverride.compare.effects import InstanceEffect
from tfoverride.merge.model import Cascade, Merge, Side, Target
from tfoverride.merge.rules.resources import ignores_all
from tfoverride.merge.slots import STATE, Entry, Slot
from tfoverride.merge.sources import provider_constraint, provider_source
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.module.argument_kinds import flag_value
from tfoverride.providers.addresses import short_source
from tfoverride.report.model import Action, Consequence
from tfoverride.source import Span

_PLANNED = (Action.CHANGED, Action.MAY_CHANGE, Action.REPLACED)


class Consequences:
    """The worst that the change of each setting does to any instance of its block."""

    def __init__(self, effects: Iterable[InstanceEffect]) -> None:
        self._paths: dict[tuple[Span, str], set[Consequence]] = {}
        for effect in effects:
            for consequence, paths in (
                (Consequence.REPLACES, effect.forced_by),
                (Consequence.MAY_REPLACE, effect.may_be_forced_by),
                (Consequence.IGNORED, effect.ignored),
            ):
                for path in paths:
                    argument = re.split(r"[.\[]", path)[0]
                    self._paths.setdefault((effect.at, argument), set()).add(consequence)

    def of(self, target: Target, slot: Slot) -> Consequence | None:
        found = self._paths.get((target.first_block.header, slot.name), ())
        return next((each for each in Consequence if each in found), None)


class _Flag(NamedTuple):
    """A meta-argument that is true or false, and what it means to turn it on and off."""

    default: bool
    turned_on: str | None
    turned_off: str | None


# The note `guard-off` speaks for `prevent_destroy` being turned off.
_FLAGS = {
    "lifecycle.create_before_destroy": _Flag(
        default=False,
        turned_on="a replacement now creates the new object before it destroys the old",
        turned_off="a replacement now destroys the old object before it creates the new",
    ),
    "lifecycle.prevent_destroy": _Flag(
        default=False,
        turned_on="a plan that would destroy or replace this now fails",
        turned_off=None,
    ),
    "nullable": _Flag(
        default=True,
        turned_on=None,
        turned_off="a null that is passed in now gives the default",
    ),
}


def remarks(target: Target, cascade: Cascade) -> Iterator[str]:
    """What belongs under the diff of one setting."""
    name = cascade.slot.name
    if not (cascade.slot.is_meta and cascade.after and cascade.is_changed):
        return
    if flag := _FLAGS.get(name):
        was_on = flag_value(target.argument(name, Side.BEFORE), flag.default)
        is_on = flag_value(target.argument(name, Side.AFTER), flag.default)
        remark = flag.turned_on if is_on else flag.turned_off
        if remark and was_on != is_on:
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
    if settings is None or not settings.layers:
        return
    cascade = settings.cascades.get(STATE)
    if cascade is None or cascade.after is None:
        return
    old = state_store(cascade.before)
    new = state_store(cascade.after)
    if old != new:
        yield f"State goes to {new}, and not to {old}: {cascade.after.at.place}."


def facts_from(analysis: Analysis) -> tuple[str, ...]:
    """The indexed providers that have planned an object, where another major version is in use."""
    found = set()
    configuration = analysis.configuration
    planned = {each.block: each.path for each in analysis.impact.effects if each.action in _PLANNED}
    for *callers, (address, _) in planned.values():
        call = configuration.after.call(tuple(caller.names[0] for caller, _ in callers))
        if call and address.type == "resource" and (target := call.merge.targets.get(address)):
            settings = call.merge.targets.get(TERRAFORM_BLOCK)
            source = provider_source(target, settings)
            constraint = provider_constraint(target, settings)
            if version := configuration.project.schemas.other_major(source, constraint):
                found.add(f"{short_source(source)} {version}")
    return tuple(sorted(found))


def state_store(entry: Entry | None) -> str:
    """Where a `backend` or `cloud` block keeps the state."""
    if entry is None:
        return "the local backend"
    block = entry.blocks[0]
    return f"the {block.labels[0]} backend" if block.labels else "the `cloud` workspace"
