"""The effects of the report, from the comparison of two configurations."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from tfoverride.compare.analysis import Analysis
from tfoverride.compare.differences import ABSENT, is_same
from tfoverride.compare.effects import ArgumentChange, ExpansionChange, InstanceEffect
from tfoverride.evaluate.meta_arguments import FOR_EACH
from tfoverride.merge.model import Side, Target
from tfoverride.merge.sources import provider_constraint, provider_source
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.providers.addresses import short_source
from tfoverride.records import replace
from tfoverride.report import redact
from tfoverride.report.edits import EditFinder
from tfoverride.report.model import Action, Block, Edit, Effect, Layer, Place
from tfoverride.secrets.redactor import Redactor
from tfoverride.values.identity import differ_in_type, identity_of
from tfoverride.values.printing import MASKED, UNKNOWN, Written
from tfoverride.workspace.paths import glob_escaped

_ONE_SIDED = (Action.ADDED, Action.REMOVED)
_PLANNED = (Action.CHANGED, Action.MAY_CHANGE, Action.REPLACED)
_LONGEST_LINE = 200


def effects(
    analysis: Analysis,
    found: Sequence[InstanceEffect],
    shown: Iterable[Block] | None,
    with_values: bool,
) -> tuple[Effect, ...]:
    """For people, `shown` has the blocks whose source stands beside these effects.

    Only then do the effects get their edits.
    """
    redactor = analysis.redactor
    repetitions = _repetitions(analysis)
    evident = set() if shown is None else _evident(redactor, found, shown)
    finder = EditFinder()
    place_of = cache(redact.place)
    records = []
    for effect in found:
        address, _ = effect.path[-1]
        place = place_of(effect.at)
        arguments: dict[str, dict[str, Any]] = {}
        own: list[Edit] = []
        of_provider: list[Edit] = []
        for name, change in effect.arguments.items():
            arguments[name] = _sides(redactor, change) if with_values else {}
            is_evident = change.direct and (place, name) in evident
            if shown is not None and not is_evident and _is_an_edit(effect, name):
                told = of_provider if name.startswith("provider.") else own
                told += _edits(redactor, name, change, finder)
        record = Effect(
            address=effect.address,
            action=effect.action,
            block=effect.block,
            block_type=address.type,
            place=place,
            through=effect.through,
            arguments=arguments,
            reason=effect.reason or None,
            only_if_replaced=effect.only_if_replaced,
            triggered_by=effect.triggered_by,
            forced_by=effect.forced_by,
            may_be_forced_by=effect.may_be_forced_by,
            forced_through=effect.forced_through,
            may_be_replaced=_may_be_replaced(effect),
            unindexed_type=address.names[0] if effect.is_unindexed else "",
            may_be_added=effect.may_be_added,
            may_be_same=effect.may_be_same and all(map(_may_match, own)),
            ignored=effect.ignored,
            disregarded=tuple(n for n, each in effect.arguments.items() if each.is_disregarded),
            create_first=effect.create_first,
            moved_from=effect.moved_from,
            moved_to=effect.moved_to,
            keeps_object=effect.keeps_object,
            is_imported=effect.is_imported,
            repetition=repetitions.get(effect.block, "") if effect.action in _ONE_SIDED else "",
            edits=tuple(own),
            provider_edits=tuple(of_provider),
        )
        records.append(record)
    return tuple(records)


def _is_an_edit(effect: InstanceEffect, name: str) -> bool:
    """Whether a plan may give an existing object, or its replacement, a new value here."""
    change = effect.arguments[name]
    if effect.action in _ONE_SIDED or effect.may_be_added:
        return False
    if change.is_disregarded:
        return effect.action is Action.REPLACED
    return not (change.may_change and name in effect.ignored)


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


def _may_match(edit: Edit) -> bool:
    """Whether the unknown parts of one side could be filled to give the other."""
    sides = (edit.before or "", edit.after or "")
    return any(
        UNKNOWN in one and fnmatchcase(other, glob_escaped(one).replace(UNKNOWN, "*"))
        for one, other in (sides, sides[::-1])
    )


def _plain_sides(redactor: Redactor, change: ArgumentChange) -> list[Any]:
    sides = (change.before, change.after)
    return [redactor.plain(side, known_parts=True) if side else ABSENT for side in sides]


def _edits(redactor: Redactor, name: str, change: ArgumentChange, finder: EditFinder) -> list[Edit]:
    old, new = _plain_sides(redactor, change)
    # The unknown parts might make up for a difference in the known ones, which is still shown.
    if not (is_same(old, new) or (change.may_change and UNKNOWN in (old, new))):
        return finder.between(name, old, new)
    source = identity_of(change.after).after_apply if change.after else ""
    if source and not change.only_if_replaced:
        return [Edit(name, remark=f"known after apply, from {source}", source=source)]
    if change.may_change:
        return [Edit(name, may_change=True, only_if_replaced=change.only_if_replaced)]
    is_masked = any(side and redactor.hides_any_of(side) for side in (change.before, change.after))
    if not is_masked and differ_in_type(change.before, change.after):
        return [Edit(name, remark="changes its type")]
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
    # The instances of a block mostly change alike.
    changed_words = cache(_changed_words)
    place_of = cache(redact.place)
    for effect in found:
        for name, change in effect.arguments.items():
            setting = (place_of(effect.at), name)
            if change.direct and setting in in_source and effect.action not in _ONE_SIDED:
                in_value = changed_words(*map(_told, _plain_sides(redactor, change)))
                if not in_value <= in_source[setting]:
                    del in_source[setting]
    return set(in_source)


def _changed_words(old: str, new: str) -> set[str]:
    """The words that go, each after a `-`, and those that come, each after a `+`."""
    surplus = Counter(re.findall(r"\w+", new))
    surplus.subtract(re.findall(r"\w+", old))
    return {f"+{word}" if more > 0 else f"-{word}" for word, more in surplus.items() if more}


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


def expansions(analysis: Analysis) -> Iterator[Effect]:
    """The instances that come and go of the blocks that have no effects of their own."""
    told = {effect.block for effect in analysis.impact.effects}
    repetitions = _repetitions(analysis)
    for each in analysis.impact.expansions:
        if each.name in told or each.block not in repetitions:
            continue
        # One instance of its caller stands for the others.
        repetition = repetitions.pop(each.block)
        place = redact.place(each.at)
        both = set(each.before) & set(each.after)
        for action, keys in ((Action.REMOVED, each.before), (Action.ADDED, each.after)):
            like = Effect("", action, each.block, "module", place, each.through, arguments={})
            for key in keys:
                if key not in both:
                    yield replace(like, address=each.block + key, repetition=repetition)


def _repetitions(analysis: Analysis) -> dict[str, str]:
    """For each block whose keys differ, how its `count` changes, or nothing."""
    changes = analysis.impact.expansions
    merges = analysis.merges if changes else ()
    targets = {each.first_block.header: each for merge in merges for each in merge.targets.values()}
    return {each.block: _repetition(each, targets.get(each.at)) for each in reversed(changes)}


def _repetition(change: ExpansionChange, new: Target | None) -> str:
    # An empty key means that one side has a single instance.
    if new is None or "" in change.before + change.after:
        return ""
    argument = "for_each" if new.entry(FOR_EACH, Side.AFTER) else "count"
    if argument != change.argument:
        return f"{change.argument} -> {argument}"
    return f"count: {len(change.before)} -> {len(change.after)}" if argument == "count" else ""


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
