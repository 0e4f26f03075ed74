"""Follows each secret back to where its value is written.

A mark on a value only moves forward. But `password = local.x` makes `local.x` a secret too, and
with it the variable, the module input or the child's output that `local.x` takes its value from.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.project import Project
from tfoverride.module.address import Address
from tfoverride.secrets.arguments import (
    VALUE_SETTING,
    JudgedArgument,
    ModuleArguments,
    SettingKey,
)
from tfoverride.secrets.expressions import HIDING_CALLS, is_hiding_call, secret_parts
from tfoverride.secrets.names import Secrecy
from tfoverride.secrets.paths import WHOLE, Path, matches, origins
from tfoverride.secrets.strings import secrets_in_strings
from tfoverride.secrets.text import may_hold_a_secret
from tfoverride.syntax import tree
from tfoverride.syntax.body import Block
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import unwrap

# Past these, more of a setting is masked than need be. They end the search in a cycle of locals.
_LONGEST_PATH = 6
_MOST_PATHS = 64
_REFERENCE_STARTS = ("var.", "local.", "module.", ".value")


class _Call(NamedTuple):
    """A `module` block, by the directory that it stands in."""

    directory: str
    address: Address


class Flows:
    """The parts of settings that are secret because a secret takes them as they are.

    It may hold several revisions of a module, and what it finds in one holds for all.
    """

    def __init__(self, shares_revisions: bool) -> None:
        self._shares_revisions = shares_revisions
        self._modules: dict[Merge, ModuleArguments] = {}
        self._revisions: dict[str, list[ModuleArguments]] = {}
        self._callers: dict[str, set[_Call]] = {}
        self._children: dict[_Call, set[str]] = {}
        self._paths: dict[SettingKey, set[Path]] = {}
        self._pending: list[tuple[SettingKey, Path]] = []

    @property
    def modules(self) -> list[ModuleArguments]:
        return list(self._modules.values())

    def module(self, project: Project, merge: Merge) -> ModuleArguments:
        """One of the modules, or else a new one, such as a module that `init` has installed."""
        if merge not in self._modules:
            self.add([(project, merge)])
        return self._modules[merge]

    def add(self, roots: list[tuple[Project, Merge]]) -> None:
        """Take in these modules and all that they call."""
        added = self._with_children(roots)
        for module in added:
            self._start_in(module)
        while self._pending:
            self._follow_setting(*self._pending.pop())

    def secret_paths(self, key: SettingKey) -> Collection[Path]:
        return self._paths.get(key, ())

    def secret_names(self, directory: str) -> set[str]:
        """The names of the variables, locals and outputs of a module that have a secret part."""
        addresses = [key.address for key in self._paths if key.directory == directory]
        return {address.names[-1] for address in addresses if address.type in VALUE_SETTING}

    def is_declared(self, directory: str, address: Address) -> bool:
        """Whether a variable or an output is sensitive or ephemeral in any revision."""
        return any(address in module.declared for module in self._revisions[directory])

    def _with_children(self, roots: list[tuple[Project, Merge]]) -> list[ModuleArguments]:
        added = []
        pending = list(roots)
        while pending:
            project, merge = pending.pop()
            if merge in self._modules:
                continue
            module = ModuleArguments(project, merge)
            added.append(module)
            self._modules[merge] = module
            self._revisions.setdefault(merge.directory, []).append(module)
            for target in merge.of_type("module"):
                call = _Call(merge.directory, target.address)
                for child in _called(project, merge, target):
                    self._callers.setdefault(child.directory, set()).add(call)
                    self._children.setdefault(call, set()).add(child.directory)
                    pending.append((project, child))
        return added

    def _start_in(self, module: ModuleArguments) -> None:
        directory = module.merge.directory
        for address in module.declared:
            self._found(SettingKey(directory, address, VALUE_SETTING[address.type]), WHOLE)
        for block in module.blocks:
            if self._shares_revisions or _may_take_a_secret(module, block):
                for judged in module.in_block(block):
                    self._start_at(judged)

    def _start_at(self, judged: JudgedArgument) -> None:
        if self._shares_revisions and not judged.is_labelled:
            # The other revision may have another schema, another label or no `sensitive()`.
            is_wrapped = is_hiding_call(unwrap(judged.argument.expr))
            if is_wrapped or judged.secrecy >= Secrecy.LIKELY:
                self._found(judged.key, WHOLE)
        for expr in _whole_secrets(judged):
            self._follow_expression(judged, expr, WHOLE)

    def _found(self, key: SettingKey, path: Path) -> None:
        known = self._paths.setdefault(key, set())
        path = path[:_LONGEST_PATH]
        if len(known) >= _MOST_PATHS and path not in known:
            path = WHOLE
        if path not in known and WHOLE not in known:
            known.add(path)
            self._pending.append((key, path))

    def _follow_setting(self, key: SettingKey, path: Path) -> None:
        if key.address.type == "variable":
            name = key.address.names[0]
            for call in self._callers.get(key.directory, ()):
                self._found(SettingKey(call.directory, call.address, name), path)
            return
        for module in self._revisions[key.directory]:
            for judged in module.with_key(key):
                self._follow_expression(judged, judged.argument.expr, path)

    def _follow_expression(self, user: JudgedArgument, expr: Expr, path: Path) -> None:
        for origin, steps in origins(expr, path):
            if isinstance(origin, tree.Variable) and steps and steps[0] is not None:
                self._follow_reference(user, origin.name, steps[0], steps[1:])

    def _follow_reference(self, user: JudgedArgument, root: str, name: str, path: Path) -> None:
        """For a reference that starts `root.name`, in the argument `user`."""
        directory = user.key.directory
        if root in user.loops:
            if name == "value":
                self._found(user.loops[root], (None, *path))
        elif root == "var":
            self._found(SettingKey(directory, Address("variable", (name,)), "default"), path)
        elif root == "local":
            self._found(SettingKey(directory, Address("locals", (name,)), "value"), path)
        elif root == "each" and name == "value":
            self._found(SettingKey(directory, user.key.address, "for_each"), (None, *path))
        elif root == "module":
            self._follow_outputs(_Call(directory, Address("module", (name,))), path)

    def _follow_outputs(self, call: _Call, path: Path) -> None:
        if self._is_repeated(call):
            # The first step picks the instance.
            path = path[1:]
        wanted = path[0] if path else None
        for directory in self._children.get(call, ()):
            for child in self._revisions[directory]:
                for output in child.merge.of_type("output"):
                    if matches(wanted, output.address.names[0]):
                        self._found(SettingKey(directory, output.address, "value"), path[1:])

    def _is_repeated(self, call: _Call) -> bool:
        for module in self._revisions[call.directory]:
            target = module.merge.targets.get(call.address)
            if target and (target.argument("count") or target.argument("for_each")):
                return True
        return False


def _called(project: Project, merge: Merge, call: Target) -> list[Merge]:
    """The local modules that a call leads to. An override may change its source."""
    sides = list(Side) if call.layers else [Side.AFTER]
    directories = [project.child_directory(merge, call, side) for side in sides]
    return [project.merge(directory) for directory in directories if directory]


def _may_take_a_secret(module: ModuleArguments, block: Block) -> bool:
    """A search of the text, which spares most blocks a walk of their arguments."""
    if block.type == "variable":
        return False
    text = block.span.text
    if not _has_reference(text):
        return False
    if block.json or may_hold_a_secret(text) or _has_hiding_call(text):
        return True
    return any(map(text.__contains__, module.sensitive_names(block)))


def _has_hiding_call(text: str) -> bool:
    return any(map(text.__contains__, HIDING_CALLS))


def _has_reference(text: str) -> bool:
    return any(map(text.__contains__, _REFERENCE_STARTS))


def _whole_secrets(judged: JudgedArgument) -> Iterator[Expr]:
    """The expressions in an argument that are more than a weak guess."""
    expr = judged.argument.expr
    if judged.secrecy >= Secrecy.LIKELY:
        yield expr
    if isinstance(expr, tree.GetAttr) and isinstance(expr.target, tree.Variable):
        return
    text = expr.span.text
    if not _has_reference(text):
        return
    may_be_secret = may_hold_a_secret(text)
    if may_be_secret or judged.rules.schema or _has_hiding_call(text):
        for part in secret_parts(expr, judged.rules):
            if part.secrecy >= Secrecy.LIKELY:
                yield part.expr
    if may_be_secret and ("${" in text or "format" in text):
        for secret in secrets_in_strings(expr):
            if len(secret.interpolations) == 1 and not secret.ranges:
                yield secret.interpolations[0]
