"""What a rule is, what it sees and how it answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from tfoverride.diagnostics import Diagnostic, Label, Severity, error
from tfoverride.engines import ENGINES, Engine
from tfoverride.merge.ledger import Ledger, rejection
from tfoverride.merge.model import Decision, MatchedBlock, Outcome
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.load import LoadedModule
from tfoverride.records import Record, replace
from tfoverride.source import Span
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.syntax.walk import is_empty, is_null, plain_text


class Step(Record):
    """One entry of an override, arriving in its slot. `rule` names the rule that is asked."""

    module: LoadedModule
    ledger: Ledger
    slot: Slot
    entry: Entry
    rule: str

    @property
    def engine(self) -> Engine:
        return self.module.engine

    @property
    def block(self) -> MatchedBlock:
        return self.ledger.block

    @property
    def current(self) -> Entry | None:
        """What is in effect in the slot so far."""
        return self.ledger.entry(self.slot)

    @property
    def name(self) -> str:
        return self.entry.items[0].name

    @property
    def is_empty(self) -> bool:
        """Whether the entry is `[]` or `{}`."""
        argument = self.entry.argument
        return argument is not None and is_empty(argument.expr)

    @property
    def is_null(self) -> bool:
        argument = self.entry.argument
        return argument is not None and is_null(argument.expr)

    @property
    def text(self) -> str | None:
        """The entry's value, if it is a plain string."""
        argument = self.entry.argument
        return plain_text(argument.expr) if argument else None

    @property
    def asks_for_nothing(self) -> bool:
        """Whether the module is already as the entry asks, so that ignoring it is no surprise."""
        if self.current is None:
            return self.is_empty or self.is_null or self.entry.is_empty_json
        return same_meaning(self.current.items, self.entry.items)

    @property
    def edit_the_base(self) -> str:
        """The usual help for something that an override cannot change."""
        if self.current:
            return f"change it at {self.current.at.place}"
        if self.block.bases:
            return f"set it in the base block at {self.block.first_block.header.place}"
        return "move it to an ordinary file"

    def apply(
        self, reason: str = "", finding: Diagnostic | None = None, uncertain: bool = False
    ) -> Decision:
        outcome = Outcome.REPLACED if self.current else Outcome.ADDED
        return Decision(self.entry, outcome, self.rule, reason, finding, uncertain)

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
        help = help or self.edit_the_base
        return Diagnostic(self.rule, Severity.WARNING, message, at, also, help)

    def reject(self, message: str, help: str, at: Span | None = None, *also: Label) -> Decision:
        finding = error(self.rule, message, at or self.entry.at, *also, help=help)
        return rejection(self.entry, finding)

    def each_item(self) -> Iterator[Step]:
        """This step once for each of the entry's items."""
        for item in self.entry.items:
            yield replace(self, entry=replace(self.entry, items=(item,)))


Decide: TypeAlias = Callable[[Step], Iterator[Decision]]


class Rule(Record):
    """One behaviour of the engines' merge, with its page in `tfoverride rules`.

    A pattern is a slot's path such as `resource.lifecycle.enabled`, and `*` may start or end it.
    A rule with no patterns is carried out while files load or blocks are matched, and is here
    for its page. Where two rules share a name, only one has the page.
    """

    name: str
    page: str | None
    patterns: tuple[str, ...] = ()
    engines: tuple[Engine, ...] = tuple(ENGINES.values())
    decide: Decide | None = None

    def applies_to(self, engine: Engine, path: str) -> bool:
        return engine in self.engines and any(_matches(each, path) for each in self.patterns)


def rule(name: str, *patterns: str, engines: Sequence[Engine] = ()) -> Callable[[Decide], Rule]:
    """Make a rule of a function, whose docstring is the page."""

    def make(decide: Decide) -> Rule:
        return Rule(name, decide.__doc__, patterns, tuple(engines or ENGINES.values()), decide)

    return make


def _matches(pattern: str, path: str) -> bool:
    if "*" not in pattern:
        return pattern == path
    start, _, end = pattern.partition("*")
    return path.startswith(start) and path.endswith(end)
