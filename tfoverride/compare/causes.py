"""Why a value differs between the two sides: the starting points that its inputs lead back to."""

from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from itertools import chain

from tfoverride.compare.affected import Affected, Origins, StartingPoint
from tfoverride.compare.arguments import configured
from tfoverride.compare.plan import Plan
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import (
    BlockInstance,
    EvaluatedBlock,
    EvaluatedSetting,
    ModuleInstance,
    Read,
)
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.values.identity import difference, identity_of
from tfoverride.values.unknown import Identity
from tfoverride.values.value import NULL, Value


class Causes:
    """Traces differences back. Each method takes things of either side."""

    def __init__(self, plan: Plan, affected: Affected) -> None:
        self._twins = plan.twins
        self._affected = affected
        self._plan = plan
        self._found: dict[EvaluatedSetting, Origins] = {}
        self._of_failure: dict[EvaluatedSetting, Origins] = {}
        self._doubts: dict[EvaluatedSetting, str] = {}

    def of(self, setting: EvaluatedSetting) -> Origins:
        return self.of_reads([Read(setting)])

    def of_reads(self, reads: Iterable[Read]) -> Origins:
        return joined(self._of_setting(read.setting) for read in reads if self._differs(read))

    def of_decision(self, instance: BlockInstance) -> Origins:
        """Why the plan does something to an instance of the new side."""
        # Its sources are known to differ, if only in their types or their marks.
        origins = joined(map(self._of_setting, self._plan.of(instance).sources))
        origins = origins or self._of_wiring(instance.block) or self._of_module(instance.module)
        # An edit of its `lifecycle` changes no value, and may still let a change through.
        starts = self._affected.starting_points(instance.block).values()
        return origins or joined({_name(instance.block): each.at} for each in starts if each.at)

    def of_arguments(self, instance: BlockInstance, names: Collection[str]) -> Origins:
        """The part of `of_decision` that makes these arguments differ."""
        sources = self._plan.of(instance).sources
        return joined(self._of_setting(each) for each in sources if each.slot.name in names)

    def of_existence(self, block: EvaluatedBlock) -> Origins:
        """Why a block has instances on one side that it lacks on the other."""
        if self._twins.block(block):
            return self.of(block.expansion)
        start = self._affected.starting_points(block).get(None)
        if start and start.at:
            return {_name(block): start.at}
        return self._of_module(block.module)

    def of_failure(self, setting: EvaluatedSetting) -> Origins:
        """The first starting point that a setting reads, whether or not a value differs.

        A value can make another fail and stay equal: `sensitive = true` only marks it.
        """
        if setting not in self._of_failure:
            # Stands in until the answer is known, in case a setting leads back to itself.
            self._of_failure[setting] = {}
            block = setting.block
            is_one_value = block.type in ("variable", "output")
            starts = self._affected.starting_points(block).values()
            own = (s.at for s in starts if s.at and (is_one_value or s.slot == setting.slot))
            read = (r.setting for r in setting.reads if self._affected.touches(r.setting.block))
            found = chain(({_name(block): at} for at in own), map(self.of_failure, read))
            self._of_failure[setting] = next(filter(None, found), {})
        return self._of_failure[setting]

    def why_in_doubt(self, settings: Iterable[EvaluatedSetting]) -> str:
        """The reason of an unknown that makes one of the settings differ.

        A value keeps only the reason of its first unknown, which may well be the same on both
        sides. So we look for a computed attribute that differs, and then for a part that does.
        """
        unknown = [setting for setting in settings if setting.value.reason]
        twins = zip(map(self._twins.setting, unknown), unknown, strict=True)
        parts = (_differing_part(old.value if old else NULL, new.value) for old, new in twins)
        reasons = chain(map(self._computed_in_doubt, unknown), (part.reason for part in parts))
        return next(filter(None, reasons), "")

    def _computed_in_doubt(self, setting: EvaluatedSetting) -> str:
        if setting.slot == meta_arguments.COMPUTED or not setting.value.reason:
            return setting.value.reason
        if setting not in self._doubts:
            # Stands in until the answer is known, in case a setting leads back to itself.
            self._doubts[setting] = ""
            found = (self._computed_in_doubt(r.setting) for r in setting.reads if self._differs(r))
            self._doubts[setting] = next(filter(None, found), "")
        return self._doubts[setting]

    def is_in_diff(self, setting: EvaluatedSetting) -> bool:
        """Whether the diff of the source already shows how the value differs."""
        return any(start.is_in_diff for start in self._starting_points(setting))

    def _differs(self, read: Read) -> bool:
        """Whether the part that was read differs, whatever becomes of the rest of the value."""
        if not self._affected.touches(read.setting.block):
            return False
        twin = self._twins.setting(read.setting)
        return twin is None or _identity_of_read(read) != _identity_of_read(Read(twin, read.steps))

    def _of_setting(self, setting: EvaluatedSetting) -> Origins:
        if setting not in self._found:
            # Stands in until the answer is known, in case a setting leads back to itself.
            self._found[setting] = {}
            self._found[setting] = self._traced(setting)
        return self._found[setting]

    def _traced(self, setting: EvaluatedSetting) -> Origins:
        twin = self._twins.setting(setting)
        if twin is None:
            return self.of_existence(setting.block)
        if not self._twins.is_new(setting.instance):
            return self._of_setting(twin)
        if setting.slot == meta_arguments.COMPUTED:
            return self.of_decision(setting.instance)
        origins = [self.of_reads(dict.fromkeys(setting.reads + twin.reads))]
        for side in (setting, twin):
            start = next(self._starting_points(side), None)
            if start and start.at:
                origins.insert(0, {_name(side.block): start.at})
                break
        return joined(origins) or self._of_module(setting.block.module)

    def _of_module(self, module: ModuleInstance) -> Origins:
        """The starting points that add this module, remove it, or change its call."""
        caller = module.caller
        if caller is None:
            return {}
        if self._twins.instance(caller) is None:
            return self.of_existence(caller.block)
        call = caller.block.unexpanded
        found = joined(self.of(call.setting(slot)) for slot in meta_arguments.SOURCE_AND_VERSION)
        return found or self._of_wiring(caller.block) or self._of_module(caller.module)

    def _of_wiring(self, block: EvaluatedBlock) -> Origins:
        """The starting point that gives a resource or a call another provider configuration."""
        starts = self._affected.starting_points(block)
        start = starts.get(meta_arguments.PROVIDER) or starts.get(meta_arguments.PROVIDERS)
        return {_name(block): start.at} if start and start.at else {}

    def _starting_points(self, setting: EvaluatedSetting) -> Iterator[StartingPoint]:
        """Those that bear on a value and have a place to blame, the most telling first."""
        starts = self._affected.starting_points(setting.block)
        for slot in (*reversed(setting.source_slots), setting.slot):
            start = starts.get(slot)
            if start and start.at:
                yield start


def joined(groups: Iterable[Origins]) -> Origins:
    return {name: at for origins in groups for name, at in origins.items()}


def _name(block: EvaluatedBlock) -> str:
    return f"{block.call.prefix}{block.target.address}"


def _differing_part(old: Value, new: Value) -> Value:
    """The first part of a value that is not wholly known and differs, or else all of it."""
    pairs = zip(old.elements, new.elements, strict=False) if old.is_known and new.is_known else ()
    parts = (_differing_part(was, now) for was, now in pairs if now.reason and difference(was, now))
    return next(parts, new)


def _identity_of_read(read: Read) -> Identity:
    value = read.setting.value
    if read.setting.block.type in RESOURCE_TYPES:
        # A provider cannot tell a null argument from none, but a module's variable can.
        value = configured(read.setting) or NULL
    return reduce(Identity.part, read.steps, identity_of(value))
