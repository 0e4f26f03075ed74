"""The effects of the report, from the comparison of two configurations."""

from collections import Counter
from typing import Any

from tfoverride.impact.analysis import Analysis
from tfoverride.impact.differences import ABSENT, differences, is_same
from tfoverride.impact.effects import ArgumentChange
from tfoverride.report import redact
from tfoverride.report.model import MOST_INSTANCES_SHOWN, Action, Edit, Effect, Expansion
from tfoverride.secrets.redactor import Redactor
from tfoverride.values.printing import MASKED, inline
from tfoverride.values.value import Value

# Two values that are this short together are easier to read whole than as a list of edits.
_SHORT = 60
# How much of two long strings is shown before their first difference.
_LEAD_IN = 20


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
                    edits += _edits(redactor, name, change)
                else:
                    edits.append(Edit(name, None, None))
        arguments = {name: _sides(redactor, change) for name, change in effect.arguments.items()}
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
            )
        )
    return tuple(records)


def _sides(redactor: Redactor, change: ArgumentChange) -> dict[str, Any]:
    sides = {"before": change.before, "after": change.after}
    return {side: redact.data(redactor, value) for side, value in sides.items() if value}


def _plain(redactor: Redactor, value: Value | None) -> Any:
    return ABSENT if value is None else redactor.plain(value)


def _edits(redactor: Redactor, name: str, change: ArgumentChange) -> list[Edit]:
    """One argument's change: whole if it is short, and else a part at a time."""
    old = _plain(redactor, change.before)
    new = _plain(redactor, change.after)
    is_masked = is_same(old, new) and _has_masked_part(old)
    whole = Edit(name, _text(old), _text(new), is_masked=is_masked)
    if len(f"{whole.before}{whole.after}") <= _SHORT:
        return [whole]
    before: dict[str, Any] = {}
    after: dict[str, Any] = {}
    for found in differences({name: old}, {name: new}):
        # An element that leaves a position, and one that takes it, make one edit.
        before.setdefault(found.name, found.old)
        after[found.name] = found.new
    return [_focused(path, before[path], after[path]) for path in before] or [whole]


def _has_masked_part(plain: Any) -> bool:
    if isinstance(plain, dict):
        return any(_has_masked_part(part) for part in plain.values())
    if isinstance(plain, list):
        return any(_has_masked_part(part) for part in plain)
    return plain is MASKED


def _text(side: Any) -> str | None:
    return None if side is ABSENT else inline(side)


def _focused(name: str, old: Any, new: Any) -> Edit:
    """Two long strings are cut to where they start to differ."""
    if isinstance(old, str) and isinstance(new, str):
        shared = _shared_start(old, new)
        if shared > _SHORT:
            start = shared - _LEAD_IN
            return Edit(name, f"...{inline(old[start:])}", f"...{inline(new[start:])}")
    return Edit(name, _text(old), _text(new))


def _shared_start(old: str, new: str) -> int:
    """How many characters two strings have in common before they differ."""
    for position, (left, right) in enumerate(zip(old, new, strict=False)):
        if left != right:
            return position
    return min(len(old), len(new))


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
