"""JSON."""

import json
import re
from collections.abc import Callable
from typing import Any

from tfoverride import limits
from tfoverride.lang.functions.call import ANYTHING, CallError, Param, function
from tfoverride.lang.scope import Scope
from tfoverride.values import numbers
from tfoverride.values.budget import LimitExceeded, Text, check_depth
from tfoverride.values.printing import is_scalar, scalar_text
from tfoverride.values.ranges import GAP, outline_of, outlined, starting_with, with_gaps
from tfoverride.values.text import nfc
from tfoverride.values.types import ANY, BOOL, MAPPINGS, NUMBER, SEQUENCES, STRING, Type
from tfoverride.values.value import Value, from_python, number

_ESCAPES = {ord(char): f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"}
_SPACE = " \t\r\n"
_TYPE_BY_START = {'"': STRING, "t": BOOL, "f": BOOL, **dict.fromkeys("-0123456789.", NUMBER)}


def json_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).translate(_ESCAPES)


def to_json(value: Value) -> str:
    out = Text()
    _write(value, out)
    return str(out)


def _write(value: Value, out: Text) -> None:
    data = value.data
    if isinstance(data, str):
        out.add(json_string(data))
    elif numbers.is_infinite(data):
        raise CallError("JSON has no infinity")
    elif is_scalar(value):
        out.add(scalar_text(value))
    elif isinstance(data, dict):
        out.add("{")
        for position, (name, element) in enumerate(data.items()):
            out.add(f"{',' if position else ''}{json_string(name)}:")
            _write(element, out)
        out.add("}")
    else:
        out.add("[")
        for position, element in enumerate(data):
            out.add("," if position else "")
            _write(element, out)
        out.add("]")


@function(ANYTHING, returns=STRING)
def jsonencode(value: Value) -> str | Value:
    if not value.reason:
        return to_json(value)
    pending = starting_with(_first_character(value), value.reason)
    return outlined(pending, encoded_outline(value, to_json))


def encoded_outline(value: Value, encode: Callable[[Value], str]) -> str:
    """The outline of what an encoder will write for a value that is not wholly known."""
    if not (value.is_known or outline_of(value)):
        return ""
    try:
        text = encode(with_gaps(value))
    except (CallError, LimitExceeded):
        # The engines do not encode it yet, so they meet no error yet.
        return ""
    # A whole unknown need not be a string, so it has no quotes.
    return text.replace(f'"{GAP}"', GAP)


def _first_character(value: Value) -> str:
    """How the JSON of a value that is not wholly known is sure to start."""
    if not value.is_never_null:
        return ""
    if value.type.kind in MAPPINGS:
        return "{"
    if value.type.kind in SEQUENCES:
        return "["
    return '"' if value.type is STRING else ""


def _decoded_type(text: Value) -> Type:
    start = "" if text.is_known else text.data.prefix.strip()[:1]
    if start and start not in "{[n" and start not in _TYPE_BY_START:
        raise CallError("the string is not valid JSON")
    return _TYPE_BY_START.get(start, ANY)


def _number(text: str) -> Value:
    amount = numbers.parse(text)
    if amount is None or numbers.is_infinite(amount):
        raise CallError("the string is not valid JSON")
    return number(amount)


def _repair(data: Any) -> Any:
    """Half a surrogate pair becomes U+FFFD."""
    if isinstance(data, str):
        return re.sub("[\ud800-\udfff]", "\ufffd", data)
    if isinstance(data, dict):
        return {_repair(name): _repair(item) for name, item in data.items()}
    return [_repair(item) for item in data] if isinstance(data, list) else data


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    built: dict[str, Any] = {}
    for name, item in pairs:
        if nfc(name) != name:
            raise CallError("the engines refuse a key that is not in Unicode's composed form")
        if name in built and from_python(built[name]).type != from_python(item).type:
            raise CallError("a key is repeated with a value of another type")
        built[name] = item
    return built


def _check_nesting(text: str) -> None:
    """The decoder recurses on the machine's stack, which deep input would overflow."""
    if text.count("[") + text.count("{") > limits.NESTING:
        depth = 0
        for found in re.finditer(r'"(?>(?:[^"\\]++|\\.)*)"?|([\[{])|([\]}])', text, re.DOTALL):
            if found[1]:
                depth += 1
            elif found[2]:
                depth -= 1
            check_depth(depth)


@function(Param(STRING), returns=_decoded_type, nullable=True, scoped=True)
def jsondecode(scope: Scope, source: Value) -> Value:
    text: str = source.data
    scope.runtime.budget.spend(sum(map(text.count, ",[{")) * 2)
    _check_nesting(text)
    decoder = json.JSONDecoder(
        parse_int=_number, parse_float=_number, parse_constant=_number, object_pairs_hook=_object
    )
    try:
        data, end = decoder.raw_decode(text, len(text) - len(text.lstrip(_SPACE)))
    except json.JSONDecodeError as error:
        raise CallError(f"the string is not valid JSON at line {error.lineno}") from None
    # The engines stop reading at a stray closing bracket.
    if text[end:].lstrip(_SPACE)[:1] not in ("", "]", "}"):
        raise CallError("more text follows the JSON value")
    return from_python(_repair(data) if "\\u" in text else data)
