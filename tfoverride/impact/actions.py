"""What can happen to an instance between the two sides."""

from enum import StrEnum


class Action(StrEnum):
    """The `action` of an effect. The values are public."""

    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    # What differs is unknown on both sides.
    MAY_CHANGE = "may-change"
    # By `replace_triggered_by`, if the instance exists.
    REPLACED = "replaced"
    # By a `moved` block.
    MOVED = "moved"
