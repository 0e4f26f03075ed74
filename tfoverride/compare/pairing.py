"""Compares each root that a change reaches with its old revision."""

import os
from collections.abc import Sequence
from functools import cached_property

from tfoverride.compare.analysis import Analysis, compare_overrides
from tfoverride.compare.comparison import Impact
from tfoverride.compare.counterparts import Counterparts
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
from tfoverride.roots.path_reach import PathReach
from tfoverride.roots.since import Change, NotJudged
from tfoverride.values.value import NULL, Value
from tfoverride.workspace.git import GitError
from tfoverride.workspace.paths import shown_path
from tfoverride.workspace.snapshot import empty_view


class Revisions:
    """The two sides of a change. `new` loads the roots of the later one."""

    def __init__(self, change: Change, new: Loader) -> None:
        self.change = change
        self._new = new
        self._files = ChangedFiles(change.new, change.paths)
        self.counterparts = Counterparts(change, new)
        self._inferred = self.counterparts.inferred
        self._shared_bases = SharedBases(change, new.load)
        new.output_values = self._planned_outputs

    @cached_property
    def _old_with_new_settings(self) -> Loader:
        return self.counterparts.old_loader(self.change.old_with_new_settings())

    def reached(self, modules: Sequence[str]) -> dict[str, Reach]:
        """Those of the modules that the change may reach.

        The new side is enough to tell: a call or a link that only the old side has was itself
        changed, in a module that the new side still reaches.
        """
        # A variable file of the command line applies to every root.
        real_path = self.change.new.workspace.real_path
        for option, text in self._new.options.inputs:
            if option == "var-file" and real_path(text) in self.change.paths:
                return dict.fromkeys(modules, Reach.YES)
        reached = {}
        for directory in modules:
            real = real_path(directory)
            if self._files.reach(real) is Reach.YES or self._inferred.has_changed_file(real):
                reached[directory] = Reach.YES
            elif self._within_reach(directory):
                reached[directory] = Reach.PERHAPS
        return reached

    def has_variable_file(self, directory: str) -> bool:
        return self._inferred.has_variable_file(self._new.workspace.real_path(directory))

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
        if self._inferred.has_changed_file(real):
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
        rest = LeftOver(self.change, self.counterparts, self._new.options, scope)
        listed = rest.among(real_path(top), read, found)
        return tuple(sorted({each._replace(file=shown_path(each.file)) for each in listed}))

    def pair(self, root: Configuration) -> RootChange:
        """Load the other revision of a root, and compare the source of the two."""
        if root.options.is_old_revision:
            return self._compare_source(root, self._empty_like(root))
        earlier = self.counterparts.earlier(root)
        if earlier is None:
            return self._compare_source(self._empty_like(root), root)
        name, environment = earlier
        try:
            old = self.counterparts.old.load(name, None, environment)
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
        new.share_with(old)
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
