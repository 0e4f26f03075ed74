"""Failures that are not the change's: they come from inputs that this run was not given.

A module is often run with a variable file or in a workspace that its directory does not name. Its
defaults need not work then, and a failure with them says nothing about an override. Nor does the
lack of a file that a script writes before the engine runs.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tfoverride.compare.twins import Twins
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.failures import Failure, FailureKind
from tfoverride.evaluate.inputs import DEFAULT_WORKSPACE
from tfoverride.evaluate.instances import EvaluatedBlock, EvaluatedSetting, ModuleInstance, upstream
from tfoverride.lang.errors import ErrorKind
from tfoverride.lang.references import Reference
from tfoverride.source import Span

# The kinds that another value can cure.
_DEPEND_ON_VALUES = (
    FailureKind.REPETITION,
    FailureKind.EXPRESSION,
    FailureKind.VARIABLE,
    FailureKind.CONDITION,
)
_WRONG_CALLS = (
    ErrorKind.UNKNOWN_FUNCTION,
    ErrorKind.TOO_FEW_ARGUMENTS,
    ErrorKind.TOO_MANY_ARGUMENTS,
)


class MissingInput(NamedTuple):
    """A failure of both sides, with what it depends on and nothing here sets."""

    failure: Failure
    # The addresses of root variables, the nearest to the failure first.
    variables: tuple[str, ...]
    needs_workspace: bool


class MissingInputs:
    """Tells such failures from the rest, and collects them."""

    def __init__(self, before: Evaluation, after: Evaluation) -> None:
        self._before = before
        self._after = after
        self._twins = Twins(before.root_instance, after.root_instance)
        # By identity, since a setting hands the same failure to all that read it.
        self._verdicts: dict[int, bool] = {}
        self._found: dict[Span, MissingInput] = {}

    @property
    def found(self) -> list[MissingInput]:
        return list(self._found.values())

    def take(self, setting: EvaluatedSetting) -> bool:
        """Collect the failure of a setting of `after` if it is one of these, and say whether."""
        failure = setting.failure
        if failure is None or not _depends_on_values(failure):
            return False
        if id(failure) not in self._verdicts:
            missing = self._missing_input(_origin(setting), failure)
            self._verdicts[id(failure)] = missing is not None
            if missing:
                self._found.setdefault(failure.span, missing)
        return self._verdicts[id(failure)]

    def _missing_input(self, origin: EvaluatedSetting, failure: Failure) -> MissingInput | None:
        earlier = (setting.failure for setting in self._counterparts(origin))
        if not any(each and failure.repeats(each) for each in earlier):
            return None
        variables = []
        needs_workspace = False
        for setting in upstream(origin):
            if is_unset_variable(setting):
                variables.append(str(setting.block.target.address))
            if reads_default_workspace(self._after, setting):
                needs_workspace = True
        if not (variables or needs_workspace or failure.lacks_file):
            return None
        # A setting may be a long block, of which the failing expression is a small part.
        named = self._variables_within(origin, failure.span)
        variables.sort(key=lambda variable: variable not in named)
        return MissingInput(failure, tuple(variables), needs_workspace)

    def _variables_within(self, setting: EvaluatedSetting, span: Span) -> set[str]:
        named = set()
        for reference in self._after.graph.references(setting.block.target, setting.slot):
            at = reference.span
            is_within = at.source is span.source and span.start <= at.start < span.end
            if is_within and reference.root == "var" and reference.steps:
                named.add(f"var.{reference.steps[0]}")
        return named

    def _counterparts(self, setting: EvaluatedSetting) -> Iterator[EvaluatedSetting]:
        """The same setting in `before`. For a new instance, that of the block's other ones."""
        if twin := self._twins.setting(setting):
            yield twin
            return
        call = self._before.call(setting.block.call.path)
        if call is None:
            return
        address = setting.block.target.address
        block = self._twins.block(setting.block)
        if block is None:
            # The instance of the module is new too.
            block = self._before.representative(call).find(address)
        if block is None:
            return
        if setting.instance.is_unexpanded:
            instance = block.unexpanded
        else:
            instance = next(iter((block.instances or {}).values()), block.unexpanded)
        counterpart = instance.setting(setting.slot)
        # The engines refuse some expressions even in a block with no instances.
        is_refused = counterpart.failure is not None and counterpart.failure.certain
        # Otherwise, where `before` has no instance at all, it is the change that brings the
        # failure about, unless the module cannot be run as it stands.
        if is_refused or self._has_instances(block) or self._cannot_run(setting):
            yield counterpart

    def _has_instances(self, block: EvaluatedBlock) -> bool:
        return self._before.instances(block.call.path, block.target.address) != []

    def _cannot_run(self, origin: EvaluatedSetting) -> bool:
        """Whether the module evidently gets more inputs than this run has."""
        in_workspace = (reads_default_workspace(self._after, each) for each in upstream(origin))
        return self._after.lacks_inputs or any(in_workspace) or self._fails_on_defaults

    @cached_property
    def _fails_on_defaults(self) -> bool:
        """Whether anything in `before` does. This evaluates all of it, so it is asked last."""
        for setting in _all_settings(self._before.root_instance):
            failure = setting.failure
            if failure is None or not _depends_on_values(failure):
                continue
            if any(map(is_unset_variable, upstream(_origin(setting)))):
                return True
        return False


def is_default_workspace(side: Evaluation, reference: Reference) -> bool:
    is_workspace = reference.root in ("terraform", "tofu") and reference.steps == ("workspace",)
    return is_workspace and side.context.selected_workspace == DEFAULT_WORKSPACE


def reads_default_workspace(side: Evaluation, setting: EvaluatedSetting) -> bool:
    found = (side.graph.references(setting.block.target, slot) for slot in setting.source_slots)
    return any(is_default_workspace(side, each) for references in found for each in references)


def is_unset_variable(setting: EvaluatedSetting) -> bool:
    block = setting.block
    if block.type != "variable" or block.module.caller or setting.slot != meta_arguments.VALUE:
        return False
    return block.target.address.names[0] not in block.context.inputs.given


def _depends_on_values(failure: Failure) -> bool:
    """Whether the engine would meet this failure, and other values might cure it."""
    if failure.is_static or failure.root_only or not failure.certain:
        return False
    return failure.kind in _DEPEND_ON_VALUES and failure.error not in _WRONG_CALLS


def _all_settings(module: ModuleInstance) -> Iterator[EvaluatedSetting]:
    """Those of a module and its children that a plan evaluates."""
    for address in module.call.merge.targets:
        block = module.find(address)
        if block is None or address.type in ("terraform", "provider"):
            continue
        if block.repetition:
            yield block.expansion
        conditions = filter(block.entry, meta_arguments.CONDITIONS)
        slots = [*block.unexpanded.slots, *conditions]
        for instance in (block.instances or {}).values():
            yield from map(instance.setting, slots)
            if address.type == "module" and isinstance(child := block.child, ModuleCall):
                yield from _all_settings(instance.enter(child))


def _origin(setting: EvaluatedSetting) -> EvaluatedSetting:
    """The setting in which a failure arose."""
    for read in setting.reads:
        if read.setting.failure is setting.failure:
            return _origin(read.setting)
    return setting
