"""Works out one cell. What fails is recorded there and becomes unknown, so the rest goes on."""

from tfoverride.evaluate import meta_arguments, variables
from tfoverride.evaluate.bodies import setting_value
from tfoverride.evaluate.cells import EvaluatedSetting
from tfoverride.evaluate.expand import expansion
from tfoverride.evaluate.failures import Failure, Kind, Refused, gave_up
from tfoverride.evaluate.graph import Node
from tfoverride.evaluate.instances import instance_keys
from tfoverride.evaluate.resolve import Resolver, computed_reason
from tfoverride.lang.errors import EvalError
from tfoverride.source import Span
from tfoverride.values.budget import LimitExceeded, too_deep
from tfoverride.values.types import ANY
from tfoverride.values.value import TRUE, Value, unknown

# A cell costs about as much time as this many steps of an expression.
_CELL_STEPS = 8


def fill(cell: EvaluatedSetting) -> None:
    try:
        try:
            value = _value(cell)
            # Parts can be shared, so a value may be far larger than the work that built it.
            cell.instance.block.module.evaluation.environment.budget.spend(value.size // 8)
            cell.value = value
        except RecursionError:
            raise too_deep() from None
    except Refused as refusal:
        failure = refusal.failure
    except EvalError as error:
        failure = Failure(Kind.EXPRESSION, str(error), error.span or _place(cell))
    except LimitExceeded as limit:
        failure = gave_up(limit, _place(cell))
    else:
        return
    if not _is_certain(failure, cell):
        failure = failure._replace(certain=False)
    cell.failure, cell.value = failure, unknown(ANY, failure.reason)


def _is_certain(failure: Failure, cell: EvaluatedSetting) -> bool:
    instance = cell.instance
    may_not_exist = instance.is_unexpanded and cell.slot not in (
        *meta_arguments.REPETITION,
        meta_arguments.EXPANSION,
    )
    if failure.is_static:
        return True
    if may_not_exist or instance.block.module.unexpanded_caller:
        # The engines validate each block once, instances or not, with every input unknown.
        return cell.is_constant and failure.kind is Kind.EXPRESSION
    # No conversion makes a sequence longer.
    is_past_the_end = failure.message.endswith(("of this tuple", "of this list"))
    return is_past_the_end or not cell.approximate


def _place(cell: EvaluatedSetting) -> Span:
    block = cell.instance.block
    slot = (
        block.repetition[0]
        if block.repetition and cell.slot == meta_arguments.EXPANSION
        else cell.slot
    )
    entry = block.target.entry(slot, block.module.evaluation.side)
    return entry.at if entry else block.target.first_block.header


def _value(cell: EvaluatedSetting) -> Value:
    instance, slot = cell.instance, cell.slot
    block, module = instance.block, instance.block.module
    evaluation, target = module.evaluation, block.target
    evaluation.environment.budget.spend(_CELL_STEPS)
    if target.layers:
        # Only an override can close a cycle that the base lacks, so the search starts at each.
        evaluation.graph.explore(Node(module.call, target))
    if failure := evaluation.graph.cycles.get(Node(module.call, target)):
        raise Refused(failure)
    if failures := evaluation.graph.invalid_references(module.call, target, slot):
        raise Refused(failures[0])
    resolver = Resolver(cell, module, instance)
    match slot:
        case meta_arguments.COMPUTED:
            return unknown(ANY, computed_reason(block) or f"`{block.name}` is not expanded")
        case meta_arguments.OBJECT:
            return resolver.whole_instance(instance)
        case meta_arguments.ALL_INSTANCES:
            return resolver.all_instances(block)
        case meta_arguments.EXPANSION:
            return _expansion(cell)
        case meta_arguments.VALUE if target.address.type == "variable":
            value = variables.variable_value(cell)
            return evaluation.mask(module.call.merge, target, "default", value)
        case _ if slot in meta_arguments.CONDITIONS:
            variables.check_conditions(cell, resolver.scope)
            return TRUE
    return _written(cell, resolver)


def _expansion(cell: EvaluatedSetting) -> Value:
    block = cell.instance.block
    cell.settings = meta_arguments.REPETITION
    if block.repetition is None:
        return TRUE
    slot, argument = block.repetition
    written = block.unexpanded.cell(slot)
    # As the other arm of a conditional, a set whose type we lack would make a tuple a set too.
    cell.approximate = written.untyped and written.value.type.kind == "tuple"
    value = expansion(slot, argument, cell.read(written), block.module.evaluation.habits)
    block.module.evaluation.count_instances(len(instance_keys(value) or ()))
    return value


def _written(cell: EvaluatedSetting, resolver: Resolver) -> Value:
    block, slot = cell.instance.block, cell.slot
    target, side = block.target, block.module.evaluation.side
    entry = target.entry(slot, side)
    if entry is None:
        return unknown(ANY, f"`{block.name}` has no `{slot.name}`")
    cascade = target.cascades[slot]
    if cascade.is_uncertain and entry is cascade.after and entry is not cascade.before:
        assert cascade.winner
        return unknown(ANY, f"the override of `{slot.name}` may not apply: {cascade.winner.reason}")
    schema = None if slot.is_meta else target.schema
    value = setting_value(cell, entry.items, resolver.scope, schema, slot.path)
    if slot == meta_arguments.VALUE and target.address.type == "output":
        return variables.output_value(cell, value, entry.at)
    return value
