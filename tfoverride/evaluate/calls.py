"""The tree of module calls, before `count` and `for_each` multiply it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tfoverride import limits
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.failures import Failure, Kind, gave_up
from tfoverride.evaluate.instances import ModuleInstance
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.slots import Slot
from tfoverride.module.discover import is_local_source
from tfoverride.syntax.walk import is_null, plain_text
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.types import STRING
from tfoverride.workspace.base import Unreadable

if TYPE_CHECKING:
    from tfoverride.evaluate.evaluation import Evaluation


class Unread(NamedTuple):
    """A module that we cannot look into."""

    reason: str
    failure: Failure | None = None


class Call:
    """A module at one place in the tree. `target` is the `module` block in `parent`."""

    def __init__(
        self,
        evaluation: Evaluation,
        merge: Merge,
        parent: Call | None = None,
        target: Target | None = None,
    ) -> None:
        self.evaluation = evaluation
        self.merge = merge
        self.parent = parent
        self.target = target
        self.path: tuple[str, ...] = parent.path + target.address.names if parent and target else ()
        self._children: dict[Target, Call | Unread] = {}

    @property
    def prefix(self) -> str:
        return "".join(f"module.{name}." for name in self.path)

    @cached_property
    def is_whole(self) -> bool:
        return all(file.is_whole for file in self.merge.module.files)

    @cached_property
    def module_path(self) -> str:
        """`path.module`."""
        workspace = self.evaluation.project.workspace
        root = workspace.real_path(self.evaluation.root.merge.directory)
        directory = workspace.real_path(self.merge.directory)
        with suppress(ValueError):  # On another drive.
            directory = os.path.relpath(directory, root)
        return directory.replace(os.sep, "/")

    @cached_property
    def representative(self) -> ModuleInstance:
        """The only instance, or else one whose `each` and `count` are unknown."""
        if self.parent is None or self.target is None:
            return ModuleInstance(self, None)
        return self.parent.representative.block(self.target).representative.enter(self)

    def child(self, call: Target) -> Call | Unread:
        if call not in self._children:
            cannot = f"`{self.prefix}{call.address}` cannot be read"
            self._children[call] = Unread(f"{cannot}: its source depends on itself")
            try:
                self._children[call] = self._open(call)
            except Unreadable as cause:
                self._children[call] = Unread(f"{cannot}: {cause}")
            except LimitExceeded as limit:
                failure = gave_up(limit, call.first_block.header)
                self.evaluation.unopened.append(failure)
                self._children[call] = Unread(limit.message, failure)
        return self._children[call]

    def descendants(self) -> Iterator[Call]:
        """This call and all below it, except downloaded modules with no override file."""
        yield self
        for call in self.merge.of_type("module"):
            if self._may_hold_overrides(call):
                child = self.child(call)
                if isinstance(child, Call):
                    yield from child.descendants()

    def _may_hold_overrides(self, call: Target) -> bool:
        argument = call.argument("source", self.evaluation.side)
        source = plain_text(argument.expr) if argument else None
        if source is None or is_local_source(source):
            return True
        return self.path + call.address.names in self.evaluation.installed.with_overrides

    def _open(self, call: Target) -> Call | Unread:
        evaluation, source = self.evaluation, self._text(call, meta_arguments.SOURCE)
        if source is None:
            raise Unreadable("it has no source")
        if not is_local_source(source):
            path, version = self.path + call.address.names, self._text(call, meta_arguments.VERSION)
            directory = evaluation.installed.directory(path, source, version)
        else:
            directory = evaluation.project.local_directory(self.merge.directory, source)
            if not evaluation.project.workspace.is_readable_directory(directory):
                return self._missing(call)
        if len(self.path) >= limits.MODULE_DEPTH:
            raise LimitExceeded(limits.MODULE_DEPTH, "levels of modules")
        evaluation.count_call()
        child = Call(evaluation, evaluation.project.merge(directory), self, call)
        caller: Call | None = self
        while caller:
            if caller.merge is child.merge:
                raise Unreadable("it calls itself")
            caller = caller.parent
        if not child.is_whole:
            raise Unreadable("one of its files has an error")
        return child

    def _text(self, call: Target, slot: Slot) -> str | None:
        argument = call.argument(slot.name, self.evaluation.side)
        if argument is None or is_null(argument.expr):
            return None
        if (text := plain_text(argument.expr)) is not None:
            return text
        value = self.representative.block(call).unexpanded.cell(slot).value
        if value.reason or not (value.is_null or value.type is STRING):
            raise Unreadable(f"its `{slot.name}` is not known: {value.reason or 'it is no string'}")
        return None if value.is_null else str(value.data)

    def _missing(self, call: Target) -> Unread:
        argument = call.argument("source", self.evaluation.side)
        assert argument
        message = f"Unreadable module directory: the source of `{call.address}` is no directory"
        help = "a local source is relative to the calling module"
        failure = Failure(Kind.MODULE, message, argument.expr.span, help=help, is_static=True)
        return Unread(f"the directory of `{self.prefix}{call.address}` does not exist", failure)
