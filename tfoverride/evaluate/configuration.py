"""A root module with all that it calls: merged, and ready to be evaluated."""

from functools import cached_property

from tfoverride.diagnostics import Diagnostic, errors_in
from tfoverride.errors import UsageError
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.inputs import Inputs, gather_inputs
from tfoverride.lang.files import FilePolicy
from tfoverride.lang.memo import Memo
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.project import Project
from tfoverride.merge.slots import Slot
from tfoverride.records import replace
from tfoverride.roots.setup import RootSetup
from tfoverride.secrets.redactor import Redactor
from tfoverride.values.value import Value


class Configuration:
    """One root module and its children, as one workspace has them.

    `before` evaluates it without any override file and `after` with them. Each works out only
    the values that it is asked for.
    """

    def __init__(self, project: Project, root: Merge, setup: RootSetup) -> None:
        self.project = project
        self.workspace = project.workspace
        self.root = root
        self.merges = project.family(root)
        self.setup = setup
        self.options = setup.options
        self.redactor = Redactor(self, setup.options)
        # The two sides have most of their text and values in common.
        self._memo = Memo()

    def unmasked(self) -> "Configuration":
        """A copy that is quicker to evaluate, since it looks for no secret. Show none of it."""
        options = self.options._replace(show_secrets=True)
        return Configuration(self.project, self.root, replace(self.setup, options=options))

    def share_with(self, other: "Configuration") -> None:
        """Pool secrets and results with another revision of the root, before any evaluation."""
        self.redactor.share_secrets_with(other.redactor)
        if other.root.engine is self.root.engine:
            other._memo = self._memo

    @cached_property
    def merge_diagnostics(self) -> list[Diagnostic]:
        found = [diagnostic for merge in self.merges for diagnostic in merge.diagnostics]
        return found + self.project.call_errors(self.root)

    @cached_property
    def has_values(self) -> bool:
        """Whether values are wanted and can be had. A module that does not load has none."""
        return self.options.values and not errors_in(self.merge_diagnostics)

    @property
    def has_overrides(self) -> bool:
        return any(merge.module.override_files for merge in self.merges)

    @property
    def judged_directories(self) -> list[str]:
        """The modules that need no analysis of their own once this one is made."""
        directories = [merge.directory for merge in self.merges]
        if self.setup.is_patch:
            # A patch is an option, and the module must also work without it.
            directories.remove(self.root.directory)
        return directories

    def require_whole(self) -> None:
        """Raises `UsageError` if a part of a Terragrunt unit cannot be had."""
        for note in self.root.module.unavailable:
            raise UsageError(f"{self.setup.name}: {note.message}")

    @cached_property
    def inputs(self) -> Inputs:
        inputs = gather_inputs(
            self.workspace,
            self.root.directory,
            self.root.engine,
            self.options.inputs,
            self.options.var_files,
            self.setup.unit,
        )
        # `--var` may set a variable that only the new revision declares.
        return replace(inputs, named=[]) if self.options.is_old_revision else inputs

    @cached_property
    def files(self) -> FilePolicy:
        """What file functions may read: the repository, or outside one the module."""
        repository = self.workspace.repository(self.root.directory)
        top = repository.root if repository else self.root.directory
        return FilePolicy(self.workspace, [top, *self.options.allow_read])

    @cached_property
    def before(self) -> Evaluation:
        return self._new_evaluation(Side.BEFORE)

    @cached_property
    def after(self) -> Evaluation:
        return self._new_evaluation(Side.AFTER)

    def evaluation(self, side: Side) -> Evaluation:
        return self.before if side is Side.BEFORE else self.after

    def value(
        self,
        merge: Merge,
        target: Target,
        slot: Slot,
        side: Side,
        path: tuple[str, ...] | None = None,
    ) -> Value | None:
        """The value of one setting, where it has exactly one.

        `path` picks a call of the module. By default that is the first.
        """
        if not self.has_values or target.entry(slot, side) is None:
            return None
        evaluation = self.evaluation(side)
        if path is None:
            path = evaluation.path_of(merge)
        if path is None:
            return None
        return evaluation.setting(path, target.address, slot)

    def _new_evaluation(self, side: Side) -> Evaluation:
        return Evaluation(
            self.project,
            self.root,
            side,
            self.inputs,
            files=self.files,
            impure=self.options.impure,
            mask=self.redactor.mark,
            markers=self.redactor.markers,
            memo=self._memo,
        )
