"""Follows an expression back through locals, variables, modules and resources."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from tfoverride.merge.model import Merge, Side
from tfoverride.module.address import RESOURCE_TYPES, TYPE_OF_PREFIX, Address, address_of
from tfoverride.secrets.arguments import (
    VALUE_SETTING,
    JudgedArgument,
    ModuleArguments,
    Revision,
    SettingKey,
)
from tfoverride.secrets.names import is_pointer
from tfoverride.secrets.origins import (
    LONGEST_PATH,
    WHOLE,
    Origin,
    Origins,
    Path,
    from_first_name,
    inside,
    is_set,
)
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr

# Past these, more is masked than need be. They end the search in a cycle of locals or of modules.
_MOST_PATHS = 64
_MOST_CALLS = 3
# Attributes that only hand on an argument, with the name of that argument.
_HANDED_ON = {"input": "input", "output": "input", "triggers": "triggers", "keepers": "keepers"}
_HANDED_ON |= {"inputs": "inputs", "outputs": "inputs", "rendered": "vars"}
_READ_THROUGH = tree.Variable | tree.GetAttr | tree.Index | tree.Wrapped | tree.Conditional

# A part of a setting's value.
SettingPath: TypeAlias = tuple[SettingKey, Path]
# `module` blocks, each as the key of a setting with no name. The innermost is last.
_Calls: TypeAlias = tuple[SettingKey, ...]


class Modules:
    """The modules of one root in all its revisions, and which of them calls which."""

    def __init__(self, revisions: Sequence[Revision]) -> None:
        self.by_merge: dict[Merge, ModuleArguments] = {}
        self.by_directory: dict[str, list[ModuleArguments]] = {}
        self.callers: dict[str, set[SettingKey]] = {}
        self.children: dict[SettingKey, list[ModuleArguments]] = {}
        self._origins: dict[Expr, Origins] = {}
        for revision in revisions:
            self.add(revision, revision.root)

    def add(self, revision: Revision, merge: Merge) -> ModuleArguments:
        """Take in a module and all that it calls."""
        pending = [] if merge in self.by_merge else [self._enter(revision, merge)]
        while pending:
            caller = pending.pop().merge
            for target in caller.of_type("module"):
                call = SettingKey(caller.directory, target.address, "")
                # An override may change the source.
                for side in Side if target.layers else [Side.AFTER]:
                    if directory := revision.project.child_directory(caller, target, side):
                        child = revision.project.merge(directory)
                        if child not in self.by_merge:
                            pending.append(self._enter(revision, child))
                        self.callers.setdefault(child.directory, set()).add(call)
                        self.children.setdefault(call, []).append(self.by_merge[child])
        return self.by_merge[merge]

    def _enter(self, revision: Revision, merge: Merge) -> ModuleArguments:
        module = self.by_merge[merge] = ModuleArguments(revision, merge)
        self.by_directory.setdefault(merge.directory, []).append(module)
        return module

    def arguments(self, key: SettingKey) -> list[JudgedArgument]:
        return [
            each for module in self.by_directory[key.directory] for each in module.with_key(key)
        ]

    def origins(self, judged: JudgedArgument) -> Origins:
        expr = judged.argument.expr
        if expr not in self._origins:
            self._origins[expr] = Origins(expr)
        return self._origins[expr]

    def is_declared(self, key: SettingKey) -> bool:
        """Whether this is the value of what any revision calls sensitive or ephemeral."""
        if key.name != VALUE_SETTING.get(key.address.type):
            return False
        return any(key.address in module.declared for module in self.by_directory[key.directory])

    def has(self, key: SettingKey) -> bool:
        return any(
            key.address in each.merge.targets for each in self.by_directory.get(key.directory, ())
        )

    def shown_arguments(self) -> Iterator[JudgedArgument]:
        """Those that a plan prints, unless they are secret."""
        for module in self.by_merge.values():
            for block in module.blocks:
                key = SettingKey(module.merge.directory, address_of(block), "")
                is_shown = block.type in (*RESOURCE_TYPES, "provider")
                is_shown |= block.type == "module" and key not in self.children
                is_shown |= block.type == "output" and module.merge is module.revision.root
                for judged in module.in_item(block) if is_shown else ():
                    # The elements of a set are in the addresses of its instances.
                    argument = judged.argument
                    if is_set(argument.expr) or argument.name not in ("for_each", "depends_on"):
                        yield judged

    def within_instance(self, block: SettingKey, path: Path) -> Path:
        """Where a block is repeated, the first step of a path picks the instance."""
        is_repeated = any(self.arguments(block.nested(name)) for name in ("count", "for_each"))
        return path[1:] if is_repeated else path


class Trace:
    """The places that some expressions take their values from, by the origins that it `follows`.

    `expressions` are those on the way, and `in_children` the places that were reached through a
    child's output. At a limit it finds too much, or with `errs_low` too little.
    """

    def __init__(
        self, modules: Modules, follows: Callable[[Origin], bool], errs_low: bool = False
    ) -> None:
        self.modules = modules
        self._follows = follows
        self._errs_low = errs_low
        self._seen: dict[tuple[SettingKey, _Calls], set[Path]] = {}
        self._pending: list[tuple[SettingKey, Path, _Calls]] = []
        self.paths: dict[SettingKey, set[Path]] = {}
        self.expressions: set[Expr] = set()
        self.in_children: set[SettingPath] = set()

    def from_expression(self, judged: JudgedArgument, start: Origin) -> None:
        self._follow_expression(judged, start, ())
        self._finish()

    def from_setting(self, key: SettingKey, path: Path = WHOLE) -> None:
        self._reach(key, path, ())
        self._finish()

    def _finish(self) -> None:
        while self._pending:
            self._follow_setting(*self._pending.pop())

    def _reach(self, key: SettingKey, path: Path, calls: _Calls) -> None:
        seen = self._seen.setdefault((key, calls), set())
        if self._errs_low and (len(seen) >= _MOST_PATHS or len(path) >= LONGEST_PATH):
            return
        path = WHOLE if len(seen) >= _MOST_PATHS else path[:LONGEST_PATH]
        if path not in seen:
            seen.add(path)
            self._pending.append((key, path, calls))

    def _follow_setting(self, key: SettingKey, path: Path, calls: _Calls) -> None:
        """`calls` are those through whose outputs the search came into the setting's module.

        What only passes on the input of such a call is left out, so that other calls keep theirs.
        """
        if key.address.type == "variable":
            callers = calls[-1:] or self.modules.callers.get(key.directory, ())
            inputs = [call.nested(key.address.names[0]) for call in callers]
            for given in inputs:
                self._reach(given, path, calls[:-1])
            if calls and self.modules.arguments(inputs[0]):
                return
        written = self.modules.arguments(key)
        origins = [
            origin
            for judged in written
            for origin in self._follow_expression(judged, Origin(judged.argument.expr, path), calls)
        ]
        only_passes_on = calls and all(isinstance(each.expr, _READ_THROUGH) for each in origins)
        if not only_passes_on and (origins or not written):
            self.paths.setdefault(key, set()).add(path)
            if calls:
                self.in_children.add((key, path))

    def _follow_expression(
        self, user: JudgedArgument, start: Origin, calls: _Calls
    ) -> list[Origin]:
        origins = list(self.modules.origins(user).of(start, self._follows))
        for expr, path, _, _ in origins:
            if not path:
                self.expressions.add(expr)
            elif isinstance(expr, tree.Variable) and isinstance(path[0], str):
                self._follow_reference(user, expr.name, path[0], path[1:], calls)
        return origins

    def _follow_reference(
        self, user: JudgedArgument, root: str, name: str, path: Path, calls: _Calls
    ) -> None:
        """For a reference that starts `root.name`, in the argument `user`."""
        directory = user.key.directory
        if root in user.loops or root == "each":
            for_each = user.loops.get(root) or user.key._replace(name="for_each")
            written = self.modules.arguments(for_each) if self._follows is is_whole else ()
            if name == "value" or any(is_set(each.argument.expr) for each in written):
                self._reach(for_each, (None, *path), calls)
        elif root in ("var", "local"):
            # `secret = var.name` counts as a mere part: that is masked only if nothing shows it.
            if self._follows is is_whole and not path and is_pointer(name):
                return
            address = Address(TYPE_OF_PREFIX[root], (name,))
            self._reach(SettingKey(directory, address, VALUE_SETTING[address.type]), path, calls)
        elif root == "module":
            self._follow_outputs(SettingKey(directory, Address(root, (name,)), ""), path, calls)
        elif root not in RESOURCE_TYPES:
            block = SettingKey(directory, Address("resource", (root, name)), "")
            self._follow_attribute(block, path, calls)
        elif path and isinstance(path[0], str):
            block = SettingKey(directory, Address(root, (name, path[0])), "")
            self._follow_attribute(block, path[1:], calls)

    def _follow_outputs(self, call: SettingKey, path: Path, calls: _Calls) -> None:
        calls = (*calls, call)[-_MOST_CALLS:]
        wanted = self.modules.within_instance(call, path)
        # The outputs together are no secret: only those that are sensitive make them one.
        for child in self.modules.children.get(call, ()) if wanted else ():
            for output in child.merge.of_type("output"):
                rest = inside(wanted, output.address.names[0])
                if rest is not None:
                    key = SettingKey(child.merge.directory, output.address, "value")
                    self._reach(key, rest, calls)

    def _follow_attribute(self, block: SettingKey, path: Path, calls: _Calls) -> None:
        """An object's argument is shown in the clear, so it is secret only if it is taken whole."""
        steps = from_first_name(self.modules.within_instance(block, path))
        names = [step for step in steps if isinstance(step, str) and not step.isdigit()]
        if names and names[0] in _HANDED_ON:
            self._reach(block.nested(_HANDED_ON[names[0]]), steps[1:], calls)
        elif names and self._follows is is_whole and not is_pointer(names[-1]):
            self._reach(block.nested(names[0]), steps[1:], calls)
            if names[1:]:
                self._reach(block.nested(".".join(names)), WHOLE, calls)


def is_whole(origin: Origin) -> bool:
    return not origin.is_part
