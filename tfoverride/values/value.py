"""Values. Each knows its size, marks and unknowns at every depth, so asking costs nothing."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from enum import IntEnum
from functools import cmp_to_key
from operator import attrgetter
from typing import Any

from msgspec import Struct

from tfoverride.records import Record
from tfoverride.values import numbers
from tfoverride.values.budget import check_length, check_size
from tfoverride.values.numbers import Int64, Number, Real
from tfoverride.values.text import go_quote, nfc
from tfoverride.values.types import (
    ANY,
    BOOL,
    NUMBER,
    PRIMITIVES,
    STRING,
    Type,
    TypeKind,
    list_of,
    map_of,
    set_of,
)
from tfoverride.values.unknown import Identity

_CHARACTERS_PER_PART = 16
_TYPE = attrgetter("type")


class Mark(IntEnum):
    """A label that follows a value into all that is made from it.

    `MASKED` is not the engines': it hides what looks like a secret, and changes no result.
    Each is one bit. They are no `IntFlag`, whose operators are twenty times as slow.
    """

    SENSITIVE = 1
    EPHEMERAL = 2
    MASKED = 4


class Unknown(Record):
    """Why a value is not known, and the little that is.

    `low` and `high` bound a number, or the length of a collection; both are inclusive.
    `attributes` makes an open object: these attributes are known, and any other may exist.
    `retyped` means that it had no type until it was converted, perhaps only to suit its neighbours.
    `outline` is what is known of a string's text: see `ranges`.
    One with no `identity` may differ from every other value.
    """

    reason: str
    not_null: bool = False
    prefix: str = ""
    low: Number | None = None
    high: Number | None = None
    attributes: dict[str, Value] | None = None
    retyped: bool = False
    outline: str = ""
    identity: Identity | None = None


class Value(Struct, eq=False):
    """A value of the language, with its type and its marks.

    It never changes once built. Use the functions below to get one.
    `data` is `None` for null, an `Unknown`, a `str`, a `bool`, a `Number`, a tuple of values
    (list, set, tuple) or a dict of them (map, object). Both are in the engines' order.
    `reason` is that of the first unknown at any depth, and empty if there is none.
    It `is_anonymous` if an unknown at any depth has no identity yet.
    """

    type: Type
    data: Any
    marks: int = 0
    deep_marks: int = 0
    size: int = 1
    reason: str = ""
    is_anonymous: bool = False
    # Set only by `identity_of`.
    identity: Identity | None = None
    # Set only by `equality.remembering`, and only on a large value.
    comparisons: dict[tuple[object, Value], bool] | None = None

    @property
    def is_null(self) -> bool:
        return self.data is None

    @property
    def is_known(self) -> bool:
        return type(self.data) is not Unknown

    @property
    def is_wholly_known(self) -> bool:
        return not self.reason

    @property
    def is_open(self) -> bool:
        return type(self.data) is Unknown and self.data.attributes is not None

    @property
    def is_never_null(self) -> bool:
        return self.data.not_null if type(self.data) is Unknown else self.data is not None

    @property
    def elements(self) -> Iterable[Value]:
        """The values directly inside, the known attributes of an open object included."""
        data = self.data.attributes if type(self.data) is Unknown else self.data
        if type(data) is dict:
            return data.values()
        return data if type(data) is tuple else ()

    def items(self) -> Iterator[tuple[Value, Value]]:
        """Keys and elements as `for` sees them. The caller carries over this value's own marks."""
        if type(self.data) is dict:
            return ((string(name), element) for name, element in self.data.items())
        if self.type.kind is TypeKind.SET:
            return ((element, element) for element in self.data)
        return ((int64(position), element) for position, element in enumerate(self.data))

    def has(self, marks: int) -> bool:
        return bool(self.marks & marks)

    def contains(self, marks: int) -> bool:
        """Whether this value or any part of it has one of the marks."""
        return bool(self.deep_marks & marks)

    def marked(self, marks: int) -> Value:
        if not marks or self.marks & marks == marks:
            return self
        return self._with_marks(self.marks | marks, self.deep_marks | marks)

    def without(self, marks: int = -1) -> Value:
        """Drop marks, by default all, from this value but not from its parts."""
        if not self.marks:
            return self
        deep = kept = self.marks & ~marks
        for element in self.elements:
            deep |= element.deep_marks
        return self._with_marks(kept, deep)

    def _with_marks(self, own: int, deep: int) -> Value:
        return Value(self.type, self.data, own, deep, self.size, self.reason, self.is_anonymous)

    def unmarked(self) -> Value:
        """Drop every mark at every depth."""
        return self.map_elements(Value.unmarked).without() if self.deep_marks else self

    def map_elements(self, change: Callable[[Value], Value]) -> Value:
        """Change each element to another of the same type. A set keeps its order."""
        data = self.data
        if type(data) is tuple:
            return rebuilt(self, tuple(map(change, data)))
        named = data.attributes if type(data) is Unknown else data
        if type(named) is not dict:
            return self
        changed = {name: change(element) for name, element in named.items()}
        if self.is_open:
            return open_object(changed, self.reason, data.identity).marked(self.marks)
        return rebuilt(self, changed)

    def __repr__(self) -> str:
        return f"Value({self.type!r}, {'...' if self.marks else repr(self.data)})"


