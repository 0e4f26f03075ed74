"""The effects of the report, from the comparison of two configurations."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from tfoverride.compare.analysis import Analysis
from tfoverride.compare.differences import ABSENT, is_same
from tfoverride.compare.effects import ArgumentChange, ExpansionChange, InstanceEffect
from tfoverride.options import View
from tfoverride.report import redact
from tfoverride.report.edits import edits
from tfoverride.report.model import Action, Block, Edit, Effect, Expansion, Layer, Place
from tfoverride.secrets.redactor import Redactor
from tfoverride.values.identity import identity_of
from tfoverride.values.printing import MASKED, UNKNOWN, Written

# The words that go, each after a `-`, and those that come, each after a `+`.
_Words: TypeAlias = set[str]
_LONGEST_LINE = 200
_WORD = re.compile(r"\w+")


def effects(
    analysis: Analysis, found: Sequence[InstanceEffect], blocks: Iterable[Block], view: View
) -> tuple[Effect, ...]:
    """`blocks` are those whose source is shown beside these effects."""
    counts = {each.block: _new_count(each) for each in reversed(analysis.impact.expansions)}
    evident = _evident(analysis.redactor, found, blocks) if view.for_people else set()
    records = []
    worked_out: dict[str, list[Edit]] = {}
    for effect in found:
        record = _effect(analysis.redactor, effect)
        if effect.action in (Action.ADDED, Action.REMOVED):
            record = record._replace(new_count=counts.get(effect.block, ""))
        elif view.for_people:
            own: list[Edit] = []
            of_provider: list[Edit] = []
            for name, change in effect.arguments.items():
                is_evident = change.direct and (record.place, name) in evident
                if not (is_evident or (change.may_change and name in effect.ignored)):
                    shown = of_provider if name.startswith("provider.") else own
                    shown += _edits(analysis.redactor, name, change, worked_out)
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
        may_be_replaced=_may_be_replaced(found),
        unindexed_type=address.names[0] if found.is_unindexed else "",
        ignored=found.ignored,
        create_first=found.create_first,
        moved_from=found.moved_from,
        moved_to=found.moved_to,
        keeps_object=found.keeps_object,
        is_imported=found.is_imported,
    )


def _may_be_replaced(effect: InstanceEffect) -> bool:
    """Two doubts in a row are no ground: that a value differs, and what any change of it does."""
    in_doubt = {
        name
        for name, change in effect.arguments.items()
        if change.may_change and not change.direct
        if effect.is_unindexed or name.startswith("provider.")
    }
    has_ground = effect.triggered_by or not in_doubt.issuperset(effect.may_be_forced_by)
    return bool(has_ground) and effect.action is not Action.REPLACED


def _plain_sides(redactor: Redactor, change: ArgumentChange) -> list[Any]:
    sides = (change.before, change.after)
    return [redactor.plain(side, known_parts=True) if side else ABSENT for side in sides]


def _edits(
    redactor: Redactor, name: str, change: ArgumentChange, worked_out: dict[str, list[Edit]]
) -> list[Edit]:
    """`worked_out` keeps the edits of each two sides, for the instances that have the same."""
    old, new = _plain_sides(redactor, change)
    # The unknown parts might make up for a difference in the known ones, which is still shown.
    if not (is_same(old, new) or (change.may_change and UNKNOWN in (old, new))):
        key = repr((name, old, new))
        if key not in worked_out:
            worked_out[key] = list(edits(name, old, new))
        return worked_out[key]
    source = identity_of(change.after).after_apply if change.after else ""
    if source and not change.only_if_replaced:
        return [Edit(name, remark=f"known after apply, from {source}", source=source)]
    if change.may_change:
        return [Edit(name, may_change=True, only_if_replaced=change.only_if_replaced)]
    is_masked = any(side and redactor.hides_any_of(side) for side in (change.before, change.after))
    return [Edit(name, remark=f"changes {MASKED if is_masked else UNKNOWN}")]


def _evident(
    redactor: Redactor, found: Iterable[InstanceEffect], blocks: Iterable[Block]
) -> set[tuple[Place | None, str]]:
    """The settings whose source diff has every word that changes in the value, in any instance."""
    in_source = {
        (block.base, each.name): _changed_words(_written(each.before), _written(each.after))
        for block in blocks
        for each in block.settings
        if each.is_touched
    }
    for effect in found:
        if effect.action not in (Action.ADDED, Action.REMOVED):
            for name, change in effect.arguments.items():
                setting = (redact.place(effect.at), name)
                if change.direct and setting in in_source:
                    in_value = _changed_words(*map(_told, _plain_sides(redactor, change)))
                    if not in_value <= in_source[setting]:
                        del in_source[setting]
    return set(in_source)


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
    return {side: redactor.data(value) for side, value in sides.items() if value}


def expansions(analysis: Analysis) -> tuple[Expansion, ...]:
    """Those of the blocks that have no effects of their own, so that only their keys tell."""
    told = {effect.block for effect in analysis.impact.effects}
    found = {}
    for each in analysis.impact.expansions:
        if each.name not in told and each.block not in found:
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
