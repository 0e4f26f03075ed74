"""One root module and its children. Each part is worked out when it is first asked for."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from tfoverride.diagnostics import Diagnostic, UsageError, errors_in
from tfoverride.engines import ENGINES, Engine
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.project import Project
from tfoverride.merge.slots import Slot
from tfoverride.module import discover, git
from tfoverride.module.load import ConfigFile
from tfoverride.module.patch import Patch
from tfoverride.options import Options
from tfoverride.providers.schema import Schemas
from tfoverride.secrets import Secrets
from tfoverride.source import Span
from tfoverride.values.printing import to_inline
from tfoverride.values.value import Value

if TYPE_CHECKING:
    from tfoverride.evaluate.evaluation import Evaluation
    from tfoverride.evaluate.inputs import Inputs
    from tfoverride.impact.compare import Impact

MASK = "(sensitive)"


class Batch:
    """Analyses that share their options, and parse each module and the schema only once."""

    def __init__(self, options: Options, patched: str = ".") -> None:
        self.options = options
        self.patch = Patch(tuple(options.with_files), tuple(options.without_files), options.absent)
        self._patched = patched
        self._schemas = Schemas.load(options.schema) if options.schema else Schemas()
        self._projects: dict[Engine, tuple[Project, Secrets]] = {}
        self.tracked_files = cache(git.tracked_files)

    def analyse(self, directory: str) -> Analysis:
        directory = discover.shown_path(os.path.realpath(discover.require_directory(directory)))
        engine = self._engine(directory)
        if engine not in self._projects:
            project = Project(engine, self._schemas, self.patch, self._patched)
            self._projects[engine] = project, Secrets(project)
        return Analysis(self, directory, *self._projects[engine])

    def analyses(self, directories: Iterable[str]) -> Iterator[Analysis]:
        """A module that an earlier one calls is already covered, with its real inputs."""
        covered: set[str] = set()
        for directory in directories:
            if directory not in covered:
                analysis = self.analyse(directory)
                is_complete = analysis.has_values or not self.options.values
                covered.update(m.directory for m in analysis.merges[: None if is_complete else 1])
                yield analysis

    def _engine(self, directory: str) -> Engine:
        name = self.options.engine or os.environ.get("TFOVERRIDE_ENGINE")
        if not name:
            names = discover.file_names(directory) + self.patch.added_names
            return discover.detect_engine(directory, names)
        if name not in ENGINES:
            raise UsageError(f"the engine must be {' or '.join(ENGINES)}, not `{name}`")
        return ENGINES[name]


class Analysis:
    def __init__(self, batch: Batch, directory: str, project: Project, secrets: Secrets) -> None:
        self.options = batch.options
        self.batch = batch
        self.project = project
        self.secrets = secrets
        self.merge = project.merge(directory)
        self.merges = project.family(self.merge)

    @cached_property
    def merge_diagnostics(self) -> list[Diagnostic]:
        return [diagnostic for merge in self.merges for diagnostic in merge.diagnostics]

    @cached_property
    def has_values(self) -> bool:
        """A module that the engine would not load has no values to compare."""
        return self.options.values and not errors_in(self.merge_diagnostics)

    @cached_property
    def inputs(self) -> Inputs:
        from tfoverride.evaluate.inputs import gather_inputs

        merge = self.merge
        return gather_inputs(merge.directory, merge.engine, self.options.inputs, os.environ)

    @cached_property
    def before(self) -> Evaluation:
        return self._evaluation(Side.BEFORE)

    @cached_property
    def after(self) -> Evaluation:
        return self._evaluation(Side.AFTER)

    @cached_property
    def impact(self) -> Impact:
        from tfoverride.impact.compare import compare_sides

        return compare_sides(self.before, self.after, self.options.effects)

    def untracked_overrides(self, merge: Merge) -> list[ConfigFile]:
        """Those that git does not track. One that `--with` brings from elsewhere is only tried."""
        files = merge.module.override_files
        root = git.repository_root(merge.directory) if files else None
        tracked = self.batch.tracked_files(root) if root else None
        if tracked is None:
            return []
        homes = (git.real_location(discover.join(merge.directory, file.name)) for file in files)
        return [
            file
            for file, home in zip(files, homes, strict=True)
            if home not in tracked and home == git.real_location(file.source.path)
        ]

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
        """The value of one setting, where there is exactly one, by default in the first call."""
        if not self.has_values or target.entry(slot, side) is None:
            return None
        evaluation = self.evaluation(side)
        path = evaluation.path_of(merge) if path is None else path
        return None if path is None else evaluation.setting(path, target.address, slot)

    def masked(self, merge: Merge, target: Target, name: str, value: Value) -> Value:
        return value if self.options.show_secrets else self.secrets.mask(merge, target, name, value)

    def show(self, value: Value) -> str:
        return to_inline(value, self.options.show_secrets)

    def hidden(self, span: Span) -> list[tuple[int, int]]:
        return [] if self.options.show_secrets else self.secrets.ranges(span.in_file, self.merge)

    def text(self, span: Span) -> str:
        """Source text with its secrets masked, and LF line ends."""
        source, offset, end = span.in_file
        pieces = []
        for first, last in self.hidden(span):
            pieces += [source.text[offset : max(offset, first)], MASK]
            offset = min(last, end)
        return "".join([*pieces, source.text[offset:end]]).replace("\r\n", "\n")

    def _evaluation(self, side: Side) -> Evaluation:
        from tfoverride.evaluate.evaluation import Evaluation

        directory = self.merge.directory
        return Evaluation(
            self.project,
            self.merge,
            side,
            self.inputs,
            readable=[git.repository_root(directory) or directory, *self.options.allow_read],
            impure=self.options.impure,
            environment=os.environ,
            mask=self.masked,
        )


def analyse(directory: str, options: Options) -> Analysis:
    return Batch(options, directory).analyse(directory)
