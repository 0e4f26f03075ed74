"""One Terragrunt configuration file, evaluated on demand, with the files that it includes."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.references import Reference, references
from tfoverride.lang.reuse import is_self_contained
from tfoverride.lang.scope import Runtime, Scope
from tfoverride.module import discover
from tfoverride.records import Record, replace
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text
from tfoverride.terragrunt.files import Unavailable, UnitFiles
from tfoverride.terragrunt.functions import Functions, flag_of, path_of, text_of
from tfoverride.terragrunt.unit import Input, UnitInputs
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.identity import identity_of, result_of
from tfoverride.values.types import ANY, MAPPINGS, SEQUENCES
from tfoverride.values.unknown import Identity, named
from tfoverride.values.value import (
    FALSE,
    NULL,
    TRUE,
    Value,
    object_value,
    open_object,
    string,
    unknown,
)
from tfoverride.workspace.paths import is_inside, shown_path

VALUES_FILE = "terragrunt.values.hcl"
AUTOINCLUDE_FILES = ("terragrunt.autoinclude.hcl", "terragrunt.autoinclude.stack.hcl")
# A shorter expression is evaluated as quickly as it is looked up.
_LONG_EXPRESSION = 400


class Body(Record):
    """A whole Terragrunt file or one of its blocks, with the file that evaluates it."""

    config: Config
    items: Sequence[Item]
    at: Span
    type: str = ""
    label: str = ""

    def blocks(self, type: str) -> list[Body]:
        found = (item for item in self.items if isinstance(item, Block) and item.type == type)
        return [Body(self.config, b.body, b.header, type, "".join(b.labels)) for b in found]

    def argument(self, name: str) -> Argument | None:
        arguments = (item for item in self.items if isinstance(item, Argument))
        return next((argument for argument in arguments if argument.name == name), None)

    def value(self, name: str) -> Value:
        argument = self.argument(name)
        return self.config.value(argument.expr) if argument else NULL

    def values(self) -> dict[str, Value]:
        arguments = (item for item in self.items if isinstance(item, Argument))
        return {argument.name: self.config.value(argument.expr) for argument in arguments}

    def texts(self, name: str) -> list[str]:
        """A list of strings. Raises `Unavailable`."""
        value = self.value(name)
        if not (value.is_null or (value.is_wholly_known and value.type.kind in SEQUENCES)):
            raise Unavailable(f"`{name}` of the `{self.type}` at {self.at.place} is not known")
        return [text for text in map(text_of, value.elements) if text is not None]


class Config:
    """A file as one unit sees it. An expression that fails is unknown: Terragrunt is its judge.

    `directory` is what `get_terragrunt_dir` gives in it. A file that is merged with another has
    that one as its `owner`, and a `strategy` of `shallow`, `deep` or `no_merge`.
    Raises `Unavailable`.
    """

    def __init__(
        self,
        files: UnitFiles,
        path: str,
        directory: str,
        owner: Config | None = None,
        strategy: str = "shallow",
    ) -> None:
        self.files = files
        self.path = path
        self.body = Body(self, files.items(path), Span(Source(shown_path(path), ""), 0, 0))
        self.strategy = strategy
        self._directory = directory
        self._owner = owner or self
        self._results: dict[str, Value] = {}
        self._includes: dict[str, Config] = {}
        self._autoincludes: list[Config] = []
        environment = Runtime(
            directory=os.path.dirname(path),
            files=files.policy,
            budget=files.budget,
            markers=partial(files.shared.secrets.markers, os.path.dirname(path)),
            other_functions=Functions(files, directory, self._include_paths, self._read_config),
            memo=files.shared.memo,
        )
        self.scope = Scope(environment, self._resolve)
        # Terragrunt allows only one level of includes.
        if owner is None:
            self._includes = {b.label: self._include(b) for b in self.body.blocks("include")}

    @classmethod
    def top(cls, files: UnitFiles, path: str, component: Body | None = None) -> Config:
        """A unit's or a stack's own file, with what is automatically included over it.

        That is the `autoinclude` block of the `component` that generates it, or a file beside it.
        """
        directory, name = os.path.split(path)
        config = cls(files, path, directory)
        beside = os.path.join(directory, AUTOINCLUDE_FILES[name == discover.STACK_FILE])
        if inline := component and component.blocks("autoinclude"):
            config._autoincludes.append(inline[0].config._as_file_of(config, inline[0]))
        elif (name in (*discover.UNIT_FILES, discover.STACK_FILE)) and files.exists(beside):
            config._autoincludes.append(cls(files, beside, directory, config))
        return config

    def _as_file_of(self, owner: Config, block: Body) -> Config:
        """A block of this file as a file of `owner`. Only `dependency` means what it does there."""

        def resolve(reference: Reference) -> tuple[Value, int]:
            return (owner if reference.root == "dependency" else self)._resolve(reference)

        inner = Config(self.files, self.path, self._directory, owner)
        inner.body = replace(block, config=inner)
        inner.scope = replace(self.scope, resolver=resolve)
        return inner

    @property
    def layers(self) -> list[Body]:
        """The files that are merged, each of which beats those before it."""
        merged = [each for each in self._includes.values() if each.strategy != "no_merge"]
        return [each.body for each in (*merged, self, *self._autoincludes)]

    def blocks(self, type: str) -> list[Body]:
        """Those of all its layers."""
        return [block for layer in self.layers for block in layer.blocks(type)]

    def setting(self, name: str, block_type: str = "") -> Input | None:
        """An argument at the top or in a block, from the last file that has it."""
        for body in reversed(self.blocks(block_type) if block_type else self.layers):
            if argument := body.argument(name):
                return Input(body.value(name), argument.header)
        return None

    def value(self, expr: Expr, scope: Scope | None = None) -> Value:
        try:
            return self._value_or_failure(expr, scope)
        except LimitExceeded:
            return unknown(ANY, f"{expr.span.place} is past a limit of tfoverride")

    def _value_or_failure(self, expr: Expr, scope: Scope | None) -> Value:
        memo = self.files.shared.memo
        size = expr.end - expr.start
        try:
            if scope or size < _LONG_EXPRESSION or not is_self_contained(memo, expr):
                return evaluate(expr, scope or self.scope)
            # Once will do for all the units in which it refers to the same values.
            key = (expr, *map(memo.key, self._referred_to(expr)))
            return memo.once(key, size, lambda: evaluate(expr, self.scope))
        except EvalError as failure:
            # What fails alike at two revisions is no change.
            identity = result_of(expr.span.text, self._referred_to(expr))
            return unknown(ANY, f"{expr.span.place} fails: {failure.summary}", identity=identity)

    def _referred_to(self, expr: Expr) -> list[Value]:
        def distinct() -> list[Reference]:
            return list({(each.root, each.steps): each for each in references(expr)}.values())

        assert self.scope.resolver
        found = self.files.shared.memo.once((Config, expr), 1, distinct)
        return [self.scope.resolver(reference)[0] for reference in found]

    @cached_property
    def locals(self) -> dict[str, Expr]:
        items = (item for block in self.body.blocks("locals") for item in block.items)
        return {item.name: item.expr for item in items if isinstance(item, Argument)}

    @cached_property
    def inputs(self) -> UnitInputs:
        """The inputs of all its layers, merged."""
        inputs = UnitInputs()
        for layer in reversed(self.layers):
            if argument := layer.argument("inputs"):
                config = layer.config
                inputs = inputs.over(config._inputs_of(argument.expr), config.strategy == "deep")
        return inputs

    def _inputs_of(self, expr: Expr) -> UnitInputs:
        """Taken apart as far as it is written out, so that one unknown spoils only its own part."""
        if isinstance(expr, tree.Call) and expr.name == "merge" and not expr.expands:
            merged = UnitInputs()
            for argument in expr.arguments:
                merged = self._inputs_of(argument).over(merged)
            return merged
        if isinstance(expr, tree.ObjectExpr):
            given = {plain_text(key): (key, value) for key, value in expr.items}
            if None not in given:
                return UnitInputs(
                    {str(name): Input(self.value(v), k.span) for name, (k, v) in given.items()}
                )
        value = self.value(expr)
        if (found := attributes(value)) is not None:
            return UnitInputs({name: Input(each, expr.span) for name, each in found.items()})
        reason = value.reason or f"the inputs at {expr.span.place} are no object"
        return UnitInputs({}, unknown(ANY, reason, identity=identity_of(value)).marked(value.marks))

    @cached_property
    def components(self) -> dict[tuple[str, str], Body]:
        """A stack's `unit` and `stack` blocks, by type and name."""
        return {
            (each.type, each.label): each for each in self.blocks("unit") + self.blocks("stack")
        }

    def directory_of(self, component: Body) -> str | None:
        """Where one of a stack's blocks is generated, if that is known and inside the stack."""
        top = self._directory
        if not flag_of(component.value("no_dot_terragrunt_stack")):
            top = os.path.join(top, discover.STACK_DIRECTORY)
        directory = _located(top, component.value("path"))
        return directory if directory and is_inside(directory, top) else None

    def _include(self, block: Body) -> Config:
        path = block.value("path")
        location = _located(self._directory, path)
        if location is None:
            cause = path.reason or "it names no file"
            raise Unavailable(f"the `include` at {block.at.place} is not known: {cause}")
        strategy = text_of(block.value("merge_strategy")) or "shallow"
        return Config(self.files, location, self._directory, self, strategy)

    def _include_paths(self) -> Mapping[str, str]:
        if self._owner is not self:
            return {"": os.path.dirname(self.path)}
        return {label: os.path.dirname(each.path) for label, each in self._includes.items()}

    def _read_config(self, path: str) -> Value:
        def exposed(files: UnitFiles) -> Value:
            try:
                return Config.top(files, path).exposed
            except Unavailable as cause:
                return unknown(ANY, str(cause))

        return self.files.read_once(path, exposed)

    @cached_property
    def exposed(self) -> Value:
        """What another file sees of this one."""
        seen = {"locals": self._all_locals(), "inputs": self.inputs.as_value()}
        for block in self.blocks("terraform"):
            seen["terraform"] = _partly_read(block.values())
        for block in self.blocks("remote_state"):
            seen["remote_state"] = object_value(block.values())
        if not any(layer.argument("generate") for layer in self.layers):
            blocks = {each.label: object_value(each.values()) for each in self.blocks("generate")}
            seen["generate"] = object_value(blocks)
        names = (each.label for each in self.blocks("dependency"))
        dependencies = {name: _partly_read({"outputs": self._outputs(name)}) for name in names}
        return _partly_read(seen | {"dependency": object_value(dependencies)})

    def _resolve(self, reference: Reference) -> tuple[Value, int]:
        name = reference.steps[0] if reference.steps else None
        if reference.root == "local":
            if isinstance(name, str) and name in self.locals:
                return self._local(name), 1
            return self._all_locals(), 0
        if reference.root == "include":
            if "" in self._includes:
                return self._includes[""]._exposed_part(reference.steps)
            if isinstance(name, str) and name in self._includes:
                value, taken = self._includes[name]._exposed_part(reference.steps[1:])
                return value, taken + 1
        if reference.root == "values":
            return self._once("values", self._stack_values), 0
        if reference.root == "dependency" and reference.steps[1:2] == ("outputs",):
            return self._outputs(str(name), *map(str, reference.steps[2:3])), 2
        if reference.root in ("unit", "stack") and reference.steps[1:] == ("path",):
            written = f"{reference.root}.{name}.path"
            return self._once(written, lambda: self._path_of(reference.root, str(name))), 2
        written = ".".join(map(str, (reference.root, *reference.steps)))
        return _only_terragrunt(written), len(reference.steps)

    def _exposed_part(self, steps: tuple[str | int, ...]) -> tuple[Value, int]:
        """A unit needs few of the locals of a large file."""
        match steps:
            case ("locals", str(name), *_) if name in self.locals:
                return self._local(name), 2
        return self.exposed, 0

    def _path_of(self, type: str, name: str) -> Value:
        found = self._owner.components.get((type, name))
        directory = self._owner.directory_of(found) if found else None
        return string(directory) if directory else _only_terragrunt(f"{type}.{name}.path")

    def _dependency(self, name: str) -> Value:
        """The settings of a `dependency` block, from all the layers that have it."""
        blocks = (each for each in self.blocks("dependency") if each.label == name)
        return object_value({key: v for block in blocks for key, v in block.values().items()})

    def _outputs(self, name: str, wanted: str = "") -> Value:
        """What the unit that a `dependency` names gives, once it is applied."""
        owner = self._owner
        block = owner._once(f"dependency.{name}", lambda: owner._dependency(name))
        settings = attributes(block) or {}
        self.files.is_particular = True
        outputs = None
        directory = _located(owner._directory, settings.get("config_path", NULL))
        is_mocked = flag_of(settings.get("skip_outputs", FALSE)) is not False
        is_mocked |= flag_of(settings.get("enabled", TRUE)) is not True
        if directory and self.files.is_in_bounds(directory) and not is_mocked:
            if os.path.basename(directory) in discover.UNIT_FILES:
                directory = os.path.dirname(directory)
            directory = self.files.workspace.real_path(directory)
            self.files.dependencies.setdefault(directory, set()).add(wanted)
            outputs = self.files.outputs_of(directory) if self.files.outputs_of else None
        if outputs:
            return outputs
        which = map(identity_of, settings.values()) if is_mocked or not directory else [directory]
        return _only_terragrunt(f"dependency.{name}.outputs", named("dependency", *which))

    def _local(self, name: str) -> Value:
        def work_out() -> Value:
            return self.files.shared.secrets.of_name(name, self.value(self.locals[name]))

        return self._once(f"local.{name}", work_out)

    def _all_locals(self) -> Value:
        return object_value({name: self._local(name) for name in self.locals})

    def _stack_values(self) -> Value:
        """What a stack gives a unit or a stack that it generates."""
        self.files.is_particular = True
        if self.files.values and self._directory == self.files.directory:
            return self.files.values
        try:
            items = self.files.items(os.path.join(self._directory, VALUES_FILE))
        except Unavailable as cause:
            self.files.lacks_values = True
            return unknown(ANY, str(cause), identity=named("values"))
        return object_value(replace(self.body, items=items).values())

    def _once(self, name: str, work_out: Callable[[], Value]) -> Value:
        if name not in self._results:
            self._results[name] = unknown(ANY, f"`{name}` refers to itself", identity=named(name))
            self._results[name] = work_out()
        return self._results[name]


def _only_terragrunt(written: str, identity: Identity | None = None) -> Value:
    reason = f"only Terragrunt can tell what `{written}` is"
    return unknown(ANY, reason, identity=identity or named(written))


def _partly_read(attributes: Mapping[str, Value]) -> Value:
    reason = "tfoverride does not read this part of a Terragrunt file"
    return open_object(attributes, reason, named(reason))


def _located(directory: str, path: Value) -> str | None:
    text = path_of(path)
    return os.path.normpath(os.path.join(directory, text)) if text else None


def attributes(value: Value) -> Mapping[str, Value] | None:
    """The attributes of an object or a map. Null has none. None if they are not known."""
    if value.is_null:
        return {}
    if value.is_known and value.type.kind in MAPPINGS:
        return {name: each.marked(value.marks) for name, each in value.data.items()}
    return None
