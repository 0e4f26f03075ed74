"""The patch that retires override files: it folds them into their bases, and deletes them.

Whatever else reads the changed files is merged before and after, and must come out the same.
"""

import os
import re
from collections.abc import Hashable, Iterator

from tfoverride.alignment import changed_runs
from tfoverride.diagnostics import errors_in
from tfoverride.engines import ENGINES, OPENTOFU, Engine
from tfoverride.errors import UsageError
from tfoverride.merge.model import Merge, Side
from tfoverride.merge.project import Project
from tfoverride.module import discover
from tfoverride.module.resolver import is_download
from tfoverride.options import Options
from tfoverride.records import Record, replace
from tfoverride.rewrite.annotate import PREFIX, annotate, overriding_files
from tfoverride.rewrite.errors import Refused
from tfoverride.rewrite.flatten import flatten
from tfoverride.roots.prescan import Prescan
from tfoverride.roots.setup import with_trial_files
from tfoverride.source import Source
from tfoverride.syntax.equivalence import meaning
from tfoverride.values.printing import to_console
from tfoverride.values.types import without_optional
from tfoverride.wording import listing
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.git import Mode
from tfoverride.workspace.overlay import Overlay
from tfoverride.workspace.paths import is_inside, join, shown_path

_READ_BY_OTHERS = 0o044
_CONTEXT = 3
_NO_FILE = "/dev/null"
_NO_NEWLINE = "\n\\ No newline at end of file\n"
# Git ends a line at LF only. A CR is part of the line's text.
_LINE = r"[^\n]*\n|[^\n]+"
_PLAIN_PATH = rb"[\w./+@=~-]+"


class FileChange(Record):
    """The text of a file before and after, or None where there is no file.

    The text of a symbolic link is its target.
    """

    path: str
    old: str | None
    new: str | None
    mode: Mode = Mode.FILE


