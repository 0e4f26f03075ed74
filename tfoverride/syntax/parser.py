"""Files in the native syntax, and the entry points of its parser."""

import re
from typing import NamedTuple

from tfoverride import limits
from tfoverride.diagnostics import Diagnostic, Label
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.errors import ParseError, check_encoding, syntax_error, too_large
from tfoverride.syntax.expressions import ExpressionParser
from tfoverride.syntax.scanner import BY_LINE, END, FREE, NAME, NEWLINE, STRING
from tfoverride.syntax.tree import Expr, Literal
from tfoverride.syntax.walk import children

_MOST_ERRORS = 20
_TOP_LEVEL = (
    "resource|data|ephemeral|action|module|variable|output|locals|provider|terraform"
    "|moved|removed|import|check"
)
# A header counts only outside strings, comments, heredocs and the two sides of a conflict.
_LANDMARK = (
    r'"(?>(?:[^"\\\n]++|\\.)*)"?|(?:#|//).*|/\*[\s\S]*?(?:\*/|\Z)'
    r"|^<{7}[\s\S]*?(?:^>{7}|\Z)"
    r"|<<-?(?P<marker>[\w-]++)\r?\n[\s\S]*?(?:^[ \t]*+(?P=marker)[ \t]*+\r?$|\Z)"
    rf'|^(?P<header>(?:{_TOP_LEVEL})\b)(?=[ \t"“”\w-]*+\{{)'
)


class Parsed(NamedTuple):
    """The top-level items that could be read, and an error for each that could not."""

    items: list[Item]
    errors: list[Diagnostic]


def parse_file(source: Source) -> Parsed:
    return _BodyParser(source).file()


def parse_body(source: Source) -> list[Item]:
    items, errors = parse_file(source)
    if errors:
        raise ParseError(errors[0])
    return items


def parse_expression(source: Source) -> Expr:
    parser = ExpressionParser(source)
    parser.reread(FREE)
    expr = parser.expression()
    if parser.kind != END:
        raise parser.fail("Extra characters after expression", help="remove them")
    return within_limits(expr)


def parse_template(source: Source) -> Expr:
    return within_limits(ExpressionParser(source).whole_template())


def within_limits(expr: Expr) -> Expr:
    """The expression, unless it is too deep or has too many parts.

    The parser reads chains and lists in a loop, but later steps recurse on a chain and go through
    a list many times.
    """
    if expr.end - expr.start <= limits.EXPRESSION_DEPTH:
        # Each part takes a character at least, so a short text is within both limits.
        return expr
    level = [expr]
    depth = parts = 0
    while level:
        depth += 1
        parts += len(level)
        if depth > limits.EXPRESSION_DEPTH:
            raise too_large(expr.span, limits.EXPRESSION_DEPTH, "chained operators and attributes")
        if parts > limits.EXPRESSION_PARTS:
            raise too_large(expr.span, limits.EXPRESSION_PARTS, "parts")
        level = [child for parent in level for child in children(parent)]
    return expr


