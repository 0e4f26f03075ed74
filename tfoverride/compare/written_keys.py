"""The order in which the keys of a map are written, which the map itself forgets."""

from tfoverride.evaluate.definitions import Definition
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.syntax import tree
from tfoverride.syntax.walk import is_empty, traversal, unwrap
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import STRING

# Each part may lead to a local with parts of its own, and many parts to the same local.
_MOST_PARTS = 100


def written_keys(map: Definition) -> list[str]:
    """The keys that are written out, from the top down. Some may be filtered out later."""
    keys: list[str] = []
    pending = [map]
    try:
        for _ in range(_MOST_PARTS):
            if not pending:
                break
            definition = pending.pop().followed()
            keys += _own_keys(definition)
            pending += [definition.part(part) for part in reversed(_parts(definition.expr))]
    except (EvalError, LimitExceeded, ConversionError):
        return []
    return list(dict.fromkeys(keys))


def _own_keys(definition: Definition) -> list[str]:
    if not isinstance(definition.expr, tree.ObjectExpr):
        return []
    keys = (convert(evaluate(key, definition.scope), STRING) for key, _ in definition.expr.items)
    return [key.data for key in keys if key.is_known and not key.is_null]


def _parts(expr: tree.Expr) -> list[tree.Expr]:
    """The maps whose keys an expression passes on."""
    match expr:
        case tree.Call(name="merge" | "tomap", expands=False):
            return list(expr.arguments)
        case tree.For(key=key) if key and traversal(unwrap(key)) == (expr.key_name,):
            return [expr.collection]
        case tree.Conditional():
            arms = [arm for arm in (expr.then, expr.otherwise) if not is_empty(unwrap(arm))]
            return arms if len(arms) == 1 else []
    return []
