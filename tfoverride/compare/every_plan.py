"""What every plan does, because a value such as `timestamp()` is new each time.

That is no effect of a change. But an object that the change touches gets it all the same, so it
must not pass for one that stays as it is.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from tfoverride.compare.affected import Affected, StartingPoint
from tfoverride.compare.decision import CERTAIN, POSSIBLE, Chance, InstancePlan
from tfoverride.compare.file_readers import file_readers
from tfoverride.compare.plan import Plan
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.instances import BlockInstance
from tfoverride.lang.files import OffLimits
from tfoverride.lang.memo import Memo
from tfoverride.merge.model import Merge, Side
from tfoverride.merge.slots import Slot
from tfoverride.module.address import Address
from tfoverride.records import remembered, replace
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.values.printing import to_plain
from tfoverride.values.value import Value

# A search for the first finds `plantimestamp` too.
_FUNCTIONS = ("timestamp", "uuid", "bcrypt")
_RENDERERS = ("templatefile", "templatestring")


class EveryPlan:
    """The plan of the new side against the state that it leaves itself."""

    def __init__(self, after: Evaluation, affected: Affected) -> None:
        self._after = after
        self._affected = affected

    def of(self, new: BlockInstance, own: InstancePlan) -> InstancePlan | None:
        """What it does to an instance that the change touches. `own` is what the change does."""
        if not self._starts or not _is_touched(new, own) or self._plan is None:
            return None
        instance = self._plan.planned.instance_at(new.path)
        decision = self._plan.of(instance) if instance else InstancePlan()
        # The old values are those of an apply that we have made up.
        in_doubt = decision.change != CERTAIN
        arguments = {
            name: replace(change, before=change.after, may_change=in_doubt, only_if_replaced=())
            for name, change in decision.arguments.items()
            if name not in decision.ignored
        }
        return replace(
            decision,
            arguments=arguments,
            sources=(),
            reason="it depends on a value that is new in every plan, such as `timestamp()`",
            change=_unconditional(decision.change),
            new_object=_unconditional(decision.new_object),
        )

    @cached_property
    def _starts(self) -> list[StartingPoint]:
        """The settings that call one of the functions, or render a template that might."""
        return [
            StartingPoint(call.path, address, slot)
            for call in self._affected.calls()
            for address, slot in _callers(call.merge, self._after.side)
        ]

    @cached_property
    def _plan(self) -> Plan | None:
        """None if it is plainly empty."""
        after, context = self._after, self._after.context
        merges = {call.merge for call in self._affected.calls()}
        # This plan evaluates much again, and few templates call such a function.
        if not any(_has_call(text, _FUNCTIONS) for text in _texts(after, merges)):
            return None
        # A state has what these functions gave during an apply.
        applied = Evaluation(
            context.project,
            after.root.merge,
            after.side,
            context.inputs,
            files=after.runtime.files,
            impure=True,
            mask=context.mask,
            markers=after.runtime.markers,
            memo=Memo(),
        )
        affected = Affected(applied, after, self._starts, is_for_plan=True)
        return Plan(applied, after, affected, is_needed=True)


def _is_touched(new: BlockInstance, own: InstancePlan) -> bool:
    """Whether an instance has other values or another address, or its block other text."""
    old = own.old or new
    if old.path != new.path or not all(each.only_if_replaced for each in own.arguments.values()):
        return True
    had, has = (side.target.settings(side.context.side) for side in (old, new))
    if had.keys() != has.keys():
        return True
    return not all(same_meaning(had[slot].items, has[slot].items) for slot in has)


def _unconditional(chance: Chance | None) -> Chance | None:
    """A condition would name an instance of which the report may not tell."""
    return POSSIBLE if chance and chance.conditions else chance


def _texts(after: Evaluation, merges: Iterable[Merge]) -> Iterator[str]:
    """Wherever a call may be written: the modules, and for a template the inputs and files too."""
    yield from (file.source.text for merge in merges for file in merge.module.files)
    for written in (given.written for given in after.context.inputs.given.values()):
        if isinstance(written, Value):
            yield repr(to_plain(written, reveal=True, known_parts=True))
        else:
            yield written if isinstance(written, str) else written.span.text
    for reader in file_readers(after):
        reader.evaluate(after)
    files = after.runtime.files
    for path in sorted(files.opened):
        with suppress(OSError, OffLimits):
            yield files.read(path).decode(errors="replace")


@remembered
def _callers(merge: Merge, side: Side) -> list[tuple[Address, Slot]]:
    functions = (*_FUNCTIONS, *_RENDERERS)
    if not any(_has_call(file.source.text, functions) for file in merge.module.files):
        return []
    return [
        (address, slot)
        for address, target in merge.targets.items()
        if any(_has_call(block.span.text, functions) for block in target.bases + target.overrides)
        for slot, entry in target.settings(side).items()
        if any(_has_call(item.span.text, functions) for item in entry.items)
    ]


def _has_call(text: str, functions: tuple[str, ...]) -> bool:
    # A search for each word is far quicker than one for a pattern.
    return any(name in text and re.search(rf"{name}\s*\(", text) for name in functions)
