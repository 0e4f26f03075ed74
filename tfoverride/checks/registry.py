"""How a check is declared. It reads the recorded decisions and never merges again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from tfoverride.catalogue import add_page
from tfoverride.diagnostics import Diagnostic, Label, Severity

if TYPE_CHECKING:
    from tfoverride.analysis.core import Analysis


class Finding(NamedTuple):
    message: str
    at: Label
    also: tuple[Label, ...] = ()
    help: str = ""


Find: TypeAlias = Callable[["Analysis"], Iterator[Finding]]


class Check(NamedTuple):
    name: str
    severity: Severity
    needs_values: bool
    find: Find

    def run(self, analysis: Analysis) -> Iterator[Diagnostic]:
        for finding in self.find(analysis):
            yield Diagnostic(self.name, self.severity, *finding)


CHECKS: list[Check] = []


def check(name: str, severity: Severity, needs_values: bool = False) -> Callable[[Find], Find]:
    """The docstring is the check's page. `--no-values` skips a check that `needs_values`."""

    def register(find: Find) -> Find:
        CHECKS.append(Check(name, severity, needs_values, find))
        add_page(name, find.__module__, find.__doc__, severity)
        return find

    return register
