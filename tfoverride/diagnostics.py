"""Problems as values, so that one run can report all of them.

Prose holds names only. Source text travels as spans, which the report masks.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from tfoverride.source import Span


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Label(NamedTuple):
    span: Span
    message: str = ""


class Diagnostic(NamedTuple):
    code: str
    severity: Severity
    message: str
    at: Label
    also: tuple[Label, ...] = ()
    help: str = ""
    # The names that it reports as lost.
    lost: tuple[str, ...] = ()


def error(code: str, message: str, at: Span | Label, *also: Label, help: str = "") -> Diagnostic:
    label = at if isinstance(at, Label) else Label(at)
    return Diagnostic(code, Severity.ERROR, message, label, also, help)


def errors_in(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [found for found in diagnostics if found.severity is Severity.ERROR]


class UsageError(Exception):
    """The request itself cannot be served: a wrong option, address or path."""
