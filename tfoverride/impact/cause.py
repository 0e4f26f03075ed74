"""The answer to "why does this differ between the two sides?"."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

from tfoverride.source import Span

# The address of each block where a difference starts, and the line to blame there.
Origins: TypeAlias = Mapping[str, Span]


class Cause(NamedTuple):
    """Why something may differ. With no origins it is false: the two sides are the same."""

    origins: Origins
    # It differs only if one of these instances is replaced. With none, there is no such condition.
    only_if_replaced: frozenset[str] = frozenset()
    # Every plan shows the difference.
    is_certain: bool = False

    def __bool__(self) -> bool:
        return bool(self.origins)

    def doubtful(self) -> "Cause":
        return Cause(self.origins, self.only_if_replaced)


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
    conditions = [cause.only_if_replaced for cause in real]
    if all(conditions):
        return Cause(origins, frozenset().union(*conditions))
    return Cause(origins, is_certain=any(cause.is_certain for cause in real))
