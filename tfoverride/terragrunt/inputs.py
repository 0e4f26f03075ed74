"""The values that a unit passes to the module's variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tfoverride.source import Span
from tfoverride.values.types import ANY, MAPPINGS, SEQUENCES
from tfoverride.values.value import Value, object_value, open_object, tuple_value, unknown


class Input(NamedTuple):
    """One value of a unit's `inputs`, and where it is written."""

    value: Value
    at: Span


class UnitInputs(NamedTuple):
    """The inputs by name. If there may be others, `why_incomplete` says why they are not known."""

    given: Mapping[str, Input] = {}
    why_incomplete: str = ""

    def over(self, earlier: UnitInputs, deep: bool = False) -> UnitInputs:
        """These inputs, and those of `earlier` that they leave."""
        given = dict(earlier.given)
        if self.why_incomplete:
            perhaps_replaced = unknown(ANY, self.why_incomplete)
            given = {name: Input(perhaps_replaced, each.at) for name, each in given.items()}
        for name, later in self.given.items():
            value = later.value
            if deep and name in given:
                value = _deep_merge(given[name].value, value)
            elif deep and earlier.why_incomplete:
                value = _deep_merge(unknown(ANY, earlier.why_incomplete), value)
            given[name] = Input(value, later.at)
        return UnitInputs(given, self.why_incomplete or earlier.why_incomplete)

    def as_value(self) -> Value:
        values = {name: each.value for name, each in self.given.items()}
        if self.why_incomplete:
            return open_object(values, self.why_incomplete)
        return object_value(values)


def as_decoded_json(value: Value) -> Value:
    """The value after a trip through JSON, which has only objects and tuples."""
    if value.is_null or not value.is_known:
        return value
    if value.type.kind in SEQUENCES:
        return tuple_value(map(as_decoded_json, value.data)).marked(value.marks)
    if value.type.kind in MAPPINGS:
        decoded = {key: as_decoded_json(each) for key, each in value.data.items()}
        return object_value(decoded).marked(value.marks)
    return value


def _deep_merge(earlier: Value, later: Value) -> Value:
    """Maps are merged key by key, lists are joined, and anything else is replaced."""
    is_mapping = later.type.kind in MAPPINGS
    is_sequence = later.type.kind in SEQUENCES
    if later.is_null or not later.is_known or earlier.is_null or not (is_mapping or is_sequence):
        return later
    marks = earlier.marks | later.marks
    if not earlier.is_known:
        return unknown(ANY, earlier.reason).marked(marks)
    if is_sequence and earlier.type.kind in SEQUENCES:
        return tuple_value([*earlier.data, *later.data]).marked(marks)
    if is_mapping and earlier.type.kind in MAPPINGS:
        merged = dict(earlier.data)
        for key, value in later.data.items():
            merged[key] = _deep_merge(merged[key], value) if key in merged else value
        return object_value(merged).marked(marks)
    return later
