"""What the `lifecycle` block of a resource says."""

from typing import NamedTuple

from tfoverride.facts.moves import AnyKey
from tfoverride.lang.references import split_steps, static_key
from tfoverride.merge.model import Side, Target
from tfoverride.module.address import Address, leading_address
from tfoverride.module.argument_kinds import flag_value
from tfoverride.records import Record, remembered
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument
from tfoverride.syntax.parts import Path
from tfoverride.syntax.walk import children, plain_text, traversal


class MapKey(str):
    """A step that is written `["name"]`. Here that fits only a map, and `.name` only an object."""


def fits(step: str | int, is_map: bool | None) -> bool | None:
    """Whether the engines heed a step into a value. None if we cannot tell whether it is a map."""
    return None if is_map is None else isinstance(step, MapKey) == is_map


class Ignored(NamedTuple):
    """One item of `ignore_changes`. Its path starts with a setting's name; `all` has none."""

    path: Path
    at: Span


class Trigger(Record):
    """One item of `replace_triggered_by`.

    `steps` follow the resource's address: any instance key, then the path to an attribute.
    `AnyKey.ANY` stands for `count.index` or `each.key`, the key of the instance that has it.
    """

    resource: Address
    steps: tuple[str | int | AnyKey, ...]
    at: Span


class Lifecycle(Record):
    """The `lifecycle` of one block on one side. Get it from `lifecycle_of`."""

    ignore_changes: tuple[Ignored, ...]
    replace_triggered_by: tuple[Trigger, ...]
    # Its own. The engines also give it to everything that the block depends on.
    create_before_destroy: bool
    # With OpenTofu's `destroy = false`, an object is forgotten instead.
    destroys: bool

    def ignored_in(self, setting: str) -> list[Ignored]:
        """What is ignored of one setting, with paths inside it. An empty path is all of it."""
        items = [item for item in self.ignore_changes if item.path[:1] in ((), (setting,))]
        return [Ignored(item.path[1:], item.at) for item in items]

    def ignores(self, setting: str) -> bool:
        """Whether all of a setting is ignored."""
        return any(not item.path for item in self.ignored_in(setting))


@remembered
def lifecycle_of(target: Target, side: Side = Side.AFTER) -> Lifecycle:
    return Lifecycle(
        _ignored(target.argument("lifecycle.ignore_changes", side)),
        _triggers(target.argument("lifecycle.replace_triggered_by", side)),
        create_before_destroy=target.flag("lifecycle.create_before_destroy", side),
        destroys=flag_value(target.argument("lifecycle.destroy", side), default=True),
    )


def _ignored(argument: Argument | None) -> tuple[Ignored, ...]:
    if argument is None:
        return ()
    if traversal(argument.expr) == ("all",):
        return (Ignored((), argument.expr.span),)
    found = []
    for item in children(argument.expr):
        root, nodes = split_steps(item)
        # The older spelling has the path in quotes.
        names = traversal(root) or (plain_text(root) or "").split(".")
        path = [int(name) if name.isdecimal() else name for name in names]
        path += [key for node in nodes if (key := _step(node)) is not None]
        found.append(Ignored(tuple(path), item.span))
    return tuple(found)


def _triggers(argument: Argument | None) -> tuple[Trigger, ...]:
    found = []
    for item in children(argument.expr) if argument else ():
        root, nodes = split_steps(item)
        if not isinstance(root, tree.Variable):
            continue
        steps: list[str | int | AnyKey] = [root.name]
        for node in nodes:
            key = _step(node)
            steps.append(AnyKey.ANY if key is None else key)
        if named := leading_address([str(step) for step in steps]):
            resource, length = named
            found.append(Trigger(resource, tuple(steps[length:]), item.span))
    return tuple(found)


def _step(node: tree.GetAttr | tree.Index) -> str | int | None:
    key = static_key(node)
    return MapKey(key) if isinstance(key, str) and isinstance(node, tree.Index) else key
