"""What a Terragrunt `dependency` reads of another unit."""

from collections.abc import Mapping

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.configuration import Configuration
from tfoverride.values.identity import identity_of
from tfoverride.values.unknown import named
from tfoverride.values.value import Mark, Value, object_value, open_object, tuple_value, unknown


def output_values(unit: Configuration) -> dict[str, Value]:
    """Those that can be evaluated, by name."""
    if not unit.has_values or (unit.setup.unit and unit.setup.unit.why_unknown):
        return {}
    values = {
        target.address.names[0]: unit.after.setting((), target.address, meta_arguments.VALUE)
        for target in unit.root.of_type("output")
    }
    return {name: value for name, value in values.items() if value}


def as_applied(unit: Configuration, outputs: Mapping[str, Value]) -> Value:
    """The outputs as the unit's state has them once it is applied. It has none that is null."""
    shown = unit.setup.name
    directory = unit.workspace.real_path(shown)
    stored = {
        name: _from_state(value, directory, f"the output `{name}` of {shown}")
        for name, value in outputs.items()
        if not value.is_null
    }
    reason = f"only the state of {shown} has this output"
    return open_object(stored, reason, named("dependency", directory))


def _from_state(value: Value, unit: str, output: str) -> Value:
    """Two units may have the same addresses, and the engine's own marks end with the state."""
    marks = value.marks & ~(Mark.SENSITIVE | Mark.EPHEMERAL)
    if value.has(Mark.SENSITIVE):
        marks |= Mark.MASKED
    data = value.data
    if type(data) is tuple:
        value = tuple_value(_from_state(each, unit, output) for each in data)
    elif type(data) is dict:
        value = object_value({key: _from_state(each, unit, output) for key, each in data.items()})
    elif not value.is_known:
        own = identity_of(value)
        reason = f"only the state has {output}"
        if own.after_apply or own.conditions:
            reason = f"{output} may get a new value"
        identity = named(unit, own.digest, bool(own.conditions))
        value = unknown(value.type, reason, identity=identity)
    return value.without().marked(marks)
