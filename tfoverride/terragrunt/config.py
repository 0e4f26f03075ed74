"""One Terragrunt configuration file, evaluated on demand, with the files that it includes."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from tfoverride.lang.expressions import EvalError, LimitExceeded, evaluate
from tfoverride.lang.references import Reference
from tfoverride.lang.scope import Environment, Scope
from tfoverride.secrets.names import Secrecy, guess
from tfoverride.secrets.values import masked
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text
from tfoverride.terragrunt.files import Unavailable, UnitFiles
from tfoverride.terragrunt.functions import CallSite, text_of
from tfoverride.terragrunt.inputs import Input, UnitInputs
from tfoverride.values.types import ANY, MAPPINGS
from tfoverride.values.value import NULL, Value, object_value, open_object, unknown

_VALUES_FILE = "terragrunt.values.hcl"
_NOT_READ = "tfoverride does not read this part of a Terragrunt file"


class Include(NamedTuple):
    """One `include` block. `strategy` is `shallow`, `deep` or `no_merge`."""

    label: str
    config: Config
    strategy: str


class Config:
    """A file as one unit sees it. An expression that fails is unknown: Terragrunt is its judge.

    `directory` is what `get_terragrunt_dir` gives in it. Raises `Unavailable`.
    """

    def __init__(
        self, files: UnitFiles, path: str, directory: str, is_included: bool = False
    ) -> None:
        self.files = files
        self.path = path
        self.items = files.items(path)
        self._directory = directory
        self._is_included = is_included
        self._results: dict[str, Value] = {}
        self._includes: list[Include] = []
        context = CallSite(files, directory, self._included_directories, self._read_config)
        environment = Environment(
            directory=os.path.dirname(path),
            files=files.policy,
            budget=files.budget,
            other_functions=context.call,
        )
        self.scope = Scope(environment, self._resolve)
        # Terragrunt allows only one level of includes.
        if not is_included:
            self._includes = [self._include(block) for block in self.blocks("include")]

    @property
    def layers(self) -> list[Config]:
        """The files that are merged, each of which beats those before it."""
        merged = [each.config for each in self._includes if each.strategy != "no_merge"]
        return [*merged, self]

    def blocks(self, type: str) -> list[Block]:
        return [item for item in self.items if isinstance(item, Block) and item.type == type]

    def argument(self, name: str) -> Argument | None:
        arguments = (item for item in self.items if isinstance(item, Argument))
        return next((argument for argument in arguments if argument.name == name), None)

    def value(self, expr: Expr, scope: Scope | None = None) -> Value:
        try:
            return evaluate(expr, scope or self.scope)
        except EvalError as failure:
            return unknown(ANY, f"{expr.span.place} fails: {failure.summary}")
        except LimitExceeded:
            return unknown(ANY, f"{expr.span.place} is past a limit of tfoverride")

    def setting(self, block: Block, name: str) -> Value:
        argument = block.argument(name)
        return self.value(argument.expr) if argument else NULL

    def settings(self, block: Block) -> dict[str, Value]:
        arguments = (item for item in block.body if isinstance(item, Argument))
        return {argument.name: self.value(argument.expr) for argument in arguments}

    @cached_property
    def locals(self) -> dict[str, Expr]:
        items = (item for block in self.blocks("locals") for item in block.body)
        return {item.name: item.expr for item in items if isinstance(item, Argument)}

    @cached_property
    def inputs(self) -> UnitInputs:
        """This file's inputs, merged over those of the files that it includes."""
        argument = self.argument("inputs")
        inputs = self._inputs_of(argument.expr) if argument else UnitInputs()
        for include in reversed(self._includes):
            if include.strategy != "no_merge":
                inputs = inputs.over(include.config.inputs, deep=include.strategy == "deep")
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
        return _inputs_in(self.value(expr), expr.span)

    def _include(self, block: Block) -> Include:
        path = self.setting(block, "path")
        text = text_of(path)
        if not text or "\0" in text:
            cause = path.reason or "it names no file"
            raise Unavailable(f"the `include` at {block.header.place} is not known: {cause}")
        location = os.path.normpath(os.path.join(self._directory, text))
        config = Config(self.files, location, self._directory, is_included=True)
        strategy = text_of(self.setting(block, "merge_strategy")) or "shallow"
        return Include("".join(block.labels), config, strategy)

    def _included_directories(self) -> Mapping[str, str]:
        if self._is_included:
            return {"": os.path.dirname(self.path)}
        return {each.label: os.path.dirname(each.config.path) for each in self._includes}

    def _read_config(self, path: str) -> Value:
        """Each file is read once for a unit, however many others ask for it."""
        results = self.files.results
        if path not in results:
            results[path] = unknown(ANY, "the configuration files read one another in a circle")
            try:
                results[path] = Config(self.files, path, os.path.dirname(path)).exposed
            except Unavailable as cause:
                results[path] = unknown(ANY, str(cause))
        return results[path]

    @cached_property
    def exposed(self) -> Value:
        """What another file sees of this one."""
        attributes = {"locals": self._all_locals(), "inputs": self.inputs.as_value()}
        generate = {}
        for layer in self.layers:
            for block in layer.blocks("terraform"):
                attributes["terraform"] = open_object(layer.settings(block), _NOT_READ)
            for block in layer.blocks("remote_state"):
                attributes["remote_state"] = object_value(layer.settings(block))
            for block in layer.blocks("generate"):
                generate["".join(block.labels)] = object_value(layer.settings(block))
        if not any(layer.argument("generate") for layer in self.layers):
            attributes["generate"] = object_value(generate)
        return open_object(attributes, _NOT_READ)

    def _resolve(self, reference: Reference) -> tuple[Value, int]:
        name = reference.steps[0] if reference.steps else None
        if reference.root == "local":
            if isinstance(name, str) and name in self.locals:
                return self._local(name), 1
            return self._all_locals(), 0
        if reference.root == "include":
            for include in self._includes:
                if not include.label:
                    return include.config.exposed, 0
                if include.label == name:
                    return include.config.exposed, 1
        if reference.root == "values":
            return self._once("values", self._stack_values), 0
        written = f"{reference.root}.{name}" if name else reference.root
        return unknown(ANY, f"only Terragrunt can tell what `{written}` is"), len(reference.steps)

    def _local(self, name: str) -> Value:
        expr = self.locals[name]
        return self._once(f"local.{name}", lambda: _with_secrets_marked(name, self.value(expr)))

    def _all_locals(self) -> Value:
        return object_value({name: self._local(name) for name in self.locals})

    def _stack_values(self) -> Value:
        """What a stack has written beside a unit that it generated."""
        try:
            items = self.files.items(os.path.join(self._directory, _VALUES_FILE))
        except Unavailable as cause:
            return unknown(ANY, str(cause))
        arguments = (item for item in items if isinstance(item, Argument))
        return object_value({argument.name: self.value(argument.expr) for argument in arguments})

    def _once(self, name: str, work_out: Callable[[], Value]) -> Value:
        if name not in self._results:
            self._results[name] = unknown(ANY, f"`{name}` refers to itself")
            self._results[name] = work_out()
        return self._results[name]


def attributes(value: Value) -> Mapping[str, Value] | None:
    """The attributes of an object or a map. Null has none. None if they are not known."""
    if value.is_null:
        return {}
    if value.is_known and value.type.kind in MAPPINGS:
        return {name: each.marked(value.marks) for name, each in value.data.items()}
    return None


def _with_secrets_marked(name: str, value: Value) -> Value:
    """The module sees only values, so a secret's name has to be heeded here."""
    if isinstance(value.data, dict):
        parts = {key: _with_secrets_marked(key, each) for key, each in value.data.items()}
        if any(parts[key] is not each for key, each in value.data.items()):
            return object_value(parts).marked(value.marks)
        return value
    return masked(value) if guess(name) >= Secrecy.LIKELY else value


def _inputs_in(value: Value, at: Span) -> UnitInputs:
    found = attributes(value)
    if found is None:
        return UnitInputs({}, value.reason or f"the inputs at {at.place} are no object")
    return UnitInputs({name: Input(each, at) for name, each in found.items()})
