"""The arguments of one module, each with how secret its name, its flags or its provider make it.

A variable or an output counts as sensitive if any layer says so, as an override can turn that off.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from tfoverride.merge.model import Merge, Target
from tfoverride.merge.project import Project
from tfoverride.merge.sources import provider_source
from tfoverride.module.address import RESOURCE_TYPES, TERRAFORM_BLOCK, Address, address_of
from tfoverride.module.argument_kinds import flag_value
from tfoverride.providers.addresses import short_source
from tfoverride.providers.model import BodySchema
from tfoverride.secrets.expressions import is_structure, label_secrecy
from tfoverride.secrets.names import VALUE_KEYS, Secrecy, guess
from tfoverride.secrets.rules import NO_SCHEMA, Rules, sensitive_names
from tfoverride.secrets.unparsed import FLAGS, unread_words
from tfoverride.syntax.body import Argument, Block, Item, arguments_in, iterator_name

# The blocks that stand for one value, and the name of the setting that gives it.
VALUE_SETTING = {"variable": "default", "output": "value", "locals": "value"}
# Any other name in a variable or an output may be a misspelt `default` or `value`.
_NOT_VALUES = ("description", "nullable", "validation", "precondition", "depends_on", *FLAGS)
# These providers are generated from one description, and so flag the same attributes.
_SAME_SECRETS = {"hashicorp/google-beta": "hashicorp/google"}


class SettingKey(NamedTuple):
    """One setting, in every layer and revision. `name` is dotted inside nested blocks."""

    directory: str
    address: Address
    name: str

    def nested(self, name: str) -> SettingKey:
        dotted = f"{self.name}.{name}" if self.name else name
        return SettingKey(self.directory, self.address, dotted)


class JudgedArgument(NamedTuple):
    """An argument as one file writes it.

    `rules` are for the keys in its expression. `loops` has the `for_each` of each `dynamic` block
    around it, by the name of the iterator. `is_labelled` says that it is secret only through the
    `name` in the same nested block, and so others with its `key` need not be.
    """

    key: SettingKey
    argument: Argument
    secrecy: Secrecy
    rules: Rules
    loops: Mapping[str, SettingKey] = {}
    is_labelled: bool = False


class _Body(NamedTuple):
    """What all the items of one block's body share."""

    key: SettingKey
    rules: Rules
    loops: Mapping[str, SettingKey] = {}


