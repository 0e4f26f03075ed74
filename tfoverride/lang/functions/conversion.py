"""Functions that change a value's type or its marks."""

from tfoverride.lang.functions.call import ANYTHING_MARKED, CallError, Reads, function
from tfoverride.lang.scope import Scope
from tfoverride.records import replace
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import ANY, BOOL, NUMBER, STRING, Type, list_of, map_of, set_of
from tfoverride.values.value import Mark, Value, null, unknown

_TARGETS = {
    "tobool": BOOL,
    "tonumber": NUMBER,
    "tostring": STRING,
    "tolist": list_of(ANY),
    "toset": set_of(ANY),
    "tomap": map_of(ANY),
}


def _define_conversion(name: str, target: Type) -> None:
    @function(replace(ANYTHING_MARKED, unknown=False), name=name, returns=target, nullable=True)
    def to_target(value: Value) -> Value:
        try:
            return convert(value, target)
        except ConversionError as error:
            raise CallError(str(error), 0) from None


for _name, _target in _TARGETS.items():
    _define_conversion(_name, _target)


@function(ANYTHING_MARKED, reads=Reads.NOTHING)
def sensitive(value: Value) -> Value:
    return value.marked(Mark.SENSITIVE)


@function(ANYTHING_MARKED, reads=Reads.TOP)
def nonsensitive(value: Value) -> Value:
    return value.without(Mark.SENSITIVE | Mark.MASKED)


@function(ANYTHING_MARKED, scoped=True, reads=Reads.NOTHING)
def issensitive(scope: Scope, value: Value) -> bool | Value:
    marked = value.has(Mark.SENSITIVE)
    if value.is_known or value.is_open or (marked and scope.runtime.engine.sensitive_while_unknown):
        return marked
    return unknown(BOOL, value.reason)


@function(ANYTHING_MARKED)
def ephemeralasnull(value: Value) -> Value:
    if not value.has(Mark.EPHEMERAL):
        return value.map_elements(ephemeralasnull) if value.contains(Mark.EPHEMERAL) else value
    emptied = null(value.type) if value.is_known else unknown(value.type, value.reason)
    return emptied.marked(value.marks).without(Mark.EPHEMERAL)
