"""The effects of the report, from the comparison of two configurations."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

from tfoverride.compare.analysis import Analysis
from tfoverride.compare.differences import ABSENT, is_same
from tfoverride.compare.effects import ArgumentChange, ExpansionChange, InstanceEffect
from tfoverride.options import View
from tfoverride.report import redact
from tfoverride.report.edits import edits
from tfoverride.report.model import Action, Block, Edit, Effect, Expansion, Layer
from tfoverride.secrets.redactor import Redactor
from tfoverride.values.identity import identity_of
from tfoverride.values.printing import MASKED, UNKNOWN, Written

# The words that go, each after a `-`, and those that come, each after a `+`.
_Words: TypeAlias = set[str]
_LONGEST_LINE = 200
_WORD = re.compile(r"\w+")


def effects(
    analysis: Analysis, found: Iterable[InstanceEffect], blocks: Iterable[Block], view: View
) -> tuple[Effect, ...]:
    """`blocks` are those whose source is shown beside these effects."""
    counts = {each.block: _new_count(each) for each in reversed(analysis.impact.expansions)}
    in_source = {}
    if view.for_people:
        in_source = {
            (block.base, setting.name): _changed_words(
                *map(_written, (setting.before, setting.after))
            )
            for block in blocks
            for setting in block.settings
            if setting.is_touched
        }
    records = []
    for effect in found:
        record = _effect(analysis.redactor, effect)
        if effect.action in (Action.ADDED, Action.REMOVED):
            record = record._replace(new_count=counts.get(effect.block, ""))
        elif view.for_people:
            own: list[Edit] = []
            of_provider: list[Edit] = []
            for name, change in effect.arguments.items():
                shown = of_provider if name.startswith("provider.") else own
                shown += _edits(
                    analysis.redactor, name, change, in_source.get((record.place, name))
                )
            record = record._replace(edits=tuple(own), provider_edits=tuple(of_provider))
        records.append(record)
    return tuple(records)


def _effect(redactor: Redactor, found: InstanceEffect) -> Effect:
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
        only_if_replaced=found.only_if_replaced,
        triggered_by=found.triggered_by,
        forced_by=found.forced_by,
        may_be_forced_by=found.may_be_forced_by,
        ignored=found.ignored,
        create_first=found.create_first,
        moved_from=found.moved_from,
        moved_to=found.moved_to,
        keeps_object=found.keeps_object,
    )


def _edits(
    redactor: Redactor, name: str, change: ArgumentChange, in_source: _Words | None
) -> Iterable[Edit]:
    """How an argument differs, unless the words that change in its source already say it."""
    old, new = (
        ABSENT if value is None else redactor.plain(value, known_parts=True)
        for value in (change.before, change.after)
    )
    # The unknown parts might make up for a difference in the known ones, which is still shown.
    if change.may_change and (is_same(old, new) or old is UNKNOWN or new is UNKNOWN):
        condition = change.only_if_replaced
        return [] if change.direct else [Edit(name, may_change=True, only_if_replaced=condition)]
    if change.direct and (in_source is None or _changed_words(_told(old), _told(new)) <= in_source):
        return []
    if not is_same(old, new):
        return edits(name, old, new)
    if change.after and (source := identity_of(change.after).after_apply):
        return [Edit(name, remark=f"known after apply, from {source}", source=source)]
    is_masked = any(side and redactor.hides_any_of(side) for side in (change.before, change.after))
    return [Edit(name, remark=f"changes {MASKED if is_masked else UNKNOWN}")]


def _changed_words(old: str, new: str) -> _Words:
    before = Counter(_WORD.findall(old))
    after = Counter(_WORD.findall(new))
    return {f"-{word}" for word in before - after} | {f"+{word}" for word in after - before}


def _written(layer: Layer | None) -> str:
    """What a reader can see of a setting. In a very long line, nobody sees what has changed."""
    lines = f"{layer.text}\n{layer.value or ''}".splitlines() if layer else []
    return " ".join(line for line in lines if len(line) <= _LONGEST_LINE)


def _told(plain: Any) -> str:
    """The keys and the scalars that can be read in a value."""
    if isinstance(plain, dict):
        return " ".join(f"{key} {_told(part)}" for key, part in plain.items())
    if isinstance(plain, list):
        return " ".join(map(_told, plain))
    if plain is ABSENT or plain is None or isinstance(plain, Written):
        return ""
    return str(plain).lower() if isinstance(plain, bool) else str(plain)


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
