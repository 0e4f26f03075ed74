"""How a provider plans each type of resource, as `make index` learnt by asking it.

A line of a `plans` file in `data/` is `resource TYPE [is_older_sdk, members]`. `members` maps a
name to `[type, answers, details]`: the JSON of its type, the letters of its four `Answer`s, and any
other fields of `Member`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import cache
from typing import Any

from tfoverride.providers import index
from tfoverride.providers.addresses import BUILT_IN, short_source
from tfoverride.providers.supplement import SUPPLEMENT, SYNONYMS, Condition
from tfoverride.records import Record
from tfoverride.values.types import ANY, Type, TypeKind, type_from_json


class Answer(StrEnum):
    """What a provider plans for one kind of edit."""

    NOTHING = "-"
    UPDATE = "u"
    REPLACE = "r"
    # It depends on values, or the provider gave no answer.
    EITHER = "?"


class Member(Record):
    """How a provider plans one argument, or one type of nested block.

    For a list or set of objects, the four answers are about their number, and `members` has the
    answers for what is inside. `changed` is then for one more or one fewer, beside others.
    """

    type: Type = ANY
    changed: Answer = Answer.EITHER
    added: Answer = Answer.EITHER
    removed: Answer = Answer.EITHER
    # For a new value that is known only after apply.
    unknown: Answer = Answer.EITHER
    members: Mapping[str, Member] | None = None
    is_required: bool = False
    # Left unset, it takes `default`, or the provider's own argument of this name, or a value that
    # only the cloud knows.
    default: Any = None
    is_inherited: bool = False
    is_computed: bool = False
    # Set on a computed list or set of objects that can be written `name = []`.
    is_argument: bool = False
    # Set where any type is taken as it is, so that `1` and `"1"` differ.
    keeps_type: bool = False
    # Set where an empty map differs from none. The older plugin SDK takes them as the same.
    keeps_empty: bool = False
    # The keys in `supplement.SPELLINGS` of the differences that the provider disregards.
    spellings: Sequence[str] = ()
    # The computed attributes that get a new value when an update changes this member.
    recomputes: Sequence[str] = ()
    may_recompute: Sequence[str] = ()
    # Settles an answer that depends on values.
    condition: Condition | None = None

    def inner(self, name: str) -> Member:
        """Of a name that the index lacks, nothing is known."""
        return self if self.keeps_type else (self.members or {}).get(name, _UNINDEXED)

    def is_map(self, written: Type) -> bool | None:
        """Whether the provider takes a value of this type as a map. None if we cannot tell."""
        if self.keeps_type and written is not ANY:
            return written.kind is TypeKind.MAP
        if self.type.kind is TypeKind.MAP:
            return True
        return None if self.members is None else False


_UNINDEXED = Member()


class Behaviour(Record):
    """How a provider plans one type of resource.

    The older plugin SDK does not tell `false`, `0`, `""` or an empty collection from no value.
    """

    members: Mapping[str, Member]
    is_older_sdk: bool = False
    # The attributes that several members may recompute, such as a Lambda function's `version`. The
    # index misses some of those members, so we assume that any edit but one of `tags` may too.
    often_recomputed: frozenset[str] = frozenset()
    # For an argument that is not set, the other one whose value it takes.
    synonyms: Mapping[str, str] = {}


def member_of(behaviour: Behaviour | None, name: str) -> Member:
    """How a provider plans one argument. If the index lacks it, each answer is `EITHER`."""
    return behaviour.members.get(name, _UNINDEXED) if behaviour else _UNINDEXED


_TERRAFORM_DATA = {
    "input": ["dynamic", "uuuu", {"keeps_type": True, "recomputes": ["output"]}],
    "triggers_replace": ["dynamic", "rrrr", {"keeps_type": True}],
}


@cache
def find_behaviour(source: str, type_name: str) -> Behaviour | None:
    """That of a type of resource, whatever the provider's version and with `--schema` too."""
    if short_source(source) == BUILT_IN and type_name == "terraform_data":
        return Behaviour(_decode(type_name, _TERRAFORM_DATA, is_older_sdk=False))
    if index.indexed_version(source) is None:
        return None
    entry = index.entry(source, "plans", "resource", type_name)
    if entry is None:
        return None
    is_older_sdk, encoded = entry
    members = _decode(type_name, encoded, is_older_sdk)
    counts = Counter(name for member in members.values() for name in member.may_recompute)
    often = frozenset(name for name, count in counts.items() if count > 1)
    return Behaviour(members, is_older_sdk, often, SYNONYMS.get(type_name, {}))


def _decode(path: str, encoded: Mapping[str, Any], is_older_sdk: bool) -> dict[str, Member]:
    members = {}
    for name, (type, answers, details) in encoded.items():
        changed, added, removed, unknown = map(Answer, answers)
        details = details | SUPPLEMENT.get(f"{path}.{name}", {})
        details["keeps_empty"] = not is_older_sdk
        if "members" in details:
            details["members"] = _decode(f"{path}.{name}", details["members"], is_older_sdk)
        members[name] = Member(type_from_json(type), changed, added, removed, unknown, **details)
    return members
