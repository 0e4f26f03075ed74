"""The effects of the report, from the comparison of two configurations."""

from collections.abc import Iterable
from typing import Any

from tfoverride.compare.analysis import Analysis
from tfoverride.compare.effects import ArgumentChange, ExpansionChange, InstanceEffect
from tfoverride.options import View
from tfoverride.report import redact
from tfoverride.report.edits import argument_edits
from tfoverride.report.model import Action, Edit, Effect, Expansion
from tfoverride.secrets.redactor import Redactor


def effects(analysis: Analysis, found: Iterable[InstanceEffect], view: View) -> tuple[Effect, ...]:
    counts = {each.block: _new_count(each) for each in reversed(analysis.impact.expansions)}
    return tuple(
        _effect(analysis.redactor, each, counts.get(each.block, ""), view) for each in found
    )


def _effect(redactor: Redactor, found: InstanceEffect, new_count: str, view: View) -> Effect:
    comes_or_goes = found.action in (Action.ADDED, Action.REMOVED)
    address, _ = found.path[-1]
    return Effect(
        address=found.address,
        action=found.action,
        arguments={name: _sides(redactor, change) for name, change in found.arguments.items()},
        through=found.through,
        reason=found.reason or None,
        block=found.block,
        block_type=address.type,
        place=redact.place(found.at),
        edits=_edits(redactor, found) if view.for_people and not comes_or_goes else (),
        only_if_replaced=found.only_if_replaced,
        triggered_by=found.triggered_by,
        forced_by=found.forced_by,
        may_be_forced_by=found.may_be_forced_by,
        ignored=found.ignored,
        create_first=found.create_first,
        moved_from=found.moved_from,
        keeps_object=found.keeps_object,
        new_count=new_count if comes_or_goes else "",
    )


def _edits(redactor: Redactor, found: InstanceEffect) -> tuple[Edit, ...]:
    edits = []
    for name, change in found.arguments.items():
        if change.direct:
            continue
        if change.may_change:
            condition = tuple(sorted(change.cause.only_if_replaced))
            edits.append(Edit(name, may_change=True, only_if_replaced=condition))
        else:
            edits += argument_edits(redactor, name, change.before, change.after)
    return tuple(edits)


def _sides(redactor: Redactor, change: ArgumentChange) -> dict[str, Any]:
    sides = {"before": change.before, "after": change.after}
    return {side: redact.data(redactor, value) for side, value in sides.items() if value}


def expansions(analysis: Analysis) -> tuple[Expansion, ...]:
    """Those of the blocks that have no effects of their own, so that only their keys tell."""
    told = {effect.block for effect in analysis.impact.effects}
    found = {}
    for each in analysis.impact.expansions:
        if each.block not in told and each.block not in found:
            both = set(each.before) & set(each.after)
            found[each.block] = Expansion(
                block=each.block,
                place=redact.place(each.at),
                dropped=tuple(key for key in each.before if key not in both),
                added=tuple(key for key in each.after if key not in both),
                new_count=_new_count(each),
                through=each.through,
            )
    return tuple(found.values())


def _new_count(expansion: ExpansionChange) -> str:
    # An empty key means that one side has no `count` at all.
    if expansion.argument != "count" or "" in expansion.before + expansion.after:
        return ""
    return f"count: {len(expansion.before)} -> {len(expansion.after)}"
