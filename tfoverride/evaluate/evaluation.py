"""A root module and all that it calls, without or with the override files."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

from tfoverride import limits
from tfoverride.evaluate import meta_arguments, variables
from tfoverride.evaluate.calls import Call, Unread
from tfoverride.evaluate.cells import EvaluatedSetting, Trace
from tfoverride.evaluate.compute import fill
from tfoverride.evaluate.failures import Failure
from tfoverride.evaluate.graph import Graph
from tfoverride.evaluate.habits import HABITS
from tfoverride.evaluate.inputs import Inputs, data_directory, selected_workspace
from tfoverride.evaluate.installed import Installed
from tfoverride.evaluate.instances import Instance, ModuleInstance
from tfoverride.evaluate.references import invalid_reference, kind_of
from tfoverride.evaluate.resolve import Resolver
from tfoverride.lang.expressions import BadReference, LimitExceeded, evaluate
from tfoverride.lang.files import FilePolicy
from tfoverride.lang.references import references
from tfoverride.lang.scope import Environment
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.project import Project
from tfoverride.merge.slots import Slot
from tfoverride.module.address import Address
from tfoverride.module.grammar import ArgumentKind
from tfoverride.syntax.tree import Expr
from tfoverride.values.budget import Budget
from tfoverride.values.value import Value, same

Mask: TypeAlias = Callable[[Merge, Target, str, Value], Value]
_VALUE_FORMS = (
    ArgumentKind.EXPRESSION,
    ArgumentKind.CONSTANT,
    ArgumentKind.TEXT,
    ArgumentKind.FLAG,
    ArgumentKind.VERSION,
)


class Evaluation:
    """Nothing is evaluated until it is asked for. A module path is the names of its calls."""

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
    ) -> None:
        inputs.check_names(root)
        self.project = project
        self.side = side
        self.inputs = inputs
        self.mask = mask
        self.habits = HABITS[root.engine]
        dialect = self.habits.dialect
        self.environment = Environment(dialect, root.directory, files, impure)
        self.installed = Installed(
            project.workspace, root.directory, data_directory(project.workspace, root.directory)
        )
        self.graph = Graph(project, side)
        # Instances call this through here, as it is built on them.
        self.fill = fill
        self.root = Call(self, root)
        # The calls that a limit kept us out of.
        self.unopened: list[Failure] = []
        self._calls = self._instances = 0

    @cached_property
    def workspace(self) -> str:
        return selected_workspace(self.project.workspace, self.root.merge.directory)

    def evaluate(self, expr: Expr) -> Value:
        """In the root module, with a fresh budget. Raises `EvalError` or `LimitExceeded`."""
        self.environment.budget = Budget()
        for reference in references(expr):
            if failure := invalid_reference(
                reference, self.root.merge, self.side, None, meta_arguments.VALUE
            ):
                summary, _, detail = failure.message.partition(": ")
                raise BadReference(summary, detail, failure.span)
            self.graph.explore_from(self.root, reference)
        trace = Trace()
        value = evaluate(expr, Resolver(trace, self.root.representative, None).scope)
        if (failure := trace.failure) and failure.limit:
            failure.limit.span = failure.span
            raise failure.limit
        if failure and failure.certain:
            summary, _, detail = failure.message.partition(": ")
            raise BadReference(summary, f"{detail} (at {failure.span.place})".strip(), failure.span)
        return value

    def setting(self, module_path: tuple[str, ...], address: Address, slot: Slot) -> Value | None:
        """None if it is not a value, differs between instances, fails or hits a limit."""
        call = self.call(module_path)
        target = call.merge.targets.get(address) if call else None
        entry = target.entry(slot, self.side) if target else None
        if not (call and target and entry):
            return None
        if address.type == "variable" and slot == meta_arguments.DEFAULT:
            default = target.variable[self.side].filled_default
            marks = variables.declared_marks(target, self.side)
            return default and self.mask(call.merge, target, slot.name, default.marked(marks))
        if kind_of(target, entry) not in _VALUE_FORMS if entry.argument else slot.is_meta:
            return None
        blocks = [module.block(target) for module in self._modules(call)]
        if slot in meta_arguments.REPETITION:
            return _shared([block.unexpanded.cell(slot) for block in blocks])
        groups = ((block.instances or {None: block.unexpanded}).values() for block in blocks)
        return _shared([instance.cell(slot) for group in groups for instance in group])

    def variable(self, module_path: tuple[str, ...], name: str) -> Value | None:
        call = self.call(module_path)
        target = call.merge.targets.get(Address("variable", (name,))) if call else None
        if not (call and target):
            return None
        return _shared(
            [m.block(target).only.cell(meta_arguments.VALUE) for m in self._modules(call)]
        )

    def instances(self, module_path: tuple[str, ...], address: Address) -> list[Instance] | str:
        """In the engine's order, or the reason why they are unknown."""
        found: list[ModuleInstance] = [self.root.representative]
        for name in module_path:
            callers = _expanded(found, Address("module", (name,)))
            if isinstance(callers, str):
                return callers
            found = []
            for caller in callers:
                child = caller.block.module.call.child(caller.block.target)
                if isinstance(child, Unread):
                    return child.reason
                found.append(caller.enter(child))
        return _expanded(found, address)

    def path_of(self, merge: Merge) -> tuple[str, ...] | None:
        return self._paths.get(id(merge))

    @cached_property
    def _paths(self) -> dict[int, tuple[str, ...]]:
        calls = list(self.root.descendants())
        return {id(call.merge): call.path for call in reversed(calls)}

    def call(self, module_path: tuple[str, ...]) -> Call | None:
        call = self.root
        for name in module_path:
            target = call.merge.targets.get(Address("module", (name,)))
            child = call.child(target) if target else None
            if not isinstance(child, Call):
                return None
            call = child
        return call

    def _modules(self, call: Call) -> list[ModuleInstance]:
        """Every instance of a module, or one that stands for them if there are none to tell."""
        callers = self.instances(call.path[:-1], call.target.address) if call.target else ""
        if isinstance(callers, str) or not callers:
            return [call.representative]
        return [caller.enter(call) for caller in callers]

    def count_call(self) -> None:
        self._calls += 1
        if self._calls > limits.INSTANCES:
            raise LimitExceeded(limits.INSTANCES, "module calls")

    def count_instances(self, more: int) -> None:
        if self._instances + more > limits.INSTANCES:
            raise LimitExceeded(limits.INSTANCES, "instances")
        self._instances += more


def _expanded(modules: list[ModuleInstance], address: Address) -> list[Instance] | str:
    found: list[Instance] = []
    for module in modules:
        if block := module.find(address):
            if block.instances is None:
                return block.expansion.value.reason
            found += block.instances.values()
    return found


def _shared(cells: list[EvaluatedSetting]) -> Value | None:
    value = cells[0].value
    if any(cell.failure or not same(cell.value, value) for cell in cells):
        return None
    return max((cell.value for cell in cells), key=lambda each: each.deep_marks)
