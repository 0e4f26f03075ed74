"""The comparison of the values of one root at two revisions."""

from tfoverride.compare.comparison import Impact, compare
from tfoverride.compare.edited_settings import edited_settings
from tfoverride.compare.root_change import RootChange
from tfoverride.roots.changes import ChangedFiles


def compare_revisions(change: RootChange, files: ChangedFiles) -> Impact | None:
    """The effects of a change, or None if one of its sides has no values."""
    if not change.has_values:
        return None
    starting_points = edited_settings(change.old, change.new, change.modules, files)
    return compare(change.old.after, change.new.after, starting_points, is_edit=True)
