"""The order in which a `dynamic` block generates its blocks, and why it is that one."""

from collections.abc import Hashable
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from tfoverride.compare.written_keys import written_keys
from tfoverride.evaluate.definitions import Definition
from tfoverride.evaluate.instances import ModuleInstance
from tfoverride.evaluate.nested_blocks import DynamicLoop, NestedBlock
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.syntax import tree
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.text import hcl_quote
from tfoverride.values.types import MAPPINGS, STRING
from tfoverride.values.value import Value, identity

_ITERATE = "iterate over the list itself, since `dynamic` takes a list and keeps its order"
_PAD = 'iterate over the list itself, or pad the keys with `format("%04d", i)`'
_RENAME = "name the keys so that they sort as intended, or iterate over a list"
_ACCEPT = "restore the order, or accept the new one with `# tfoverride:ignore block-order`"
# A longer key is no position in a list, and `int` refuses a very long one.
_MOST_DIGITS = 18


class LoopKind(Enum):
    """What gives a group of blocks its order."""

    WRITTEN_OUT = auto()
    LIST = auto()
    SET = auto()
    MAP = auto()


class Explanation(NamedTuple):
    """Why blocks come in another order, and what to do about it."""

    cause: str
    fix: str


def last_loop(group: list[NestedBlock]) -> DynamicLoop | None:
    return next((nested.loop for nested in reversed(group) if nested.loop), None)


class LoopOrder:
    """How the last `dynamic` block of a group orders its blocks."""

    def __init__(self, group: list[NestedBlock], module: ModuleInstance) -> None:
        loop = last_loop(group)
        self._loop = loop
        self._module = module
        self.kind = _kind(loop)
        self.keys = [nested.key for nested in group if nested.key and nested.loop is loop]
        # The keys in the order of the list that the map or set is made from, if there is one.
        self.listed_keys = None
        if loop and self.kind in (LoopKind.MAP, LoopKind.SET):
            self.listed_keys = _listed_keys(loop, module)
        is_one_loop = len(self.keys) == len(group)
        # The keys alone order such a map, whatever becomes of its values.
        self.is_plain_map = self.kind is LoopKind.MAP and self.listed_keys is None and is_one_loop

    @property
    def is_shuffled(self) -> bool:
        """Whether the blocks come out in another order than the list that they are made from."""
        if self.listed_keys is None:
            return False
        return self.listed_keys != [identity(key) for key in self.keys]

    @property
    def misplaced_numbers(self) -> tuple[Value, Value] | None:
        """Two neighbouring keys, such as "10" and "2", that are out of numeric order."""
        if not all(map(_is_number_text, self.keys)):
            return None
        for first, second in pairwise(self.keys):
            if int(first.data) > int(second.data):
                return first, second
        return None

    def is_newly_shuffled(self, was: "LoopOrder") -> bool:
        # A base that uses a set, or is shuffled already, does not count on the list's order.
        was_set = self.kind is LoopKind.SET and was.kind is LoopKind.SET
        if not self.is_shuffled or was.is_shuffled or was_set:
            return False
        return len(was.keys) > 1 or self.misplaced_numbers is not None

    def added_key_out_of_place(self, was: "LoopOrder") -> Explanation | None:
        """If a key that `was` lacks comes out before one that is written above it."""
        if self._loop is None or self.kind is not LoopKind.MAP or was.kind is not LoopKind.MAP:
            return None
        positions = {key.data: position for position, key in enumerate(self.keys)}
        added = positions.keys() - {key.data for key in was.keys}
        if not added:
            return None
        last_above = None
        for key in written_keys(
            Definition(self._loop.argument.expr, self._loop.scope, self._module)
        ):
            if key not in positions:
                continue
            if last_above is None or positions[key] > positions[last_above]:
                last_above = key
            elif key in added:
                return self._out_of_place(
                    self.keys[positions[key]], self.keys[positions[last_above]]
                )
        return None

    def _out_of_place(self, added: Value, above: Value) -> Explanation:
        # Secret keys stay out of the message.
        names = "a new key comes before one that"
        if not (added.marks or above.marks):
            names = (
                f"the new key {hcl_quote(added.data)} comes before {hcl_quote(above.data)}, which"
            )
        cause = f"a map is walked in the order of its keys, so {names} is written above it"
        return Explanation(cause, _RENAME)

    def explain(self, was: "LoopOrder") -> Explanation:
        verb = "is" if self.kind is was.kind else "is now"
        if self.kind is LoopKind.SET:
            return Explanation(f"`for_each` {verb} a set, which has its own order", _ITERATE)
        if self.kind is LoopKind.MAP and (pair := self.misplaced_numbers):
            # Secret keys stay out of the message, which makes do with an example.
            is_secret = any(key.marks for key in pair)
            first, second = ["10", "2"] if is_secret else [key.data for key in pair]
            cause = f'map keys sort as text, so key "{first}" sorts before "{second}"'
            return Explanation(cause, _PAD)
        if self.kind is LoopKind.MAP and (self.is_shuffled or self.listed_keys is None):
            cause = f"`for_each` {verb} a map, which is walked in the order of its keys"
            return Explanation(cause, _ITERATE)
        if self.kind is LoopKind.WRITTEN_OUT:
            return Explanation("the override writes the blocks out in another order", _ACCEPT)
        if was.is_shuffled or was.kind is LoopKind.SET:
            cause = "the blocks now follow their list, where they were sorted before"
            return Explanation(cause, _ACCEPT)
        return Explanation("the list that `for_each` walks has another order", _ACCEPT)


def _kind(loop: DynamicLoop | None) -> LoopKind:
    if loop is None:
        return LoopKind.WRITTEN_OUT
    kind = loop.collection.type.kind
    if kind in MAPPINGS:
        return LoopKind.MAP
    return LoopKind.SET if kind == "set" else LoopKind.LIST


def _is_number_text(key: Value) -> bool:
    if key.type is not STRING:
        return False
    text: str = key.data
    return text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS


def _listed_keys(loop: DynamicLoop, module: ModuleInstance) -> list[Hashable] | None:
    """The keys of a map or set that is made from a list, in that list's order."""
    expr, scope, _ = Definition(loop.argument.expr, loop.scope, module).followed()
    try:
        if isinstance(expr, tree.Call) and expr.name == "toset" and len(expr.arguments) == 1:
            source = evaluate(expr.arguments[0], scope)
            keys = source
            key_type = loop.collection.type.element
        elif isinstance(expr, tree.For) and expr.key:
            source = evaluate(expr.collection, scope)
            keys = evaluate(_loop_over_keys(expr, expr.key), scope)
            key_type = STRING
        else:
            return None
        if source.type.kind not in ("list", "tuple") or keys.reason:
            return None
        return list(dict.fromkeys(identity(convert(key, key_type)) for key in keys.elements))
    except (EvalError, LimitExceeded, ConversionError):
        return None


def _loop_over_keys(loop: tree.For, key: tree.Expr) -> tree.For:
    """`[for x in xs : KEY]`, given `{for x in xs : KEY => VALUE}`."""
    return tree.For(
        *loop.span,
        key_name=loop.key_name,
        value_name=loop.value_name,
        collection=loop.collection,
        key=None,
        value=key,
        condition=loop.condition,
        groups=False,
    )
