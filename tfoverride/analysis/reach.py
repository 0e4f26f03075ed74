"""Which settings an override can reach, from the references alone."""

from collections.abc import Iterator

from tfoverride.evaluate import parts, uses
from tfoverride.evaluate.calls import Call
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.graph import Node
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.slots import Slot
from tfoverride.module.address import Address

_Path = tuple[str, ...]
# A block, and for a module call the one output that is used.
_Used = tuple[Address, str | None]

_WHOLE_BLOCK = (*parts.REPETITION, parts.SOURCE, parts.VERSION)
_SHAPE_VALUE = (parts.DEFAULT, parts.TYPE, parts.NULLABLE, parts.SENSITIVE, parts.EPHEMERAL)
_SEPARATORS = str.maketrans(dict.fromkeys("!\"#$%&'()*+,./:;<=>?@[\\]^`{|}~", " "))


class _Users:
    """Who refers to what in one module. A block is read when a name in its text comes up."""

    def __init__(self, merge: Merge, evaluation: Evaluation) -> None:
        self._merge = merge
        self._evaluation = evaluation
        self._mentions: dict[str, list[Target]] = {}
        self._read: set[Target] = set()
        self._users: dict[_Used, list[tuple[Target, Slot]]] = {}
        self.outputs: dict[Address, set[str]] = {}
        for target in merge.targets.values():
            blocks = target.bases + target.overrides
            if target.address.type == "variable":
                blocks = [rule for block in blocks for rule in block.blocks("validation")]
            text = " ".join([item.span.text for block in blocks for item in block.body])
            # Escapes and Unicode normalisation can spell a name in other ways.
            if any(block.json for block in blocks) or not text.isascii():
                self._index(target)
            else:
                for word in set(text.translate(_SEPARATORS).split()):
                    self._mentions.setdefault(word, []).append(target)

    def take(self, address: Address, output: str | None) -> list[tuple[Target, Slot]]:
        """The users that no earlier call gave. `output` narrows a module call to one output."""
        for target in self._mentions.pop(address.names[-1], ()):
            self._index(target)
        names = [output] if output else sorted(self.outputs.pop(address, ()))
        return [user for name in (None, *names) for user in self._users.pop((address, name), ())]

    def _index(self, target: Target) -> None:
        if target in self._read:
            return
        self._read.add(target)
        side = self._evaluation.side
        for slot in target.settings(side):
            for reference in self._evaluation.graph.references(target, slot):
                named = uses.named_block(reference)
                used = self._merge.targets.get(named[0]) if named else None
                if used is None:
                    continue
                is_call = used.address.type == "module"
                output = uses.named_output(reference, used, side) if is_call else None
                if output:
                    self.outputs.setdefault(used.address, set()).add(output)
                self._users.setdefault((used.address, output), []).append((target, slot))


class Reach:
    """Follows the merged side. A setting that differs on the other side is a starting point."""

    def __init__(self, after: Evaluation) -> None:
        self.nodes: dict[Node, None] = {}
        self._evaluation = after
        self._slots: dict[_Path, dict[Address, set[Slot]]] = {}
        self._whole: set[_Path] = set()
        self._users: dict[str, _Users] = {}
        pending = list(self._overridden())
        while pending:
            pending += self._mark(*pending.pop())

    def is_whole(self, path: _Path) -> bool:
        """Whether anything in this module may differ, because its call does."""
        return any(path[:length] in self._whole for length in range(1, len(path) + 1))

    def addresses(self, path: _Path) -> list[Address]:
        return list(self._slots.get(path, ()))

    def slots(self, path: _Path, address: Address) -> set[Slot] | None:
        """None stands for all of them."""
        found = self._slots.get(path, {}).get(address, set())
        return None if self.is_whole(path) or not found.isdisjoint(parts.REPETITION) else found

    def touches(self, path: _Path, address: Address) -> bool:
        return address in self._slots.get(path, ()) or self.is_whole(path)

    def _overridden(self) -> Iterator[tuple[Call, Target, Slot]]:
        for call in self._evaluation.root.descendants(enter_installed=False):
            for target in call.merge.overridden if call.merge.module.override_files else ():
                if target.address.type != "terraform":
                    self._note(call, target)
                    changed = (s for s, cascade in target.cascades.items() if cascade.is_changed)
                    yield from ((call, target, slot) for slot in changed)

    def _note(self, call: Call, target: Target) -> set[Slot]:
        """List a block, and the calls that lead to it."""
        if Node(call, target) not in self.nodes:
            self.nodes[Node(call, target)] = None
            if call.parent and call.target:
                self._note(call.parent, call.target)
        return self._slots.setdefault(call.path, {}).setdefault(target.address, set())

    def _mark(self, call: Call, target: Target, slot: Slot) -> Iterator[tuple[Call, Target, Slot]]:
        slots, address = self._note(call, target), target.address
        if slot in slots:
            return
        slots.add(slot)
        if address.type == "variable" and slot in _SHAPE_VALUE:
            yield call, target, parts.VALUE
        elif address.type == "output":
            if call.parent and call.target and slot in (parts.VALUE, *_SHAPE_VALUE):
                yield from self._users_of(call.parent, call.target.address, address.names[0])
        elif address.type == "module" and (slot in _WHOLE_BLOCK or not slot.own):
            child = call.child(target)
            if slot.own or not isinstance(child, Call):
                self._whole.add(call.path + address.names)
                yield from self._users_of(call, address)
            elif variable := child.merge.targets.get(Address("variable", slot.path)):
                yield child, variable, parts.VALUE
        elif address.names and (slot in (parts.VALUE, *_WHOLE_BLOCK) or not slot.own):
            yield from self._users_of(call, address)

    def _users_of(
        self, call: Call, address: Address, output: str | None = None
    ) -> Iterator[tuple[Call, Target, Slot]]:
        # Each call needs an index of its own, since `take` uses it up.
        users = self._users.get(call.prefix)
        if users is None:
            users = self._users[call.prefix] = _Users(call.merge, self._evaluation)
        return ((call, target, slot) for target, slot in users.take(address, output))
