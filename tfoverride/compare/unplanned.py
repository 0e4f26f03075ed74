"""The values that differ where they are no argument of an instance, so no effect shows them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tfoverride.compare.comparison import Impact
from tfoverride.compare.root_change import RootChange
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.instances import BlockInstance, Trace, upstream
from tfoverride.evaluate.loose import NO_VALUE, instances_of, loose_value
from tfoverride.facts.moves import statements_in
from tfoverride.merge.model import Target
from tfoverride.merge.slots import meta_slot
from tfoverride.syntax.body import Argument, Item, arguments_in
from tfoverride.syntax.equivalence import meaning
from tfoverride.syntax.tree import Expr, Index
from tfoverride.syntax.walk import children, walk
from tfoverride.values.identity import Difference, difference

_UNPLANNED = (
    meta_slot("provisioner"),
    meta_slot("connection"),
    meta_slot("lifecycle", "prevent_destroy"),
    meta_slot("encryption"),
)


class UnplannedValue(NamedTuple):
    """What changes, in words, and the files that its value comes from."""

    files: set[str]
    reason: str


def unplanned_values(root: RootChange, impact: Impact) -> Iterator[UnplannedValue]:
    arguments = (name for effect in impact.effects for name in effect.arguments)
    reaches_objects = any(name.startswith(("provider.", "tags_all")) for name in arguments)
    for call in root.new.after.root.descendants():
        old_call = root.old.after.call(call.path)
        if old_call is None:
            continue
        for target in call.merge.targets.values():
            twin = old_call.merge.targets.get(target.address)
            # A provider's settings are judged through its objects, if they reach any.
            if twin and not (target.address.type == "provider" and reaches_objects):
                yield from _in_block(root, old_call, twin, call, target)
    old_imports = {meaning([e.block]): e.block for e in statements_in(root.old.root).imports}
    for block in (each.block for each in statements_in(root.new.root).imports):
        earlier = old_imports.get(meaning([block]))
        if earlier and (files := behind_values(root, [earlier], [block], None, None)):
            reason = f"it changes a value in the `import` block at {block.header.place}"
            yield UnplannedValue(files, reason)


def _in_block(
    root: RootChange, old_call: ModuleCall, old: Target, call: ModuleCall, new: Target
) -> Iterator[UnplannedValue]:
    is_provider = new.address.type == "provider"
    for slot in new.cascades if is_provider else _UNPLANNED:
        was, now = old.entry(slot), new.entry(slot)
        if not (was and now):
            continue
        twins = {each.address: each for each in instances_of(root.old.after, old_call, old)}
        for instance in instances_of(root.new.after, call, new):
            twin = twins.get(instance.address)
            if twin and (files := behind_values(root, was.items, now.items, twin, instance)):
                reason = f"it changes `{slot.name}` of `{call.prefix}{new.address}`"
                yield UnplannedValue(files, reason)
                break


def behind_values(
    root: RootChange,
    old_items: Sequence[Item],
    new_items: Sequence[Item],
    old: BlockInstance | None,
    new: BlockInstance | None,
) -> set[str]:
    """The files behind the values that differ in some text that is itself the same."""
    files: set[str] = set()
    if meaning(old_items) != meaning(new_items):
        return files
    pending = [expr for argument in arguments_in(new_items) for expr in _values_in(argument)]
    for expr in pending:
        traces = Trace(), Trace()
        before = loose_value(root.old.after, expr, old, traces[0])
        after = loose_value(root.new.after, expr, new, traces[1])
        if before is NO_VALUE or after is NO_VALUE:
            pending += children(expr)
        elif difference(before, after) in (Difference.POSSIBLE, Difference.CERTAIN):
            files |= files_behind(traces) | {expr.source.path}
    return files


def _values_in(argument: Argument) -> list[Expr]:
    """The `to` of an `import` is an address, of which only the keys are values."""
    if argument.name == "to":
        return [node.key for node in walk(argument.expr) if isinstance(node, Index)]
    return [argument.expr]


def files_behind(traces: Iterable[Trace]) -> set[str]:
    """Those with the settings and the inputs that some computations read, directly or not."""
    files = set()
    for block in {setting.block for setting in upstream(*traces)}:
        files.add(block.target.first_block.source.path)
        if block.type == "variable" and block.module.caller is None:
            given = block.context.inputs.given.get(block.target.address.names[0])
            files.update([given.origin] if given else [])
    return files
