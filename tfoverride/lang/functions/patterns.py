"""Regular expressions. They run on UTF-8, where an offset costs nothing to find."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tfoverride.lang.functions.call import CallError, Param, Unsure, function
from tfoverride.lang.scope import Scope
from tfoverride.values.budget import Text, check_length
from tfoverride.values.types import ANY, STRING, Type, list_of, object_of, tuple_of
from tfoverride.values.value import (
    Value,
    list_value,
    null,
    object_value,
    string,
    tuple_value,
    unknown,
    within_limit,
)

_TEXT = Param(STRING, unknown=True)
_BYTES_PER_STEP = 1000
_FAILURE_STEPS = 10_000
_OTHER_CLASSES = "the engines may read this Unicode class differently from RE2"


def _compile(scope: Scope, pattern: str, position: int | None) -> Any:
    budget = scope.environment.budget
    budget.spend(len(pattern))
    try:
        compiled = _compile_once(pattern, position)
    except Unsure:
        # Finding that a pattern is too large takes as long as compiling the largest.
        budget.spend(_FAILURE_STEPS)
        raise
    budget.spend(compiled.programsize // 2)
    return compiled


@lru_cache(maxsize=64)
def _compile_once(pattern: str, position: int | None) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.max_mem = 2**21
    invalid = CallError("the regular expression is not valid", position)
    escapes = set(re.findall(r"\\Q.*?(?:\\E|\Z)|\\[pP](?:C|\{\^?C\})|\\.", pattern, re.DOTALL))
    if any(escape[1] in "pP" and "C" in escape for escape in escapes):
        raise Unsure(_OTHER_CLASSES)
    try:
        compiled = re2.compile(pattern.encode(), options)
    except re2.error as error:
        if "too large" in str(error):
            raise Unsure("the regular expression is too large") from None
        raise (
            Unsure(_OTHER_CLASSES) if re.search(r"range: \\+[pP]\{", str(error)) else invalid
        ) from None
    # RE2 has `\C` for any byte, and names beyond ASCII. The engines have neither.
    if "\\C" in escapes or not "".join(_names(compiled)).isascii():
        raise invalid
    return compiled


def _matches(scope: Scope, compiled: Any, data: bytes) -> Iterator[Any]:
    budget = scope.environment.budget
    budget.spend(compiled.programsize * len(data) // (10 * _BYTES_PER_STEP))
    position, previous_end = 0, -1
    while position <= len(data) and (found := compiled.search(data, position)):
        # A search may have looked at all that is left.
        budget.spend(4 + compiled.groups + (len(data) - position) // _BYTES_PER_STEP)
        start, end = found.span()
        inside_character = start < len(data) and data[start] & 0xC0 == 0x80
        if start < end or not (start == previous_end or inside_character):
            yield found
            previous_end = end
        position = end + (start == end)


def _names(compiled: Any) -> dict[str, int]:
    return {name.decode(): index for name, index in compiled.groupindex.items()}


def _match_type(compiled: Any, pattern: str) -> Type:
    names = _names(compiled)
    if names and len(names) != compiled.groups:
        if len(re.findall(r"\(\?P?<", pattern)) > len(names):
            raise Unsure("two groups of the regular expression have one name")
        raise CallError("named and unnamed groups cannot be mixed", 0)
    if names:
        return object_of(dict.fromkeys(names, STRING))
    return tuple_of([STRING] * compiled.groups) if compiled.groups else STRING


def _captured(compiled: Any, found: Any) -> Value:
    def group(index: int) -> Value:
        data = found.group(index)
        return null(STRING) if data is None else string(data.decode())

    if names := _names(compiled):
        return object_value({name: group(index) for name, index in names.items()})
    return tuple_value(map(group, range(1, compiled.groups + 1))) if compiled.groups else group(0)


@function(STRING, _TEXT, scoped=True)
def regex(scope: Scope, pattern: str, text: Value) -> Value:
    compiled = _compile(scope, pattern, 0)
    of = _match_type(compiled, pattern)
    if not text.is_known:
        return unknown(of, text.reason, not_null=True)
    for found in _matches(scope, compiled, text.data.encode()):
        return _captured(compiled, found)
    raise CallError("the pattern matches no part of the string")


@function(STRING, _TEXT, returns=list_of(ANY), scoped=True)
def regexall(scope: Scope, pattern: str, text: Value) -> Value:
    compiled = _compile(scope, pattern, 0)
    of = _match_type(compiled, pattern)
    if not text.is_known:
        return unknown(list_of(of), text.reason, not_null=True)
    matches = _matches(scope, compiled, text.data.encode())
    return list_value(of, within_limit(_captured(compiled, found) for found in matches))


def _replacement(template: str, compiled: Any) -> list[str | int]:
    """Text, and the numbers of the groups that `$1`, `$name` and `${name}` stand for."""
    parts: list[str | int] = []
    groups = {str(index): index for index in range(compiled.groups + 1)} | _names(compiled)
    for position, piece in enumerate(re.split(r"\$(\$|\w+|\{\w+\})", template)):
        if position % 2 == 0 or piece == "$":
            parts.append(piece)
        else:
            parts.append(groups.get(piece.strip("{}"), ""))
    return parts


@function(STRING, STRING, STRING, returns=STRING, scoped=True)
def replace(scope: Scope, text: str, old: str, new: str) -> str:
    if len(old) < 2 or old[0] != "/" or old[-1] != "/":
        check_length(len(text) + text.count(old) * (len(new) - len(old)))
        return text.replace(old, new)
    compiled, data = _compile(scope, old[1:-1], None), text.encode()
    parts = _replacement(new, compiled)
    out, end = Text(), 0
    for found in _matches(scope, compiled, data):
        scope.environment.budget.spend(len(parts))
        out.add(data[end : found.start()].decode())
        for part in parts:
            out.add(part if isinstance(part, str) else (found.group(part) or b"").decode())
        end = found.end()
    out.add(data[end:].decode())
    return str(out)
