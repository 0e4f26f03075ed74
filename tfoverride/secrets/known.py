"""All that is known to be secret in one root."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

from tfoverride.merge.model import Merge
from tfoverride.options import Options
from tfoverride.secrets.arguments import ModuleArguments, Revision, SettingKey
from tfoverride.secrets.exposure import Exposure, Secrets, has_one
from tfoverride.secrets.flows import Flows
from tfoverride.secrets.origins import Path
from tfoverride.secrets.private import PrivateFiles
from tfoverride.secrets.shapes import is_distinctive, is_ordinary


class KnownSecrets:
    """Answers for all the revisions of one root: what is secret in any is masked in all.

    `of_run` has what other roots found.
    """

    def __init__(self, revisions: Sequence[Revision], options: Options, of_run: Secrets) -> None:
        self.revisions = revisions
        self.private = PrivateFiles([each.project.workspace for each in revisions], options)
        self.of_run = of_run
        # The secrets that evaluation has shown. They count when the root is worked on again.
        self.evaluated: set[str] = set()
        self._ordinary_strings: set[str] = set()
        self._asked_settings: set[SettingKey] = set()

    @cached_property
    def flows(self) -> Flows:
        return Flows(self.revisions)

    @cached_property
    def _strings(self) -> frozenset[str]:
        return self.of_run.strings.union(filter(is_distinctive, self.flows.strings))

    @cached_property
    def _moved_words(self) -> set[str]:
        """Common words that one revision has only as a secret, and the other has as none."""
        if len(self.revisions) == 1 or not self.flows.literals:
            return set()
        secret_in: set[str] = set()
        only_secret = set()
        for revision in self.revisions:
            merges = revision.project.family(revision.root)
            sources = {file.source for merge in merges for file in merge.module.files}
            uses = Counter(each.span.text for each in self.flows.literals if each.source in sources)
            secret_in ^= set(uses)
            for text, count in uses.items():
                if sum(source.text.count(text) for source in sources) == count:
                    only_secret.add(text)
        words = (text.strip('"') for text in secret_in & only_secret)
        return {word for word in words if not is_ordinary(word)}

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
        if text in self._moved_words or any(map(text.__contains__, self._generated)):
            return True
        if self._strings and has_one(self._strings, text):
            return True
        self._ordinary_strings.add(text)
        return False

    def exposure(self) -> Exposure:
        if not self._asked_settings and not self.evaluated:
            return Exposure()
        strings = self._strings.union(filter(is_distinctive, self.evaluated))
        found = Secrets(strings, self.of_run.places | self.flows.places)
        return Exposure(found, self._ordinary_strings, self._asked_settings)
