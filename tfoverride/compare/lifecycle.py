"""What `replace_triggered_by` and `ignore_changes` name."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import BlockInstance, EvaluatedBlock
from tfoverride.evaluate.nested_blocks import Steps
from tfoverride.facts.moves import Key
from tfoverride.facts.references import named_block
from tfoverride.lang.references import references
from tfoverride.lang.references import traversal as split_traversal
from tfoverride.merge.rules.resources import ignores_all
from tfoverride.merge.slots import Slot
from tfoverride.syntax import tree
from tfoverride.syntax.walk import children, plain_text, traversal
from tfoverride.values.value import NULL, Value, object_value, tuple_value


class Trigger(NamedTuple):
    """A resource, or one attribute of it, whose change replaces another instance."""

    block: EvaluatedBlock
    # The one instance that is named. With None, all of them are.
    instance: BlockInstance | None
    # They lead to the attribute. With none, any update or replacement counts.
    steps: Steps

    @property
    def address(self) -> str:
        if self.instance:
            return self.instance.address
        return self.block.module.prefix + self.block.target.address.reference

    @property
    def instances(self) -> Iterable[BlockInstance]:
        if self.instance:
            return [self.instance]
        if self.block.instances is None:
            return [self.block.unexpanded]
        return self.block.instances.values()


def triggers_of(instance: BlockInstance) -> Iterator[Trigger]:
    """What the `replace_triggered_by` of an instance names, with its `count.index` filled in."""
    entry = instance.block.entry(meta_arguments.REPLACE_TRIGGERED_BY)
    if entry is None or entry.argument is None:
        return
    for item in children(entry.argument.expr):
        reference = next(references(item), None)
        named = named_block(reference) if reference else None
        block = instance.module.find(named[0]) if named else None
        if named is None or block is None:
            continue
        _, nodes = split_traversal(item)
        keys = [_key(node, instance) for node in nodes[named[1] :]]
        if trigger := _trigger(block, keys):
            yield trigger


def _key(node: tree.GetAttr | tree.Index, instance: BlockInstance) -> Key:
    if isinstance(node, tree.GetAttr):
        return node.name
    if traversal(node.key) in (("count", "index"), ("each", "key")):
        return instance.key
    if isinstance(node.key, tree.Number) and node.key.digits.isdigit():
        return int(node.key.digits)
    return plain_text(node.key)


def _trigger(block: EvaluatedBlock, keys: list[Key]) -> Trigger | None:
    """`keys` follow the name of the block. None if they name an instance that it lacks."""
    instance = None
    if keys and block.repetition and block.repetition.slot != meta_arguments.ENABLED:
        chosen, *keys = keys
        if block.instances is not None and isinstance(chosen, int | str):
            if chosen not in block.instances:
                return None
            instance = block.instances[chosen]
    steps: list[str | int] = []
    for key in keys:
        if not isinstance(key, int | str):
            break
        steps.append(key)
    return Trigger(block, instance, tuple(steps))


def ignored_parts(block: EvaluatedBlock, slot: Slot) -> list[tuple[str, ...]]:
    """The paths inside a setting that `ignore_changes` lists. An empty path is all of it."""
    entry = block.entry(meta_arguments.IGNORE_CHANGES)
    if entry is None or entry.argument is None:
        return []
    if ignores_all(entry):
        return [()]
    paths = []
    for item in children(entry.argument.expr):
        # The older spelling has the path in quotes.
        name, *path = traversal(item) or (plain_text(item) or "").split(".")
        if name == slot.name:
            paths.append(tuple(path))
    return paths


def without_part(value: Value | None, path: tuple[str, ...]) -> Value | None:
    """`value` with nothing at `path`. Positions in the path are written as text."""
    if value is None or not path:
        return None
    step = path[0]
    if type(value.data) is dict:
        named = dict(value.data)
        if rest := without_part(named.pop(step, None), path[1:]):
            named[step] = rest
        return object_value(named)
    if type(value.data) is not tuple:
        return value
    # A path may leave out the position of a single nested block.
    inner_path = path[1:] if step.isdigit() else path
    elements = list(value.data)
    for position, element in enumerate(elements):
        if not step.isdigit() or step == str(position):
            elements[position] = without_part(element, inner_path) or NULL
    return tuple_value(elements)
