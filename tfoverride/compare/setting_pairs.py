"""One overridden setting without and with the overrides, instance by instance."""

from typing import NamedTuple

from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.facts.moves import Key
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.slots import Slot


class SettingPair(NamedTuple):
    """One setting of one instance, on both sides."""

    before: EvaluatedSetting
    after: EvaluatedSetting


def setting_pairs(
    configuration: Configuration, merge: Merge, target: Target, slot: Slot
) -> list[SettingPair]:
    """For each instance that both sides have, in every call of the module."""
    if not configuration.has_values:
        return []
    pairs = []
    for path in configuration.after.paths_of(merge):
        before = configuration.before.settings(path, target, slot)
        after = configuration.after.settings(path, target, slot)
        if not (before and after):
            continue
        old_by_keys = {_keys(setting.instance): setting for setting in before}
        shared = [new for new in after if _keys(new.instance) in old_by_keys]
        pairs += [SettingPair(old_by_keys[_keys(new.instance)], new) for new in shared]
        if not shared:
            # What holds whatever the instance's key is can still be compared.
            old = before[0].block.representative.setting(slot)
            pairs.append(SettingPair(old, after[0].block.representative.setting(slot)))
    return pairs


def _keys(instance: BlockInstance) -> tuple[Key, ...]:
    caller = instance.module.caller
    above = _keys(caller) if caller else ()
    return (*above, instance.key)
