"""What two plans must share, and what changes from one plan to another."""

import json
import re

_SECTIONS = (
    "action_invocations backend checks configuration output_changes planned_values provisioned "
    "resource_changes variables"
)
_ID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# The engines word the same deletion differently where `count` has won over a `for_each`.
_REASONS_FOR_A_LOST_KEY = {"delete_because_each_key", "delete_because_wrong_repetition"}
_SIDES = ("before", "after")
_PRINTED_ONLY = {
    # A plan prints a default before or after `optional()` attributes are filled in.
    "optional(": r"variables\.|configuration\..*\.variables\.\w+\.default",
    # It prints a `for_each` that `enabled` has beaten. The instances are compared all the same.
    "enabled": r"configuration\..*\.for_each_expression",
}
UNKNOWN = {"$unknown": True}


def plan_differences(original, flat, text):
    """The paths at which two plans differ, where equal modules would not. `text` is the source."""
    pairs = ((name, original.get(name), flat.get(name)) for name in _SECTIONS.split())
    found = [path for name, old, new in pairs for path in _differences(old, new, name)]
    found += _differences(_data_sources(original), _data_sources(flat), "data")
    excuses = [paths for word, paths in _PRINTED_ONLY.items() if word in text]
    return [path for path in found if not any(re.match(paths, path) for paths in excuses)]


def _data_sources(plan):
    resources = plan.get("prior_state", {}).get("values", {}).get("root_module", {})
    return [found for found in resources.get("resources", []) if found["mode"] == "data"]


def _differences(old, new, path):
    if re.search(r"\.variables\.\w+\.type$", path):
        old, new = _without_optional(old), _without_optional(new)
    if path.endswith(".action_reason") and {old, new} == _REASONS_FOR_A_LOST_KEY:
        return
    if path.endswith("_expression"):
        # A plan leaves out a `count` or `for_each` that has no constant value and no reference.
        old, new = old or {}, new or {}
    if isinstance(old, dict) and isinstance(new, dict):
        if path.startswith("configuration") and _may_be_template(old, new):
            old, new = ({"references": sorted(e.get("references", []))} for e in (old, new))
        for key in sorted(old | new):
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        if path.endswith(("child_modules", "checks")):
            old, new = sorted(old, key=_text), sorted(new, key=_text)
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, f"{path}[{position}]")
    elif _text(old) != _text(new):
        yield f"{path}: {_text(old)[:200]} against {_text(new)[:200]}"


def _without_optional(type):
    """An attribute that the base's type fills in is optional in effect, whatever the last says."""
    if isinstance(type, dict):
        return {name: _without_optional(part) for name, part in type.items()}
    if isinstance(type, list):
        return list(map(_without_optional, type[:2] if type[:1] == ["object"] else type))
    return type


def _may_be_template(old, new):
    """The engines print a JSON template unevaluated, as if it were a constant."""
    keys = (old | new).keys()
    is_expression = keys <= {"constant_value", "references"}
    return is_expression and ("references" in keys or re.search(r"[$%]\{", _text([old, new])))


def _text(data):
    return re.sub(_ID, "ID", json.dumps(data, sort_keys=True))


def planned_effects(before, after, arguments):
    """What changes between two plans, for the `arguments` of each resource type."""
    old, new = _values(before, arguments), _values(after, arguments)
    effects = {}
    for address in old | new:
        action = "added" if address not in old else "removed" if address not in new else "changed"
        sides = old.get(address, {}), new.get(address, {})
        effects[address] = action, {n: [s.get(n) for s in sides] for n in sides[0] | sides[1]}
    return _real(effects)


def reported_effects(report, arguments, has_schema=True):
    """The same from tfoverride's report. A data source is read while planning, so none is there."""
    effects = {}
    for effect in report["modules"][0]["effects"]:
        address = effect["address"]
        if not re.search(r"(^|\.)(data|ephemeral|action)\.", address):
            inner = next((names for type, names in arguments.items() if type in address), {})
            pairs = {
                name: [_cut(change.get(side), inner.get(name), has_schema) for side in _SIDES]
                for name, change in effect["arguments"].items()
            }
            # A first plan cannot tell a replacement or a move from an update.
            is_lone = effect["action"] in ("added", "removed")
            effects[address] = effect["action"] if is_lone else "changed", pairs
    return _real(effects)


def _values(plan, arguments):
    values = {}
    for resource in plan.get("resource_changes", []):
        if resource["mode"] == "managed":
            planned, names = _planned(resource["change"]), arguments[resource["type"]]
            values[resource["address"]] = {n: _cut(planned.get(n), names[n]) for n in names}
    for name, change in plan.get("output_changes", {}).items():
        values[f"output.{name}"] = {"value": _planned(change)}
    return values


def _planned(change):
    return _with_unknowns(change.get("after"), change.get("after_unknown"))


def _with_unknowns(value, unknown):
    if unknown is True:
        return UNKNOWN
    if isinstance(unknown, dict) and isinstance(value, dict):
        return {key: _with_unknowns(value.get(key), unknown.get(key)) for key in value | unknown}
    if isinstance(unknown, list) and isinstance(value, list):
        return [_with_unknowns(*pair) for pair in zip(value, unknown, strict=True)]
    return value


def _cut(value, inner_names, has_schema=True):
    """Nested blocks without what the provider fills in. No blocks count as an unset argument."""
    if inner_names and isinstance(value, dict) and not has_schema:
        # Only a schema tells one JSON block from a map, so tfoverride shows it as it is written.
        value = [value]
    if inner_names and isinstance(value, list):
        return [{name: block.get(name) for name in inner_names} for block in value] or None
    return value


def _real(effects):
    found = {}
    for address, (action, pairs) in effects.items():
        differing = {name: pair for name, pair in pairs.items() if _text(pair[0]) != _text(pair[1])}
        if differing or action in ("added", "removed"):
            found[address] = {"action": action, **differing}
    return found


def effect_differences(planned, reported):
    return list(_differences(planned, reported, "effects"))
