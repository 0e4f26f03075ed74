"""The settings that an override replaces whole, with both sides of each as text and as values."""

from collections.abc import Iterator

from tfoverride.compare.analysis import Analysis
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.facts.moves import Key
from tfoverride.merge.model import Cascade, Merge, SlotChange, Target
from tfoverride.merge.slots import STATE, Entry, Slot, meta_slot
from tfoverride.records import Record, remembered
from tfoverride.syntax.body import Argument, Block, Item, by_name
from tfoverride.syntax.walk import is_empty, is_null, unwrap

PROVISIONER = meta_slot("provisioner")


class ReplacedSetting(Record):
    """A setting that the base has as `old`, and an override replaces with `new`."""

    merge: Merge
    target: Target
    slot: Slot
    old: Entry
    new: Entry

    @property
    def name(self) -> str:
        return self.target.cascades[self.slot].name

    def evaluated(
        self, configuration: Configuration
    ) -> list[tuple[EvaluatedSetting, EvaluatedSetting]]:
        """Before and after, for each instance that both sides have in any call of the module."""
        pairs = []
        for path in configuration.after.paths_of(self.merge) if configuration.has_values else ():
            before = configuration.before.settings(path, self.target, self.slot)
            after = configuration.after.settings(path, self.target, self.slot)
            olds = {_keys(old.instance): old for old in before}
            shared = [(old, new) for new in after if (old := olds.get(_keys(new.instance)))]
            pairs += shared
            if before and after and not shared:
                # What holds whatever the instance's key is can still be compared.
                old = before[0].block.representative.setting(self.slot)
                pairs.append((old, after[0].block.representative.setting(self.slot)))
        return pairs


def _keys(instance: BlockInstance) -> tuple[Key, ...]:
    caller = instance.module.caller
    above = _keys(caller) if caller else ()
    return (*above, instance.key)


def replaced(merge: Merge, target: Target, cascade: Cascade) -> ReplacedSetting | None:
    if cascade.change is not SlotChange.REPLACED:
        return None
    assert cascade.before and cascade.after
    return ReplacedSetting(merge, target, cascade.slot, cascade.before, cascade.after)


def replaced_settings(analysis: Analysis) -> Iterator[ReplacedSetting]:
    """Those that are surely replaced."""
    for merge in analysis.merges:
        yield from _replaced_in(merge)


@remembered
def _replaced_in(merge: Merge) -> list[ReplacedSetting]:
    return [
        setting
        for target in merge.overridden
        for cascade in target.cascades.values()
        if (setting := replaced(merge, target, cascade)) and not cascade.is_uncertain
    ]


def lost_block_arguments(setting: ReplacedSetting) -> dict[str, Item]:
    """What a setting's old nested blocks set and its new ones do not, by dotted name."""
    old = setting.old.blocks
    new = setting.new.blocks
    if not old or removes_blocks(new):
        return {}
    if setting.slot in (STATE, PROVISIONER):
        # One type's settings would mean nothing to a backend or a provisioner of another.
        old_types = {(block.type, block.labels) for block in old}
        if old_types != {(new[0].type, new[0].labels)}:
            return {}
    return _lost_arguments(old, new)


def _contents_by_name(blocks: list[Block]) -> dict[str, list[Item]]:
    return by_name(item for block in blocks for item in block.contents)


def _blocks(items: list[Item]) -> list[Block]:
    return [item for item in items if isinstance(item, Block)]


def _lost_arguments(old: list[Block], new: list[Block]) -> dict[str, Item]:
    """What some old block sets and no new one does, at any depth, by dotted name."""
    kept = _contents_by_name(new)
    lost: dict[str, Item] = {}
    for name, items in _contents_by_name(old).items():
        if name not in kept:
            if not all(isinstance(item, Argument) and is_null(item.expr) for item in items):
                lost[name] = items[0]
        elif all(isinstance(item, Block) for item in kept[name]):
            new_blocks = _blocks(kept[name])
            if not removes_blocks(new_blocks):
                for inner, item in _lost_arguments(_blocks(items), new_blocks).items():
                    lost[f"{name}.{inner}"] = item
    return lost


def removes_blocks(blocks: list[Block]) -> bool:
    """Whether these are `dynamic` blocks over nothing: the way to ask for no blocks."""
    return all(map(_generates_nothing, blocks))


def _generates_nothing(block: Block) -> bool:
    for_each = block.argument("for_each") if block.type == "dynamic" else None
    return for_each is not None and is_empty(unwrap(for_each.expr))
