"""How a check is declared. It reads the recorded decisions and never merges again."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from tfoverride.catalogue import Page
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Diagnostic, Label, Severity
from tfoverride.source import Span


class Finding(NamedTuple):
    """A diagnostic as a check yields it. The check adds its own code and severity."""

    message: str
    at: Label
    also: tuple[Label, ...] = ()
    help: str = ""
    lost: tuple[str, ...] = ()

    def naming(self, override: Span) -> "Finding":
        """With a label on the override that causes it, unless that line is shown already."""
        if any(label.span.place == override.place for label in (self.at, *self.also)):
            return self
        return self._replace(also=(*self.also, Label(override, "this override causes it")))


Find: TypeAlias = Callable[[Analysis], Iterator[Finding]]


class Check(NamedTuple):
    """One kind of finding, and the function that looks for it."""

    name: str
    severity: Severity
    needs_values: bool
    find: Find
    # It is reported even where notes are not asked for.
    is_always_shown: bool = False

    @property
    def page(self) -> Page:
        return Page(self.name, self.find.__doc__ or "", self.severity)

    def run(self, analysis: Analysis) -> Iterator[Diagnostic]:
        for finding in self.find(analysis):
            yield Diagnostic(self.name, self.severity, *finding)


def check(
    name: str, severity: Severity, needs_values: bool = False, is_always_shown: bool = False
) -> Callable[[Find], Check]:
    """The docstring is the check's page. `--no-values` skips a check that `needs_values`."""

    def define(find: Find) -> Check:
        return Check(name, severity, needs_values, find, is_always_shown)

    return define
