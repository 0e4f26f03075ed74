"""Why a value differs between the two sides: the starting points that its inputs lead back to."""

from collections.abc import Iterable, Iterator, Mapping

from tfoverride.compare.affected import Affected
from tfoverride.compare.attribute_uses import attributes_used, expressions_in
from tfoverride.compare.cause import NO_CAUSE, Cause, any_of
from tfoverride.compare.parts import part_of, source_of_part
from tfoverride.compare.provider_results import ProviderResults
from tfoverride.compare.residuals import has_branches, residual_of
from tfoverride.compare.sameness import alike, configured, is_settled, same_text, surely_differ
from tfoverride.compare.starting_points import StartingPoint
from tfoverride.compare.twins import Twins
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.instances import (
    BlockInstance,
    EvaluatedBlock,
    EvaluatedSetting,
    ModuleInstance,
    Read,
)
from tfoverride.evaluate.nested_blocks import Steps
from tfoverride.lang.references import references
from tfoverride.module.address import RESOURCE_TYPES, Address
from tfoverride.syntax.body import Item
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.values.value import Value


class Causes:
    """Traces differences back. A value with no cause is the same on both sides, even if unknown."""

    def __init__(
        self,
        before: Evaluation,
        after: Evaluation,
        affected: Affected,
        moved: Mapping[BlockInstance, BlockInstance],
    ) -> None:
        self._affected = affected
        self._twins = Twins(before.root_instance, after.root_instance, moved)
        self.providers = ProviderResults(self, self._twins, affected)
        self._of_settings: dict[EvaluatedSetting, Cause] = {}
        self._of_parts: dict[Read, Cause] = {}
        self._of_attributes: dict[tuple[EvaluatedBlock, str], Cause] = {}
        self._attributes_used: dict[tuple[Item, Address], list[str] | None] = {}

    def of(self, setting: EvaluatedSetting) -> Cause:
        if setting not in self._of_settings:
            # Stands in until the answer is known, in case a setting leads back to itself.
            self._of_settings[setting] = NO_CAUSE
            twin = self._twins.setting(setting)
            if twin is None:
                self._of_settings[setting] = self.of_existence(setting.block)
            else:
                cause = self._of_pair(setting, twin)
                self._of_settings[setting] = cause
                self._of_settings[twin] = cause
        return self._of_settings[setting]

    def of_reads(self, reads: Iterable[Read]) -> Cause:
        return any_of([self._of_read(read) for read in dict.fromkeys(reads)])

    def of_existence(self, block: EvaluatedBlock) -> Cause:
        """Why a block has instances on one side that it lacks on the other."""
        if self._twins.block(block):
            return self.of(block.expansion)
        start = self._affected.starting_points(block.call.path, block.target.address).get(None)
        if start and start.at:
            return Cause({f"{block.call.prefix}{block.target.address}": start.at})
        return self._of_module(block.module)

    def is_in_diff(self, setting: EvaluatedSetting) -> bool:
        """Whether the diff of the source already shows how the value differs."""
        starts = self._starting_points(setting)
        return any(start.is_rewritten and start.is_in_diff for start in starts)

    def _of_module(self, module: ModuleInstance) -> Cause:
        """The starting points that add this module, remove it or change its source."""
        caller = module.caller
        if caller is None:
            return NO_CAUSE
        if self._twins.instance(caller) is None:
            return self.of_existence(caller.block)
        call = caller.block.unexpanded
        source = self.of(call.setting(meta_arguments.SOURCE))
        version = self.of(call.setting(meta_arguments.VERSION))
        return any_of([source, version]) or self._of_module(caller.module)

    def _of_pair(self, setting: EvaluatedSetting, twin: EvaluatedSetting) -> Cause:
        if setting.slot == meta_arguments.COMPUTED:
            return self._of_computed(setting, None)
        one = _seen_value(setting)
        other = _seen_value(twin)
        if is_settled(one, other):
            return NO_CAUSE
        is_alike = alike(one, other)
        is_same_text = is_alike and setting.value.reason != "" and same_text(setting, twin)
        causes = [self._of_text(setting, twin, is_same_text)]
        for side in (setting, twin):
            causes += [self._of_input(side, read) for read in dict.fromkeys(side.reads)]
        cause = any_of(causes)
        if not is_alike:
            return Cause(cause.origins, is_certain=surely_differ(one, other))
        if setting.value.reason and (not is_same_text or has_branches(setting)):
            cause = self._of_residuals(setting, twin, cause, is_same_text)
        return cause.doubtful()

    def _of_residuals(
        self, setting: EvaluatedSetting, twin: EvaluatedSetting, cause: Cause, is_same_text: bool
    ) -> Cause:
        """Corrects the `cause` of two unknowns by what is left of their texts."""
        one = residual_of(setting, self._twins.block)
        other = residual_of(twin, self._twins.block)
        if one is None or other is None:
            return cause
        has_skipped = one.skipped_reads is not None or other.skipped_reads is not None
        if one.form != other.form:
            if not has_skipped:
                return cause
            reads = [*(one.skipped_reads or ()), *(other.skipped_reads or ())]
            text = self._of_text(setting, twin, is_same=False)
            return any_of([cause, text, self.of_reads(reads)])
        causes = [self._of_input(*each) for each in dict.fromkeys(one.reads + other.reads)]
        remaining = any_of([self._of_text(setting, twin, is_same=True), *causes])
        # A residual takes the body of a loop once for all elements, so evaluation knows better.
        if remaining and is_same_text and not has_skipped:
            return cause
        return remaining

    def _of_text(self, setting: EvaluatedSetting, twin: EvaluatedSetting, is_same: bool) -> Cause:
        """What the setting's own block adds to a difference, given whether its text `is_same`."""
        # The same text can name other files, if it stands in another directory.
        is_other_block = setting.block.target is not twin.block.target
        is_same = is_same and not (is_other_block and _uses_path(setting))
        causes = []
        for side in (setting, twin):
            block = side.block
            for start in self._starting_points(side):
                if start.at and not (is_same and start.is_rewritten):
                    causes.append(Cause({f"{block.call.prefix}{block.target.address}": start.at}))
                    break
        if is_other_block and not is_same:
            causes.append(self._of_module(setting.block.module))
        return any_of(causes).doubtful()

    def _starting_points(self, setting: EvaluatedSetting) -> Iterator[StartingPoint]:
        """Those that bear on a value and have a place to blame, the most telling first."""
        block = setting.block
        starts = self._affected.starting_points(block.call.path, block.target.address)
        for slot in (*reversed(setting.source_slots), setting.slot):
            start = starts.get(slot)
            if start and start.at:
                yield start

    def _of_input(self, reader: EvaluatedSetting, read: Read) -> Cause:
        """As `_of_read`, but the reader's text may show that it needs less than it read."""
        used = read.setting
        if used.slot != meta_arguments.ALL_INSTANCES or not self._is_affected(used.block):
            return self._of_read(read)
        entry = reader.block.entry(reader.slot)
        # With `enabled`, the block's value is one instance and no collection of them.
        if entry is None or used.block.entry(meta_arguments.ENABLED):
            return self._of_read(read)
        key = (entry.items[0], used.block.target.address)
        if key not in self._attributes_used:
            self._attributes_used[key] = attributes_used(entry.items, used.block.target.address)
        attributes = self._attributes_used[key]
        if attributes is None:
            return self._of_read(read)
        causes = [self._of_every_instance(used.block, name) for name in attributes]
        return any_of([self._of_keys(used.block), *causes])

    def _of_keys(self, block: EvaluatedBlock) -> Cause:
        """Why the instance keys differ. The values of a `for_each` do not count."""
        twin = self._twins.block(block)
        if twin is None or twin.instances is None or block.instances is None:
            return self.of_existence(block)
        if twin.instances.keys() == block.instances.keys():
            return NO_CAUSE
        return self.of_existence(block)

    def _of_every_instance(self, block: EvaluatedBlock, attribute: str) -> Cause:
        """Why one attribute differs in any instance of a block."""
        key = (block, attribute)
        if key not in self._of_attributes:
            members = [block.unexpanded] if block.instances is None else block.instances.values()
            reads = [Read(one.setting(meta_arguments.OBJECT), (attribute,)) for one in members]
            self._of_attributes[key] = self.of_reads(reads)
        return self._of_attributes[key]

    def _is_affected(self, block: EvaluatedBlock) -> bool:
        return self._affected.touches(block.call.path, block.target.address)

    def _of_read(self, read: Read) -> Cause:
        if not self._is_affected(read.setting.block):
            return NO_CAUSE
        if not read.steps:
            return self.of(read.setting)
        if read not in self._of_parts:
            self._of_parts[read] = NO_CAUSE
            self._of_parts[read] = self._of_part(*read)
        return self._of_parts[read]

    def _of_part(self, setting: EvaluatedSetting, steps: Steps) -> Cause:
        twin = self._twins.setting(setting)
        if twin is None:
            return self.of(setting)
        if setting.slot == meta_arguments.COMPUTED:
            return self._of_computed(setting, str(steps[0]))
        one = part_of(_seen_value(setting), steps)
        other = part_of(_seen_value(twin), steps)
        if is_settled(one, other):
            return NO_CAUSE
        if not alike(one, other):
            return Cause(self.of(setting).origins, is_certain=surely_differ(one, other))
        whole = self.of(setting).doubtful()
        if not whole or one is None or one.is_wholly_known:
            return whole
        source = source_of_part(setting, steps)
        twin_source = source_of_part(twin, steps)
        if source is None or twin_source is None or source.text != twin_source.text:
            return whole
        text = self._of_text(setting, twin, is_same=True)
        return any_of([text, self.of_reads(source.reads + twin_source.reads)]).doubtful()

    def _of_computed(self, setting: EvaluatedSetting, attribute: str | None) -> Cause:
        pair = self._twins.old_and_new(setting.instance)
        assert pair
        old, new = pair
        cause = self.providers.of_attribute(old, new, attribute)
        if old.target is new.target or same_meaning(_provider(old.block), _provider(new.block)):
            return cause
        return any_of([cause, self._of_module(new.module).doubtful()])


def _seen_value(setting: EvaluatedSetting) -> Value | None:
    """A provider cannot tell a null argument from none, but a module's variable can."""
    if setting.block.type in RESOURCE_TYPES:
        return configured(setting)
    if not setting.slot.is_meta and setting.block.entry(setting.slot) is None:
        return None
    return setting.value


def _provider(block: EvaluatedBlock) -> list[Item]:
    argument = block.target.argument("provider", block.context.side)
    return [argument] if argument else []


def _uses_path(setting: EvaluatedSetting) -> bool:
    entry = setting.block.entry(setting.slot)
    if entry is None:
        return False
    expressions = expressions_in(entry.items)
    return any(reference.root == "path" for expr in expressions for reference in references(expr))
