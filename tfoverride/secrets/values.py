"""Puts `Mark.MASKED` on the values that the engines would show but tfoverride does not.

A secret is marked as soon as it is evaluated, so that the mark follows it through every function. A
search of a setting's final value would come too late for `base64encode("TOKEN=...")`.
"""

import binascii
from collections.abc import Mapping
from functools import partial
from operator import is_

from tfoverride.facts.texts import known_text
from tfoverride.lang.scope import Marker
from tfoverride.merge.model import Merge, Target
from tfoverride.secrets.arguments import ModuleArguments, SettingKey
from tfoverride.secrets.expressions import HIDING_CALLS, is_comparison
from tfoverride.secrets.known import KnownSecrets
from tfoverride.secrets.names import (
    LABELS,
    ORDINARY,
    PAYLOADS,
    Rules,
    Secrecy,
    guess,
    guess_from_labels,
)
from tfoverride.secrets.origins import DECODERS, Path, inside
from tfoverride.secrets.private import PrivateFiles
from tfoverride.secrets.text import is_distinctive, is_ordinary, secret_words, secrets_in_text
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import is_null, plain_text, unwrap, walk
from tfoverride.values.ranges import GAP, outline_of
from tfoverride.values.types import BOOL
from tfoverride.values.value import Mark, Value, object_value

_READERS = ("file", "templatefile")
# Their results may hold text or keys that none of their arguments shows.
_MAKERS = ("templatestring", "format", "formatlist", "join", "replace", "urldecode")
_SEARCHED_CALLS = (*DECODERS, *_READERS, *_MAKERS, "base64decode", "textdecodebase64")
# Most nodes are these.
_NEVER_MARKED = frozenset({tree.GetAttr, tree.Variable, tree.BareKey, tree.Number, tree.Index})
_NO_MARKERS: Mapping[Expr, Marker] = {}
# A value with fewer parts than this is searched as quickly as it is looked up.
_WORTH_REMEMBERING = 16


