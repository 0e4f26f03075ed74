"""Evaluated nested blocks, and the `dynamic` blocks that generated them."""

from tfoverride.lang.scope import Scope
from tfoverride.records import Record
from tfoverride.syntax.body import Argument
from tfoverride.values.value import Value


class DynamicLoop(Record):
    """The `for_each` of a `dynamic` block, as it was evaluated."""

    argument: Argument
    scope: Scope
    collection: Value
    # Which of its setting's reads this `for_each` made.
    reads: slice


class NestedBlock(Record):
    """One nested block. A generated one has the `loop`, `key` and `element` that it came from."""

    value: Value
    loop: DynamicLoop | None = None
    key: Value | None = None
    element: Value | None = None
