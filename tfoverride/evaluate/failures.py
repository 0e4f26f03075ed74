"""Why something has no value."""

from enum import StrEnum
from typing import NamedTuple

from tfoverride.diagnostics import Label
from tfoverride.source import Span
from tfoverride.values.budget import LimitExceeded


class Kind(StrEnum):
    """Each is the name of the check that reports it."""

    REFERENCE = "invalid-reference"
    CYCLE = "reference-cycle"
    MODULE = "missing-module"
    REPETITION = "invalid-repetition"
    EXPRESSION = "failing-expression"
    VARIABLE = "invalid-variable-value"
    CONDITION = "failed-condition"
    EXPOSED = "exposed-value"
    LIMIT = "evaluation-limit"


class Failure(NamedTuple):
    """What the engine would refuse, or with `Kind.LIMIT` where tfoverride gave up.

    It is not `certain` in an instance that may not exist, or where a provider's schema could
    change a value that led to it. It is `root_only` if a called module would be allowed it, and
    `is_static` if it stands whatever the values and instances are.
    """

    kind: Kind
    message: str
    span: Span
    related: tuple[Label, ...] = ()
    help: str = ""
    certain: bool = True
    root_only: bool = False
    is_static: bool = False
    limit: LimitExceeded | None = None

    @property
    def reason(self) -> str:
        """For the unknown that takes the place of the value."""
        if self.limit:
            return self.message
        return f"evaluation fails at {self.span.place} ({self.message.partition(':')[0]})"


def gave_up(limit: LimitExceeded, span: Span) -> Failure:
    return Failure(Kind.LIMIT, limit.message, span, limit=limit)


class Refused(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def refuse(kind: Kind, message: str, span: Span, *related: Label, help: str = "") -> Refused:
    return Refused(Failure(kind, message, span, related, help))
