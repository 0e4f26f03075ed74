"""Marking the values that the engines would show but tfoverride does not."""

from tfoverride.merge.model import Merge, Target
from tfoverride.secrets.names import is_secret_name, labels_a_secret, secrets_in_text
from tfoverride.secrets.settings import SecretSettings
from tfoverride.values.types import BOOL
from tfoverride.values.value import Mark, Value, map_value, object_value

_WORTH_REMEMBERING = 16


class SecretValues:
    def __init__(self, settings: SecretSettings) -> None:
        self._settings = settings
        # A large value is passed on by many references, and may hold one part many times.
        self._searched: dict[Value, Value] = {}

    def mask(self, merge: Merge, target: Target, name: str, value: Value) -> Value:
        """The value of a setting, with `MASKED` on whatever is secret."""
        if not self._settings.hides(merge, target, name):
            return self._inside(value)
        is_declared = target.address in self._settings.declared(merge)
        return value.marked(Mark.MASKED) if is_declared else _masked(value)

    def _inside(self, value: Value) -> Value:
        if value.size < _WORTH_REMEMBERING:
            return self._search(value)
        if value not in self._searched:
            masked = self._searched[value] = self._search(value)
            self._searched[masked] = masked
        return self._searched[value]

    def _search(self, value: Value) -> Value:
        data = value.data
        if isinstance(data, str):
            return _masked(value) if secrets_in_text(data) else value
        if type(data) is tuple:
            elements = [self._inside(element) for element in data]
            if all(new is old for new, old in zip(elements, data, strict=True)):
                return value
            if value.type.kind == "set":
                # The elements of a set hold no marks of their own.
                return _masked(value)
            changed = iter(elements)
            return value.map_elements(lambda _: next(changed))
        if not isinstance(data, dict):
            return value
        is_pair = "value" in data and labels_a_secret((key, v.data) for key, v in data.items())
        inner = {
            key: _masked(v)
            if is_secret_name(key) or (is_pair and key == "value")
            else self._inside(v)
            for key, v in data.items()
        }
        if all(inner[key] is data[key] for key in data):
            return value
        is_map = value.type.kind == "map"
        built = map_value(value.type.element, inner) if is_map else object_value(inner)
        return built.marked(value.marks)


def _masked(value: Value) -> Value:
    is_switch = value.is_null or value.type is BOOL or value.data == ""
    return value if is_switch or value.has(Mark.MASKED) else value.marked(Mark.MASKED)
