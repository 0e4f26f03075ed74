"""Problems as values, so that one run can report all of them.

Prose holds names only. Source text travels as spans, which the report masks.
"""

from collections.abc import Iterable
from enum import StrEnum

from tfoverride.records import Record
from tfoverride.source import Span


class Severity(StrEnum):
    """How much a problem matters. An error means that the engine refuses the module."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Label(Record):
    """A range of source that a diagnostic points at, and the words shown under it."""

    span: Span
    message: str = ""


class Diagnostic(Record):
    """An error, a warning or a note, with its places still as spans and not yet masked."""

    code: str
    severity: Severity
    message: str
    at: Label
    also: tuple[Label, ...] = ()
    help: str = ""
    # The names that it reports as lost.
    lost: tuple[str, ...] = ()
    # Configuration that mends it, ready to paste.
    paste: str = ""


def error(code: str, message: str, at: Span | Label, *also: Label, help: str = "") -> Diagnostic:
    label = at if isinstance(at, Label) else Label(at)
    return Diagnostic(code, Severity.ERROR, message, label, also, help)


def errors_in(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [found for found in diagnostics if found.severity is Severity.ERROR]
