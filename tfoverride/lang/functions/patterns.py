"""Functions that take a regular expression."""

import re
from functools import lru_cache

from tfoverride.lang.functions.call import CallError, Param, Unsure, function
from tfoverride.lang.regexp import InvalidPattern, UnsupportedPattern
from tfoverride.lang.regexp.matcher import Match, matches
from tfoverride.lang.regexp.parser import compile_pattern
from tfoverride.lang.regexp.program import Program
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
_FAILURE_STEPS = 10_000
_DOLLAR_SEQUENCE = re.compile(r"\$(\$|\w+|\{\w+\})")
_compile_once = lru_cache(maxsize=64)(compile_pattern)


def _compile(scope: Scope, pattern: str, position: int | None) -> Program:
    budget = scope.runtime.budget
    budget.spend(len(pattern))
    try:
        program = _compile_once(pattern)
    except InvalidPattern:
        raise CallError("the regular expression is not valid", position) from None
    except UnsupportedPattern as problem:
        # Finding that a pattern is too large takes as long as compiling the largest.
        budget.spend(_FAILURE_STEPS)
        raise Unsure(str(problem)) from None
    budget.spend(len(program.instructions) // 8)
    return program


def _match_type(program: Program) -> Type:
    """A string if the pattern has no groups, a tuple for unnamed ones, an object for named ones."""
    names = program.group_names
    if not names:
        return STRING
    if not any(names):
        return tuple_of([STRING] * len(names))
    if not all(names):
        raise CallError("named and unnamed groups cannot be mixed", 0)
    if len(set(names)) < len(names):
        raise Unsure("two groups of the regular expression have one name")
    return object_of(dict.fromkeys(names, STRING))


def _captured(program: Program, found: Match) -> Value:
    whole, *groups = [null(STRING) if text is None else string(text) for text in found.groups]
    if not groups:
        return whole
    if any(program.group_names):
        return object_value(dict(zip(program.group_names, groups, strict=True)))
    return tuple_value(groups)


@function(STRING, _TEXT, scoped=True, is_costly=True)
def regex(scope: Scope, pattern: str, text: Value) -> Value:
    program = _compile(scope, pattern, 0)
    of = _match_type(program)
    if not text.is_known:
        return unknown(of, text.reason, not_null=True)
    for found in matches(program, text.data, scope.runtime.budget):
        return _captured(program, found)
    raise CallError("the pattern matches no part of the string")


@function(STRING, _TEXT, returns=list_of(ANY), scoped=True, is_costly=True)
def regexall(scope: Scope, pattern: str, text: Value) -> Value:
    program = _compile(scope, pattern, 0)
    of = _match_type(program)
    if not text.is_known:
        return unknown(list_of(of), text.reason, not_null=True)
    all_found = matches(program, text.data, scope.runtime.budget)
    return list_value(of, within_limit(_captured(program, found) for found in all_found))


def _replacement(template: str, program: Program) -> list[str | list[int]]:
    """Text, and the numbers of the groups that `$1`, `$name` and `${name}` may stand for."""
    groups = {str(number): [number] for number in range(len(program.group_names) + 1)}
    for number, name in enumerate(program.group_names, 1):
        if name:
            groups.setdefault(name, []).append(number)
    parts: list[str | list[int]] = []
    for position, piece in enumerate(_DOLLAR_SEQUENCE.split(template)):
        # `split` gives the text between the sequences at the even positions.
        if position % 2 == 0 or piece == "$":
            parts.append(piece)
        else:
            parts.append(groups.get(piece.strip("{}"), []))
    return parts


def _first_matched(found: Match, numbers: list[int]) -> str:
    """Of the groups that share a name, the first that took part gives the text."""
    for number in numbers:
        text = found.groups[number]
        if text is not None:
            return text
    return ""


@function(STRING, STRING, STRING, returns=STRING, scoped=True)
def replace(scope: Scope, text: str, old: str, new: str) -> str:
    is_pattern = len(old) >= 2 and old.startswith("/") and old.endswith("/")
    if not is_pattern:
        check_length(len(text) + text.count(old) * (len(new) - len(old)))
        return text.replace(old, new)
    program = _compile(scope, old[1:-1], None)
    parts = _replacement(new, program)
    out = Text()
    end = 0
    for found in matches(program, text, scope.runtime.budget):
        scope.runtime.budget.spend(len(parts))
        out.add(text[end : found.start])
        for part in parts:
            out.add(part if isinstance(part, str) else _first_matched(found, part))
        end = found.end
    out.add(text[end:])
    return str(out)
