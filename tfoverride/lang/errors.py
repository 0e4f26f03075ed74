"""How evaluation fails. No message holds a value."""

from enum import Enum

from tfoverride.source import Span
from tfoverride.values.unknown import Identity


class ErrorKind(Enum):
    """Why an expression fails. Decide by this, and never by the words of a message."""

    # Syntax, and what a constant may not do
    INVALID_EXPRESSION = "Invalid expression"
    INVALID_NUMBER = "Invalid number literal"
    VARIABLES_NOT_ALLOWED = "Variables not allowed"
    CALLS_NOT_ALLOWED = "Function calls not allowed"
    # References, attributes and indexes
    BAD_REFERENCE = "Invalid reference"
    ATTRIBUTE_OF_NULL = "Attempt to get attribute from null value"
    UNSUPPORTED_ATTRIBUTE = "Unsupported attribute"
    MISSING_MAP_ELEMENT = "Missing map element"
    INDEX_OF_NULL = "Attempt to index null value"
    INVALID_INDEX = "Invalid index"
    INDEX_PAST_END = "Index past the end of a list or a tuple"
    SPLAT_OF_NULL = "Splat of null value"
    # Objects and loops
    AMBIGUOUS_KEY = "Ambiguous attribute key"
    NULL_KEY = "Null value as key"
    INCORRECT_KEY_TYPE = "Incorrect key type"
    ITERATION_OVER_NULL = "Iteration over null value"
    NOT_ITERABLE = "Iteration over non-iterable value"
    NULL_FOR_CONDITION = "Condition is null"
    INVALID_FOR_CONDITION = "Invalid 'for' condition"
    INVALID_FOR_KEY = "Invalid object key"
    DUPLICATE_FOR_KEY = "Duplicate object key"
    # Operators, conditionals and templates
    INVALID_OPERAND = "Invalid operand"
    OPERATION_FAILED = "Operation failed"
    NULL_CONDITION = "Null condition"
    INCORRECT_CONDITION_TYPE = "Incorrect condition type"
    INCONSISTENT_RESULTS = "Inconsistent conditional result types"
    INVALID_INTERPOLATION = "Invalid template interpolation value"
    # Calls
    UNKNOWN_FUNCTION = "Call to unknown function"
    TOO_FEW_ARGUMENTS = "Not enough function arguments"
    TOO_MANY_ARGUMENTS = "Too many function arguments"
    INVALID_EXPANSION = "Invalid expanding argument value"
    INVALID_ARGUMENT = "Invalid function argument"
    CALL_FAILED = "Error in function call"
    # Type constraints
    INVALID_TYPE = "Invalid type specification"
    QUOTED_TYPE = "Invalid quoted type constraints"
    INVALID_OPTIONAL_DEFAULT = "Invalid default value for optional attribute"

    @property
    def summary(self) -> str:
        """The engine's words for it."""
        # The engines have no words of their own for this one, but we have to tell it apart.
        kind = ErrorKind.INVALID_INDEX if self is ErrorKind.INDEX_PAST_END else self
        return str(kind.value)


class EvalError(Exception):
    """An expression that the engine would refuse.

    `summary` is in the engine's words, and `detail` in ours.
    """

    def __init__(self, kind: ErrorKind, detail: str = "", span: Span | None = None) -> None:
        super().__init__()
        self.kind = kind
        self.summary = kind.summary
        self.detail = detail
        self.span = span
        # The identity of the whole expression that it makes fail.
        self.identity: Identity | None = None

    def __str__(self) -> str:
        if self.detail:
            return f"{self.summary}: {self.detail}"
        return self.summary


class NoSuchFile(EvalError):
    """A function reads a file that is not there. The engines have no kind of error for that."""

    def __init__(self, path: str, kind: ErrorKind, detail: str, span: Span | None) -> None:
        super().__init__(kind, detail, span)
        self.path = path


class BadReference(EvalError):
    """A reference to something that is undeclared, or that has itself failed.

    The engines find that before they evaluate, so `try`, `can`, `? :` and `&&` do not hide it.
    Whoever resolves the reference knows the cause, and so gives the summary.
    """

    def __init__(self, summary: str, detail: str = "", span: Span | None = None) -> None:
        super().__init__(ErrorKind.BAD_REFERENCE, detail, span)
        self.summary = summary
