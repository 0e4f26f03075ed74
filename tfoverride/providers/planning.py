"""What a provider would plan for one object that exists, from its old and new arguments.

The old arguments play the part of the state. What the engine adds, such as `ignore_changes`, is
left to the caller.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from tfoverride.providers.behaviour import Answer, Behaviour, Member, member_of
from tfoverride.providers.supplement import SPELLINGS, Undecided
from tfoverride.records import Record, replace
from tfoverride.syntax.parts import Path
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.identity import Difference, differ_in_type, difference, identity_of
from tfoverride.values.types import STRING, TypeKind
from tfoverride.values.value import Value, from_python, object_value, rebuilt, string, tuple_value

Arguments: TypeAlias = Mapping[str, Value]

_NO_ARGUMENTS: Arguments = {}
_ZEROS: tuple[object, ...] = ("", 0, False, (), {})
# Beyond this many pairs, the elements of two sets are paired in order and not by likeness.
_MOST_PAIRS = 400


class AttributeChange(Record):
    """A difference that the provider does not disregard. As in a plan, a path ends at a set."""

    path: Path
    is_certain: bool
    answer: Answer


class Planned(Record):
    """A provider's plan for one object. With no `changes`, it leaves the object alone.

    The last two name the computed attributes that get a new value, if the object is updated.
    """

    changes: Sequence[AttributeChange]
    recomputed: frozenset[str]
    maybe_recomputed: frozenset[str]

    @property
    def forced_by(self) -> list[Path]:
        return self._paths(Answer.REPLACE)

    @property
    def may_be_forced_by(self) -> list[Path]:
        forced_by = self.forced_by
        return [path for path in self._paths(Answer.EITHER) if path not in forced_by]

    def _paths(self, answer: Answer) -> list[Path]:
        return list(dict.fromkeys(each.path for each in self.changes if each.answer is answer))


def plan_object(
    behaviour: Behaviour | None,
    old: Arguments,
    new: Arguments,
    differing: Iterable[str],
    old_provider: Arguments = _NO_ARGUMENTS,
    new_provider: Arguments = _NO_ARGUMENTS,
) -> Planned:
    """Plans the arguments named in `differing`, and reads others only where an answer needs them.

    An argument such as `region` that is not set is taken from the provider's own arguments.
    """
    behaviour = behaviour or Behaviour({})
    planner = _Planner(behaviour, old_provider, new_provider)
    changes: list[AttributeChange] = []
    recomputed: set[str] = set()
    maybe_recomputed: set[str] = set()
    for name in differing:
        member = member_of(behaviour, name)
        was, now = old.get(name), new.get(name)
        if synonym := behaviour.synonyms.get(name):
            was, now = was or old.get(synonym), now or new.get(synonym)
        for change in planner.member((name,), member, was, now):
            if member.condition and change.answer is Answer.EITHER:
                with suppress(Undecided):
                    forces = member.condition(
                        partial(planner.read, old), partial(planner.read, new)
                    )
                    change = _change(change.path, change.is_certain, _answer(forces))
            changes.append(change)
            (recomputed if change.is_certain else maybe_recomputed).update(member.recomputes)
            maybe_recomputed.update(member.may_recompute)
            if name != "tags":
                maybe_recomputed.update(behaviour.often_recomputed)
    return Planned(changes, frozenset(recomputed), frozenset(maybe_recomputed - recomputed))


class _Planner:
    """Walks the arguments and nested blocks of one object."""

    def __init__(self, behaviour: Behaviour, old_provider: Arguments, new_provider: Arguments):
        self._behaviour = behaviour
        self._old_provider = old_provider
        self._new_provider = new_provider

    def read(self, arguments: Arguments, name: str) -> Any:
        """A top-level argument as plain data, for a condition."""
        member = self._behaviour.members[name]
        value = self._as_taken(member, arguments.get(name))
        if value is None:
            return member.default
        if not value.is_wholly_known:
            raise Undecided
        return [each.data for each in value.data] if type(value.data) is tuple else value.data

    def member(
        self, path: Path, member: Member, old: Value | None, new: Value | None
    ) -> Iterator[AttributeChange]:
        if member.members is None:
            return self._argument(path, member, old, new)
        return self._blocks(path, member, old, new)

    def _argument(
        self, path: Path, member: Member, old: Value | None, new: Value | None
    ) -> Iterator[AttributeChange]:
        old = self._as_taken(member, old)
        new = self._as_taken(member, new)
        if member.changed is Answer.NOTHING or (new is None and member.removed is Answer.NOTHING):
            return
        was = old or self._when_unset(member, path, self._old_provider)
        now = new or self._when_unset(member, path, self._new_provider)
        found = _difference(member, was, now)
        if found is Difference.SAME:
            return
        if member.is_inherited:
            # Where the provider's own argument is not in the files, the environment supplies it.
            is_known = bool(was and now) and found is not Difference.POSSIBLE
            yield _change(path, is_known, member.changed)
        elif found is Difference.POSSIBLE:
            yield _change(path, False, _agreed(member.changed, member.added, member.removed))
        elif found is Difference.KNOWN_AFTER_APPLY:
            yield AttributeChange(
                path, True, _agreed(member.unknown, member.unknown if old else member.added)
            )
        elif member.type.kind is TypeKind.MAP and not difference(_entries(was), _entries(now)):
            # Some providers take a null element as none, and an empty map as no map.
            yield AttributeChange(path, True, _doubted(member.changed))
        elif was is None and member.is_computed:
            # The cloud chose a value, which may be the one that is now set, above all if it is off.
            is_certain = not (now and now.data in _ZEROS)
            yield AttributeChange(path, is_certain, _doubted(_agreed(member.added, member.changed)))
        elif new is None:
            yield AttributeChange(path, True, member.removed)
        else:
            yield AttributeChange(path, True, member.changed if was else member.added)

    def _when_unset(self, member: Member, path: Path, provider: Arguments) -> Value | None:
        if member.is_inherited:
            return self._as_taken(member, provider.get(str(path[-1])))
        return self._as_taken(member, from_python(member.default))

    def _as_taken(self, member: Member, value: Value | None) -> Value | None:
        """One value for all that the provider takes as the same. None if that is no value."""
        if value is None or value.is_null:
            return None
        with suppress(ConversionError):
            value = convert(value.unmarked(), member.type)
        if value.type is STRING and value.is_known:
            for spelling in member.spellings:
                value = string(SPELLINGS[spelling](value.data))
        if not self._behaviour.is_older_sdk or not value.is_known:
            return value
        if value.type.kind is TypeKind.MAP:
            value = _entries(value)
        if member.default is not None:
            return value
        is_unset = value.data == "" if member.is_computed else value.data in _ZEROS
        return None if is_unset else value

    def _blocks(
        self, path: Path, member: Member, old: Value | None, new: Value | None
    ) -> Iterator[AttributeChange]:
        olds = _objects(old)
        news = _objects(new)
        if olds is None or news is None:
            found = difference(old, new)
            if found is not Difference.SAME:
                yield AttributeChange(path, found is not Difference.POSSIBLE, _of_any_edit(member))
        elif member.is_computed and not news and member.removed is Answer.NOTHING:
            # `name = []` removes them, but a `dynamic` block with no elements does not.
            if olds and member.is_argument and new and not new.is_null:
                yield AttributeChange(path, False, _of_any_edit(member))
        elif member.is_computed and not olds:
            yield from self._over_the_clouds_blocks(path, member, news)
        elif member.type.kind is TypeKind.SET:
            for change in self._set(path, member, olds, news):
                yield replace(change, path=path)
        else:
            for position, (was, now) in enumerate(zip(olds, news, strict=False)):
                yield from self._object(_inside(path, member, position), member, was, now)
            kept = min(len(olds), len(news))
            yield from self._added_and_removed(path, member, kept, olds[kept:], news[kept:])

    def _object(
        self, path: Path, member: Member, old: Arguments, new: Arguments
    ) -> list[AttributeChange]:
        changes: list[AttributeChange] = []
        for name in sorted(old.keys() | new.keys()):
            changes += self.member((*path, name), member.inner(name), old.get(name), new.get(name))
        return changes

    def _over_the_clouds_blocks(
        self, path: Path, member: Member, news: list[Arguments]
    ) -> Iterator[AttributeChange]:
        """Blocks that are set where the cloud had filled them in, perhaps with the same values."""
        if not news:
            return
        yield AttributeChange(path, True, _doubted(_agreed(member.added)))
        is_set = member.type.kind is TypeKind.SET
        for position, new in enumerate(news):
            for name, value in new.items():
                if not value.is_null and _of_any_edit(member.inner(name)) is Answer.EITHER:
                    at = path if is_set else (*_inside(path, member, position), name)
                    yield AttributeChange(at, True, Answer.EITHER)

    def _added_and_removed(
        self, path: Path, member: Member, kept: int, olds: list[Arguments], news: list[Arguments]
    ) -> Iterator[AttributeChange]:
        """Blocks that only one side has, after the `kept` that both have."""
        if not (olds or news):
            return
        answer = member.changed if kept else member.added if news else member.removed
        if answer is not Answer.NOTHING:
            yield AttributeChange(path, True, answer)
        if answer is Answer.REPLACE:
            return
        for position, block in enumerate(olds or news, kept):
            # The answer for the block covers what every such block must set.
            rest = block if answer is Answer.NOTHING else _optional(member, block)
            was, now = (rest, _NO_ARGUMENTS) if olds else (_NO_ARGUMENTS, rest)
            yield from self._object(_inside(path, member, position), member, was, now)

    def _set(
        self, path: Path, member: Member, olds: list[Arguments], news: list[Arguments]
    ) -> Iterator[AttributeChange]:
        """The elements of a set have no places, so each is compared with the one most like it."""
        old_by_identity = {_digest(block): block for block in olds}
        new_by_identity = {_digest(block): block for block in news}
        kept = 0
        for digest in [each for each in old_by_identity if each in new_by_identity]:
            was, now = old_by_identity.pop(digest), new_by_identity.pop(digest)
            yield from self._element(path, member, was, now)
            kept += 1
        olds, news = list(old_by_identity.values()), list(new_by_identity.values())
        pairs = self._pairs(path, member, olds, news)
        for old_position, new_position in pairs.items():
            yield from self._element(path, member, olds[old_position], news[new_position])
        paired = set(pairs.values())
        olds = [block for position, block in enumerate(olds) if position not in pairs]
        news = [block for position, block in enumerate(news) if position not in paired]
        yield from self._added_and_removed(path, member, kept + len(pairs), olds, news)

    def _pairs(
        self, path: Path, member: Member, olds: list[Arguments], news: list[Arguments]
    ) -> dict[int, int]:
        if len(olds) * len(news) > _MOST_PAIRS:
            return {position: position for position in range(min(len(olds), len(news)))}
        by_likeness = sorted(
            (len(self._object(path, member, old, new)), was, now)
            for was, old in enumerate(olds)
            for now, new in enumerate(news)
        )
        pairs: dict[int, int] = {}
        for _, was, now in by_likeness:
            if was not in pairs and now not in pairs.values():
                pairs[was] = now
        return pairs

    def _element(
        self, path: Path, member: Member, old: Arguments, new: Arguments
    ) -> list[AttributeChange]:
        changes = self._object(path, member, old, new)
        if changes and self._behaviour.is_older_sdk:
            # To this SDK it is another element, in which everything is new.
            anew = self._object(path, member, _NO_ARGUMENTS, _optional(member, new))
            if any(change.answer is not Answer.UPDATE for change in anew):
                changes.append(AttributeChange(path, False, Answer.EITHER))
        return changes


def _difference(member: Member, old: Value | None, new: Value | None) -> Difference:
    if member.keeps_type and differ_in_type(old, new):
        return Difference.CERTAIN
    # Of two sets, only the elements that one of them lacks are compared.
    if member.type.kind is TypeKind.SET and old and new and old.is_known and new.is_known:
        olds = {identity_of(each).digest: each for each in old.elements}
        news = {identity_of(each).digest: each for each in new.elements}
        if olds.keys() != news.keys():
            old = tuple_value(each for digest, each in olds.items() if digest not in news)
            new = tuple_value(each for digest, each in news.items() if digest not in olds)
    return difference(old, new)


def _objects(value: Value | None) -> list[Arguments] | None:
    """The blocks or objects in a value. None if they are not known."""
    if value is None or value.is_null:
        return []
    elements = value.data if type(value.data) is tuple else [value]
    if any(type(element.data) is not dict for element in elements):
        return None
    return [element.data for element in elements]


def _digest(block: Arguments) -> tuple[object, ...]:
    return tuple((name, identity_of(value).digest) for name, value in block.items())


def _inside(path: Path, member: Member, position: int) -> Path:
    return (*path, position) if member.type.kind is TypeKind.LIST else path


def _optional(member: Member, block: Arguments) -> Arguments:
    return {name: value for name, value in block.items() if not member.inner(name).is_required}


def _answer(forces: bool) -> Answer:
    return Answer.REPLACE if forces else Answer.UPDATE


def _change(path: Path, is_certain: bool, answer: Answer) -> AttributeChange:
    return AttributeChange(path, is_certain, answer if is_certain else _doubted(answer))


def _entries(value: Value | None) -> Value:
    """A map without its null elements. No map counts as an empty one."""
    if value is None:
        return object_value({})
    if type(value.data) is not dict:
        return value
    return rebuilt(value, {key: each for key, each in value.data.items() if not each.is_null})


def _doubted(answer: Answer) -> Answer:
    """The answer for an edit that may turn out to be none."""
    return Answer.EITHER if answer is Answer.REPLACE else answer


def _agreed(*answers: Answer) -> Answer:
    """The answer for an edit that may be of any of these kinds."""
    found = set(answers) - {Answer.NOTHING} or {Answer.UPDATE}
    return found.pop() if len(found) == 1 else Answer.EITHER


def _of_any_edit(member: Member) -> Answer:
    """The answer where it is not known what changes in a member."""
    inner = map(_of_any_edit, (member.members or {}).values())
    return _doubted(_agreed(member.changed, member.added, member.removed, *inner))
