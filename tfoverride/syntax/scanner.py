"""Tokens of the native syntax, read one at a time at an offset."""

import re

from tfoverride import limits
from tfoverride.source import BOM, Source, Span
from tfoverride.syntax.errors import ParseError, bad_character, syntax_error, too_deep

# The kinds of token. They are strings, and no enum, because punctuation is its own kind.
NAME = "name"
STRING = "string"
NUMBER = "number"
NEWLINE = "newline"
END = "end"
HEREDOC = "<<"

# The lookaheads spare nearly every token the cost of a repeated group.
_GAP = r"[ \t]*+(?>(?!/)|(?:/\*.*?\*/[ \t]*+)*)"
_LINE_END = r"(?:\r?\n|(?:\#|//)[^\n]*+)"
_BLANK = rf"[ \t\n]*+(?>(?![\r#/])|(?:(?:{_LINE_END}|/\*.*?\*/)[ \t\n]*+)*)"
# A string with no escape or interpolation is one token; any other goes to the template reader.
_TOKEN = (
    r"(?:([A-Za-z_][A-Za-z0-9_-]*+)(?![^\x00-\x7f])"
    r'|("[^"\\$%\r\n]*+")'
    r"|([0-9]++(?>(?:\.*+(?:[0-9]++|[eE][+-]?[0-9]))*))"
    rf"|({_LINE_END}{_BLANK})"
    r"|(\Z)"
    r'|(=[=>]?|[{}\[\](),"*/%+?-]|\.(?:\.\.)?|::?|[!>]=?|<[<=]?|&&|\|\||~\})'
    r"|(.))"
)
_KINDS = ("", NAME, STRING, NUMBER, NEWLINE, END, "")
_PUNCTUATION = len(_KINDS) - 1
# Line ends separate items in bodies and objects, and mean nothing inside other brackets.
BY_LINE = re.compile(_GAP + _TOKEN, re.DOTALL)
FREE = re.compile(_BLANK + _TOKEN, re.DOTALL)
_EQUALS = re.compile(rf"{_GAP}=(?![=>])", re.DOTALL).match


def _continues_name(character: str) -> bool:
    return character == "-" or f"a{character}".isidentifier()


def name_end(text: str, start: int) -> int:
    """Where the identifier at `start` ends; `start` itself if there is none."""
    if not text[start : start + 1].isidentifier():
        return start
    end = start + 1
    while end < len(text) and _continues_name(text[end]):
        end += 1
    return end


class Scanner:
    """A cursor on the tokens of a source, which holds the current one."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.is_ascii = source.text.isascii()
        self.mode = BY_LINE
        self.kind = NEWLINE
        self.word = ""
        self.depth = 0
        self.start = self.end = self.previous_end = 1 if self.text.startswith(BOM) else 0

    def advance(self) -> None:
        self.previous_end = offset = self.end
        found = self.mode.match(self.text, offset)
        assert found
        group = found.lastindex or 0
        self.start, self.end = found.span(group)
        self.word = word = found[group]
        if group <= _PUNCTUATION:
            self.kind = _KINDS[group] or word
        else:
            self._read_wide_name()

    def _read_wide_name(self) -> None:
        """What the pattern has no token for is a name beyond ASCII, or else an error."""
        self.end = name_end(self.text, self.start)
        if self.end == self.start:
            raise bad_character(self.source, self.start)
        self.kind = NAME
        self.word = self.text[self.start : self.end]

    def skip_to_value(self) -> bool:
        """If `=` follows the current token, step over both."""
        found = _EQUALS(self.text, self.end)
        if found:
            self.end = found.end()
            self.advance()
        return found is not None

    def enter(self, mode: re.Pattern[str]) -> re.Pattern[str]:
        """Step over an opening bracket. Returns the mode to hand to `leave`."""
        outer = self.mode
        self.mode = mode
        self.descend()
        self.advance()
        return outer

    def leave(self, outer: re.Pattern[str]) -> int:
        """Step over a closing bracket. Returns the offset after it."""
        self.mode = outer
        self.depth -= 1
        self.advance()
        return self.previous_end

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise too_deep(self.token)

    def reread(self, mode: re.Pattern[str]) -> None:
        """Read the current token again in another mode."""
        self.mode = mode
        self.end = self.previous_end
        self.advance()

    def check_bytes(self, start: int, end: int) -> None:
        """Refuse bytes that are not UTF-8, which only comments may hold."""
        try:
            self.text[start:end].encode()
        except UnicodeEncodeError as problem:
            raise bad_character(self.source, start + problem.start) from None

    def at_word(self, word: str) -> bool:
        return self.kind == NAME and self.word == word

    @property
    def token(self) -> Span:
        # A line-end token takes in the blank lines after it, which are no place for an error.
        end = self.start if self.kind == NEWLINE else self.end
        return Span(self.source, self.start, end)

    def expect(self, kind: str, summary: str, detail: str = "", *, help: str) -> None:
        """Fail unless the current token is of this kind."""
        if self.kind != kind:
            raise self.fail(summary, detail, help=help)

    def fail(self, summary: str, detail: str = "", *, help: str) -> ParseError:
        """An error at the current token."""
        if self.text.startswith("/*", self.start):
            detail = "this comment never ends"
            help = "add `*/`"
        return syntax_error(summary, detail, at=self.token, help=help)
