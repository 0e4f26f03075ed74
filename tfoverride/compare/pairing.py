"""Finds the old revision of each root, and compares the two."""

import os
from collections.abc import Sequence
from functools import cached_property

from tfoverride.compare.analysis import Analysis, compare_overrides
from tfoverride.compare.comparison import Impact
from tfoverride.compare.edits import module_edits
from tfoverride.compare.file_readers import file_readers, may_read
from tfoverride.compare.left_over import LeftOver, has_known_kind
from tfoverride.compare.masking import masked_edits
from tfoverride.compare.named_files import named_files
from tfoverride.compare.not_judged import Account, account_for
from tfoverride.compare.revisions import compare_revisions
from tfoverride.compare.root_change import RootChange
from tfoverride.compare.sharing import SharedBases
from tfoverride.diagnostics import UsageError, errors_in
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.loader import Loader
from tfoverride.evaluate.outputs import output_values
from tfoverride.module.discover import split_name
from tfoverride.options import Options
from tfoverride.roots.changes import ChangedFiles, Reach
from tfoverride.roots.environments import InferredEnvironments
from tfoverride.roots.path_reach import PathReach
from tfoverride.roots.settings import Environment
from tfoverride.roots.since import Change, NotJudged, despite_old_settings
from tfoverride.values.value import NULL, Value
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.git import GitError
from tfoverride.workspace.links import NamedByTarget
from tfoverride.workspace.paths import shown_path
from tfoverride.workspace.snapshot import empty_view


