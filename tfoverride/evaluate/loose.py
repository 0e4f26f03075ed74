"""Evaluating an expression apart from a setting's own value.

That is a provisioner's argument, a function's path, the target of an `import`, or a part of the
expression that builds a value.
"""

from typing import NamedTuple

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.evaluation import Evaluation, UnknownInstances
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting, ModuleInstance, Trace
from tfoverride.evaluate.references import invalid_reference
from tfoverride.evaluate.resolve import Resolver
from tfoverride.facts.moves import AnyKey, Import, InstancePath, Key, statements_in
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.references import references, split_steps, static_key
from tfoverride.lang.scope import Scope
from tfoverride.merge.model import Target
from tfoverride.merge.slots import Slot
from tfoverride.module.address import TYPE_OF_PREFIX, Address
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Call, Expr
from tfoverride.syntax.walk import traversal, unwrap
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.text import nfc
from tfoverride.values.types import ANY
from tfoverride.values.value import Value, object_value, unknown

NO_VALUE = unknown(ANY, "it has no value by itself")
_MOST_HOPS = 20


def instances_of(evaluation: Evaluation, call: ModuleCall, target: Target) -> list[BlockInstance]:
    """Those of a block, or one that stands for all if they are not known."""
    instances = evaluation.instances(call.path, target.address)
    if isinstance(instances, UnknownInstances):
        return [evaluation.representative(call).block(target).representative]
    return instances


def loose_value(
    evaluation: Evaluation, expr: Expr, instance: BlockInstance | None, trace: Trace | None = None
) -> Value:
    """In a block's instance, or else in the root module.

    It is `NO_VALUE` if it fails, or if it reads a name that is bound around it, such as `self`.
    """
    module = instance.module if instance else evaluation.root_instance
    user = instance.target if instance else None
    merge = module.call.merge
    try:
        for reference in references(expr):
            if invalid_reference(reference, merge, evaluation.side, user, meta_arguments.VALUE):
                return NO_VALUE
            evaluation.graph.explore_from(module.call, reference)
        return evaluate(expr, Resolver(trace or Trace(), module, instance).scope)
    except (EvalError, LimitExceeded):
        return NO_VALUE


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


class Definition(NamedTuple):
    """An expression, with what it can see."""

    expr: Expr
    scope: Scope
    module: ModuleInstance

    def part(self, expr: Expr) -> "Definition":
        return Definition(expr, self.scope, self.module)

    def followed(self) -> "Definition":
        """Follow locals, module inputs and defaults to the expression that builds the value."""
        definition = self.part(unwrap(self.expr))
        for _ in range(_MOST_HOPS):
            further = _next_definition(definition)
            if further is None:
                break
            definition = further.part(unwrap(further.expr))
        return definition


def known_merge_arguments(setting: EvaluatedSetting) -> tuple[Value, ...]:
    """If a setting is unknown and is built by `merge`, the arguments of that which are known."""
    if setting.value.is_known or setting.failure:
        return ()
    written = _of_setting(setting.instance, setting.slot)
    if written is None:
        return ()
    call, scope, _ = written.followed()
    if not isinstance(call, Call) or call.name != "merge" or call.expands:
        return ()
    try:
        arguments = [evaluate(argument, scope) for argument in call.arguments]
    except (EvalError, LimitExceeded):
        return ()
    # What makes the whole a secret makes each part one.
    return tuple(each.marked(setting.value.marks) for each in arguments if each.is_known)


def _next_definition(definition: Definition) -> Definition | None:
    """What gives `local.NAME` or `var.NAME` its value, if the expression is one of those."""
    expr, scope, module = definition
    steps = traversal(expr)
    if steps is None or len(steps) != 2 or steps[0] in scope.bindings:
        return None
    root, name = steps
    if root not in ("local", "var"):
        return None
    block = module.find(Address(TYPE_OF_PREFIX[root], (nfc(name),)))
    if block is None:
        return None
    if root == "local":
        return _of_setting(block.only, meta_arguments.VALUE)
    slot = Slot((name,), is_meta=False)
    if module.caller and module.caller.block.entry(slot):
        return _of_setting(module.caller, slot)
    default = block.target.argument("default", module.context.side)
    is_given = module.caller is None and name in module.context.inputs.given
    if default is None or is_given:
        return None
    return Definition(default.expr, Scope(scope.runtime), module)


def _of_setting(instance: BlockInstance, slot: Slot) -> Definition | None:
    entry = instance.block.entry(slot)
    if entry is None or entry.argument is None or instance.setting(slot).failure:
        return None
    scope = Resolver(Trace(), instance.module, instance).scope
    return Definition(entry.argument.expr, scope, instance.module)
