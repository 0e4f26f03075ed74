"""The files that Terragrunt hands to the engine: the source, the unit's own and generated ones."""

import os
from collections.abc import Collection, Iterator, Sequence

from tfoverride.diagnostics import Diagnostic, Label, Severity, error
from tfoverride.lang.functions.filesystem import alternatives
from tfoverride.module import discover
from tfoverride.records import Record, replace
from tfoverride.source import Source, Span
from tfoverride.terragrunt.files import Unavailable
from tfoverride.terragrunt.functions import flag_of, path_of, text_of
from tfoverride.terragrunt.generate import Generate
from tfoverride.terragrunt.source import Base, is_signed, leftovers
from tfoverride.values.budget import Budget
from tfoverride.workspace.base import EntryKind, Workspace
from tfoverride.workspace.overlay import LaidFile
from tfoverride.workspace.paths import glob_matches, is_inside, segments, shown_path
from tfoverride.workspace.working_copy import MissingFile, WorkingCopy

_NEVER_COPIED = (*discover.SKIPPED_DIRECTORIES, discover.STACK_DIRECTORY)


def unit_file(workspace: Workspace, directory: str) -> str | None:
    paths = (os.path.join(directory, name) for name in discover.UNIT_FILES)
    return next(filter(workspace.exists, paths), None)


def files_below(workspace: Workspace, top: str, skipped: str = "") -> Iterator[str]:
    """The files of a unit, by their paths from its top.

    Those of another unit are left out, and so is the directory that holds `skipped`.
    """
    for name, kind in workspace.entries(top).items():
        path = os.path.join(top, name)
        if kind is not EntryKind.DIRECTORY:
            yield name
            continue
        is_left_out = (
            name in _NEVER_COPIED or is_inside(skipped, path) or unit_file(workspace, path)
        )
        if not is_left_out and workspace.is_readable_directory(path):
            yield from (f"{name}/{below}" for below in files_below(workspace, path, skipped))


