"""The slots that evaluation gives a meaning to."""

from tfoverride.merge.model import Side, Target
from tfoverride.merge.slots import Slot, own
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.syntax.body import Argument

COUNT, FOR_EACH, ENABLED = own("count"), own("for_each"), own("lifecycle", "enabled")
# In this order, since a merged block can hold several and the first wins.
REPETITION = (COUNT, FOR_EACH, ENABLED)
SOURCE, VERSION = own("source"), own("version")
VALUE, DEFAULT, TYPE, NULLABLE = own("value"), own("default"), own("type"), own("nullable")
SENSITIVE, EPHEMERAL, DEPENDS_ON = own("sensitive"), own("ephemeral"), own("depends_on")
VALIDATION = own("validation")
POSTCONDITION = own("lifecycle", "postcondition")
CONDITIONS = (VALIDATION, own("precondition"), own("lifecycle", "precondition"), POSTCONDITION)
SEES_SELF = (POSTCONDITION, own("provisioner"), own("connection"))

# No file can write these: the repetition argument in effect, all instances as one value,
# one instance as an object, and whatever only the provider or an unread module can tell.
EXPANSION, ALL_INSTANCES, OBJECT, COMPUTED = own("#"), own("[*]"), own("{}"), own("?")

REPEATABLE = (*RESOURCE_TYPES, "module", "provider")


def repetition(target: Target, side: Side) -> tuple[Slot, Argument] | None:
    if target.address.type in REPEATABLE:
        for slot in REPETITION:
            entry = target.entry(slot, side)
            if entry and entry.argument:
                return slot, entry.argument
    return None
