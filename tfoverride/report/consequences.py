"""What a change means, where the diff alone does not say."""

import re
from collections.abc import Iterable, Iterator

from tfoverride.compare.analysis import Analysis
from tfoverride.compare.effects import InstanceEffect
from tfoverride.merge.model import Cascade, Side, Target
from tfoverride.merge.rules.resources import ignores_all
from tfoverride.merge.sources import provider_constraint, provider_source
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.module.argument_kinds import flag_value
from tfoverride.providers.addresses import short_source
from tfoverride.report.model import Action, Consequence
from tfoverride.source import Span

_PLANNED = (Action.CHANGED, Action.MAY_CHANGE, Action.REPLACED)
# What it means to turn a meta-argument on or off. The note `guard-off` tells of a guard that goes.
_TURNED = {
    "lifecycle.create_before_destroy": {
        True: "a replacement now creates the new object before it destroys the old",
        False: "a replacement now destroys the old object before it creates the new",
    },
    "lifecycle.prevent_destroy": {True: "a plan that would destroy or replace this now fails"},
    "nullable": {False: "a null that is passed in now gives the default"},
}


def consequences(effects: Iterable[InstanceEffect]) -> dict[tuple[Span, str], Consequence | None]:
    """The worst that each setting does to any instance, by its block's header and its name."""
    found: dict[tuple[Span, str], Consequence | None] = {}
    for effect in effects:
        for consequence, paths in (
            (Consequence.REPLACES, effect.forced_by),
            (Consequence.MAY_REPLACE, effect.may_be_forced_by),
            (Consequence.IGNORED, effect.ignored),
        ):
            for path in paths:
                setting = (effect.at, re.split(r"[.\[]", path)[0])
                found[setting] = Consequence.worst([consequence, found.get(setting)])
    return found


def remarks(target: Target, cascade: Cascade) -> Iterator[str]:
    """What belongs under the diff of one setting."""
    name = cascade.slot.name
    if not (cascade.slot.is_meta and cascade.after and cascade.is_changed):
        return
    if name in _TURNED:
        default = name == "nullable"
        was_on = flag_value(target.argument(name, Side.BEFORE), default)
        is_on = flag_value(target.argument(name, Side.AFTER), default)
        if was_on != is_on and is_on in _TURNED[name]:
            yield _TURNED[name][is_on]
    elif name == "lifecycle.ignore_changes" and ignores_all(cascade.after):
        yield "once the resource exists, changes to all its arguments are now ignored"
    elif name == "provisioner":
        yield "provisioners run only when the resource is created or destroyed"
    elif name in ("count", "for_each") and cascade.before is None:
        yield "the instances' addresses change, and references now need a key"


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
