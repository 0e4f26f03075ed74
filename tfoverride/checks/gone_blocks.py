"""Which of the base's nested blocks an override neither repeats nor generates again."""

from collections.abc import Hashable
from typing import NamedTuple

from tfoverride.checks.losses import PROVISIONER, ReplacedSetting, removes_blocks
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.setting_pairs import SettingPair, setting_pairs
from tfoverride.evaluate.bodies import BodyEvaluator
from tfoverride.evaluate.instances import EvaluatedSetting
from tfoverride.evaluate.resolve import Resolver
from tfoverride.merge.slots import STATE
from tfoverride.syntax.body import Block
from tfoverride.syntax.equivalence import meaning
from tfoverride.syntax.walk import plain_text, traversal
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.value import Value, identity, object_value


class BlockCounts(NamedTuple):
    """How many blocks of one type there are without and with the override."""

    before: int
    after: int


def not_repeated(setting: ReplacedSetting) -> list[Block]:
    """The base's blocks that the override does not write again."""
    kept = {meaning([block]) for block in setting.new.blocks}
    return [block for block in setting.old.blocks if meaning([block]) not in kept]


def lost_cleanup(setting: ReplacedSetting) -> list[Block]:
    """The destroy-time provisioners that are gone, if fewer of those are left."""
    if setting.slot != PROVISIONER:
        return []
    before = list(filter(_runs_on_destroy, setting.old.blocks))
    after = list(filter(_runs_on_destroy, setting.new.blocks))
    if len(after) >= len(before):
        return []
    return list(filter(_runs_on_destroy, not_repeated(setting)))


def _runs_on_destroy(provisioner: Block) -> bool:
    when = provisioner.argument("when")
    if when is None:
        return False
    return traversal(when.expr) == ("destroy",) or plain_text(when.expr) == "destroy"


def surprising_counts(analysis: Analysis, setting: ReplacedSetting) -> BlockCounts | None:
    """The numbers of blocks, if the override seems not to know that it drops some."""
    old = setting.old.blocks
    new = setting.new.blocks
    if not (old and new) or setting.slot == STATE or removes_blocks(new) or lost_cleanup(setting):
        return None
    counts = BlockCounts(len(old), len(new))
    is_generated = _has_dynamic(new)
    if _has_dynamic(old) != is_generated:
        evaluated = [_counts(pair) for pair in _known_pairs(analysis, setting)]
        if evaluated or is_generated:
            return next((each for each in evaluated if each.after < each.before), None)
    elif counts.after > counts.before and not is_generated:
        # More blocks, and none of them the base's, looks like an attempt to add.
        seems_to_add = len(gone_blocks(analysis, setting)) == counts.before
        return counts if seems_to_add else None
    return counts if counts.after < counts.before else None


def _has_dynamic(blocks: list[Block]) -> bool:
    return any(block.type == "dynamic" for block in blocks)


def _counts(pair: SettingPair) -> BlockCounts:
    return BlockCounts(len(pair.before.value.data), len(pair.after.value.data))


def _known_pairs(analysis: Analysis, setting: ReplacedSetting) -> list[SettingPair]:
    """The instances in which both sides have a known number of blocks."""
    pairs = setting_pairs(analysis.configuration, setting.merge, setting.target, setting.slot)
    return [pair for pair in pairs if all(_has_known_blocks(side) for side in pair)]


def _has_known_blocks(setting: EvaluatedSetting) -> bool:
    return setting.failure is None and isinstance(setting.value.data, tuple)


def gone_blocks(analysis: Analysis, setting: ReplacedSetting) -> list[Block]:
    """The base's blocks that some instance has no equal of, as far as values can tell."""
    candidates = not_repeated(setting)
    pairs = _known_pairs(analysis, setting) if candidates else []
    if not pairs:
        return candidates
    gone: set[Block] = set()
    try:
        for before, after in pairs:
            kept = _fingerprints(analysis, after.value)
            for block in candidates:
                if block not in gone and _fingerprints(analysis, _alone(before, block)) - kept:
                    gone.add(block)
    except LimitExceeded:
        return candidates
    return [block for block in candidates if block in gone]


def _alone(whole: EvaluatedSetting, block: Block) -> Value:
    """What one block of a setting gives. The setting's own value does not tell, if it is a set."""
    part = EvaluatedSetting(whole.instance, whole.slot)
    scope = Resolver(part, whole.block.module, whole.instance).scope
    body = BodyEvaluator(part, checks_references=False)
    return body.value([block], scope, whole.block.target.known_schema, whole.slot.path)


def _fingerprints(analysis: Analysis, blocks: Value) -> set[Hashable]:
    """One for each block. Partly unknown blocks are equal if they are unknown for one reason."""
    found: set[Hashable] = set()
    for written in blocks.elements:
        # A null argument is as good as none.
        block = object_value(
            {name: each for name, each in written.data.items() if not each.is_null}
        )
        if block.is_wholly_known:
            found.add(identity(block))
        else:
            found.add((analysis.redactor.inline(block), block.reason))
    return found
