"""Works out one setting. What fails is recorded there and becomes unknown, so the rest goes on."""

from tfoverride import limits
from tfoverride.engines import Engine
from tfoverride.evaluate import meta_arguments, variables
from tfoverride.evaluate.bodies import BodyEvaluator
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.failures import (
    EvaluationFailed,
    Failure,
    FailureKind,
    expression_failure,
    failed,
    limit_failure,
)
from tfoverride.evaluate.graph import Graph, GraphNode
from tfoverride.evaluate.instances import EvaluatedBlock, EvaluatedSetting, State, instance_keys
from tfoverride.evaluate.resolve import Resolver, computed_reason
from tfoverride.lang.errors import ErrorKind, EvalError
from tfoverride.lang.memo import WORTH_REMEMBERING
from tfoverride.merge.slots import Slot
from tfoverride.records import replace
from tfoverride.source import Span
from tfoverride.syntax.body import Argument
from tfoverride.syntax.equivalence import meaning
from tfoverride.values import numbers
from tfoverride.values.budget import LimitExceeded, too_deep
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.identity import identified, identity_of, result_of
from tfoverride.values.types import ANY, BOOL, MAPPINGS, NUMBER, STRING, Type, describe
from tfoverride.values.unknown import Identity, derived, named
from tfoverride.values.value import TRUE, Mark, Value, int64, unknown

# A setting costs about as much time as this many steps of an expression.
_STEPS_PER_SETTING = 8
_PARTS_PER_STEP = 8
_LARGEST_COUNT = 2**63 - 1


class Evaluator:
    """Gives each setting its value, once the graph has passed its references."""

    def __init__(self, graph: Graph, state: State | None = None) -> None:
        self._graph = graph
        self.state = state
        self._instances = 0

    def count_instances(self, more: int) -> None:
        if self._instances + more > limits.INSTANCES:
            raise LimitExceeded(limits.INSTANCES, "instances")
        self._instances += more

    def compute(self, setting: EvaluatedSetting) -> None:
        try:
            value = self._value(setting)
            _charge_for_size(setting, value)
        except EvaluationFailed as stopped:
            _fail(setting, stopped.failure)
        except EvalError as error:
            failure = expression_failure(error, error.span or _place(setting))
            entry = setting.block.entry(setting.slot)
            # Of nested blocks, only the argument that fails has been evaluated.
            _fail(setting, failure, error.identity if entry and entry.argument else None)
        except LimitExceeded as limit:
            _fail(setting, limit_failure(limit, _place(setting)))
        except RecursionError:
            _fail(setting, limit_failure(too_deep(), _place(setting)))
        else:
            setting.value = identified(value, identity_of(value)) if value.is_anonymous else value

    def _value(self, setting: EvaluatedSetting) -> Value:
        block = setting.block
        block.context.spend(_STEPS_PER_SETTING)
        self._check_references(setting)
        resolver = Resolver(setting, block.module, setting.instance)
        match setting.slot:
            case meta_arguments.COMPUTED:
                instance = setting.instance
                reason = computed_reason(block) or f"`{block.name}` is not expanded"
                identity = self.state.identity(instance) if self.state else instance.own_identity
                return unknown(ANY, reason, identity=identity)
            case meta_arguments.OBJECT:
                return resolver.whole_instance(setting.instance)
            case meta_arguments.ALL_INSTANCES:
                return resolver.all_instances(block)
            case meta_arguments.EXPANSION:
                return _expansion(setting)
            case meta_arguments.VALUE if block.type == "variable":
                value = variables.variable_value(setting)
                return block.context.mask(block.call.merge, block.target, "default", value)
            case slot if slot in meta_arguments.CONDITIONS:
                variables.check_conditions(setting, resolver.scope)
                return TRUE
        return self._written_value(setting, resolver)

    def _check_references(self, setting: EvaluatedSetting) -> None:
        block = setting.block
        node = GraphNode(block.call, block.target)
        if block.target.layers:
            # Only an override can close a cycle that the base lacks, so the search starts at each.
            self._graph.explore(node)
        if cycle := self._graph.cycles.get(node):
            raise EvaluationFailed(cycle)
        if failures := self._graph.invalid_references(block.call, block.target, setting.slot):
            raise EvaluationFailed(failures[0])

    def _written_value(self, setting: EvaluatedSetting, resolver: Resolver) -> Value:
        block = setting.block
        slot = setting.slot
        entry = block.entry(slot)
        if entry is None:
            return unknown(ANY, f"`{block.name}` has no `{slot.name}`", identity=derived(None))
        cascade = block.target.cascades[slot] if entry.layer else None
        if cascade and cascade.is_uncertain:
            assert cascade.winner
            reason = f"the override of `{slot.name}` may not apply: {cascade.winner.reason}"
            return unknown(ANY, reason)
        schema = None if slot.is_meta else block.target.known_schema
        body = BodyEvaluator(setting, (block.target, slot) in self._graph.deferred)
        value = body.value(entry.items, resolver.scope, schema, slot.path)
        if slot == meta_arguments.VALUE and block.type == "output":
            return variables.output_value(setting, value, entry.at)
        return value


def _expansion(setting: EvaluatedSetting) -> Value:
    block = setting.block
    setting.source_slots = meta_arguments.REPETITION
    if block.repetition is None:
        return TRUE
    slot, argument = block.repetition.slot, block.repetition.argument
    written = block.unexpanded.setting(slot)
    # As the other arm of a conditional, a set whose type we lack would make a tuple a set too.
    setting.approximate = written.untyped and written.value.type.kind == "tuple"
    value = checked_expansion(slot, argument, setting.read(written), block.context.engine)
    block.module.evaluator.count_instances(len(instance_keys(value) or ()))
    return identified(value, identity_of(written.value))


