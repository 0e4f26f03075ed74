"""All that is known to be secret in one root."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from tfoverride.merge.model import Merge
from tfoverride.module.address import Address
from tfoverride.options import Options
from tfoverride.secrets.arguments import ModuleArguments, Revision, SettingKey, value_key
from tfoverride.secrets.exposure import Exposure, Secrets, has_one
from tfoverride.secrets.flows import Flows
from tfoverride.secrets.names import Secrecy, guess
from tfoverride.secrets.origins import Path
from tfoverride.secrets.private import PrivateFiles
from tfoverride.secrets.text import is_distinctive, is_ordinary
from tfoverride.secrets.unparsed import WORD
from tfoverride.values.value import Value
from tfoverride.workspace.base import Unreadable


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
        self._directory = revisions[0].root.directory
        self._ordinary_strings: set[str] = set()
        self._asked_settings: set[SettingKey] = set()

    @cached_property
    def flows(self) -> Flows:
        return Flows(self.revisions)

    @cached_property
    def _strings(self) -> frozenset[str]:
        """Those that are secret in any root."""
        return self.of_run.strings.union(filter(is_distinctive, self.flows.strings | self._of_unit))

    @cached_property
    def _masked_strings(self) -> frozenset[str]:
        """Also the common ones that are secret only in this root."""
        words = (word for directory, word in self.of_run.words if directory == self._directory)
        return self._strings.union(words, self._written_once(self._of_unit))

    @cached_property
    def _of_unit(self) -> set[str]:
        """The secrets among the inputs of a Terragrunt unit, which are values by now."""
        found: set[str] = set()
        for revision in self.revisions:
            for name, given in self.module(revision.root).inputs.items():
                if isinstance(given.written, Value):
                    key = value_key(revision.root.directory, Address("variable", (name,)))
                    is_secret = self.flows.is_whole_secret(key)
                    found.update(_secret_strings(name, given.written, is_secret))
        return found

    def _written_once(self, secrets: Iterable[str]) -> list[str]:
        """Those that no revision writes a second time, and that so are the secret wherever seen."""
        found = [each for each in secrets if not (is_ordinary(each) or each in self._strings)]
        for revision in self.revisions if found else ():
            counts = Counter(re.findall(WORD, "\n".join(self._texts_read(revision))))
            # A string is written at most as often as the rarest word in it.
            uses = {each: [counts[word] for word in re.findall(WORD, each)] for each in found}
            found = [each for each in found if min(uses[each], default=2) < 2]
        return found

    def _texts_read(self, revision: Revision) -> Iterator[str]:
        """Every text that a value of the root may have come from so far."""
        merges = revision.project.family(revision.root)
        yield from (file.source.text for merge in merges for file in merge.module.files)
        if given := self.module(revision.root).inputs:
            yield from (source.text for source in revision.inputs.sources)
            yield from (each.written for each in given.values() if isinstance(each.written, str))
        unit = revision.setup.unit
        for path in revision.files.opened.union(unit.files.opened if unit else ()):
            with suppress(Unreadable):
                yield revision.project.workspace.read(path).decode(errors="replace")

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

    def feeds_a_secret(self, key: SettingKey) -> bool:
        """Whether a secret may take its value from a setting, or from a part of it."""
        self._asked_settings.add(key)
        return bool(self.flows.paths(key)) or key in self._paths_of_run

    def paths(self, key: SettingKey, has_effect: Callable[[Path], object]) -> list[Path]:
        """Those parts, where a mask has an effect."""
        paths = filter(has_effect, self.flows.paths(key))
        own = [path for path in paths if not self.flows.is_spared(key, path)]
        return own + self._paths_of_run.get(key, [])

    def is_in(self, text: str) -> bool:
        """Whether `text` is a string that is secret elsewhere, or has one among its words."""
        if text in self._ordinary_strings:
            return False
        if text in self._moved_words:
            return True
        if self._generated and any(map(text.__contains__, self._generated)):
            return True
        if self._masked_strings and has_one(self._masked_strings, text):
            return True
        self._ordinary_strings.add(text)
        return False

    def exposure(self) -> Exposure:
        if not self._asked_settings and not self.evaluated:
            return Exposure()
        strings = self._strings.union(filter(is_distinctive, self.evaluated))
        # What the source shows to be secret has been followed back already.
        words = self._written_once(self.evaluated - self.flows.strings - strings)
        places = self.of_run.places | self.flows.places
        found = Secrets(strings, places, frozenset((self._directory, word) for word in words))
        asked = [key.shared_hash for key in self._asked_settings]
        return Exposure(found, list(self._ordinary_strings), asked)


def _secret_strings(name: str, value: Value, is_secret: bool = False) -> Iterator[str]:
    """The strings of a value that stand under a secret name, alone or in a list."""
    data = value.data
    if type(data) is dict:
        for key, element in data.items():
            yield from _secret_strings(key, element)
    elif type(data) is tuple:
        for element in data:
            yield from _secret_strings(name, element, is_secret)
    elif type(data) is str and (is_secret or guess(name) >= Secrecy.LIKELY):
        yield data
