"""How evaluation fails. No message holds a value."""

from tfoverride.source import Span


class EvalError(Exception):
    """The engine would refuse this expression. `summary` is in the engine's words."""

    def __init__(self, summary: str, detail: str = "", span: Span | None = None) -> None:
        super().__init__(f"{summary}: {detail}" if detail else summary)
        self.summary = summary
        self.detail = detail
        self.span = span


class BadReference(EvalError):
    """What a reference names is undeclared, or has failed itself.

    The engines find that before they evaluate, so `try`, `can`, `? :` and `&&` do not hide it.
    """
