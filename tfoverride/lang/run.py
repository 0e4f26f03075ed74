"""The state of one expression's evaluation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any, TypeAlias

from tfoverride.lang.errors import BadReference, EvalError
from tfoverride.lang.scope import Marker, Scope
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.values.budget import Budget
from tfoverride.values.identity import concatenation_of, identified, identity_of, result_of
from tfoverride.values.types import ANY, STRING, Type, TypeKind
from tfoverride.values.unknown import Identity, unique
from tfoverride.values.value import Value, string, unknown

Handler: TypeAlias = Callable[["Run", Any, Scope], Value]
_FAILED = "an expression failed"
# The result of these holds, or is made from, the whole of every argument.
_USE_ALL_ARGUMENTS = frozenset(
    {"base64encode", "base64gzip", "compact", "concat", "distinct", "flatten", "format"}
    | {"formatlist", "join", "jsonencode", "lower", "md5", "replace", "sha1", "sha256", "sort"}
    | {"upper", "yamlencode"}
)


class Run:
    """The evaluation of one expression, with the errors met so far.

    It carries on with an unknown in place of what failed, because the arm that a conditional does
    not take may fail and still shape the type of the result.

    An unknown that a node makes gets its identity here, from the node and the `operands` that it
    has evaluated. So no operator or function has to give one.
    """

    __slots__ = ("budget", "errors", "handlers", "markers", "operands")

    def __init__(
        self, handlers: Mapping[type, Handler], budget: Budget, markers: Mapping[Expr, Marker]
    ) -> None:
        self.markers = markers
        self.handlers = handlers
        self.budget = budget
        self.errors: list[EvalError] = []
        self.operands: list[Value] = []

    def value(self, expr: Expr, scope: Scope) -> Value:
        self.budget.spend(1)
        outer = self.operands
        operands: list[Value] = []
        self.operands = operands
        try:
            value = self.handlers[type(expr)](self, expr, scope)
        except BadReference as error:
            error.span = error.span or expr.span
            raise
        except EvalError as error:
            value = self.fail(error, expr)
        else:
            if expr in self.markers:
                value = self.markers[expr](value)
        finally:
            self.operands = outer
        if value.is_anonymous:
            value = identified(value, _identity(expr, operands))
        outer.append(value)
        return value

    def probe(self, expr: Expr, scope: Scope) -> Value:
        """What the engines may never evaluate, for the sake of its identity. No error counts."""
        try:
            return self.attempt(expr, scope)[0]
        except BadReference as error:
            return unknown(ANY, error.summary, identity=unique())

    def attempt(self, expr: Expr, scope: Scope) -> tuple[Value, list[EvalError]]:
        """Evaluate, and leave it to the caller whether the errors count."""
        outer = self.errors
        self.errors = []
        try:
            return self.value(expr, scope), self.errors
        finally:
            self.errors = outer

    def fail(self, error: EvalError, at: Expr, of: Type = ANY) -> Value:
        self.budget.spend(2)
        error.span = error.span or at.span
        self.errors.append(error.with_traceback(None))
        return failed(of)


def failed(of: Type = ANY) -> Value:
    return unknown(of, _FAILED)


def _identity(expr: Expr, operands: list[Value]) -> Identity:
    """The identity of what a node makes of its operands."""
    match expr:
        case tree.Call(name="element") if len(operands) == 2 and operands[1].data == 0:
            # The older spelling of `[0]`, the only position that cannot wrap round.
            return identity_of(operands[0]).part(0)
        case tree.Call(name="tostring") if len(operands) == 1 and operands[0].type is STRING:
            return identity_of(operands[0])
        case tree.Template():
            return concatenation_of(operands)
        case tree.Call():
            name = expr.name.removeprefix("core::")
            if not expr.expands and (parts := _concatenated(name, operands)):
                return concatenation_of(parts)
            return result_of((name, expr.expands), operands, name in _USE_ALL_ARGUMENTS)
        case tree.Unary() | tree.Binary():
            return result_of(expr.operator, operands)
        case tree.Variable() | tree.GetAttr():
            return result_of(("name", expr.name), operands)
    return result_of(type(expr).__name__, operands)


def _concatenated(function: str, arguments: list[Value]) -> list[Value]:
    """The parts of the template that a call stands for, if it is only another spelling of one."""
    match function, arguments:
        case "join", [separator, Value(data=tuple(items)) as whole]:
            if whole.type.kind is not TypeKind.SET:
                return [part for item in items for part in (separator, item)][1:]
        case "format", [Value(data=str(pattern)), *values]:
            if pattern.count("%") == pattern.count("%s") == len(values):
                first, *texts = map(string, pattern.split("%s"))
                return [first, *chain.from_iterable(zip(values, texts, strict=True))]
    return []
