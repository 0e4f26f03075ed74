"""What can happen to an instance between the two sides."""

from enum import StrEnum


class Action(StrEnum):
    """The `action` of an effect. The values are public."""

    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    # What differs is unknown on both sides.
    MAY_CHANGE = "may-change"
    # Destroyed and created again, if the instance exists.
    REPLACED = "replaced"
    # `ignore_changes` covers every argument that differs.
    IGNORED = "ignored"
    # By a `moved` block.
    MOVED = "moved"
