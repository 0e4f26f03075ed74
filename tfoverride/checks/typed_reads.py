"""Reads of attributes that the declared type of a variable lacks. Nothing here evaluates."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from tfoverride.evaluate import meta_arguments
from tfoverride.facts.references import kind_of
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import TYPE_OF_PREFIX, Address
from tfoverride.module.grammar import ArgumentKind
from tfoverride.records import Record, replace
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Item, iterator_name
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import children, is_empty, is_null, plain_text, unwrap
from tfoverride.values.types import (
    ANY,
    COLLECTIONS,
    SEQUENCES,
    Type,
    TypeKind,
    list_of,
    map_of,
    object_of,
)

_SPLAT_ITEM = "[*]"
# Functions whose result has the type of their first argument, as far as attributes go.
_KEEP_TYPE = ("distinct", "nonsensitive", "reverse", "sensitive", "slice", "tolist", "toset")
# Functions whose result has the type that all their arguments share.
_SHARE_TYPE = ("coalesce", "coalescelist", "concat", "merge", "try")


class Typed(Record):
    """The type of an expression, which comes from that of `variable`.

    `override` is an overridden local or `for_each` that the value has passed through.
    """

    type: Type
    variable: Target
    override: Span | None = None

    def of_type(self, type: Type) -> "Typed":
        return replace(self, type=type)


class MissingRead(Record):
    """A read of the attribute `name` of a value whose type has none.

    It `has_fallback` inside `try` or `can`, or as a `lookup` with a default.
    """

    name: str
    span: Span
    value: Typed
    has_fallback: bool
    block: Target
    slot: Slot


_Bindings: TypeAlias = Mapping[str, Typed | None]


class _Place(Record):
    """Where an expression stands, and the names that loops around it bind."""

    block: Target
    slot: Slot
    bindings: _Bindings
    has_fallback: bool = False

    def bind(self, bindings: _Bindings) -> "_Place":
        return replace(self, bindings={**self.bindings, **bindings})


def missing_reads(merge: Merge, side: Side, blocks: Iterable[Target]) -> list[MissingRead]:
    """Those of these blocks, and of the locals that they use."""
    reader = _Reader(merge, side)
    for block in blocks:
        for slot, entry in block.settings(side).items():
            if not block.cascades[slot].is_uncertain:
                reader.setting(block, slot, entry)
    return reader.missing


def changes_a_type(merge: Merge) -> bool:
    """Whether an override gives a variable or a local a known type that it did not have."""
    before = _Reader(merge, Side.BEFORE)
    after = _Reader(merge, Side.AFTER)
    for block in merge.overridden:
        if block.address.type in ("variable", "locals") and (new := after.value_of(block)):
            old = before.value_of(block)
            if old is None or old.type != new.type:
                return True
    return False


class _Reader:
    """Works out the types of expressions. None stands for a type that the files do not settle."""

    def __init__(self, merge: Merge, side: Side) -> None:
        self.missing: list[MissingRead] = []
        self._merge = merge
        self._side = side
        self._settings: dict[tuple[Target, Slot], Typed | None] = {}

    def setting(self, block: Target, slot: Slot, entry: Entry | None) -> Typed | None:
        if entry and (block, slot) not in self._settings:
            # Stands in until the answer is known, in case a local leads back to itself.
            self._settings[block, slot] = None
            place = _Place(block, slot, {})
            if entry.argument is None:
                self._items(entry.items, place)
            elif kind_of(block, entry) is ArgumentKind.EXPRESSION:
                typed = self._type(entry.argument.expr, place)
                if typed and entry.layer:
                    typed = replace(typed, override=entry.at)
                self._settings[block, slot] = typed
        return self._settings.get((block, slot))

    def _items(self, items: Iterable[Item], place: _Place) -> None:
        for item in items:
            if isinstance(item, Argument):
                self._type(item.expr, place)
            elif item.type == "dynamic" and (for_each := item.argument("for_each")):
                if is_empty(unwrap(for_each.expr)):
                    continue  # Its content is never evaluated.
                element = _element(self._type(for_each.expr, place))
                iterator = None
                if element:
                    iterator = element.of_type(object_of({"key": ANY, "value": element.type}))
                self._items(item.holders, place.bind({iterator_name(item): iterator}))
            else:
                self._items(item.body, place)

    def _type(self, expr: Expr, place: _Place) -> Typed | None:
        match expr:
            case tree.Variable():
                return place.bindings.get(expr.name)
            case tree.SplatItem():
                return place.bindings.get(_SPLAT_ITEM)
            case tree.Wrapped():
                return self._type(expr.inner, place)
            case tree.GetAttr(target=tree.Variable(name=root)) if root not in place.bindings:
                return self._named(root, expr.name, place)
            case tree.GetAttr():
                return self._attribute(self._type(expr.target, place), expr.name, expr, place)
            case tree.Index():
                self._type(expr.key, place)
                return self._index(self._type(expr.target, place), expr.key, expr, place)
            case tree.Splat():
                return self._splat(expr, place)
            case tree.For():
                return self._loop(expr, place)
            case tree.Call():
                return self._call(expr, place)
            case tree.Conditional():
                self._type(expr.condition, place)
                return self._shared([expr.then, expr.otherwise], place)
            case tree.TupleExpr():
                item = self._shared(expr.items, place)
                return item.of_type(list_of(item.type)) if item else None
            case tree.ObjectExpr():
                self._shared([key for key, _ in expr.items], place)
                item = self._shared([value for _, value in expr.items], place)
                return item.of_type(map_of(item.type)) if item else None
        for child in children(expr):
            self._type(child, place)
        return None

    def _named(self, root: str, name: str, place: _Place) -> Typed | None:
        if (root, name) == ("each", "value"):
            for_each = place.block.entry(meta_arguments.FOR_EACH, self._side)
            return _element(self.setting(place.block, meta_arguments.FOR_EACH, for_each))
        if root not in ("var", "local"):
            return None
        block = self._merge.targets.get(Address(TYPE_OF_PREFIX[root], (name,)))
        return self.value_of(block) if block else None

    def value_of(self, block: Target) -> Typed | None:
        """The type of a variable or a local."""
        if block.address.type == "variable":
            return Typed(block.variable[self._side].type, block)
        value = block.entry(meta_arguments.VALUE, self._side)
        return self.setting(block, meta_arguments.VALUE, value)

    def _attribute(self, value: Typed | None, name: str, read: Expr, place: _Place) -> Typed | None:
        if value is None or value.type is ANY:
            return None
        if value.type.kind is TypeKind.MAP:
            return _element(value)
        if value.type.kind is TypeKind.OBJECT and name in value.type.attributes:
            return value.of_type(value.type.attributes[name])
        self.missing.append(
            MissingRead(name, read.span, value, place.has_fallback, place.block, place.slot)
        )
        return None

    def _index(self, value: Typed | None, key: Expr, read: Expr, place: _Place) -> Typed | None:
        if value and value.type.kind is TypeKind.OBJECT:
            name = plain_text(key)
            return None if name is None else self._attribute(value, name, read, place)
        return _element(value)

    def _splat(self, splat: tree.Splat, place: _Place) -> Typed | None:
        item = self._type(splat.target, place)
        # A splat takes anything but a sequence as a list of that one value.
        if item and item.type.kind in SEQUENCES:
            item = _element(item)
        result = self._type(splat.each, place.bind({_SPLAT_ITEM: item}))
        return result.of_type(list_of(result.type)) if result else None

    def _loop(self, loop: tree.For, place: _Place) -> Typed | None:
        element = _element(self._type(loop.collection, place))
        inside = place.bind({loop.key_name or loop.value_name: None, loop.value_name: element})
        for part in (loop.key, loop.condition):
            if part:
                self._type(part, inside)
        value = self._type(loop.value, inside)
        if value is None:
            return None
        if loop.key is None:
            return value.of_type(list_of(value.type))
        return value.of_type(map_of(list_of(value.type) if loop.groups else value.type))

    def _call(self, call: tree.Call, place: _Place) -> Typed | None:
        if call.name in ("try", "can"):
            place = replace(place, has_fallback=True)
        if call.name in _SHARE_TYPE and not call.expands:
            return self._shared(call.arguments, place)
        types = [self._type(argument, place) for argument in call.arguments]
        first = types[0] if types and not call.expands else None
        if first is None:
            return None
        if call.name == "lookup" and len(types) > 1:
            if len(types) == 2:
                return self._index(first, call.arguments[1], call, place)
            # The default may have attributes that the elements lack.
            self._index(first, call.arguments[1], call, replace(place, has_fallback=True))
        if call.name in _KEEP_TYPE:
            return first
        if call.name in ("element", "one"):
            return _element(first)
        if call.name == "values" and first.type.kind is TypeKind.MAP:
            return first.of_type(list_of(first.type.element))
        return None

    def _shared(self, choices: Sequence[Expr], place: _Place) -> Typed | None:
        """The type that all the choices have, apart from null and empty ones."""
        types = [self._type(choice, place) for choice in _with_content(choices)]
        first = types[0] if types else None
        if first and all(other and other.type == first.type for other in types):
            return first
        return None


def _with_content(choices: Iterable[Expr]) -> Iterator[Expr]:
    return (choice for choice in choices if not (is_null(choice) or is_empty(unwrap(choice))))


def _element(collection: Typed | None) -> Typed | None:
    if collection and collection.type.kind in COLLECTIONS:
        return collection.of_type(collection.type.element)
    return None
