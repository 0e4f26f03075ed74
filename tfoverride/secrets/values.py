"""Puts `Mark.MASKED` on the values that the engines would show but tfoverride does not."""

from operator import is_

from tfoverride.secrets.names import LABEL_KEYS, VALUE_KEYS, Secrecy, guess_from_labels
from tfoverride.secrets.paths import Path, matches
from tfoverride.secrets.rules import IN_WEAK_GUESS, NO_SCHEMA, Rules
from tfoverride.secrets.settings import SecretSettings, Verdict
from tfoverride.secrets.text import holds_a_secret, opens_a_private_key
from tfoverride.values.outlines import outline_of
from tfoverride.values.types import BOOL
from tfoverride.values.value import Mark, Value

# A value with fewer parts than this is searched as quickly as it is looked up.
_WORTH_REMEMBERING = 16


class SecretValues:
    """Searches values for secrets, by the names of their keys and the look of their strings."""

    def __init__(self, settings: SecretSettings) -> None:
        self._settings = settings
        # A large value is passed on by many references, and may hold one part many times.
        self._searched: dict[tuple[Value, bool], Value] = {}

    def of_setting(self, verdict: Verdict, value: Value) -> Value:
        if verdict.hides_switches:
            return value.marked(Mark.MASKED)
        if verdict.secrecy >= Secrecy.LIKELY:
            return masked(value)
        value = self.search(value, verdict.rules)
        for path in verdict.paths:
            value = _masked_at(path, value)
        return value

    def of_weak_guess(self, value: Value) -> Value:
        return self.search(value, IN_WEAK_GUESS)

    def is_secret_text(self, text: str) -> bool:
        for secret in self._settings.generated_secrets:
            if secret in text:
                return True
        return text in self._settings.shared_literals or holds_a_secret(text)

    def search(self, value: Value, rules: Rules = NO_SCHEMA) -> Value:
        """The same value, with a mark on each secret in it."""
        if value.size < _WORTH_REMEMBERING or rules.schema:
            return self._search(value, rules)
        key = (value, rules.is_in_weak_guess)
        if key not in self._searched:
            result = self._search(value, rules)
            self._searched[key] = result
            self._searched[result, rules.is_in_weak_guess] = result
        return self._searched[key]

    def _search(self, value: Value, rules: Rules) -> Value:
        data = value.data
        if type(data) is dict:
            return self._in_mapping(value, rules)
        if type(data) is tuple:
            return self._in_sequence(value, rules)
        if rules.is_in_weak_guess:
            return masked(value)
        text = data if type(data) is str else outline_of(value)
        if text and self.is_secret_text(text):
            return masked(value)
        return value

    def _in_sequence(self, sequence: Value, rules: Rules) -> Value:
        elements = []
        for element in sequence.data:
            if type(element.data) is str and opens_a_private_key(element.data):
                # The elements that follow are the lines of the key.
                return masked(sequence)
            elements.append(self.search(element, rules))
        return _with_elements(sequence, elements)

    def _in_mapping(self, mapping: Value, rules: Rules) -> Value:
        label = _label_secrecy(mapping.data)
        elements = []
        for name, element in mapping.data.items():
            secrecy = rules.secrecy(name, is_structure(element), label)
            if secrecy >= Secrecy.LIKELY:
                elements.append(masked(element))
            else:
                elements.append(self.search(element, rules.inside(name, secrecy is Secrecy.WEAK)))
        return _with_elements(mapping, elements)


def masked(value: Value) -> Value:
    """With our mark, unless it only turns a secret on or off."""
    return value if _is_switch(value) else value.marked(Mark.MASKED)


def _is_switch(value: Value) -> bool:
    if type(value.data) is tuple:
        return len(value.data) < 2 and all(map(_is_switch, value.data))
    return value.type is BOOL or value.data in (None, "", {}, 0, 1)


def is_structure(value: Value) -> bool:
    """Whether this is a mapping, or a sequence that starts with one, as nested blocks are."""
    data = value.data
    if type(data) is tuple and data:
        return type(data[0].data) is dict
    return type(data) is dict


def _label_secrecy(attributes: dict[str, Value]) -> Secrecy:
    if attributes.keys().isdisjoint(VALUE_KEYS):
        return Secrecy.NONE
    labels = [attributes[key] for key in LABEL_KEYS if key in attributes]
    texts = [label.data if type(label.data) is str else outline_of(label) for label in labels]
    return guess_from_labels(texts)


def _masked_at(path: Path, value: Value) -> Value:
    if not path:
        return masked(value)
    data = value.data
    if type(data) is dict:
        keys = list(data)
    elif type(data) is tuple:
        keys = [str(index) for index in range(len(data))]
    else:
        return value
    elements = []
    for key, element in zip(keys, value.elements, strict=True):
        elements.append(_masked_at(path[1:], element) if matches(path[0], key) else element)
    return _with_elements(value, elements)


def _with_elements(collection: Value, elements: list[Value]) -> Value:
    """A collection with these elements, which differ from its own only in their marks."""
    if all(map(is_, elements, collection.elements)):
        return collection
    if collection.type.kind == "set":
        # The elements of a set hold no marks of their own.
        return masked(collection)
    remaining = iter(elements)
    return collection.map_elements(lambda _: next(remaining))