class Revisions:
    """The two sides of a change. `new` loads the roots of the later one."""

    def __init__(self, change: Change, new: Loader) -> None:
        self.change = change
        self._new = new
        self._files = ChangedFiles(change.new, change.paths)
        self._inferred = InferredEnvironments(change)
        has_var_file = any(option == "var-file" for option, _ in new.options.inputs)
        self._infers = new.options.infers_environments and not has_var_file
        self._shared_bases = SharedBases(change, new.load)
        new.output_values = self._planned_outputs

    @cached_property
    def old(self) -> Loader:
        return self._old_loader(self.change.old.workspace)

    @cached_property
    def _old_with_new_settings(self) -> Loader:
        return self._old_loader(self.change.old_with_new_settings())

    def _old_loader(self, view: Workspace) -> Loader:
        options = self._new.options._replace(is_old_revision=True, changed_files=frozenset())
        return self._new.over(NamedByTarget(view), options)

    def reached(self, modules: Sequence[str]) -> dict[str, Reach]:
        """Those of the modules that the change may reach."""
        # A variable file of the command line applies to every root.
        real_path = self.change.new.workspace.real_path
        for option, text in self._new.options.inputs:
            if option == "var-file" and real_path(text) in self.change.paths:
                return dict.fromkeys(modules, Reach.YES)
        reached = self.change.reached(modules)
        with_edited_file = self._inferred.roots_of_changed_files if self._infers else ()
        for directory in modules:
            if real_path(directory) in with_edited_file:
                reached[directory] = Reach.YES
            elif reached.get(directory) is not Reach.YES:
                reached[directory] = Reach.PERHAPS if self._within_reach(directory) else Reach.NO
        return {directory: reach for directory, reach in reached.items() if reach}

    def files_for(self, root: Configuration) -> ChangedFiles:
        """The changed files that a function of this root could read."""
        return ChangedFiles(self.change.new, self._within_reach(root.setup.name))

    def _nameable(self, directory: str) -> list[str]:
        return [path for path in self._within_reach(directory) if not has_known_kind(path)]

    def _within_reach(self, directory: str) -> list[str]:
        """The changed files, other than configuration, that a root's paths could lead to."""
        paths = self._path_reach
        if not paths.paths:
            return []
        real = self._new.workspace.real_path(directory)
        settings_file = self.change.new.settings_file(real)
        files = settings_file.for_module(real).input_files if settings_file else []
        if self._infers and real in self._inferred.roots_of_changed_files:
            files += [each.name for each in self._inferred.of(real)]
        inputs = [text for _, text in self._new.options.inputs]
        files += [text for option, text in self._new.options.inputs if option == "var-file"]
        variables = self._new.workspace.environment.items()
        inputs += [text for name, text in variables if name.startswith(("TF_VAR_", "TF_CLI_ARGS"))]
        return paths.of(real, [*inputs, *map(paths.text_of, files)])

    @cached_property
    def _path_reach(self) -> PathReach:
        others = [path for path in self.change.paths if not split_name(os.path.basename(path))]
        return PathReach(self.change.new, self.change.repository.root, others)

    def environments(self, directory: str) -> list[Environment | None]:
        """Those that a root has now. None stands for the root with no environment's files."""
        if listed := self._new.setups.environments(directory):
            return [*listed]
        inferred = [each for each in self._inferred_for(directory) if _has(self._new, each)]
        if not inferred:
            return [None]
        root = self._new.unmasked(self._new.load(directory))
        # With a value for every variable, it may well be planned with none of these files.
        if root.has_values and root.after.lacks_inputs:
            return [*inferred]
        return [None, *inferred]

    def gone_environments(self, directory: str) -> list[Environment | None]:
        """Those whose files are deleted. One that the settings merely leave out is not gone."""
        had = self._old_environments(directory)
        if self.change.deletes(directory):
            return [*had] or [None]
        names = {each.name for each in self._new.setups.environments(directory)}
        had = had or self._inferred_for(directory)
        return [each for each in had if each.name not in names and not _has(self._new, each)]

    def _inferred_for(self, directory: str) -> list[Environment]:
        return self._inferred.of(self._new.workspace.real_path(directory)) if self._infers else []

    def _old_environments(self, directory: str) -> list[Environment]:
        with despite_old_settings():
            return self.old.setups.environments(directory)
        return []

    def rule_out(self, root: Configuration) -> Account | None:
        """The account of a root that only a path may tie to the change, unless a function does."""
        probe = self._new.unmasked(root)
        if not probe.has_values:
            return self.account_for(RootChange(probe, probe), None)
        if may_read(file_readers(probe), self.files_for(root), probe):
            return None
        named = named_files(probe, self._nameable(root.setup.name))
        return Account((), named, self._with_other_inputs(root))

    def account_for(self, root: RootChange, impact: Impact | None) -> Account:
        account = account_for(self.change, root, impact, self._nameable(root.new.setup.name))
        return account._replace(unless_read=self._with_other_inputs(root.new))

    def _with_other_inputs(self, root: Configuration) -> list[NotJudged]:
        """What a root could name in an environment that we do not know of."""
        environment = root.setup.environment
        is_inferred = environment and environment.is_inferred and root.has_values
        if not (is_inferred and (files := self._nameable(root.setup.name))):
            return []
        return named_files(self._new.unmasked(self._new.load(root.setup.name)), files)

    def not_judged(
        self, top: str, modules: Sequence[str], accounts: Sequence[Account]
    ) -> tuple[NotJudged, ...]:
        """All that a run over these modules in `top` has left unjudged."""
        read = set[str]().union(*(account.read for account in accounts))
        real_path = self._new.workspace.real_path
        found = [each for account in accounts for each in account.not_judged]
        told = read | {each.file for each in found}
        found += [e for account in accounts for e in account.unless_read if e.file not in told]
        scope = list(map(real_path, modules))
        rest = LeftOver(self.change, self._inferred, self._new.options, scope)
        listed = rest.among(real_path(top), read, found)
        return tuple(sorted({each._replace(file=shown_path(each.file)) for each in listed}))

    def pair(self, root: Configuration) -> RootChange:
        """Load the other revision of a root, and compare the source of the two."""
        if root.options.is_old_revision:
            return self._compare_source(root, self._empty_like(root))
        name = root.setup.name
        environment = root.setup.environment
        is_new = not self.change.old.has_directory(self.old.workspace.real_path(name))
        if environment and not is_new:
            had = {each.name: each for each in self._old_environments(name)}
            # Settings that name an environment for the first time do not bring it into being.
            is_new = not (environment.name in had or _has(self.old, environment))
            environment = had.get(environment.name, environment)
        if is_new:
            return self._compare_source(self._empty_like(root), root)
        try:
            old = self.old.load(name, None, environment)
            problems = errors_in(old.merge_diagnostics)
            if root.options.values:
                problems += old.inputs.errors
        except GitError:
            raise
        except UsageError as problem:
            return self._source_only(root)._replace(old_problem=str(problem))
        change = self._compare_source(old, root)
        if problems:
            first = problems[0]
            return change._replace(old_problem=f"`{first.code}` at {first.at.span.place}")
        return change

    def compare(self, change: RootChange) -> tuple[Impact | None, Analysis]:
        """What the change does to a root's values, and the analysis that the checks judge."""
        impact = compare_revisions(change, self.files_for(change.either))
        analysis = compare_overrides(change.new, wants_effects=False)
        if impact is None:
            return None, analysis
        # What the change breaks counts, whether or not an override is near.
        found_by_either = [*impact.failures, *analysis.impact.failures]
        failures = list({(each.span, each.kind): each for each in found_by_either}.values())
        gave_up = analysis.impact.gave_up or impact.gave_up
        with_both = analysis.impact._replace(failures=failures, gave_up=gave_up)
        return impact, Analysis(change.new, with_both)

    def _planned_outputs(self, unit: Configuration) -> dict[str, Value]:
        """The outputs of a unit that others depend on, once the change is applied to it."""
        if not self._files.reach(unit.workspace.real_path(unit.setup.name)):
            return output_values(unit)
        change = self.pair(unit)
        impact = compare_revisions(change, self.files_for(unit))
        if impact is None or impact.gave_up or change.why_unknown:
            return output_values(unit)
        outputs = output_values(change.old)
        for effect in impact.effects:
            address, _ = effect.path[0]
            if address.type == "output":
                value = effect.arguments.get("value")
                outputs[address.names[0]] = (value and value.after) or NULL
        return outputs

    def _source_only(self, new: Configuration) -> RootChange:
        """The edits of a root whose old settings cannot be used, as far as today's tell."""
        try:
            old = self._old_with_new_settings.load(new.setup.name)
        except GitError:
            raise
        except UsageError:
            return RootChange(self._empty_like(new), new)
        return self._compare_source(old, new)

    def _compare_source(self, old: Configuration, new: Configuration) -> RootChange:
        new.redactor.share_secrets_with(old.redactor)
        if RootChange(old, new).is_one_sided:
            return RootChange(old, new)
        modules = module_edits(old, new)
        masked = masked_edits(old, new, modules)
        sharers = [self._shared_bases.sharers(new, edit) for edit in masked]
        return RootChange(old, new, modules, masked, sharers)

    def _empty_like(self, other: Configuration) -> Configuration:
        """A module with no files, in the place of a root that only the other side has."""
        disk = other.workspace.disk
        view = empty_view(disk, self.change.repository, disk.real_path(other.setup.name))
        options = Options(values=other.options.values, show_secrets=other.options.show_secrets)
        return self._new.over(view, options).load(other.setup.name, other.root.engine)


def _has(side: Loader, environment: Environment) -> bool:
    return all(map(side.setups.has, environment.var_files))
