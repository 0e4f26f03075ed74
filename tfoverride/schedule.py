"""The roots of a run: which are loaded and in what order, and the secrets that they share."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from tfoverride.checks.run import codes
from tfoverride.engines import ENGINES, Engine
from tfoverride.errors import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.loader import Loader
from tfoverride.module.load import ParsedFiles
from tfoverride.options import Options
from tfoverride.records import Record
from tfoverride.roots import select
from tfoverride.roots.changes import Reach
from tfoverride.roots.settings import Environment
from tfoverride.roots.since import Change
from tfoverride.secrets.exposure import Exposure, Secrets
from tfoverride.wording import did_you_mean, listing
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import shown_path

if TYPE_CHECKING:
    from tfoverride.compare.root_change import RootChange


_Result = TypeVar("_Result")


class _Finished(Record):
    """What is kept of a root: the result of the work, and what it means for the modules called."""

    # One for each environment that is judged.
    results: list[Any]
    exposures: list[Exposure]
    environments: list[str]
    called: list[str]
    # Its engine, if it has no values to give to those.
    failed_engine: str | None


class Scope(Record):
    """The modules of either revision at or below `top`, and those that the change may reach."""

    top: str
    modules: list[str]
    reached: dict[str, Reach]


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
        self._given = workspace
        if change:
            workspace = change.new.workspace
            workspace.disk.names_links_by_target = True
            options = options._replace(changed_files=change.paths)
        self._patched = patched
        self.loader = Loader(workspace, options, patched, codes, self._parsed)
        self.workspace = self.loader.workspace
        self.prescan = self.loader.setups.prescan
        self._spread = spread
        self._secrets = Secrets()
        self._finished: dict[tuple[object, Loader], dict[str, _Finished]] = {}
        self._holds_a_root = False
        self.revisions = None
        if change:
            # Only a comparison of two revisions pays for importing their code.
            from tfoverride.compare.revisions import Revisions

            self.revisions = Revisions(change, self.loader)

    def unmasked(self) -> Self:
        """The same run, but quicker, since it looks for no secret. Show none of its values."""
        options = self.loader.options._replace(show_secrets=True)
        change = self.revisions.change if self.revisions else None
        return type(self)(self._given, options, self._patched, change, map, self._parsed)

    def load(self, directory: str) -> Configuration:
        """Read, parse and merge a root module and its children, in its first environment."""
        environments = self.loader.setups.environments(directory)
        chosen = next(filter(self._is_chosen, environments), None)
        if chosen is None:
            self._require_environment({each.name for each in environments})
        return self.loader.load(directory, None, chosen)

    def pair(self, root: Configuration) -> RootChange | None:
        """A root with its other revision, if the run has two. Call it before any evaluation."""
        return self.revisions.pair(root) if self.revisions else None

    def scope(self, directory: str, recursive: bool, unreadable: list[OSError]) -> Scope:
        """What a run over two revisions takes of one directory, or also of those below it."""
        assert self.revisions
        change = self.revisions.change
        real = self.workspace.real_path(directory)
        if not change.old.has_directory(real):
            change.new.directory_named(directory)
        top = shown_path(real)
        modules, reached = [top], {top: Reach.YES}
        if recursive or select.is_stack(self.workspace, top):
            modules = change.modules_below([top], unreadable)
            reached = self.revisions.reached(modules)
        for name, old_name in self.revisions.counterparts.old_names.items():
            if name in reached or old_name in reached:
                reached |= dict.fromkeys((name, old_name), Reach.YES)
        return Scope(top, modules, reached)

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
        The same work runs again, in this call or a later one, only for a root that may have shown
        what turns out to be a secret.
        """
        loader = loader or self.loader
        finished = self._finished.setdefault((work, loader), {})
        roots: list[str] = []
        covered: set[str] = set()
        callers_engine: dict[str, Engine] = {}

        def is_root(directory: str) -> bool:
            if directory not in covered or not loader.setups.is_plain_module(directory):
                return True
            revisions = self.revisions
            return bool(revisions and revisions.counterparts.inferred.has_variable_file(directory))

        def work_on(directory: str) -> _Finished:
            return self._work_on(work, loader, directory, callers_engine.get(directory))

        def finish(some: list[str]) -> None:
            spread: Spread = map if in_process else self._spread
            finished.update(zip(some, spread(work_on, some), strict=True))

        for rank in _callers_first(loader, directories):
            finish([each for each in rank if each not in finished and is_root(each)])
            # This asks again, since the prescan misses a call whose source is computed.
            for directory in filter(is_root, rank):
                roots.append(directory)
                done = finished[directory]
                if done.failed_engine:
                    # A caller that does not load gives its children no values, so each is a root.
                    callers_engine |= dict.fromkeys(done.called, ENGINES[done.failed_engine])
                else:
                    covered.update(done.called)
        environments = {name for root in roots for name in finished[root].environments}
        if loader.options.environment and (environments or not self.revisions):
            # A change may reach only roots that lack an environment which others have.
            self._require_environment(environments | loader.setups.environment_names)
        exposures = [each for root in roots for each in finished[root].exposures]
        self._secrets = secrets = self._secrets.with_those_of(exposures)
        finish([root for root in roots if any(map(secrets.may_be_in, finished[root].exposures))])
        return [result for root in roots for result in finished[root].results]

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
        names = [each.name for each in environments if each]
        results, exposures, called, failed_engine = [], [], set(), None
        for environment in environments:
            if self._is_chosen(environment) or not names:
                self.release_last()
                root = loader.load(directory, engine, environment)
                root.redactor.learn(self._secrets)
                results.append(work(root))
                exposures.append(root.redactor.exposure())
                called.update(root.judged_directories)
                has_failed = loader.options.values and not root.has_values
                failed_engine = root.root.engine.name if has_failed else None
                del root
        return _Finished(results, exposures, names, list(called), failed_engine)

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


def _callers_first(loader: Loader, directories: Iterable[str]) -> list[list[str]]:
    """`directories` in ranks, so that a module calls only those of later ranks."""
    chosen = sorted(set(directories), key=lambda directory: directory.split("/"))
    if len(chosen) < 2:
        return [chosen]
    called = {}
    for directory in chosen:
        family = loader.setups.prescan.family(loader.workspace.real_path(directory))
        called[directory] = set(map(shown_path, family))
    # The prescan also sees calls in comments, which can close a false cycle. Loading settles that.
    for directory in _in_cycles(called):
        called[directory] = {merge.directory for merge in loader.load(directory).merges}
    # Each set holds indirect calls too, so a module always has more callers than its callers have.
    callers = Counter(chain.from_iterable(called.values()))
    chosen.sort(key=callers.__getitem__)
    return [list(rank) for _, rank in groupby(chosen, callers.__getitem__)]


def _in_cycles(called: dict[str, set[str]]) -> list[str]:
    found = []
    for directory, family in called.items():
        if any(directory in called.get(other, ()) for other in family - {directory}):
            found.append(directory)
    return found
