"""A root module and all that it calls, without or with the override files."""

from copy import copy
from functools import cached_property

from tfoverride.evaluate import meta_arguments, variables
from tfoverride.evaluate.calls import Context, Mask, ModuleCall, UnreadModule
from tfoverride.evaluate.compute import Evaluator
from tfoverride.evaluate.graph import Graph
from tfoverride.evaluate.inputs import Inputs
from tfoverride.evaluate.instances import (
    BlockInstance,
    EvaluatedSetting,
    ModuleInstance,
    State,
    Trace,
)
from tfoverride.evaluate.references import invalid_reference
from tfoverride.evaluate.resolve import Resolver
from tfoverride.facts.moves import InstancePath, Moves
from tfoverride.facts.references import kind_of
from tfoverride.lang.errors import BadReference
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.files import FilePolicy
from tfoverride.lang.memo import Memo
from tfoverride.lang.references import references
from tfoverride.lang.scope import ChooseMarkers, Runtime
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.project import Project
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address
from tfoverride.module.grammar import ArgumentKind
from tfoverride.records import Record, replace
from tfoverride.syntax.tree import Expr
from tfoverride.values.budget import Budget
from tfoverride.values.equality import same
from tfoverride.values.value import Value

_KINDS_WITH_A_VALUE = (
    ArgumentKind.EXPRESSION,
    ArgumentKind.CONSTANT,
    ArgumentKind.TEXT,
    ArgumentKind.FLAG,
    ArgumentKind.VERSION,
)


class UnknownInstances(Record):
    """The answer where the files do not settle which instances a block has."""

    reason: str


