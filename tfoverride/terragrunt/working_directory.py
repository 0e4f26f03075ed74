"""The files that Terragrunt hands to the engine: the source, the unit's own and generated ones."""

import os
from collections.abc import Iterator

from tfoverride.diagnostics import Diagnostic, Label, Severity, error
from tfoverride.module import discover
from tfoverride.source import Source, Span
from tfoverride.terragrunt.contents import generated_source
from tfoverride.terragrunt.files import Unavailable
from tfoverride.terragrunt.functions import text_of
from tfoverride.terragrunt.generate import Generate
from tfoverride.terragrunt.source import Base, is_signed, leftovers
from tfoverride.workspace.base import EntryKind, Workspace
from tfoverride.workspace.overlay import LaidFile
from tfoverride.workspace.paths import is_inside, shown_path
from tfoverride.workspace.working_copy import MissingFile, WorkingCopy

# The only hidden files that Terragrunt copies and that bear on the engine.
_COPIED_THOUGH_HIDDEN = (discover.LOCK_FILE,)


def is_unit(workspace: Workspace, directory: str) -> bool:
    return workspace.exists(os.path.join(directory, discover.TERRAGRUNT_FILE))


class WorkingDirectory:
    """The working directory that Terragrunt would fill for one unit. All paths are real."""

    def __init__(self, workspace: Workspace, unit: str) -> None:
        self.why_no_variables = ""
        self._workspace = workspace
        self._unit = unit
        self._base = Base(unit)
        self._laid: dict[str, LaidFile | Source] = {}
        self._removed: set[str] = set()
        self._gaps: list[Diagnostic] = []

    def start_from(self, base: Base) -> None:
        """Take the source module, and copy the unit's files over it."""
        self._base = base
        self._removed.add(os.path.join(base.directory, discover.TERRAGRUNT_FILE))
        if base.download:
            self._removed.update(leftovers(self._workspace, base.directory))
        if base.directory != self._unit:
            for path in self._own_files(self._unit):
                location = os.path.join(base.directory, os.path.relpath(path, self._unit))
                self._laid[location] = LaidFile(self._workspace, shown_path(path))

    def _own_files(self, directory: str) -> Iterator[str]:
        for name, kind in self._workspace.entries(directory).items():
            path = os.path.join(directory, name)
            is_hidden = name.startswith(".") and name not in _COPIED_THOUGH_HIDDEN
            if is_hidden or name == discover.TERRAGRUNT_FILE:
                continue
            if kind is not EntryKind.DIRECTORY:
                yield path
            elif self._is_part_of_unit(path):
                yield from self._own_files(path)

    def _is_part_of_unit(self, directory: str) -> bool:
        if is_inside(self._base.directory, directory) or is_unit(self._workspace, directory):
            return False
        return self._workspace.is_readable_directory(directory)

    def generate(self, generate: Generate) -> None:
        path = generate.setting("path")
        name = text_of(path)
        disable = generate.setting("disable")
        if not name or "\0" in name:
            if disable.data is not True:
                cause = path.reason or generate.contents[0].why_unknown or "it has no `path`"
                self.lacks("a generated file", Unavailable(cause), generate.at)
            return
        location = os.path.normpath(os.path.join(self._base.directory, name))
        if not is_inside(location, self._base.directory) or location == self._base.directory:
            # The engine does not look there.
            return
        name = os.path.basename(location)
        view = self._view(self._laid)
        is_replaceable = not view.exists(location) or is_signed(view, location)
        if disable.data is True:
            when = text_of(generate.setting("if_disabled"))
            if when == "remove" or (when == "remove_terragrunt" and is_replaceable):
                self._laid.pop(location, None)
                self._removed.add(location)
            return

        if_exists = generate.setting("if_exists")
        if view.exists(location) and text_of(if_exists) == "skip":
            return
        if not is_replaceable and text_of(if_exists) in ("error", "overwrite_terragrunt"):
            self._gaps.append(_conflict(name, view.origin(location), generate.at))
            return
        try:
            if disable.reason or (if_exists.reason and view.exists(location)):
                raise Unavailable(disable.reason or if_exists.reason)
            self._laid[location] = generated_source(name, generate.signed_contents)
        except Unavailable as cause:
            self._lay_unknown(location, cause, generate.at)

    def _lay_unknown(self, location: str, cause: Unavailable, at: Span) -> None:
        name = os.path.basename(location)
        if name.endswith(discover.VARIABLE_SUFFIXES):
            self.why_no_variables = f"{name} is not known: {cause}"
            self._laid.pop(location, None)
            self._removed.add(location)
        else:
            self._laid[location] = MissingFile(_note(f"the generated {name}", cause, at))

    def lacks(self, what: str, cause: Unavailable, at: Span) -> None:
        """Record that some of the module's ordinary files cannot be had."""
        note = _note(what, cause, at)
        # It sits where the user looks for a verdict.
        names = sorted(filter(discover.is_override, self._workspace.file_names(self._unit)))
        if names:
            path = shown_path(os.path.join(self._unit, names[0]))
            note = note._replace(at=Label(Span(Source(path, ""), 0, 0)), also=(note.at,))
        self._gaps.append(note)

    def refuse(self, problem: Diagnostic) -> None:
        self._gaps.append(problem)

    def view(self) -> WorkingCopy:
        laid = dict(self._laid)
        for number, gap in enumerate(self._gaps):
            # As a file that could not be read, it keeps a missing base from being an error.
            laid[os.path.join(self._base.directory, f"terragrunt-{number}.tf")] = MissingFile(gap)
        return self._view(laid)

    def _view(self, laid: dict[str, LaidFile | Source]) -> WorkingCopy:
        directory, download = self._base
        return WorkingCopy(self._workspace, self._unit, directory, laid, self._removed, download)


def _note(what: str, cause: Unavailable, at: Span) -> Diagnostic:
    message = f"{what} is not available: {cause}"
    help = "what depends on it is not checked"
    return Diagnostic("base-unavailable", Severity.NOTE, message, Label(at), help=help)


def _conflict(name: str, existing: str, at: Span) -> Diagnostic:
    message = f"Terragrunt refuses to generate {name}, because {existing} exists"
    return error("terragrunt", message, at, help="rename one of them, or change `if_exists`")
