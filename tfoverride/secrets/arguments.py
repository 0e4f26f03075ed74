"""The arguments of a root's modules, each with how secret its name, flags or provider make it.

A variable or an output counts as sensitive if any layer says so, as an override can turn that off.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, reduce
from itertools import chain
from typing import Any, Protocol

from tfoverride.errors import UsageError
from tfoverride.facts.texts import Texts
from tfoverride.lang.files import FilePolicy
from tfoverride.merge.model import Merge, Side
from tfoverride.merge.project import Project
from tfoverride.merge.sources import provider_source
from tfoverride.module.address import RESOURCE_TYPES, TERRAFORM_BLOCK, Address, address_of
from tfoverride.module.argument_kinds import flag_value
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import parse_config
from tfoverride.providers.model import BodySchema
from tfoverride.records import Record, replace
from tfoverride.secrets.expressions import Finder, Secret, is_structure
from tfoverride.secrets.names import ORDINARY, PAYLOADS, Rules, Secrecy, guess
from tfoverride.secrets.origins import Origins
from tfoverride.secrets.unparsed import FLAGS, unread_words
from tfoverride.syntax.body import Argument, Block, Item, arguments_in, by_name, iterator_name
from tfoverride.syntax.tree import Expr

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

    @property
    def setup(self) -> Any: ...


class SettingKey(Record):
    """One setting, in every layer and revision. `name` is dotted inside nested blocks."""

    directory: str
    address: Address
    name: str

    @property
    def shared_hash(self) -> int:
        """The same in every worker, unlike `hash(self)`, which depends on the class's `id`."""
        return hash((self.directory, self.address.type, self.address.names, self.name))

    def nested(self, name: str) -> SettingKey:
        return SettingKey(
            self.directory, self.address, f"{self.name}.{name}" if self.name else name
        )


def value_key(directory: str, address: Address) -> SettingKey:
    """The setting that gives a variable, a local or an output its value."""
    return SettingKey(directory, address, VALUE_SETTING[address.type])


class JudgedArgument(Record):
    """An argument as one file writes it, with the `rules` that say how secret it is.

    `loops` has the `for_each` of each `dynamic` block around it, by the name of the iterator.
    `is_labelled` says that it is secret only through a label in the same nested block, and so
    others with its `key` need not be.
    """

    key: SettingKey
    argument: Argument
    rules: Rules
    loops: Mapping[str, SettingKey] = {}
    is_labelled: bool = False


