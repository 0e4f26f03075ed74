"""Values as text and as plain data. Unless told to reveal, nothing marked is shown."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from tfoverride.source import WHITESPACE
from tfoverride.syntax.write import INDENT, object_text, tuple_text
from tfoverride.values import numbers
from tfoverride.values.budget import Text, check_length
from tfoverride.values.ranges import GAP, outline_of
from tfoverride.values.text import go_quote, hcl_key, hcl_quote
from tfoverride.values.types import ANY, BOOL, COLLECTIONS, NUMBER, PRIMITIVES, STRING, describe
from tfoverride.values.value import Mark, Unknown, Value

UNKNOWN_TEXT = "(known after apply)"
_INLINE_DIGITS = 20
_INLINE_WIDTH = 120


class NumberText(str):
    """The text, with every digit, of a number that is no `int`. JSON takes it without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        # Plain data is compared by `repr`, and this is not the string of the same digits.
        return f"NumberText({str(self)!r})"


class Written(str):
    """Text that stands for a value in plain data, and is printed without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Written({str(self)!r})"


UNKNOWN = Written("(unknown)")
# The one wording for a secret. Only `eval` differs, as it prints what the console does.
MASKED = Written("(sensitive)")


def _placeholder(value: Value, reveal: bool) -> str:
    if not value.is_known:
        return UNKNOWN_TEXT
    if reveal or not value.marks:
        return ""
    return "(ephemeral value)" if value.marks == Mark.EPHEMERAL else "(sensitive value)"


def scalar_text(value: Value) -> str:
    if value.is_null:
        return "null"
    if value.type is BOOL:
        return "true" if value.data else "false"
    return numbers.to_text(value.data) if value.type is NUMBER else hcl_quote(value.data)


def is_scalar(value: Value) -> bool:
    return value.is_null or value.type.kind in PRIMITIVES


def to_console(value: Value, reveal: bool = False) -> str:
    """As `terraform console` prints it."""
    out = Text()
    _console(value, reveal, "", out)
    return str(out)


def _console(value: Value, reveal: bool, margin: str, out: Text) -> None:
    kind = value.type.kind
    if placeholder := _placeholder(value, reveal):
        out.add(placeholder)
    elif value.is_null:
        out.add(_console_null(value))
    elif value.type is STRING:
        _console_string(value.data, margin, out)
    elif kind in PRIMITIVES:
        out.add(scalar_text(value))
    elif kind in COLLECTIONS:
        out.add(f"to{kind}(")
        _console_elements(value, reveal, margin, out)
        out.add(")")
    else:
        _console_elements(value, reveal, margin, out)


def _console_elements(value: Value, reveal: bool, margin: str, out: Text) -> None:
    inner = margin + INDENT
    last_break = f"\n{margin}" if value.data else ""
    if isinstance(value.data, dict):
        out.add("{")
        for name, element in value.data.items():
            out.add(f"\n{inner}")
            _console_string(name, inner, out)
            out.add(" = ")
            _console(element, reveal, inner, out)
        out.add(last_break + "}")
    else:
        out.add("[")
        for element in value.data:
            out.add(f"\n{inner}")
            _console(element, reveal, inner, out)
            out.add(",")
        out.add(last_break + "]")


def _console_null(value: Value) -> str:
    kind = value.type.kind
    if kind in COLLECTIONS:
        return f"to{kind}(null) /* of {describe(value.type.element)} */"
    if kind in PRIMITIVES:
        return f"to{kind}(null)"
    return "null" if value.type is ANY else f"null /* {kind} */"


def _console_string(text: str, margin: str, out: Text) -> None:
    if "\n" not in text:
        out.add(go_quote(text))
        return
    lines = text.split("\n")
    taken = {line.strip(WHITESPACE) for line in lines}
    delimiter = "EOT"
    while delimiter in taken:
        delimiter += "_"
    out.add(("<<-" if margin else "<<") + delimiter)
    for line in (*lines, delimiter):
        out.add(f"\n{margin}{line}")


def to_hcl(value: Value, indent: int = 0) -> str:
    """A literal that converts back to the value. It hides nothing, and needs a known value.

    `indent` is the number of spaces before the line on which the literal starts.
    """
    if not value.is_wholly_known:
        raise ValueError("an unknown value has no literal")
    return _hcl(value, " " * indent)


def _hcl(value: Value, margin: str) -> str:
    if numbers.is_infinite(value.data):
        return "-1 / 0" if numbers.is_negative(value.data) else "1 / 0"
    if is_scalar(value):
        return scalar_text(value)
    elements = []
    length = 0
    for element in value.elements:
        elements.append(_hcl(element, margin + INDENT))
        length += len(margin) + len(elements[-1])
        check_length(length)
    if isinstance(value.data, dict):
        return object_text([hcl_key(name) for name in value.data], elements, margin)
    return tuple_text(elements, margin)


def to_plain(value: Value, reveal: bool = False, known_parts: bool = False) -> Any:
    """A value as dicts, lists and scalars, to compare and to print. Infinity is a string.

    With `known_parts`, what is known of an unknown string or of an open object is kept.
    """
    data = value.data
    if type(data) is Unknown:
        data = data.attributes or outline_of(value)
        if not (known_parts and data):
            return UNKNOWN
    if value.marks and not reveal:
        return MASKED
    kind = type(data)
    if kind is dict:
        return {name: to_plain(element, reveal, known_parts) for name, element in data.items()}
    if kind is tuple:
        return [to_plain(element, reveal, known_parts) for element in data]
    if kind is numbers.Real:
        text = numbers.to_text(data)
        return text if numbers.is_infinite(data) else NumberText(text)
    return int(data) if kind is numbers.Int64 else data


def inline(plain: Any, width: int = _INLINE_WIDTH) -> str:
    """What `to_plain` gives, or a part of it, on one line of at most `width` characters."""
    line = ""
    for piece in _inline_pieces(plain, width):
        line += piece
        if len(line) > width:
            return line[: width - 3] + "..."
    return line


def _inline_pieces(plain: Any, width: int) -> Iterator[str]:
    """Lazy, since only the start of a huge value is shown."""
    if isinstance(plain, dict):
        yield "{"
        for position, (name, element) in enumerate(plain.items()):
            yield f"{',' if position else ''} {hcl_key(name)} = "
            yield from _inline_pieces(element, width)
        yield " }" if plain else "}"
    elif isinstance(plain, list):
        yield "["
        for position, element in enumerate(plain):
            yield ", " if position else ""
            yield from _inline_pieces(element, width)
        yield "]"
    elif plain is None:
        yield "null"
    elif isinstance(plain, bool):
        yield "true" if plain else "false"
    elif isinstance(plain, int | NumberText):
        yield _short_number(str(plain))
    elif isinstance(plain, Written):
        yield plain
    else:
        yield _quoted(plain[:width])


def _quoted(text: str) -> str:
    """A string, or a part of an outline, in quotes."""
    inside = UNKNOWN.join(hcl_quote(part)[1:-1] for part in text.split(GAP))
    return f'"{inside}"'


def _short_number(text: str) -> str:
    """A long number is rounded, with a `~` if that changes it."""
    if len(text) <= _INLINE_DIGITS:
        return text
    number = numbers.parse(text)
    assert number is not None
    short = numbers.to_general(number, 12)
    return short if numbers.parse(short) == number else f"~{short}"


def to_data(value: Value, reveal: bool = False) -> Any:
    """A value as the JSON formats give it.

    A number that is not whole is a `Decimal`, so that it keeps every digit. The result is for
    output only, as a user's own map could be mistaken for one of its two markers.
    """
    return _as_data(to_plain(value, reveal))


def _as_data(plain: Any) -> Any:
    if plain is UNKNOWN:
        return {"$unknown": True}
    if plain is MASKED:
        return {"$sensitive": True}
    if isinstance(plain, NumberText):
        return Decimal(plain)
    if isinstance(plain, dict):
        return {name: _as_data(element) for name, element in plain.items()}
    if isinstance(plain, list):
        return [_as_data(element) for element in plain]
    return plain
