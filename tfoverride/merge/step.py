"""How a rule is declared, what it sees and how it answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias, TypeVar

from tfoverride.catalogue import add_page
from tfoverride.diagnostics import Diagnostic, Label, Severity, error
from tfoverride.engines import ENGINES, Engine
from tfoverride.merge.model import Decision, Outcome, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.source import Span
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.syntax.walk import is_empty, is_null, plain_text


class Step(NamedTuple):
    """One entry of an override, arriving in its slot."""

    engine: Engine
    target: Target
    slot: Slot
    entry: Entry
    rule: str

    @property
    def current(self) -> Entry | None:
        return self.target.entry(self.slot)

    @property
    def name(self) -> str:
        return self.entry.items[0].name

    @property
    def is_empty(self) -> bool:
        """Whether the entry is `[]` or `{}`."""
        return bool(self.entry.argument and is_empty(self.entry.argument.expr))

    @property
    def is_null(self) -> bool:
        return bool(self.entry.argument and is_null(self.entry.argument.expr))

    @property
    def text(self) -> str | None:
        """The entry's value, if it is a plain string."""
        return plain_text(self.entry.argument.expr) if self.entry.argument else None

    @property
    def asks_for_nothing(self) -> bool:
        """Whether the module is already as the entry asks, so that ignoring it is no surprise."""
        if self.current is None:
            return self.is_empty or self.is_null or self.entry.is_empty_json
        return same_meaning(self.current.items, self.entry.items)

    @property
    def edit_the_base(self) -> str:
        if self.current:
            return f"change it at {self.current.at.place}"
        if self.target.bases:
            return f"set it in the base block at {self.target.first_block.header.place}"
        return "move it to an ordinary file"

    def apply(self) -> Decision:
        return Decision(self.entry, Outcome.REPLACED if self.current else Outcome.ADDED, self.rule)

    def ignore(self, reason: str, help: str = "", blame: Label | None = None) -> Decision:
        """`reason` completes "`name` has no effect: ..."."""
        message = f"`{self.name}` has no effect: {reason}"
        finding = None if self.asks_for_nothing else self.warning(message, help, blame)
        return Decision(self.entry, Outcome.IGNORED, self.rule, reason, finding)

    def warning(self, message: str, help: str = "", blame: Label | None = None) -> Diagnostic:
        if blame is None and self.current:
            blame = Label(self.current.at, "this stays in effect")
        at = Label(self.entry.at, "accepted, then dropped")
        also = (blame,) if blame else ()
        return Diagnostic(
            self.rule, Severity.WARNING, message, at, also, help or self.edit_the_base
        )

    def reject(self, message: str, help: str, at: Span | None = None, *also: Label) -> Decision:
        finding = error(self.rule, message, at or self.entry.at, *also, help=help)
        return Decision(self.entry, Outcome.REJECTED, self.rule, message, finding)

    def only(self, *items: int) -> Step:
        """This step for some of the entry's items, by position."""
        chosen = tuple(self.entry.items[position] for position in items)
        return self._replace(entry=self.entry._replace(items=chosen))


Rule: TypeAlias = Callable[[Step], Iterator[Decision]]
AfterLayerHook: TypeAlias = Callable[[Target, int], None]
_F = TypeVar("_F", bound=Callable[..., object])


class Binding(NamedTuple):
    """A pattern is a slot's path such as `resource.lifecycle.enabled`. `*` may start or end it."""

    rule: str
    engines: tuple[str, ...]
    patterns: tuple[str, ...]
    decide: Rule


BINDINGS: list[Binding] = []
AFTER_LAYER_HOOKS: dict[str, list[AfterLayerHook]] = {}


def rule(name: str, *patterns: str, engines: Sequence[Engine] = ()) -> Callable[[Rule], Rule]:
    """Bind a rule to slots. Rules are asked in the order of declaration until one answers.

    The docstring is the rule's page. A second binding of one name has none.
    """

    def bind(decide: Rule) -> Rule:
        names = tuple(engine.name for engine in engines or ENGINES.values())
        BINDINGS.append(Binding(name, names, patterns, decide))
        if decide.__doc__:
            add_page(name, decide.__module__, decide.__doc__)
        return decide

    return bind


def page(name: str) -> Callable[[_F], _F]:
    """Make a function's docstring the page of the rule that it carries out."""

    def add(function: _F) -> _F:
        add_page(name, function.__module__, function.__doc__)
        return function

    return add


def after_each_layer(*types: str) -> Callable[[AfterLayerHook], AfterLayerHook]:
    """Run once an override block's own entries are decided, for what they do to other slots."""

    def bind(hook: AfterLayerHook) -> AfterLayerHook:
        for type in types:
            AFTER_LAYER_HOOKS.setdefault(type, []).append(hook)
        return hook

    return bind


@cache
def bindings_for(engine: Engine, pattern: str) -> list[Binding]:
    return [
        binding
        for binding in BINDINGS
        if engine.name in binding.engines and any(_matches(p, pattern) for p in binding.patterns)
    ]


def _matches(wanted: str, pattern: str) -> bool:
    start, star, end = wanted.partition("*")
    return pattern.startswith(start) and pattern.endswith(end) if star else wanted == pattern
