"""Enforces the evaluation limits of `tfoverride.limits`."""

from tfoverride import limits
from tfoverride.source import Span


class LimitExceeded(Exception):
    """A limit at which tfoverride gave up. The module may be valid, so it is no user's error."""

    def __init__(self, limit: int, unit: str) -> None:
        self.unit = unit
        self.message = f"evaluation stopped at the limit of {limit:,} {unit}"
        self.span: Span | None = None
        super().__init__(self.message)


class Budget:
    """The work that all the expressions of one evaluation may do between them."""

    __slots__ = ("left", "steps")

    def __init__(self, steps: int = limits.EVALUATION_STEPS) -> None:
        self.steps = self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise LimitExceeded(self.steps, "evaluation steps")


def too_deep() -> LimitExceeded:
    return LimitExceeded(limits.STACK_FRAMES, "nested evaluation steps")


def check_length(characters: int) -> None:
    if characters > limits.STRING_LENGTH:
        raise LimitExceeded(limits.STRING_LENGTH, "characters in a string")


def check_size(parts: int) -> None:
    if parts > limits.COLLECTION_SIZE:
        raise LimitExceeded(limits.COLLECTION_SIZE, "parts in a value")


def check_depth(levels: int) -> None:
    if levels > limits.NESTING:
        raise LimitExceeded(limits.NESTING, "levels of nesting")


def check_digits(digits: int) -> None:
    if digits > limits.NUMBER_DIGITS:
        raise LimitExceeded(limits.NUMBER_DIGITS, "digits in a number")


class Text:
    """A string under construction that stops before it outgrows the limit."""

    __slots__ = ("length", "parts")

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.length = 0

    def add(self, part: str) -> None:
        self.length += len(part)
        check_length(self.length)
        self.parts.append(part)

    def __str__(self) -> str:
        return "".join(self.parts)
