"""The answer to "why does this differ between the two sides?"."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

from tfoverride.source import Span

# The address of each block where a difference starts, and the line to blame there.
Origins: TypeAlias = Mapping[str, Span]
# Past this many instances a condition names their blocks. Each of thousands of effects could
# otherwise name thousands of instances.
_MOST_INSTANCES = 32


class Condition(NamedTuple):
    """That an instance is replaced. If `address` is that of its `block`, any instance will do."""

    address: str
    block: str


class Cause(NamedTuple):
    """Why something may differ. With no origins it is false: the two sides are the same."""

    origins: Origins
    # It differs only if one of these holds. With none, it needs no replacement.
    conditions: frozenset[Condition] = frozenset()
    # Every plan shows the difference.
    is_certain: bool = False

    def __bool__(self) -> bool:
        return bool(self.origins)

    @property
    def only_if_replaced(self) -> frozenset[str]:
        return frozenset(condition.address for condition in self.conditions)

    def doubtful(self) -> "Cause":
        return Cause(self.origins, self.conditions)


NO_CAUSE = Cause({})


def any_of(causes: Iterable[Cause]) -> Cause:
    """The cause of something that differs as soon as one of several others does."""
    real = [cause for cause in causes if cause]
    if not real:
        return NO_CAUSE
    if len(real) == 1:
        return real[0]
    origins: dict[str, Span] = {}
    for cause in real:
        origins.update(cause.origins)
    if not all(cause.conditions for cause in real):
        return Cause(origins, is_certain=any(cause.is_certain for cause in real))
    conditions = {condition for cause in real for condition in cause.conditions}
    if len(conditions) > _MOST_INSTANCES:
        conditions = {Condition(condition.block, condition.block) for condition in conditions}
    return Cause(origins, frozenset(conditions))
