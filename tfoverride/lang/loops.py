"""`for` expressions and splats."""

from collections.abc import Iterable

from tfoverride.lang.access import require
from tfoverride.lang.errors import ErrorKind, EvalError
from tfoverride.lang.references import references, split_steps
from tfoverride.lang.reuse import is_long_loop, positions_of, repeat_once
from tfoverride.lang.run import Run, failed
from tfoverride.lang.scope import Scope
from tfoverride.records import Record, replace
from tfoverride.syntax import tree
from tfoverride.syntax.walk import unwrap
from tfoverride.values.identity import identified, identity_of, result_of
from tfoverride.values.ranges import bounded, length_range
from tfoverride.values.types import (
    ANY,
    BOOL,
    PRIMITIVES,
    SEQUENCES,
    STRING,
    Type,
    TypeKind,
    list_of,
    tuple_of,
)
from tfoverride.values.unknown import Aspect, Identity, Step, derived, named, one_of
from tfoverride.values.value import Value, list_value, object_value, tuple_value, unknown

# No identifier is spelled like this.
SPLAT_ITEM = "*"
_ANY_ELEMENT = unknown(ANY, "it stands for any element", identity=named("any element"))


def any_item(collection: Value, scope: Scope) -> tuple[Value, Value]:
    """The key and the element that stand for each of an unknown collection, in a loop's body."""
    identity = identity_of(collection)
    # The number of names in scope tells apart loops over one collection that are nested.
    key = named("key", len(scope.bindings), identity.part(Aspect.KEYS))
    element = one_of(key, [identity.part(Aspect.ELEMENT)])
    reason = collection.reason
    return unknown(ANY, reason, identity=key), unknown(ANY, reason, identity=element)


def _repeated(operation: object, collection: Value, results: list[Value]) -> Identity:
    """The identity of a loop whose result is unknown, from what its body gave."""
    keys = identity_of(collection).part(Aspect.KEYS)
    return derived(keys, result_of(operation, results))


