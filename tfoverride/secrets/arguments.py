"""The arguments of one module, each with how secret its name, its flags or its provider make it.

A variable or an output counts as sensitive if any layer says so, as an override can turn that off.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tfoverride.merge.model import Merge, Target
from tfoverride.merge.project import Project
from tfoverride.merge.sources import provider_source
from tfoverride.module.address import RESOURCE_TYPES, TERRAFORM_BLOCK, Address, address_of
from tfoverride.module.argument_kinds import flag_value
from tfoverride.providers.model import BodySchema
from tfoverride.secrets.expressions import is_structure, label_secrecy
from tfoverride.secrets.names import VALUE_KEYS, Secrecy, guess
from tfoverride.secrets.rules import NO_SCHEMA, Rules
from tfoverride.secrets.unparsed import FLAGS, unread_words
from tfoverride.syntax.body import Argument, Block, Item, arguments_in

# The blocks that stand for one value, and the name of the setting that gives it.
VALUE_SETTING = {"variable": "default", "output": "value", "locals": "value"}
# Any other name in a variable or an output may be a misspelt `default` or `value`.
_NOT_VALUES = ("description", "nullable", "validation", "precondition", "depends_on", *FLAGS)


class SettingKey(NamedTuple):
    """One setting, in every layer and revision. `name` is dotted inside nested blocks."""

    directory: str
    address: Address
    name: str


class JudgedArgument(NamedTuple):
    """An argument as one file writes it.

    `rules` are for the keys in its expression. `is_labelled` says that it is secret only through
    the `name` in the same nested block, and so others with its `key` need not be.
    """

    key: SettingKey
    argument: Argument
    secrecy: Secrecy
    rules: Rules
    is_labelled: bool = False


class ModuleArguments:
    """Judges the arguments of one module, with no look at where their values come from."""

    def __init__(self, project: Project, merge: Merge) -> None:
        self.project = project
        self.merge = merge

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
        target = self.merge.targets.get(address)
        schema = target.known_schema if target else self._schema_of_unmatched(address)
        # A plan never shows a provider's own settings, so providers seldom flag their credentials.
        return Rules(schema, schema_overrules=address.type != "provider")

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
                    yield from _in_body([item], top, NO_SCHEMA, Secrecy.NONE)
                else:
                    yield from self._in_value(address, item)
            return
        label = Secrecy.NONE
        if any(item.name in VALUE_KEYS for item in block.body):
            target = self.merge.targets.get(address)
            label = self.label(target) if target else _label_of(block.body)
        yield from _in_body(block.body, top, self.rules(address), label)

    def with_key(self, key: SettingKey) -> Iterator[Argument]:
        """What each layer writes for one setting."""
        target = self.merge.targets.get(key.address)
        if target is None:
            return
        for block in target.bases + target.overrides:
            for judged in self.in_block(block):
                if judged.key == key:
                    yield judged.argument

    def _in_value(self, address: Address, item: Item) -> Iterator[JudgedArgument]:
        key = SettingKey(self.merge.directory, address, VALUE_SETTING[address.type])
        secrecy = self.secrecy_of_value(address)
        for argument in arguments_in([item]):
            if argument is item:
                yield JudgedArgument(key, argument, secrecy, NO_SCHEMA)
            else:
                yield JudgedArgument(key, argument, max(secrecy, guess(argument.name)), NO_SCHEMA)

    def _schema_of_unmatched(self, address: Address) -> BodySchema | None:
        """The merge looks up no schema for an override that has no base."""
        for unmatched in self.merge.unmatched_blocks:
            if unmatched.address == address and address.names:
                source = provider_source(unmatched, self.merge.targets.get(TERRAFORM_BLOCK))
                return self.project.schemas.find(source, address.type, address.names[0])
        return None


def _may_be_on(flag: Item) -> bool:
    return isinstance(flag, Argument) and flag_value(flag, True)


def _label_of(body: Iterable[Item]) -> Secrecy:
    return label_secrecy((item.name, item.expr) for item in body if isinstance(item, Argument))


def _in_body(
    body: Iterable[Item], parent: SettingKey, rules: Rules, label: Secrecy
) -> Iterator[JudgedArgument]:
    for item in body:
        name = item.name
        dotted = f"{parent.name}.{name}" if parent.name else name
        key = SettingKey(parent.directory, parent.address, dotted)
        if isinstance(item, Argument):
            secrecy = rules.secrecy(name, is_structure(item.expr), label)
            is_labelled = bool(label and parent.name) and name in VALUE_KEYS
            yield JudgedArgument(key, item, secrecy, rules.inside(name), is_labelled)
        elif item.type != "dynamic" and rules.passes_through(name):
            yield from _in_body(item.body, parent, rules, _label_of(item.body))
        else:
            yield from _in_nested_block(item, key, rules)


def _in_nested_block(block: Block, key: SettingKey, rules: Rules) -> Iterator[JudgedArgument]:
    secrecy = rules.secrecy(block.name, is_structure=True)
    if secrecy is Secrecy.DECLARED:
        for argument in arguments_in(block.body):
            if argument.name != "iterator":
                yield JudgedArgument(key, argument, secrecy, NO_SCHEMA)
        return
    # The name of a block is never more than a weak guess about each argument in it.
    is_weak_guess = bool(secrecy)
    inner = rules.inside(block.name, is_weak_guess)
    if block.type != "dynamic":
        yield from _in_body(block.body, key, inner, _label_of(block.body))
        return
    for item in block.body:
        if isinstance(item, Block):
            yield from _in_body(item.body, key, inner, _label_of(item.body))
        else:
            is_data = is_weak_guess and item.name != "iterator"
            own_secrecy = Secrecy.WEAK if is_data else guess(item.name)
            own_key = key._replace(name=f"{key.name}.{item.name}")
            yield JudgedArgument(own_key, item, own_secrecy, NO_SCHEMA)
