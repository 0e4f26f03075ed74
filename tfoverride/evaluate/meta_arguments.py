"""The slots that evaluation gives a meaning to."""

from tfoverride.merge.model import Side, Target
from tfoverride.merge.slots import Slot, meta_slot
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.records import Record
from tfoverride.syntax.body import Argument

COUNT = meta_slot("count")
FOR_EACH = meta_slot("for_each")
ENABLED = meta_slot("lifecycle", "enabled")
# In this order, since a merged block can hold several and the first wins.
REPETITION = (COUNT, FOR_EACH, ENABLED)

SOURCE = meta_slot("source")
VERSION = meta_slot("version")
SOURCE_AND_VERSION = (SOURCE, VERSION)
PROVIDER = meta_slot("provider")
PROVIDERS = meta_slot("providers")
VALUE = meta_slot("value")
DEFAULT = meta_slot("default")
TYPE = meta_slot("type")
NULLABLE = meta_slot("nullable")
SENSITIVE = meta_slot("sensitive")
EPHEMERAL = meta_slot("ephemeral")
DEPENDS_ON = meta_slot("depends_on")
REPLACE_TRIGGERED_BY = meta_slot("lifecycle", "replace_triggered_by")
VALIDATION = meta_slot("validation")
POSTCONDITION = meta_slot("lifecycle", "postcondition")
CONDITIONS = (
    VALIDATION,
    meta_slot("precondition"),
    meta_slot("lifecycle", "precondition"),
    POSTCONDITION,
)
SEES_SELF = (POSTCONDITION, meta_slot("provisioner"), meta_slot("connection"))

# No file can write the next four. They name what is derived from a block's settings.
# The `count`, `for_each` or `enabled` in effect.
EXPANSION = meta_slot("#")
# All instances as one value.
ALL_INSTANCES = meta_slot("[*]")
# One instance as an object.
OBJECT = meta_slot("{}")
# Whatever only the provider or an unread module can tell.
COMPUTED = meta_slot("?")

REPEATABLE = (*RESOURCE_TYPES, "module", "provider")
# A data source moves along with its module.
MOVABLE = ("resource", "data", "module")


class Repetition(Record):
    """The `count`, `for_each` or `enabled` that decides which instances a block has."""

    slot: Slot
    argument: Argument


def repetition(target: Target, side: Side) -> Repetition | None:
    if target.address.type in REPEATABLE:
        for slot in REPETITION:
            entry = target.entry(slot, side)
            if entry and entry.argument:
                return Repetition(slot, entry.argument)
    return None
