"""`yamlencode`: block style, with every string quoted or literal."""

import re

from tfoverride.lang.functions.call import ANYTHING, function
from tfoverride.lang.functions.json import encoded_outline
from tfoverride.values.budget import Text
from tfoverride.values.printing import is_scalar, scalar_text
from tfoverride.values.ranges import outlined
from tfoverride.values.types import BOOL, NUMBER, STRING
from tfoverride.values.value import Value, string, unknown

_WIDTH = 80
_SIMPLE_KEY_BYTES = 128
_BREAKS = "\n\r\x85\u2028\u2029"
_UNPRINTABLE = "\x00-\x09\x0b-\x1f\x7f-\x9f\ufeff\ufffe-\U0010ffff"
_ESCAPED = re.compile(f'[{_UNPRINTABLE}{_BREAKS}"\\\\]')
_NOT_LITERAL = re.compile(f"[{_UNPRINTABLE}]| [{_BREAKS}]| \\Z")
_LETTERS = dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029', '0abtnvfre"\\N_LP', strict=True))


def _escape(found: re.Match[str]) -> str:
    if found[0] in _LETTERS:
        return "\\" + _LETTERS[found[0]]
    code = ord(found[0])
    if code < 0x100:
        return f"\\x{code:02X}"
    if code < 0x10000:
        return f"\\u{code:04X}"
    return f"\\U{code:08X}"


def _escaped(text: str) -> str:
    # After a leading byte order mark the engines escape everything.
    return re.sub("(?s)." if text.startswith("\ufeff") else _ESCAPED, _escape, text)


class _Writer:
    """YAML text under construction, with the column that it has reached."""

    def __init__(self) -> None:
        self.out = Text()
        self.column = 0

    def write(self, text: str) -> None:
        self.out.add(text)
        self.column += len(text)

    def start_line(self, indent: int) -> None:
        """Go to a new line, unless the last thing written ended its own."""
        if self.column:
            self.out.add("\n")
        self.out.add(" " * indent)
        self.column = indent

    def node(self, value: Value, indent: int) -> None:
        """Write at the current place. `indent` is that of the lines that follow."""
        if isinstance(value.data, str):
            self.string(value.data, indent or 2)
        elif not _is_block(value):
            self.write(_plain(value))
        elif isinstance(value.data, dict):
            for position, (name, element) in enumerate(value.data.items()):
                if position:
                    self.start_line(indent)
                self.entry(name, element, indent)
        else:
            for position, element in enumerate(value.data):
                if position:
                    self.start_line(indent)
                self.write("- ")
                self.node(element, indent + 2)

    def entry(self, name: str, value: Value, indent: int) -> None:
        inner = indent + 2
        if len(name.encode()) > _SIMPLE_KEY_BYTES or any(char in name for char in _BREAKS):
            self.write("? ")
            self.node(string(name), inner)
            self.start_line(indent)
            self.write(": ")
        elif _is_block(value):
            self.write(f'"{_escaped(name)}":')
            inner = inner if isinstance(value.data, dict) else indent
            self.start_line(inner)
        else:
            self.write(f'"{_escaped(name)}": ')
        self.node(value, inner)

    def string(self, text: str, indent: int) -> None:
        if "\n" in text and not _NOT_LITERAL.search(text):
            self.literal(text, indent)
            return
        self.write('"')
        # A line folds at the first of a run of spaces, unless that starts or ends the string.
        first, *words = re.split(r"(?<=[^ ]) (?=.)", _escaped(text))
        self.write(first)
        for word in words:
            if self.column > _WIDTH:
                self.start_line(indent)
                self.write("\\" + word if word.startswith(" ") else word)
            else:
                self.write(" " + word)
        self.write('"')

    def literal(self, text: str, indent: int) -> None:
        kept = len(text) - len(text.rstrip(_BREAKS))
        if kept == 0:
            chomping = "-"
        elif kept == 1 and len(text) > 1:
            chomping = ""
        else:
            chomping = "+"
        # A reader takes the indent from the first line, unless we state it.
        stated_indent = "2" if text[0] in " " + _BREAKS else ""
        self.write(f"|{stated_indent}{chomping}\n")
        for line in text.splitlines(keepends=True):
            self.write(line if line in _BREAKS else " " * indent + line)
        self.column = 0 if kept else self.column


def _is_block(value: Value) -> bool:
    return type(value.data) in (dict, tuple) and bool(value.data)


def _plain(value: Value) -> str:
    if is_scalar(value):
        return scalar_text(value)
    return "{}" if isinstance(value.data, dict) else "[]"


@function(ANYTHING, returns=STRING, nullable=True)
def yamlencode(value: Value) -> str | Value:
    if value.reason:
        return outlined(unknown(STRING, value.reason), encoded_outline(value, _to_yaml))
    return _to_yaml(value)


def _to_yaml(value: Value) -> str:
    writer = _Writer()
    writer.node(value, 0)
    writer.start_line(0)
    if value.is_null or value.type in (NUMBER, BOOL):
        writer.write("...\n")
    return str(writer.out)
