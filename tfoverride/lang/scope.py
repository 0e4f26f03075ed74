"""What an expression can see."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import TypeAlias

from msgspec import Struct, field

from tfoverride.engines import TERRAFORM, Engine
from tfoverride.lang.files import FilePolicy
from tfoverride.lang.memo import Memo
from tfoverride.lang.references import Reference
from tfoverride.records import Record, replace
from tfoverride.syntax.tree import Expr
from tfoverride.values.budget import Budget
from tfoverride.values.value import Value
from tfoverride.workspace.disk import Disk

# Gives the value of the root and its first few steps, and how many steps that took; the evaluator
# applies the others. It raises `BadReference`, or a plain `EvalError` where `try` should catch it.
# Computed keys are among the steps too, as long as they are known and unmarked.
Resolver: TypeAlias = Callable[[Reference], tuple[Value, int]]
# Gives back the value of a node with other marks, and changes nothing else.
Marker: TypeAlias = Callable[[Value], Value]
# Picks the nodes of an expression that have a marker. This is how a secret gets its mark.
ChooseMarkers: TypeAlias = Callable[[Expr], Mapping[Expr, Marker]]


def no_markers(expr: Expr) -> Mapping[Expr, Marker]:
    return {}


class Runtime(Struct, eq=False):
    """What all the expressions of one evaluation share. By default no file can be read."""

    engine: Engine = TERRAFORM
    directory: str = "."
    files: FilePolicy = field(default_factory=lambda: FilePolicy(Disk()))
    impure: bool = False
    budget: Budget = field(default_factory=Budget)
    markers: ChooseMarkers = no_markers
    # A special form that takes every call to a function that the engine lacks.
    other_functions: Callable[..., Value] | None = None
    memo: Memo = field(default_factory=Memo)

    @property
    def surroundings(self) -> Hashable:
        """What a call can depend on besides its arguments. Others may share the memo."""
        return self.files, self.directory, self.other_functions


class Scope(Record):
    """What an expression can see: names bound by `for` or `dynamic`, and a resolver for the rest.

    With no resolver the scope is constant: it allows neither references nor function calls.
    Inside a template function, some functions are `barred` and `depth` counts the open templates.
    """

    runtime: Runtime
    resolver: Resolver | None = None
    bindings: Mapping[str, Value] = {}
    barred: frozenset[str] = frozenset()
    depth: int = 0

    def bind(self, bindings: Mapping[str, Value]) -> Scope:
        return replace(self, bindings={**self.bindings, **bindings})
