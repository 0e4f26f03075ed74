"""The comparison of the values of one root at two revisions."""

from tfoverride.compare.comparison import Impact, compare
from tfoverride.compare.edited_settings import edited_settings
from tfoverride.compare.moved_effects import moved_instances, with_removals
from tfoverride.compare.root_change import RootChange
from tfoverride.roots.changes import ChangedFiles


def compare_revisions(change: RootChange, files: ChangedFiles) -> Impact | None:
    """The effects of a change, or None if one of its sides has no values."""
    if not change.has_values:
        return None
    old = change.old.after
    new = change.new.after
    starts = list(edited_settings(change.old, change.new, change.modules, files))
    impact = compare(old, new, starts, verb="edited")
    if moved := moved_instances(impact, old, new):
        # Both sides keep their values, so only the comparison is done again.
        impact = compare(old, new, starts, moved=moved, verb="edited")
    return with_removals(impact, new)
