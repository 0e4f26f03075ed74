"""Why something has no value."""

from enum import StrEnum

from tfoverride.diagnostics import Label
from tfoverride.lang.errors import ErrorKind, EvalError, NoSuchFile
from tfoverride.merge.slots import Slot
from tfoverride.records import Record
from tfoverride.source import Span
from tfoverride.values.budget import LimitExceeded


class FailureKind(StrEnum):
    """The kinds of failure. Each value is the code of the check that reports it."""

    REFERENCE = "invalid-reference"
    CYCLE = "reference-cycle"
    MODULE = "missing-module"
    REPETITION = "invalid-repetition"
    EXPRESSION = "failing-expression"
    VARIABLE = "invalid-variable-value"
    CONDITION = "failed-condition"
    EXPOSED = "exposed-value"
    LIMIT = "evaluation-limit"


class Failure(Record):
    """Something that the engine would refuse, or a limit at which tfoverride gave up."""

    kind: FailureKind
    # The engine's words for the problem, and then ours.
    summary: str
    detail: str
    span: Span
    related: tuple[Label, ...] = ()
    help: str = ""
    # False in an instance that may not exist, and where a provider's schema could change a
    # value that led to the failure.
    certain: bool = True
    # A module that another one calls would be allowed this.
    root_only: bool = False
    # It stands whatever the values and instances are.
    is_static: bool = False
    limit: LimitExceeded | None = None
    # How an expression failed, if one did.
    error: ErrorKind | None = None
    # The path of a file that a function reads and that is not there.
    missing_file: str = ""
    # The block and the setting in which it arose. Whatever reads that setting fails with it.
    origin: tuple[str, Slot] | None = None

    @property
    def message(self) -> str:
        if self.detail:
            return f"{self.summary}: {self.detail}"
        return self.summary

    @property
    def reason(self) -> str:
        """The reason of the unknown that takes the place of the value."""
        if self.limit:
            return self.message
        return f"evaluation fails at {self.span.place} ({self.summary})"

    @property
    def lacks_file(self) -> bool:
        return bool(self.missing_file)

    def repeats(self, earlier: "Failure") -> bool:
        """Whether the same setting failed in the same way in another evaluation."""
        if self.lacks_file != earlier.lacks_file:
            return False
        return (self.kind, self.error, self.origin) == (earlier.kind, earlier.error, earlier.origin)


class EvaluationFailed(Exception):
    """Carries a failure up to the setting that is being worked out."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def failed(
    kind: FailureKind, summary: str, detail: str, span: Span, *related: Label, help: str = ""
) -> EvaluationFailed:
    return EvaluationFailed(Failure(kind, summary, detail, span, related, help))


def limit_failure(limit: LimitExceeded, span: Span) -> Failure:
    return Failure(FailureKind.LIMIT, limit.message, "", span, limit=limit)


def expression_failure(error: EvalError, span: Span) -> Failure:
    return Failure(
        FailureKind.EXPRESSION,
        error.summary,
        error.detail,
        span,
        error=error.kind,
        missing_file=error.path if isinstance(error, NoSuchFile) else "",
    )