class Patch:
    """The diff for a module and its local children, and notes for the person who applies it.

    The files of `--without` stay, and so do private ones that `--with` does not name. All paths
    are locations. Raises `Refused` or `MergeError`.
    """

    def __init__(self, project: Project, root: Merge, chosen: Options, origins: bool) -> None:
        self.project = project
        self.root = root
        self.origins = origins
        self.disk = project.workspace.disk
        self.repository = self.disk.repository(root.directory)
        self.named = set(map(self.disk.location, chosen.with_files))
        self.wanted = with_trial_files(self.disk, root.directory, chosen._replace(with_files=()))
        self.changes: dict[str, FileChange] = {}
        self.staying: list[str] = []
        self.notes: list[str] = []
        self.text = self._diff()

    def _diff(self) -> str:
        for merge in self.project.family(self.root):
            if not merge.module.override_files:
                continue
            keeps = f"{merge.directory} keeps its override files"
            site = self.project.site(merge.directory)
            if site.is_remote or site.package or is_download(self.disk, merge.directory):
                self.notes.append(f"{keeps}: it is a downloaded copy")
            elif self.disk.repository(merge.directory) is not self.repository:
                self.notes.append(f"{keeps}: it is not in this repository")
            else:
                self._fold(merge)
        for path in sorted(self.named - {c.path for c in self.changes.values() if c.new is None}):
            raise UsageError(f"--with {shown_path(path)}: name an override file that is to go")
        if not self.changes:
            self.notes.append("no override file is folded in, so the patch is empty")
            return ""

        here = self.disk.real_path(".")
        directories = set(map(os.path.dirname, self.changes))
        are_below_here = all(is_inside(directory, here) for directory in directories)
        top = here if are_below_here else os.path.commonpath(list(directories))
        if self.repository:
            # Git reads these paths from the top of the repository, wherever `git apply` runs.
            top = self.repository.root
        self._require_the_same(top, [])
        if untracked := list(filter(self.disk.is_untracked, self.staying)):
            # Every other clone lacks these.
            self._require_the_same(top, untracked)
        if not (are_below_here and is_inside(here, top)):
            self.notes.append(
                f"apply this with `git -C {shown_path(top)} apply`, "
                "since git passes over the files outside its working directory"
            )
        return "".join(git_diff(change, top) for change in self.changes.values())

    def _fold(self, merge: Merge) -> None:
        disk = self.disk
        directory = disk.real_path(merge.directory)
        for file in merge.module.files:
            path = join(directory, file.name)
            if disk.location(file.source.path) != path or not disk.exists(path):
                reason = f"{file.source.path} is not in {merge.directory}, but is laid over it"
                raise Refused(f"{reason}; `merge --out` writes the merged module")
        engines = self._engines(disk, directory)
        names = sorted(disk.file_names(directory))
        overrides = [n for n in names if any(discover.is_override(n, each) for each in engines)]
        paths = [join(directory, name) for name in overrides]
        staying = [path for path in paths if self._stays(path, merge)]
        self.staying += staying
        going = [path for path in paths if path not in staying]
        if not going:
            return

        # Where the engines share a file and disagree about it, the comparison will tell.
        for engine in reversed(engines):
            part = self._merged(Overlay(disk, {}, staying), directory, engine)
            flat = flatten(part, self.origins)
            self.notes += [note for note in flat.notes if note not in self.notes]
            old_texts = {file.name: file.source.text for file in part.module.base_files}
            for name, text in flat.texts.items():
                if text != old_texts.get(name):
                    self._rewrite(join(directory, name), old_texts.get(name), text, going)
        for path in going:
            self._delete(path)
        if staying:
            self._annotate_again(directory, merge.engine)

    def _stays(self, path: str, merge: Merge) -> bool:
        """Whether an override file is left alone. Others must not come to read a private one."""
        disk = self.disk
        if path in self.named or not self.wanted.exists(path):
            return path not in self.named
        bases = [file.source.path for file in merge.module.base_files]
        if disk.is_ignored(path):
            reason = "git ignores it"
        elif disk.is_encrypted(path):
            reason = "git stores it encrypted"
        elif self.repository and not is_inside(disk.real_path(path), self.repository.root):
            reason = "it links to a file outside the repository"
        elif any(
            disk.permissions(base) & ~disk.permissions(path) & _READ_BY_OTHERS for base in bases
        ):
            reason = "fewer users can read it than the module's other files"
        else:
            return False
        shown = shown_path(path)
        self.notes.append(f"{shown} stays, since {reason}; `--with {shown}` folds it in")
        return True

    def _rewrite(self, path: str, old: str | None, new: str, going: list[str]) -> None:
        if self.disk.is_link(path):
            raise Refused(
                f"{shown_path(path)} is a link to {shown_path(self.disk.real_path(path))}, which "
                "other modules may share; replace the link with a copy first"
            )
        if self.disk.is_ignored(path) and not all(map(self.disk.is_ignored, going)):
            raise Refused(f"git ignores {shown_path(path)}, so it would lose what goes there")
        self.changes[path] = FileChange(path, old, new)

    def _delete(self, path: str) -> None:
        if self.disk.is_untracked(path) and path not in self.named:
            self.notes.append(f"{shown_path(path)} is folded in too, though git does not track it")
        if (target := self.disk.link_target(path)) is not None:
            self.changes[path] = FileChange(path, target, None, Mode.LINK)
            return
        try:
            self.changes[path] = FileChange(path, self.disk.source(path).text, None)
        except Unreadable as cause:
            raise Refused(f"cannot read {shown_path(path)}: {cause}") from None

    def _annotate_again(self, directory: str, engine: Engine) -> None:
        """Files that had the comments of `annotate` keep those for the files that stay."""
        untracked = list(filter(self.disk.is_untracked, self.staying))
        merge = self._merged(self._patched(untracked), directory, engine)
        for file in merge.module.base_files:
            change = self.changes.get(join(directory, file.name))
            if change and PREFIX in (change.old or "") and not file.source.is_json:
                text = annotate(file, overriding_files(merge)).text
                self.changes[change.path] = replace(change, new=text)
                if text == change.old:
                    del self.changes[change.path]

    def _patched(self, absent: list[str]) -> Workspace:
        changes = self.changes.values()
        laid = {c.path: Source(shown_path(c.path), c.new) for c in changes if c.new is not None}
        return Overlay(self.disk, laid, [*absent, *(c.path for c in changes if c.new is None)])

    def _require_the_same(self, top: str, absent: list[str]) -> None:
        """Compare each merge that flattening alone does not vouch for, without the absent files."""
        before = Overlay(self.disk, {}, absent)
        after = self._patched(absent)
        changed = set(map(os.path.dirname, self.changes))
        is_partial = set(map(os.path.dirname, self.staying))
        prescans = Prescan(before), Prescan(after)
        for directory, names in discover.walk_modules(self.disk, top, []):
            paths = [join(directory, name) for name in filter(discover.split_name, names)]
            links = [path for path in paths if path not in self.changes and self.disk.is_link(path)]
            is_linked = any(after.real_path(link) in self.changes for link in links)
            has_doubt = directory in is_partial or OPENTOFU in map(discover.engine_of_name, names)
            if is_linked or (directory in changed and has_doubt):
                self._compare(directory, before, after, directory)
            old = prescans[0].assembly(directory)
            if old and old.workspace.base in changed and (new := prescans[1].assembly(directory)):
                self._compare(directory, old.workspace, new.workspace, old.workspace.base)

    def _compare(self, name: str, before: Workspace, after: Workspace, directory: str) -> None:
        for engine in self._engines(before, directory):
            old, new = (
                _settings(self._merged(view, directory, engine)) for view in (before, after)
            )
            if differing := [key for key in old | new if old.get(key) != new.get(key)]:
                raise Refused(
                    f"with the patch, {engine.title} would merge {shown_path(name)} "
                    f"differently: {listing(differing, 3)}; "
                    "leave the override files that set this in place with `--without`"
                )

    def _engines(self, workspace: Workspace, directory: str) -> list[Engine]:
        """The chosen engine, and the other if it reads other files here and can merge them."""
        engines = [self.root.engine]
        if OPENTOFU in map(discover.engine_of_name, workspace.file_names(directory)):
            (other,) = (engine for engine in ENGINES.values() if engine not in engines)
            merge = self._merged(workspace, directory, other)
            if merge.module.base_files and not errors_in(merge.diagnostics):
                engines.append(other)
        return engines

    def _merged(self, workspace: Workspace, directory: str, engine: Engine) -> Merge:
        return Project(workspace, engine, self.project.schemas).merge(shown_path(directory))