class ModuleArguments:
    """Judges the arguments of one module, with no look at where their values come from."""

    def __init__(self, revision: Revision, merge: Merge) -> None:
        self.revision = revision
        self.merge = merge
        self._texts = Texts(
            merge.directory, revision.root.directory, lambda: revision.files, self._written
        )
        self._finder = Finder(self._texts)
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

    @property
    def context(self) -> tuple[Item, ...]:
        """All items that may bear on the secrets of another block: values, and layered blocks."""
        layered = (each for each in self.merge.targets.values() if each.overrides)
        values = (block for block in self.blocks if block.type in ("variable", "locals"))
        layers = (block for each in layered for block in each.bases + each.overrides)
        return tuple(chain(values, layers, *self.given.values()))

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
        """For the value of a variable, a local or an output, or for the body of another block."""
        if address.type in VALUE_SETTING and address.names:
            return Rules(Secrecy.DECLARED if address in self.declared else guess(address.names[-1]))
        if address.type not in (*RESOURCE_TYPES, "provider"):
            return ORDINARY
        if address not in self._rules:
            # A plan never shows a provider's own settings, so few flag their credentials.
            overrules = address.type != "provider"
            self._rules[address] = Rules(schema=self._schema(address), schema_overrules=overrules)
        return self._rules[address]

    def rules_of_setting(self, key: SettingKey, is_structure: bool) -> Rules:
        """For an evaluated setting, which need not be written as one argument."""
        if key.address.type in VALUE_SETTING:
            is_value = key.name == VALUE_SETTING[key.address.type]
            return self.rules(key.address) if is_value else ORDINARY.at(key.name, is_structure)
        *parents, last = key.name.split(".")
        rules = reduce(Rules.in_block, parents, self.rules(key.address))
        label = self._label(key.address, ()) if key.name in PAYLOADS else Secrecy.NONE
        return rules if rules.secrecy > Secrecy.WEAK else rules.at(last, is_structure, label)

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
                yield JudgedArgument(top, argument, Rules(Secrecy.LIKELY))
        elif item.type in VALUE_SETTING and item.labels:
            for each in item.body:
                if each.name in _NOT_VALUES:
                    yield from self._in_body([each], top, ORDINARY, {})
                else:
                    yield from self._in_value(address, each)
        else:
            has_payload = any(each.name in PAYLOADS for each in item.body)
            label = self._label(address, item.body) if has_payload else Secrecy.NONE
            yield from self._in_body(item.body, top, self.rules(address), {}, label)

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
        expr = judged.argument.expr
        yield from self._finder.secrets_in(expr, judged.rules)
        if judged.key.name == "vars":
            # The data source `template_file` has its template in another argument.
            for template in self.with_key(replace(judged.key, name="template")):
                texts = self._texts.of(template.argument.expr)
                yield from self._finder.secret_variables(texts, expr)

    def _written(self, address: Address) -> list[Expr]:
        judged = self.with_key(value_key(self.merge.directory, address))
        return [each.argument.expr for each in judged if each.argument.name != "type"]

    def _label(self, address: Address, body: Sequence[Item]) -> Secrecy:
        """How secret a block's payload is by its type, or by a label that any layer gives."""
        if target := self.merge.targets.get(address):
            body = [item for block in target.bases + target.overrides for item in block.body]
        types = address.names[:1] if address.type in RESOURCE_TYPES else ()
        return max([self._label_in(body), *map(guess, types)])

    def _label_in(self, body: Sequence[Item]) -> Secrecy:
        return self._finder.label([(i.name, i.expr) for i in body if isinstance(i, Argument)])

    def _in_value(self, address: Address, item: Item) -> Iterator[JudgedArgument]:
        key = value_key(self.merge.directory, address)
        rules = self.rules(address)
        for argument in arguments_in([item]):
            own = rules if argument is item else Rules(max(rules.secrecy, guess(argument.name)))
            yield JudgedArgument(key, argument, own)

    def _in_body(
        self,
        body: Sequence[Item],
        key: SettingKey,
        rules: Rules,
        loops: Mapping[str, SettingKey],
        label: Secrecy | None = None,
    ) -> Iterator[JudgedArgument]:
        label = self._label_in(body) if label is None else label
        for item in body:
            name = item.name
            if isinstance(item, Argument):
                # All that a flagged block holds is secret, but for the name that it goes by.
                is_flagged = rules.secrecy is Secrecy.DECLARED and name != "name"
                own = rules if is_flagged else rules.at(name, is_structure(item.expr), label)
                is_labelled = bool(label and key.name) and name in PAYLOADS and not is_flagged
                yield JudgedArgument(key.nested(name), item, own, loops, is_labelled)
            elif item.type == "dynamic":
                yield from self._in_dynamic(item, key.nested(name), rules.in_block(name), loops)
            elif rules.passes_through(name):
                yield from self._in_body(item.body, key, rules, loops)
            else:
                yield from self._in_body(item.body, key.nested(name), rules.in_block(name), loops)

    def _in_dynamic(
        self, block: Block, key: SettingKey, rules: Rules, loops: Mapping[str, SettingKey]
    ) -> Iterator[JudgedArgument]:
        inner_loops = {**loops, iterator_name(block): key.nested("for_each")}
        for item in block.body:
            if isinstance(item, Block):
                yield from self._in_body(item.body, key, rules, inner_loops)
            elif item.name != "iterator":
                yield JudgedArgument(key.nested(item.name), item, Rules(rules.secrecy), loops)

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


def _may_be_on(flag: Item) -> bool:
    return isinstance(flag, Argument) and flag_value(flag, True)
