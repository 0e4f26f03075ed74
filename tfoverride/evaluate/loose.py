"""Values of the expressions that are no setting's own, as in a provisioner or a function's path."""

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.evaluation import Evaluation, UnknownInstances
from tfoverride.evaluate.instances import BlockInstance, Trace
from tfoverride.evaluate.references import invalid_reference
from tfoverride.evaluate.resolve import Resolver
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.references import references
from tfoverride.merge.model import Target
from tfoverride.syntax.tree import Expr
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.types import ANY
from tfoverride.values.value import Value, unknown

NO_VALUE = unknown(ANY, "it has no value by itself")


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
