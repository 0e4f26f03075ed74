"""The roots of a run: which are loaded and in what order, and the secrets that they share."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from tfoverride.checks.run import codes
from tfoverride.diagnostics import UsageError
from tfoverride.engines import ENGINES, Engine
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.loader import Loader
from tfoverride.module.load import ParsedFiles
from tfoverride.options import Options
from tfoverride.records import Record, replace
from tfoverride.roots import select
from tfoverride.roots.changes import Reach
from tfoverride.roots.prescan import Prescan
from tfoverride.roots.settings import Environment
from tfoverride.roots.since import Change
from tfoverride.secrets.exposure import Exposure, Secrets
from tfoverride.wording import did_you_mean, listing
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import NamedByTarget
from tfoverride.workspace.paths import shown_path

if TYPE_CHECKING:
    from tfoverride.compare.root_change import RootChange


_Result = TypeVar("_Result")


class _Finished(Record):
    """What is kept of a root: the result of the work, and what it means for the modules called."""

    # One for each environment that is judged.
    results: list[Any]
    exposures: list[Exposure]
    environments: set[str]
    called: set[str]
    has_values: bool
    engine: str | None


# Like `map`, but it may share the roots among processes.
Spread: TypeAlias = Callable[[Callable[[str], _Finished], Sequence[str]], Iterable[_Finished]]


class Roots:
    """The roots of the files as they are or, with `change`, of two revisions of them.

    `--with` and `--without` apply to the module in `patched`.
    """

    def __init__(
        self,
        workspace: Workspace,
        options: Options,
        patched: str = ".",
        change: Change | None = None,
        spread: Spread = map,
        parsed: ParsedFiles | None = None,
    ) -> None:
        self._parsed = parsed or ParsedFiles()
        if change:
            workspace = NamedByTarget(change.new.workspace)
            options = replace(options, changed_files=change.paths)
        self.loader = Loader(workspace, options, patched, codes, self._parsed)
        self.workspace = self.loader.workspace
        self._spread = spread
        self.secrets = Secrets()
        self._holds_a_root = False
        self.revisions = None
        if change:
            # Only a comparison of two revisions pays for importing their code.
            from tfoverride.compare.revisions import Revisions

            self.revisions = Revisions(change, self.loader)

    def load(self, directory: str, engine: Engine | None = None) -> Configuration:
        """Read, parse and merge a root module and its children, in its first environment."""
        environments = self.loader.setups.environments(directory)
        chosen = next(filter(self._is_chosen, environments), None)
        if chosen is None:
            self._require_environment({each.name for each in environments})
        return self.loader.load(directory, engine, chosen)

    def pair(self, root: Configuration) -> RootChange | None:
        """A root with its other revision, if the run has two. Call it before any evaluation."""
        return self.revisions.pair(root) if self.revisions else None

    def each(
        self,
        directories: Iterable[str],
        work: Callable[[Configuration], _Result],
        in_process: bool = False,
        loader: Loader | None = None,
    ) -> list[_Result]:
        """Work on the modules that none of the others calls. The rest are judged through those.

        Each root is let go before the next is loaded, so a result must not refer to it. Unless
        `in_process` is set, `work` may run in a fork, and only its pickled result comes back.
        It runs again for a root that may have shown what turns out to be a secret.
        """
        loader = loader or self.loader
        done: dict[str, _Finished] = {}
        environments: set[str] = set()
        covered: set[str] = set()
        callers_engine: dict[str, Engine] = {}

        def is_root(directory: str) -> bool:
            if directory not in covered or not loader.setups.is_plain_module(directory):
                return True
            revisions = self.revisions
            return bool(revisions and revisions.counterparts.inferred.has_variable_file(directory))

        def loaded_family(directory: str) -> list[str]:
            return [merge.directory for merge in loader.load(directory).merges]

        def finish(directory: str) -> _Finished:
            return self._work_on(work, loader, directory, callers_engine.get(directory))

        spread: Spread = map if in_process else self._spread
        for rank in callers_first(loader.setups.prescan, directories, loaded_family):
            roots = list(filter(is_root, rank))
            for directory, finished in zip(roots, spread(finish, roots), strict=True):
                # The prescan misses a call whose source is computed.
                if not is_root(directory):
                    continue
                done[directory] = finished
                environments |= finished.environments
                if finished.has_values or not loader.options.values:
                    covered.update(finished.called)
                elif finished.engine:
                    # A caller that does not load gives its children no values, so each is a root.
                    callers_engine |= dict.fromkeys(finished.called, ENGINES[finished.engine])
        if loader.options.environment and (environments or not self.revisions):
            # A change may reach only roots that lack an environment which others have.
            self._require_environment(environments | loader.setups.environment_names)
        exposures = [each for finished in done.values() for each in finished.exposures]
        self.secrets = self.secrets.with_those_of(exposures)
        roots = [root for root in done if any(map(self.secrets.may_be_in, done[root].exposures))]
        done.update(zip(roots, spread(finish, roots), strict=True))
        return [result for finished in done.values() for result in finished.results]

    def each_revision(
        self, directories: Sequence[str], recursive: bool, work: Callable[[Configuration], _Result]
    ) -> list[_Result]:
        """Work on each root that a preview of these directories loads, at each of its revisions."""
        revisions = self.revisions
        sides = [self.loader, revisions.counterparts.old] if revisions else [self.loader]
        if not recursive:
            roots = [
                root
                for side in sides
                for root in side.setups.prescan.with_stacks_expanded(directories)
            ]
        elif revisions is None:
            roots = select.modules_below(self.workspace, directories, [])
        else:
            reached = revisions.reached(revisions.change.modules_below(directories, []))
            roots = [root for root, reach in reached.items() if reach is Reach.YES]
            for root in reached.keys() - roots:
                if revisions.reads_a_changed_file(self.loader.load(root).unmasked()):
                    roots.append(root)
        if revisions is None:
            return self.each(roots, work, in_process=True)

        def at_both(root: Configuration) -> list[_Result]:
            change = revisions.pair(root)
            return [work(change.old), work(change.new)]

        deleted = set(filter(revisions.change.deletes, roots))
        pairs = self.each(set(roots) - deleted, at_both, in_process=True)
        gone = self.each(deleted, work, True, revisions.counterparts.old)
        return [*chain.from_iterable(pairs), *gone]

    def _work_on(
        self,
        work: Callable[[Configuration], object],
        loader: Loader,
        directory: str,
        engine: Engine | None,
    ) -> _Finished:
        """Work on one root, in each of its environments."""
        environments: Sequence[Environment | None]
        if self.revisions is None:
            environments = [*loader.setups.environments(directory)] or [None]
        elif loader.options.is_old_revision:
            environments = self.revisions.counterparts.gone_environments(directory)
        else:
            environments = self.revisions.counterparts.environments(directory)
        names = {each.name for each in environments if each}
        finished = _Finished([], [], names, set(), False, None)
        for environment in environments:
            if self._is_chosen(environment) or not names:
                self.release_last()
                root = loader.load(directory, engine, environment)
                root.redactor.learn(self.secrets)
                finished.results.append(work(root))
                finished.exposures.append(root.redactor.exposure())
                finished.called.update(root.judged_directories)
                finished = replace(
                    finished, has_values=root.has_values, engine=root.root.engine.name
                )
                del root
        return finished

    def _require_environment(self, names: set[str]) -> None:
        """Raises `UsageError` if `--environment` is given, and is none of these."""
        name = self.loader.options.environment
        if name is not None and name not in names:
            hint = f"there are {listing(sorted(names))}" if names else "the settings name none"
            raise UsageError(f"there is no environment `{name}`; {did_you_mean(name, names, hint)}")

    def _is_chosen(self, environment: Environment | None) -> bool:
        name = self.loader.options.environment
        return name is None or (environment is not None and environment.name == name)

    def release_last(self) -> None:
        """This keeps memory level, however many roots there are."""
        if self._holds_a_root:
            self._parsed.forget_unused()
            # An evaluation refers to itself, and the command runs with the collector off.
            gc.collect(0)
        self._holds_a_root = True


def callers_first(
    prescan: Prescan, directories: Iterable[str], loaded_family: Callable[[str], Iterable[str]]
) -> list[list[str]]:
    """`directories` in ranks, so that a module calls only those of later ranks.

    The prescan also sees calls in comments, which can close a false cycle. `loaded_family`
    settles that: it gives the modules that one really calls, and is far slower.
    """
    real_path = prescan.workspace.real_path
    chosen = sorted(set(directories))
    if len(chosen) < 2:
        return [chosen]
    called = {}
    for directory in chosen:
        called[directory] = set(map(shown_path, prescan.family(real_path(directory))))
    for directory in _in_cycles(called):
        called[directory] = set(loaded_family(directory))
    return _ranks(called)


def _in_cycles(called: dict[str, set[str]]) -> list[str]:
    found = []
    for directory, family in called.items():
        if any(directory in called.get(other, ()) for other in family - {directory}):
            found.append(directory)
    return found


def _ranks(called: dict[str, set[str]]) -> list[list[str]]:
    """By the number of callers, then by name.

    Each set holds indirect calls too, so a module always has more callers than its callers have.
    """
    callers = dict.fromkeys(called, 0)
    for family in called.values():
        for directory in family:
            if directory in callers:
                callers[directory] += 1
    ordered = sorted(called, key=lambda directory: (callers[directory], directory.split("/")))
    return [list(rank) for _, rank in groupby(ordered, callers.get)]
