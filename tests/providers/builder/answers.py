"""From the notes on a type's probes to its line in the index, which `behaviour` describes."""

import json

from tests.providers.builder.setups import INHERITED
from tests.providers.builder.shapes import without_zeros
from tfoverride.providers.behaviour import Answer
from tfoverride.providers.supplement import SPELLINGS

NOTHING, UPDATE, REPLACE, EITHER = Answer


def conclude(shape, notes):
    """None if the provider planned nothing of the type."""
    if not notes["members"]:
        return None
    is_older_sdk = notes["is_older_sdk"]
    members = _members(shape, notes, is_older_sdk)
    for name, (_, (changed, *_), details) in members.items():
        if changed != REPLACE:
            details |= _recomputed(notes["members"].get(name, {}))
    return [is_older_sdk, members]


def _members(shape, notes, is_older_sdk):
    return {
        name: _member(name, member, notes["members"].get(name, {}), is_older_sdk)
        for name, member in shape.settable.items()
    }


def _member(name, shape, notes, is_older_sdk):
    details = _when_unset(name, shape, notes, is_older_sdk)
    if shape.is_write_only:
        return ["dynamic", NOTHING * 4, {}]
    if shape.members is None:
        if spellings := _spellings(notes):
            details["spellings"] = spellings
        return [shape.type, _argument_answers(shape, notes, details), details]
    type = [shape.type, "dynamic"] if shape.type in ("list", "set") else "dynamic"
    if name == "timeouts":
        return [type, _argument_answers(shape, notes, details), details]
    if "members" not in notes or shape.type == "map":
        # Nothing is known of what it holds.
        return [type, EITHER * 4, details]
    if details.get("is_computed") and not shape.is_block:
        details["is_argument"] = True
    details["members"] = _members(shape, notes, is_older_sdk)
    return [type, _block_answers(shape, notes), details]


def _agreed(outcomes, otherwise=EITHER):
    """A probe that shows no change is no answer: the provider may have disregarded the samples."""
    found = set(outcomes) - {NOTHING}
    if len(found) > 1:
        return EITHER
    return Answer(found.pop()) if found else otherwise


def _argument_answers(shape, notes, details):
    # Where there is only one valid value, all that can be done is to add or remove it.
    changed = _agreed(notes.get("changed", ""), _agreed(notes.get("added", "")))
    added = _agreed(notes.get("added", ""), changed)
    removed = _agreed(notes.get("removed", ""), changed)
    unknown = _agreed(notes.get("unknown", ""), changed)
    if changed is REPLACE and NOTHING in notes.get("added", "") and not shape.is_computed:
        # The provider takes some value as equal to none, though it plans no default.
        added = removed = EITHER
    if changed is REPLACE and unknown is UPDATE:
        # The provider looks at the values, and others than the samples may be updated.
        changed = EITHER
    if changed is UPDATE and REPLACE in (added, removed) and "default" in details:
        changed = EITHER
    if changed is EITHER:
        # These were tried with one value, and under no switch.
        added = removed = unknown = EITHER
    is_kept = notes.get("removed", NOTHING if shape.is_computed else "") == NOTHING
    if is_kept and details.keys() & {"is_computed", "is_inherited"}:
        removed = NOTHING
    return changed + added + removed + unknown


def _block_answers(shape, notes):
    """An empty block may show no change, and then only what it holds decides."""
    changed = _agreed(notes.get("changed", ""), None)
    otherwise = changed or EITHER
    added, removed = (
        NOTHING if notes.get(kind) == NOTHING else _agreed(notes.get(kind, ""), otherwise)
        for kind in ("added", "removed")
    )
    if changed is None:
        changed = _agreed(added + removed)
    elif changed is EITHER:
        added = EITHER
        removed = NOTHING if removed is NOTHING else EITHER
    if shape.most == 1 and shape.is_required:
        changed = added = removed = NOTHING
    return changed + added + removed + EITHER


def _when_unset(name, shape, notes, is_older_sdk):
    if shape.is_required:
        return {"is_required": True}
    default = notes.get("default")
    if name in INHERITED and default == INHERITED[name]:
        return {"is_inherited": True}
    text = json.dumps(default)
    is_derived = "sample" in text or any(value in text for value in INHERITED.values())
    # The older SDK allows no default beside computed, so there the provider worked it out.
    if notes.get("is_computed") or is_derived or (shape.is_computed and is_older_sdk):
        return {"is_computed": True}
    if default is None:
        return {"is_computed": True} if shape.is_computed else {}
    if is_older_sdk and without_zeros(default) is None:
        return {}
    return {"default": default}


def _spellings(notes):
    """A difference is disregarded only if another one, in the same place, was not."""
    if NOTHING in notes.get("changed", NOTHING):
        return []
    return [spelling for spelling in SPELLINGS if notes.get(spelling) == NOTHING]


def _recomputed(notes):
    seen = [set(names) for names in _all_recomputed(notes)]
    if not seen:
        return {}
    always = set.intersection(*seen)
    details = {"recomputes": sorted(always), "may_recompute": sorted(set.union(*seen) - always)}
    return {key: names for key, names in details.items() if names}


def _all_recomputed(notes):
    yield from notes.get("recomputed", [])
    for inner in notes.get("members", {}).values():
        yield from _all_recomputed(inner)


def coverage(shape, members, is_top_level=True):
    """For each argument: whether it is at the top level, and whether a change has an answer."""
    for name, member in shape.settable.items():
        _, (changed, *_), details = members.get(name, [None, EITHER, {}])
        if member.members is None:
            yield is_top_level, changed != EITHER
        elif name != "timeouts":
            yield from coverage(member, details.get("members", {}), is_top_level=False)
