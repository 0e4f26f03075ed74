"""The arguments of one module, each with how secret its name, its flags or its provider make it.

A variable or an output counts as sensitive if any layer says so, as an override can turn that off.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Protocol

from tfoverride.diagnostics import UsageError
from tfoverride.lang.files import FilePolicy
from tfoverride.merge.model import Merge
from tfoverride.merge.project import Project
from tfoverride.merge.sources import provider_source
from tfoverride.module.address import RESOURCE_TYPES, TERRAFORM_BLOCK, Address, address_of
from tfoverride.module.argument_kinds import flag_value
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import parse_config
from tfoverride.providers.model import BodySchema
from tfoverride.secrets.expressions import Secret, is_harmless, label_secrecy, named_secret
from tfoverride.secrets.names import NO_SCHEMA, PAYLOADS, Rules, Secrecy, guess
from tfoverride.secrets.templates import Templates
from tfoverride.secrets.unparsed import FLAGS, unread_words
from tfoverride.syntax.body import Argument, Block, Item, arguments_in, by_name, iterator_name

# The blocks that stand for one value, and the name of the setting that gives it.
VALUE_SETTING = {"variable": "default", "output": "value", "locals": "value"}
# Any other name in a variable or an output may be a misspelt `default` or `value`.
_NOT_VALUES = ("description", "nullable", "validation", "precondition", "depends_on", *FLAGS)


class Revision(Protocol):
    """A root module as one workspace has it. This is `Configuration`, from a layer above."""

    project: Project
    root: Merge

    @property
    def files(self) -> FilePolicy: ...

    @property
    def inputs(self) -> Any: ...


class SettingKey(NamedTuple):
    """One setting, in every layer and revision. `name` is dotted inside nested blocks."""

    directory: str
    address: Address
    name: str

    def nested(self, name: str) -> SettingKey:
        return self._replace(name=f"{self.name}.{name}" if self.name else name)


class JudgedArgument(NamedTuple):
    """An argument as one file writes it, and how secret it is as a `whole`.

    `rules` are for the keys in its expression. `loops` has the `for_each` of each `dynamic` block
    around it, by the name of the iterator. `is_labelled` says that it is secret only through a
    label in the same nested block, and so others with its `key` need not be.
    """

    key: SettingKey
    argument: Argument
    whole: Secret
    rules: Rules = NO_SCHEMA
    loops: Mapping[str, SettingKey] = {}
    is_labelled: bool = False


class _Body(NamedTuple):
    """What all the items of one block's body share."""

    key: SettingKey
    rules: Rules
    loops: Mapping[str, SettingKey] = {}


