"""The plan for a copy of a module, and of what it needs, that has no override files."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import filterfalse
from typing import NamedTuple

from tfoverride.errors import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.lang.files import FilePolicy
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.project import Project
from tfoverride.merge.sources import module_source
from tfoverride.module import discover
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.records import Record
from tfoverride.rewrite.errors import Refused
from tfoverride.rewrite.flatten import flatten
from tfoverride.rewrite.paths import Layout, is_never_copied, path_patterns
from tfoverride.source import Source, Span
from tfoverride.syntax.body import arguments_in
from tfoverride.values.value import Value
from tfoverride.wording import listing
from tfoverride.workspace.base import EntryKind
from tfoverride.workspace.git import GitError
from tfoverride.workspace.overlay import LaidFile, Overlay
from tfoverride.workspace.paths import (
    PATH_WORDS,
    glob_escaped,
    glob_matches,
    is_inside,
    join,
    shown_path,
)
from tfoverride.workspace.working_copy import MissingFile

# Stands in an output directory that lies inside its module. Users' directories hold this name.
MARKER = ".tfoverride-output"
_MARKER_TEXT = "`tfoverride merge --out` wrote this directory, and will not copy it again.\n"
# Only settings with such a name, or such text, are worth evaluating for their paths.
_MAY_HOLD_A_PATH = rf'\bpath\.|\./|file\w*\s*\(|({"|".join(PATH_WORDS)})s?"?\s*[=:]'


class OutputFile(NamedTuple):
    """A file to write, and the files that went into it. With no `text` it copies the first."""

    text: str | None
    sources: list[str]


class _Reach(Record):
    """The paths that a setting has file functions look at, and those that it may hand out."""

    at: Span
    read: set[str]
    given: set[str]


class Export:
    """All that is to be written to the output directory, by its path there.

    `directories` come with the path whose mode they take, and `links` with what they point to.
    Raises `MergeError`, `Refused`, or `UsageError` for a bad path.
    """

    def __init__(self, configuration: Configuration, out: str, origins: bool = False) -> None:
        self.configuration = configuration
        self.workspace = configuration.workspace
        root = self.workspace.real_path(configuration.root.directory)
        self.layout = layout = Layout(self.workspace, root, self.workspace.real_path(out))
        self.directories = {".": root}
        self.files: dict[str, OutputFile] = {}
        self.links: dict[str, str] = {}
        self.notes: list[str] = []

        modules = self._choose_modules()
        # A new evaluation, so that files which only a replaced value reads are not copied.
        reaches = _reaches(configuration.unmasked())
        layout.outside_files = self._outside_files(modules, reaches.values())
        for directory, merge in modules.items():
            self._add_module(directory, merge, origins)
        for path in (*self._below(root, self._is_copied), *sorted(layout.outside_files)):
            if not self._is_flattened(path):
                self._add_copy(path)
        self._require_the_same_paths(reaches)
        if is_inside(layout.out, root):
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

    def _outside_files(self, modules: dict[str, Merge], reaches: Iterable[_Reach]) -> set[str]:
        """The files that the modules from outside bring: those that are read, or named."""
        layout = self.layout
        paths = {path for each in reaches for path in each.read if self.workspace.is_file(path)}
        for directory, merge in modules.items():
            if layout.anchor_of(directory) != layout.root:
                paths.update(self._named_files(directory, merge))
        outside = (path for path in paths if layout.anchor_of(path) not in (None, layout.root))
        return set(filterfalse(self._is_flattened, outside))

    def _is_flattened(self, path: str) -> bool:
        """Whether this is a configuration file of a module that is written from its merge."""
        directory, name = os.path.split(path)
        is_named_so = directory in self.layout.modules and discover.split_name(name) is not None
        return is_named_so and not self.workspace.is_directory(path)

    def _below(self, directory: str, is_wanted: Callable[[str], bool]) -> Iterator[str]:
        """The wanted paths in a directory, and in the wanted directories below it."""
        try:
            entries = self.workspace.entries(directory)
        except OSError as problem:
            raise UsageError(f"cannot read {shown_path(directory)}: {problem.strerror}") from None
        for name, kind in sorted(entries.items()):
            path = os.path.join(directory, name)
            if not (is_never_copied(name) or path == self.layout.out) and is_wanted(path):
                yield path
                if kind is EntryKind.DIRECTORY:
                    yield from self._below(path, is_wanted)

    def _is_copied(self, path: str) -> bool:
        """All below the root is, but for an earlier output that the module has not come to call."""
        workspace = self.workspace
        is_marked = workspace.exists(os.path.join(path, MARKER)) and not workspace.is_link(path)
        if is_marked and not any(is_inside(module, path) for module in self.layout.modules):
            self.notes.append(f"left out {shown_path(path)}, an earlier output")
            return False
        return os.path.basename(path) != MARKER

    def _named_files(self, directory: str, merge: Merge) -> Iterator[str]:
        """The files and links below a module that its text names, whatever the inputs are."""
        entries = (entry for each in merge.targets.values() for entry in each.settings().values())
        for argument in arguments_in(item for entry in entries for item in entry.items):
            for use, pattern in path_patterns(argument.expr):
                if pattern is None:
                    self.notes.append(
                        f"{use.span.place}: this path may stand for any file of "
                        f"{merge.directory}, and only those known to be read were copied"
                    )
                else:
                    yield from self._matches(directory, pattern)

    def _matches(self, directory: str, pattern: tuple[str, ...]) -> Iterator[str]:
        """A directory stands for its files, and a link for all that lies behind it."""

        def names_of(path: str) -> tuple[str, ...]:
            return tuple(os.path.relpath(path, directory).split(os.sep))

        def is_on_the_way(path: str) -> bool:
            names = names_of(path)
            steps = (*pattern, "**")[: len(names)]
            if steps == tuple(map(glob_escaped, names)):
                return True
            # A file that may hold secrets is not copied on a guess.
            if names[-1].startswith(".env") or names[-1].endswith(discover.VARIABLE_SUFFIXES):
                return False
            return glob_matches(steps, names) and not self.workspace.is_ignored(path)

        for path in self._below(directory, is_on_the_way):
            is_match = self.workspace.is_file(path) and len(names_of(path)) >= len(pattern)
            if is_match or self.workspace.is_link(path):
                yield path

    def _add_module(self, directory: str, merge: Merge, origins: bool) -> None:
        module = merge.module
        notes = self.notes
        flat = flatten(merge, origins)
        notes += flat.notes
        self._add_copy(directory)
        ingredients = {file.name: [file.source] for file in module.base_files}
        names = {file.source: file.name for file in module.base_files}
        for target in merge.overridden:
            for base in target.bases:
                ingredients[names[base.source]] += [block.source for block in target.overrides]
        for name, text in flat.texts.items():
            path = os.path.join(directory, name)
            moved = Source(shown_path(self.layout.destination(path)), text)
            sources = ingredients.get(name) or [file.source for file in module.files]
            self._add_text(path, self.layout.repoint(moved, merge, notes), sources)

        unread = filter(discover.split_name, module.listing.unread)
        for name in (*module.listing.hidden_by, *unread):
            path = join(module.directory, name)
            notes.append(f"left out {path}, which {module.engine.title} does not read")
        for call in merge.of_type("module"):
            if module_source(call) is None:
                location = call.first_block.header.place
                notes.append(f"{location}: the source is computed, so that module is not flattened")

    def _add_copy(self, path: str) -> None:
        name = self.layout.name_in_out(path)
        if self.workspace.is_link(path):
            target = self.workspace.real_path(path)
            self.links[name] = self.layout.route(os.path.dirname(path), target)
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

    def _require_the_same_paths(self, original: dict[Hashable, _Reach]) -> None:
        """Evaluate the copy. A computed path is not re-pointed, so it may now lead elsewhere."""
        layout = self.layout

        def places(path: str) -> set[str]:
            return {path, layout.destination(path)} if layout.anchor_of(path) else {path}

        def is_outside_file(path: str) -> bool:
            return not is_inside(path, layout.root) and self.workspace.exists(path)

        read = {place for each in original.values() for path in each.read for place in places(path)}
        given = {key: list(filter(is_outside_file, each.given)) for key, each in original.items()}
        if not (read or any(given.values())):
            return
        copy = _Written(self).configuration()
        for key, new in _reaches(copy).items():
            # A pattern may come upon the files that only the copy has.
            added = {p for p in new.read if is_inside(p, layout.out) and copy.workspace.exists(p)}
            is_lost = any(new.given.isdisjoint(places(path)) for path in given.get(key, ()))
            if key in original and (is_lost or new.read - read - added):
                raise Refused(
                    f"{original[key].at.place}: `{original[key].at.text}` takes a path that leaves "
                    "the module, and in the copy it would lead elsewhere; write it as "
                    '"${path.module}/../name", or choose an OUT beside the module'
                )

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


class _Written(Overlay):
    """The files as they will be once an export is written."""

    def __init__(self, export: Export) -> None:
        self._original = export.configuration
        self._out = export.layout.out
        at = partial(os.path.join, self._out)
        self._links = {at(name): target for name, target in export.links.items()}
        disk = export.workspace.disk
        laid: dict[str, LaidFile | Source] = {}
        for name, (text, sources) in export.files.items():
            laid[at(name)] = LaidFile(disk, sources[0]) if text is None else Source(name, text)
        super().__init__(export.workspace, laid)

    def link_target(self, path: str) -> str | None:
        return self._links.get(self.location(path)) or super().link_target(path)

    def configuration(self) -> Configuration:
        """The copy, with the inputs of the original and all that the original may read."""
        original = self._original
        project = Project(self, original.root.engine, original.project.schemas)
        root = project.merge(shown_path(self._out))
        copy = Configuration(project, root, original.setup).unmasked()
        copy.inputs = original.inputs
        copy.files = FilePolicy(self, [*original.files.roots, self._out])
        return copy


def _reaches(configuration: Configuration) -> dict[Hashable, _Reach]:
    """Where the settings lead, with the present inputs."""
    files = configuration.files
    # The engine runs there, so that is where a provider starts a relative path.
    root = configuration.workspace.real_path(configuration.root.directory)
    found: dict[Hashable, _Reach] = {}
    for call in configuration.after.root.descendants():
        for target in call.merge.targets.values():
            hands_out = _hands_out(target)
            for slot, entry in target.settings().items():
                if not any(re.search(_MAY_HOLD_A_PATH, item.span.text) for item in entry.items):
                    continue
                settings = configuration.after.settings(call.path, target, slot)
                texts = (text for each in settings if hands_out for text in _strings(each.value))
                given = {os.path.normpath(os.path.join(root, text)) for text in texts}
                found[call.path, target.address, slot] = _Reach(entry.at, files.looked_at, given)
                files.looked_at = set()
    return found


def _hands_out(target: Target) -> bool:
    """Whether a block's values go to a provider, or to a module that is not looked into."""
    if target.address.type == "module":
        return not discover.is_local_source(module_source(target) or "")
    return target.address.type in (*RESOURCE_TYPES, "provider")


def _strings(value: Value) -> Iterator[str]:
    if isinstance(value.data, str):
        yield value.data
    for element in value.elements:
        yield from _strings(element)
