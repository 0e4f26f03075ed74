"""The instances that the root module's `import` blocks name."""

from tfoverride.evaluate.instances import ModuleInstance, Trace
from tfoverride.evaluate.resolve import Resolver
from tfoverride.facts.moves import AnyKey, Import, InstancePath, Key, statements_in
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.references import split_steps, static_key
from tfoverride.syntax import tree
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.value import Value, object_value


def imported(root: ModuleInstance) -> set[InstancePath]:
    statements = statements_in(root.call.merge).imports
    return {path for statement in statements for path in import_targets(root, statement)}


def import_targets(root: ModuleInstance, statement: Import) -> list[InstancePath]:
    """The addresses that an `import` gives. A key that cannot be worked out stays `AnyKey.ANY`."""
    for_each = statement.block.argument("for_each")
    to = statement.block.argument("to")
    assert to
    _, steps = split_steps(to.expr)
    computed = [s.key for s in steps if isinstance(s, tree.Index) and static_key(s) is None]
    scope = Resolver(Trace(), root, None).scope
    paths = []
    try:
        scopes = [scope]
        if for_each:
            collection = evaluate(for_each.expr, scope)
            pairs = collection.items() if collection.is_known else ()
            each = [object_value({"key": key, "value": value}) for key, value in pairs]
            scopes = [scope.bind({"each": one}) for one in each]
        for inner in scopes:
            keys = (_key(evaluate(expr, inner)) for expr in computed)
            paths.append(
                tuple((at, next(keys) if key is AnyKey.ANY else key) for at, key in statement.to)
            )
    except (EvalError, LimitExceeded):
        return []
    return paths


def _key(value: Value) -> Key:
    return value.data if type(value.data) in (int, str) else AnyKey.ANY
