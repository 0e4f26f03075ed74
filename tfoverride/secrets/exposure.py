"""How the roots of a run share what they find to be secret."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from tfoverride.records import Record

if TYPE_CHECKING:
    from tfoverride.secrets.flows import SettingPath

_SEPARATORS = r"""[\s"'=:@/,;&?]+"""


class Secrets(Record):
    """Secrets that hold for a whole run: strings, and places in modules that roots may share.

    `words` are too common to be secret in every root, so each has the directory of its own.
    """

    strings: frozenset[str] = frozenset()
    places: frozenset[SettingPath] = frozenset()
    words: frozenset[tuple[str, str]] = frozenset()

    def with_those_of(self, exposures: Sequence[Exposure]) -> Secrets:
        return Secrets(
            self.strings.union(*(each.found.strings for each in exposures)),
            self.places.union(*(each.found.places for each in exposures)),
            self.words.union(*(each.found.words for each in exposures)),
        )

    def may_be_in(self, exposure: Exposure) -> bool:
        """Whether the work on a root took one of these for ordinary."""
        unknown = {key.shared_hash for key, _ in self.places - exposure.found.places}
        if not unknown.isdisjoint(exposure.settings):
            return True
        strings = self.strings.union(word for _, word in exposure.found.words)
        return bool(strings) and any(has_one(strings, each) for each in exposure.strings)


class Exposure(Record):
    """The secrets that the work on one root found, and what it took for ordinary.

    Roots are worked on apart, perhaps at once, and few show another's secret. So each goes by its
    own, and those few are worked on again.
    """

    found: Secrets = Secrets()
    strings: Collection[str] = ()
    # The `shared_hash` of each key, since a run keeps this for every root.
    settings: Collection[int] = ()


def has_one(secrets: frozenset[str], text: str) -> bool:
    """Whether a text is one of the secrets, or has one among its words."""
    return text in secrets or not secrets.isdisjoint(re.split(_SEPARATORS, text))