NULL = Value(ANY, None)
TRUE = Value(BOOL, True)
FALSE = Value(BOOL, False)


def null(of: Type = ANY) -> Value:
    return Value(of, None)


def boolean(truth: bool) -> Value:
    return TRUE if truth else FALSE


def string(text: str) -> Value:
    check_length(len(text))
    return Value(STRING, nfc(text), 0, 0, 1 + len(text) // _CHARACTERS_PER_PART)


def number(amount: Number) -> Value:
    if isinstance(amount, Real):
        bits = max(amount.top.bit_length(), amount.bottom.bit_length())
        return Value(NUMBER, amount, size=1 + bits // 64)
    return Value(NUMBER, amount)


def int64(amount: int) -> Value:
    """A length or an index, such as `count.index`. Its precision is less than a literal's."""
    return Value(NUMBER, Int64(amount))


def unknown(
    of: Type,
    reason: str,
    *,
    not_null: bool = False,
    prefix: str = "",
    low: Number | None = None,
    high: Number | None = None,
    retyped: bool = False,
    identity: Identity | None = None,
) -> Value:
    data = Unknown(reason, not_null, prefix, low, high, None, retyped, "", identity)
    return Value(of, data, 0, 0, 1, reason, identity is None)


def open_object(
    attributes: Mapping[str, Value], reason: str, identity: Identity | None = None
) -> Value:
    """An object with these attributes and unknown others: a resource with no schema."""
    known = object_value(attributes)
    data = Unknown(reason, not_null=True, attributes=known.data, identity=identity)
    is_anonymous = known.is_anonymous or identity is None
    return Value(ANY, data, 0, known.deep_marks, known.size, reason, is_anonymous)


def rebuilt(value: Value, data: Unknown | tuple[Value, ...] | dict[str, Value]) -> Value:
    """A value with the type and the marks of another, and this content."""
    if isinstance(data, Unknown):
        is_anonymous = data.identity is None
        return Value(value.type, data, value.marks, value.marks, 1, data.reason, is_anonymous)
    return _container(value.type, data).marked(value.marks)


def _container(of: Type, data: tuple[Value, ...] | dict[str, Value]) -> Value:
    marks = 0
    size = 1
    reason = ""
    is_anonymous = False
    elements: Iterable[Value]
    if isinstance(data, dict):
        elements = data.values()
        size += len("".join(data)) // _CHARACTERS_PER_PART
    else:
        elements = data
    for element in elements:
        marks |= element.deep_marks
        size += element.size
        if element.reason:
            reason = reason or element.reason
            is_anonymous |= element.is_anonymous
    check_size(size)
    return Value(of, data, 0, marks, size, reason, is_anonymous)


def marks_of(values: Iterable[Value]) -> int:
    """Those of the values themselves, and not of their parts."""
    marks = 0
    for value in values:
        marks |= value.marks
    return marks


def within_limit(elements: Iterable[Value]) -> list[Value]:
    """Collect values, stopping as soon as they are too large to fit in one."""
    collected = []
    size = 0
    for element in elements:
        collected.append(element)
        size += element.size
        check_size(size)
    return collected


def _by_name(elements: Mapping[str, Value]) -> dict[str, Value]:
    if not "".join(elements).isascii():
        elements = {nfc(name): element for name, element in elements.items()}
    return dict(sorted(elements.items()))


def tuple_value(elements: Iterable[Value]) -> Value:
    data = tuple(elements)
    return _container(Type(TypeKind.TUPLE, tuple(map(_TYPE, data))), data)


def object_value(attributes: Mapping[str, Value]) -> Value:
    data = _by_name(attributes)
    parts = tuple(map(_TYPE, data.values()))
    return _container(Type(TypeKind.OBJECT, parts, tuple(data)), data)


def list_value(element_type: Type, elements: Iterable[Value]) -> Value:
    """The elements must have `element_type` already, here and for maps and sets."""
    return _container(list_of(element_type), tuple(elements))


def map_value(element_type: Type, elements: Mapping[str, Value]) -> Value:
    return _container(map_of(element_type), _by_name(elements))


def set_value(element_type: Type, elements: Iterable[Value]) -> Value:
    """Drops duplicates and sorts. The marks of the elements move to the set."""
    given = _container(ANY, tuple(elements))
    if len(given.data) < 2:
        return _container(set_of(element_type), given.unmarked().data).marked(given.deep_marks)
    distinct: dict[Hashable, Value] = {}
    for position, element in enumerate(given.unmarked().data):
        # Two unknowns may turn out to differ, so both stay.
        key = position if element.reason else (_text_form(element), content_key(element))
        distinct.setdefault(key, element)
    present = [e for e in distinct.values() if e.is_known and not e.is_null]
    if element_type is NUMBER:
        by_size = cmp_to_key(numbers.compare)
        # The sign only tells -0 from 0.
        present.sort(
            key=lambda element: (by_size(element.data), not numbers.is_negative(element.data))
        )
    elif element_type.kind in PRIMITIVES:
        present.sort(key=attrgetter("data"))
    else:
        present.sort(key=_text_form)
    present += [element for element in distinct.values() if not element.is_known]
    present += [element for element in distinct.values() if element.is_null]
    return _container(set_of(element_type), tuple(present)).marked(given.deep_marks)


def _text_form(value: Value) -> str:
    """What orders a set whose elements are not primitive."""
    data = value.data
    kind = value.type.kind
    if data is None:
        return "~"
    if not value.is_known:
        return "?"
    if kind is TypeKind.NUMBER:
        short = isinstance(data, int) and abs(data) < 1e10
        return str(data) if short else numbers.to_general(data, 10)
    if kind is TypeKind.STRING:
        return go_quote(data)
    if kind is TypeKind.BOOL:
        return "T" if data else "F"
    if kind is TypeKind.MAP:
        return "{" + "".join([f"{go_quote(k)}:{_text_form(v)};" for k, v in data.items()]) + "}"
    inside = "".join([_text_form(element) + ";" for element in value.elements])
    return f"[{inside}]" if kind in (TypeKind.LIST, TypeKind.SET) else f"<{inside}>"


def content_key(value: Value) -> Hashable:
    """A key that two values of one type share exactly when they are `equality.same`."""
    data = value.data
    if type(data) is Unknown:
        return Unknown, data.outline, content_key(object_value(data.attributes or {}))
    if type(data) is tuple:
        return tuple(map(content_key, data))
    if type(data) is dict:
        return tuple([(name, content_key(element)) for name, element in data.items()])
    key: Hashable = numbers.equality_key(data) if type(data) is Real else data
    return key


def from_python(data: Any) -> Value:
    """Lists become tuples and dicts objects, as in JSON. Values inside are kept."""
    match data:
        case Value():
            return data
        case None:
            return NULL
        case bool():
            return boolean(data)
        case str():
            return string(data)
        case int():
            return number(numbers.from_int(data))
        case Real():
            return number(data)
        case float():
            return number(numbers.parse(repr(data)) or numbers.from_float(data))
        case list() | tuple():
            return tuple_value(map(from_python, data))
        case dict():
            return object_value({name: from_python(item) for name, item in data.items()})
    raise TypeError(f"no value for {type(data).__name__}")
