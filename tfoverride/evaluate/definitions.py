"""The expression that builds a value, found by following the names that only pass it on."""

from typing import NamedTuple

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting, ModuleInstance, Trace
from tfoverride.evaluate.resolve import Resolver
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.scope import Scope
from tfoverride.merge.slots import Slot
from tfoverride.module.address import TYPE_OF_PREFIX, Address
from tfoverride.syntax.tree import Call, Expr
from tfoverride.syntax.walk import traversal, unwrap
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.text import nfc
from tfoverride.values.value import Value

_MOST_HOPS = 20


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
    return Definition(default.expr, Scope(scope.environment), module)


def _of_setting(instance: BlockInstance, slot: Slot) -> Definition | None:
    entry = instance.block.entry(slot)
    if entry is None or entry.argument is None or instance.setting(slot).failure:
        return None
    scope = Resolver(Trace(), instance.module, instance).scope
    return Definition(entry.argument.expr, scope, instance.module)