class ModuleArguments:
    """Judges the arguments of one module, with no look at where their values come from."""

    def __init__(self, revision: Revision, merge: Merge) -> None:
        self.revision = revision
        self.merge = merge
        self._templates = Templates(merge, revision.root, lambda: revision.files)
        self._rules: dict[Address, Rules] = {}
        self._by_address: dict[Address, dict[str, list[JudgedArgument]]] = {}

    @cached_property
    def blocks(self) -> list[Block]:
        items = [item for file in self.merge.module.files for item in file.items]
        return [item for item in items if isinstance(item, Block)]

    @cached_property
    def inputs(self) -> Mapping[str, Any]:
        """What the variables are given from outside, if this is the root."""
        # Whoever needs the values of a file that cannot be read reports it.
        with suppress(UsageError):
            return self.revision.inputs.given if self.merge is self.revision.root else {}
        return {}

    @cached_property
    def given(self) -> dict[str, list[Item]]:
        """What the variable files set for each name, whether or not it wins."""
        sources = self.revision.inputs.sources if self.inputs else []
        return by_name(item for each in sources for item in parse_config(each, VARIABLE_FILE)[0])

    @cached_property
    def declared(self) -> set[Address]:
        """The variables and outputs that are sensitive or ephemeral."""
        # A flag that may be in a broken block counts as set, and so does one that is malformed.
        in_doubt = {word for words in unread_words(self.merge) if words & FLAGS for word in words}
        found = set()
        for block in self.blocks:
            if block.type in VALUE_SETTING and block.labels:
                flags = [item for item in block.body if item.name in FLAGS]
                if block.labels[0] in in_doubt or any(map(_may_be_on, flags)):
                    found.add(address_of(block))
        return found

    def rules(self, address: Address) -> Rules:
        """For the body of a top-level block."""
        if address.type not in (*RESOURCE_TYPES, "provider"):
            return NO_SCHEMA
        if address not in self._rules:
            # A plan never shows a provider's own settings, so few flag their credentials.
            self._rules[address] = Rules(self._schema(address), address.type != "provider")
        return self._rules[address]

    def label(self, address: Address, body: Iterable[Item] = ()) -> Secrecy:
        """How secret a block's payload is by its type, or by a label that any layer gives."""
        if target := self.merge.targets.get(address):
            body = [item for block in target.bases + target.overrides for item in block.body]
        types = address.names[:1] if address.type in RESOURCE_TYPES else ()
        return max([_label_of(body), *map(guess, types)])

    def in_item(self, item: Item) -> Iterator[JudgedArgument]:
        """Every argument of a top-level item, at any depth. An argument is of a variable file."""
        if isinstance(item, Argument):
            yield from self._in_value(Address("variable", (item.name,)), item)
            return
        address = address_of(item)
        top = SettingKey(self.merge.directory, address, "")
        if item.type == "locals":
            for local in item.body:
                yield from self._in_value(Address("locals", (local.name,)), local)
        elif item.type not in self.merge.module.grammar.blocks:
            for argument in arguments_in(item.body):
                yield JudgedArgument(top, argument, Secret(argument.expr))
        elif item.type in VALUE_SETTING and item.labels:
            for each in item.body:
                if each.name in _NOT_VALUES:
                    yield from _in_body([each], _Body(top, NO_SCHEMA), Secrecy.NONE)
                else:
                    yield from self._in_value(address, each)
        else:
            has_payload = any(each.name in PAYLOADS for each in item.body)
            label = self.label(address, item.body) if has_payload else Secrecy.NONE
            yield from _in_body(item.body, _Body(top, self.rules(address)), label)

    def with_key(self, key: SettingKey) -> Sequence[JudgedArgument]:
        """What each layer and each variable file writes for one setting."""
        if key.address not in self._by_address:
            target = self.merge.targets.get(key.address)
            items: list[Item] = [*target.bases, *target.overrides] if target else []
            if key.address.type == "variable":
                items += self.given.get(key.address.names[0], ())
            named = self._by_address[key.address] = {}
            for judged in chain.from_iterable(map(self.in_item, items)):
                named.setdefault(judged.key.name, []).append(judged)
        return self._by_address[key.address].get(key.name, ())

    def secrets_in(self, judged: JudgedArgument) -> Iterator[Secret]:
        """All that the argument itself shows to be secret."""
        expr, secrecy, _, _ = judged.whole
        if secrecy and not is_harmless(expr, secrecy):
            yield judged.whole
        yield from self._templates.secrets_in(expr, judged.rules)
        if judged.key.name == "vars":
            # The data source `template_file` has its template in another argument.
            for template in self.with_key(judged.key._replace(name="template")):
                texts = self._templates.texts(template.argument.expr)
                yield from self._templates.secret_variables(texts, expr)

    def _in_value(self, address: Address, item: Item) -> Iterator[JudgedArgument]:
        key = SettingKey(self.merge.directory, address, VALUE_SETTING[address.type])
        secrecy = Secrecy.DECLARED if address in self.declared else guess(address.names[-1])
        rules = NO_SCHEMA.inside(key.name, secrecy is Secrecy.WEAK)
        for argument in arguments_in([item]):
            own = secrecy if argument is item else max(secrecy, guess(argument.name))
            yield JudgedArgument(key, argument, Secret(argument.expr, own), rules)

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
        name = address.names[0]
        # A fork, a mirror or `google-beta` has the secrets of the provider whose types it has.
        original = name.replace("-", "_").partition("_")[0]
        schemas = self.revision.project.schemas
        return schemas.find(source, address.type, name) or schemas.find(
            original, address.type, name
        )


def _may_be_on(flag: Item) -> bool:
    return isinstance(flag, Argument) and flag_value(flag, True)


def _label_of(body: Iterable[Item]) -> Secrecy:
    return label_secrecy((item.name, item.expr) for item in body if isinstance(item, Argument))


def _in_body(body: Iterable[Item], within: _Body, label: Secrecy) -> Iterator[JudgedArgument]:
    key, rules, loops = within
    for item in body:
        name = item.name
        if isinstance(item, Argument):
            whole = named_secret(name, item.expr, rules, label)
            inner = rules.inside(name, whole.secrecy is Secrecy.WEAK)
            is_labelled = bool(label and key.name) and name in PAYLOADS
            yield JudgedArgument(key.nested(name), item, whole, inner, loops, is_labelled)
        elif item.type != "dynamic" and rules.passes_through(name):
            yield from _in_body(item.body, within, _label_of(item.body))
        else:
            yield from _in_nested_block(item, within)


def _in_nested_block(block: Block, outer: _Body) -> Iterator[JudgedArgument]:
    key = outer.key.nested(block.name)
    secrecy = outer.rules.secrecy(block.name, is_structure=True)
    loops = outer.loops
    if block.type == "dynamic":
        loops = {**loops, iterator_name(block): key.nested("for_each")}
    # The name of a block is never more than a weak guess about each argument in it.
    rules = outer.rules.inside(block.name, is_weak_guess=bool(secrecy))
    if secrecy is Secrecy.DECLARED:
        for argument in arguments_in(block.body):
            if argument.name not in ("iterator", "name"):
                yield JudgedArgument(key, argument, Secret(argument.expr, secrecy), loops=loops)
    elif block.type != "dynamic":
        yield from _in_body(block.body, _Body(key, rules, loops), _label_of(block.body))
    else:
        for item in block.body:
            if isinstance(item, Block):
                yield from _in_body(item.body, _Body(key, rules, loops), _label_of(item.body))
            elif item.name != "iterator":
                whole = Secret(item.expr, min(secrecy, Secrecy.WEAK))
                yield JudgedArgument(key.nested(item.name), item, whole, loops=outer.loops)
