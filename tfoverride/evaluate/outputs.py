"""What a Terragrunt `dependency` reads of another unit."""

from collections.abc import Collection

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.configuration import Configuration
from tfoverride.values.identity import identity_of
from tfoverride.values.unknown import named
from tfoverride.values.value import Mark, Value, object_value, open_object, tuple_value, unknown


def applied_outputs(unit: Configuration, renewed: Collection[str] = ()) -> Value | None:
    """The outputs that its state has once it is applied, if it can be evaluated.

    The unknowns in the outputs that `renewed` names differ from those of any other revision.
    """
    if not unit.has_values or (unit.setup.unit and unit.setup.unit.why_unknown):
        return None
    directory = unit.workspace.real_path(unit.setup.name)
    outputs = {}
    for target in unit.root.of_type("output"):
        (name,) = target.address.names
        value = unit.after.setting((), target.address, meta_arguments.VALUE)
        # The state has no output that is null.
        if value and not value.is_null:
            outputs[name] = _from_state(value, unit.setup.name, (directory, name in renewed))
    reason = f"only the state of {unit.setup.name} has this output"
    return open_object(outputs, reason, named("dependency", directory))


def _from_state(value: Value, unit: str, origin: object) -> Value:
    """Two units may have the same addresses, and the engine's own marks end with the state."""
    marks = value.marks & ~(Mark.SENSITIVE | Mark.EPHEMERAL)
    if value.has(Mark.SENSITIVE):
        marks |= Mark.MASKED
    data = value.data
    if type(data) is tuple:
        value = tuple_value(_from_state(each, unit, origin) for each in data)
    elif type(data) is dict:
        value = object_value({key: _from_state(each, unit, origin) for key, each in data.items()})
    elif not value.is_known:
        identity = named(origin, identity_of(value).digest)
        value = unknown(value.type, f"only the state of {unit} has this output", identity=identity)
    return value.without().marked(marks)
