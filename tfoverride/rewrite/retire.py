"""The patch that retires override files: it folds them into their bases, and deletes them."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from tfoverride.merge.model import Merge
from tfoverride.merge.project import Project
from tfoverride.module import discover
from tfoverride.module.installed import is_download
from tfoverride.rewrite.flatten import flatten
from tfoverride.rewrite.git_diff import FileChange, git_diff
from tfoverride.roots.prescan import Prescan
from tfoverride.source import Source
from tfoverride.wording import listing
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.git import Mode
from tfoverride.workspace.paths import is_inside, join, shown_path


class Patch(NamedTuple):
    """A diff for `git apply`, and notes for the person who applies it."""

    text: str
    notes: list[str]


class PatchRefused(Exception):
    """No patch can be given that leaves every module as it is in effect."""

    def __init__(self, reasons: list[str]) -> None:
        super().__init__("\n".join(reasons))
        self.reasons = reasons


def retiring_patch(project: Project, root: Merge, origins: bool = False) -> Patch:
    """The patch for a module and its local children. Raises `PatchRefused` or `MergeError`."""
    disk = project.workspace.disk
    repository = disk.repository(root.directory)
    notes: list[str] = []
    changes: list[FileChange] = []
    for merge in project.family(root):
        if not merge.module.override_files:
            continue
        if project.is_installed(merge) or is_download(disk, merge.directory):
            notes.append(f"{merge.directory} keeps its override files: `init` installed it")
        elif disk.repository(merge.directory) is repository:
            changes += _module_changes(disk, merge, origins, notes)
        else:
            notes.append(
                f"{merge.directory} keeps its override files: it is not in this repository"
            )
    if not changes:
        return Patch("", [*notes, "there is no override file to fold in, so the patch is empty"])

    here = disk.real_path(".")
    directories = [os.path.dirname(change.path) for change in changes]
    are_below_here = all(is_inside(directory, here) for directory in directories)
    if repository:
        # Git reads these paths from the top of the repository, wherever in it `git apply` runs.
        top = repository.root
    elif are_below_here:
        top = here
    else:
        top = os.path.commonpath(directories)
    if reasons := [*_sharing(disk, changes, top), *_laid_over(disk, changes, top)]:
        raise PatchRefused(reasons)
    if not (are_below_here and is_inside(here, top)):
        notes.append(
            f"apply this with `git -C {shown_path(top)} apply`, "
            "since git passes over the files outside its working directory"
        )
    return Patch("".join(git_diff(change, top) for change in changes), notes)


def _module_changes(
    disk: Workspace, merge: Merge, origins: bool, notes: list[str]
) -> Iterator[FileChange]:
    module = merge.module
    for file in module.files:
        path = join(module.directory, file.name)
        if disk.location(file.source.path) != disk.location(path) or not disk.exists(path):
            reason = f"{file.source.path} is not in {module.directory}, but is laid over it"
            raise PatchRefused([f"{reason}; `merge --out` writes the merged module"])

    flat = flatten(merge, origins)
    notes += flat.notes
    old_texts = {file.name: file.source.text for file in module.base_files}
    for name, text in flat.texts.items():
        if text != old_texts.get(name):
            yield FileChange(disk.location(join(module.directory, name)), old_texts.get(name), text)

    for file in module.override_files:
        yield _deletion(disk, file.source.path)
        if disk.is_untracked(file.source.path):
            notes.append(f"{file.source.path} is folded in too, though git does not track it")
    for name in filter(discover.is_override, module.listing.hidden_by):
        # The engine would start to read this file once the `.tofu` file that hides it is gone.
        path = join(module.directory, name)
        yield _deletion(disk, path)
        notes.append(f"{path} is deleted and not folded in: {module.engine.title} does not read it")
    for name in filter(discover.is_override, module.listing.unread):
        notes.append(
            f"{join(module.directory, name)} stays: {module.engine.title} does not read it"
        )


def _deletion(disk: Workspace, path: str) -> FileChange:
    location = disk.location(path)
    target = disk.link_target(location)
    if target is not None:
        return FileChange(location, target, None, Mode.LINK)
    try:
        return FileChange(location, Source.decode(path, disk.read(path)).text, None)
    except Unreadable as cause:
        raise PatchRefused([f"cannot read {path}: {cause}"]) from None


def _sharing(disk: Workspace, changes: list[FileChange], top: str) -> Iterator[str]:
    """A reason for each change that would also reach another module, through a link."""
    deleted = {change.path for change in changes if change.new is None}
    links = _links_by_target(disk, top)
    for change in changes:
        path = shown_path(change.path)
        if change.new is not None and disk.is_link(change.path):
            target = shown_path(disk.real_path(change.path))
            yield (
                f"{path} is a link to {target}, so folding the overrides into it would change "
                "the other modules that share it; replace the link with a copy first"
            )
        elif others := [link for link in links.get(change.path, []) if link not in deleted]:
            yield (
                f"{path} is shared with other modules, which the patch would change too; "
                f"first put a copy in place of each link to it: {listing(map(shown_path, others))}"
            )


def _laid_over(disk: Workspace, changes: list[FileChange], top: str) -> Iterator[str]:
    """A reason for each Terragrunt unit or patch directory whose result the changes could alter."""
    prescan = Prescan(disk)
    for directory, _ in discover.walk_modules(disk, top, []):
        assembly = prescan.assembly(disk.real_path(directory))
        if assembly is None:
            continue
        view = assembly.workspace
        paths = [change.path for change in changes if os.path.dirname(change.path) == view.base]
        if not paths:
            continue
        changed = [os.path.basename(path) for path in paths]
        last_folded = max(filter(discover.is_override, changed), key=os.fsencode, default="")
        for name in sorted(view.file_names(view.base)):
            path = os.path.join(view.base, name)
            # Today a later override file beats this one. Folded into the base, it would lose.
            is_earlier = discover.is_override(name) and os.fsencode(name) < os.fsencode(last_folded)
            if view.origin(path) != path and (is_earlier or name in changed):
                yield (
                    f"{shown_path(directory)} lays {name} over {shown_path(view.base)}, and "
                    "could come out differently once the overrides are folded in"
                )


def _links_by_target(disk: Workspace, top: str) -> dict[str, list[str]]:
    """The configuration files below `top` that are links, under every path that they lead over."""
    links: dict[str, list[str]] = {}
    for directory, names in discover.walk_modules(disk, top, []):
        for name in sorted(filter(discover.split_name, names)):
            link = disk.location(join(directory, name))
            step = link
            while (target := disk.link_target(step)) is not None:
                step = disk.location(os.path.join(os.path.dirname(step), target))
                if link in links.setdefault(step, []):
                    # The links form a loop.
                    break
                links[step].append(link)
    return links
