"""Loops that pick elements by an equality, as in `[for m in members : m if m.team == team]`.

Modules group one collection by another like this, inside an outer loop or in each instance. To
test every element each time would take the product of the two lengths, so the side that reads the
element is evaluated once for the collection, and the other side is looked up in the results.
"""

from collections.abc import Iterable
from typing import NamedTuple

from tfoverride.lang.references import references
from tfoverride.lang.reuse import is_long_loop
from tfoverride.lang.run import Run
from tfoverride.lang.scope import Scope
from tfoverride.lang.search import positions_of
from tfoverride.syntax import tree
from tfoverride.syntax.walk import unwrap
from tfoverride.values.value import Value, tuple_value


class _Equality(NamedTuple):
    """A loop's condition: the side that reads only the element, and the side that does not."""

    of_element: tree.Expr
    wanted: tree.Expr


class _Column(NamedTuple):
    """The keys and elements of a collection, and what one side of the equality gives for each."""

    items: list[tuple[Value, Value]]
    results: Value


def candidates(
    run: Run, node: tree.For, scope: Scope, collection: Value
) -> Iterable[tuple[Value, Value]]:
    """A known collection's keys and elements, less any that the condition is sure to refuse."""
    if node.condition is None or not is_long_loop(scope, collection):
        return collection.items()
    memo = scope.environment.memo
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
        result = _plain_value(run, of_element, scope._replace(bindings=bindings))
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