class Search:
    """Marks the values that have a secret name or come from a private file.

    That is enough for a Terragrunt file. Its texts reach a module or are generated into one, and
    are searched there. `found` gets each string that turns out to be a secret.
    """

    def __init__(self, private: PrivateFiles, found: set[str]) -> None:
        self._private = private
        self._found = found
        self._markers: dict[tuple[str, Expr], Mapping[Expr, Marker]] = {}
        # A large value is passed on by many references, and may hold one part many times.
        self._searched: dict[tuple[Value, Secrecy], Value] = {}

    def of_name(self, name: str, value: Value) -> Value:
        """For a value that belongs to no block, so that only its name and its look can tell."""
        marked: Value = self._search(object_value({name: value})).data[name]
        return marked

    def markers(self, directory: str, root: Expr) -> Mapping[Expr, Marker]:
        """The nodes of a setting or a template whose values need a mark, or a search."""
        if (directory, root) not in self._markers:
            found = self._choose(root) | self._private.markers(directory, root)
            self._markers[directory, root] = found or _NO_MARKERS
        return self._markers[directory, root]

    def _choose(self, root: Expr) -> dict[Expr, Marker]:
        markers: dict[Expr, Marker] = {}
        # Nothing can happen to a lone string before its setting is searched.
        if isinstance(root, (tree.Literal, tree.Number)):
            return markers
        # These are searched later, when more can be told about them.
        searched_later: set[Expr] = {root} if isinstance(root, tree.Template) else set()
        for node in walk(root):
            if type(node) in _NEVER_MARKED:
                continue
            if node not in searched_later and (marker := self._marker(node)):
                markers[node] = marker
            if isinstance(node, tree.Template):
                searched_later.update(part for part in node.parts if isinstance(part, tree.Literal))
            elif isinstance(node, tree.Call) and node.name in DECODERS:
                # A mark on a whole file would hide all that is decoded from it.
                calls = (
                    each for each in map(unwrap, node.arguments) if isinstance(each, tree.Call)
                )
                searched_later.update(call for call in calls if call.name in _READERS)
        return markers

    def _marker(self, node: Expr) -> Marker | None:
        match node:
            case tree.Literal(value=str(text)):
                return masked if self._holds_a_secret(text) else None
            case tree.Template():
                return self._search
            case tree.Call(name="filebase64" | "base64encode"):
                return self._search_base64
            case tree.Call(name="zipmap"):
                return self._search_computed
            case tree.Call() if node.name in HIDING_CALLS:
                return partial(masked, secrecy=Secrecy.DECLARED)
            case tree.Call():
                return self._search if node.name.removeprefix("core::") in _SEARCHED_CALLS else None
            case tree.TupleExpr():
                words = map(known_text, node.items)
                return self._search if any(word.startswith("-") for word in words) else None
            case tree.For():
                return self._search_computed if node.key else None
            case tree.ObjectExpr():
                keys = {plain_text(key): value for key, value in node.items}
                labels = (value for key, value in keys.items() if key in LABELS)
                has_payload = not PAYLOADS.isdisjoint(keys)
                if None in keys or (has_payload and not all(map(plain_text, labels))):
                    return self._search_computed
                return self._search if has_payload or any(map(guess, keys)) else None
        # That a secret is set is no secret. A mark on that would hide all that depends on it.
        return _unmasked if _asks_whether_set(node) else None

    def _search_computed(self, mapping: Value) -> Value:
        """Only evaluation tells its keys or labels, so its secrets are followed back by value."""
        marked = self._search(mapping)
        if marked is not mapping and type(mapping.data) is dict:
            pairs = zip(mapping.elements, marked.elements, strict=True)
            self._found.update(
                old.data for old, new in pairs if old is not new and type(old.data) is str
            )
        return marked

    def _search_base64(self, value: Value) -> Value:
        if value.marks or not isinstance(value.data, str):
            return value
        text = binascii.a2b_base64(value.data).decode("utf-8", "replace")
        return masked(value) if self._looks_secret(text) or self._holds_a_secret(text) else value

    def _holds_a_secret(self, text: str) -> bool:
        return False

    def _looks_secret(self, text: str) -> bool:
        if not (ranges := secrets_in_text(text)):
            return False
        found = [text[start:end] for start, end in ranges]
        self._found.update(found)
        return any(secret.strip(GAP + " \r\n") for secret in found)

    def _search(self, value: Value, rules: Rules = ORDINARY) -> Value:
        """The same value, with a mark on each secret in it."""
        if rules.secrecy and rules.secrecy >= Secrecy.LIKELY:
            # Under a vaguer name, it may be ordinary elsewhere.
            if type(value.data) is str and rules.secrecy is Secrecy.UNMISTAKABLE:
                self._found.add(value.data)
            return masked(value, rules.secrecy)
        data = value.data
        if type(data) is not dict and type(data) is not tuple:
            if rules.secrecy:
                return masked(value)
            text = data if type(data) is str else outline_of(value)
            is_secret = text and not value.marks and self._holds_a_secret(text)
            return masked(value) if is_secret else value
        search = self._in_mapping if type(data) is dict else self._in_sequence
        if value.size < _WORTH_REMEMBERING or rules.schema:
            return search(value, rules)
        key = (value, rules.secrecy)
        if key not in self._searched:
            result = self._searched[key] = search(value, rules)
            self._searched[result, rules.secrecy] = result
        return self._searched[key]

    def _in_sequence(self, sequence: Value, rules: Rules) -> Value:
        secrets = secret_words(list(map(_text_of, sequence.data)))
        elements = [
            masked(element) if index in secrets else self._search(element, rules)
            for index, element in enumerate(sequence.data)
        ]
        return _with_elements(sequence, elements)

    def _in_mapping(self, mapping: Value, rules: Rules) -> Value:
        label = Secrecy.NONE
        if not PAYLOADS.isdisjoint(mapping.data):
            labels = LABELS.intersection(mapping.data)
            label = guess_from_labels((name, _text_of(mapping.data[name])) for name in labels)
        elements = [
            self._search(element, rules.at(name, _is_structure(element), label))
            for name, element in mapping.data.items()
        ]
        return _with_elements(mapping, elements)


