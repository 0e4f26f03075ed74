"""A provider's schema as a tree, and what an engine does to values of that shape.

A configuration is written sparsely, as a dictionary of what it sets, and every nested object
stands in a list. `expand` gives it the form that the provider takes.
"""

from dataclasses import dataclass
from functools import cached_property

from tests.providers.builder.plugin import UNKNOWN


@dataclass
class Shape:
    """An argument or a nested block. If it holds objects, `type` is their nesting."""

    type: str | list
    members: dict | None = None
    is_block: bool = False
    is_required: bool = False
    is_settable: bool = True
    is_computed: bool = False
    is_write_only: bool = False
    fewest: int = 0
    most: int = 0

    @property
    def kind(self):
        return self.type if isinstance(self.type, str) else self.type[0]

    @property
    def primitive(self):
        """The type of the argument, or of what its collections hold."""
        type = self.type
        while not isinstance(type, str):
            type = type[1] if type[0] in ("list", "set", "map") else "dynamic"
        return type

    @cached_property
    def size(self):
        return 1 + sum(member.size for member in (self.members or {}).values())

    @cached_property
    def settable(self):
        return {name: member for name, member in self.members.items() if member.is_settable}


def read_resource(block):
    shape = _block({"block": block, "nesting_mode": "single"})
    # The older SDK calls `id` optional, but never lets it be set.
    if "id" in shape.members and shape.members["id"].is_computed:
        shape.members["id"].is_settable = False
    return shape


def _block(holder):
    block = holder["block"]
    members = {name: _attribute(each) for name, each in block.get("attributes", {}).items()}
    members |= {name: _block(each) for name, each in block.get("block_types", {}).items()}
    fewest = holder.get("min_items", 0)
    return Shape(
        holder["nesting_mode"],
        dict(sorted(members.items())),
        is_block=True,
        is_required=fewest > 0,
        fewest=fewest,
        most=holder.get("max_items", 0),
    )


def _attribute(facts):
    shape = Shape(
        facts.get("type"),
        is_required=facts.get("required", False),
        is_settable=facts.get("required", False) or facts.get("optional", False),
        is_computed=facts.get("computed", False),
        is_write_only=facts.get("write_only", False),
    )
    match facts:
        case {"nested_type": {"nesting_mode": nesting, "attributes": parts}}:
            shape.type = nesting
            shape.members = {name: _attribute(part) for name, part in parts.items()}
            return shape
        case {"type": ["list" | "set" | "map" as nesting, ["object", types]]}:
            shape.type = nesting
        case {"type": ["object", types]}:
            shape.type = "single"
        case _:
            return shape
    shape.members = {name: _attribute({"type": of, "optional": True}) for name, of in types.items()}
    return shape


def expand(shape, written):
    """One object, with every member."""
    return {name: _expand(member, written.get(name)) for name, member in shape.members.items()}


def _expand(shape, written):
    if written is UNKNOWN:
        return UNKNOWN
    if written is None:
        return _collect(shape, []) if shape.is_block else None
    if shape.members is not None:
        return _collect(shape, [expand(shape, each) for each in written])
    return [b'"string"', written] if shape.type == "dynamic" else written


def _collect(shape, objects):
    if shape.type == "map":
        return {f"key{position}": each for position, each in enumerate(objects)}
    if shape.type in ("list", "set"):
        return objects
    return objects[0] if objects else None


def objects(shape, value):
    """The objects in the value of a member that holds objects."""
    if value is None or value is UNKNOWN:
        return []
    if shape.type == "map":
        return list(value.values())
    return value if shape.type in ("list", "set") else [value]


def propose(shape, prior, configured):
    """The object that an engine proposes: what is computed and not set keeps its prior value."""
    return {
        name: _propose(member, prior[name], configured[name])
        for name, member in shape.members.items()
    }


def _propose(shape, prior, configured):
    if configured is None:
        return prior if shape.is_computed else None
    if shape.members is None or configured is UNKNOWN:
        return configured
    olds, news = objects(shape, prior), objects(shape, configured)
    proposed = []
    for position, new in enumerate(news):
        if shape.type == "set":
            # An element of a set is known only by what it sets.
            old = next((old for old in olds if propose(shape, old, new) == old), None)
        else:
            old = olds[position] if position < len(olds) else None
        proposed.append(propose(shape, old, new) if old else new)
    return _collect(shape, proposed)


def applied(shape, planned, made_up):
    """A planned object as a state might hold it. `made_up` has texts for some unknowns, by name."""
    return {
        name: _applied(name, member, planned[name], made_up)
        for name, member in shape.members.items()
    }


def _applied(name, shape, planned, made_up):
    if planned is UNKNOWN:
        if shape.type == "string" and name in made_up:
            return made_up[name]
        # The older SDK plans a computed collection that is null as unknown for ever.
        return {"list": [], "set": [], "map": {}}.get(shape.kind)
    if shape.members is not None and planned is not None:
        return _collect(shape, [applied(shape, each, made_up) for each in objects(shape, planned)])
    return None if holds_unknown(planned) else planned


def holds_unknown(value):
    if isinstance(value, dict):
        value = list(value.values())
    return value is UNKNOWN or (isinstance(value, list) and any(map(holds_unknown, value)))


def without_zeros(value):
    """The value without what the older SDK cannot tell from no value."""
    if isinstance(value, dict):
        parts = {name: without_zeros(part) for name, part in value.items()}
        return {name: part for name, part in parts.items() if part is not None} or None
    if isinstance(value, list):
        return [without_zeros(each) for each in value] or None
    return value or None
