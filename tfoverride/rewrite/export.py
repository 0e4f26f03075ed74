"""The plan for a copy of a module, and of what it needs, that has no override files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tfoverride.diagnostics import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge
from tfoverride.merge.sources import module_source
from tfoverride.module import discover
from tfoverride.rewrite.files_read import evaluated_files, named_files
from tfoverride.rewrite.flatten import flatten
from tfoverride.rewrite.layout import Layout, is_never_copied
from tfoverride.rewrite.paths import Relocation, repoint
from tfoverride.source import Source
from tfoverride.wording import listing
from tfoverride.workspace.base import EntryKind
from tfoverride.workspace.git import GitError
from tfoverride.workspace.paths import is_inside, join, shown_path
from tfoverride.workspace.working_copy import MissingFile

# Stands in an output directory that lies inside its module. Users' directories hold this name.
MARKER = ".tfoverride-output"
_MARKER_TEXT = "`tfoverride merge --out` wrote this directory, and will not copy it again.\n"


class OutputFile(NamedTuple):
    """A file to write, and the files that went into it. With no `text` it copies the first."""

    text: str | None
    sources: list[str]


class Export:
    """All that is to be written to the output directory, by its path there.

    `directories` come with the path whose mode they take, and `links` with what they point to.
    The configuration should be freshly loaded: every file that it has read counts as needed.
    Raises `MergeError` for a module that cannot be flattened, and `UsageError` for a bad path.
    """

    def __init__(self, configuration: Configuration, out: str, origins: bool = False) -> None:
        self.configuration = configuration
        self.workspace = configuration.workspace
        self.origins = origins
        root = self.workspace.real_path(configuration.root.directory)
        self.layout = Layout(self.workspace, root, self.workspace.real_path(out))
        self.directories = {".": root}
        self.files: dict[str, OutputFile] = {}
        self.links: dict[str, str] = {}
        self.notes: list[str] = []
        self._plan()

    def _plan(self) -> None:
        layout = self.layout
        modules = self._choose_modules()
        outside = [
            merge for path, merge in modules.items() if layout.anchor_of(path) != layout.root
        ]
        if outside:
            layout.outside_files.update(self._files_read(outside))
        for directory, merge in modules.items():
            self._add_module(directory, merge)
        for path in (*self._below_root(), *sorted(layout.outside_files)):
            self._add_copy(path)
        if is_inside(layout.out, layout.root):
            self.files[MARKER] = OutputFile(_MARKER_TEXT, [])
        self._name_foreign_files(list(modules.values()))
        self._keep_out_of_git()

    def _choose_modules(self) -> dict[str, Merge]:
        """Those to copy: one inside another that is copied, and one that an override reaches."""
        project = self.configuration.project
        local = project.local_family(self.configuration.root)
        merges = {self.workspace.real_path(merge.directory): merge for merge in local}
        # Sorted, so that a directory comes before the modules inside it.
        for directory in sorted(merges):
            family = project.local_family(merges[directory])
            has_overrides = any(member.module.override_files for member in family)
            if has_overrides or self.layout.anchor_of(directory):
                self.layout.add_module(directory)
        return {path: merge for path, merge in merges.items() if path in self.layout.modules}

    def _files_read(self, outside: list[Merge]) -> set[str]:
        """The files below these modules' directories that the configuration reads."""
        paths = set(filter(self.workspace.is_file, evaluated_files(self.configuration)))
        for merge in outside:
            paths.update(named_files(self.workspace, merge, self.notes))
        files = set()
        for path in paths:
            is_below_outside_module = self.layout.anchor_of(path) not in (None, self.layout.root)
            if is_below_outside_module and not self._is_flattened(path):
                files.add(path)
        return files

    def _is_flattened(self, path: str) -> bool:
        """Whether this is a configuration file of a module that is written from its merge."""
        directory, name = os.path.split(path)
        return directory in self.layout.modules and discover.split_name(name) is not None

    def _add_module(self, directory: str, merge: Merge) -> None:
        module = merge.module
        notes = self.notes
        flat = flatten(merge, self.origins)
        notes += flat.notes
        self._add_copy(directory)
        move = Relocation(self.workspace, self.layout, directory)
        ingredients = {file.name: [file.source] for file in module.base_files}
        names = {file.source: file.name for file in module.base_files}
        for target in merge.overridden:
            for base in target.bases:
                ingredients[names[base.source]] += [block.source for block in target.overrides]
        for name, text in flat.texts.items():
            path = os.path.join(directory, name)
            shown = shown_path(self.layout.destination(path))
            text = repoint(shown, text, module.grammar, move, notes)
            sources = ingredients.get(name) or [file.source for file in module.files]
            self._add_text(path, text, sources)

        unread = filter(discover.split_name, module.listing.unread)
        for name in (*module.listing.hidden_by, *unread):
            path = join(module.directory, name)
            notes.append(f"left out {path}, which {module.engine.title} does not read")
        for call in merge.of_type("module"):
            if module_source(call) is None:
                location = call.first_block.header.place
                notes.append(f"{location}: the source is computed, so that module is not flattened")

    def _below_root(self) -> Iterator[str]:
        """What is copied as it is from the root module's directory, and from those below it."""
        pending = [self.layout.root]
        while pending:
            directory = pending.pop()
            try:
                entries = self.workspace.entries(directory)
            except OSError as problem:
                shown = shown_path(directory)
                raise UsageError(f"cannot read {shown}: {problem.strerror}") from None
            for name, kind in sorted(entries.items()):
                path = os.path.join(directory, name)
                if is_never_copied(name) or name == MARKER or path == self.layout.out:
                    continue
                if kind is not EntryKind.DIRECTORY:
                    if not self._is_flattened(path):
                        yield path
                elif self._is_earlier_output(path):
                    self.notes.append(f"left out {shown_path(path)}, an earlier output")
                else:
                    yield path
                    pending.append(path)

    def _is_earlier_output(self, directory: str) -> bool:
        """One that the module has come to call is part of it, and does not count."""
        if not self.workspace.exists(os.path.join(directory, MARKER)):
            return False
        return not any(is_inside(module, directory) for module in self.layout.modules)

    def _add_copy(self, path: str) -> None:
        name = self.layout.name_in_out(path)
        if self.workspace.is_link(path):
            target = self.workspace.real_path(path)
            self.links[name] = self.layout.route_to_file(os.path.dirname(path), target)
        elif self.workspace.is_directory(path):
            # A directory that only a Terragrunt unit brings is made with the first of its files.
            if self.workspace.disk.is_directory(path):
                self.directories[name] = path
        elif self.workspace.is_file(path):
            generated = self.workspace.generated(path)
            if isinstance(generated, MissingFile):
                self.notes.append(f"left out {name}: {generated.cause.message}")
            elif generated:
                self._add_text(path, generated.text, [generated])
            else:
                original = self.workspace.real_path(self.workspace.origin(path))
                self.files[name] = OutputFile(None, [original])

    def _add_text(self, path: str, text: str, sources: list[Source]) -> None:
        paths = [source.path for source in sources]
        if (unit := self.configuration.setup.unit) and any(each.generated for each in sources):
            paths += sorted(unit.looked_at)
        paths = list(filter(self.workspace.disk.is_file, dict.fromkeys(paths)))
        self.files[self.layout.name_in_out(path)] = OutputFile(text, paths)

    def _keep_out_of_git(self) -> None:
        """What git ignores or encrypts must not reach a commit by way of its copy."""
        disk = self.workspace.disk
        files = self.files
        private = []
        # Where git does not work, as in a CI job's container, it commits nothing either.
        with suppress(GitError):
            for name, file in files.items() if disk.repository(self.layout.out) else ():
                if any(disk.is_ignored(path) or disk.is_encrypted(path) for path in file.sources):
                    private.append(name)
        if private:
            own = files.get(".gitignore", OutputFile("", []))
            text = disk.source(own.sources[0]).text + "\n" if own.sources else ""
            for name in private:
                text += "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", name.replace(os.sep, "/")) + "\n"
            files[".gitignore"] = own._replace(text=text)
            self.notes.append(f"its .gitignore names what is private: {listing(private, 3)}")

    def _name_foreign_files(self, merges: list[Merge]) -> None:
        """Note each file whose content comes from outside the repository, or else the module."""
        root = self.configuration.root.directory
        repository = self.workspace.repository(root)
        top = repository.root if repository else self.layout.root
        boundary = "the repository" if repository else f"the module {root}"
        sources = [file.source.path for merge in merges for file in merge.module.files]
        # A configuration file that is a link is written as a file, with its target's content.
        taken = {self.workspace.real_path(path) for path in sources}
        taken.update(file.sources[0] for file in self.files.values() if file.text is None)
        for path in sorted(taken):
            if not is_inside(path, top):
                self.notes.append(f"took {shown_path(path)} from outside {boundary}")
