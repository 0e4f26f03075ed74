"""Marks a secret as soon as it is evaluated, so that the mark follows it through every function.

A search of a setting's final value would come too late for `base64encode("TOKEN=...")`, or for
`yamldecode(file("a.yaml")).password`.
"""

import binascii
from collections.abc import Mapping

from tfoverride.lang.scope import Marker
from tfoverride.secrets.expressions import (
    HIDING_CALLS,
    asks_whether_set,
    secret_parts,
)
from tfoverride.secrets.names import VALUE_KEYS, Secrecy, may_name_a_secret
from tfoverride.secrets.text import holds_a_secret
from tfoverride.secrets.values import SecretValues, masked
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text, unwrap, walk
from tfoverride.values.value import Mark, Value

_DECODERS = ("jsondecode", "yamldecode", "csvdecode", "provider::terraform::decode_tfvars")
_READERS = ("file", "templatefile")
# Their results may hold text or keys that none of their arguments shows.
_MAKERS = ("templatestring", "format", "formatlist", "join", "replace", "zipmap", "urldecode")
_SEARCHED_CALLS = (*_DECODERS, *_READERS, *_MAKERS, "base64decode", "textdecodebase64")
_NO_MARKERS: Mapping[Expr, Marker] = {}


class Marking:
    """Chooses the nodes of each expression whose values need a mark, or a search for secrets."""

    def __init__(self, values: SecretValues) -> None:
        self._values = values
        self._chosen: dict[Expr, Mapping[Expr, Marker]] = {}

    def markers(self, root: Expr) -> Mapping[Expr, Marker]:
        """What to do with the value of each such node, for a setting or a template."""
        if root not in self._chosen:
            self._chosen[root] = _NO_MARKERS if _is_left_to_its_user(root) else self._choose(root)
        return self._chosen[root]

    def _choose(self, root: Expr) -> Mapping[Expr, Marker]:
        markers: dict[Expr, Marker] = {}
        # Text that is searched later, when more can be told about it.
        searched_later: set[Expr] = set()
        if isinstance(root, tree.Template):
            searched_later.add(root)
        for node in walk(root):
            marker = self._marker(node)
            if marker and node not in searched_later:
                markers[node] = marker
            if isinstance(node, tree.Template | tree.Call):
                searched_later.update(_searched_with(node))
        text = root.span.text
        if may_name_a_secret(text) or any(map(text.__contains__, HIDING_CALLS)):
            for expr, secrecy in secret_parts(root):
                if secrecy is Secrecy.WEAK:
                    markers[expr] = self._values.of_weak_guess
                else:
                    markers[expr] = masked
        return markers

    def _marker(self, node: Expr) -> Marker | None:
        search = self._values.search
        if isinstance(node, tree.Literal):
            if isinstance(node.value, str) and self._values.is_secret_text(node.value):
                return masked
        elif isinstance(node, tree.Template):
            return search
        elif isinstance(node, tree.Call):
            name = node.name.removeprefix("core::")
            if name == "filebase64":
                return _search_base64
            if name in _SEARCHED_CALLS:
                return search
        elif isinstance(node, tree.For):
            if node.key:
                return search
        elif isinstance(node, tree.ObjectExpr):
            if _has_computed_name(node):
                return search
        elif asks_whether_set(node):
            return _unmasked
        return None


def _is_left_to_its_user(root: Expr) -> bool:
    """Nothing can happen to a lone literal or reference before its setting is searched."""
    while isinstance(root, tree.GetAttr):
        root = root.target
    return isinstance(root, tree.Literal | tree.Number | tree.Variable)


def _searched_with(node: tree.Template | tree.Call) -> list[Expr]:
    """The children whose text is searched as part of this node's value.

    A mark on a whole file would hide all that is decoded from it, and not only its secrets.
    """
    if isinstance(node, tree.Template):
        return [part for part in node.parts if isinstance(part, tree.Literal)]
    if node.name not in _DECODERS:
        return []
    arguments = map(unwrap, node.arguments)
    return [call for call in arguments if isinstance(call, tree.Call) and call.name in _READERS]


def _has_computed_name(node: tree.ObjectExpr) -> bool:
    """Whether only evaluation can tell one of the keys, or the `name` beside a `value`."""
    keys = [plain_text(key) for key, _ in node.items]
    return None in keys or any(key in VALUE_KEYS for key in keys)


def _search_base64(value: Value) -> Value:
    if not isinstance(value.data, str):
        return value
    text = binascii.a2b_base64(value.data).decode("utf-8", "replace")
    return masked(value) if holds_a_secret(text) else value


def _unmasked(value: Value) -> Value:
    """That a secret is set is no secret. A mark on that would hide all that depends on it."""
    return value.without(Mark.MASKED)
