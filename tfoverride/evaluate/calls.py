"""The tree of module calls, before `count` and `for_each` multiply it, and what they all share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Protocol, TypeAlias

from tfoverride import limits
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.failures import Failure, FailureKind, limit_failure
from tfoverride.evaluate.inputs import Inputs, selected_workspace
from tfoverride.lang.files import PackagePolicy
from tfoverride.lang.scope import Runtime
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.project import Project
from tfoverride.merge.slots import Slot
from tfoverride.merge.sources import module_source
from tfoverride.module.discover import is_local_source
from tfoverride.module.remote import Remote
from tfoverride.module.resolver import NoSuchDirectory, Site
from tfoverride.records import Record
from tfoverride.source import Span
from tfoverride.syntax.walk import is_null, plain_text
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.types import STRING
from tfoverride.values.value import Value
from tfoverride.workspace.base import Unreadable

# Marks the secret parts of a value, given its module, its block and the name of its setting.
Mask: TypeAlias = Callable[[Merge, Target, str, Value], Value]


class Context:
    """The inputs of one evaluation, and how much of its limits it has used."""

    def __init__(
        self,
        project: Project,
        root: Merge,
        side: Side,
        inputs: Inputs,
        runtime: Runtime,
        mask: Mask,
    ) -> None:
        self.project = project
        self.workspace = project.workspace
        self.engine = root.engine
        self.root_directory = root.directory
        self.side = side
        self.inputs = inputs
        self.runtime = runtime
        self.mask = mask
        # One for each module call that a limit kept us out of.
        self.unopened_calls: list[Failure] = []
        self._calls = 0

    @cached_property
    def selected_workspace(self) -> str:
        """The value of `terraform.workspace`."""
        return selected_workspace(self.workspace, self.root_directory)

    def spend(self, steps: int) -> None:
        self.runtime.budget.spend(steps)

    def count_call(self) -> None:
        self._calls += 1
        if self._calls > limits.INSTANCES:
            raise LimitExceeded(limits.INSTANCES, "module calls")


class UnreadModule(Record):
    """A module that we cannot look into, with a `failure` if the engine could not either."""

    reason: str
    failure: Failure | None = None


class SourceEvaluator(Protocol):
    """Evaluates the `source` or `version` of a `module` block, which may read variables."""

    def source_value(self, caller: ModuleCall, block: Target, slot: Slot) -> Value: ...


class ModuleCall:
    """A module at one place in the tree. `target` is the `module` block in `parent`."""

    def __init__(
        self,
        context: Context,
        sources: SourceEvaluator,
        merge: Merge,
        parent: ModuleCall | None = None,
        target: Target | None = None,
        site: Site | None = None,
    ) -> None:
        self.context = context
        self.merge = merge
        self.parent = parent
        self.target = target
        self.site = site or context.project.site(merge.directory)
        # The names of the calls that lead here.
        self.path = self.site.path
        self._sources = sources
        self._children: dict[Target, ModuleCall | UnreadModule] = {}

    @cached_property
    def prefix(self) -> str:
        """What stands before an address in this module, with no instance keys."""
        return "".join(f"module.{name}." for name in self.path)

    @cached_property
    def is_whole(self) -> bool:
        """Whether every file of the module was read to its end."""
        return all(file.is_whole for file in self.merge.module.files)

    @cached_property
    def source_override(self) -> Span | None:
        """The override of a `source` or `version` that puts this module here, if there is one."""
        if self.parent is None or self.target is None:
            return None
        for slot in (meta_arguments.SOURCE, meta_arguments.VERSION):
            cascade = self.target.cascades.get(slot)
            entry = cascade.on(self.context.side) if cascade and cascade.is_changed else None
            if entry and entry.layer:
                return entry.at
        return self.parent.source_override

    @cached_property
    def module_path(self) -> str:
        """The value of `path.module`. In a fetched module, it is the same for every version."""
        workspace = self.context.workspace
        root = workspace.real_path(self.context.root_directory)
        directory = workspace.real_path(self.merge.directory)
        if package := self.site.package:
            directory = os.path.join(root, package.seen_at, os.path.relpath(directory, package.top))
        with suppress(ValueError):  # On another drive.
            directory = os.path.relpath(directory, root)
        return directory.replace(os.sep, "/")

    @cached_property
    def runtime(self) -> Runtime:
        """What the module's expressions share. A fetched one reads only its own package."""
        package = self.site.package
        if package is None:
            return self.context.runtime
        if self.parent and self.parent.site.package == package:
            return self.parent.runtime
        runtime = copy(self.context.runtime)
        seen_at = os.path.abspath(os.path.join(self.context.root_directory, package.seen_at))
        runtime.files = PackagePolicy(self.context.workspace, package.top, seen_at)
        return runtime

    def child(self, block: Target) -> ModuleCall | UnreadModule:
        """The module that one of this module's `module` blocks calls."""
        if block not in self._children:
            cannot = f"`{self.prefix}{block.address}` cannot be read"
            # Stands in while the source is evaluated, in case that leads back here.
            self._children[block] = UnreadModule(f"{cannot}: its source depends on itself")
            try:
                self._children[block] = self._open(block)
            except NoSuchDirectory:
                self._children[block] = self._missing(block)
            except Unreadable as cause:
                self._children[block] = UnreadModule(f"{cannot}: {cause}")
            except LimitExceeded as limit:
                failure = limit_failure(limit, block.first_block.header)
                self.context.unopened_calls.append(failure)
                self._children[block] = UnreadModule(limit.message, failure)
        return self._children[block]

    def all_below(self) -> Iterator[ModuleCall]:
        """This call and all below it that can be read."""
        yield self
        for block in self.merge.of_type("module"):
            if isinstance(child := self.child(block), ModuleCall):
                yield from child.all_below()

    def descendants(self) -> Iterator[ModuleCall]:
        """This call and all below it, except remote modules that lead to no override file."""
        yield self
        for block in self.merge.of_type("module"):
            source = module_source(block, self.context.side)
            is_remote = source is not None and not is_local_source(source)
            if is_remote and not self.site.resolver.has_remote_overrides:
                continue
            child = self.child(block)
            if not isinstance(child, ModuleCall):
                continue
            if not is_remote or self.context.project.leads_to_overrides(child.merge.directory):
                yield from child.descendants()

    def remote(self, block: Target) -> Remote | None:
        """What has to be downloaded for a call. Raises `Unreadable` if that cannot be told."""
        source, version = self._source_and_version(block)
        return None if is_local_source(source) else Remote(source, version or "")

    def _source_and_version(self, block: Target) -> tuple[str, str | None]:
        source = self._text(block, meta_arguments.SOURCE)
        if source is None:
            raise Unreadable("it has no source")
        if is_local_source(source):
            return source, None
        return source, self._text(block, meta_arguments.VERSION)

    def _open(self, block: Target) -> ModuleCall:
        context = self.context
        name = "".join(block.address.names)
        site = self.site.resolver.follow(self.site, name, *self._source_and_version(block))
        if len(self.path) >= limits.MODULE_DEPTH:
            raise LimitExceeded(limits.MODULE_DEPTH, "levels of modules")
        context.count_call()
        child = ModuleCall(
            context, self._sources, context.project.merge_at(site), self, block, site
        )
        caller: ModuleCall | None = self
        while caller:
            if caller.merge is child.merge:
                raise Unreadable("it calls itself")
            caller = caller.parent
        if not child.is_whole:
            raise Unreadable("one of its files has an error")
        return child

    def _text(self, block: Target, slot: Slot) -> str | None:
        """The `source` or `version` of a call, or None if it has none."""
        argument = block.argument(slot.name, self.context.side)
        if argument is None or is_null(argument.expr):
            return None
        text = plain_text(argument.expr)
        if text is not None:
            return text
        value = self._sources.source_value(self, block, slot)
        if value.reason or not (value.is_null or value.type is STRING):
            raise Unreadable(f"its `{slot.name}` is not known: {value.reason or 'it is no string'}")
        return None if value.is_null else str(value.data)

    def _missing(self, block: Target) -> UnreadModule:
        argument = block.argument("source", self.context.side)
        assert argument
        failure = Failure(
            FailureKind.MODULE,
            "Unreadable module directory",
            f"the source of `{block.address}` is no directory",
            argument.expr.span,
            help="a local source is relative to the calling module",
            is_static=True,
        )
        reason = f"the directory of `{self.prefix}{block.address}` does not exist"
        return UnreadModule(reason, failure)
