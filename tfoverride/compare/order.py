"""Generated blocks that come in another order on the second side."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TypeAlias

from tfoverride.compare.causes import Causes
from tfoverride.diagnostics import Label
from tfoverride.evaluate.instances import DynamicLoop, EvaluatedSetting, ModuleInstance, NestedBlock
from tfoverride.evaluate.loose import Definition
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.providers.model import Nesting
from tfoverride.records import Record, replace
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.parts import Path
from tfoverride.syntax.walk import is_empty, traversal, unwrap
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import MAPPINGS, PRIMITIVES, STRING, TypeKind
from tfoverride.values.value import Value, content_key

# Each map may lead to a local with maps of its own, and many maps to the same local.
_MOST_MAPS = 100
_NAME_LIKE = ("name", "filename", "id", "key")

# Takes from a block something by which it may be recognised on the other side.
_Trait: TypeAlias = Callable[[NestedBlock], Value | None]


class Reordering(Record):
    """The nested blocks of one type that change places."""

    block: str
    # The type of the nested blocks, after those of the blocks around them.
    name: str
    # One label for each nested block.
    before: list[Value]
    after: list[Value]
    # What `for_each` now walks: a map, a set, or else a list, which stands for written blocks too.
    walks: TypeKind
    at: Span
    also: tuple[Label, ...]


def reorderings(
    old: EvaluatedSetting | None, new: EvaluatedSetting, causes: Causes
) -> Iterator[Reordering]:
    if old and not old.value.is_known:
        return
    for path in new.groups:
        if reordering := _reordering(old, new, path, causes):
            yield reordering


def _reordering(
    old: EvaluatedSetting | None, new: EvaluatedSetting, path: Path, causes: Causes
) -> Reordering | None:
    before = old.groups.get(path, []) if old else []
    after = new.groups[path]
    base_loop = _last_loop(before) or _last_loop(after)
    if base_loop is None or len(after) < 2:
        return None
    was = _Order(before, (old or new).instance.module)
    now = _Order(after, new.instance.module)
    # The keys alone order a map that no list is behind, whatever becomes of its values.
    is_moved = not (was.is_plain_map and now.is_plain_map) and _is_moved(before, after)
    is_misplaced = _is_list_typed(new, path) and now.misplaces_a_new_key(was)
    if not (is_moved or is_misplaced or now.newly_leaves_its_list(was)):
        return None
    at = _place_to_blame(old, new, _last_loop(after), base_loop, causes)
    if at is None:
        return None
    also = []
    if base_loop.argument.header != at:
        also.append(Label(base_loop.argument.header, "the blocks are generated here"))
    label_trait = _trait_for_labels(before, after)
    return Reordering(
        block=new.block.name,
        name=".".join(step for step in path if isinstance(step, str)),
        before=[_label(nested, label_trait) for nested in before],
        after=[_label(nested, label_trait) for nested in after],
        walks=now.walks,
        at=at,
        also=tuple(also),
    )


def _last_loop(group: list[NestedBlock]) -> DynamicLoop | None:
    return next((nested.loop for nested in reversed(group) if nested.loop), None)


class _Order:
    """How the last `dynamic` block of a group orders its blocks."""

    def __init__(self, group: list[NestedBlock], module: ModuleInstance) -> None:
        loop = _last_loop(group)
        self._keys = [nested.key for nested in group if nested.key and nested.loop is loop]
        self._source = None
        self._listed_keys = None
        self.walks = TypeKind.LIST
        if loop and loop.collection.type.kind in (*MAPPINGS, TypeKind.SET):
            self.walks = TypeKind.MAP if loop.collection.type.kind in MAPPINGS else TypeKind.SET
            self._source = Definition(loop.argument.expr, loop.scope, module).followed()
            self._listed_keys = _listed_keys(self._source, loop.collection)
        self._leaves_its_list = self._listed_keys not in (None, list(map(content_key, self._keys)))
        is_one_map = self.walks is TypeKind.MAP and len(self._keys) == len(group)
        self.is_plain_map = is_one_map and self._listed_keys is None

    def newly_leaves_its_list(self, was: "_Order") -> bool:
        """Whether a map or set that is made from a list stops following that list."""
        # A base that uses a set, or has left its list already, does not count on the list's order.
        was_set = self.walks is TypeKind.SET and was.walks is TypeKind.SET
        if not self._leaves_its_list or was._leaves_its_list or was_set:
            return False
        return len(was._keys) > 1 or all(str(key.data).isdecimal() for key in self._keys)

    def misplaces_a_new_key(self, was: "_Order") -> bool:
        """Whether a key that `was` lacks comes out before one that is written above it."""
        if not (self._source and self.walks is TypeKind.MAP and was.walks is TypeKind.MAP):
            return False
        positions = {key.data: position for position, key in enumerate(self._keys)}
        added = positions.keys() - {key.data for key in was._keys}
        furthest = 0
        for key in _written_keys(self._source) if added else ():
            if key in added and positions[key] < furthest:
                return True
            furthest = max(furthest, positions.get(key, 0))
        return False


def _listed_keys(source: Definition, collection: Value) -> list[Hashable] | None:
    """The keys of a map or set that is made from a list, in that list's order."""
    expr, scope, _ = source
    try:
        if isinstance(expr, tree.Call) and expr.name == "toset" and len(expr.arguments) == 1:
            listed = keys = evaluate(expr.arguments[0], scope)
            key_type = collection.type.element
        elif isinstance(expr, tree.For) and expr.key:
            listed = evaluate(expr.collection, scope)
            keys = evaluate(replace(expr, key=None, value=expr.key, groups=False), scope)
            key_type = STRING
        else:
            return None
        if listed.type.kind not in (TypeKind.LIST, TypeKind.TUPLE) or keys.reason:
            return None
        return list(dict.fromkeys(content_key(convert(key, key_type)) for key in keys.elements))
    except (EvalError, LimitExceeded, ConversionError):
        return None


