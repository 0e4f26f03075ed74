"""The state of one expression's evaluation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from tfoverride.lang.errors import BadReference, EvalError
from tfoverride.lang.scope import Marker, Scope
from tfoverride.syntax.tree import Expr
from tfoverride.values.budget import Budget
from tfoverride.values.types import ANY, Type
from tfoverride.values.value import Value, unknown

Handler: TypeAlias = Callable[["Run", Any, Scope], Value]
_FAILED = "an expression failed"


class Run:
    """The evaluation of one expression, with the errors met so far.

    It carries on with an unknown in place of what failed, because the arm that a conditional does
    not take may fail and still shape the type of the result.
    """

    __slots__ = ("budget", "errors", "handlers", "markers")

    def __init__(
        self, handlers: Mapping[type, Handler], budget: Budget, markers: Mapping[Expr, Marker]
    ) -> None:
        self.markers = markers
        self.handlers = handlers
        self.budget = budget
        self.errors: list[EvalError] = []

    def value(self, expr: Expr, scope: Scope) -> Value:
        self.budget.spend(1)
        try:
            value = self.handlers[type(expr)](self, expr, scope)
        except BadReference as error:
            error.span = error.span or expr.span
            raise
        except EvalError as error:
            return self.fail(error, expr)
        if expr in self.markers:
            return self.markers[expr](value)
        return value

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