def _settings(merge: Merge) -> dict[str, Hashable]:
    """What is in effect, in a form that is equal wherever and however it is written."""
    found: dict[str, Hashable] = {"its errors": len(errors_in(merge.diagnostics))}
    for address, target in merge.targets.items():
        for slot, entry in target.settings().items():
            found[f"`{slot.name}` of {address}"] = meaning(entry.items)
        if variable := target.variable.get(Side.AFTER):
            default = variable.filled_default
            # Flattening may move a base's `optional()` defaults into the last type.
            found[f"`type` of {address}"] = without_optional(variable.type)
            found[f"`default` of {address}"] = default and to_console(default, reveal=True)
    return found


def git_diff(change: FileChange, top: str) -> str:
    """The diff, with its path given from the directory `top`."""
    path = os.path.relpath(change.path, top).replace(os.sep, "/")
    old_name = _quoted(f"a/{path}")
    new_name = _quoted(f"b/{path}")
    lines = [f"diff --git {old_name} {new_name}\n"]
    if change.old is None:
        lines.append(f"new file mode {change.mode}\n")
        old_name = _NO_FILE
    if change.new is None:
        lines.append(f"deleted file mode {change.mode}\n")
        new_name = _NO_FILE
    old_lines = re.findall(_LINE, change.old or "")
    new_lines = re.findall(_LINE, change.new or "")
    # For a file that is empty, the lines so far say it all.
    if old_lines or new_lines:
        lines += [f"--- {old_name}\n", f"+++ {new_name}\n", *_hunks(old_lines, new_lines)]
    return "".join(line if line.endswith("\n") else line + _NO_NEWLINE for line in lines)


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """difflib would take time that grows with the square of the number of changes."""
    hunks: list[list[tuple[range, range]]] = []
    for gone, added in changed_runs(old, new):
        if not hunks or gone.start - hunks[-1][-1][0].stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append((gone, added))
    for runs in hunks:
        (first_gone, first_added), (last_gone, last_added) = runs[0], runs[-1]
        before = min(_CONTEXT, first_gone.start)
        after = min(_CONTEXT, len(old) - last_gone.stop)
        old_range = _range(first_gone.start - before, last_gone.stop + after)
        yield f"@@ -{old_range} +{_range(first_added.start - before, last_added.stop + after)} @@\n"
        position = first_gone.start - before
        for gone, added in runs:
            yield from (" " + line for line in old[position : gone.start])
            yield from ("-" + old[number] for number in gone)
            yield from ("+" + new[number] for number in added)
            position = gone.stop
        yield from (" " + line for line in old[position : position + after])


def _range(start: int, end: int) -> str:
    """An empty range is named by the line before it."""
    first = start + 1 if end > start else start
    return f"{first},{end - start}"


def _quoted(path: str) -> str:
    """A path with an unusual character goes in quotes, with octal escapes as in C."""
    data = os.fsencode(path)
    if re.fullmatch(_PLAIN_PATH, data):
        return path
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % ord(found[0]), data)
    return f'"{escaped.decode()}"'
