"""What every plan does, because a value such as `timestamp()` is new each time.

That is no effect of a change. But an object that the change touches gets it all the same, so it
must not pass for one that stays as it is.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from tfoverride.compare.affected import Affected, StartingPoint
from tfoverride.compare.decision import CERTAIN, POSSIBLE, Chance, InstancePlan
from tfoverride.compare.plan import Plan
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.instances import BlockInstance
from tfoverride.evaluate.meta_arguments import DEFAULT, VALUE
from tfoverride.facts.references import calls_in
from tfoverride.facts.texts import Texts
from tfoverride.lang.memo import Memo
from tfoverride.merge.model import Merge, Side
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address
from tfoverride.records import remembered, replace
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.syntax.tree import Expr

# A search for the first finds `plantimestamp` too.
_FUNCTIONS = ("timestamp", "uuid", "bcrypt")
_RENDERERS = ("templatefile", "templatestring")
_CALL = rf"(?:{'|'.join(_FUNCTIONS)})\s*\("


class EveryPlan:
    """The plan of the new side against the state that it leaves itself."""

    def __init__(self, after: Evaluation, affected: Affected) -> None:
        self._after = after
        self._affected = affected

    def of(self, new: BlockInstance, own: InstancePlan) -> InstancePlan | None:
        """What it does to an instance that the change touches. `own` is what the change does."""
        if self._plan is None or not _is_touched(new, own):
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
    def _plan(self) -> Plan | None:
        """None if it is plainly empty."""
        after, context = self._after, self._after.context
        starts = [
            StartingPoint(call.path, address, slot)
            for call in self._affected.calls()
            for address, slot in _callers(call.merge, after)
        ]
        if not starts:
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
        affected = Affected(applied, after, starts, is_for_plan=True)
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


def _callers(merge: Merge, after: Evaluation) -> Iterator[tuple[Address, Slot]]:
    """The settings that seem to call one of the functions. Only their values can tell."""

    def written(address: Address) -> list[Expr]:
        target = merge.targets.get(address)
        entries = target.settings(after.side).items() if target else ()
        return [e.argument.expr for slot, e in entries if e.argument and slot in (VALUE, DEFAULT)]

    texts = Texts(merge.directory, after.runtime.directory, lambda: after.runtime.files, written)
    for address, slot, entry in _suspects(merge, after.side):
        found = [item.span.text for item in entry.items]
        for call in calls_in(entry, "|".join(_RENDERERS)):
            read = texts.in_files if call.name == "templatefile" else texts.of
            found += read(call.arguments[0]) if call.arguments else ()
        if any(re.search(_CALL, text) for text in found):
            yield address, slot


@remembered
def _suspects(merge: Merge, side: Side) -> list[tuple[Address, Slot, Entry]]:
    """The settings that name one of the functions, or render a template."""

    def has_word(text: str) -> bool:
        # A search for each word is far quicker than one for a pattern.
        return any(word in text for word in (*_FUNCTIONS, *_RENDERERS))

    if not any(has_word(file.source.text) for file in merge.module.files):
        return []
    return [
        (address, slot, entry)
        for address, target in merge.targets.items()
        if any(has_word(block.span.text) for block in target.bases + target.overrides)
        for slot, entry in target.settings(side).items()
        if any(has_word(item.span.text) for item in entry.items)
    ]
