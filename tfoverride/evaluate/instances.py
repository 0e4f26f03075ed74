"""The tree of evaluated things: a module instance, its blocks, their instances, their settings.

The tree grows as it is asked for. It knows nothing of expressions: a `SettingEvaluator` works out
each setting, once.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall, UnreadModule
from tfoverride.evaluate.failures import Failure
from tfoverride.facts.moves import AnyKey, InstancePath, Key
from tfoverride.lang.scope import Scope
from tfoverride.merge.model import Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address
from tfoverride.records import Record
from tfoverride.syntax.body import Argument
from tfoverride.syntax.parts import Path
from tfoverride.values.printing import MASKED
from tfoverride.values.text import hcl_quote
from tfoverride.values.types import ANY
from tfoverride.values.unknown import Identity, named
from tfoverride.values.value import Mark, Value, unknown

_UNDER_WAY = unknown(ANY, "it depends on itself", identity=named("itself"))


class State(Protocol):
    """The objects that exist already, and what a plan makes of them."""

    def kept_argument(self, instance: BlockInstance, slot: Slot) -> EvaluatedSetting | None:
        """What the object has in place of the written argument, if the plan leaves that alone."""

    def identity(self, instance: BlockInstance) -> Identity:
        """The identity of all that only its provider, or a module that we cannot read, can tell."""

    def stand_in(self, setting: EvaluatedSetting) -> EvaluatedSetting:
        """What to go by for a setting that is needed while it is being worked out."""


class SettingEvaluator(Protocol):
    """Gives a new setting its value or its failure. With a `state`, it plans against that."""

    state: State | None

    def count_instances(self, more: int) -> None: ...

    def compute(self, setting: EvaluatedSetting) -> None: ...


class ModuleInstance:
    """The root module, or the module that one instance of a `module` block makes."""

    def __init__(
        self, call: ModuleCall, caller: BlockInstance | None, evaluator: SettingEvaluator
    ) -> None:
        self.call = call
        self.caller = caller
        self.context = call.context
        self.evaluator = evaluator
        self._blocks: dict[Target, EvaluatedBlock] = {}

    @property
    def prefix(self) -> str:
        """What stands before an address in this module, with instance keys."""
        return f"{self.caller.address}." if self.caller else ""

    @property
    def unexpanded_caller(self) -> BlockInstance | None:
        """The nearest call above that stands for all its instances, if this module is in one."""
        caller = self.caller
        while caller and not caller.is_unexpanded:
            caller = caller.module.caller
        return caller

    def instance_at(self, path: InstancePath) -> BlockInstance | None:
        """The instance with this address. `AnyKey.ANY` finds one that stands for unknown ones."""
        module: ModuleInstance | None = self
        instance = None
        for address, key in path:
            if instance:
                module = instance.entered
            block = module.find(address) if module else None
            instance = block.instance(key) if block else None
            if instance is None:
                return None
        return instance

    def block(self, target: Target) -> EvaluatedBlock:
        if target not in self._blocks:
            self._blocks[target] = EvaluatedBlock(self, target)
        return self._blocks[target]

    def find(self, address: Address) -> EvaluatedBlock | None:
        target = self.call.merge.targets.get(address)
        if target and target.exists(self.context.side):
            return self.block(target)
        return None


class EvaluatedBlock:
    """One top-level block in one instance of a module."""

    def __init__(self, module: ModuleInstance, target: Target) -> None:
        self.module = module
        self.call = module.call
        self.context = module.context
        self.target = target
        self.type = target.address.type
        self.repetition = meta_arguments.repetition(target, self.context.side)
        # Stands for the block as a whole, and holds the settings that all instances share.
        self.unexpanded = BlockInstance(self, AnyKey.ANY)
        self._instances: dict[Key, BlockInstance] | None = None
        if not self.repetition:
            self._instances = {None: BlockInstance(self, None)}

    @property
    def name(self) -> str:
        """The address with no instance keys."""
        return self.call.prefix + self.target.address.reference

    @property
    def representative(self) -> BlockInstance:
        """The only instance, or else the one whose `each` and `count` are unknown."""
        return self.unexpanded if self.repetition else self.only

    @property
    def only(self) -> BlockInstance:
        """The instance of a block that has no `count`, `for_each` or `enabled`."""
        assert self._instances
        return self._instances[None]

    @property
    def expansion(self) -> EvaluatedSetting:
        """The `count`, `for_each` or `enabled` in effect, checked."""
        return self.unexpanded.setting(meta_arguments.EXPANSION)

    @property
    def instances(self) -> dict[Key, BlockInstance] | None:
        """In the engine's order. None if they are unknown, for the reason of `expansion`."""
        if self._instances is None:
            keys = instance_keys(self.expansion.value)
            if keys is not None:
                self._instances = {key: BlockInstance(self, key) for key in keys}
        return self._instances

    def instance(self, key: Key) -> BlockInstance | None:
        """With unknown instances, the only one that can be had is that which stands for all."""
        if self.instances is None:
            return self.unexpanded if key is AnyKey.ANY else None
        return self.instances.get(key)

    @property
    def each_instance(self) -> list[BlockInstance]:
        """Its instances, or the one that stands for them if they are unknown."""
        return [self.unexpanded] if self.instances is None else list(self.instances.values())

    @property
    def child(self) -> ModuleCall | UnreadModule:
        """What a `module` block calls."""
        return self.call.child(self.target)

    def entry(self, slot: Slot) -> Entry | None:
        """The text of a setting, on the side that is being evaluated."""
        return self.target.entry(slot, self.context.side)