class Evaluation:
    """The values of one side of a configuration. Nothing is evaluated until it is asked for.

    A module path is the names of the calls that lead to a module.
    """

    def __init__(
        self,
        project: Project,
        root: Merge,
        side: Side,
        inputs: Inputs,
        *,
        files: FilePolicy,
        impure: bool,
        mask: Mask,
        markers: ChooseMarkers,
        memo: Memo,
    ) -> None:
        inputs.check_names(root)
        self.side = side
        self.runtime = Runtime(
            root.engine, root.directory, files, impure, markers=markers, memo=memo
        )
        self.context = Context(project, root, side, inputs, self.runtime, mask)
        self.graph = Graph(side)
        self.root = ModuleCall(self.context, self, root)
        self.root_instance = ModuleInstance(self.root, None, Evaluator(self.graph))

    def planned_against(self, state: State) -> "Evaluation":
        """The same side with values of its own, in which a reference sees what the plan does."""
        planned = copy(self)
        planned.root_instance = ModuleInstance(self.root, None, Evaluator(self.graph, state))
        return planned

    def instance_at(self, path: InstancePath) -> BlockInstance | None:
        return self.root_instance.instance_at(path)

    @cached_property
    def moves(self) -> Moves:
        """Where this side takes the objects of an older one."""

        def module_at(names: tuple[str, ...]) -> Merge | None:
            call = self.call(names)
            return call.merge if call else None

        return Moves(self.root.merge, module_at, lambda path: bool(self.instance_at(path)))

    @cached_property
    def lacks_inputs(self) -> bool:
        """Whether a required variable of the root has no value."""
        return any(
            target.variable[self.side].default is None
            and target.address.names[0] not in self.context.inputs.given
            for target in self.root.merge.of_type("variable")
        )

    def evaluate(self, expr: Expr) -> Value:
        """In the root module, with a fresh budget. Raises `EvalError` or `LimitExceeded`."""
        self.runtime.budget = Budget()
        for reference in references(expr):
            invalid = invalid_reference(
                reference, self.root.merge, self.side, None, meta_arguments.VALUE
            )
            if invalid:
                raise BadReference(invalid.summary, invalid.detail, invalid.span)
            self.graph.explore_from(self.root, reference)
        trace = Trace()
        scope = Resolver(trace, self.root_instance, None).scope
        # A module may be written for the next release, but this is asked of today's console.
        engine = scope.runtime.engine._replace(takes_nulls=False, merges_yaml_lists=False)
        runtime = replace(scope.runtime, engine=engine, memo=Memo())
        value = evaluate(expr, replace(scope, runtime=runtime))
        failure = trace.failure
        if failure and failure.limit:
            failure.limit.span = failure.span
            raise failure.limit
        if failure and failure.certain:
            detail = f"{failure.detail} (at {failure.span.place})".strip()
            raise BadReference(failure.summary, detail, failure.span)
        return value

    def setting(self, module_path: tuple[str, ...], address: Address, slot: Slot) -> Value | None:
        """None if it is not a value, differs between instances, fails or hits a limit."""
        call = self.call(module_path)
        target = call.merge.targets.get(address) if call else None
        entry = target.entry(slot, self.side) if target else None
        if not (call and target and entry):
            return None
        if address.type == "variable" and slot == meta_arguments.DEFAULT:
            return self._default(call, target)
        settings = self.settings(module_path, target, slot)
        return _shared_value(settings) if settings else None

    def settings(
        self, module_path: tuple[str, ...], target: Target, slot: Slot
    ) -> list[EvaluatedSetting]:
        """One setting in each instance of a block, or in one that stands for them if none is known.

        There are none for what is no value in an instance, such as a type or a default.
        """
        call = self.call(module_path)
        entry = target.entry(slot, self.side)
        if call is None or call.merge.targets.get(target.address) is not target:
            return []
        is_default = target.address.type == "variable" and slot == meta_arguments.DEFAULT
        if entry is None or is_default or not _has_value(target, slot, entry):
            return []
        settings = []
        for module in self.module_instances(call):
            block = module.block(target)
            if slot in meta_arguments.REPETITION or not block.instances:
                settings.append(block.unexpanded.setting(slot))
            else:
                settings += [instance.setting(slot) for instance in block.instances.values()]
        return settings

    def _default(self, call: ModuleCall, variable: Target) -> Value | None:
        default = variable.variable[self.side].filled_default
        if default is None:
            return None
        marked = default.marked(variables.declared_marks(variable, self.side))
        return self.context.mask(call.merge, variable, "default", marked)

    def variable(self, module_path: tuple[str, ...], name: str) -> Value | None:
        """The final value of a variable, if all instances of its module have the same."""
        call = self.call(module_path)
        target = call.merge.targets.get(Address("variable", (name,))) if call else None
        if not (call and target):
            return None
        blocks = [module.block(target) for module in self.module_instances(call)]
        return _shared_value([block.only.setting(meta_arguments.VALUE) for block in blocks])

    def instances(
        self, module_path: tuple[str, ...], address: Address
    ) -> list[BlockInstance] | UnknownInstances:
        """The instances of a block in all instances of its module, in the engine's order."""
        modules = [self.root_instance]
        for name in module_path:
            callers = _instances_in(modules, Address("module", (name,)))
            if isinstance(callers, UnknownInstances):
                return callers
            modules = []
            for caller in callers:
                child = caller.block.child
                if isinstance(child, UnreadModule):
                    return UnknownInstances(child.reason)
                modules.append(caller.enter(child))
        return _instances_in(modules, address)

    def path_of(self, merge: Merge) -> tuple[str, ...] | None:
        """The path of the first call of a module."""
        return next(iter(self.paths_of(merge)), None)

    def paths_of(self, merge: Merge) -> list[tuple[str, ...]]:
        """The path of each call of a module."""
        return self._paths.get(merge, [])

    @cached_property
    def _paths(self) -> dict[Merge, list[tuple[str, ...]]]:
        paths: dict[Merge, list[tuple[str, ...]]] = {}
        for call in self.root.descendants():
            paths.setdefault(call.merge, []).append(call.path)
        return paths

    def call(self, module_path: tuple[str, ...]) -> ModuleCall | None:
        """The module at a path, if there is one and it can be read."""
        call = self.root
        for name in module_path:
            target = call.merge.targets.get(Address("module", (name,)))
            child = call.child(target) if target else None
            if not isinstance(child, ModuleCall):
                return None
            call = child
        return call

    def representative(self, call: ModuleCall) -> ModuleInstance:
        """The only instance of a module, or else one whose `each` and `count` are unknown."""
        if call.parent is None or call.target is None:
            return self.root_instance
        block = self.representative(call.parent).block(call.target)
        return block.representative.enter(call)

    def source_value(self, caller: ModuleCall, block: Target, slot: Slot) -> Value:
        """The `source` or `version` of a `module` block, where it is an expression."""
        return self.representative(caller).block(block).unexpanded.setting(slot).value

    def module_instances(self, call: ModuleCall) -> list[ModuleInstance]:
        """Every instance of a module, or one that stands for them if there are none to tell."""
        if call.target:
            callers = self.instances(call.path[:-1], call.target.address)
            if callers and not isinstance(callers, UnknownInstances):
                return [caller.enter(call) for caller in callers]
        return [self.representative(call)]


def _has_value(target: Target, slot: Slot, entry: Entry) -> bool:
    """False for what the engine reads as syntax, such as a type or a `lifecycle` block."""
    if entry.argument:
        return kind_of(target, entry) in _KINDS_WITH_A_VALUE
    return not slot.is_meta


def _instances_in(
    modules: list[ModuleInstance], address: Address
) -> list[BlockInstance] | UnknownInstances:
    instances: list[BlockInstance] = []
    for module in modules:
        block = module.find(address)
        if block is None:
            continue
        if block.instances is None:
            return UnknownInstances(block.expansion.value.reason)
        instances += block.instances.values()
    return instances


def _shared_value(settings: list[EvaluatedSetting]) -> Value | None:
    first = settings[0].value
    if any(setting.failure or not same(setting.value, first) for setting in settings):
        return None
    # Of equal values, one may be marked as a secret.
    return max((setting.value for setting in settings), key=lambda value: value.deep_marks)
