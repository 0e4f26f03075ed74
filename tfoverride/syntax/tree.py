"""The nodes that both syntaxes are read into."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from tfoverride.records import Record
from tfoverride.source import Source, Span


class Node(Record, eq=False, gc=False):
    """A range of a source."""

    source: Source
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)


class Literal(Node):
    """`true`, `false`, `null`, a string with no interpolation, or the text in a template."""

    value: str | bool | None


class Number(Node):
    """A number, kept as written, since only the value layer knows the engines' precision."""

    digits: str


class Template(Node):
    """A string with interpolations or directives: parts that are joined as strings.

    Escapes, strip markers and heredoc indents are already applied. `%{ if }` is a `Conditional`
    and `%{ for }` a `Join`, both over templates.
    """

    parts: Sequence[Expr]


class Join(Node):
    """`%{ for }`: the strings that a loop yields, joined."""

    loop: For


class Wrapped(Node):
    """`(x)`, or a template that is one interpolation and so keeps the type of `x`."""

    inner: Expr


class Variable(Node):
    """The name that a reference starts with."""

    name: str


class GetAttr(Node):
    """An attribute access, `target.name`."""

    target: Expr
    name: str


class Index(Node):
    """An index, `target[key]`, or the older `target.0`."""

    target: Expr
    key: Expr


class Splat(Node):
    """A splat, `target[*].a` or `target.*.a`. `each` is a traversal from a `SplatItem`."""

    target: Expr
    each: Expr


class SplatItem(Node):
    """The current element of the nearest `Splat`."""


class Call(Node):
    """A function call, `name(arguments)`. It `expands` its last argument if `...` follows."""

    name: str
    arguments: Sequence[Expr]
    expands: bool


class Unary(Node):
    """An operation on one value, `-x` or `!x`."""

    operator: str
    operand: Expr


class Binary(Node):
    """An operation on two values, such as `left + right`."""

    operator: str
    left: Expr
    right: Expr


class Conditional(Node):
    """A conditional, `condition ? then : otherwise`."""

    condition: Expr
    then: Expr
    otherwise: Expr


class TupleExpr(Node):
    """A tuple written out, `[a, b]`."""

    items: Sequence[Expr]


class BareKey(Node):
    """An object key written as a plain name."""

    name: str


class ObjectExpr(Node):
    """An object written out, `{ key = value }`, with any repeated keys."""

    items: Sequence[tuple[Expr, Expr]]


class For(Node):
    """A `for` expression. It builds an object when it has a `key`, and a tuple otherwise.

    It `groups` the values of one key if `...` follows the value.
    """

    key_name: str | None
    value_name: str
    collection: Expr
    key: Expr | None
    value: Expr
    condition: Expr | None
    groups: bool


class Invalid(Node):
    """JSON content that the engines refuse only when they evaluate it."""

    message: str


Expr: TypeAlias = (
    Literal
    | Number
    | Template
    | Join
    | Wrapped
    | Variable
    | GetAttr
    | Index
    | Splat
    | SplatItem
    | Call
    | Unary
    | Binary
    | Conditional
    | TupleExpr
    | BareKey
    | ObjectExpr
    | For
    | Invalid
)
