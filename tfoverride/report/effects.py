"""The effects of the report, from the comparison of two configurations."""

from collections import Counter
from typing import Any

from tfoverride.compare.analysis import Analysis
from tfoverride.compare.effects import ArgumentChange
from tfoverride.report import redact
from tfoverride.report.edits import argument_edits
from tfoverride.report.model import MOST_INSTANCES_SHOWN, Action, Edit, Effect, Expansion
from tfoverride.secrets.redactor import Redactor


def effects(analysis: Analysis, for_people: bool, full: bool) -> tuple[Effect, ...]:
    redactor = analysis.redactor
    changed_instances: Counter[str] = Counter()
    records = []
    for effect in analysis.impact.effects:
        edits: list[Edit] = []
        if for_people and effect.action not in (Action.ADDED, Action.REMOVED):
            # What an override sets itself is already in the diff.
            indirect = {name: each for name, each in effect.arguments.items() if not each.direct}
            if not all(change.may_change for change in indirect.values()):
                changed_instances[effect.block] += 1
            is_detailed = full or changed_instances[effect.block] <= MOST_INSTANCES_SHOWN
            for name, change in indirect.items():
                if change.may_change:
                    condition = tuple(sorted(change.cause.only_if_replaced))
                    edits.append(
                        Edit(name, None, None, may_change=True, only_if_replaced=condition)
                    )
                elif is_detailed:
                    edits += argument_edits(redactor, name, change.before, change.after)
                else:
                    edits.append(Edit(name, None, None))
        arguments = {name: _sides(redactor, change) for name, change in effect.arguments.items()}
        address, _ = effect.path[-1]
        records.append(
            Effect(
                address=effect.address,
                action=effect.action,
                arguments=arguments,
                through=tuple(effect.through),
                reason=effect.reason or None,
                block=effect.block,
                place=redact.place(effect.at),
                edits=tuple(edits),
                only_if_replaced=effect.only_if_replaced,
                triggered_by=effect.triggered_by,
                moved_from=effect.moved_from,
                keeps_object=effect.keeps_object,
                is_only_read=address.type in ("data", "ephemeral"),
            )
        )
    return tuple(records)


def _sides(redactor: Redactor, change: ArgumentChange) -> dict[str, Any]:
    sides = {"before": change.before, "after": change.after}
    return {side: redact.data(redactor, value) for side, value in sides.items() if value}


def expansions(analysis: Analysis) -> tuple[Expansion, ...]:
    return tuple(
        Expansion(
            block=expansion.block,
            place=redact.place(expansion.at),
            argument=expansion.argument,
            before=tuple(expansion.before),
            after=tuple(expansion.after),
            through=tuple(expansion.through),
        )
        for expansion in analysis.impact.expansions
    )
