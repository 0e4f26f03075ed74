"""`format` and `formatlist`."""

import re
from collections.abc import Sequence

from tfoverride.lang.functions.call import ANYTHING, CallError, function
from tfoverride.lang.functions.json import json_string, to_json
from tfoverride.lang.scope import Scope
from tfoverride.records import Record
from tfoverride.values import numbers
from tfoverride.values.budget import Budget, Text, check_digits, check_length
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.numbers import Number
from tfoverride.values.ranges import (
    GAP,
    has_known_length,
    length_range,
    outline_of,
    outlined,
    starting_with,
)
from tfoverride.values.text import graphemes
from tfoverride.values.types import (
    ANY,
    BOOL,
    NUMBER,
    SEQUENCES,
    STRING,
    TypeKind,
    list_of,
)
from tfoverride.values.value import Value, list_value, string, unknown, within_limit

_VERB = re.compile(
    r"%(?:%|([-+ #0]*)([1-9][0-9]*)?(?:\.([0-9]*))?(?:\[([1-9][0-9]*)\])?([a-zA-Z]))?"
)
_BASE_PREFIXES = {"d": "", "b": "0b", "o": "0", "x": "0x", "X": "0X"}


class _Verb(Record):
    """One `%` sequence of a format, such as `%-8.2f`."""

    flags: str
    width: int
    precision: int | None
    letter: str


def _count(digits: str | None) -> int:
    # `int` refuses a very long number, and 18 digits are past the limit already.
    count = int((digits or "0").lstrip("0")[:18] or "0")
    check_length(count)
    return count


def _format(pattern: str, arguments: Sequence[Value], budget: Budget) -> str:
    out = Text()
    end = 0
    following = 0
    used = 0
    for found in _VERB.finditer(pattern):
        budget.spend(2)
        out.add(pattern[end : found.start()])
        end = found.end()
        if found[0] == "%%":
            out.add("%")
            continue
        flags, width, precision, index, letter = found.groups()
        if not letter:
            raise CallError("the format has a `%` that starts no valid verb")
        position = int(index[:18]) - 1 if index else following
        if position >= len(arguments):
            raise CallError("the format has more verbs than there are arguments")
        following = position + 1
        used = max(used, following)
        verb = _Verb(flags, _count(width), None if precision is None else _count(precision), letter)
        budget.spend(arguments[position].size)
        out.add(_apply(verb, arguments[position]))
    if used < len(arguments):
        raise CallError("the format has no verb for it", used + 1)
    out.add(pattern[end:])
    return str(out)


def _apply(verb: _Verb, value: Value) -> str:
    if value.reason:
        is_verbatim = verb.letter in "sv" and not (verb.flags or verb.width or verb.precision)
        if is_verbatim:
            return outline_of(value) or GAP
        return GAP
    if verb.letter == "v":
        if "#" in verb.flags or value.is_null or value.type not in (STRING, NUMBER):
            return _pad(verb, to_json(value))
        return _pad(verb, value.data if value.type is STRING else numbers.to_general(value.data))
    if value.is_null:
        raise CallError("only `%v` can format null")
    if verb.letter == "t":
        return "true" if convert(value, BOOL).data else "false"
    if verb.letter in "sq":
        text = convert(value, STRING).data
        if verb.precision:
            text = "".join(graphemes(text)[: verb.precision])
        return _pad(verb, json_string(text) if verb.letter == "q" else text)
    if verb.letter in _BASE_PREFIXES:
        return _integer(verb, convert(value, NUMBER).data)
    if verb.letter in "eEfgG":
        return _real(verb, convert(value, NUMBER).data)
    raise CallError("the format has a verb that is not supported")


def _pad(verb: _Verb, text: str) -> str:
    if not verb.width:
        return text
    padding = ("0" if "0" in verb.flags else " ") * (verb.width - len(graphemes(text)))
    return text + padding if "-" in verb.flags else padding + text


def _sign(verb: _Verb, negative: bool) -> str:
    if negative:
        return "-"
    if "+" in verb.flags:
        return "+"
    return " " if " " in verb.flags else ""