class Marking(Search):
    """Marks the secrets of one root: also by their look, and by all that is known of the root."""

    def __init__(self, known: KnownSecrets) -> None:
        super().__init__(known.private, known.evaluated)
        self._known = known
        # Each instance and each nested block asks again about the same setting.
        self._by_setting: dict[tuple[Merge, Target, str, bool], Marker] = {}

    def of_setting(self, merge: Merge, target: Target, name: str, value: Value) -> Value:
        """For the setting `name`, which is dotted inside nested blocks."""
        setting = (merge, target, name, _is_structure(value))
        marker = self._by_setting.get(setting)
        if marker is None:
            marker = self._by_setting[setting] = self._setting_marker(*setting)
        return marker(value)

    def _setting_marker(
        self, merge: Merge, target: Target, name: str, is_structure: bool
    ) -> Marker:
        module = self._known.module(merge)
        flows = self._known.flows
        key = SettingKey(merge.directory, target.address, name)
        marker: Marker
        if flows.modules.is_declared(key):
            marker = partial(Value.marked, marks=Mark.MASKED)
        elif key.address.type == "variable" and self._is_given_in_private(module, target):
            marker = partial(masked, secrecy=Secrecy.DECLARED)
        else:
            rules = module.rules_of_setting(key, is_structure)
            marker = self._search if rules is ORDINARY else partial(self._search, rules=rules)
            if rules.secrecy < Secrecy.LIKELY and self._known.feeds_a_secret(key):
                marker = partial(self._search_past_paths, key, rules)
        return partial(self._noting, marker) if flows.is_whole_secret(key) else marker

    def _search_past_paths(self, key: SettingKey, rules: Rules, value: Value) -> Value:
        """First marks the parts that a secret takes its value from."""
        paths = self._known.paths(key, lambda path: _masked_at(path, value) is not value)
        for path in paths:
            value = _masked_at(path, value)
        return self._search(value, rules)

    def _noting(self, marker: Marker, secret: Value) -> Value:
        if type(secret.data) is str and is_distinctive(secret.data):
            self._found.add(secret.data)
        return marker(secret)

    def _is_given_in_private(self, module: ModuleArguments, variable: Target) -> bool:
        """The merge evaluates defaults and sets no marks, and the environment has no nodes."""
        if given := module.inputs.get(variable.address.names[0]):
            if given.origin.startswith(("TF_VAR_", "TF_CLI_ARGS")):
                return self._known.private.is_posted
            if given.origin in self._known.private:
                return True
        blocks = variable.bases + variable.overrides
        written = (each for each in blocks if each.argument("default") or each.argument("type"))
        return any(block.source.path in self._known.private for block in written)

    def _holds_a_secret(self, text: str) -> bool:
        return self._looks_secret(text) or self._known.is_in(text)


def masked(value: Value, secrecy: Secrecy = Secrecy.LIKELY) -> Value:
    """With our mark, unless it only turns a secret on or off, or a guess is plainly wrong."""
    if secrecy < Secrecy.DECLARED and is_ordinary(_text_of(value)):
        return value
    return value if _is_switch(value) else value.marked(Mark.MASKED)


def _text_of(value: Value) -> str:
    """A string, a bool or a small number as text, with a `GAP` for all else."""
    data = value.data
    if data is None or (isinstance(data, int) and abs(data) < 1000):
        return str(data).lower()
    return data if type(data) is str else outline_of(value) or GAP


def _is_switch(value: Value) -> bool:
    if type(value.data) is tuple:
        return len(value.data) < 2 and all(map(_is_switch, value.data))
    return value.type is BOOL or value.data in (None, "", {}, 0, 1)


def _is_structure(value: Value) -> bool:
    """Whether this is a mapping, or a sequence that starts with one, as nested blocks are."""
    data = value.data
    return type(data[0].data if type(data) is tuple and data else data) is dict


def _asks_whether_set(expr: Expr) -> bool:
    """Whether this is a test such as `x != null`, `x == ""` or `length(x) > 0`."""
    if not is_comparison(expr):
        return False
    left = unwrap(expr.left)
    right = unwrap(expr.right)
    if isinstance(left, tree.Call) and left.name == "length":
        return isinstance(right, tree.Number) and right.digits == "0"
    return any(is_null(side) or plain_text(side) == "" for side in (left, right))


def _unmasked(value: Value) -> Value:
    return value.without(Mark.MASKED)


def _masked_at(path: Path, value: Value) -> Value:
    if not path:
        return masked(value)
    data = value.data
    if type(data) is not dict and type(data) is not tuple:
        return value
    keys = data if type(data) is dict else map(str, range(len(data)))
    elements = []
    for key, element in zip(keys, value.elements, strict=True):
        rest = inside(path, key)
        elements.append(element if rest is None else _masked_at(rest, element))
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
