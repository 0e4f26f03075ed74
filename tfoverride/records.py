"""The base of every record.

A run defines well over a hundred kinds of record, and builds and copies them all the time. msgspec
does that several times as fast as named tuples and data classes. A named tuple is only for a few
values that callers take apart, and that are seldom built, or for what a `check` needs before it
meets an override: that run would spend a tenth of its time on importing msgspec.
"""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast, dataclass_transform

from msgspec import Struct
from msgspec.structs import asdict, astuple

if TYPE_CHECKING:
    # mypy checks the names and the types of the fields only for this one.
    from dataclasses import replace
else:
    from msgspec.structs import replace

__all__ = ["Record", "Subject", "asdict", "astuple", "remembered", "replace"]


@dataclass_transform(frozen_default=True)
class Record(Struct, frozen=True):
    """Named fields that never change. With `eq=False`, a record equals only itself.

    `gc=False` makes a record smaller and quicker, and is for one that can be in no cycle.
    """


class Subject(Record, eq=False, dict=True):
    """A record that equals only itself, and keeps what is worked out about it."""

    @cached_property
    def facts(self) -> dict[Hashable, Any]:
        return {}


_Function = TypeVar("_Function", bound=Callable[..., object])


def remembered(work_out: _Function) -> _Function:
    """Keep a function's results for as long as its first argument, a `Subject`, lives."""

    def recall(subject: Subject, *more: Hashable) -> object:
        key = (work_out, more)
        found = subject.facts.get(key)
        if found is None:
            found = subject.facts[key] = work_out(subject, *more)
        return found

    return cast(_Function, recall)
