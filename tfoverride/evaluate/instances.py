"""Instances of modules and of their blocks. Each value is worked out once, when first needed."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, TypeAlias

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.cells import EvaluatedSetting
from tfoverride.merge.model import Target
from tfoverride.merge.slots import Slot
from tfoverride.module.address import Address
from tfoverride.values.text import hcl_quote
from tfoverride.values.value import Mark, Value

if TYPE_CHECKING:
    from tfoverride.evaluate.calls import Call


class AnyKey(Enum):
    """The key of an instance that stands for all, with `each` and `count` unknown."""

    ANY = "*"


Key: TypeAlias = int | str | AnyKey | None


class ModuleInstance:
    def __init__(self, call: Call, caller: Instance | None) -> None:
        self.call = call
        self.caller = caller
        self.evaluation = call.evaluation
        self._blocks: dict[Target, Block] = {}

    @property
    def prefix(self) -> str:
        return f"{self.caller.address}." if self.caller else ""

    @property
    def unexpanded_caller(self) -> Instance | None:
        """The nearest call above that stands for all its instances, if this module is in one."""
        caller = self.caller
        while caller and not caller.is_unexpanded:
            caller = caller.block.module.caller
        return caller

    def block(self, target: Target) -> Block:
        if target not in self._blocks:
            self._blocks[target] = Block(self, target)
        return self._blocks[target]

    def find(self, address: Address) -> Block | None:
        target = self.call.merge.targets.get(address)
        return self.block(target) if target and target.exists(self.evaluation.side) else None


class Block:
    """One block in one instance of a module. `unexpanded` stands for the block as a whole."""

    def __init__(self, module: ModuleInstance, target: Target) -> None:
        self.module = module
        self.target = target
        self.repetition = meta_arguments.repetition(target, module.evaluation.side)
        self.unexpanded = Instance(self, AnyKey.ANY)
        self._instances: dict[Key, Instance] | None = None
        if not self.repetition:
            self._instances = {None: Instance(self, None)}

    @property
    def name(self) -> str:
        """The address with no instance keys."""
        return self.module.call.prefix + self.target.address.reference

    @property
    def representative(self) -> Instance:
        return self.unexpanded if self.repetition else self.only

    @property
    def only(self) -> Instance:
        """The instance of a block that has no `count`, `for_each` or `enabled`."""
        assert self._instances
        return self._instances[None]

    @property
    def expansion(self) -> EvaluatedSetting:
        return self.unexpanded.cell(meta_arguments.EXPANSION)

    @property
    def instances(self) -> dict[Key, Instance] | None:
        """In the engine's order. None if they are unknown, for the reason of `expansion`."""
        if self._instances is None and (keys := instance_keys(self.expansion.value)) is not None:
            self._instances = {key: Instance(self, key) for key in keys}
        return self._instances


def instance_keys(expansion: Value) -> list[Key] | None:
    """`expansion` is a checked `count`, `for_each` or `enabled`."""
    data = expansion.data
    if not expansion.is_known:
        return None
    if isinstance(data, bool):
        return [None] if data else []
    if isinstance(data, int):
        return list(range(data))
    return list(data) if isinstance(data, dict) else [element.data for element in data]


class Instance:
    __slots__ = ("_cells", "_child", "block", "key")

    def __init__(self, block: Block, key: Key) -> None:
        self.block = block
        self.key = key
        self._cells: dict[Slot, EvaluatedSetting] = {}
        self._child: ModuleInstance | None = None

    @property
    def suffix(self) -> str:
        if not isinstance(self.key, str):
            return "" if self.key is None else f"[{'*' if self.is_unexpanded else self.key}]"
        is_secret = self.block.expansion.value.has(Mark.MASKED)
        return "[(sensitive value)]" if is_secret else f"[{hcl_quote(self.key)}]"

    @property
    def address(self) -> str:
        return self.block.module.prefix + self.block.target.address.reference + self.suffix

    @property
    def is_unexpanded(self) -> bool:
        return self.key is AnyKey.ANY

    @property
    def slots(self) -> list[Slot]:
        """The arguments and nested blocks that are set, without the meta-arguments."""
        target = self.block.target
        if target.address.type in ("variable", "locals", "output"):
            return [meta_arguments.VALUE]
        return [
            slot for slot in target.settings(self.block.module.evaluation.side) if not slot.is_meta
        ]

    @property
    def arguments(self) -> dict[str, Value]:
        return {slot.name: self.cell(slot).value for slot in self.slots}

    def cell(self, slot: Slot) -> EvaluatedSetting:
        cell = self._cells.get(slot)
        if cell is None:
            cell = self._cells[slot] = EvaluatedSetting(self, slot)
            self.block.module.evaluation.fill(cell)
        return cell

    def enter(self, child: Call) -> ModuleInstance:
        """The module that this instance of a call makes."""
        if self._child is None:
            self._child = ModuleInstance(child, self)
        return self._child
