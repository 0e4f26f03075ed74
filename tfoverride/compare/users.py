"""Finds the settings that refer to a block, without looking into all the others.

Finding every reference in a module would take a fifth of the time of `check -r`. Splitting text
into words is far cheaper, and a setting can only refer to a block whose name is among its words.
So the words lead to a few blocks, then to a few of their settings, and only those are searched.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.graph import Graph
from tfoverride.evaluate.references import named_block, named_output
from tfoverride.lang.references import Reference, references
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.slots import Slot
from tfoverride.module.address import Address
from tfoverride.syntax.body import Item

_Setting: TypeAlias = tuple[Target, Slot]

# All but `-` and `_`, which names may hold.
_PUNCTUATION = b"!\"#$%&'()*+,./:;<=>?@[\\]^`{|}~"
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


class Users:
    """Who refers to what in one merged module."""

    def __init__(self, merge: Merge, graph: Graph) -> None:
        self._merge = merge
        self._graph = graph
        self._blocks_by_word: defaultdict[str, list[Target]] = defaultdict(list)
        self._settings_by_word: defaultdict[str, list[_Setting]] = defaultdict(list)
        self._seen: set[Target | _Setting] = set()
        # By the block that is used and, for a module call, by the output. None is all outputs.
        self._users: dict[Address, dict[str | None, list[_Setting]]] = {}
        for target in merge.targets.values():
            self._add_block(target)

    def take(self, address: Address, output: str | None) -> list[_Setting]:
        """The users that no earlier call gave. `output` narrows a module call to one output."""
        rarest = min(address.names, key=lambda name: len(self._blocks_by_word.get(name, ())))
        for target in self._blocks_by_word.pop(rarest, ()):
            self._add_settings(target)
        for target, slot in self._settings_by_word.pop(rarest, ()):
            self._add_references(target, slot)
        by_output = self._users.get(address, {})
        wanted = [None, output] if output else list(by_output)
        return [user for name in wanted for user in by_output.pop(name, ())]

    def _add_block(self, target: Target) -> None:
        items = [item for block in target.bases + target.overrides for item in block.body]
        if target.address.type == "variable":
            # Nothing else in a variable can hold a reference, and descriptions are long.
            items = [item for item in items if item.name == "validation"]
        words = _words(items)
        if words is None:
            self._add_settings(target)
            return
        for word in words:
            self._blocks_by_word[word].append(target)

    def _add_settings(self, target: Target) -> None:
        if target in self._seen:
            return
        self._seen.add(target)
        for slot, entry in target.settings().items():
            words = _words(entry.items)
            if words is None:
                self._add_references(target, slot)
                continue
            for word in words:
                self._settings_by_word[word].append((target, slot))

    def _add_references(self, target: Target, slot: Slot) -> None:
        if (target, slot) in self._seen:
            return
        self._seen.add((target, slot))
        for reference in self._references(target, slot):
            named = named_block(reference)
            if named is None:
                continue
            # A block that a change has deleted may still have users.
            address, _ = named
            used = self._merge.targets.get(address)
            output = None
            if used and address.type == "module":
                output = named_output(reference, used, Side.AFTER)
            self._users.setdefault(address, {}).setdefault(output, []).append((target, slot))

    def _references(self, target: Target, slot: Slot) -> Iterable[Reference]:
        if slot != meta_arguments.REPLACE_TRIGGERED_BY:
            return self._graph.references(target, slot)
        # The graph leaves these out, since they are never evaluated.
        entry = target.entry(slot)
        return references(entry.argument.expr) if entry and entry.argument else ()


def _words(items: Sequence[Item]) -> set[str] | None:
    """None where escapes or Unicode normalisation could spell a name in another way."""
    if not items:
        return set()
    text = " ".join([item.source.text[item.start : item.end] for item in items])
    if not text.isascii() or any(item.json for item in items):
        return None
    return set(text.encode().translate(_TO_SPACES).decode().split())
