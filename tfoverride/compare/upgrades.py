"""The source diff of a remote module whose version changes, which only `--full` shows."""

from collections.abc import Iterator

from tfoverride.compare.edits import ModuleEdits, edits_between
from tfoverride.compare.root_change import RootChange
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge, Target
from tfoverride.records import replace
from tfoverride.workspace.paths import is_inside


def shown_edits(change: RootChange, full: bool) -> dict[Merge, ModuleEdits]:
    """The edits for the source diff, by the new side's module."""
    edits = {module.new: module for module in change.modules}
    if full and change.has_values:
        for old, new in _swapped(change.old.after.root, change.new.after.root):
            if new not in edits:
                edits[new] = edits_between(old, new)
    elif (root := edits.get(change.new.root)) and is_folded(change, full):
        own = {
            address: edit
            for address, edit in root.blocks.items()
            if not (_is_downloaded(change.old, edit.old) and _is_downloaded(change.new, edit.new))
        }
        edits[root.new] = replace(root, blocks=own)
    return edits


def is_folded(change: RootChange, full: bool) -> bool:
    """Whether the root is a Terragrunt unit whose source is left out of the diff."""
    units = (side.setup.unit for side in (change.old, change.new))
    return not full and any(unit and unit.download for unit in units)


def _swapped(old: ModuleCall, new: ModuleCall) -> Iterator[tuple[Merge, Merge]]:
    for block in new.merge.of_type("module"):
        twin = old.merge.targets.get(block.address)
        was, now = twin and old.child(twin), new.child(block)
        if isinstance(was, ModuleCall) and isinstance(now, ModuleCall):
            is_remote = was.site.is_remote or now.site.is_remote
            if is_remote and was.merge.directory != now.merge.directory:
                yield was.merge, now.merge
            yield from _swapped(was, now)


def _is_downloaded(side: Configuration, target: Target | None) -> bool:
    if target is None:
        return True
    top = side.setup.unit and side.setup.unit.download
    paths = (block.source.path for block in (*target.bases, *target.overrides))
    return bool(top) and all(is_inside(side.workspace.real_path(path), str(top)) for path in paths)
