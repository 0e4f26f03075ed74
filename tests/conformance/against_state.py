"""Our effects against what an engine plans for the state that the old side created."""

_OURS = {
    "added": "create",
    "removed": "delete",
    "changed": "update",
    "replaced": "replace",
    "ignored": "no-op",
}


def compare_actions(plan, effects, result):
    """A definite action must be the engine's, and the engine must change nothing that we leave out.

    Each doubt is counted by what the plan shows it to be.
    """
    ours = {}
    for effect in effects:
        if effect["action"] == "removed" and effect.get("keeps_object"):
            ours[effect["address"]] = "forget"
        else:
            ours[effect.get("from") or effect["address"]] = _outcome(effect)
    moved = {each.get("previous_address") for each in plan.get("resource_changes", [])}
    for address, planned in _planned(plan).items():
        if address in moved and ours.get(address) == "delete":
            # Without `--since`, an object that is moved and replaced is removed and added.
            ours[address] = "delete or replace"
        said = ours.get(address) or _doubt_about_block(address, ours) or "no-op"
        if said == "doubt":
            kind = "nothing" if planned == "no-op" else "a change"
            result.outcomes.append(f"may-change rows that are {kind}")
        elif planned not in said.split(" or "):
            result.differences.append(f"the engine plans {planned} for {address}; we say {said}")


def _outcome(effect):
    if effect["action"] == "may-change":
        return "doubt"
    if effect.get("may_be_forced_by"):
        return "update or replace"
    if effect.get("from") and effect["action"] != "replaced":
        return "update or no-op"
    value = effect["arguments"].get("value", {}) if effect["address"].startswith("output.") else {}
    if effect["action"] == "changed" and None in (value.get("before", 0), value.get("after", 0)):
        # A state does not hold an output that is null.
        return "update or create or delete"
    return _OURS[effect["action"]]


def _doubt_about_block(address, ours):
    """A block whose instances are unknown is listed under its own address."""
    return "doubt" if ours.get(address.rpartition("[")[0]) == "doubt" else None


def _planned(plan):
    actions = {}
    for resource in plan.get("resource_changes", []):
        if resource["mode"] == "managed":
            steps = resource["change"]["actions"]
            address = resource.get("previous_address", resource["address"])
            actions[address] = "replace" if len(steps) == 2 else steps[0]
    for name, change in plan.get("output_changes", {}).items():
        # An output that only changes its type or its marks prints the same, and is no effect.
        is_same = change["before"] == change.get("after") and not _has_unknown(change)
        actions[f"output.{name}"] = "no-op" if is_same else change["actions"][0]
    return actions


def _has_unknown(change):
    return "True" in repr(change.get("after_unknown"))
