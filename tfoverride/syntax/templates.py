"""Quoted strings, heredocs and template files."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from enum import StrEnum

from msgspec import Struct

from tfoverride.source import WHITESPACE, Span
from tfoverride.syntax.errors import bad_character, syntax_error
from tfoverride.syntax.scanner import END, FREE, NAME, Scanner, name_end
from tfoverride.syntax.tree import Conditional, Expr, For, Join, Literal, Template, Wrapped

_QUOTED_STOP = re.compile(r'["\\\r\n]|\$\$?\{|%%?\{|\Z')
_LINE_STOP = re.compile(r"\n|\r(?!\n)|\$\$?\{|%%?\{|\Z")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}


class _PieceKind(StrEnum):
    """What a piece of a template is. A directive goes by its keyword."""

    TEXT = "text"
    INTERPOLATION = "interpolation"
    IF = "if"
    ELSE = "else"
    ENDIF = "endif"
    FOR = "for"
    ENDFOR = "endfor"
    END = "end of template"


_DIRECTIVES = ("if", "else", "endif", "for", "endfor")
_WITH_EXPRESSION = (_PieceKind.INTERPOLATION, _PieceKind.IF, _PieceKind.FOR)


class _Piece(Struct):
    """Text up to a line end, an interpolation, or one directive such as `if` or `endfor`."""

    kind: _PieceKind
    start: int
    end: int
    text: str = ""
    expr: Expr | None = None
    names: tuple[str | None, str] = (None, "")


class TemplateParser(Scanner, ABC):
    """A parser of templates. It cuts one into pieces, and then nests those by their directives."""

    @abstractmethod
    def expression(self) -> Expr: ...

    def quoted(self) -> Expr:
        start = self.start
        pieces = self._pieces(self.end, quoted=True)
        return self._finish(pieces, start)

    def heredoc(self) -> Expr:
        text = self.text
        start = self.start
        indented = text.startswith("-", self.end)
        first = self.end + 1 if indented else self.end
        last = name_end(text, first)
        if last == first or not text.startswith(("\n", "\r\n"), last):
            raise self.fail(
                "Invalid expression",
                "a heredoc opens with `<<NAME` and then a line end",
                help="remove whatever follows the name, spaces included",
            )
        pieces = self._pieces(text.index("\n", last) + 1, marker=text[first:last])
        if indented:
            _dedent(pieces)
        return self._finish(pieces, start)

    def whole_template(self) -> Expr:
        return self._finish(self._pieces(self.end), 0)

    def loop_names(self) -> tuple[str | None, str]:
        """`for a in` or `for a, b in`, from the `for` on."""
        names: list[str] = []
        while not names or (self.kind == "," and len(names) == 1):
            self.advance()
            self.expect(
                NAME,
                "Invalid 'for' expression",
                "a variable name must come here",
                help='write `for NAME in ...`; to use `for` as a first key, quote it: "for"',
            )
            names.append(self.word)
            self.advance()
        if not self.at_word("in"):
            raise self.fail(
                "Invalid 'for' expression", "`in` must follow the names", help="add `in`"
            )
        self.advance()
        return (names[0] if len(names) == 2 else None), names[-1]

    def _pieces(self, offset: int, quoted: bool = False, marker: str = "") -> list[_Piece]:
        """Read from `offset` to the template's end, and leave `self.end` after it."""
        text = self.text
        opening = self.token
        stops = _QUOTED_STOP if quoted else _LINE_STOP
        pieces: list[_Piece] = []
        start = offset
        literal = ""
        strips = False
        while True:
            found = stops.search(text, offset)
            assert found
            stop = found[0]
            run = text[offset : found.start()]
            if not self.is_ascii:
                self.check_bytes(offset, found.start())
            is_whole_line = stop == "\n" and start == offset and text[start - 1] == "\n"
            if marker and is_whole_line and run.strip(WHITESPACE) == marker:
                self.end = offset + len(run.removesuffix("\r"))
                return pieces
            literal += run
            offset = found.end()
            if stop in ("$${", "%%{"):
                literal += stop[1:]
                continue
            if stop == "\\":
                character, offset = self._escape(offset)
                literal += character
                continue
            if stop == "\r" and marker:
                raise bad_character(self.source, found.start())
            if stop == "\r" and not quoted:
                # After a lone carriage return, the engines take the rest of a file as plain text.
                literal += stop
                stops = re.compile(r"\$\$\{|%%\{|\Z")
                continue
            if (quoted and stop in ("\n", "\r", "")) or (marker and stop == ""):
                raise _unterminated(
                    opening, Span(self.source, found.start(), found.start()), marker
                )
            if stop == "\n":
                literal += stop
            if literal:
                literal = literal.lstrip(WHITESPACE) if strips else literal
                pieces.append(_Piece(_PieceKind.TEXT, start, found.start(), literal))
            if stop in ('"', ""):
                self.end = offset
                return pieces
            strips = False
            if stop != "\n":
                if text.startswith("~", offset):
                    offset += 1
                    if pieces and pieces[-1].kind is _PieceKind.TEXT:
                        pieces[-1].text = pieces[-1].text.rstrip(WHITESPACE)
                pieces.append(self._sequence(stop, found.start(), offset))
                offset = self.end
                strips = self.kind == "~}"
            start = offset
            literal = ""

    def _escape(self, offset: int) -> tuple[str, int]:
        letter = self.text[offset : offset + 1]
        if letter in _ESCAPES:
            return _ESCAPES[letter], offset + 1
        width = {"u": 4, "U": 8}.get(letter, 0)
        digits = self.text[offset + 1 : offset + 1 + width]
        if width and re.fullmatch(f"[0-9A-Fa-f]{{{width}}}", digits):
            code = int(digits, 16)
            if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
                return chr(code), offset + 1 + width
        raise syntax_error(
            "Invalid escape sequence",
            r"only \n, \r, \t, \", \\, \uNNNN and \UNNNNNNNN exist",
            at=Span(self.source, offset - 1, offset + len(letter.strip())),
            help=r"for a backslash, as in a Windows path or a regular expression, write \\",
        )

    def _sequence(self, opener: str, start: int, offset: int) -> _Piece:
        """One `${ }` or `%{ }`. Stops on its closing brace, where tokens end."""
        self.end = offset
        outer = self.enter(FREE)
        piece = _Piece(_PieceKind.INTERPOLATION, start, start)
        if opener == "%{":
            if self.kind != NAME or self.word not in _DIRECTIVES:
                raise self.fail(
                    "Invalid template control keyword",
                    "expected if, else, endif, for or endfor",
                    help="for a literal `%{`, write `%%{`",
                )
            piece.kind = _PieceKind(self.word)
            if piece.kind is _PieceKind.FOR:
                piece.names = self.loop_names()
            else:
                self.advance()
        if piece.kind in _WITH_EXPRESSION:
            piece.expr = self.expression()
        if self.kind not in ("}", "~}"):
            summary = (
                "Unclosed template interpolation sequence"
                if self.kind == END
                else "Extra characters after interpolation expression"
            )
            raise self.fail(
                summary,
                "expected `}`",
                help="close it; for a literal `${`, as in a shell script, write `$${`",
            )
        self.mode = outer
        self.depth -= 1
        piece.end = self.end
        return piece

    def _finish(self, pieces: list[_Piece], start: int) -> Expr:
        end = self.end
        expr: Expr
        if len(pieces) == 1 and pieces[0].kind is _PieceKind.INTERPOLATION and pieces[0].expr:
            expr = Wrapped(self.source, start, end, pieces[0].expr)
        elif all(piece.kind is _PieceKind.TEXT for piece in pieces):
            expr = Literal(self.source, start, end, "".join(piece.text for piece in pieces))
        else:
            pieces.append(_Piece(_PieceKind.END, end - 1, end))
            pieces.reverse()
            expr = Template(self.source, start, end, self._arm(pieces, _PieceKind.END)[0].parts)
        self.advance()
        return expr

    def _arm(self, pending: list[_Piece], *closers: _PieceKind) -> tuple[Template, _Piece]:
        """Take pieces off the end of `pending`, up to one of `closers`."""
        source = self.source
        start = pending[-1].start
        parts: list[Expr] = []
        while (piece := pending.pop()).kind not in closers:
            if piece.kind is _PieceKind.TEXT:
                parts.append(Literal(source, piece.start, piece.end, piece.text))
            elif piece.expr is None:
                found = piece.kind if piece.kind is _PieceKind.END else f"{piece.kind} directive"
                help = (
                    "remove it" if closers == (_PieceKind.END,) else f"add `%{{ {closers[-1]} }}`"
                )
                raise syntax_error(
                    f"Unexpected {found}", at=Span(source, piece.start, piece.end), help=help
                )
            elif piece.kind is _PieceKind.INTERPOLATION:
                parts.append(piece.expr)
            else:
                self.descend()
                parts.append(self._directive(piece, piece.expr, pending))
                self.depth -= 1
        return Template(source, start, piece.start, parts), piece

    def _directive(self, piece: _Piece, subject: Expr, pending: list[_Piece]) -> Expr:
        source = self.source
        if piece.kind is _PieceKind.FOR:
            body, last = self._arm(pending, _PieceKind.ENDFOR)
            loop = For(
                source, piece.start, last.end, *piece.names, subject, None, body, None, False
            )
            return Join(source, piece.start, last.end, loop)
        then, last = self._arm(pending, _PieceKind.ELSE, _PieceKind.ENDIF)
        otherwise = Template(source, last.start, last.start, [])
        if last.kind is _PieceKind.ELSE:
            otherwise, last = self._arm(pending, _PieceKind.ENDIF)
        return Conditional(source, piece.start, last.end, subject, then, otherwise)


def _unterminated(opening: Span, stop: Span, marker: str) -> Exception:
    if marker:
        detail = f"the heredoc of line {opening.line} never ends"
        return syntax_error(
            "Unterminated template string",
            detail,
            at=stop,
            help=f"end it with `{marker}` alone on a line, and a line end",
        )
    if stop.start == len(stop.source.text):
        return syntax_error(
            "Unterminated template string", "no closing quote", at=stop, help='add `"`'
        )
    return syntax_error(
        "Invalid multi-line string",
        "a quoted string must close on its own line",
        at=Span(
            stop.source, max(opening.start, stop.source.line_span(stop.line).start), stop.start
        ),
        help=r'add the closing `"`; for several lines use \n or a heredoc',
    )


def _dedent(pieces: list[_Piece]) -> None:
    """Remove the indent that all lines share. Blank lines neither count nor change."""
    heads = []
    starts_line = True
    for piece in pieces:
        ends_line = piece.text.endswith("\n")
        if starts_line and not (ends_line and not piece.text.strip(WHITESPACE)):
            heads.append(piece)
        starts_line = ends_line
    indent = min((len(p.text) - len(p.text.lstrip(WHITESPACE)) for p in heads), default=0)
    for piece in heads:
        piece.text = piece.text[indent:]