class ModuleArguments:
    """Judges the arguments of one module, with no look at where their values come from."""

    def __init__(self, project: Project, merge: Merge) -> None:
        self.project = project
        self.merge = merge
        self._rules: dict[Address, Rules] = {}

    @cached_property
    def blocks(self) -> list[Block]:
        items = [item for file in self.merge.module.files for item in file.items]
        return [item for item in items if isinstance(item, Block)]

    @cached_property
    def declared(self) -> set[Address]:
        """The variables and outputs that are sensitive or ephemeral."""
        # A flag that may be in a broken block counts as set, and so does one that is malformed.
        in_doubt: set[str] = set()
        for words in unread_words(self.merge):
            if words & FLAGS:
                in_doubt |= words
        found = set()
        for block in self.blocks:
            if block.type in VALUE_SETTING and block.labels:
                flags = [item for item in block.body if item.name in FLAGS]
                if block.labels[0] in in_doubt or any(map(_may_be_on, flags)):
                    found.add(address_of(block))
        return found

    def secrecy_of_value(self, address: Address) -> Secrecy:
        """Of a variable, a local or an output."""
        return Secrecy.DECLARED if address in self.declared else guess(address.names[-1])

    def rules(self, address: Address) -> Rules:
        """For the body of a top-level block."""
        if address.type not in (*RESOURCE_TYPES, "provider"):
            return NO_SCHEMA
        if address not in self._rules:
            # A plan never shows a provider's own settings, so few flag their credentials.
            overrules = address.type != "provider"
            self._rules[address] = Rules(self._schema(address), overrules)
        return self._rules[address]

    def sensitive_names(self, block: Block) -> set[str]:
        """The attributes of a block's type that its provider flags, at any depth."""
        schema = self.rules(address_of(block)).schema
        return sensitive_names(schema) if schema else set()

    def label(self, target: Target) -> Secrecy:
        """How secret a block's `value` is by its `name`, which another layer may give."""
        return _label_of(item for block in target.bases + target.overrides for item in block.body)

    def in_block(self, block: Block) -> Iterator[JudgedArgument]:
        """Every argument of a top-level block, at any depth."""
        if block.type == "locals":
            for item in block.body:
                yield from self._in_value(Address("locals", (item.name,)), item)
            return
        address = address_of(block)
        top = SettingKey(self.merge.directory, address, "")
        if block.type in VALUE_SETTING and block.labels:
            for item in block.body:
                if item.name in _NOT_VALUES:
                    yield from _in_body([item], _Body(top, NO_SCHEMA), Secrecy.NONE)
                else:
                    yield from self._in_value(address, item)
            return
        label = Secrecy.NONE
        if any(item.name in VALUE_KEYS for item in block.body):
            target = self.merge.targets.get(address)
            label = self.label(target) if target else _label_of(block.body)
        yield from _in_body(block.body, _Body(top, self.rules(address)), label)

    def with_key(self, key: SettingKey) -> Iterator[JudgedArgument]:
        """What each layer writes for one setting."""
        target = self.merge.targets.get(key.address)
        if target is None:
            return
        for block in target.bases + target.overrides:
            for judged in self.in_block(block):
                if judged.key == key:
                    yield judged

    def _in_value(self, address: Address, item: Item) -> Iterator[JudgedArgument]:
        key = SettingKey(self.merge.directory, address, VALUE_SETTING[address.type])
        secrecy = self.secrecy_of_value(address)
        for argument in arguments_in([item]):
            if argument is item:
                yield JudgedArgument(key, argument, secrecy, NO_SCHEMA)
            else:
                yield JudgedArgument(key, argument, max(secrecy, guess(argument.name)), NO_SCHEMA)

    def _schema(self, address: Address) -> BodySchema | None:
        block = self.merge.targets.get(address)
        if block and block.known_schema:
            return block.known_schema
        if block is None:
            # The merge looks up no schema for an override that has no base.
            block = next((b for b in self.merge.unmatched_blocks if b.address == address), None)
        if block is None or not address.names:
            return None
        source = provider_source(block, self.merge.targets.get(TERRAFORM_BLOCK))
        source = _SAME_SECRETS.get(short_source(source), source)
        return self.project.schemas.find(source, address.type, address.names[0])


def _may_be_on(flag: Item) -> bool:
    return isinstance(flag, Argument) and flag_value(flag, True)


def _label_of(body: Iterable[Item]) -> Secrecy:
    return label_secrecy((item.name, item.expr) for item in body if isinstance(item, Argument))


def _in_body(body: Iterable[Item], within: _Body, label: Secrecy) -> Iterator[JudgedArgument]:
    rules = within.rules
    for item in body:
        name = item.name
        if isinstance(item, Argument):
            secrecy = rules.secrecy(name, is_structure(item.expr), label)
            is_labelled = bool(label and within.key.name) and name in VALUE_KEYS
            key = within.key.nested(name)
            yield JudgedArgument(key, item, secrecy, rules.inside(name), within.loops, is_labelled)
        elif item.type != "dynamic" and rules.passes_through(name):
            yield from _in_body(item.body, within, _label_of(item.body))
        else:
            yield from _in_nested_block(item, within)


def _in_nested_block(block: Block, outer: _Body) -> Iterator[JudgedArgument]:
    key = outer.key.nested(block.name)
    secrecy = outer.rules.secrecy(block.name, is_structure=True)
    if secrecy is Secrecy.DECLARED:
        for argument in arguments_in(block.body):
            if argument.name != "iterator":
                yield JudgedArgument(key, argument, secrecy, NO_SCHEMA, outer.loops)
        return
    # The name of a block is never more than a weak guess about each argument in it.
    rules = outer.rules.inside(block.name, is_weak_guess=bool(secrecy))
    if block.type != "dynamic":
        yield from _in_body(block.body, _Body(key, rules, outer.loops), _label_of(block.body))
        return
    loops = {**outer.loops, iterator_name(block): key.nested("for_each")}
    for item in block.body:
        if isinstance(item, Block):
            yield from _in_body(item.body, _Body(key, rules, loops), _label_of(item.body))
        elif item.name != "iterator":
            yield from _in_body([item], _Body(key, rules, outer.loops), Secrecy.NONE)
