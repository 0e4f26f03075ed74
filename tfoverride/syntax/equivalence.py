"""Whether two pieces of configuration say the same, whatever their layout or syntax."""

from collections.abc import Hashable, Sequence
from functools import lru_cache

from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Item
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import children, plain_text, unwrap


def same_meaning(old: Sequence[Item], new: Sequence[Item]) -> bool:
    return _same(tuple(old), tuple(new))


# Each check asks again about the same pairs.
@lru_cache(maxsize=4096)
def _same(old: tuple[Item, ...], new: tuple[Item, ...]) -> bool:
    return len(old) == len(new) and meaning(old) == meaning(new)


def forget_comparisons() -> None:
    """Let go of the items that were compared, each of which holds its whole file's text."""
    _same.cache_clear()


def meaning(items: Sequence[Item]) -> Hashable:
    """A key that is equal for items that say the same."""
    # Only the order of blocks of one type has meaning, and the sort is stable.
    return tuple(_item(item) for item in sorted(items, key=lambda item: item.name))


def _item(item: Item) -> Hashable:
    if isinstance(item, Argument):
        return item.name, expression_meaning(item.expr)
    return item.type, item.labels, item.is_empty_json, meaning(item.body)


def expression_meaning(expr: Expr) -> Hashable:
    """A key that is equal for expressions that say the same."""
    expr = unwrap(expr)
    if (text := plain_text(expr)) is not None:
        return "text", text
    detail: Hashable = None
    match expr:
        case tree.ObjectExpr() if all(plain_text(key) is not None for key, _ in expr.items):
            values = {plain_text(key): expression_meaning(value) for key, value in expr.items}
            return "object", tuple(sorted(values.items(), key=lambda item: str(item[0])))
        case tree.Literal():
            detail = expr.value
        case tree.Number():
            detail = expr.digits
        case tree.Variable() | tree.GetAttr():
            detail = expr.name
        case tree.Call():
            detail = expr.name, expr.expands
        case tree.Unary() | tree.Binary():
            detail = expr.operator
        case tree.For():
            detail = expr.key_name, expr.value_name, expr.key is None, expr.groups
        case tree.Invalid():
            detail = expr.span.text
    return type(expr).__name__, detail, tuple(expression_meaning(child) for child in children(expr))