def _written_keys(source: Definition) -> list[str]:
    """The keys of a map from the top down, as they are written. Some may be filtered out later."""
    keys = []
    try:
        for expr, scope, _ in islice(_maps_behind(source), _MOST_MAPS):
            if isinstance(expr, tree.ObjectExpr):
                keys += [convert(evaluate(key, scope), STRING).data for key, _ in expr.items]
    except (EvalError, LimitExceeded, ConversionError):
        return []
    return list(dict.fromkeys(keys))


def _maps_behind(source: Definition) -> Iterator[Definition]:
    """A map, and each whose keys it passes on."""
    yield source
    inner: Sequence[tree.Expr] = []
    match expr := source.expr:
        case tree.Call(name="merge" | "tomap", expands=False):
            inner = expr.arguments
        case tree.For(key=key) if key and traversal(unwrap(key)) == (expr.key_name,):
            inner = [expr.collection]
        case tree.Conditional():
            arms = [arm for arm in (expr.then, expr.otherwise) if not is_empty(unwrap(arm))]
            inner = arms if len(arms) == 1 else []
    for part in inner:
        yield from _maps_behind(source.part(part).followed())


def _is_list_typed(setting: EvaluatedSetting, path: Path) -> bool:
    """Whether the provider is known to keep these blocks in their order."""
    schema = setting.block.target.known_schema
    for step in path:
        if schema and isinstance(step, str):
            schema = schema.nested(step)
    return schema is not None and schema.nesting is Nesting.LIST


def _place_to_blame(
    old: EvaluatedSetting | None,
    new: EvaluatedSetting,
    loop: DynamicLoop | None,
    base_loop: DynamicLoop,
    causes: Causes,
) -> Span | None:
    """The override that writes the blocks, or else one that changes what `for_each` reads."""
    entry = new.block.entry(new.slot)
    if entry and entry.layer:
        return loop.argument.header if loop else entry.at
    reads = new.reads[loop.reads] if loop else (old or new).reads[base_loop.reads]
    origins = causes.of_reads(reads) or causes.of(new)
    return next(iter(origins.values()), None)


def _element(nested: NestedBlock) -> Value | None:
    return nested.element


def _whole_value(nested: NestedBlock) -> Value | None:
    return nested.value


def _argument(name: str, nested: NestedBlock) -> Value | None:
    value: Value | None = nested.value.data.get(name)
    return value


def _argument_traits(group: list[NestedBlock]) -> list[_Trait]:
    """One for each argument of the blocks, those that look like a name first."""
    names = sorted(group[0].value.data, key=lambda name: not name.endswith(_NAME_LIKE))
    return [partial(_argument, name) for name in names]


def _positions(group: list[NestedBlock], trait: _Trait) -> dict[Hashable, int]:
    """Where each block is that the trait tells from all the others."""
    places: dict[Hashable, list[int]] = {}
    for position, nested in enumerate(group):
        value = trait(nested)
        if value and value.is_wholly_known and not value.is_null:
            places.setdefault(content_key(value), []).append(position)
    return {key: positions[0] for key, positions in places.items() if len(positions) == 1}


def _is_moved(before: list[NestedBlock], after: list[NestedBlock]) -> bool:
    """Whether blocks that both sides have change places, by the traits that pair the most."""

    def old_positions(trait: _Trait) -> list[int]:
        """Where the blocks that the trait recognises were, in their new order."""
        old = _positions(before, trait)
        return [old[key] for key in _positions(after, trait) if key in old]

    by_whole = max(old_positions(_element), old_positions(_whole_value), key=len)
    by_argument = [old_positions(trait) for trait in _argument_traits(after)]
    most = max(map(len, by_argument), default=0)
    if len(by_whole) >= most:
        return by_whole != sorted(by_whole)
    # Arguments can disagree, as a name and a priority do. Only what all agree on counts.
    best = [positions for positions in by_argument if len(positions) == most]
    return all(positions != sorted(positions) for positions in best)


def _trait_for_labels(before: list[NestedBlock], after: list[NestedBlock]) -> _Trait:
    for trait in (_element, *_argument_traits(after)):
        if _makes_labels(trait, before) and _makes_labels(trait, after):
            return trait
    return _whole_value


def _makes_labels(trait: _Trait, group: list[NestedBlock]) -> bool:
    """Whether the trait gives each block a short value of its own."""
    values = [trait(nested) for nested in group]
    is_short = all(value and value.type.kind in PRIMITIVES for value in values)
    return is_short and len(_positions(group, trait)) == len(group)


def _label(nested: NestedBlock, trait: _Trait) -> Value:
    return (trait(nested) or nested.value).marked(nested.value.marks)
