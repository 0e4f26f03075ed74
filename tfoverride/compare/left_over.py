"""The changed files that are left once each root has crossed off those that it reads."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from tfoverride.compare.edits import is_edited
from tfoverride.compare.not_judged import OTHER_PLAN, Account
from tfoverride.compare.revisions import Revisions
from tfoverride.compare.state import NEW_STATE
from tfoverride.module import discover
from tfoverride.providers.lock_file import LockFile
from tfoverride.records import replace
from tfoverride.roots.changes import has_known_kind
from tfoverride.roots.prescan import SETTINGS_FILE
from tfoverride.roots.since import NotJudged, despite_old_settings
from tfoverride.workspace.paths import is_inside, shown_path
from tfoverride.workspace.snapshot import why_unreadable

_OF_BACKEND = r"\.tfbackend$|backend.*\.hcl$|backend[^/]*\.(conf|config|cfg)$"
# Any other `.hcl` file may be Terragrunt's, or hold the settings of a backend.
_OTHER_TOOLS = r"(\.(tflint|tftest|tofutest|tfmock|pkr|pkrvars|nomad)|docker-bake.*)\.hcl$"


def _may_bear_on_infrastructure(path: str) -> bool:
    is_hcl = path.endswith(".hcl") and not re.search(_OTHER_TOOLS, path)
    return is_hcl or has_known_kind(path) or re.search(_OF_BACKEND, path) is not None


def all_not_judged(
    revisions: Revisions, top: str, modules: Sequence[str], accounts: Sequence[Account]
) -> tuple[NotJudged, ...]:
    """All that a run over these modules in `top` has left unjudged."""
    read = set[str]().union(*(account.read for account in accounts))
    found = [each for account in accounts for each in account.not_judged]
    told = read | {each.file for each in found}
    found += [each for account in accounts for each in account.unless_read if each.file not in told]
    listed = _LeftOver(revisions, modules).among(top, read, found)
    return tuple(sorted({replace(each, file=shown_path(each.file)) for each in listed}))


class _LeftOver:
    """Accounts for the files of a change that concern `modules`."""

    def __init__(self, revisions: Revisions, modules: Sequence[str]) -> None:
        self._change = revisions.change
        self._old = revisions.change.old.workspace
        self._new = revisions.change.new.workspace
        self._inferred = revisions.counterparts.inferred
        self._old_names = revisions.counterparts.old_names
        self._options = revisions.new.options
        self._modules = set(map(self._new.real_path, modules))

    def among(
        self, top: str, read: Collection[str], found: Iterable[NotJudged]
    ) -> Iterator[NotJudged]:
        """What the roots have `found`, and each file that none has `read`."""
        top = self._new.real_path(top)
        by_file: dict[str, list[NotJudged]] = {}
        for each in found:
            by_file.setdefault(each.file, []).append(each)
        for file in self._change.paths:
            is_told = file in read or file in by_file
            is_submodule = self._new.is_directory(file) and not self._new.is_link(file)
            if not is_told:
                is_relevant = is_submodule or _may_bear_on_infrastructure(file)
                if not (is_relevant and self._is_in_scope(file, top, is_submodule)):
                    continue
            if cause := why_unreadable(self._old, self._new, file):
                yield NotJudged(file, cause)
            elif is_told:
                yield from by_file.get(file, ())
            elif os.path.basename(file) == discover.LOCK_FILE:
                yield from self._lock_file(file)
            elif not is_submodule and is_edited(self._change, file):
                yield NotJudged(file, *self._why_unread(file))

    def _is_in_scope(self, file: str, top: str, is_submodule: bool) -> bool:
        if is_inside(file, top):
            return not (self._is_excluded(file, top) or self._is_of_another_environment(file))
        if is_submodule:
            called = (each for module in self._modules for each in self._change.new.family(module))
            return any(is_inside(module, file) for module in called)
        if not file.endswith(discover.VARIABLE_SUFFIXES) or self._inferred.is_loaded(file):
            return False
        if root := self._inferred.root_of(file):
            return root in self._modules and not self._is_of_another_environment(file)
        return any(self._inferred.concerns(file, module) for module in self._modules)

    def _is_excluded(self, file: str, top: str) -> bool:
        """A change cannot hide a file by excluding it at the same time."""
        directory = os.path.dirname(file)
        if directory == top or not self._change.new.is_excluded(directory, top):
            return False
        with despite_old_settings():
            return self._change.old.is_excluded(directory, top) or not self._old.exists(file)
        return True

    def _is_of_another_environment(self, file: str) -> bool:
        if self._options.environment is None or not file.endswith(discover.VARIABLE_SUFFIXES):
            return False
        return self._inferred.is_loaded(file) or self._inferred.root_of(file) is not None

    def _lock_file(self, file: str) -> Iterator[NotJudged]:
        directory = os.path.dirname(file)
        old_directory = self._old_names.get(shown_path(directory), directory)
        if not (self._old.is_directory(old_directory) and self._new.is_directory(directory)):
            return
        had = LockFile(self._old, os.path.join(old_directory, discover.LOCK_FILE)).selections
        has = LockFile(self._new, file).selections
        for source in had | has:
            old, new = (side[source].version if source in side else None for side in (had, has))
            if old and new and old != new:
                yield NotJudged(file, f"it takes {source} from {old} to {new}, {OTHER_PLAN}")
            elif new and not had:
                yield NotJudged(file, f"it locks {source} at {new}, {OTHER_PLAN}")
            elif not new and self._seems_to_use(directory, source.rpartition("/")[2]):
                reason = f"it no longer locks {source}, which may bring another version"
                yield NotJudged(file, f"{reason}, {OTHER_PLAN}")

    def _seems_to_use(self, root: str, provider: str) -> bool:
        prescan = self._change.new
        texts = (text for module in prescan.family(root) for text in prescan.texts(module).values())
        return any(f'"{provider}_'.encode() in text for text in texts)

    def _why_unread(self, file: str) -> tuple[str, str]:
        """The reason, and the way out."""
        directory, name = os.path.split(file)
        is_variables = name.endswith(discover.VARIABLE_SUFFIXES)
        if self._change.new.is_excluded(directory, directory):
            return "this change excludes it in the settings", "name its directory to judge it"
        root = self._inferred.root_of(file) if is_variables else None
        if is_variables and not self._inferred.is_loaded(file) and root in (None, *self._modules):
            return "no root loads it", (
                f"name it in {SETTINGS_FILE}, as `var-files` of `[module.environments.NAME]` "
                "under the root's `[[module]]`, or pass it with `--var-file`"
            )
        if re.search(_OF_BACKEND, file):
            return f"`init` may take it as the backend's settings; if so, {NEW_STATE}", ""
        if not self._new.exists(file) and directory in self._modules:
            return "it is deleted, and was not read", ""
        if name == SETTINGS_FILE:
            return "no module that was judged has these settings", ""
        if (root or directory) not in self._modules and has_known_kind(file):
            return "it is no part of the modules that were judged", "use -r, from higher up"
        if discover.split_name(name):
            return "the module's engine does not read it", "pass `--engine` for the other engine"
        return "no root reads it", ""