def instance_keys(expansion: Value) -> list[Key] | None:
    """The keys that a checked `count`, `for_each` or `enabled` gives."""
    if not expansion.is_known:
        return None
    data = expansion.data
    if isinstance(data, bool):
        return [None] if data else []
    if isinstance(data, int):
        return list(range(data))
    if isinstance(data, dict):
        return list(data)
    return [element.data for element in data]


class BlockInstance:
    """One instance of a block. A variable, a local or an output has exactly one."""

    __slots__ = ("_child", "_settings", "block", "context", "key", "module", "target")

    def __init__(self, block: EvaluatedBlock, key: Key) -> None:
        self.block = block
        self.key = key
        self.module = block.module
        self.context = block.context
        self.target = block.target
        self._settings: dict[Slot, EvaluatedSetting] = {}
        self._child: ModuleInstance | None = None

    @property
    def suffix(self) -> str:
        """The key, as it is written in an address."""
        if self.key is None:
            return ""
        if self.key is AnyKey.ANY:
            return "[*]"
        if isinstance(self.key, int):
            return f"[{self.key}]"
        if self.block.expansion.value.has(Mark.MASKED):
            return f"[{MASKED}]"
        return f"[{hcl_quote(self.key)}]"

    @property
    def address(self) -> str:
        return self.module.prefix + self.target.address.reference + self.suffix

    @property
    def path(self) -> InstancePath:
        caller = self.module.caller
        return (*(caller.path if caller else ()), (self.target.address, self.key))

    @property
    def own_identity(self) -> Identity:
        """The identity of what its provider has computed, for as long as no plan changes that."""
        return named("object", self.path)

    @property
    def is_unexpanded(self) -> bool:
        return self.key is AnyKey.ANY

    @property
    def slots(self) -> list[Slot]:
        """The arguments and nested blocks that are set, without the meta-arguments."""
        if self.block.type in ("variable", "locals", "output"):
            return [meta_arguments.VALUE]
        return [slot for slot in self.target.settings(self.context.side) if not slot.is_meta]

    @property
    def arguments(self) -> dict[str, Value]:
        return {slot.name: self.setting(slot).value for slot in self.slots}

    def setting(self, slot: Slot) -> EvaluatedSetting:
        setting = self._settings.get(slot)
        if setting is None:
            # It is kept before it is computed, so that a setting that reads itself finds it.
            setting = EvaluatedSetting(self, slot)
            self._settings[slot] = setting
            self.module.evaluator.compute(setting)
        elif setting.value is _UNDER_WAY and (state := self.module.evaluator.state):
            return state.stand_in(setting)
        return setting

    @property
    def entered(self) -> ModuleInstance | None:
        """The module that it makes, if it is an instance of a call that can be read."""
        if self.block.type == "module" and isinstance(child := self.block.child, ModuleCall):
            return self.enter(child)
        return None

    def enter(self, child: ModuleCall) -> ModuleInstance:
        """The module that this instance of a `module` block makes."""
        if self._child is None:
            self._child = ModuleInstance(child, self, self.module.evaluator)
        return self._child


class Read(Record):
    """One use of a setting by another. `steps` lead to the part of its value that was used."""

    setting: EvaluatedSetting
    steps: Path = ()


class Trace:
    """What one computation met on its way."""

    __slots__ = ("approximate", "failure", "reads", "untyped")

    def __init__(self) -> None:
        self.reads: list[Read] = []
        # Its own, or else that of something that it read.
        self.failure: Failure | None = None
        # It read a value that a provider may convert to another type.
        self.approximate = False
        # It read an unknown whose type the engine has but we lack.
        self.untyped = False

    def read(self, setting: EvaluatedSetting, steps: Path = ()) -> Value:
        value = setting.value
        self.reads.append(Read(setting, steps))
        self.failure = self.failure or setting.failure
        self.approximate |= setting.approximate
        self.untyped |= setting.untyped or bool(value.reason and value.type.has_any)
        return value


def upstream(*traces: Trace) -> Iterator[EvaluatedSetting]:
    """Each of these that is a setting, and all that went into them, the nearest first."""
    pending = list(traces)
    seen = set(pending)
    for trace in pending:
        if isinstance(trace, EvaluatedSetting):
            yield trace
        for read in trace.reads:
            if read.setting not in seen:
                seen.add(read.setting)
                pending.append(read.setting)


class EvaluatedSetting(Trace):
    """The unit of evaluation: one setting of one instance, with a record of what it read."""

    __slots__ = ("block", "groups", "instance", "slot", "source_slots", "value")

    def __init__(self, instance: BlockInstance, slot: Slot) -> None:
        super().__init__()
        self.instance = instance
        self.block = instance.block
        self.slot = slot
        self.value = _UNDER_WAY
        # The slots whose text went into the value.
        self.source_slots: tuple[Slot, ...] = (slot,)
        # The nested blocks whose order counts, by the names and positions that lead to them.
        self.groups: dict[Path, list[NestedBlock]] = {}

    @property
    def is_constant(self) -> bool:
        """Whether it used nothing but literals, and an unknown `each` or `count`."""
        if isinstance(self.instance.key, int | str):
            return False
        return all(
            used.instance is self.instance and used.slot == meta_arguments.EXPANSION
            for used in (read.setting for read in self.reads)
        )


class DynamicLoop(Record):
    """The `for_each` of a `dynamic` block, as it was evaluated."""

    argument: Argument
    scope: Scope
    collection: Value
    # Which of its setting's reads this `for_each` made.
    reads: slice


class NestedBlock(Record):
    """One nested block. A generated one has the `loop`, `key` and `element` that it came from."""

    value: Value
    loop: DynamicLoop | None = None
    key: Value | None = None
    element: Value | None = None