def _charge_for_size(setting: EvaluatedSetting, value: Value) -> None:
    """Parts can be shared, so a value may be far larger than the work that built it.

    Each value is later compared, and may be printed. What only passes into a module that we read
    is not printed, and is compared once however many instances are given it.
    """
    block = setting.block
    steps = value.size // _PARTS_PER_STEP
    if value.size >= WORTH_REMEMBERING and _is_module_input(block):
        key = (_charge_for_size, value)
        block.context.runtime.memo.once(key, 1, lambda: block.context.spend(steps))
    else:
        block.context.spend(steps)


def _is_module_input(block: EvaluatedBlock) -> bool:
    if block.type == "module":
        return isinstance(block.call.child(block.target), ModuleCall)
    return block.type == "variable"


def _fail(setting: EvaluatedSetting, failure: Failure, identity: Identity | None = None) -> None:
    setting.failure = replace(
        failure,
        certain=failure.certain and _is_certain(failure, setting),
        origin=(setting.block.name, setting.slot),
    )
    identity = named(failure.missing_file, identity or _identity_of_text(setting))
    setting.value = unknown(ANY, failure.reason, identity=identity)


def _identity_of_text(setting: EvaluatedSetting) -> Identity:
    """For a setting that gives no value: the same text with the same inputs fails alike."""
    entries = [setting.block.entry(slot) for slot in setting.source_slots]
    text = [meaning(entry.items) for entry in entries if entry]
    return result_of(text, [read.setting.value for read in setting.reads])


def _is_certain(failure: Failure, setting: EvaluatedSetting) -> bool:
    """Whether the engine would meet this failure too."""
    if failure.is_static:
        return True
    instance = setting.instance
    is_repetition = setting.slot in (*meta_arguments.REPETITION, meta_arguments.EXPANSION)
    may_not_exist = instance.is_unexpanded and not is_repetition
    if may_not_exist or instance.module.unexpanded_caller:
        # The engines validate each block once, instances or not, with every input unknown.
        return setting.is_constant and failure.kind is FailureKind.EXPRESSION
    # No conversion by a provider makes a sequence longer.
    return failure.error is ErrorKind.INDEX_PAST_END or not setting.approximate


def _place(setting: EvaluatedSetting) -> Span:
    """Where to point at for a failure that has no place of its own."""
    block = setting.block
    slot = setting.slot
    if slot == meta_arguments.EXPANSION and block.repetition:
        slot = block.repetition.slot
    entry = block.entry(slot)
    return entry.at if entry else block.target.first_block.header


def checked_expansion(slot: Slot, argument: Argument, value: Value, engine: Engine) -> Value:
    """A whole number, a bool, a map or a set of strings; unknown unless every key is known."""
    if value.is_null:
        help = f"`null` does not unset `{argument.name}`, and an override cannot remove it"
        raise _invalid(argument, "it is null", help)
    if not value.is_known and value.data.retyped:
        # Its type may be only that of its neighbours, and so is no reason to refuse it.
        value = unknown(ANY, value.reason).marked(value.marks)
    takes_ephemeral = slot == meta_arguments.COUNT and engine.takes_ephemeral_count
    if value.has(Mark.EPHEMERAL) and not takes_ephemeral:
        raise _invalid(argument, "it is ephemeral", "derive it from a value that can be stored")
    if value.has(Mark.SENSITIVE) and slot != meta_arguments.COUNT:
        help = "it shows in the addresses of instances, so derive it from what is not secret"
        raise _invalid(argument, "it is sensitive", help)
    if slot == meta_arguments.FOR_EACH:
        return _for_each(argument, value, engine)
    if slot == meta_arguments.ENABLED:
        return _converted(argument, value, BOOL)
    return _count(argument, value)


def _count(argument: Argument, value: Value) -> Value:
    value = _converted(argument, value, NUMBER)
    if not value.is_known:
        return value
    count = numbers.whole(value.data)
    if count is None or not 0 <= count <= _LARGEST_COUNT:
        raise _invalid(argument, "it is not a whole number of zero or more")
    if count > limits.INSTANCES:
        raise LimitExceeded(limits.INSTANCES, "instances")
    return int64(count).marked(value.marks)


def _invalid(argument: Argument, why: str, help: str = "") -> EvaluationFailed:
    summary = f"Invalid {argument.name} argument"
    return failed(FailureKind.REPETITION, summary, why, argument.expr.span, help=help)


def _converted(argument: Argument, value: Value, type: Type) -> Value:
    try:
        return convert(value, type)
    except ConversionError as problem:
        raise _invalid(argument, str(problem)) from None


def _for_each(argument: Argument, value: Value, engine: Engine) -> Value:
    kind = value.type.kind
    if kind not in (*MAPPINGS, "set", "dynamic"):
        why = f"it is a {describe(value.type)}, and not a map or a set of strings"
        raise _invalid(argument, why, "use `toset(...)`, or build a map with `for`")
    if not value.is_known or (kind == "set" and value.reason):
        return unknown(ANY, value.reason).marked(value.marks)
    if kind != "set":
        return value
    is_allowed_as_empty = not value.data and (engine.takes_any_empty_set or value.type.has_any)
    if value.type.element is not STRING and not is_allowed_as_empty:
        why = f"it is a {describe(value.type)}, and not a set of strings"
        raise _invalid(argument, why, "build a map with `for`")
    if any(element.is_null for element in value.data):
        raise _invalid(argument, "the set holds null", "drop it with `compact(...)`")
    return value