class _BodyParser(ExpressionParser):
    """A parser of whole files, which goes on at the next top-level block after an error."""

    def file(self) -> Parsed:
        parsed = Parsed([], [])
        try:
            check_encoding(self.source)
        except ParseError as problem:
            return Parsed([], [problem.diagnostic])
        resumed = 0
        while len(parsed.errors) < _MOST_ERRORS:
            try:
                self.advance()
                self._items(parsed.items, END)
                break
            except ParseError as problem:
                parsed.errors.append(problem.diagnostic)
                last_end = parsed.items[-1].end if parsed.items else 0
                start = max(resumed, last_end)
                following = _next_block(
                    self.text, start, max(start, problem.diagnostic.at.span.start)
                )
                if following is None:
                    break
                self.mode = BY_LINE
                self.depth = 0
                self.start = self.end = resumed = following
        return parsed

    def _items(self, items: list[Item], closer: str) -> None:
        """(argument newline | block newline)*, up to `closer` or the end of the file."""
        seen: dict[str, Argument] = {}
        if self.kind == NEWLINE:
            self.advance()
        while self.kind == NAME:
            item = self._item()
            if isinstance(item, Argument) and seen.setdefault(item.name, item) is not item:
                raise syntax_error(
                    "Attribute redefined",
                    f"`{item.name}` is set twice",
                    at=item.header,
                    help="remove one of the two",
                    also=(Label(seen[item.name].header, "first set here"),),
                )
            if self.kind != NEWLINE and self.kind != END:
                raise self._missing_newline(item)
            items.append(item)
            self.advance()
        if self.kind != closer and self.kind != END:
            raise self._no_item()

    def _item(self) -> Item:
        name = self.word
        start = self.start
        name_end = self.end
        if not self.skip_to_value():
            self.advance()
            return self._block(name, start)
        expr = within_limits(self.expression())
        return Argument(self.source, start, expr.end, name, name_end, expr)

    def _block(self, type: str, start: int) -> Block:
        """type label* "{" (newline items | argument)? "}" """
        labels: list[str] = []
        while self.kind != "{":
            labels.append(self._label(bool(labels)))
        header = Span(self.source, start, self.previous_end)
        outer = self.enter(BY_LINE)
        body: list[Item] = []
        if self.kind == NAME:
            body.append(self._only_argument())
        else:
            self._items(body, "}")
        if self.kind != "}":
            detail = f"this `{type}` block has no closing brace"
            raise syntax_error(
                "Unclosed configuration block",
                detail,
                at=header,
                help="add `}`; a block inside it may have taken its brace",
            )
        return Block(self.source, start, self.leave(outer), type, tuple(labels), body, header)

    def _label(self, follows_label: bool) -> str:
        if self.kind in (NAME, STRING):
            self.check_bytes(self.start, self.end)
            word = self.word.strip('"')
            self.advance()
            return word
        if self.kind == '"':
            label = self.quoted()
            if isinstance(label, Literal) and isinstance(label.value, str):
                return label.value
            detail = "a block's label cannot hold `${ }` or `%{ }`"
            raise syntax_error(
                "Invalid string literal",
                detail,
                at=label.span,
                help="use a fixed name, and `for_each` for many",
            )
        summary = (
            "Invalid block definition" if follows_label else "Argument or block definition required"
        )
        raise self.fail(
            summary,
            "expected `=` or `{` here",
            help="write `NAME = VALUE`, or open the block with `{` on this line",
        )

    def _only_argument(self) -> Item:
        item = self._item()
        help = "spread the block over several lines, one item on each"
        if isinstance(item, Block):
            detail = "a one-line block cannot hold a block"
            raise syntax_error("Argument definition required", detail, at=item.header, help=help)
        if self.kind not in ("}", END):
            raise self.fail("Invalid single-argument block definition", "expected `}`", help=help)
        return item

    def _missing_newline(self, item: Item) -> ParseError:
        if isinstance(item, Block):
            return self.fail("Missing newline after block definition", help="start a new line here")
        if self.kind == ",":
            return self.fail(
                "Unexpected comma after argument", help="remove it; a line end is enough"
            )
        return self.fail(
            f"Missing newline after argument `{item.name}`",
            help="start a new line here, or put the value in quotes if it is text",
        )

    def _no_item(self) -> ParseError:
        if self.kind in (STRING, '"'):
            return self.fail(
                "Invalid argument name", "it must not be quoted", help="remove the quotes"
            )
        summary = "Argument or block definition required"
        if self.kind == "{" and not self.text[: self.start].strip("\ufeff \t\r\n"):
            return self.fail(summary, "this looks like JSON", help="add `.json` to the file's name")
        if self.kind == "}":
            return self.fail(summary, "this brace closes nothing", help="remove it")
        return self.fail(summary, help="to continue the line above, wrap its value in parentheses")


def _next_block(text: str, start: int, error: int) -> int | None:
    """The offset of the first unindented header after `error`, in an item from `start` on."""
    for found in re.compile(_LANDMARK, re.MULTILINE).finditer(text, start):
        if found["header"] and found.start() > error:
            return found.start()
    return None