class CopyRules(Record):
    """The patterns of `include_in_copy` and `exclude_from_copy`."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def left_out(self, paths: Collection[str]) -> set[str]:
        """Which files Terragrunt does not copy, by their paths from the top of the copy."""
        # Terragrunt compares the start of a path, so that `a.tf` also excludes `a.tf.json`.
        excluded = tuple(_matching(self.exclude, paths))
        included = {*_matching(self.include, paths), discover.LOCK_FILE}
        hidden = {path for path in paths if "/." in f"/{path}"} - included
        return hidden | {path for path in paths if path.startswith(excluded)}


def _matching(patterns: Sequence[str], paths: Collection[str]) -> Iterator[str]:
    for pattern in patterns:
        for choice in alternatives(pattern, Budget()):
            at_or_below = (*segments(choice), "**")
            yield from (path for path in paths if glob_matches(at_or_below, segments(path)))


class WorkingDirectory:
    """The working directory that Terragrunt would fill for one unit. All paths are real.

    It starts as the source module, with the unit's files copied over it. `package` is the top of a
    local source, which is copied by the same rules.
    """

    def __init__(
        self,
        workspace: Workspace,
        unit: str,
        base: Base,
        rules: CopyRules | None = None,
        package: str | None = None,
    ) -> None:
        self.base = base
        self.why_unknown = ""
        self.why_no_variables = ""
        self.gaps: list[Diagnostic] = []
        self._workspace = workspace
        self._unit = unit
        self._laid: dict[str, LaidFile | Source] = {}
        self._removed = {os.path.join(base.directory, name) for name in discover.UNIT_FILES}
        rules = rules or CopyRules()
        if base.download and not base.is_fetched:
            self._removed.update(leftovers(workspace, base.directory))
        if package and rules.exclude:
            top = workspace.real_path(package)
            paths = [os.path.join(base.directory, n) for n in workspace.file_names(base.directory)]
            for module, found in discover.walk_modules(workspace, top, []):
                paths += [os.path.join(module, n) for n in filter(discover.split_name, found)]
            by_name = {os.path.relpath(path, top).replace(os.sep, "/"): path for path in paths}
            self._removed.update(map(by_name.__getitem__, rules.left_out(by_name)))
        if base.directory != self._unit and workspace.is_directory(self._unit):
            names = set(files_below(workspace, self._unit, base.directory))
            for name in names - rules.left_out(names) - set(discover.UNIT_FILES):
                original = shown_path(os.path.join(self._unit, name))
                location = os.path.normpath(os.path.join(base.directory, name))
                self._laid[location] = LaidFile(workspace, original)

    def generate(self, generate: Generate) -> None:
        path = generate.setting("path")
        name = path_of(path)
        disable = generate.setting("disable")
        if not name:
            if not flag_of(disable):
                cause = path.reason or generate.contents[0].value.reason or "it has no `path`"
                self._lacks("a generated file", cause, generate.at)
            return
        location = os.path.normpath(os.path.join(self.base.directory, name))
        if not is_inside(location, self.base.directory) or location == self.base.directory:
            # The engine does not look there.
            return
        name = os.path.basename(location)
        view = self.view()
        is_replaceable = not view.exists(location) or is_signed(view, location)
        if flag_of(disable):
            when = text_of(generate.setting("if_disabled"))
            if when == "remove" or (when == "remove_terragrunt" and is_replaceable):
                self._remove(location)
            return

        if_exists = generate.setting("if_exists")
        if view.exists(location) and text_of(if_exists) == "skip":
            return
        if not is_replaceable and text_of(if_exists) in ("error", "overwrite_terragrunt"):
            message = (
                f"Terragrunt refuses to generate {name}, because {view.origin(location)} exists"
            )
            help = "rename one of them, or change `if_exists`"
            self.gaps.append(error("terragrunt", message, generate.at, help=help))
            return
        try:
            if disable.reason or (if_exists.reason and view.exists(location)):
                raise Unavailable(disable.reason or if_exists.reason)
            self._laid[location] = generate.source(name)
        except Unavailable as cause:
            if name.endswith(discover.VARIABLE_SUFFIXES):
                self.why_no_variables = f"{name} is not known: {cause}"
                self._remove(location)
            else:
                note = _note(f"the generated {name}", str(cause), generate.at)
                self._laid[location] = MissingFile(note)

    def _remove(self, location: str) -> None:
        self._laid.pop(location, None)
        self._removed.add(location)

    def give_up(self, what: str, cause: Unavailable, at: Span) -> None:
        """Record that the module's own files cannot be had."""
        self.why_unknown = str(cause)
        if cause.error:
            self.gaps.append(cause.error)
        else:
            self._lacks(what, str(cause), at)

    def _lacks(self, what: str, cause: str, at: Span) -> None:
        note = _note(what, cause, at)
        # It sits where the user looks for a verdict.
        is_there = self._workspace.is_directory(self._unit)
        names = self._workspace.file_names(self._unit) if is_there else []
        if name := min(filter(discover.is_override, names), default=None):
            path = self._workspace.origin(shown_path(os.path.join(self._unit, name)))
            note = replace(note, at=Label(Span(Source(path, ""), 0, 0)), also=(note.at,))
        self.gaps.append(note)

    def view(self) -> WorkingCopy:
        laid = dict(self._laid)
        for number, gap in enumerate(self.gaps):
            # As a file that could not be read, it keeps a missing base from being an error.
            laid[os.path.join(self.base.directory, f"terragrunt-{number}.tf")] = MissingFile(gap)
        directory, download, _ = self.base
        return WorkingCopy(self._workspace, self._unit, directory, laid, self._removed, download)


def _note(what: str, cause: str, at: Span) -> Diagnostic:
    message = f"{what} is not available: {cause}"
    help = "what depends on it is not checked"
    return Diagnostic("base-unavailable", Severity.NOTE, message, Label(at), help=help)
