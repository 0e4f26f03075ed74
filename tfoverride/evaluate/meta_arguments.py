"""The slots that evaluation gives a meaning to."""

from tfoverride.merge.model import Side, Target
from tfoverride.merge.slots import Slot, meta_slot
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.syntax.body import Argument

COUNT, FOR_EACH, ENABLED = (
    meta_slot("count"),
    meta_slot("for_each"),
    meta_slot("lifecycle", "enabled"),
)
# In this order, since a merged block can hold several and the first wins.
REPETITION = (COUNT, FOR_EACH, ENABLED)
SOURCE, VERSION = meta_slot("source"), meta_slot("version")
VALUE, DEFAULT, TYPE, NULLABLE = (
    meta_slot("value"),
    meta_slot("default"),
    meta_slot("type"),
    meta_slot("nullable"),
)
SENSITIVE, EPHEMERAL, DEPENDS_ON = (
    meta_slot("sensitive"),
    meta_slot("ephemeral"),
    meta_slot("depends_on"),
)
VALIDATION = meta_slot("validation")
POSTCONDITION = meta_slot("lifecycle", "postcondition")
CONDITIONS = (
    VALIDATION,
    meta_slot("precondition"),
    meta_slot("lifecycle", "precondition"),
    POSTCONDITION,
)
SEES_SELF = (POSTCONDITION, meta_slot("provisioner"), meta_slot("connection"))

# No file can write these: the repetition argument in effect, all instances as one value,
# one instance as an object, and whatever only the provider or an unread module can tell.
EXPANSION, ALL_INSTANCES, OBJECT, COMPUTED = (
    meta_slot("#"),
    meta_slot("[*]"),
    meta_slot("{}"),
    meta_slot("?"),
)

REPEATABLE = (*RESOURCE_TYPES, "module", "provider")


def repetition(target: Target, side: Side) -> tuple[Slot, Argument] | None:
    if target.address.type in REPEATABLE:
        for slot in REPETITION:
            entry = target.entry(slot, side)
            if entry and entry.argument:
                return slot, entry.argument
    return None