def _justify(verb: _Verb, lead: str, digits: str, zeros: bool) -> str:
    if zeros and "0" in verb.flags:
        return lead + digits.rjust(verb.width - len(lead), "0")
    if "-" in verb.flags:
        return (lead + digits).ljust(verb.width)
    return (lead + digits).rjust(verb.width)


def _integer(verb: _Verb, amount: Number) -> str:
    whole = numbers.whole(amount)
    if whole is None:
        raise CallError("that verb needs a whole number")
    if whole == 0 and verb.precision == 0:
        return ""
    lead = _sign(verb, whole < 0) + (_BASE_PREFIXES[verb.letter] if "#" in verb.flags else "")
    digits = format(abs(whole), verb.letter).rjust(verb.precision or 0, "0")
    return _justify(verb, lead, digits, verb.precision is None and "-" not in verb.flags)


def _real(verb: _Verb, amount: Number) -> str:
    negative = numbers.is_negative(amount)
    if numbers.is_infinite(amount):
        # Infinity always has a sign, and here a space wins over a plus.
        positive = " " if " " in verb.flags else "+"
        return _justify(verb, "-" if negative else positive, "Inf", zeros=False)
    size = numbers.real(numbers.negate(amount) if negative else amount)
    places = 6 if verb.precision is None else verb.precision
    if verb.letter in "gG":
        text = numbers.to_general(size, None if verb.precision is None else max(1, places))
    elif verb.letter in "eE":
        check_digits(places)
        digits, point = numbers.significant(size, places + 1)
        text = numbers.scientific(digits.ljust(places + 1, "0"), point)
    else:
        check_digits(places + (size.top // size.bottom).bit_length() // 3)
        digits = str(numbers.nearest(size.top * 10**places, size.bottom)).rjust(places + 1, "0")
        text = f"{digits[:-places]}.{digits[-places:]}" if places else digits
    text = text.upper() if verb.letter.isupper() else text
    return _justify(verb, _sign(verb, negative), text, True)


@function(STRING, rest=ANYTHING, returns=STRING, scoped=True)
def format_(scope: Scope, pattern: str, *arguments: Value) -> str | Value:
    for argument in arguments:
        if argument.reason:
            pending = starting_with(pattern[: max(0, pattern.find("%"))], argument.reason)
            return outlined(pending, _outline(pattern, arguments, scope.runtime.budget))
    return _format(pattern, arguments, scope.runtime.budget)


def _outline(pattern: str, arguments: Sequence[Value], budget: Budget) -> str:
    try:
        return _format(pattern, arguments, budget)
    except (CallError, ConversionError):
        # The engines do not read the format until every argument is known.
        return ""


@function(STRING, rest=ANYTHING, returns=list_of(STRING), scoped=True)
def formatlist(scope: Scope, pattern: str, *arguments: Value) -> Value:
    count = None
    reason = ""
    for position, argument in enumerate(arguments, 1):
        if argument.type is ANY and not argument.is_known:
            reason = reason or argument.reason
        elif _repeats(argument):
            fewest, most = length_range(argument)
            if not has_known_length(argument):
                reason = reason or argument.reason
            if fewest == most and (argument.is_known or argument.type.kind is TypeKind.TUPLE):
                if count not in (None, most):
                    raise CallError("its length differs from that of an earlier list", position)
                count = most
    if reason:
        return unknown(list_of(STRING), reason, not_null=True)
    rows = range(1 if count is None else count)
    return list_value(STRING, within_limit(_row(scope, pattern, arguments, row) for row in rows))


def _row(scope: Scope, pattern: str, arguments: Sequence[Value], row: int) -> Value:
    values = [each.data[row] if _repeats(each) else each for each in arguments]
    scope.runtime.budget.spend(len(values))
    for value in values:
        if value.reason:
            return unknown(STRING, value.reason, not_null=True)
    try:
        return string(_format(pattern, values, scope.runtime.budget))
    except CallError as error:
        raise CallError(str(error)) from None


def _repeats(argument: Value) -> bool:
    return argument.type.kind in SEQUENCES and not argument.is_null
