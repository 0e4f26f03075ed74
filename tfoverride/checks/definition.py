"""How a check is declared. It reads the recorded decisions and never merges again."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any, Generic, TypeVar

from tfoverride.checks.pages import Page
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.effects import InstanceEffect
from tfoverride.diagnostics import Diagnostic, Label, Severity
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.merge.model import Merge, Target
from tfoverride.records import Record, astuple, replace
from tfoverride.source import Source, Span

# An `Analysis`, `Sides` or a `RootChange`.
_Subject = TypeVar("_Subject")
MOST_LABELS = 5


class Sides(Record):
    """The two sides of a comparison, of overrides or of revisions. `old` plays the state."""

    old: Evaluation
    new: Evaluation
    effects: Sequence[InstanceEffect]
    is_change: bool = False


class Finding(Record):
    """A diagnostic as a check yields it. The check adds its own code and severity."""

    message: str
    at: Label
    also: tuple[Label, ...] = ()
    help: str = ""
    lost: tuple[str, ...] = ()
    paste: str = ""

    def naming(self, override: Span) -> "Finding":
        """With a label on the override that causes it, unless that line is shown already."""
        if any(label.span.place == override.place for label in (self.at, *self.also)):
            return self
        return replace(self, also=(*self.also, Label(override, "this override causes it")))


def overridden_blocks(
    analysis: Analysis, type: str | None = None
) -> Iterator[tuple[Merge, Target]]:
    """The overridden blocks of one type, or of all."""
    for merge in analysis.merges:
        for target in merge.overridden:
            if type is None or target.address.type == type:
                yield merge, target


def in_gone_text(path: str) -> Label:
    """A label on a file, about text that it no longer has or that is not read."""
    return Label(Span(Source(path, ""), 0, 0))


class Check(Record, Generic[_Subject]):
    """One kind of finding, and the function that looks for it."""

    name: str
    severity: Severity
    needs_values: bool
    find: Callable[[_Subject], Iterator[Finding]]

    @property
    def page(self) -> Page:
        return Page(self.name, self.find.__doc__ or "", self.severity)

    def run(self, subject: _Subject) -> Iterator[Diagnostic]:
        for finding in self.find(subject):
            yield Diagnostic(self.name, self.severity, *astuple(finding))


def check(
    name: str, severity: Severity, needs_values: bool = False
) -> Callable[[Callable[[_Subject], Iterator[Finding]]], Check[_Subject]]:
    """The docstring is the check's page. `--no-values` skips a check that `needs_values`.

    Where two checks share a name, only one has the page.
    """
    return lambda find: Check(name, severity, needs_values, find)


def checks_in(file: str) -> list[Check[Any]]:
    """Those of one file of this package, which is imported only now."""
    members = vars(import_module(f"tfoverride.checks.{file}")).values()
    return [member for member in members if isinstance(member, Check)]
