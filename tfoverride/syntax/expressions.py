"""The grammar of native expressions, by recursive descent."""

import re

from tfoverride.syntax.scanner import BY_LINE, END, FREE, HEREDOC, NAME, NEWLINE, NUMBER, STRING
from tfoverride.syntax.templates import TemplateParser
from tfoverride.syntax.tree import (
    BareKey,
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Index,
    Literal,
    Number,
    ObjectExpr,
    Splat,
    SplatItem,
    TupleExpr,
    Unary,
    Variable,
    Wrapped,
)

_LEVELS = ("||", "&&", "== !=", "< <= > >=", "+ -", "* / %")
_PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS, 1) for op in ops.split()}
_KEYWORDS = {"true": True, "false": False, "null": None}
# A short cut for the commonest expression, `a.b.c`. The grammar below would read it the same.
_DOTTED = re.compile(
    r"\.([A-Za-z_][\w-]*+(?>(?:\.[A-Za-z_][\w-]*+)*))(?![^\x00-\x7f])", re.ASCII
).match


class ExpressionParser(TemplateParser):
    """A parser of native expressions, with one method for each rule of the grammar."""

    def expression(self) -> Expr:
        """operations ("?" expression ":" expression)?"""
        expr = self._operand()
        if self.kind in _PRECEDENCE:
            expr = self._operations(expr, 1)
        if self.kind != "?":
            return expr
        self.descend()
        self.advance()
        then = self.expression()
        self.expect(
            ":",
            "Missing false expression in conditional",
            "expected `:`",
            help="write `condition ? a : b`; put it in parentheses to span lines",
        )
        self.advance()
        otherwise = self.expression()
        self.depth -= 1
        return Conditional(self.source, expr.start, otherwise.end, expr, then, otherwise)

    def _operations(self, left: Expr, lowest: int) -> Expr:
        """(operator operand)*, for the operators whose precedence is `lowest` or higher."""
        while (level := _PRECEDENCE.get(self.kind, 0)) >= lowest:
            operator = self.kind
            self.advance()
            right = self._operations(self._operand(), level + 1)
            left = Binary(self.source, left.start, right.end, operator, left, right)
        return left

    def _operand(self) -> Expr:
        """A term and the traversals that follow it."""
        source = self.source
        kind = self.kind
        start = self.start
        end = self.end
        word = self.word
        expr: Expr
        if kind == NAME and word not in _KEYWORDS and (dotted := _DOTTED(self.text, end)):
            expr = Variable(source, start, end, word)
            for name in dotted[1].split("."):
                end += len(name) + 1
                expr = GetAttr(source, start, end, expr, name)
            self.end = end
            self.advance()
        elif kind == NAME:
            self.advance()
            if self.kind == "(" or self.kind == "::":
                expr = self._call(word, start)
            elif word in _KEYWORDS:
                expr = Literal(source, start, end, _KEYWORDS[word])
            else:
                expr = Variable(source, start, end, word)
        elif kind == STRING:
            if not self.is_ascii:
                self.check_bytes(start, end)
            expr = Literal(source, start, end, word[1:-1])
            self.advance()
        elif kind == NUMBER:
            expr = self._number()
        elif kind == "[":
            expr = self._tuple()
        elif kind == "{":
            expr = self._object()
        elif kind == '"':
            expr = self.quoted()
        else:
            expr = self._rarer_term()
        return self._traversals(expr) if self.kind == "." or self.kind == "[" else expr

    def _rarer_term(self) -> Expr:
        kind = self.kind
        start = self.start
        if kind == HEREDOC:
            return self.heredoc()
        if kind == "(":
            outer = self.enter(FREE)
            inner = self.expression()
            self.expect(")", "Unbalanced parentheses", "expected `)`", help="close the parenthesis")
            return Wrapped(self.source, start, self.leave(outer), inner)
        if kind in ("-", "!"):
            self.descend()
            self.advance()
            operand = self._operand()
            self.depth -= 1
            return Unary(self.source, start, operand.end, kind, operand)
        if kind in (NEWLINE, END):
            raise self.fail(
                "Invalid expression",
                "the line ends where a value should start",
                help="put the value on this line, or wrap the whole expression in parentheses",
            )
        raise self.fail(
            "Invalid expression", f"a value cannot start with `{kind}`", help="write a value"
        )

    def _number(self) -> Number:
        word = self.word
        if not (word.isdigit() or re.fullmatch(r"\d+(\.\d*)?([eE][+-]?\d+)?", word)):
            raise self.fail("Invalid number literal", help="put a version or an address in quotes")
        number = Number(self.source, self.start, self.end, word)
        self.advance()
        return number

    def _traversals(self, expr: Expr) -> Expr:
        """("." name | "." digits | ".*" ("." name)* | "[" expression "]" | "[*]")*"""
        source = self.source
        while True:
            if self.kind == ".":
                self.advance()
                expr = self._legacy_splat(expr) if self.kind == "*" else self._dotted(expr)
            elif self.kind == "[":
                # The engines allow no line break inside `[*]`, but do inside an index.
                outer = self.enter(self.mode)
                if self.kind == "*":
                    self.advance()
                    self.expect("]", "Missing close bracket on splat index", help="write `[*]`")
                    self.advance()
                    each = self._traversals(SplatItem(source, expr.start, self.previous_end))
                    self.depth -= 1
                    return Splat(source, expr.start, each.end, expr, each)
                if self.mode is not FREE:
                    self.reread(FREE)
                key = self.expression()
                self.expect("]", "Missing close bracket on index", help="add `]`")
                expr = Index(source, expr.start, self.leave(outer), expr, key)
            else:
                return expr

    def _dotted(self, target: Expr) -> Expr:
        if self.kind == NAME:
            expr = GetAttr(self.source, target.start, self.end, target, self.word)
            self.advance()
            return expr
        self.expect(
            NUMBER, "Invalid attribute name", "a name must follow the dot", help="add the name"
        )
        if "." in self.word:
            raise self.fail("Invalid legacy index syntax", help="write the indexes as `[0][1]`")
        return Index(self.source, target.start, self.end, target, self._number())

    def _legacy_splat(self, target: Expr) -> Expr:
        each: Expr = SplatItem(self.source, target.start, self.end)
        self.advance()
        while self.kind == ".":
            self.advance()
            if self.kind == "*":
                raise self.fail("Nested splat expression not allowed", help="use `[*]`")
            each = self._dotted(each)
        return Splat(self.source, target.start, each.end, target, each)

    def _call(self, name: str, start: int) -> Expr:
        """name ("::" name)* "(" (expression ",")* (expression "..."?)? ")" """
        while self.kind == "::":
            self.advance()
            self.expect(NAME, "Missing function name after `::`", help="add the name")
            name += f"::{self.word}"
            self.advance()
        self.expect("(", "Missing open parenthesis after a function's name", help="add `(`")
        outer = self.enter(FREE)
        arguments = []
        expands = False
        while self.kind != ")":
            arguments.append(self.expression())
            if self.kind == "...":
                expands = True
                self.advance()
                self.expect(
                    ")", "Missing closing parenthesis", help="only the last argument expands"
                )
            elif self.kind == ",":
                self.advance()
            elif self.kind != ")":
                raise self.fail(
                    "Missing argument separator",
                    "expected `,` or `)`",
                    help="add a comma, or close the call",
                )
        return Call(self.source, start, self.leave(outer), name, arguments, expands)

    def _tuple(self) -> Expr:
        start = self.start
        outer = self.enter(FREE)
        if self.at_word("for"):
            return self._loop(start, "]", outer)
        items = []
        while self.kind != "]":
            items.append(self.expression())
            if self.kind == ",":
                self.advance()
            elif self.kind != "]":
                raise self.fail(
                    "Missing item separator",
                    "expected `,` or `]`",
                    help="add a comma after the item before, or close the list",
                )
        return TupleExpr(self.source, start, self.leave(outer), items)

    def _object(self) -> Expr:
        """ "{" (key ("=" | ":") expression ("," | newline))* "}" """
        start = self.start
        outer = self.enter(FREE)
        if self.at_word("for"):
            return self._loop(start, "}", outer)
        self.mode = BY_LINE
        items = []
        while self.kind != "}":
            items.append((self._key(), self.expression()))
            if self.kind not in (",", NEWLINE, "}"):
                raise self.fail(
                    "Missing attribute separator",
                    "expected `,`, `}` or a line end",
                    help="put each attribute on its own line, or close the object",
                )
            if self.kind == ",":
                self.advance()
            if self.kind == NEWLINE:
                self.advance()
        return ObjectExpr(self.source, start, self.leave(outer), items)

    def _key(self) -> Expr:
        """An object's key, and the `=` or `:` after it."""
        is_name = self.kind == NAME
        start = self.start
        end = self.end
        word = self.word
        if is_name and self.skip_to_value():
            return BareKey(self.source, start, end, word)
        key = self.expression()
        if self.kind != "=" and self.kind != ":":
            raise self.fail(
                "Missing key/value separator", "expected `=`", help="write `key = value`"
            )
        self.advance()
        if is_name and key.end == end:
            # A lone name before `:` is no reference either.
            return BareKey(self.source, start, end, word)
        return key

    def _loop(self, start: int, closer: str, outer: re.Pattern[str]) -> Expr:
        """ "for" names "in" expression ":" (key "=>")? value "..."? ("if" expression)?"""
        names = self.loop_names()
        collection = self.expression()
        self.expect(
            ":", "Invalid 'for' expression", "`:` must follow the collection", help="add `:`"
        )
        self.advance()
        key = None
        value = self.expression()
        condition = None
        if (self.kind == "=>") != (closer == "}"):
            raise self.fail(
                "Invalid 'for' expression",
                "braces need `key => value`, and brackets a value alone",
                help="write `[for ... : value]` or `{ for ... : key => value }`",
            )
        if closer == "}":
            self.advance()
            key = value
            value = self.expression()
        groups = self.kind == "..." and closer == "}"
        if groups:
            self.advance()
        if self.at_word("if"):
            self.advance()
            condition = self.expression()
        self.expect(
            closer, "Invalid 'for' expression", f"expected `{closer}`", help="close it here"
        )
        end = self.leave(outer)
        return For(self.source, start, end, *names, collection, key, value, condition, groups)