def _inner_scope(run: Run, scope: Scope) -> tuple[Scope, dict[str, Value]]:
    """One scope serves a whole loop, which changes its bindings for each element."""
    run.budget.spend(len(scope.bindings) // 64)
    bindings = dict(scope.bindings)
    return replace(scope, bindings=bindings), bindings


def _part(run: Run, expr: tree.Expr, scope: Scope, of: Type) -> Value:
    """A loop's condition or key."""
    value = run.value(expr, scope)
    run.budget.spend(value.size)
    if of is BOOL:
        if_null = ErrorKind.NULL_FOR_CONDITION
        if_unsuitable = ErrorKind.INVALID_FOR_CONDITION
    else:
        if_null = if_unsuitable = ErrorKind.INVALID_FOR_KEY
    try:
        if value.is_null:
            raise EvalError(if_null, "the value is null")
        return require(value, of, if_unsuitable, "the value")
    except EvalError as error:
        return run.fail(error, expr)


def loop(run: Run, node: tree.For, scope: Scope) -> Value:
    collection = run.value(node.collection, scope)
    return repeat_once(run, node, scope, collection, _loop)


def _loop(run: Run, node: tree.For, scope: Scope, collection: Value) -> Value:
    marks = collection.marks
    span = node.collection.span
    if collection.is_null:
        raise EvalError(ErrorKind.ITERATION_OVER_NULL, "`for` needs a collection", span)
    if collection.type.kind in PRIMITIVES:
        detail = f"`for` needs a collection, not a {collection.type.kind}"
        raise EvalError(ErrorKind.NOT_ITERABLE, detail, span)
    inner, bindings = _inner_scope(run, scope)
    has_elements = collection.is_known and bool(collection.data)
    if node.condition and collection.type is not ANY and not has_elements:
        # The engines check the condition even when there is nothing to apply it to.
        bindings |= dict.fromkeys((node.key_name or node.value_name, node.value_name), _ANY_ELEMENT)
        _part(run, node.condition, inner, BOOL)
    kind = ("for", node.key is None, node.groups)
    body = [expr for expr in (node.key, node.value) if expr]
    if not collection.is_known:
        key, element = any_item(collection, scope)
        bindings |= {node.key_name or node.value_name: key, node.value_name: element}
        results = [run.probe(expr, inner) for expr in (*body, node.condition) if expr]
        identity = _repeated(kind, collection, results)
        return unknown(ANY, collection.reason, identity=identity).marked(marks)
    first_result = len(run.operands)
    groups: dict[str, list[Value]] = {}
    elements = []
    reason = ""
    for position, element in _candidates(run, node, scope, collection):
        if position.type is STRING:
            run.budget.spend(position.size)
        if node.key_name:
            bindings[node.key_name] = position
        bindings[node.value_name] = element
        if node.condition:
            wanted = _part(run, node.condition, inner, BOOL)
            marks |= wanted.marks
            reason = reason or wanted.reason
            if wanted.reason:
                run.operands += [run.probe(expr, inner) for expr in body]
            if wanted.data is not True:
                continue
        if node.key is None:
            elements.append(run.value(node.value, inner))
            continue
        key = _part(run, node.key, inner, STRING)
        marks |= key.marks
        reason = reason or key.reason
        if not key.is_known:
            run.operands.append(run.probe(node.value, inner))
            continue
        value = run.value(node.value, inner)
        if key.data in groups and not node.groups:
            detail = "two elements give the same key; put `...` after the value to group them"
            run.fail(EvalError(ErrorKind.DUPLICATE_FOR_KEY, detail), node.key)
        groups.setdefault(key.data, []).append(value)
    if reason:
        identity = result_of(kind, run.operands[first_result:])
        return unknown(ANY, reason, identity=identity).marked(marks)
    if node.key is None:
        return tuple_value(elements).marked(marks)
    if node.groups:
        attributes = {name: tuple_value(group) for name, group in groups.items()}
    else:
        attributes = {name: group[0] for name, group in groups.items()}
    return object_value(attributes).marked(marks)


def splat(run: Run, node: tree.Splat, scope: Scope) -> Value:
    errors = len(run.errors)
    source = run.value(node.target, scope)
    if len(run.errors) > errors:
        return failed()
    return repeat_once(run, node, scope, source, _splat).marked(source.marks)


def _splat(run: Run, node: tree.Splat, scope: Scope, source: Value) -> Value:
    result = _splatted(run, node, scope, source)
    if not result.is_anonymous:
        return result
    _, element = any_item(source, scope)
    each = run.probe(node.each, scope.bind({SPLAT_ITEM: element}))
    identity = _repeated("splat", source, [each])
    start, steps = split_steps(node.each)
    names = [step.name for step in steps if isinstance(step, tree.GetAttr)]

    def part(step: Step) -> Identity:
        """`a[*].id` at a position is `a[position].id`."""
        found = identity_of(source).part(step)
        for name in names if step is not Aspect.KEYS else ():
            found = found.part(name)
        return found

    is_plain = isinstance(start, tree.SplatItem) and len(names) == len(steps)
    return identified(result, identity.with_parts(part) if is_plain else identity)


def _splatted(run: Run, node: tree.Splat, scope: Scope, source: Value) -> Value:
    inner, bindings = _inner_scope(run, scope)

    def each(item: Value) -> Value:
        bindings[SPLAT_ITEM] = item
        return run.value(node.each, inner)

    def type_of_each(item_type: Type) -> Type:
        return each(unknown(item_type, _ANY_ELEMENT.reason)).type

    kind = source.type.kind
    if source.is_null:
        if kind in SEQUENCES:
            raise EvalError(ErrorKind.SPLAT_OF_NULL, f"`[*]` cannot apply to a null {kind}")
        return tuple_value(())
    if source.type is ANY and not source.is_open:
        return unknown(ANY, source.reason)
    if kind not in SEQUENCES:
        single = tuple_value([each(source)])
        return single if source.is_never_null else unknown(ANY, source.reason)
    if kind is TypeKind.TUPLE:
        if source.is_known:
            return tuple_value([each(item) for item in source.data])
        return unknown(tuple_of(map(type_of_each, source.type.parts)), source.reason, not_null=True)
    if not source.is_known:
        result = list_of(type_of_each(source.type.element))
        return bounded(result, source.reason, *length_range(source))
    items = [each(item) for item in source.data]
    if any(item.type != items[0].type for item in items):
        # Open objects need not agree on which attributes are known.
        return tuple_value(items)
    return list_value(items[0].type if items else type_of_each(source.type.element), items)


class _Equality(Record):
    """A loop's condition: the side that reads only the element, and the side that does not."""

    of_element: tree.Expr
    wanted: tree.Expr


class _Column(Record):
    """The keys and elements of a collection, and what one side of the equality gives for each."""

    items: list[tuple[Value, Value]]
    results: Value


def _candidates(
    run: Run, node: tree.For, scope: Scope, collection: Value
) -> Iterable[tuple[Value, Value]]:
    """A known collection's keys and elements, less any that the condition is sure to refuse.

    Modules group one collection by another, as in `[for m in members : m if m.team == team]`, in
    an outer loop or in each instance. To test every element each time would take the product of the
    two lengths, so the side that reads the element is evaluated once for the collection, and the
    other side is looked up in the results.
    """
    if node.condition is None or not is_long_loop(scope, collection):
        return collection.items()
    memo = scope.runtime.memo
    equality = memo.once((_Equality, node), 1, lambda: _equality(node))
    if equality is None:
        return collection.items()
    key = (_Column, node, scope.barred, memo.key(collection))
    column = memo.once(
        key, collection.size, lambda: _column(run, node, scope, collection, equality.of_element)
    )
    if column is None:
        return collection.items()
    wanted = _plain_value(run, equality.wanted, scope)
    if wanted is None:
        return collection.items()
    return [column.items[position] for position in positions_of(scope, column.results, wanted)]


def _equality(node: tree.For) -> _Equality | None:
    condition = unwrap(node.condition) if node.condition else None
    if not (isinstance(condition, tree.Binary) and condition.operator == "=="):
        return None
    own_names = {node.key_name, node.value_name}
    for split in (
        _Equality(condition.left, condition.right),
        _Equality(condition.right, condition.left),
    ):
        wanted_names = _roots(split.wanted)
        # A comparison with a constant gives the same each time, so `repeat_once` serves it.
        is_apart = bool(wanted_names) and wanted_names.isdisjoint(own_names)
        if is_apart and _roots(split.of_element) <= own_names:
            return split
    return None


def _roots(expr: tree.Expr) -> set[str]:
    return {reference.root for reference in references(expr)}


def _column(
    run: Run, node: tree.For, scope: Scope, collection: Value, of_element: tree.Expr
) -> _Column | None:
    items = list(collection.items())
    results = []
    for key, element in items:
        bindings = {node.key_name: key} if node.key_name else {}
        bindings[node.value_name] = element
        result = _plain_value(run, of_element, replace(scope, bindings=bindings))
        if result is None:
            return None
        results.append(result)
    return _Column(items, tuple_value(results))


def _plain_value(run: Run, expr: tree.Expr, scope: Scope) -> Value | None:
    """`None` for an error, an unknown or a mark, which even a refused element passes on."""
    value, errors = run.attempt(expr, scope)
    if errors or value.reason or value.deep_marks:
        return None
    return value
