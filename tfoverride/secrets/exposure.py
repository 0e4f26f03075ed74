"""How the roots of a run share what they find to be secret."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tfoverride.secrets.arguments import SettingKey
    from tfoverride.secrets.trace import SettingPath

_SEPARATORS = r"""[\s"'=:@/,;&?]+"""


class Secrets(NamedTuple):
    """Secrets that hold for a whole run: strings, and places in modules that roots may share."""

    strings: frozenset[str] = frozenset()
    places: frozenset[SettingPath] = frozenset()

    def with_those_of(self, exposures: Sequence[Exposure]) -> Secrets:
        strings = self.strings.union(*(each.found.strings for each in exposures))
        return Secrets(strings, self.places.union(*(each.found.places for each in exposures)))

    def may_be_in(self, exposure: Exposure) -> bool:
        """Whether the work on a root took one of these for ordinary."""
        if any(key in exposure.settings for key, _ in self.places - exposure.found.places):
            return True
        return bool(self.strings) and any(has_one(self.strings, each) for each in exposure.strings)


class Exposure(NamedTuple):
    """The secrets that the work on one root found, and what it took for ordinary.

    Roots are worked on apart, perhaps at once, and few show another's secret. So each goes by its
    own, and those few are worked on again.
    """

    found: Secrets = Secrets()
    strings: Collection[str] = ()
    settings: Collection[SettingKey] = ()


def has_one(secrets: frozenset[str], text: str) -> bool:
    """Whether a text is one of the secrets, or has one among its words."""
    return text in secrets or not secrets.isdisjoint(re.split(_SEPARATORS, text))
