"""Compares each root that a change reaches with its old revision."""

from collections.abc import Sequence

from tfoverride import limits
from tfoverride.compare.analysis import Analysis, compare_overrides
from tfoverride.compare.comparison import Impact
from tfoverride.compare.counterparts import Counterparts
from tfoverride.compare.edits import module_edits
from tfoverride.compare.file_readers import file_readers, may_read
from tfoverride.compare.masking import SharedBases, masked_edits
from tfoverride.compare.root_change import RootChange, compare_revisions
from tfoverride.diagnostics import errors_in
from tfoverride.errors import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.loader import Loader, output_values
from tfoverride.options import Options
from tfoverride.records import replace
from tfoverride.roots.changes import ChangedFiles, Reach
from tfoverride.roots.path_reach import PathReach
from tfoverride.roots.since import Change
from tfoverride.values.value import NULL, Value
from tfoverride.workspace.git import GitError
from tfoverride.workspace.snapshot import empty_view


class Revisions:
    """The two sides of a change. `new` loads the roots of the later one."""

    def __init__(self, change: Change, new: Loader) -> None:
        self.change = change
        self.new = new
        self.counterparts = Counterparts(change, new)
        self.paths = PathReach(change, new.options, self.counterparts.inferred)
        self._files = ChangedFiles(change.new, change.paths)
        self._shared_bases = SharedBases(change, new.load)
        new.output_values = self._planned_outputs

    def reached(self, modules: Sequence[str]) -> dict[str, Reach]:
        """Those of the modules that the change may reach.

        The new side is enough to tell: a call or a link that only the old side has was itself
        changed, in a module that the new side still reaches.
        """
        # A variable file of the command line applies to every root.
        real_path = self.change.new.workspace.real_path
        if not self.change.paths.isdisjoint(map(real_path, self.new.options.given_files)):
            return dict.fromkeys(modules, Reach.YES)
        inferred = self.counterparts.inferred
        reached = {}
        for directory in modules:
            real = real_path(directory)
            if self._files.reach(real) is Reach.YES or inferred.has_changed_file(real):
                reached[directory] = Reach.YES
            elif self.paths.of(directory) or self.paths.may_read_configuration(directory):
                reached[directory] = Reach.PERHAPS
        return reached

    def files_for(self, root: Configuration) -> ChangedFiles:
        """The changed files that a function of this root could read."""
        readers = file_readers(root.after) if root.has_values else []
        # Configuration changes in nearly every commit, so only these few are evaluated for it.
        readers = [reader for reader in readers if reader.may_read_configuration]
        with limits.deep_stack():
            if readers and may_read(readers, self._files, root):
                return self._files
        return ChangedFiles(self.change.new, self.paths.of(root.setup.name))

    def reads_a_changed_file(self, root: Configuration) -> bool:
        """For a root that only a path may tie to the change. This evaluates it."""
        return root.has_values and may_read(file_readers(root.after), self.files_for(root), root)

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
            return replace(self._source_only(root), old_problem=str(problem))
        change = self._compare_source(old, root)
        if problems:
            first = problems[0]
            return replace(change, old_problem=f"`{first.code}` at {first.at.span.place}")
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
        with_both = replace(analysis.impact, failures=failures, gave_up=gave_up)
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
            loader = self.counterparts.old_loader(self.change.old_with_new_settings())
            old = loader.load(new.setup.name)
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
        return self.new.over(view, options).load(other.setup.name, other.root.engine)
