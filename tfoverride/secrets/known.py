"""All that is known to be secret in one root, and how the roots of a run share that."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from tfoverride.merge.model import Merge
from tfoverride.options import Options
from tfoverride.secrets.arguments import ModuleArguments, Revision, SettingKey
from tfoverride.secrets.flows import Flows
from tfoverride.secrets.origins import Path
from tfoverride.secrets.private import PrivateFiles
from tfoverride.secrets.shapes import is_distinctive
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
        return bool(self.strings) and any(_has_one(self.strings, each) for each in exposure.strings)


class Exposure(NamedTuple):
    """The secrets that the work on one root found, and what it took for ordinary.

    Roots are worked on apart, perhaps at once, and few show another's secret. So each goes by its
    own, and those few are worked on again.
    """

    found: Secrets = Secrets()
    strings: Collection[str] = ()
    settings: Collection[SettingKey] = ()


class KnownSecrets:
    """Answers for all the revisions of one root: what is secret in any is masked in all.

    `of_run` has what other roots found.
    """

    def __init__(self, revisions: Sequence[Revision], options: Options, of_run: Secrets) -> None:
        self.revisions = revisions
        self.private = PrivateFiles([each.project.workspace for each in revisions], options)
        self.of_run = of_run
        self._evaluated: set[str] = set()
        self._ordinary_strings: set[str] = set()
        self._asked_settings: set[SettingKey] = set()

    @cached_property
    def flows(self) -> Flows:
        return Flows(self.revisions)

    @cached_property
    def _strings(self) -> frozenset[str]:
        return self.of_run.strings.union(filter(is_distinctive, self.flows.strings))

    @cached_property
    def _paths_of_run(self) -> dict[SettingKey, list[Path]]:
        paths: dict[SettingKey, list[Path]] = {}
        for key, path in self.of_run.places:
            paths.setdefault(key, []).append(path)
        return paths

    @cached_property
    def _generated(self) -> set[str]:
        """The secrets that Terragrunt writes into generated files, perhaps inside other text."""
        sources = [file.source for each in self.revisions for file in each.root.module.files]
        return {
            s.text[start:end] for s in sources if s.generated for start, end in s.generated.secrets
        }

    def module(self, merge: Merge) -> ModuleArguments:
        modules = self.flows.modules
        if merge in modules.by_merge:
            return modules.by_merge[merge]
        owners = (each for each in self.revisions if merge in each.project.merges)
        return modules.add(next(owners, self.revisions[0]), merge)

    def paths(self, key: SettingKey) -> Collection[Path]:
        """The parts of a setting that a secret takes its value from."""
        self._asked_settings.add(key)
        return (*self.flows.secret_paths(key), *self._paths_of_run.get(key, ()))

    def is_in(self, text: str) -> bool:
        """Whether `text` is a string that is secret elsewhere, or has one among its words."""
        if text in self._ordinary_strings:
            return False
        if any(map(text.__contains__, self._generated)):
            return True
        if self._strings and _has_one(self._strings, text):
            return True
        self._ordinary_strings.add(text)
        return False

    def note(self, secrets: Iterable[str]) -> None:
        """Take in secrets that only evaluation has shown. They count when a root is done again."""
        self._evaluated.update(secrets)

    def exposure(self) -> Exposure:
        if not self._asked_settings and not self._evaluated:
            return Exposure()
        strings = self._strings.union(filter(is_distinctive, self._evaluated))
        found = Secrets(strings, self.of_run.places | self.flows.places)
        return Exposure(found, self._ordinary_strings, self._asked_settings)


def _has_one(secrets: frozenset[str], text: str) -> bool:
    return text in secrets or not secrets.isdisjoint(re.split(_SEPARATORS, text))
